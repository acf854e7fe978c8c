//! From a configuration and one table of inputs and outputs to a packed ensemble of flows and classifiers.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::chain::{Chain, Diagnostics};
use super::checkpoint::{Checkpoints, Pace};
use super::classifier::ClassifierTraining;
use super::config::{Config, classifier_names, member_names};
use super::dataset::Dataset;
use super::export;
use super::fit::{Fit, Fitter};
use super::perceptron::Perceptron;
use super::posterior::written::{Method, Posterior};
use super::tuning::{Sampled, Trial, Tuner};
use crate::base::error::{Place, Result, bail};
use crate::base::yaml::Located;
use crate::base::{files, limits};
use crate::calibration::counts::Counts;
use crate::calibration::jets::{self, Jet};
use crate::calibration::model_card;
use crate::calibration::predict::Predictor;
use crate::calibration::slices::{self, Slices};
use crate::surrogate::bundle::draft::Draft;
use crate::surrogate::bundle::manifest::{self, BundleKind, Manifest, Solver, Time};
use crate::surrogate::bundle::particles::Encoding;
use crate::surrogate::bundle::tensors::{Classifier, WeightForm};
use crate::surrogate::bundle::{Bundle, Member};
use crate::surrogate::model::Model;
use crate::surrogate::pack::{pack, probes};
use crate::table::Table;

/// Posteriors are compared with this many solver steps, on at most this many validation rows.
const TUNING: (usize, usize) = (8, 30_000);

pub(super) struct FlowTraining<'a> {
    config: &'a Config,
    /// The flow's.
    data: Dataset,
    /// If there are discrete outputs, and once it has run each member's file.
    classifier: Option<ClassifierTraining>,
    classifier_files: Vec<Vec<u8>>,
    /// If some weights are negative.
    signs: Option<ClassifierTraining>,
    table: &'a Table,
    /// By row of the table.
    is_used: Vec<bool>,
    /// What gave the table's encoded columns, for the bundle to carry.
    encoding: Option<Encoding>,
    network: Perceptron,
    /// What the manifest says of the training.
    pub record: Value,
    /// What the table's columns and used rows depend on, beside its files.
    pub origin: Value,
    checkpoints: &'a Checkpoints,
}

pub(crate) struct Trained {
    pub draft: Draft,
    pub chains: Vec<Diagnostics>,
    pub trials: Vec<Trial>,
}

fn without_nulls(value: &mut Value) {
    match value {
        Value::Object(entries) => {
            entries.retain(|_, entry| !entry.is_null());
            entries.values_mut().for_each(without_nulls);
        }
        Value::Array(entries) => entries.iter_mut().for_each(without_nulls),
        _ => {}
    }
}

/// The manifest of a bundle with this many members, as far as it is known before any fit.
fn describe(config: &Config, data: &Dataset, encoding: Option<&Encoding>, members: usize) -> Manifest {
    let mut manifest = Manifest {
        format: manifest::FORMAT,
        name: config.name.clone(),
        version: config.version.clone(),
        kind: BundleKind::Discrete,
        description: config.description.clone(),
        licence: config.licence.clone(),
        authors: config.authors.clone(),
        doi: config.doi.clone(),
        citation: config.citation.clone(),
        provenance: config.provenance.clone(),
        jets: config.jets.clone(),
        objects: config.objects,
        stable: config.stable.clone(),
        particles: encoding.map(|encoding| encoding.list.clone()),
        encoder: encoding.and_then(|encoding| encoding.encoder.clone()),
        inputs: data.inputs.clone().into(),
        outputs: data.outputs.clone().into(),
        ..Manifest::default()
    };
    let mut conditions = Vec::new();
    if !manifest.continuous().is_empty() {
        (manifest.kind, manifest.time) = (BundleKind::Flow, Some(Time::NormalToData.into()));
        manifest.members = Vec::from_iter(member_names(members).map(Into::into)).into();
        let varying = manifest.discrete().iter().filter(|output| output.matched_values().count() > 1);
        conditions.extend(varying.map(|output| output.name.clone()));
    }
    if !manifest.discrete().is_empty() {
        let (members, form) =
            (Vec::from_iter(classifier_names(members).map(Into::into)).into(), WeightForm::Logits);
        manifest.classifier =
            Some(Classifier { members, form, inputs: Default::default(), output: None, conditions }.into());
    }
    manifest
}

