//! The rows of a Parquet file.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use parquet::basic::Type as Physical;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::Type;

use super::cell;
use super::rows::{Description, Rows, Storage, Wanted};
use crate::base::error::{Error, Place, Result, bail, error};
use crate::base::{files, guard};

/// The Parquet library panics on some damaged files, which is bad input like any other.
pub(super) fn checked<T>(
    place: &Place,
    read: impl FnOnce() -> std::result::Result<T, ParquetError>,
) -> Result<T> {
    let cause = match guard::catch_panic(read) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(cause)) => cause.to_string(),
        Err(cause) => cause,
    };
    bail!(at place, "cannot read it as Parquet: {cause}";
        "the file is truncated or damaged; write or copy it again")
}

pub(super) fn open(path: &Path, place: &Place) -> Result<SerializedFileReader<File>> {
    let file = files::open(path)?;
    checked(place, || SerializedFileReader::new(file))
}

pub(super) fn describe(path: &Path, place: &Place) -> Result<Description> {
    let reader = open(path, place)?;
    let file = reader.metadata().file_metadata();
    let columns = checked(place, || {
        Ok(file.schema().get_fields().iter().map(|field| field.name().to_owned()).collect())
    })?;
    let entries = file.key_value_metadata().into_iter().flatten();
    Ok((columns, entries.filter_map(|entry| Some((entry.key.clone(), entry.value.clone()?))).collect()))
}

pub(super) fn storage(path: &Path, place: &Place, position: usize) -> Result<Storage> {
    let reader = open(path, place)?;
    Ok(match *reader.metadata().file_metadata().schema().get_fields()[position] {
        Type::PrimitiveType { physical_type: Physical::FLOAT | Physical::DOUBLE, .. } => Storage::Floats,
        // Decimals of two bytes are the only others of that length, and they have a precision.
        Type::PrimitiveType { type_length: 2, precision: ..=0, .. } => Storage::HalfFloats,
        _ => Storage::Integers,
    })
}

struct ParquetRows {
    rows: RowIter<'static>,
    /// With their positions among the columns that are read.
    wanted: Vec<Wanted>,
    place: Place,
    read: u64,
}

pub(super) fn rows(path: &Path, place: &Place, mut wanted: Vec<Wanted>) -> Result<Box<dyn Rows>> {
    let reader = open(path, place)?;
    let schema = reader.metadata().file_metadata().schema().clone();
    let mut distinct = indexmap::IndexSet::new();
    for Wanted { position: index, name, .. } in &mut wanted {
        if !schema.get_fields()[*index].is_primitive() {
            bail!(at place, "the column `{name}` holds lists"; "flatten the table to one row per jet");
        }
        *index = distinct.insert_full(*index).0;
    }
    let fields = distinct.iter().map(|&index| Arc::clone(&schema.get_fields()[index])).collect();
    let rows = checked(place, || {
        let projection = Type::group_type_builder(schema.name()).with_fields(fields).build()?;
        RowIter::from_file_into(Box::new(reader)).project(Some(projection))
    })?;
    Ok(Box::new(ParquetRows { rows, wanted, place: place.clone(), read: 0 }))
}

fn number(field: &Field) -> Result<f64> {
    let value = match *field {
        Field::Bool(value) => f64::from(u8::from(value)),
        Field::Byte(value) => value.into(),
        Field::Short(value) => value.into(),
        Field::Int(value) => value.into(),
        Field::Long(value) => value as f64,
        Field::UByte(value) => value.into(),
        Field::UShort(value) => value.into(),
        Field::UInt(value) => value.into(),
        Field::ULong(value) => value as f64,
        Field::Float16(value) => value.into(),
        Field::Float(value) => value.into(),
        Field::Double(value) => value,
        Field::Decimal(ref decimal) => {
            let sign = if decimal.data().first().is_some_and(|&byte| byte >= 0x80) { -1 } else { 0 };
            let digits =
                decimal.data().iter().fold(sign, |digits: i128, &byte| digits << 8 | i128::from(byte));
            digits as f64 / 10f64.powi(decimal.scale())
        }
        Field::Str(ref text) => cell::parse(text, None)?,
        Field::Null => bail!("the cell is empty"; "fill it in, or remove the row"),
        _ => bail!("it holds no number"; "store it as integers or floats"),
    };
    if value.is_finite() {
        Ok(value)
    } else {
        Err(error!("{value} is not a finite number"; "remove the row"))
    }
}

impl Rows for ParquetRows {
    fn next(&mut self, row: &mut [f64]) -> Result<bool> {
        let Some(record) = checked(&self.place, || self.rows.next().transpose())? else { return Ok(false) };
        self.read += 1;
        let fields = record.into_columns();
        for (value, Wanted { position, name, may_be_empty }) in row.iter_mut().zip(&self.wanted) {
            let field = fields.get(*position).map_or(&Field::Null, |(_, field)| field);
            if *may_be_empty && cell::is_empty(&field.to_string()) {
                *value = f64::NAN;
                continue;
            }
            *value = number(field).map_err(|error| self.blame(error.during(format!("column `{name}`"))))?;
        }
        Ok(true)
    }

    fn place(&self) -> Place {
        self.place.clone()
    }

    fn blame(&self, error: Error) -> Error {
        error.during(format!("row {}", self.read)).at(&self.place)
    }
}
