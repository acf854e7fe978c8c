//! The rows of a text table.

use std::borrow::Cow;
use std::path::Path;

use super::cell;
use super::dialect::Dialect;
use super::records::Records;
use super::rows::{Rows, Wanted, normalise};
use crate::base::error::{Place, Result, bail};

pub(super) struct TextRows {
    records: Records,
    decimal_mark: Option<char>,
    /// The header, without the empty cells that spreadsheets leave at its end.
    header: Vec<String>,
    wanted: Vec<Wanted>,
    is_joined: bool,
}

impl TextRows {
    pub fn open(
        path: &Path,
        place: &Place,
        dialect: &Dialect,
        header: &[String],
        wanted: Vec<Wanted>,
    ) -> Result<Self> {
        let mut records = Records::open(path, place, dialect.separator)?;
        for _ in 0..dialect.header_rows {
            records.advance()?;
        }
        let header =
            header[..header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1)].to_vec();
        Ok(Self { records, decimal_mark: dialect.decimal_mark, header, wanted, is_joined: false })
    }

    pub fn cells(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.records.cells()
    }

    /// Moves to the next row of data, and checks that it fits the header.
    pub fn advance(&mut self) -> Result<bool> {
        while self.records.advance()? {
            let cells: Vec<Cow<str>> = self.cells().collect();
            // Tables joined with `cat` repeat their header.
            let is_header = || cells.iter().zip(&self.header).all(|(cell, name)| normalise(cell) == *name);
            let first = cells[0].trim_start();
            let declares = |key: &str| {
                normalise(first)
                    .strip_prefix(key)
                    .is_some_and(|rest| rest.trim_start_matches('_').starts_with([':', '=']))
            };
            if declares("events") || declares("sum_weights") {
                bail!(at self.place(), "a second table starts here, with totals of its own";
                    "give the tables as separate files");
            }
            // A spreadsheet's failed formula starts with # too, and its row must not vanish.
            let is_error =
                ["#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!"].contains(&first.trim());
            let is_comment = first.starts_with('#') && !is_error;
            if is_comment || !first.starts_with(|c: char| c.is_ascii_digit() || c == '-') && is_header() {
                self.is_joined |= !is_comment;
                continue;
            }
            let filled = cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1);
            if filled > self.header.len() || cells.len() < self.header.len() {
                bail!(at self.place(), "the row has {} cells and the header {}",
                    cells.len(), self.header.len();
                    "look for a cut-off row, a stray separator, or decimal commas between comma separators");
            }
            return Ok(true);
        }
        Ok(false)
    }
}

impl Rows for TextRows {
    fn next(&mut self, row: &mut [f64]) -> Result<bool> {
        if !self.advance()? {
            return Ok(false);
        }
        let cells: Vec<Cow<str>> = self.cells().collect();
        for (value, Wanted { position, name, may_be_empty }) in row.iter_mut().zip(&self.wanted) {
            if *may_be_empty && cell::is_empty(&cells[*position]) {
                *value = f64::NAN;
                continue;
            }
            *value = cell::parse(&cells[*position], self.decimal_mark)
                .map_err(|error| self.blame(error.during(format!("column `{name}`"))))?;
        }
        Ok(true)
    }

    fn is_joined(&self) -> bool {
        self.is_joined
    }

    fn place(&self) -> Place {
        self.records.place.at_line(self.records.line())
    }
}
