//! Tables of numbers in Parquet or delimited text, read column by name.

mod added;
mod cell;
mod delimited;
mod dialect;
mod lists;
mod matrix;
mod parquet;
mod records;
mod rows;
pub(crate) mod writer;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use indicatif::ProgressBar;
use ndarray::Array2;
use tempfile::TempPath;

use crate::base::compression::decompress;
use crate::base::error::{Place, Result, bail, error};
use crate::base::open_file::{FileKind, OpenFile, is_plain_parquet};
use crate::base::{files, limits};
use added::{AddedColumns, ColumnSource, MixedRows};
use dialect::Dialect;
pub(crate) use lists::ListRows;
pub(crate) use matrix::read_matrix;
use rows::Wanted;
pub(crate) use rows::{Rows, Storage, normalise};

pub(crate) struct Table {
    pub place: Place,
    path: PathBuf,
    /// The copy of a pipe, since tables are read more than once.
    _spool: Option<TempPath>,
    /// `None` for Parquet.
    dialect: Option<Dialect>,
    columns: Vec<String>,
    metadata: IndexMap<String, String>,
    /// They hide stored columns of the same name.
    added: AddedColumns,
    /// For a table in memory, the digest of what it was made from.
    origin: Option<String>,
    /// The columns in which a cell may be empty, and is then read as NaN.
    gaps: Vec<String>,
}

impl Table {
    /// `expected` are column names by which the header row of a text table is known.
    pub fn open(path: &Path, expected: &[&str]) -> Result<Self> {
        Self::new(OpenFile::open(path, &ProgressBar::hidden())?, expected)
    }

    pub(crate) fn new(mut input: OpenFile, expected: &[&str]) -> Result<Self> {
        let place = input.place;
        if matches!(input.kind, FileKind::HepMC | FileKind::Lhe) {
            bail!(at place, "this is an event file, not a table";
                "`tagcast objects` writes its jets as a table");
        }
        let (path, spool) = match input
            .path
            .filter(|path| input.kind == FileKind::Text || is_plain_parquet(path))
        {
            Some(path) => (path, None),
            None => {
                let copy =
                    |mut file: tempfile::NamedTempFile| io::copy(&mut input.stream, &mut file).map(|_| file);
                let spool = tempfile::NamedTempFile::new().and_then(copy);
                let spool =
                    spool.map_err(|cause| place.error(format!("cannot read it: {cause}")))?.into_temp_path();
                (spool.to_path_buf(), Some(spool))
            }
        };
        let (dialect, (columns, metadata)) = if input.kind == FileKind::Parquet {
            (None, parquet::describe(&path, &place)?)
        } else {
            let (dialect, description) = Dialect::find(&path, &place, expected)?;
            (Some(dialect), description)
        };
        if columns.len() > limits::TABLE_COLUMNS {
            bail!(at place, "it has more columns than the limit of {}", limits::TABLE_COLUMNS;
                "keep those that are needed");
        }
        let columns = columns.iter().map(|name| normalise(name)).collect();
        let metadata = metadata.into_iter().map(|(key, value)| (normalise(&key), value)).collect();
        Ok(Self {
            place,
            path,
            _spool: spool,
            dialect,
            columns,
            metadata,
            added: AddedColumns::default(),
            origin: None,
            gaps: Vec::new(),
        })
    }

    /// One that has no file. `values` are by row and column.
    pub fn in_memory(place: Place, digest: String, names: &[&str], values: Array2<f64>) -> Self {
        let (path, columns, metadata, added, gaps) = Default::default();
        Self {
            place,
            path,
            _spool: None,
            dialect: None,
            columns,
            metadata,
            added,
            origin: Some(digest),
            gaps,
        }
        .with_columns(names, values)
    }

    /// `values` must have a row for each of the table's. They replace the columns that were added before.
    pub fn with_columns(self, names: &[&str], values: Array2<f64>) -> Self {
        let names = names.iter().map(|name| normalise(name)).collect();
        Self { added: AddedColumns { names, values: values.into() }, ..self }
    }

    /// Lets the cells of these columns be empty or NaN.
    pub fn with_gaps(self, names: &[&str]) -> Self {
        Self { gaps: names.iter().map(|name| normalise(name)).collect(), ..self }
    }

    pub fn is_text(&self) -> bool {
        self.dialect.is_some()
    }

    pub fn digest(&self) -> Result<String> {
        if let Some(digest) = &self.origin {
            return Ok(digest.clone());
        }
        let content = decompress(files::open(&self.path)?).map_err(|cause| self.place.error(cause))?;
        files::sha256_of_stream(content, &self.path)
    }

