//! All measures of a bundle on some tables: the numbers of its model card.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use statrs::statistics::Statistics;

use super::binned::{self, Axes, Binned};
use super::counts::{Counts, CrossedHalves};
use super::held_out::{HeldOut, TrainedOn};
use super::jets::{self, Classes, Jet};
use super::offsets::{self, Offset};
use super::per_jet::{PerJet, Score};
use super::predict::{Predicted, Predictor};
use super::slices::{self, Slices};
use super::unseen::{BandFrom, Unseen};
use crate::base::error::{Result, bail};
use crate::base::yaml::{Named, Text};
use crate::run::tally::bundle_info::{BundleInfo, INPUT_BINS};
use crate::surrogate::bundle::Bundle;
use crate::surrogate::bundle::draft::Draft;
use crate::surrogate::bundle::manifest::Manifest;
use crate::surrogate::bundle::variables::Output;
use crate::surrogate::domain::flag::FlagCounts;
use crate::surrogate::engine::choice::EngineChoice;
use crate::surrogate::model::Model;
use crate::table::Table;

const FORMAT: u32 = 1;
pub(crate) const DEFAULT_MAX_ROWS: usize = 50_000;

#[derive(Serialize)]
pub(crate) struct ModelCard {
    pub format: u32,
    pub bundle: String,
    pub digest: String,
    pub members: usize,
    pub draws: usize,
    pub non_closure: IndexMap<String, f64>,
    /// The digest of the table that set it, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub non_closure_from: Option<String>,
    /// By input, the first table's jets below its range, in each of its equal bins, and above it.
    pub inputs: IndexMap<String, Vec<f64>>,
    #[serde(skip)]
    pub subject: Arc<Bundle>,
    #[serde(flatten)]
    pub slices: Slices,
    pub tables: Vec<Tested>,
    /// By attribute, on jets of the first table.
    pub offsets: IndexMap<String, Vec<Offset>>,
    /// Whole processes that were left out of the fit, if the non-closure was measured on some.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unseen: Option<Unseen>,
    pub warnings: Vec<String>,
}

/// Every measure is over the jets that are in the domain.
#[derive(Serialize)]
pub(crate) struct Tested {
    pub name: String,
    pub sha256: String,
    /// It is the training table, and only the rows that were held out of training are used.
    pub held_out: bool,
    pub jets: usize,
    pub flagged: f64,
    pub flags: FlagCounts,
    pub outputs: IndexMap<String, PerJet>,
    pub pull_width: Option<f64>,
    pub counts: Counts,
    /// Empty if the table tells no flavours.
    pub by_flavour: Counts,
    /// If these rows have set the non-closure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crossed_halves: Option<CrossedHalves>,
    pub binned: Vec<Binned>,
}

impl Tested {
    /// With a non-closure that these rows have not set.
    pub fn fair_pull_width(&self) -> Option<f64> {
        self.crossed_halves.as_ref().map_or(self.pull_width, |halves| halves.pull_width)
    }

    /// A warning for each output whose coverage is off by clearly more than these jets' noise.
    fn poor_coverage(&self) -> impl Iterator<Item = String> {
        let allowed = 0.015 + 0.7 / (self.jets as f64).sqrt();
        let errors = self
            .outputs
            .iter()
            .filter_map(|(name, own)| Some((name, own.coverage.as_ref()?.mean_absolute_difference)));
        errors.filter(move |(_, error)| *error > allowed).map(|(name, error)| {
            format!("the coverage of `{name}` on {} is off by {error:.3}, so yields may miss by more than their errors; train longer, or with more inputs or jets", self.name)
        })
    }
}

/// What is left empty is taken from the bundle's training, or else from the first table.
#[derive(Default)]
pub(crate) struct Request {
    pub classes: Classes,
    pub working_points: Vec<(usize, f64)>,
    pub pt_edges: Vec<f64>,
    pub axes: Vec<String>,
    pub draws: Option<usize>,
    pub max_rows: Option<usize>,
    pub training_rows: Option<u64>,
    /// Measure the non-closure on the first table, and store it in the manifest.
    pub sets_non_closure: bool,
    /// Measure it on these instead, each of a process that the bundle has never seen, and by these kinds of jet.
    pub unseen: Vec<Table>,
    pub jet_kinds: Named<Text>,
    pub engine: EngineChoice,
    /// Folders for the files that the bundle only names.
    pub data: Vec<PathBuf>,
    pub threads: usize,
}

