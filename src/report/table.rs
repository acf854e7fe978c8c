//! A table of text, which can be laid out for a terminal or in Markdown.

use crate::base::text::{markdown, printable};

pub(crate) struct Table {
    /// The first row is the header.
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<S: Into<String>>(header: impl IntoIterator<Item = S>) -> Self {
        Self { rows: vec![header.into_iter().map(Into::into).collect()] }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = String>) {
        self.rows.push(row.into_iter().collect());
    }

    /// The rows, all equally long, without the columns that have no content.
    pub fn filled(&self) -> Vec<Vec<String>> {
        let cell = |row: &Vec<String>, column: usize| {
            row.get(column).map(|text| printable(text)).unwrap_or_default()
        };
        let is_used =
            |&column: &usize| column == 0 || self.rows[1..].iter().any(|row| !cell(row, column).is_empty());
        let columns: Vec<usize> = (0..self.rows[0].len()).filter(is_used).collect();
        self.rows.iter().map(|row| columns.iter().map(|&column| cell(row, column)).collect()).collect()
    }

    pub fn markdown(&self) -> String {
        let line = |row: &Vec<String>| {
            format!("| {} |\n", Vec::from_iter(row.iter().map(|cell| markdown(cell))).join(" | "))
        };
        let rows = self.filled();
        let rule = format!("|---|{}\n", "---:|".repeat(rows[0].len() - 1));
        [line(&rows[0]), rule].into_iter().chain(rows[1..].iter().map(line)).collect()
    }

    /// The first column is aligned left and the others right.
    pub fn aligned(&self) -> String {
        self.laid_out(1)
    }

    pub fn left_aligned(&self) -> String {
        self.laid_out(usize::MAX)
    }

    fn laid_out(&self, left_aligned: usize) -> String {
        let rows = self.filled();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&widths).enumerate();
            let cells = cells.map(|(column, (cell, &width))| {
                if column < left_aligned { format!("{cell:<width$}  ") } else { format!("{cell:>width$}  ") }
            });
            cells.collect::<String>().trim_end().to_owned() + "\n"
        };
        rows.iter().map(line).collect()
    }
}
