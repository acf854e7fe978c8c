//! The rows of a text table.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::Path;

use super::dialect::Dialect;
use super::{Rows, cell, normalise};
use crate::base::compression::{Stream, decompress};
use crate::base::error::{Place, Result, bail};
use crate::base::{files, limits};

/// Ends every line with one line feed, which keeps line numbers right, and stops at endless rows.
struct PlainLines {
    stream: Stream,
    last: u8,
    /// Bytes read since the last complete row.
    row_bytes: usize,
}

impl Read for PlainLines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.stream.read(buffer)?;
            self.row_bytes += count;
            if self.row_bytes > limits::LINE_BYTES {
                let limit = limits::LINE_BYTES / limits::MIB;
                return Err(io::Error::other(format!(
                    "a row is longer than the limit of {limit} MiB, or a quote is not closed"
                )));
            }
            if count == 0 {
                let unended =
                    !buffer.is_empty() && !matches!(std::mem::replace(&mut self.last, b'\n'), b'\n' | b'\r');
                buffer[..usize::from(unended)].fill(b'\n');
                return Ok(usize::from(unended));
            }
            let mut kept = 0;
            for index in 0..count {
                let byte = buffer[index];
                if (std::mem::replace(&mut self.last, byte), byte) != (b'\r', b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}

/// The rows that are not blank, as text.
pub(super) struct Records {
    reader: csv::Reader<PlainLines>,
    record: csv::ByteRecord,
    place: Place,
    /// Blanks separate in runs.
    aligned: bool,
}

impl Records {
    pub fn open(path: &Path, place: &Place, separator: u8) -> Result<Self> {
        let stream = decompress(files::open(path)?).map_err(|cause| place.error(cause))?;
        let stream = Box::new(encoding_rs_io::DecodeReaderBytes::new(stream));
        let lines = PlainLines { stream, last: b'\n', row_bytes: 0 };
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(lines);
        Ok(Self { reader, record: csv::ByteRecord::new(), place: place.clone(), aligned: separator == b' ' })
    }

    pub fn advance(&mut self) -> Result<bool> {
        loop {
            let found = self.reader.read_byte_record(&mut self.record);
            let found = found.map_err(|cause| {
                self.place.at_line(self.line() + 1).error(format!("cannot read on: {cause}"))
            })?;
            self.reader.get_mut().row_bytes = 0;
            if !found || self.cells().any(|cell| !cell.trim().is_empty()) {
                return Ok(found);
            }
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.record.iter().filter(|cell| !(self.aligned && cell.is_empty())).map(String::from_utf8_lossy)
    }

    pub fn line(&self) -> u64 {
        self.reader.position().line().saturating_sub(1)
    }
}

pub(super) struct TextRows {
    records: Records,
    decimal_mark: Option<char>,
    /// The header, without the empty cells that spreadsheets leave at its end.
    header: Vec<String>,
    wanted: Vec<(usize, String)>,
    is_joined: bool,
}

impl TextRows {
    pub fn open(
        path: &Path,
        place: &Place,
        dialect: &Dialect,
        header: &[String],
        wanted: Vec<(usize, String)>,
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
        for (value, (index, name)) in row.iter_mut().zip(&self.wanted) {
            *value = cell::parse(&cells[*index], self.decimal_mark)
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
