//! A whole training, from the tables of named processes to a bundle with its band.
//!
//! The encoder is trained first, and then the flow on its outputs. To learn how far the bundle can be trusted on a
//! process that it has not seen, both are also trained without some processes, once for each *fold*.
//!
//! An encoder does better on the jets that it was trained on than on any others, and a flow that learnt from those would
//! trust it too much. So a flow learns only from what an encoder makes of jets that it has not seen.

use std::path::Path;

use indexmap::IndexMap;
use ndarray::Array2;
use serde_json::json;

use super::checkpoint::{Checkpoints, Pace};
use super::config::Config;
use super::encoder::lessons::Lessons;
use super::encoder::student::Student;
use super::posterior::written::{Method, Posterior};
use super::processes::{ProcessFile, Processes};
use super::train::{FlowTraining, Trained};
use crate::base::error::{Result, bail};
use crate::base::files;
use crate::calibration::held_out::HeldOut;
use crate::calibration::jets;
use crate::calibration::model_card::{self, ModelCard, Request};
use crate::calibration::slices::{self, Slices};
use crate::calibration::unseen::{BandFrom, Unseen};
use crate::network::deep_set::DeepSet;
use crate::network::deep_set_file;
use crate::surrogate::bundle::particles::Encoding;
use crate::surrogate::engine::encoder::Encoder;
use crate::surrogate::model::Model;
use crate::table::Table;

const USUAL_FOLDS: usize = 3;
/// With fewer, a fit of all kinds together could explain any misses.
const PROCESSES_PER_KIND: usize = 3;
/// Enough to give the guard a spread. The band is measured on their mean.
const FOLD_MEMBERS: usize = 2;
/// Without folds, this share of the labelled jets is kept from the encoder for the flow.
const FLOW_SHARE: f64 = 0.4;
/// The held-out jets on which the encoder's misses are measured.
const TESTED_JETS: usize = 20_000;

pub(crate) struct TrainingCourse<'a> {
    config: &'a Config,
    encoding: Option<Encoding>,
    processes: Processes,
    /// If an encoder is to be trained.
    lessons: Option<Lessons>,
    /// The processes that each fold leaves out.
    folds: Vec<Vec<String>>,
    checkpoints: Checkpoints,
    /// What is to be trained, on what.
    pub description: String,
    pub warnings: Vec<String>,
}

pub(crate) struct Finished {
    pub trained: Trained,
    /// By target, the trained encoder's root mean square miss on held-out jets, over the target's spread.
    pub encoder_misses: IndexMap<String, Option<f64>>,
    /// On the held-out rows, if there are some.
    pub model_card: Option<ModelCard>,
}

/// The processes are dealt to them in turn.
fn folds(config: &Config, processes: &Processes) -> Result<Vec<Vec<String>>> {
    let names = processes.names();
    let count = config.calibration.folds.unwrap_or(if names.len() < USUAL_FOLDS { 0 } else { USUAL_FOLDS });
    if count == 1 || count > names.len() {
        bail!(at config.calibration.place, "`folds` is {count}, and there are {} processes with the tagger's outputs", names.len();
            "give 0, or from 2 to the number of processes; name each table as PROCESS=FILE");
    }
    if count == 0 && !config.calibration.jet_kinds.is_empty() {
        bail!(at config.calibration.place, "`jet_kinds` have a use only where processes are left out";
            "give tables of {USUAL_FOLDS} or more processes, or set `folds`");
    }
    let needed = PROCESSES_PER_KIND * config.calibration.unseen().kinds();
    if config.calibration.band_from == Some(BandFrom::Processes) && (count == 0 || names.len() < needed) {
        bail!(at config.calibration.place, "`band_from: processes` needs folds, and {needed} processes for these kinds of jet";
            "give more processes or fewer kinds, or leave the key out");
    }
    Ok((0..count)
        .map(|fold| names.iter().skip(fold).step_by(count).map(|&name| name.into()).collect())
        .collect())
}

