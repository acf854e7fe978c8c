//! Runs the points of a scan, and keeps those whose inputs have not changed.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use super::morph::{Morph, Reweighting};
use super::points::Point;
use super::row::Source;
use crate::base::error::{Error, Result, error};
use crate::base::output_folder::OutputFolder;
use crate::base::parallel::map_each;
use crate::base::replace::replace_files;
use crate::base::{files, inputs};
use crate::events::folders::expand;
use crate::recast::result::{self, RunResult, card_folder};
use crate::recast::warnings::no_cross_section;
use crate::run::runner::Runner;
use crate::run::session::Session;
use crate::run::tally::sums::Tallied;

/// It is written after a point's results, so a job that is killed between the two is done again. For a card that has
/// dropped out, the reason follows on a second line.
const STAMP: &str = "inputs.sha256";

pub(crate) const POINTS: &str = "points";

pub(crate) fn point_folder(scan: &Path, name: &str) -> PathBuf {
    scan.join(POINTS).join(name)
}

/// A point's result with one card, and whether it is kept from before.
pub(crate) type Scanned = Result<(RunResult, bool)>;

pub(crate) struct Scanner<'a> {
    pub(super) runner: Runner<'a>,
    pub(super) folder: &'a Path,
    /// By card. A single card has the scan's own folder.
    pub card_folders: Vec<PathBuf>,
    /// By card, the digest of what all points share.
    shared: Vec<String>,
    pub(super) morph: Option<&'a Morph>,
    /// By reweighted sample and card, the sums under all its named weights.
    passes: HashMap<Vec<PathBuf>, Vec<Result<Tallied>>>,
    last_digests: (Vec<PathBuf>, Vec<String>),
}

/// By content, so that copying a file changes nothing and rewriting it in place does.
fn digests<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<Vec<String>> {
    let digest = |path: &PathBuf| match path.is_file() {
        true => files::sha256_of_file(path),
        false => Err(error!("{} is not an ordinary file", path.display();
                "a scan reads files twice, to know when they change")),
    };
    paths.into_iter().map(digest).collect()
}

impl<'a> Scanner<'a> {
    /// If `is_of_many`, each card has a subfolder, and may drop out at a point without failing it.
    pub fn new(
        runner: Runner<'a>,
        folder: &'a Path,
        is_of_many: bool,
        morph: Option<&'a Morph>,
    ) -> Result<Self> {
        let (backgrounds, mut shared, mut card_folders) =
            (digests(runner.background_files())?, Vec::new(), Vec::new());
        for plan in runner.plans() {
            let bundles: Vec<_> = plan.taggers.iter().map(|tagger| &tagger.bundle.digest).collect();
            let version = env!("CARGO_PKG_VERSION");
            shared.push(files::sha256_of_value(&(
                version,
                plan.card.without_checks(),
                bundles,
                &backgrounds,
            )));
            card_folders.push(if is_of_many {
                folder.join(card_folder(&plan.card.name))
            } else {
                folder.to_owned()
            });
        }
        let runner = if is_of_many { runner.outliving_its_cards() } else { runner };
        Ok(Self {
            runner,
            folder,
            card_folders,
            shared,
            morph,
            passes: HashMap::new(),
            last_digests: Default::default(),
        })
    }

    pub fn is_of_many(&self) -> bool {
        self.card_folders[0] != self.folder
    }

    /// Sets the runner to these processes. Gives, by card, the digest of all but their events.
    pub(super) fn turn_to(&mut self, sources: &[Source], reweighting: Option<&Reweighting>) -> Vec<String> {
        self.runner.settings.processes = sources.iter().map(|source| source.process.clone()).collect();
        let digest = |shared: &String| match reweighting {
            Some(Reweighting { weights, factors, .. }) => {
                files::sha256_of_value(&(shared, &self.runner.settings, &weights.names, factors))
            }
            None => files::sha256_of_value(&(shared, &self.runner.settings)),
        };
        self.shared.iter().map(digest).collect()
    }

    /// By card, the sums of the processes that the runner is turned to. `paths` are by process.
    pub(super) fn tally(
        &mut self,
        paths: &[Vec<PathBuf>],
        reweighting: Option<&Reweighting>,
        progress: &ProgressBar,
    ) -> Result<Vec<Result<Tallied>>> {
        let Some(Reweighting { weights, factors, label }) = reweighting else {
            return Session::run_each(&self.runner, paths, progress);
        };
        if !self.passes.contains_key(&paths[0]) {
            self.runner.named_weights = Some(weights.clone());
            self.runner.settings.read.variations.push(weights.variation());
            let pass = Session::run_each(&self.runner, paths, progress);
            self.runner.named_weights = None;
            self.runner.settings.read.variations.pop();
            let checked = |tallied: Result<Tallied>| {
                let mut tallied = tallied?;
                let warnings = self.morph.map(|morph| morph.check(&tallied)).transpose()?;
                tallied.tally.doubts.extend(warnings.unwrap_or_default());
                Ok(tallied)
            };
            // A pass that fails would fail again for every point.
            let pass = pass.unwrap_or_else(|error| vec![Err(error); self.shared.len()]);
            self.passes.insert(paths[0].clone(), pass.into_iter().map(checked).collect());
        }
        let mix = |pass: &Result<Tallied>| {
            let mut tallied = weights.mix(pass.as_ref().map_err(Error::clone)?, factors, label.clone())?;
            tallied.settings.processes.clone_from(&self.runner.settings.processes);
            Ok(tallied)
        };
        Ok(self.passes[&paths[0]].iter().map(mix).collect())
    }

