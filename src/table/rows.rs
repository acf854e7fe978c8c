//! What the readers of text and of Parquet have in common.

use crate::base::error::{Error, Place, Result};

pub(crate) trait Rows: Send {
    /// Fills `row` with numbers, finite but for gaps that are allowed, or gives false at the end.
    fn next(&mut self, row: &mut [f64]) -> Result<bool>;
    /// Of the row last read.
    fn place(&self) -> Place;

    /// Whether the rows so far come from several tables, joined with their headers.
    fn is_joined(&self) -> bool {
        false
    }

    fn blame(&self, error: Error) -> Error {
        error.at(&self.place())
    }
}

/// A column that is read.
pub(super) struct Wanted {
    pub position: usize,
    pub name: String,
    pub may_be_empty: bool,
}

/// How the numbers of a column are written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Storage {
    Integers,
    Floats,
    HalfFloats,
}

/// A table's column names and its metadata.
pub(super) type Description = (Vec<String>, Vec<(String, String)>);

/// Headers differ in case, spaces and a trailing `[GeV]` and still mean the same column.
pub(crate) fn normalise(name: &str) -> String {
    let name = name
        .trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '#' | '"' | '\''))
        .to_lowercase();
    let name = ["[gev]", "(gev)"].iter().find_map(|unit| name.strip_suffix(unit)).unwrap_or(&name);
    name.split(|c: char| c.is_whitespace() || c == '-')
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_")
}
