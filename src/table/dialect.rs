//! Works out how a text table was saved: its separator, header row, decimal mark and metadata.

use std::path::Path;

use super::cell;
use super::records::Records;
use super::rows::{Description, normalise};
use crate::base::error::{Place, Result, bail};

pub(super) const SEPARATORS: [u8; 5] = *b",;\t| ";
/// The header must be among this many rows, and as many more are searched for the decimal mark.
const SNIFFED_ROWS: usize = 200;

#[derive(Clone, Debug)]
pub(super) struct Dialect {
    pub separator: u8,
    /// The rows up to and including the header, blank ones not counted.
    pub header_rows: usize,
    pub header_line: u64,
    pub decimal_mark: Option<char>,
}

impl Dialect {
    /// The header is the first row that, with some separator, holds the most `expected` names.
    pub fn find(path: &Path, place: &Place, expected: &[&str]) -> Result<(Self, Description)> {
        let expected: Vec<String> = expected.iter().map(|name| normalise(name)).collect();
        let (mut best, mut failure) = ((0, b',', 0), None);
        for separator in SEPARATORS {
            let mut records = Records::open(path, place, separator)?;
            for row in 1..=SNIFFED_ROWS {
                match records.advance() {
                    Ok(true) => {}
                    Ok(false) => break,
                    Err(error) => {
                        failure.get_or_insert(error);
                        break;
                    }
                }
                let names: Vec<String> = records.cells().map(|name| normalise(&name)).collect();
                let score = expected.iter().filter(|name| names.contains(name)).count();
                if score > best.0 {
                    best = (score, separator, row);
                }
            }
        }
        let (score, separator, header_rows) = best;
        if score == 0 {
            failure.map_or(Ok(()), Err)?;
            bail!(at place, "it is not HepMC or LHE, and no row of it is a table header with {}",
                expected.join(", ");
                "check that this is the file you meant, and that its columns are named");
        }

        let (mut records, mut metadata) = (Records::open(path, place, separator)?, Vec::new());
        for _ in 1..header_rows {
            records.advance()?;
            metadata.extend(entry(&records.cells().collect::<Vec<_>>(), separator));
        }
        records.advance()?;
        let (columns, header_line): (Vec<String>, _) =
            (records.cells().map(String::from).collect(), records.line());
        // Only the numeric columns count, so that a remark such as `1,5` cannot decide.
        let numeric: Vec<bool> = columns.iter().map(|name| expected.contains(&normalise(name))).collect();
        let mut decimal_mark = None;
        for _ in 0..SNIFFED_ROWS {
            if decimal_mark.is_some() || !records.advance()? {
                break;
            }
            let cells = records.cells().zip(&numeric).filter(|(_, numeric)| **numeric);
            decimal_mark = cells.into_iter().find_map(|(text, _)| cell::proven_mark(&text));
        }
        Ok((Self { separator, header_rows, header_line, decimal_mark }, (columns, metadata)))
    }
}

/// Reads `# key: value`, `key = value`, or the two in a cell each.
fn entry(cells: &[impl AsRef<str>], separator: u8) -> Option<(String, String)> {
    let cells: Vec<&str> =
        cells.iter().map(|cell| cell.as_ref().trim()).filter(|cell| !cell.is_empty()).collect();
    let separator = char::from(separator);
    let line = cells.join(&separator.to_string());
    let (key, value) = line.split_once([':', '=']).or_else(|| line.split_once(separator))?;
    Some((key.to_owned(), value.trim_matches([separator, ' ']).to_owned()))
}