    /// What an earlier scan left would pass for this point's result.
    pub(super) fn forget(&self, point: &Point) -> Result<()> {
        for card in &self.card_folders {
            let path = point_folder(card, &point.name);
            replace_files(&path, &vec![(STAMP.to_owned(), None)])?;
            let folder = OutputFolder::open(&path);
            let removals = folder.written.iter().map(|name| (name.clone(), None)).collect();
            folder.write(&removals)?;
        }
        Ok(())
    }

    /// Without its events, a point's earlier result could not be made again. So it stays, and the error says so.
    pub(super) fn without_events(&self, point: &Point, error: Error) -> Error {
        let earlier = point_folder(&self.card_folders[0], &point.name).join(result::FILE_NAME);
        if !earlier.exists() {
            return error;
        }
        error.help(format!("the earlier {} is kept, and not used", earlier.display()))
    }

    /// Fits a point with each card, and saves the results. One without limits has failed.
    pub(super) fn conclude(
        &self,
        point: &Point,
        tallies: Vec<Result<Tallied>>,
        warnings: &[String],
        save: impl Fn(&RunResult, &Path) -> Result<()>,
    ) -> Result<Vec<Result<RunResult>>> {
        let threads = self.runner.machine.threads;
        let results = map_each(threads, tallies, |tallied| RunResult::new(&tallied?, threads))?;
        let conclude = |(result, folder): (Result<RunResult>, &PathBuf)| {
            let mut result = result?;
            result.warnings.extend(warnings.iter().chain(&point.warnings).cloned());
            save(&result, &point_folder(folder, &point.name))?;
            if result.limits.is_none() {
                let reason = no_cross_section(&result.processes).unwrap_or("there are no limits".into());
                return Err(result.failure.unwrap_or(Error::new(reason)));
            }
            Ok(result)
        };
        Ok(results.into_iter().zip(&self.card_folders).map(conclude).collect())
    }

    /// By process.
    pub(super) fn event_files(point: &Point, warnings: &mut Vec<String>) -> Result<Vec<Vec<PathBuf>>> {
        point.sources.iter().map(|source| inputs::found_by(|| expand(&source.events, warnings))).collect()
    }

    /// What an earlier scan left in a point's `folder`, if it had the same inputs.
    fn stored(folder: &Path, stamp: &str) -> Option<Result<Tallied>> {
        let stored = fs::read_to_string(folder.join(STAMP)).ok()?;
        if let Some(reason) = stored.strip_prefix(stamp)?.strip_prefix('\n') {
            return Some(Err(Error::new(reason)));
        }
        let (_, tallied) = inputs::unrecorded(|| result::read(folder)).ok()?;
        folder.join(result::WORKSPACE_NAME).exists().then_some(Ok(tallied))
    }

    /// By card. `save` writes a new result into a folder.
    pub fn point(
        &mut self,
        point: &Point,
        progress: impl Fn(&[PathBuf]) -> ProgressBar,
        save: impl Fn(&RunResult, &Path) -> Result<()>,
    ) -> Result<Vec<Scanned>> {
        let (others, mut warnings) = (self.turn_to(&point.sources, point.reweighting.as_ref()), Vec::new());
        let paths =
            Self::event_files(point, &mut warnings).map_err(|error| self.without_events(point, error))?;
        let mut events = Vec::new();
        for (position, files) in paths.iter().enumerate() {
            // It matters which process a file is of.
            events.extend((position > 0).then(String::new));
            events.extend(self.known_digests(files).map_err(|error| self.without_events(point, error))?);
        }
        let stamps = Vec::from_iter(others.iter().map(|others| files::sha256_of_value(&(others, &events))));
        let folders = Vec::from_iter(self.card_folders.iter().map(|card| point_folder(card, &point.name)));
        let stored: Option<Vec<_>> =
            folders.iter().zip(&stamps).map(|(folder, stamp)| Self::stored(folder, stamp)).collect();
        if let Some(tallies) = stored {
            let results = self.conclude(point, tallies, &warnings, |_, _| Ok(()))?;
            return Ok(results.into_iter().map(|result| Ok((result?, true))).collect());
        }
        self.forget(point)?;
        let tallies = self.tally(&paths, point.reweighting.as_ref(), &progress(&paths.concat()))?;
        let has_dropped_out =
            Vec::from_iter(tallies.iter().map(|tallied| self.is_of_many() && tallied.is_err()));
        let results = self.conclude(point, tallies, &warnings, save)?;
        for (card, result) in results.iter().enumerate() {
            let text = match result {
                Ok(_) => stamps[card].clone(),
                Err(error) if has_dropped_out[card] => format!("{}\n{}", stamps[card], error.brief()),
                Err(_) => continue,
            };
            files::write(&folders[card].join(STAMP), text.as_bytes())?;
        }
        Ok(results.into_iter().map(|result| Ok((result?, false))).collect())
    }

    /// The points of a reweighted sample all have the same files.
    fn known_digests(&mut self, files: &[PathBuf]) -> Result<Vec<String>> {
        if self.last_digests.0 != files {
            self.last_digests = (files.to_vec(), digests(files)?);
        }
        Ok(self.last_digests.1.clone())
    }
}