/// What calibration reads of a manifest's `training`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    table_sha256: String,
    tables: Vec<TrainedOn>,
    fitted_rows: Option<u64>,
    held_out: Option<HeldOut>,
    config: RecordedConfig,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RecordedConfig {
    weight: Option<Text>,
    calibration: RecordedSlices,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RecordedSlices {
    classes: Classes,
    working_points: IndexMap<Text, Vec<f64>>,
}

/// From thresholds by the output's name.
pub(crate) fn working_points(
    manifest: &Manifest,
    named: &IndexMap<Text, Vec<f64>>,
) -> Result<Vec<(usize, f64)>> {
    let mut points = Vec::new();
    for (name, thresholds) in named {
        let output = manifest.output(name).map_err(|error| error.at(&name.place))?;
        points.extend(thresholds.iter().map(|&threshold| (output, threshold)));
    }
    Ok(points)
}

struct Calibration<'a> {
    request: &'a Request,
    model: Model,
    record: Record,
    classes: Classes,
    warnings: Vec<String>,
}

impl Record {
    /// Where a table's rows start among those of the training, if it was trained on.
    fn first_row(&self, digest: &str) -> Option<usize> {
        let among = self.tables.iter().find(|table| table.sha256 == digest);
        among.map(|table| table.first_row).or((digest == self.table_sha256).then_some(0))
    }
}

impl Calibration<'_> {
    /// The jets, the table's digest, and whether it is the one that the bundle was trained on.
    fn read(&mut self, table: &Table) -> Result<(Vec<Jet>, String, bool)> {
        let digest = table.digest()?;
        let first_row = self.record.first_row(&digest);
        let is_own = first_row.is_some();
        let held_out = self.record.held_out.filter(|split| is_own && split.share > 0.0);
        if is_own && held_out.is_none() {
            self.warnings
                .push(format!("the bundle was trained on all of {}, which flatters it", name(table)));
        }
        let (most, mut found) = (self.request.max_rows.unwrap_or(DEFAULT_MAX_ROWS), 0);
        let is_eligible = |row| held_out.is_none_or(|split| split.contains(first_row.unwrap_or(0) + row));
        jets::read(table, self.model.bundle(), &self.classes, None, |row| {
            found += usize::from(is_eligible(row));
            false
        })?;
        if found == 0 {
            bail!(at table.place, "the table has no rows to test on"; "give jets with the real tagger's outputs");
        }
        if found > most {
            self.warnings
                .push(format!("{most} evenly spaced rows of the {found} in {} are used", name(table)));
        }
        let mut seen = 0;
        let is_wanted = |row| {
            seen += usize::from(is_eligible(row));
            is_eligible(row) && seen * most.min(found) / found > (seen - 1) * most.min(found) / found
        };
        let weight = self.record.config.weight.as_ref().filter(|_| is_own);
        Ok((
            jets::read(table, self.model.bundle(), &self.classes, weight, is_wanted)?,
            digest,
            held_out.is_some(),
        ))
    }
}

/// What a model card keeps from the one before it. Folds are costly to train again.
#[derive(Default, Deserialize)]
struct EarlierCard {
    digest: String,
    unseen: Option<Unseen>,
    non_closure_from: Option<String>,
}

impl EarlierCard {
    fn of(draft: &Draft) -> Self {
        let earlier =
            draft.model_card_numbers().and_then(|numbers| serde_json::from_slice::<Self>(numbers).ok());
        earlier.filter(|earlier| earlier.digest == draft.bundle.digest).unwrap_or_default()
    }
}