    pub fn size(&self) -> u64 {
        self.path.metadata().map_or(0, |file| file.len())
    }

    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    pub fn has(&self, name: &str) -> bool {
        self.columns.contains(&normalise(name)) || self.added.names.contains(&normalise(name))
    }

    /// Whether there is such a column, with a number in every row. For those that are only used if they can be.
    pub fn has_numbers(&self, name: &str) -> bool {
        let Ok(mut rows) = self.rows(&[name]) else { return false };
        loop {
            match rows.next(&mut [0.0]) {
                Ok(true) => {}
                end => return end.is_ok(),
            }
        }
    }

    pub fn metadata<T>(&self, key: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let Some(text) = self.metadata.get(key) else { return Ok(None) };
        let number = self.dialect.as_ref().and_then(|dialect| cell::parse(text, dialect.decimal_mark).ok());
        let value = parse(&number.map_or(text.trim().to_owned(), |number| number.to_string()));
        value.map(Some).ok_or_else(|| {
            error!("its metadata gives {key} as `{text}`"; "correct that entry").at(&self.place)
        })
    }

    fn position(&self, name: &str) -> Result<usize> {
        let wanted = normalise(name);
        let place = self.place.at_line(self.dialect.as_ref().map_or(0, |dialect| dialect.header_line));
        let mut found = (0..self.columns.len()).filter(|&index| self.columns[index] == wanted);
        match (found.next(), found.next()) {
            (Some(index), None) => Ok(index),
            (Some(_), Some(_)) => bail!(at place, "two columns are called `{name}`"; "rename or remove one"),
            (None, _) => {
                let columns = crate::base::text::shorten(&self.columns.join(", "), 400);
                bail!(at place, "the column `{name}` is missing"; "add or rename it; the table has {columns}")
            }
        }
    }

    /// Fails unless it has each of these columns once.
    pub fn require(&self, names: &[impl AsRef<str>]) -> Result<()> {
        names.iter().try_for_each(|name| self.position(name.as_ref()).map(drop))
    }

    fn positions(&self, names: &[&str]) -> Result<Vec<(usize, String)>> {
        names.iter().map(|&name| Ok((self.position(name)?, name.to_owned()))).collect()
    }

    pub fn rows(&self, names: &[&str]) -> Result<Box<dyn Rows>> {
        if self.added.names.is_empty() {
            return self.stored_rows(names);
        }
        let (mut stored, mut sources) = (Vec::new(), Vec::new());
        for &name in names {
            match self.added.names.iter().position(|added| *added == normalise(name)) {
                Some(column) => sources.push(ColumnSource::Added(column)),
                None => {
                    sources.push(ColumnSource::Stored(stored.len()));
                    stored.push(name);
                }
            }
        }
        Ok(Box::new(MixedRows {
            stored: if stored.is_empty() { None } else { Some(self.stored_rows(&stored)?) },
            stored_row: vec![0.0; stored.len()],
            added: self.added.values.clone(),
            sources,
            place: self.place.clone(),
            read: 0,
        }))
    }

    pub fn lists(&self, names: &[&str]) -> Result<ListRows> {
        if self.is_text() {
            bail!(at self.place, "a text table cannot hold lists"; "save it as Parquet");
        }
        ListRows::open(&self.path, &self.place, self.positions(names)?)
    }

    fn stored_rows(&self, names: &[&str]) -> Result<Box<dyn Rows>> {
        let wanted = |&name: &&str| {
            let may_be_empty = self.gaps.contains(&normalise(name));
            Ok(Wanted { position: self.position(name)?, name: name.to_owned(), may_be_empty })
        };
        let columns = names.iter().map(wanted).collect::<Result<_>>()?;
        match &self.dialect {
            Some(dialect) => Ok(Box::new(delimited::TextRows::open(
                &self.path,
                &self.place,
                dialect,
                &self.columns,
                columns,
            )?)),
            None => parquet::rows(&self.path, &self.place, columns),
        }
    }

    /// `None` for a text table, which has no types.
    pub(crate) fn parquet_storage(&self, name: &str) -> Result<Option<Storage>> {
        match self.dialect {
            Some(_) => Ok(None),
            None => parquet::storage(&self.path, &self.place, self.position(name)?).map(Some),
        }
    }

