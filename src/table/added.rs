//! Columns in memory, beside those that a table's file has.

use std::sync::Arc;

use ndarray::Array2;

use super::rows::Rows;
use crate::base::error::{Error, Place, Result};

#[derive(Clone, Default)]
pub(super) struct AddedColumns {
    pub names: Vec<String>,
    /// By row and column.
    pub values: Arc<Array2<f64>>,
}

/// Where a column that is asked for comes from.
pub(super) enum ColumnSource {
    /// Among those that are read from the file.
    Stored(usize),
    Added(usize),
}

pub(super) struct MixedRows {
    /// `None` if nothing is read from the file.
    pub stored: Option<Box<dyn Rows>>,
    pub stored_row: Vec<f64>,
    pub added: Arc<Array2<f64>>,
    pub sources: Vec<ColumnSource>,
    pub place: Place,
    pub read: usize,
}

impl Rows for MixedRows {
    fn next(&mut self, row: &mut [f64]) -> Result<bool> {
        if self.read == self.added.nrows() {
            return Ok(false);
        }
        if let Some(stored) = &mut self.stored {
            stored.next(&mut self.stored_row)?;
        }
        for (value, source) in row.iter_mut().zip(&self.sources) {
            *value = match *source {
                ColumnSource::Stored(column) => self.stored_row[column],
                ColumnSource::Added(column) => self.added[(self.read, column)],
            };
        }
        self.read += 1;
        Ok(true)
    }

    fn place(&self) -> Place {
        self.place.clone()
    }

    fn blame(&self, error: Error) -> Error {
        error.during(format!("row {}", self.read)).at(&self.place)
    }
}
