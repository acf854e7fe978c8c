//! A square matrix in a text table.

use std::path::Path;

use super::cell;
use super::delimited::Records;
use super::dialect::SEPARATORS;
use crate::base::error::{Place, Result, bail};

/// The table may have titles, a header row, and labels before each row.
pub(crate) fn read_matrix(path: &Path, size: usize) -> Result<Vec<Vec<f64>>> {
    let place = Place::file(path);
    // Commas come last, because they may be the decimal mark.
    for separator in SEPARATORS.into_iter().rev() {
        let (mut records, mut rows) = (Records::open(path, &place, separator)?, Vec::<Vec<String>>::new());
        while rows.len() < size + 100 && records.advance()? {
            rows.push(records.cells().filter(|text| !text.trim().is_empty()).map(String::from).collect());
        }
        let mark =
            rows.iter().filter(|row| row.len() >= size).flatten().find_map(|text| cell::proven_mark(text));
        let numbers = |row: &Vec<String>| match row.len().checked_sub(size)? {
            labels @ (0 | 1) => {
                row[labels..].iter().map(|text| cell::parse(text, mark).ok()).collect::<Option<Vec<f64>>>()
            }
            _ => None,
        };
        let mut matrix: Vec<Vec<f64>> = rows.iter().filter_map(numbers).collect();
        let counts_bins = |row: &[f64]| row.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
        if matrix.len() == size + 1 && counts_bins(&matrix[0]) {
            matrix.remove(0);
        }
        if matrix.len() == size {
            return Ok(matrix);
        }
    }
    bail!(at place, "it does not hold {size} rows of {size} numbers";
        "give a row and a column for each bin of the covariance's regions")
}
