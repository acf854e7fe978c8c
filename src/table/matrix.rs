//! A symmetric matrix in a text table: as a square, or with a row for each pair of bins, as HEPData exports it.

use std::path::Path;

use indexmap::IndexSet;

use super::cell;
use super::dialect::SEPARATORS;
use super::records::Records;
use crate::base::error::{Place, Result, bail};

pub(crate) struct Matrix {
    pub rows: Vec<Vec<f64>>,
    /// Of the rows, and equally of the columns. Empty if the table has none.
    pub labels: Vec<String>,
}

/// The rows of a table that may hold the matrix, without their empty cells.
struct Cells {
    rows: Vec<Vec<String>>,
    size: usize,
    decimal_mark: Option<char>,
}

impl Cells {
    fn number(&self, text: &str) -> Option<f64> {
        cell::parse(text, self.decimal_mark).ok()
    }

    /// The table may have titles, a header row, and a label before each row.
    fn square(&self) -> Option<Matrix> {
        let (mut rows, mut labels, mut first) = (Vec::new(), Vec::new(), 0);
        for (line, row) in self.rows.iter().enumerate() {
            let Some(label_count @ (0 | 1)) = row.len().checked_sub(self.size) else { continue };
            if let Some(numbers) = row[label_count..].iter().map(|text| self.number(text)).collect() {
                first = if rows.is_empty() { line } else { first };
                rows.push(numbers);
                labels.push(row[..label_count].concat());
            }
        }
        let mut matrix = Matrix { rows, labels };
        let mut header = first.checked_sub(1).map(|line| &self.rows[line]);
        if matrix.rows.len() == self.size + 1 && self.is_header(&matrix) {
            matrix.rows.remove(0);
            matrix.labels.remove(0);
            header = Some(&self.rows[first]);
        }
        if matrix.rows.len() != self.size {
            return None;
        }
        let header = header.filter(|row| (self.size..=self.size + 1).contains(&row.len()));
        let columns = header.map_or(&[][..], |row| &row[row.len() - self.size..]);
        if matrix.labels.iter().any(String::is_empty) {
            matrix.labels = columns.to_vec();
        } else if let Some(order) = positions(&matrix.labels, columns) {
            for row in &mut matrix.rows {
                *row = order.iter().map(|&column| row[column]).collect();
            }
        }
        Some(matrix)
    }

    /// Whether the first row of numbers only labels the columns: it counts the bins, or repeats the rows' labels.
    fn is_header(&self, matrix: &Matrix) -> bool {
        let mut numbers = matrix.rows[0].clone();
        numbers.sort_by(f64::total_cmp);
        let is_among_them = |label: &String| self.number(label).is_some_and(|label| numbers.contains(&label));
        numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
            || matrix.labels[1..].iter().all(is_among_them)
    }

    /// Each row has the cells that name one bin, as many for the other, and the entry. One triangle is enough.
    fn pairs(&self) -> Option<Matrix> {
        let mut bins = IndexSet::new();
        let mut entries = vec![vec![None; self.size]; self.size];
        for row in &self.rows {
            let Some((entry, names)) = row.split_last() else { continue };
            let Some(entry) = self.number(entry).filter(|_| !names.is_empty() && names.len() % 2 == 0) else {
                continue;
            };
            let (first, second) = names.split_at(names.len() / 2);
            let [a, b] = [first, second].map(|name| bins.insert_full(name).0);
            if entries.get_mut(a)?.get_mut(b)?.replace(entry).is_some() {
                return None;
            }
        }
        let row = |a: usize| (0..self.size).map(|b| entries[a][b].or(entries[b][a])).collect();
        let rows = (0..self.size).map(row).collect::<Option<_>>()?;
        Some(Matrix { rows, labels: bins.iter().map(|name| name[0].clone()).collect() })
    }
}

/// Where each of `labels` stands among `others`, if they are the same and all differ.
fn positions(labels: &[String], others: &[String]) -> Option<Vec<usize>> {
    let position = |label: &String| others.iter().position(|other| other == label);
    let found: IndexSet<usize> = labels.iter().map(position).collect::<Option<_>>()?;
    (found.len() == labels.len()).then(|| found.into_iter().collect())
}

pub(crate) fn read_matrix(path: &Path, size: usize) -> Result<Matrix> {
    let place = Place::file(path);
    // Commas come last, because they may be the decimal mark.
    for separator in SEPARATORS.into_iter().rev() {
        let (mut records, mut rows) = (Records::open(path, &place, separator)?, Vec::<Vec<String>>::new());
        let mut cells_left = 8 * size * size + 10_000;
        while cells_left > 0 && records.advance()? {
            let row = Vec::from_iter(
                records.cells().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()),
            );
            cells_left = cells_left.saturating_sub(row.len());
            if !row.first().is_some_and(|first| first.starts_with("#:")) {
                rows.push(row);
            }
        }
        let data = rows.iter().filter(|row| row.len() >= size.min(3));
        let decimal_mark = data.flatten().find_map(|text| cell::proven_mark(text));
        let cells = Cells { rows, size, decimal_mark };
        if let Some(matrix) = cells.square().or_else(|| cells.pairs()) {
            return Ok(matrix);
        }
    }
    bail!(at place, "it does not hold {size} rows of {size} numbers, nor one row for each pair of {size} bins";
        "give a row and a column for each bin of the covariance's regions")
}
