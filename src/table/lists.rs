//! Parquet columns that hold a list of numbers in each row.

use std::fs::File;
use std::path::Path;

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::parquet::{checked, open};
use crate::base::error::{Place, Result, bail};

/// The same lists of every row, read one row at a time.
pub(crate) struct ListRows {
    file: SerializedFileReader<File>,
    place: Place,
    /// Each column's position among the schema's leaves, and its name.
    columns: Vec<(usize, String)>,
    next_group: usize,
    /// Of the row group that is being read, and the rows left in it.
    readers: Vec<ColumnReader>,
    rows_left: i64,
    rows_read: u64,
}

/// Appends the numbers of the next row, and gives each entry's definition level: how far its nesting goes.
fn read_row<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    list: &mut Vec<f64>,
    widen: fn(T::T) -> f64,
) -> std::result::Result<Vec<i16>, ParquetError> {
    let (mut levels, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
    reader.read_records(1, Some(&mut levels), Some(&mut repetitions), &mut values)?;
    list.extend(values.into_iter().map(widen));
    Ok(levels)
}

impl ListRows {
    /// `fields` are the columns' positions in the table, and their names.
    pub(super) fn open(path: &Path, place: &Place, fields: Vec<(usize, String)>) -> Result<Self> {
        let (file, mut columns) = (open(path, place)?, Vec::new());
        let schema = file.metadata().file_metadata().schema_descr();
        for (field, name) in fields {
            let leaves = Vec::from_iter(
                (0..schema.num_columns()).filter(|&leaf| schema.get_column_root_idx(leaf) == field),
            );
            match leaves[..] {
                [leaf] if schema.column(leaf).max_rep_level() == 1 => columns.push((leaf, name)),
                _ => {
                    bail!(at place, "the column `{name}` does not hold a list of numbers in each row"; "store it so")
                }
            }
        }
        Ok(Self {
            file,
            place: place.clone(),
            columns,
            next_group: 0,
            readers: Vec::new(),
            rows_left: 0,
            rows_read: 0,
        })
    }

    /// Fills `lists` with equally long lists of finite numbers, or gives false at the end.
    pub fn next(&mut self, lists: &mut [Vec<f64>]) -> Result<bool> {
        while self.rows_left <= 0 {
            if self.next_group == self.file.num_row_groups() {
                return Ok(false);
            }
            (self.rows_left, self.readers) = checked(&self.place, || {
                let group = self.file.get_row_group(self.next_group)?;
                let readers = self.columns.iter().map(|(leaf, _)| group.get_column_reader(*leaf));
                Ok((group.metadata().num_rows(), readers.collect::<std::result::Result<_, _>>()?))
            })?;
            self.next_group += 1;
        }
        (self.rows_left, self.rows_read) = (self.rows_left - 1, self.rows_read + 1);
        let (place, row) = (&self.place, self.rows_read);
        for ((reader, list), (_, name)) in self.readers.iter_mut().zip(&mut *lists).zip(&self.columns) {
            list.clear();
            let levels = match reader {
                ColumnReader::FloatColumnReader(reader) => {
                    checked(place, || read_row(reader, list, f64::from))
                }
                ColumnReader::DoubleColumnReader(reader) => {
                    checked(place, || read_row(reader, list, f64::from))
                }
                ColumnReader::Int32ColumnReader(reader) => {
                    checked(place, || read_row(reader, list, f64::from))
                }
                ColumnReader::Int64ColumnReader(reader) => {
                    checked(place, || read_row(reader, list, |value| value as f64))
                }
                _ => {
                    bail!(at place, "the lists in `{name}` hold no plain numbers"; "store them as integers, float32 or float64")
                }
            }?;
            // An empty list has one level and no value.
            let has_gaps = levels.len() > list.len().max(1);
            if has_gaps || list.iter().any(|value| !value.is_finite()) {
                bail!(at place, "row {row}: `{name}` has an entry that is empty or not finite"; "remove the entry from every list, or the row");
            }
        }
        if let Some(odd) = lists.iter().position(|list| list.len() != lists[0].len()) {
            bail!(at place, "row {row}: `{}` has {} entries, and `{}` has {}",
                self.columns[0].1, lists[0].len(), self.columns[odd].1, lists[odd].len();
                "give each list one entry for each particle");
        }
        Ok(true)
    }
}
