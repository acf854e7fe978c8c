//! A scan as one job for each event file, for a cluster's scheduler to run.

use std::fs;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};

use super::points::Point;
use super::scanner::Scanner;
use crate::base::error::{Error, Place, Result, bail};
use crate::base::{files, inputs};
use crate::events::folders::expand;
use crate::recast::result::{self, RunResult};
use crate::run::session::Session;
use crate::run::tally::merge::merge;
use crate::run::tally::sums::Tallied;

#[derive(Serialize)]
pub(crate) struct Job {
    /// The point's name, and the file's number in it from 1.
    pub name: String,
    pub events: PathBuf,
    /// It changes with all that the result depends on. The events count by size and time, which costs no reading.
    pub stamp: String,
    pub result: PathBuf,
}

/// What a job leaves: a result's raw sums, with nothing fitted.
#[derive(Serialize)]
struct Part<'a> {
    format: u32,
    stamp: &'a str,
    #[serde(flatten)]
    tallied: &'a Tallied,
}

fn is_current(job: &Job) -> bool {
    #[derive(Deserialize)]
    struct Stamped {
        stamp: String,
    }
    files::read_json(&job.result).is_ok_and(|part: Stamped| part.stamp == job.stamp)
}

fn size_and_time(path: &Path) -> Result<(u64, std::time::SystemTime)> {
    let found = fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?)));
    found.map_err(|cause| Error::io("open", path, cause))
}

impl Scanner<'_> {
    pub fn jobs(&mut self, point: &Point, warnings: &mut Vec<String>) -> Result<Vec<Job>> {
        let settings = self.turn_to(point);
        let job = |(events, number): (PathBuf, usize)| {
            let name = format!("{}.{number}", point.name);
            let stamp = files::sha256_of_value(&(&settings, events.file_name(), size_and_time(&events)?));
            Ok(Job { result: self.folder.join("jobs").join(format!("{name}.json")), name, events, stamp })
        };
        inputs::found_by(|| expand(&point.events, warnings))?.into_iter().zip(1..).map(job).collect()
    }

    pub fn run_job(&mut self, point: &Point, job: &Job, progress: &ProgressBar) -> Result<()> {
        self.turn_to(point);
        let tallied = Session::run(&self.runner, &[vec![job.events.clone()]], progress)?.remove(0);
        let part = files::to_json(&Part { format: result::FORMAT, stamp: &job.stamp, tallied: &tallied });
        files::write(&job.result, &part)
    }

    /// Whether one of the point's jobs has left a result that still holds.
    pub fn has_run(&mut self, point: &Point) -> bool {
        self.jobs(point, &mut Vec::new()).is_ok_and(|jobs| jobs.iter().any(is_current))
    }

    /// The point's result, from what its jobs left. `save` writes it into a folder.
    pub fn collect(
        &mut self,
        point: &Point,
        save: impl Fn(&RunResult, &Path) -> Result<()>,
    ) -> Result<RunResult> {
        let (mut parts, mut warnings) = (Vec::new(), Vec::new());
        let jobs = self.jobs(point, &mut warnings).map_err(|error| self.without_events(point, error))?;
        self.forget(point)?;
        for job in jobs {
            if !is_current(&job) {
                bail!(at Place::file(&job.result), "it is missing, or was made from other events, cards or options";
                    "run the same command with --job {} in place of --collect", job.name);
            }
            parts.push(result::read(&job.result)?);
        }
        self.conclude(point, &merge(parts)?, warnings, save)
    }
}
