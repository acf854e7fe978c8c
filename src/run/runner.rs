//! Runs a plan over the files of each process.

use std::path::PathBuf;

use indicatif::ProgressBar;

use super::bundle_info::BundleInfo;
use super::chunk::find_outcomes;
use super::needs::Needs;
use super::pass::Pass;
use super::settings::Settings;
use super::tally::{Blocks, RunTally, Tallied, Tally, merge_blocks};
use crate::base::error::{Result, bail};
use crate::base::folder::find_data;
use crate::base::limits;
use crate::base::parallel::on_deep_stack;
use crate::card::plan::Plan;
use crate::events::input::expand;
use crate::events::memory::{self, Handed};
use crate::events::options::{ReadOptions, Shard};
use crate::network::runtime::Device;
use crate::surrogate::engine::EngineChoice;
use crate::surrogate::model::Model;

/// How to compute. The numbers do not depend on the threads, and on the rest only through rounding.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Machine {
    pub threads: usize,
    /// The events to gather for one solve. Without it, each thread solves its own chunks.
    pub batch: Option<usize>,
    pub engine: EngineChoice,
}

pub(crate) struct Runner<'a> {
    pub plan: &'a Plan,
    pub settings: Settings,
    /// One for each of the plan's taggers; none with true outputs.
    pub(super) models: Vec<Model>,
    pub(super) bundles: Vec<BundleInfo>,
    pub threads: usize,
    pub(super) batch: Option<usize>,
    device: Device,
    /// Of each simulated background of the card.
    pub background_files: Vec<Vec<PathBuf>>,
    /// Their tallies, which the points of a scan share.
    backgrounds: Option<(Shard, Vec<Vec<RunTally>>)>,
}

impl<'a> Runner<'a> {
    /// `data` are folders in which to look for the files that the card's bundles only name.
    pub fn new(plan: &'a Plan, settings: Settings, machine: Machine, data: &[PathBuf]) -> Result<Self> {
        if plan.layout.selections.is_empty() {
            bail!("the card {} has no cut flow, region or histogram", plan.card.name;
                "add one, or write its jets with `tagcast objects`");
        }
        if let Some(tagger) =
            plan.taggers.iter().find(|own| settings.true_outputs && !own.bundle.manifest.is_flow())
        {
            bail!("--true-outputs stands in for flows, and {} is a plain network", tagger.bundle.manifest.name; "leave it out");
        }
        let taggers = plan.taggers.iter().filter(|_| !settings.true_outputs);
        let models: Vec<_> = taggers
            .map(|tagger| Model::open(tagger.bundle.clone(), machine.engine, data))
            .collect::<Result<_>>()?;
        let bundles = models.iter().map(|model| BundleInfo::of(model.bundle())).collect();
        Ok(Self {
            plan,
            settings,
            models,
            device: machine.engine.device,
            bundles,
            threads: machine.threads,
            batch: machine.batch,
            background_files: Vec::new(),
            backgrounds: None,
        })
    }

    /// Makes runs take in the card's simulated backgrounds. `folders` are searched for their files too.
    pub fn with_backgrounds(mut self, folders: &[PathBuf], warnings: &mut Vec<String>) -> Result<Self> {
        for simulated in self.plan.card.likelihood.simulated.values() {
            let paths = simulated.events.iter().map(|name| find_data(name, &simulated.events.place, folders));
            self.background_files.push(expand(&paths.collect::<Result<Vec<_>>>()?, warnings)?);
        }
        Ok(self)
    }

    pub(super) fn variants(&self) -> usize {
        self.bundles.iter().map(BundleInfo::variants).sum()
    }

    pub(super) fn check_size(&self, streams: usize) -> Result<()> {
        if self.plan.layout.slots * (1 + self.variants() + streams) > limits::TALLY_SUMS {
            bail!("bins times members and weight variations are past the limit of {}", limits::TALLY_SUMS;
                "use fewer bins or variations");
        }
        Ok(())
    }

    /// `files` has those of each process in the settings.
    pub fn run(&mut self, files: &[Vec<PathBuf>], shard: Shard, progress: &ProgressBar) -> Result<Tallied> {
        Ok(run_together(std::slice::from_mut(self), files, shard, progress)?.remove(0))
    }

    /// Runs one process, a chunk at a time.
    pub fn run_in_memory(&mut self, events: impl Iterator<Item = Result<Handed>>) -> Result<Tallied> {
        let mut blocks = Blocks::new();
        let info = memory::read(events, |chunk| {
            merge_blocks(&mut blocks, &on_deep_stack(|| find_outcomes(&[self], chunk)?.tally(&[self]))?[0]);
            Ok(())
        })?;
        self.finish(vec![vec![RunTally { info, blocks }]], Shard::WHOLE, &ProgressBar::hidden())
    }

    fn finish(
        &mut self,
        processes: Vec<Vec<RunTally>>,
        shard: Shard,
        progress: &ProgressBar,
    ) -> Result<Tallied> {
        let backgrounds = match self.backgrounds.clone().filter(|(own, _)| *own == shard) {
            Some((_, backgrounds)) => backgrounds,
            // The options for reading describe the signal's files, and not those of the card.
            None => Pass::new(vec![self], &ReadOptions::default(), shard, progress)
                .tally(&self.background_files)?
                .remove(0),
        };
        self.backgrounds = Some((shard, backgrounds.clone()));
        let tally = Tally {
            shard,
            bundles: self.bundles.clone(),
            engines: self.models.iter().map(Model::engine).collect(),
            needs: Needs::of(self.plan),
            units: self.plan.units(),
            doubts: self.plan.doubts.clone(),
            processes,
            backgrounds,
        };
        Ok(Tallied { card: self.plan.card.without_checks(), settings: self.settings.clone(), tally })
    }
}

/// Runs one or more cards, which must have the same settings, in one pass over the events.
pub(crate) fn run_together(
    runners: &mut [Runner],
    files: &[Vec<PathBuf>],
    shard: Shard,
    progress: &ProgressBar,
) -> Result<Vec<Tallied>> {
    if runners.iter().all(|runner| runner.models.is_empty() && runner.device != Device::Cpu) {
        bail!("this run has no surrogate, so nothing of it would use the GPU"; "leave out --device");
    }
    let tallies =
        Pass::new(runners.iter().collect(), &runners[0].settings.read, shard, progress).tally(files)?;
    runners
        .iter_mut()
        .zip(tallies)
        .map(|(runner, processes)| runner.finish(processes, shard, progress))
        .collect()
}
