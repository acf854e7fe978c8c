//! The lines of a text table, cut into cells.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::Path;

use crate::base::compression::{Stream, decompress};
use crate::base::error::{Place, Result};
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
    pub place: Place,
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