/// By output, the root mean square of what a plain network misses the real output by, encoded and to three digits.
fn widths(model: &Model, jets: &[Jet], threads: usize) -> Result<Vec<f64>> {
    let (predicted, _) =
        Predictor { model, working_points: &[], draws: 1, threads }.predict_in_domain(jets)?;
    let width = |(index, output): (usize, &Output)| {
        let miss = |own: &Predicted| {
            let mean = own.draws.of_output(index).iter().map(|&value| f64::from(value)).mean();
            output.encode(own.jet.outputs[index]) - mean
        };
        let width = predicted.iter().map(miss).filter(|miss| miss.abs() < 1e29).quadratic_mean();
        format!("{width:.2e}").parse().ok().filter(|width: &f64| width.is_finite()).unwrap_or(1.0)
    };
    Ok(model.bundle().manifest.outputs.iter().enumerate().map(width).collect())
}

fn input_counts(bundle: &Bundle, jets: &[Jet]) -> IndexMap<String, Vec<f64>> {
    let mut all = IndexMap::new();
    for (input, axis) in BundleInfo::of(bundle).inputs.into_iter().enumerate() {
        let mut counts = vec![0.0; INPUT_BINS + 2];
        for jet in jets {
            counts[axis.bin(jet.inputs[input])] += 1.0;
        }
        all.insert(axis.name, counts);
    }
    all
}