    /// A text table is read to its end for this, unless a cell has a decimal mark or an exponent.
    pub(crate) fn storage(&self, name: &str) -> Result<Storage> {
        let position = self.position(name)?;
        let Some(dialect) = &self.dialect else { return parquet::storage(&self.path, &self.place, position) };
        let mut rows =
            delimited::TextRows::open(&self.path, &self.place, dialect, &self.columns, Vec::new())?;
        while rows.advance()? {
            if rows.cells().nth(position).is_some_and(|text| text.contains(['.', ',', 'e', 'E'])) {
                return Ok(Storage::Floats);
            }
        }
        Ok(Storage::Integers)
    }

    /// All rows, one after the other.
    pub fn read(&self, names: &[&str]) -> Result<Vec<f64>> {
        self.collect(self.rows(names)?.as_mut(), names.len())
    }

    fn collect(&self, rows: &mut dyn Rows, width: usize) -> Result<Vec<f64>> {
        let (mut row, mut values) = (vec![0.0; width], Vec::new());
        while rows.next(&mut row)? {
            if values.len() >= limits::TABLE_VALUES_IN_MEMORY {
                bail!(at self.place, "more than {} numbers of it would have to be in memory", values.len();
                    "use a part of it; a jet table of any size is streamed if it is sorted by event");
            }
            values.extend_from_slice(&row);
        }
        Ok(values)
    }

    /// Up to `limit` rows of a text table, as the names and texts of the cells that are filled. Outside
    /// the columns `verbatim`, numbers get a decimal point. Where gaps are allowed, infinity counts as one.
    pub fn text_rows(&self, verbatim: &[&str], limit: usize) -> Result<Vec<(Place, TextRow)>> {
        let Some(dialect) = &self.dialect else {
            bail!(at self.place, "this must be a text table"; "save it as CSV")
        };
        self.columns
            .iter()
            .filter(|name| !name.is_empty())
            .try_for_each(|name| self.position(name).map(drop))?;
        let mut rows =
            delimited::TextRows::open(&self.path, &self.place, dialect, &self.columns, Vec::new())?;
        let mut found: Vec<(Place, TextRow)> = Vec::new();
        while found.len() < limit && rows.advance()? {
            let cells = self.columns.iter().cloned().zip(rows.cells().map(|text| text.trim().to_owned()));
            let is_filled = |(name, text): &(String, String)| {
                let is_gap = self.gaps.contains(name) && (cell::is_empty(text) || cell::is_infinite(text));
                !(name.is_empty() || text.is_empty() || is_gap)
            };
            found.push((rows.place(), cells.filter(is_filled).collect()));
        }
        // Such as `15%` or `gluino_pair@2000`, which their reader parses itself.
        let is_numeric =
            |cell: &(String, String)| !verbatim.contains(&cell.0.as_str()) && !cell.1.contains(['%', '@']);
        let number = |text: &str| text.trim_end_matches(|c: char| c.is_alphabetic() || c == ' ').to_owned();
        let mark = found
            .iter()
            .flat_map(|(_, row)| row)
            .filter(|cell| is_numeric(cell))
            .find_map(|(_, text)| cell::proven_mark(&number(text)));
        for (place, row) in &mut found {
            for (name, text) in row.iter_mut().filter(|cell| is_numeric(cell)) {
                let digits = number(text);
                let value = cell::parse(if digits.is_empty() { text } else { &digits }, mark);
                let value = value.map_err(|error| error.during(format!("column `{name}`")).at(place))?;
                *text = format!("{value:?}{}", &text[digits.len()..]);
            }
        }
        Ok(found)
    }

    pub(crate) fn rows_sorted_by_first(&self, names: &[&str]) -> Result<SortedRows> {
        let mut rows = self.rows(names)?;
        let values = self.collect(rows.as_mut(), names.len())?;
        if rows.is_joined() {
            bail!(at self.place, "it is joined from several tables whose event numbers may clash";
                "give the tables as separate files");
        }
        let mut order: Vec<usize> = (0..values.len()).step_by(names.len()).collect();
        order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        Ok(SortedRows { table: Arc::new((values, order)), read: 0, place: self.place.clone() })
    }
}

#[derive(Clone)]
pub(crate) struct SortedRows {
    /// The values, and where in them each row starts.
    table: Arc<(Vec<f64>, Vec<usize>)>,
    read: usize,
    place: Place,
}

impl Rows for SortedRows {
    fn next(&mut self, row: &mut [f64]) -> Result<bool> {
        let (values, order) = &*self.table;
        let Some(&start) = order.get(self.read) else { return Ok(false) };
        row.copy_from_slice(&values[start..start + row.len()]);
        self.read += 1;
        Ok(true)
    }

    fn place(&self) -> Place {
        self.place.clone()
    }
}

type TextRow = Vec<(String, String)>;
