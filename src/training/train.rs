//! From a configuration and a table to a finished bundle.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use serde_json::{Value, json};

use super::chain::Chain;
pub(crate) use super::chain::Diagnostics;
use super::checkpoint::Checkpoints;
use super::config::Config;
use super::dataset::Dataset;
use super::export;
use super::perceptron::Perceptron;
use crate::base::error::{Place, Result, bail};
use crate::base::parallel::map_in_order;
use crate::base::{files, limits};
use crate::events::table::Table;
use crate::surrogate::bundle::{Bundle, Member};
use crate::surrogate::manifest::{self, Manifest, Time};
use crate::surrogate::{pack, store};

pub(crate) struct Training<'a> {
    config: &'a Config,
    data: Dataset,
    table: Table,
    network: Perceptron,
    /// What the manifest says of the training.
    record: Value,
    checkpoints: Checkpoints,
    target: &'a Path,
}

fn without_nulls(value: &mut Value) {
    if let Value::Object(entries) = value {
        entries.retain(|_, entry| !entry.is_null());
        entries.values_mut().for_each(without_nulls);
    }
}

impl<'a> Training<'a> {
    /// Checks all that can be checked before the long part.
    pub fn new(config: &'a Config, table: &Path, target: &'a Path) -> Result<Self> {
        config.check()?;
        if config.inputs.is_empty() || config.outputs.is_empty() {
            bail!(at config.inputs.place, "there are no inputs, or no outputs"; "list at least one of each");
        }
        let (data, table) = Dataset::read(config, table)?;
        let network = Perceptron::new(config.network.sizes(), data.inputs.len(), data.outputs.len());
        if 4 * network.size * config.posterior.members() > limits::BUNDLE_BYTES / 2 {
            bail!(at config.network.place, "the members' weights would be past the limit of {} MiB",
                limits::BUNDLE_BYTES / 2 / limits::MIB;
                "use fewer or smaller members");
        }
        let mut record = json!({"tagcast": env!("CARGO_PKG_VERSION"), "table_sha256": table.digest()?, "rows": data.weights.len(), "config": config});
        without_nulls(&mut record);
        let checkpoints = Checkpoints::new(target, files::sha256_of_value(&record));
        let training = Self { config, data, table, network, record, checkpoints, target };
        let manifest = training.manifest();
        manifest.check()?;
        pack::check_jets(&manifest, &training.table)?;
        store::check_target(target, &Vec::from_iter(manifest.members.iter().map(|name| name.as_str())))?;
        Ok(training)
    }

    fn manifest(&self) -> Manifest {
        let config = self.config;
        Manifest {
            format: manifest::FORMAT,
            name: config.name.clone(),
            version: config.version.clone(),
            kind: Default::default(),
            description: config.description.clone(),
            licence: config.licence.clone(),
            citation: config.citation.clone(),
            provenance: config.provenance.clone(),
            posterior: json!(config.posterior.method).as_str().unwrap_or_default().to_owned(),
            jets: config.jets.clone(),
            inputs: self.data.inputs.clone().into(),
            outputs: self.data.outputs.clone().into(),
            tensors: Default::default(),
            time: Time::NormalToData.into(),
            solver: None,
            members: Vec::from_iter(
                (0..config.posterior.members()).map(|member| format!("member_{member}.onnx").into()),
            )
            .into(),
            domain: None,
            training: Some(self.record.clone()),
            sha256: Default::default(),
        }
    }

    /// A line on the data and the network, and on the checkpoints if there are some.
    pub fn describe(&self) -> String {
        let saved = (0..self.config.posterior.chains()).any(|chain| self.checkpoints.has(chain));
        let resumed = if saved {
            format!("; resuming from {}", self.checkpoints.folder.display())
        } else {
            String::new()
        };
        format!(
            "training {} weights on {} of {} rows{resumed}",
            self.network.size,
            self.data.training.len(),
            self.data.weights.len()
        )
    }

    /// Gives `None` if another chain has failed meanwhile.
    fn run_chain(
        &self,
        number: usize,
        interval: Duration,
        progress: &ProgressBar,
        failed: &AtomicBool,
    ) -> Result<Option<(Vec<Vec<f32>>, Diagnostics)>> {
        let mut chain = Chain::new(self.config, &self.network, &self.data, number);
        let mut state = self.checkpoints.load(number)?.unwrap_or_else(|| chain.start());
        let (mut shown, mut saved) = (chain.work(Some(&state)), Instant::now());
        let give_up = |_: &_| failed.store(true, Ordering::Relaxed);
        // Work from before would make the time left look short.
        progress.dec_length(shown);
        while !chain.is_done(&state) {
            if failed.load(Ordering::Relaxed) {
                return Ok(None);
            }
            chain.step(&mut state).inspect_err(give_up)?;
            let done = chain.work(Some(&state));
            progress.inc(done - std::mem::replace(&mut shown, done));
            if saved.elapsed() >= interval || chain.is_done(&state) {
                self.checkpoints.save(number, &state)?;
                saved = Instant::now();
            }
        }
        chain.diagnose(&state).inspect_err(give_up).map(|diagnostics| Some((state.members, diagnostics)))
    }

    /// Chains run side by side, each on one thread. `interval` is the time between checkpoints.
    pub fn run(
        mut self,
        threads: usize,
        interval: Duration,
        progress: &ProgressBar,
    ) -> Result<(Bundle, Vec<Diagnostics>)> {
        let (chains, failed) = (self.config.posterior.chains(), AtomicBool::new(false));
        progress.set_length(
            (0..chains)
                .map(|number| Chain::new(self.config, &self.network, &self.data, number).work(None))
                .fold(0, u64::saturating_add),
        );
        let (mut numbers, mut members, mut diagnostics) = (0..chains, Vec::new(), Vec::new());
        let work = |number| self.run_chain(number, interval, progress, &failed);
        let outcome = map_in_order(
            threads.min(chains),
            || Ok(numbers.next()),
            work,
            |finished| {
                if let Some((weights, diagnosed)) = finished {
                    members.extend(weights.iter().map(|weights| Member {
                        place: Place::default(),
                        onnx: export::onnx(&self.network, weights),
                    }));
                    diagnostics.push(diagnosed);
                }
                Ok(())
            },
        );
        // A chain that diverged or stuck would do so again, so its checkpoints are of no use.
        if failed.into_inner() {
            self.checkpoints.remove(chains);
        }
        outcome?;
        progress.finish_and_clear();
        self.record["chains"] = json!(diagnostics);
        let (bundle, probes) = pack::survey(Bundle::new(self.manifest(), members)?, &self.table)?;
        // The validation rows have tested the flow, with the weights that the check in packing would ignore.
        let bundle = pack::pack(bundle, probes.without_outputs(), Default::default(), self.target)?;
        self.checkpoints.remove(chains);
        Ok((bundle, diagnostics))
    }
}
