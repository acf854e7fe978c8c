//! A scan as one job for each event file, for a cluster's scheduler to run.

use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};

use super::points::Point;
use super::scanner::{Scanned, Scanner};
use crate::base::error::{Error, Place, Result, bail};
use crate::base::files;
use crate::recast::result::{self, RunResult};
use crate::run::tally::merge::{join_processes, merge};
use crate::run::tally::sums::Tallied;

/// Pythia takes no larger seed.
const SEEDS: u64 = 900_000_000;

#[derive(Serialize)]
pub(crate) struct Job {
    /// The point's name, and the file's number in it from 1.
    pub name: String,
    /// `-` if they are generated, and come on standard input.
    pub events: PathBuf,
    /// It changes with all that the result depends on. The events count by size and time, which costs no reading.
    pub stamp: String,
    pub result: PathBuf,
    /// These three are for a generator. The seed follows from the job's name.
    pub parameters: IndexMap<String, f64>,
    pub process: String,
    pub seed: u64,
    /// The position of its process in the point.
    #[serde(skip)]
    source: usize,
}

/// How a scan is cut into jobs.
#[derive(Clone, Copy)]
pub(crate) struct Division<'a> {
    pub parameters: &'a [String],
    /// The number of generated runs of each process, in place of files.
    pub generated_runs: Option<usize>,
}

/// In a scan of many cards, a job leaves each card's sums in that card's folder, and then this.
#[derive(Serialize, Deserialize)]
struct Receipt {
    stamp: String,
    /// By card, why it has dropped out.
    #[serde(default)]
    failures: Vec<Option<String>>,
}

/// What a job leaves: a result's raw sums, with nothing fitted.
#[derive(Serialize)]
struct Part<'a> {
    format: u32,
    stamp: &'a str,
    #[serde(flatten)]
    tallied: &'a Tallied,
}

fn current_receipt(job: &Job) -> Option<Receipt> {
    files::read_json(&job.result).ok().filter(|receipt: &Receipt| receipt.stamp == job.stamp)
}

fn part_file(folder: &Path, job: &str) -> PathBuf {
    folder.join("jobs").join(format!("{job}.json"))
}

fn size_and_time(path: &Path) -> Result<(u64, std::time::SystemTime)> {
    let found = fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?)));
    found.map_err(|cause| Error::io("open", path, cause))
}

impl Scanner<'_> {
    pub fn jobs(
        &mut self,
        point: &Point,
        division: Division,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Job>> {
        if self.morph.is_some() {
            bail!("a morphed scan reads its events once for all points, so it has no jobs"; "run it with `tagcast scan` alone");
        }
        let files = match division.generated_runs {
            Some(runs) => vec![vec![PathBuf::from("-"); runs]; point.sources.len()],
            None => Self::event_files(point, warnings)?,
        };
        let mut jobs = Vec::new();
        for (source, files) in files.into_iter().enumerate() {
            let settings = self.turn_to(&point.sources[source..=source], point.reweighting.as_ref()).concat();
            for events in files {
                let name = format!("{}.{}", point.name, jobs.len() + 1);
                let stamp = match division.generated_runs {
                    Some(_) => files::sha256_of_value(&(&settings, &point.values)),
                    None => files::sha256_of_value(&(&settings, events.file_name(), size_and_time(&events)?)),
                };
                jobs.push(Job {
                    result: part_file(self.folder, &name),
                    parameters: division
                        .parameters
                        .iter()
                        .cloned()
                        .zip(point.values.iter().copied())
                        .collect(),
                    process: point.sources[source].process.name.clone(),
                    seed: 1 + u64::from_str_radix(&files::sha256(name.as_bytes())[..12], 16).unwrap_or(0)
                        % SEEDS,
                    name,
                    events,
                    stamp,
                    source,
                });
            }
        }
        Ok(jobs)
    }

    pub fn run_job(&mut self, point: &Point, job: &Job, progress: &ProgressBar) -> Result<()> {
        self.turn_to(&point.sources[job.source..=job.source], None);
        let tallies = self.tally(&[vec![job.events.clone()]], point.reweighting.as_ref(), progress)?;
        let mut failures = Vec::new();
        for (tallied, folder) in tallies.into_iter().zip(&self.card_folders) {
            failures.push(tallied.as_ref().err().map(Error::brief));
            if tallied.is_ok() || !self.is_of_many() {
                let part = Part { format: result::FORMAT, stamp: &job.stamp, tallied: &tallied? };
                files::write(&part_file(folder, &job.name), &files::to_json(&part))?;
            }
        }
        if self.is_of_many() {
            files::write(&job.result, &files::to_json(&Receipt { stamp: job.stamp.clone(), failures }))?;
        }
        Ok(())
    }

    /// Whether one of the point's jobs has left a result that still holds.
    pub fn has_run(&mut self, point: &Point, division: Division) -> bool {
        self.jobs(point, division, &mut Vec::new())
            .is_ok_and(|jobs| jobs.iter().any(|job| current_receipt(job).is_some()))
    }

    /// The point's result with each card, from what its jobs left. `save` writes one into a folder.
    pub fn collect(
        &mut self,
        point: &Point,
        division: Division,
        save: impl Fn(&RunResult, &Path) -> Result<()>,
    ) -> Result<Vec<Scanned>> {
        let (mut done, mut warnings) = (Vec::new(), Vec::new());
        let jobs =
            self.jobs(point, division, &mut warnings).map_err(|error| self.without_events(point, error))?;
        self.forget(point)?;
        for job in jobs {
            let Some(receipt) = current_receipt(&job) else {
                bail!(at Place::file(&job.result), "it is missing, or was made from other events, cards or options";
                    "run the same command with --job {} in place of --collect", job.name);
            };
            done.push((job, receipt));
        }
        let tally = |(card, folder): (usize, &PathBuf)| {
            let read = |(job, receipt): &(Job, Receipt)| match receipt.failures.get(card) {
                Some(Some(reason)) => Err(Error::new(reason)),
                _ => result::read(&part_file(folder, &job.name)),
            };
            let processes = done.chunk_by(|a, b| a.0.source == b.0.source);
            join_processes(
                processes
                    .map(|jobs| merge(jobs.iter().map(read).collect::<Result<_>>()?))
                    .collect::<Result<_>>()?,
            )
        };
        let tallies = self.card_folders.iter().enumerate().map(tally).collect();
        let results = self.conclude(point, tallies, &warnings, save)?;
        Ok(results.into_iter().map(|result| Ok((result?, false))).collect())
    }
}
