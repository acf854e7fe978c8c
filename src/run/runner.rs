//! Runs a plan over the files of each process.

use std::path::PathBuf;

use indicatif::ProgressBar;

use super::settings::Settings;
use super::tally::{Blocks, BundleInfo, RunTally, Tallied, Tally, merge_blocks};
use crate::base::error::{Place, Result, bail};
use crate::base::folder::find_data;
use crate::base::limits;
use crate::card::plan::Plan;
use crate::card::types::Card;
use crate::events::input::expand;
use crate::events::options::{ReadOptions, Shard};
use crate::events::source::{Piece, Request};
use crate::surrogate::engine::EngineChoice;
use crate::surrogate::ensemble::Ensemble;

/// How to compute. The numbers do not depend on the threads, and on the engine only through rounding.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Machine {
    pub threads: usize,
    pub engine: EngineChoice,
}

pub(crate) struct Runner<'a> {
    pub plan: &'a Plan,
    pub settings: Settings,
    /// One for each of the plan's taggers; none with true outputs.
    pub(super) ensembles: Vec<Ensemble>,
    pub(super) bundles: Vec<BundleInfo>,
    pub threads: usize,
    /// Of each simulated background of the card.
    pub background_files: Vec<Vec<PathBuf>>,
    /// Their tallies, which the points of a scan share.
    backgrounds: Option<(Shard, Vec<Vec<RunTally>>)>,
}

impl<'a> Runner<'a> {
    pub fn new(plan: &'a Plan, settings: Settings, machine: Machine) -> Result<Self> {
        if plan.layout.selections.is_empty() {
            bail!("the card {} has no cut flow, region or histogram", plan.card.name;
                "add one, or write its jets with `tagcast objects`");
        }
        let taggers = plan.taggers.iter().filter(|_| !settings.true_outputs);
        let ensembles: Vec<_> = taggers
            .map(|tagger| {
                Ensemble::open(tagger.bundle.clone(), machine.engine).map(Ensemble::varying_nuisances)
            })
            .collect::<Result<_>>()?;
        if ensembles.is_empty() && machine.engine.device != Default::default() {
            bail!("this run has no surrogate, so nothing of it would use the GPU"; "leave out --device");
        }
        let bundles = ensembles.iter().map(|ensemble| BundleInfo::of(&ensemble.bundle)).collect();
        Ok(Self {
            plan,
            settings,
            ensembles,
            bundles,
            threads: machine.threads,
            background_files: Vec::new(),
            backgrounds: None,
        })
    }

    /// Makes runs take in the card's simulated backgrounds. `folders` are searched for their files too.
    pub fn with_backgrounds(mut self, folders: &[PathBuf]) -> Result<Self> {
        for simulated in self.plan.card.likelihood.simulated.values() {
            let paths = simulated.events.iter().map(|name| find_data(name, &simulated.events.place, folders));
            self.background_files.push(expand(&paths.collect::<Result<Vec<_>>>()?, &mut Vec::new())?);
        }
        Ok(self)
    }

    /// The card as results embed it.
    pub fn card(&self) -> Card {
        Card { references: Default::default(), ..self.plan.card.clone() }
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
        let tally_all = |files: &[Vec<PathBuf>], options: &ReadOptions| {
            let mut seen = Vec::new();
            files
                .iter()
                .map(|files| self.tally_files(files, options, shard, progress, &mut seen))
                .collect::<Result<Vec<_>>>()
        };
        let processes = tally_all(files, &self.settings.read)?;
        // The options for reading describe the signal's files, and not those of the card.
        let backgrounds = match self.backgrounds.clone().filter(|(own, _)| *own == shard) {
            Some((_, backgrounds)) => backgrounds,
            None => tally_all(&self.background_files, &ReadOptions::default())?,
        };
        self.backgrounds = Some((shard, backgrounds.clone()));
        let engines = self.ensembles.iter().map(Ensemble::engine).collect();
        let tally = Tally {
            shard,
            bundles: self.bundles.clone(),
            engines,
            needs_hadrons: self.plan.needs_hadrons(),
            processes,
            backgrounds,
        };
        Ok(Tallied { card: self.card(), settings: self.settings.clone(), tally })
    }

    /// `seen` has the fingerprint and file of the runs read so far.
    fn tally_files(
        &self,
        files: &[PathBuf],
        options: &ReadOptions,
        shard: Shard,
        progress: &ProgressBar,
        seen: &mut Vec<(String, String)>,
    ) -> Result<Vec<RunTally>> {
        let mut identities = std::collections::HashSet::new();
        if let Some(twice) =
            files.iter().find(|path| !identities.insert(path.canonicalize().unwrap_or((*path).clone())))
        {
            bail!(at Place::file(twice), "the same input is given twice";
                "repeated events would make the Monte Carlo error too small");
        }
        let columns = |table: &_| self.plan.table_columns(table, self.settings.true_outputs);
        let request = Request { options, shard, threads: self.threads, progress, columns: &columns };
        let (mut runs, mut blocks, mut events) = (Vec::new(), Blocks::new(), 0);
        let reduce = |piece: Piece<Blocks>| {
            match piece {
                Piece::Chunk(more) => {
                    merge_blocks(&mut blocks, &more);
                    events += more.values().map(|block| block.ledger.events).sum::<u64>();
                    progress.set_message(format!("{events} events"));
                }
                Piece::RunEnd(info) if info.events_read == 0 && info.warnings.is_empty() => {}
                Piece::RunEnd(mut info) => {
                    match seen
                        .iter()
                        .find(|(fingerprint, _)| *fingerprint == info.fingerprint && info.events_read > 0)
                    {
                        Some((_, file)) if *file == info.file => {
                            info.warnings.push(
                                "it repeats a run's events, so the Monte Carlo error is too small".into(),
                            );
                        }
                        Some((_, file)) => {
                            bail!(at Place::file(&info.file), "the same input is given twice: it starts with the events of {file}";
                            "leave one out, and generate each run with a seed of its own")
                        }
                        None => seen.push((info.fingerprint.clone(), info.file.clone())),
                    }
                    runs.push(RunTally { info: *info, blocks: std::mem::take(&mut blocks) });
                }
            }
            Ok(())
        };
        request.read(files, |chunk| self.tally_chunk(chunk), reduce)?;
        Ok(runs)
    }
}
