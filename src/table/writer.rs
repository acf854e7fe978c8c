//! Writes a Parquet table of numbers and of lists of numbers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use crate::base::error::{Error, Result};
use crate::base::files::AtomicFile;

/// Rows are held back until there are this many, since small row groups are slow to read.
const GROUP_ROWS: usize = 8192;

type Written<T> = std::result::Result<T, ParquetError>;

#[derive(Clone, Copy)]
pub(crate) enum ListEntry {
    Integer,
    /// Of 32 bits, since the lists are most of the file.
    Float,
}

pub(crate) struct ListedRow {
    pub numbers: Vec<f64>,
    pub lists: Vec<Vec<f64>>,
}

pub(crate) struct ParquetWriter {
    file: SerializedFileWriter<AtomicFile>,
    path: PathBuf,
    waiting: Vec<ListedRow>,
}

fn schema(numbers: &[String], lists: &[(&str, ListEntry)]) -> Written<Type> {
    let leaf = |name, physical| {
        Type::primitive_type_builder(name, physical)
            .with_repetition(Repetition::REQUIRED)
            .build()
            .map(Arc::new)
    };
    let mut fields = numbers.iter().map(|name| leaf(name, Physical::DOUBLE)).collect::<Written<Vec<_>>>()?;
    for (name, entry) in lists {
        let physical = match entry {
            ListEntry::Integer => Physical::INT32,
            ListEntry::Float => Physical::FLOAT,
        };
        let entries = Type::group_type_builder("list").with_repetition(Repetition::REPEATED);
        let entries = entries.with_fields(vec![leaf("element", physical)?]).build()?;
        let list = Type::group_type_builder(name).with_repetition(Repetition::REQUIRED);
        fields.push(
            list.with_logical_type(Some(LogicalType::List)).with_fields(vec![entries.into()]).build()?.into(),
        );
    }
    Type::group_type_builder("schema").with_fields(fields).build()
}

fn write_list(column: &mut ColumnWriter, list: &[f64]) -> Written<usize> {
    // Parquet marks each entry with whether it exists, and whether it goes on with a list.
    let exists = vec![i16::from(!list.is_empty()); list.len().max(1)];
    let mut goes_on = vec![1; exists.len()];
    goes_on[0] = 0;
    match column {
        ColumnWriter::Int32ColumnWriter(column) => column.write_batch(
            &Vec::from_iter(list.iter().map(|&value| value as i32)),
            Some(&exists),
            Some(&goes_on),
        ),
        ColumnWriter::FloatColumnWriter(column) => column.write_batch(
            &Vec::from_iter(list.iter().map(|&value| value as f32)),
            Some(&exists),
            Some(&goes_on),
        ),
        _ => unreachable!("the schema has no other lists"),
    }
}

impl ParquetWriter {
    pub fn create(
        path: &Path,
        numbers: &[String],
        lists: &[(&str, ListEntry)],
        metadata: Vec<(&str, String)>,
    ) -> Result<Self> {
        let entries = metadata.into_iter().map(|(key, value)| KeyValue::new(key.to_owned(), value));
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_enabled(false)
            .set_key_value_metadata(Some(entries.collect()))
            .build();
        let target = AtomicFile::create(path)?;
        let file = schema(numbers, lists)
            .and_then(|schema| SerializedFileWriter::new(target, schema.into(), properties.into()));
        let file = file.map_err(|cause| Error::io("write", path, cause))?;
        Ok(Self { file, path: path.to_owned(), waiting: Vec::new() })
    }

    fn write_group(&mut self) -> Written<()> {
        let rows = std::mem::take(&mut self.waiting);
        let Some(numbers) = rows.first().map(|row| row.numbers.len()) else { return Ok(()) };
        let (mut group, mut position) = (self.file.next_row_group()?, 0);
        while let Some(mut column) = group.next_column()? {
            match column.untyped() {
                ColumnWriter::DoubleColumnWriter(column) => {
                    column.write_batch(
                        &Vec::from_iter(rows.iter().map(|row| row.numbers[position])),
                        None,
                        None,
                    )?;
                }
                column => {
                    for row in &rows {
                        write_list(column, &row.lists[position - numbers])?;
                    }
                }
            }
            column.close()?;
            position += 1;
        }
        group.close().map(drop)
    }

    pub fn push(&mut self, row: ListedRow) -> Result<()> {
        self.waiting.push(row);
        if self.waiting.len() == GROUP_ROWS {
            self.write_group().map_err(|cause| Error::io("write", &self.path, cause))?;
        }
        Ok(())
    }

    pub fn commit(mut self) -> Result<()> {
        let file = self.write_group().and_then(|()| self.file.into_inner());
        file.map_err(|cause| Error::io("write", &self.path, cause))?.commit()
    }
}