impl<'a> TrainingCourse<'a> {
    /// Checks all that can be checked before the long part.
    pub fn new(config: &'a Config, files: &[ProcessFile], target: &Path, threads: usize) -> Result<Self> {
        config.check(target)?;
        let encoding = config.encoding()?;
        let (fixed, to_come) = match (&encoding, &config.train_encoder) {
            (Some(encoding), Some(_)) => (None, Vec::from_iter(encoding.outputs().map(|name| name.as_str()))),
            (Some(encoding), None) => {
                (Some(Encoder::open(encoding.clone(), Default::default())?), Vec::new())
            }
            (None, _) => Default::default(),
        };
        let processes = Processes::read(config, files, fixed.as_ref(), &to_come, threads)?;
        let (folds, checkpoints) = (folds(config, &processes)?, Checkpoints::new(target));
        let mut lessons = None;
        if let Some((encoding, settings)) = encoding.as_ref().zip(config.train_encoder.as_ref()) {
            let tables = Vec::from_iter(processes.tables().map(|file| &file.table));
            lessons = Some(Lessons::read(&tables, encoding, settings, threads)?);
        }
        let (description, warnings) = Default::default();
        let course = Self { config, encoding, processes, lessons, folds, checkpoints, description, warnings };

        // An encoder that knew its targets stands in for the one to come, so that faults of the flow show now.
        let stand_in = course.lessons.as_ref().map(|lessons| lessons.as_if_learned(course.processes.rows()));
        let table = course.table(stand_in)?;
        let flow = course.flow(config, &table, course.encoding.clone(), None)?;
        let mut description = flow.describe();
        if let Some(lessons) = &course.lessons {
            description = format!("training an encoder on {} jets, and then {description}", lessons.count());
        }
        for (fold, left_out) in course.folds.iter().enumerate() {
            description += &format!("\nfold {fold} leaves out {}", left_out.join(", "));
        }
        let warnings = flow.check()?;
        Ok(Self { description, warnings, ..course })
    }

    /// The labelled rows, with the outputs of a trained encoder.
    fn table(&self, encoded: Option<Array2<f64>>) -> Result<Table> {
        let Some((encoded, encoding)) = encoded.zip(self.encoding.as_ref()) else {
            return self.processes.joined(&[], Array2::zeros((self.processes.rows(), 0)));
        };
        self.processes.joined(&Vec::from_iter(encoding.outputs().map(|name| name.as_str())), encoded)
    }

    /// The fold that leaves out the process of a labelled row.
    fn fold_of(&self, row: usize) -> Option<usize> {
        let process = self.processes.process_of(row);
        self.folds.iter().position(|left_out| left_out.iter().any(|name| name == process))
    }

    /// Each row is encoded by its fold's encoder, which never saw it. The bundle's own takes the rows for which
    /// `is_tested` holds, and all rows if there are no folds.
    fn encoded_table(
        &self,
        encoders: &[DeepSet],
        is_tested: impl Fn(usize) -> bool + Sync,
        threads: usize,
    ) -> Result<Table> {
        let encoder =
            |row| &encoders[self.fold_of(row).filter(|_| !is_tested(row)).map_or(0, |fold| 1 + fold)];
        let encode = |lessons: &Lessons| lessons.encode(encoder, self.processes.rows(), threads);
        self.table(self.lessons.as_ref().map(encode).transpose()?)
    }

    /// Whether a jet is kept from the encoder for the flow, and the reverse. `None` if both may learn from it.
    fn is_for_flow(&self, jet: usize) -> Option<bool> {
        let is_split = self.lessons.is_some() && self.folds.is_empty() && jet < self.processes.rows();
        is_split.then(|| HeldOut { share: FLOW_SHARE, seed: !self.config.seed }.contains(jet))
    }

    /// The digest of all that the encoders depend on.
    fn encoder_key(&self) -> String {
        let Config { particles, train_encoder, seed, .. } = self.config;
        let (version, tables, held_out) =
            (env!("CARGO_PKG_VERSION"), self.processes.record(), self.config.held_out());
        files::sha256_of_value(&json!([
            version,
            tables,
            particles,
            train_encoder,
            held_out,
            seed,
            self.folds
        ]))
    }

