//! Notices when one number in a jet table's `event` column may stand for several events, whose jets would be joined.

use std::collections::HashMap;

use crate::base::error::Result;
use crate::table::{Storage, Table};

/// Up to these numbers, a format holds every whole number.
const EXACT_IN_HALF_PRECISION: f64 = 2048.0;
const EXACT_IN_SINGLE_PRECISION: f64 = 16_777_216.0;
/// Six digits are the default of printf, C++ streams and spreadsheets.
const EXACT_IN_SIX_DIGITS: f64 = 1e6;
/// In shuffled rows, the event number rises for two rows on average before it falls.
const MIN_ROWS_OF_JOINED_TABLE: usize = 4;

/// The largest event numbers that show how precise the column is.
#[derive(Default)]
pub(super) struct Precision {
    /// Of an event with several rows. Without one, nothing has been joined.
    shared: f64,
    /// Those that rounding to six digits, or to single precision, cannot have made.
    finer_than_six_digits: f64,
    finer_than_single: f64,
}

impl Precision {
    /// The numbers must come in rising order.
    pub fn note(&mut self, event: f64, rows: usize) {
        if rows > 1 {
            self.shared = event;
        } else if !(event as u64).is_multiple_of(10) {
            self.finer_than_six_digits = event;
            if f64::from(event as f32) != event {
                self.finer_than_single = event;
            }
        }
    }

    pub fn warning(&self, table: &Table) -> Result<Option<String>> {
        let is_coarse = |exact: f64, finest: f64| self.shared >= exact && finest < exact;
        let looks_rounded = is_coarse(EXACT_IN_SIX_DIGITS, self.finer_than_six_digits)
            || is_coarse(EXACT_IN_SINGLE_PRECISION, self.finer_than_single);
        let is_rounded = if looks_rounded {
            table.storage("event")? != Storage::Integers
        } else {
            self.shared >= EXACT_IN_HALF_PRECISION
                && table.parquet_storage("event")? == Some(Storage::HalfFloats)
        };
        if !is_rounded {
            return Ok(None);
        }
        Ok(Some(format!(
            "its event numbers, such as {}, are floats that look rounded, so different events may have been joined; \
             write the table again with `event` as integers",
            self.shared
        )))
    }
}

/// For a table that is not sorted by event and has no column with the jets' rank. If it consists of long sorted
/// stretches that repeat each other's numbers, it was probably joined from tables that each counted their own events.
pub(super) fn overlap_warning(table: &Table) -> Result<Option<String>> {
    let values = table.read(&["event", "pt"])?;
    let rows = values.as_chunks::<2>().0;
    let (mut stretches, mut previous, mut clash) = (1, 0.0, None);
    let mut last_rows = HashMap::new();
    for &[event, pt] in rows {
        stretches += usize::from(event < previous);
        previous = event;
        // A table that lists all leading jets, then all second ones, never comes back with a harder jet.
        if let Some((stretch, last_pt)) = last_rows.insert(event as u64, (stretches, pt))
            && stretch != stretches
            && pt > last_pt
        {
            clash.get_or_insert(event);
        }
    }
    Ok(clash.filter(|_| stretches * MIN_ROWS_OF_JOINED_TABLE <= rows.len()).map(|event| {
        format!(
            "its event numbers start again, and rows with the same number, such as {event}, are joined into one event; \
             if it was made of several tables, renumber their events or give them as separate files, and otherwise sort it by event"
        )
    }))
}
