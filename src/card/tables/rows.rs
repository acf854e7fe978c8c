//! The rows of a card's table, with each cell under its column's name.

use std::path::Path;

use indexmap::IndexMap;

use crate::base::error::{Error, Place, Result, bail, error};
use crate::base::folder::{self, ANALYSES, Found};
use crate::base::limits;
use crate::base::open_file::OpenFile;
use crate::base::units::Number;
use crate::base::yaml::Text;
use crate::table::{Table, normalise};

/// The cells of a row that are filled and not yet taken.
pub(super) struct Row {
    pub place: Place,
    pub cells: IndexMap<String, String>,
}

impl Row {
    pub fn text(&mut self, column: &str) -> Option<String> {
        self.cells.shift_remove(&normalise(column))
    }

    pub fn number(&mut self, column: &str) -> Result<Option<f64>> {
        let Some(text) = self.text(column) else { return Ok(None) };
        let number =
            text.parse::<Number>().map_err(|cause| Error::new(cause).during(format!("column `{column}`")));
        Ok(Some(number.map_err(|error| error.at(&self.place))?.0))
    }

    /// From the columns `low` and `high` after this prefix. An empty one is an open end.
    pub fn edges(&mut self, prefix: &str) -> Result<Option<[f64; 2]>> {
        let (low, high) = (self.number(&format!("{prefix}low"))?, self.number(&format!("{prefix}high"))?);
        Ok(low.or(high).map(|_| [low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY)]))
    }
}

/// The header row is known by the `expected` columns.
pub(super) fn open(name: &Text, expected: &[&str]) -> Result<Table> {
    let found = folder::find(&[name], &Found::folder_of(&name.place), &ANALYSES, Path::is_file);
    match &found {
        Some(Found::Disk(path)) => Table::open(path, expected),
        Some(found @ Found::BuiltIn(path)) if let Some(file) = ANALYSES.get_file(path) => {
            Table::new(OpenFile::new(file.contents(), Place::file(found.label()))?, expected)
        }
        _ => Err(error!("the table `{name}` was not found"; "give its path from the card's folder")
            .at(&name.place)),
    }
}

/// Columns hold numbers unless `is_text` says otherwise.
pub(super) fn rows(table: Table, is_text: impl Fn(&str) -> bool) -> Result<Vec<Row>> {
    let columns = table.columns().to_vec();
    let named = |is_wanted: &dyn Fn(&str) -> bool| {
        Vec::from_iter(columns.iter().map(String::as_str).filter(|name| is_wanted(name)))
    };
    let table = table.with_gaps(&named(&|name| name.ends_with("low") || name.ends_with("high")));
    let rows = table.text_rows(&named(&is_text), limits::CARD_TABLE_ROWS + 1)?;
    if !(1..=limits::CARD_TABLE_ROWS).contains(&rows.len()) {
        bail!(at table.place, "the table has no rows, or more than the limit of {}", limits::CARD_TABLE_ROWS; "check that this is the file you meant");
    }
    Ok(rows.into_iter().map(|(place, cells)| Row { place, cells: cells.into_iter().collect() }).collect())
}