    fn flow<'t>(
        &'t self,
        config: &'t Config,
        table: &'t Table,
        encoding: Option<Encoding>,
        fold: Option<usize>,
    ) -> Result<FlowTraining<'t>> {
        let is_used =
            |row| self.is_for_flow(row) != Some(false) && (fold.is_none() || self.fold_of(row) != fold);
        let is_used = (0..self.processes.rows()).map(is_used).collect();
        let mut flow = FlowTraining::new(config, table, is_used, encoding, &self.checkpoints)?;
        if self.processes.tables().count() > 1 {
            flow.record["tables"] = json!(self.processes.record());
        }
        if self.encoding.is_some() || fold.is_some() {
            flow.origin = json!([self.encoder_key(), self.encoding.as_ref().map(Encoding::digest), fold]);
        }
        Ok(flow)
    }

    fn student(&self, left_out: &[String]) -> Option<Student<'_>> {
        let (lessons, settings) = self.lessons.as_ref().zip(self.config.train_encoder.as_ref())?;
        let is_used = Vec::from_iter(self.processes.tables().map(|file| !left_out.contains(&file.process)));
        let is_seen = |&jet: &usize| {
            is_used[lessons.table_of(jet)]
                && !self.config.held_out().contains(jet)
                && self.is_for_flow(jet) != Some(true)
        };
        Some(Student {
            settings,
            lessons,
            jets: (0..lessons.count()).filter(is_seen).collect(),
            seed: self.config.seed,
        })
    }

    /// The bundle's own, and then each fold's. There are none if no encoder is to be trained.
    fn encoders(&self, pace: &Pace) -> Result<Vec<DeepSet>> {
        let left_out = [&[][..]].into_iter().chain(self.folds.iter().map(Vec::as_slice));
        let students = Vec::from_iter(left_out.filter_map(|left_out| self.student(left_out)));
        if students.is_empty() {
            return Ok(Vec::new());
        }
        pace.progress.set_message("training the encoder");
        let student = |number: usize| students[number].clone();
        let fits = self.checkpoints.run(["encoder", &self.encoder_key()], students.len(), student, pace)?;
        let fits = fits.inspect_err(|_| self.checkpoints.remove())?;
        Ok(fits.iter().map(|fit| students[0].network(fit)).collect())
    }

    /// Trains a flow for each fold, and counts the tags of the processes that it has not seen.
    fn leave_out(&self, encoders: &[DeepSet], slices: &Slices, pace: &Pace) -> Result<Unseen> {
        let posterior =
            Posterior { method: Method::Bootstrap, members: Some(FOLD_MEMBERS), ..Posterior::default() };
        let config = Config { posterior: posterior.into(), alternatives: Vec::new(), ..self.config.clone() };
        let mut unseen = config.calibration.unseen();
        let table = self.encoded_table(encoders, |_| false, pace.threads)?;
        for (fold, left_out) in self.folds.iter().enumerate() {
            let trained = self.flow(&config, &table, None, Some(fold))?.run(None, pace)?;
            let model = Model::open(trained.draft.bundle, Default::default(), &[])?;
            for process in left_out {
                let is_its = |row| self.processes.process_of(row) == process;
                let jets =
                    jets::read(&table, model.bundle(), &slices.classes, config.weight.as_ref(), is_its)?;
                unseen.count(process, &jets, &model, slices, None, pace.threads)?;
            }
        }
        Ok(unseen)
    }

    pub fn run(&self, pace: &Pace) -> Result<Finished> {
        let (config, encoders) = (self.config, self.encoders(pace)?);
        let (mut encoding, mut encoder_misses) = (self.encoding.clone(), IndexMap::new());
        if let (Some(encoding), Some(student)) = (&mut encoding, self.student(&[])) {
            encoding.onnx = deep_set_file::write(&student.lessons.unstandardised(encoders[0].clone()));
            let held_out =
                Vec::from_iter((0..student.lessons.count()).filter(|&jet| config.held_out().contains(jet)));
            let tested =
                Vec::from_iter(held_out.iter().copied().step_by(held_out.len().div_ceil(TESTED_JETS).max(1)));
            let names = student.settings.targets.keys().map(|name| name.value.clone());
            encoder_misses.extend(names.zip(student.misses(&encoders[0], &tested)));
        }
        let table = self.encoded_table(&encoders, |row| config.held_out().contains(row), pace.threads)?;
        let mut flow = self.flow(config, &table, encoding, None)?;
        if !encoder_misses.is_empty() {
            flow.record["encoder_misses"] = json!(encoder_misses);
        }
        let mut trained = flow.run(Some(&self.processes.labelled[0].table), pace)?;

        let mut unseen = None;
        if !self.folds.is_empty() {
            let bundle = &trained.draft.bundle;
            let classes = slices::classes(&config.calibration.classes, &table)?;
            let given = model_card::working_points(&bundle.manifest, &config.calibration.working_points)?;
            let sample = jets::read(&table, bundle, &classes, None, |row| row % 10 == 0)?;
            let slices = Slices::new(&bundle.manifest, classes, &given, &[], &sample)?;
            let unseen = unseen.insert(self.leave_out(&encoders, &slices, pace)?);
            trained.draft = unseen.set_band(trained.draft)?;
        }
        if !(0..self.processes.rows()).any(|row| config.held_out().contains(row)) {
            return Ok(Finished { trained, encoder_misses, model_card: None });
        }
        pace.progress.set_message("calibrating");
        let request =
            Request { sets_non_closure: unseen.is_none(), threads: pace.threads, ..Request::default() };
        let (draft, mut card) = model_card::calibrate(trained.draft, &[table], &request)?;
        card.unseen = unseen;
        Ok(Finished { trained: Trained { draft, ..trained }, encoder_misses, model_card: Some(card) })
    }

    /// Once the bundle is written.
    pub fn finish(self) {
        self.checkpoints.remove();
    }
}