impl<'a> FlowTraining<'a> {
    pub fn new(
        config: &'a Config,
        table: &'a Table,
        is_used: Vec<bool>,
        encoding: Option<Encoding>,
        checkpoints: &'a Checkpoints,
    ) -> Result<Self> {
        let (mut data, mut classifier) = (Dataset::read(config, table, &is_used)?, None);
        let (fitted_rows, manifest) = (data.training.len(), describe(config, &data, encoding.as_ref(), 1));
        let manifest = Bundle::new(manifest, Vec::new(), Vec::new())?.manifest;
        let signs = data.for_signs(&manifest).map(|data| ClassifierTraining::new(config, data));
        if !manifest.discrete().is_empty() {
            classifier = Some(ClassifierTraining::new(config, data.for_classifier(&manifest)));
            data = data.for_flow(&manifest)?;
        }
        let network = Perceptron::new(config.network.sizes(), data.conditions.ncols(), data.states.ncols());
        let members = || config.posteriors().map(|posterior| posterior.members());
        if members().any(|members| 4 * network.size * members > limits::BUNDLE_BYTES / 2) {
            bail!(at config.network.place, "the members' weights would be past the limit of {} MiB",
                limits::BUNDLE_BYTES / 2 / limits::MIB;
                "use fewer or smaller members");
        }
        let record = json!({
            "tagcast": env!("CARGO_PKG_VERSION"),
            "table_sha256": table.digest()?,
            "rows": data.weights.len(),
            "fitted_rows": fitted_rows,
            "held_out": config.held_out(),
            "config": config,
        });
        let classifier_files = Vec::new();
        Ok(Self {
            config,
            data,
            classifier,
            classifier_files,
            signs,
            table,
            is_used,
            encoding,
            network,
            record,
            origin: Value::Null,
            checkpoints,
        })
    }

    fn bundle(&self, posterior: &Posterior, members: &[Vec<f32>], solver: Option<Solver>) -> Result<Bundle> {
        let (config, mut record) = (self.config, self.record.clone());
        without_nulls(&mut record);
        let manifest = Manifest {
            posterior: if self.has_flow() { posterior.method } else { Method::Bootstrap }.to_string(),
            solver: solver.map(Into::into),
            training: Some(record),
            ..describe(config, &self.data, self.encoding.as_ref(), posterior.members())
        };
        let flows = members.iter().map(|weights| export::onnx(&self.network, weights));
        let files = flows.chain(self.classifier_files.iter().take(posterior.members()).cloned());
        let encoder = self.encoding.as_ref().map(|encoding| encoding.onnx.clone());
        Bundle::new(
            manifest,
            files.map(|onnx| Member { place: Place::default(), onnx }).collect(),
            encoder.unwrap_or_default(),
        )
    }

    fn has_flow(&self) -> bool {
        self.data.states.ncols() > 0
    }

    /// Finds the faults that would otherwise show after the fit, and gives the warnings about the table.
    pub fn check(self) -> Result<Vec<String>> {
        self.validation_jets()?;
        let bundle = self.bundle(&self.config.posterior, &[], None)?;
        self.config.calibration.unseen().sorter(&bundle.manifest)?;
        Ok(self.data.warnings)
    }

    /// A line on the data and the network, and on the checkpoints if there are some.
    pub fn describe(&self) -> String {
        let saved =
            [true, false].iter().any(|&resample| self.checkpoints.has("fit", &self.fit_key(resample)));
        let resumed = if saved {
            format!("; resuming from {}", self.checkpoints.folder.display())
        } else {
            String::new()
        };
        format!(
            "training {} weights on {} of {} rows{resumed}",
            usize::from(self.has_flow()) * self.network.size
                + self.classifier.as_ref().map_or(0, |classifier| classifier.network.size),
            self.record["fitted_rows"],
            self.data.weights.len()
        )
    }

    /// Without the posteriors, so that all of them start from the same fits.
    fn fit_key(&self, resample: bool) -> String {
        let Config { inputs, outputs, weight, network, fit, calibration, seed, .. } = self.config;
        let (version, table) = (&self.record["tagcast"], &self.record["table_sha256"]);
        files::sha256_of_value(&json!([
            version,
            table,
            inputs,
            outputs,
            weight,
            network,
            fit,
            calibration.held_out,
            seed,
            resample,
            self.origin,
            self.signs.as_ref().map(|_| self.config.classifier_settings())
        ]))
    }

    /// By whether they are to resampled rows. A short chain only jitters around its start, so several chains
    /// must start from different fits.
    fn fits(&self, pace: &Pace) -> Result<HashMap<bool, Vec<Fit>>> {
        let mut fits = HashMap::new();
        for resample in [true, false] {
            let counts = self.config.posteriors().map(|posterior| posterior.chains());
            let Some(count) = counts.filter(|&chains| (chains > 1) == resample).max() else { continue };
            let fitter = |number| Fitter::new(self.config, &self.network, &self.data, number, resample);
            pace.progress.set_message("fitting");
            let found = self.checkpoints.run(["fit", &self.fit_key(resample)], count, fitter, pace)?;
            // A fit that diverged would do so again, so its checkpoints are of no use.
            fits.insert(resample, found.inspect_err(|_| self.checkpoints.remove())?);
        }
        Ok(fits)
    }

