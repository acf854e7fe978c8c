//! Runs the points of a scan, and keeps those whose inputs have not changed.

use std::fs;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use super::points::Point;
use crate::base::error::{Error, Result, error};
use crate::base::output_folder::OutputFolder;
use crate::base::replace::replace_files;
use crate::base::{files, inputs};
use crate::events::folders::expand;
use crate::recast::result::{self, RunResult};
use crate::recast::warnings::no_cross_section;
use crate::run::runner::Runner;
use crate::run::session::Session;
use crate::run::tally::sums::Tallied;

/// It is written after a point's results, so a job that is killed between the two is done again.
const STAMP: &str = "inputs.sha256";

pub(crate) const POINTS: &str = "points";

pub(crate) fn point_folder(scan: &Path, name: &str) -> PathBuf {
    scan.join(POINTS).join(name)
}

pub(crate) struct Scanner<'a> {
    pub(super) runner: Runner<'a>,
    pub(super) folder: &'a Path,
    /// The digest of what all points share.
    shared: String,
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
    pub fn new(runner: Runner<'a>, folder: &'a Path) -> Result<Self> {
        let plan = runner.plans().next().expect("a scan has one card");
        let bundles: Vec<_> = plan.taggers.iter().map(|tagger| &tagger.bundle.digest).collect();
        let backgrounds = digests(runner.background_files())?;
        let shared = files::sha256_of_value(&(
            env!("CARGO_PKG_VERSION"),
            plan.card.without_checks(),
            bundles,
            backgrounds,
        ));
        Ok(Self { runner, folder, shared })
    }

    /// Sets the runner to this point, and gives the digest of all but its events.
    pub(super) fn turn_to(&mut self, point: &Point) -> String {
        self.runner.settings.processes = vec![point.process.clone()];
        files::sha256_of_value(&(&self.shared, &self.runner.settings))
    }

    /// What an earlier scan left would pass for this point's result.
    pub(super) fn forget(&self, point: &Point) -> Result<()> {
        let path = point_folder(self.folder, &point.name);
        replace_files(&path, &vec![(STAMP.to_owned(), None)])?;
        let folder = OutputFolder::open(&path);
        let removals = folder.written.iter().map(|name| (name.clone(), None)).collect();
        folder.write(&removals)
    }

    /// Without its events, a point's earlier result could not be made again. So it stays, and the error says so.
    pub(super) fn without_events(&self, point: &Point, error: Error) -> Error {
        let earlier = point_folder(self.folder, &point.name).join(result::FILE_NAME);
        if !earlier.exists() {
            return error;
        }
        error.help(format!("the earlier {} is kept, and not used", earlier.display()))
    }

    /// Fits and saves a point. One without limits has failed.
    pub(super) fn conclude(
        &self,
        point: &Point,
        tallied: &Tallied,
        warnings: Vec<String>,
        save: impl Fn(&RunResult, &Path) -> Result<()>,
    ) -> Result<RunResult> {
        let mut result = RunResult::new(tallied, self.runner.machine.threads)?;
        result.warnings.extend(warnings);
        result.warnings.extend(point.warnings.iter().cloned());
        save(&result, &point_folder(self.folder, &point.name))?;
        if result.limits.is_none() {
            let reason = no_cross_section(&result.processes).unwrap_or("there are no limits".into());
            return Err(result.failure.unwrap_or(Error::new(reason)));
        }
        Ok(result)
    }

    /// The point's result, and whether it is kept from before. `save` writes a new one into a folder.
    pub fn point(
        &mut self,
        point: &Point,
        progress: impl Fn(&[PathBuf]) -> ProgressBar,
        save: impl Fn(&RunResult, &Path) -> Result<()>,
    ) -> Result<(RunResult, bool)> {
        let (folder, mut warnings) = (point_folder(self.folder, &point.name), Vec::new());
        let others = self.turn_to(point);
        let paths = inputs::found_by(|| expand(&point.events, &mut warnings));
        let paths = paths.map_err(|error| self.without_events(point, error))?;
        let events = digests(&paths).map_err(|error| self.without_events(point, error))?;
        let stamp = files::sha256_of_value(&(&others, events));
        let is_whole = folder.join(result::WORKSPACE_NAME).exists();
        if is_whole
            && fs::read_to_string(folder.join(STAMP)).is_ok_and(|stored| stored == stamp)
            && let Ok((_, tallied)) = inputs::unrecorded(|| result::read(&folder))
        {
            return Ok((self.conclude(point, &tallied, warnings, |_, _| Ok(()))?, true));
        }
        self.forget(point)?;
        let tallied = Session::run(&self.runner, std::slice::from_ref(&paths), &progress(&paths))?.remove(0);
        let result = self.conclude(point, &tallied, warnings, save)?;
        files::write(&folder.join(STAMP), stamp.as_bytes())?;
        Ok((result, false))
    }
}
