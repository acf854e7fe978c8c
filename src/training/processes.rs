//! The tables of a training, each of a named process, and their rows as one table.

use std::ops::Range;
use std::path::PathBuf;

use indexmap::IndexSet;
use ndarray::{Array2, Axis};

use super::config::Config;
use super::dataset;
use crate::base::error::{Error, Place, Result, bail};
use crate::base::files;
use crate::calibration::held_out::TrainedOn;
use crate::expr::RowExprs;
use crate::surrogate::bundle::variables::may_be_empty;
use crate::surrogate::engine::encoder::Encoder;
use crate::surrogate::list_table::with_outputs;
use crate::surrogate::pack::probes::check_jets;
use crate::table::Table;

pub(crate) struct ProcessFile {
    pub process: String,
    pub path: PathBuf,
}

pub(super) struct ProcessTable {
    pub process: String,
    pub table: Table,
    pub sha256: String,
    /// Among the rows of all labelled tables.
    pub rows: Range<usize>,
}

pub(super) struct Processes {
    /// Those with the tagger's outputs.
    pub labelled: Vec<ProcessTable>,
    /// These only teach the encoder.
    pub unlabelled: Vec<ProcessTable>,
    /// All that the flow needs of the labelled tables, but for the outputs of an encoder that is still to be trained.
    columns: Vec<String>,
    values: Array2<f64>,
}

impl Processes {
    /// `to_come` are the columns that a trained encoder will give.
    pub fn read(
        config: &Config,
        files: &[ProcessFile],
        fixed: Option<&Encoder>,
        to_come: &[&str],
        threads: usize,
    ) -> Result<Self> {
        let mut exprs = RowExprs::on(dataset::columns(config)?);
        for condition in config.calibration.classes.values() {
            exprs.push(condition).map_err(|error| error.at(&condition.place))?;
        }
        let mut columns = IndexSet::<String>::from_iter(exprs.columns);
        columns.extend(
            fixed.iter().flat_map(|encoder| encoder.encoding.outputs()).map(|name| name.value.clone()),
        );
        columns.extend(config.encoding()?.into_iter().flat_map(|encoding| encoding.jet_columns));
        columns.retain(|name| !to_come.contains(&name.as_str()));

        let (mut labelled, mut unlabelled) = (Vec::<ProcessTable>::new(), Vec::new());
        for ProcessFile { process, path } in files {
            let table = Table::open(path, &Vec::from_iter(columns.iter().map(String::as_str)))?;
            let table = table.with_gaps(&may_be_empty(&config.described_outputs()));
            check_jets(config.jets.as_ref(), &table)?;
            let sha256 = table.digest()?;
            if let Some(twin) = labelled.iter().chain(&unlabelled).find(|other| other.sha256 == sha256) {
                bail!(at table.place, "this is the same table as {}", twin.table.place; "give each once");
            }
            let only_teaches =
                !to_come.is_empty() && !config.outputs.iter().any(|output| table.has(&output.name));
            let table = ProcessTable {
                process: process.clone(),
                table: with_outputs(table, fixed, threads)?,
                sha256,
                rows: 0..0,
            };
            if only_teaches { &mut unlabelled } else { &mut labelled }.push(table);
        }
        if labelled.is_empty() {
            bail!(at config.outputs.place, "no table has a column for these outputs"; "extract the jets with --scores");
        }

        // Calibration uses these if it can: pT for its bins, and the others for flavours and its usual classes.
        let mut optional = vec!["pt", "n_b", "n_c", "flavour", "id"];
        if config.calibration.classes.is_empty() {
            optional.push("label");
        }
        let present = optional.iter().filter(|name| labelled.iter().all(|file| file.table.has_numbers(name)));
        columns.extend(present.map(|&name| name.to_owned()));
        let (columns, mut values) = (Vec::from_iter(columns), Vec::new());
        for file in &mut labelled {
            let first = values.len() / columns.len();
            values.extend(file.table.read(&Vec::from_iter(columns.iter().map(String::as_str)))?);
            file.rows = first..values.len() / columns.len();
            if file.rows.is_empty() {
                bail!(at file.table.place, "too few rows: the table has 0"; "leave it out");
            }
        }
        let values = Array2::from_shape_vec((values.len() / columns.len(), columns.len()), values)
            .map_err(Error::new)?;
        Ok(Self { labelled, unlabelled, columns, values })
    }

    pub fn rows(&self) -> usize {
        self.values.nrows()
    }

    /// Of the labelled processes, in the order in which they were given.
    pub fn names(&self) -> IndexSet<&str> {
        self.labelled.iter().map(|file| file.process.as_str()).collect()
    }

    pub fn process_of(&self, row: usize) -> &str {
        &self.labelled[self.labelled.partition_point(|file| file.rows.end <= row)].process
    }

    pub fn tables(&self) -> impl Iterator<Item = &ProcessTable> {
        self.labelled.iter().chain(&self.unlabelled)
    }

    /// That of a single table is its own.
    pub fn digest(&self) -> String {
        match &Vec::from_iter(self.tables().map(|file| &file.sha256))[..] {
            [only] => (*only).clone(),
            all => files::sha256_of_value(&all),
        }
    }

    pub fn record(&self) -> Vec<TrainedOn> {
        let record = |file: &ProcessTable| TrainedOn {
            process: file.process.clone(),
            sha256: file.sha256.clone(),
            first_row: file.rows.start,
            labelled_rows: file.rows.len(),
        };
        self.tables().map(record).collect()
    }

    /// The labelled rows, with more columns beside them.
    pub fn joined(&self, names: &[&str], values: Array2<f64>) -> Result<Table> {
        let place = match &self.labelled[..] {
            [only] => only.table.place.clone(),
            _ => Place::file("the tables, joined in order"),
        };
        let names = Vec::from_iter(self.columns.iter().map(String::as_str).chain(names.iter().copied()));
        let values =
            ndarray::concatenate(Axis(1), &[self.values.view(), values.view()]).map_err(Error::new)?;
        Ok(Table::in_memory(place, self.digest(), &names, values))
    }
}