/// Without its folder, which is nobody else's business.
fn name(table: &Table) -> String {
    std::path::Path::new(&*table.place.file).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// `tables` must not be empty. The draft comes back with its non-closure, if that was asked for.
pub(crate) fn calibrate(mut draft: Draft, tables: &[Table], request: &Request) -> Result<(Draft, ModelCard)> {
    let open = |draft: &Draft| Model::open(draft.bundle.clone(), request.engine, &request.data);
    let (bundle, model, earlier) = (draft.bundle.clone(), open(&draft)?, EarlierCard::of(&draft));
    let manifest = &bundle.manifest;
    let record =
        manifest.training.as_ref().and_then(|record| Record::deserialize(record).ok()).unwrap_or_default();
    let recorded = &record.config.calibration;
    let classes = slices::classes(
        if request.classes.is_empty() { &recorded.classes } else { &request.classes },
        &tables[0],
    )?;
    let mut given = working_points(manifest, &recorded.working_points)?;
    given.retain(|(output, _)| request.working_points.iter().all(|own| own.0 != *output));
    given.extend(&request.working_points);
    let (axes, training_rows) =
        (Axes::new(manifest, &request.axes)?, request.training_rows.or(record.fitted_rows));
    let mut calibration = Calibration { request, model, record, classes, warnings: Vec::new() };
    let read = tables.iter().map(|table| calibration.read(table)).collect::<Result<Vec<_>>>()?;
    let (mut processes, mut digests) = (IndexMap::new(), Vec::new());
    for table in &request.unseen {
        let (jets, digest, _) = calibration.read(table)?;
        if calibration.record.first_row(&digest).is_some() {
            bail!(at table.place, "the bundle was trained on this table, so its process is not unseen"; "leave it out of --unseen");
        }
        if digests.contains(&digest) || processes.insert(name(table), jets).is_some() {
            bail!(at table.place, "another table of --unseen has the same content or file name";
                "give each process once, under a file name of its own");
        }
        digests.push(digest);
    }
    let Calibration { mut model, classes, mut warnings, record, .. } = calibration;
    if request.sets_non_closure && record.first_row(&read[0].1).is_some() && !read[0].2 {
        bail!(at tables[0].place, "the bundle was trained on all of these rows, so they cannot measure its non-closure";
            "give jets that it has not seen first");
    }

    let slices = Slices::new(manifest, classes, &given, &request.pt_edges, &read[0].0)?;
    let inputs = input_counts(&bundle, &read[0].0);
    let (mut unseen, mut non_closure_from) = (earlier.unseen, earlier.non_closure_from);
    if request.sets_non_closure || !processes.is_empty() {
        (unseen, non_closure_from) = (None, request.sets_non_closure.then(|| read[0].1.clone()));
        if manifest.is_plain() {
            draft = draft.with_widths(&widths(&model, &read[0].0, request.threads)?)?;
            model = open(&draft)?;
        }
    }
    if !processes.is_empty() {
        let recorded = manifest.jet_kinds.iter().map(|(name, kind)| (name.clone(), kind.condition.clone()));
        let kinds = if request.jet_kinds.is_empty() { recorded.collect() } else { request.jet_kinds.clone() };
        let unseen = unseen.insert(Unseen::new(kinds, BandFrom::Groups));
        for (process, jets) in &processes {
            unseen.count(process, jets, &model, &slices, request.draws, request.threads)?;
        }
        draft = unseen.set_band(draft)?;
        model = open(&draft)?;
    }
    let draws = request.draws.unwrap_or(Predictor::usual_draws(&model));
    let predictor =
        Predictor { model: &model, working_points: &slices.working_points, draws, threads: request.threads };
    let mut non_closure: IndexMap<String, f64> =
        draft.bundle.manifest.non_closure.iter().map(|(name, &shift)| (name.value.clone(), shift)).collect();
    let (mut tested, mut scores, mut offsets) = (Vec::new(), Vec::new(), IndexMap::new());
    for (table, (jets, sha256, held_out)) in tables.iter().zip(read) {
        let (mut predicted, flags) = predictor.predict_in_domain(&jets)?;
        if predicted.is_empty() {
            bail!(at table.place, "every jet is out of the bundle's domain: {}", crate::surrogate::domain::flag::commonest(&[flags]);
                "check the columns' units, or leave this table out");
        }
        // Only matched objects have continuous outputs to measure.
        let is_unmatched = |own: &Predicted| own.jet.outputs[0].is_nan();
        predicted.sort_by_key(is_unmatched);
        let matched = &predicted[..predicted.partition_point(|own| !is_unmatched(own))];
        let all = Vec::from_iter(&predicted);
        let (mut counts, mut by_flavour) =
            (Counts::of(&all, &predictor, &slices), Counts::by_flavour(&all, &predictor));
        if tested.is_empty() {
            let score = |output| Score::new(&predictor, output, matched, slices.classes.len());
            scores.extend((0..manifest.continuous().len()).map(score));
            offsets = offsets::scan(&Vec::from_iter(matched.iter().map(|own| own.jet)), &predictor, &scores)?;
            if request.sets_non_closure {
                let measured = counts.non_closure();
                for output in
                    manifest.outputs.iter().filter(|output| !measured.contains_key(&output.name.value))
                {
                    warnings.push(format!(
                        "too few jets pass and fail the working points of `{}` to measure its non-closure",
                        output.name
                    ));
                }
                non_closure.extend(measured);
                draft = draft.with_non_closure(&non_closure, Named::new())?;
            }
        }
        let mut crossed_halves = None;
        if draft.bundle.manifest.jet_kinds.is_empty() {
            counts.set_non_closure(&non_closure);
            by_flavour.set_non_closure(&non_closure);
            // A training sets it on the rows that it holds out.
            let has_set_it = non_closure_from.as_ref().is_some_and(|digest| *digest == sha256)
                || held_out && non_closure_from.as_ref().is_none_or(|digest| *digest == record.table_sha256);
            if has_set_it && !non_closure.is_empty() {
                crossed_halves = Some(CrossedHalves::of(&all, &predictor, &slices));
            }
        }
        let names = manifest.outputs.iter().map(|output| output.name.value.clone());
        tested.push(Tested {
            name: name(table),
            sha256,
            held_out,
            jets: jets.len(),
            flagged: 1.0 - predicted.len() as f64 / jets.len() as f64,
            flags,
            outputs: names.zip(scores.iter().map(|score| score.measure(matched, &slices))).collect(),
            pull_width: counts.pull_width(),
            counts,
            by_flavour,
            crossed_halves,
            binned: binned::measure(matched, &predictor, &axes, training_rows),
        });
    }
    warnings.extend(tested.iter().flat_map(Tested::poor_coverage));
    let card = ModelCard {
        format: FORMAT,
        bundle: format!("{} {}", manifest.name, manifest.version),
        digest: draft.bundle.digest.clone(),
        members: model.members(),
        draws,
        non_closure,
        non_closure_from,
        inputs,
        subject: draft.bundle.clone(),
        slices: slices.clone(),
        tables: tested,
        offsets,
        unseen,
        warnings,
    };
    Ok((draft, card))
}