    fn validation_jets(&self) -> Result<(Vec<Jet>, Slices)> {
        let (bundle, calibration) =
            (self.bundle(&self.config.posterior, &[], None)?, &self.config.calibration);
        let rows: HashSet<usize> = self.data.validation.iter().copied().take(TUNING.1).collect();
        let classes = slices::classes(&calibration.classes, self.table)?;
        let jets = jets::read(self.table, &bundle, &classes, self.config.weight.as_ref(), |row| {
            rows.contains(&row)
        })?;
        let given = model_card::working_points(&bundle.manifest, &calibration.working_points)?;
        let slices = Slices::new(&bundle.manifest, classes, &given, &[], &jets)
            .map_err(|error| error.at(&calibration.place))?;
        Ok((jets, slices))
    }

    /// The inner error is that of a chain that diverged or stuck.
    fn sample(
        &self,
        posterior: &Located<Posterior>,
        fits: &[Fit],
        (jets, slices): &(Vec<Jet>, Slices),
        pace: &Pace,
    ) -> Result<Result<Sampled>> {
        let chain = |number: usize| {
            Chain::new(posterior, &self.network, &self.data, &fits[number], number, self.config.seed)
        };
        let key = files::sha256_of_value(&json!([self.fit_key(posterior.chains() > 1), posterior]));
        pace.progress.set_message(format!("sampling with {}", posterior.value));
        Ok(self.checkpoints.run(["chain", &key], posterior.chains(), chain, pace)?.and_then(|states| {
            let chains = states
                .iter()
                .enumerate()
                .map(|(number, state)| chain(number).diagnose(state))
                .collect::<Result<_>>()?;
            let members: Vec<Vec<f32>> = states.into_iter().flat_map(|state| state.members).collect();
            let solver = Solver { method: Default::default(), steps: TUNING.0, draw_steps: None };
            let model =
                Model::open(self.bundle(posterior, &members, Some(solver))?.into(), Default::default(), &[])?;
            let draws = if model.bundle().manifest.has_exact_probabilities() {
                0
            } else {
                Predictor::usual_draws(&model)
            };
            let predictor = Predictor {
                model: &model,
                working_points: &slices.working_points,
                draws,
                threads: pace.threads,
            };
            let mut counts =
                Counts::of(&Vec::from_iter(&predictor.predict_in_domain(jets)?.0), &predictor, slices);
            // The classifier is the same whatever the flow's posterior.
            counts.0.retain(|count| {
                self.data.outputs.iter().any(|output| *output.name == count.output && !output.is_discrete())
            });
            Ok(Sampled { members, chains, counts })
        }))
    }

    /// The best of the flow's posteriors, and all trials.
    fn train_flow(&self, pace: &Pace) -> Result<(Sampled, Vec<Trial>)> {
        let (config, validation) = (self.config, self.validation_jets()?);
        let fits = self.fits(pace)?;
        let mut tuner = Tuner::new(|posterior: &Located<Posterior>| {
            self.sample(posterior, &fits[&(posterior.chains() > 1)], &validation, pace)
        });
        for posterior in config.posteriors() {
            tuner.consider(posterior, config.calibration.tune, self.data.training.len())?;
        }
        tuner.finish().inspect_err(|_| self.checkpoints.remove())
    }

    /// `lists` is a table with particles for the test vectors, if the bundle reads those.
    pub fn run(mut self, lists: Option<&Table>, pace: &Pace) -> Result<Trained> {
        let config = self.config;
        let key = self.fit_key(true);
        if let Some(signs) = &self.signs {
            self.data.weights = signs.positive_weights(&key, self.checkpoints, pace)?;
        }
        if let Some(classifier) = &mut self.classifier {
            classifier.data.weights.clone_from(&self.data.weights);
            let most = config.posteriors().map(|posterior| posterior.members()).max().unwrap_or(1);
            self.classifier_files = classifier.members(most, &key, self.checkpoints, pace)?;
        }
        let (Sampled { members, chains, .. }, trials) =
            if self.has_flow() { self.train_flow(pace)? } else { Default::default() };
        (self.record["chains"], self.record["trials"]) = (json!(chains), json!(trials));

        pace.progress.set_message("packing");
        let kept =
            trials.iter().find(|trial| trial.kept).map_or(&config.posterior.value, |trial| &trial.posterior);
        let (bundle, mut probes) = probes::survey(self.bundle(kept, &members, None)?, self.table, |row| {
            self.is_used[row] && !config.held_out().contains(row)
        })?;
        if let Some(table) = lists {
            probes = probes.with_lists(&bundle, table)?;
        }
        // The validation rows have tested the flow, with the weights that the check in packing would ignore.
        let draft = pack(
            bundle,
            probes.without_outputs(),
            &Default::default(),
            Default::default(),
            config.calibration.false_alarm_rate.0,
        )?;
        Ok(Trained { draft, chains, trials })
    }
}
