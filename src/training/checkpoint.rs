//! Runs fits and chains with their states on disk, so that a training that is killed resumes to the same result.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::error::{Error, Result};
use crate::base::parallel::{lock, map_in_order};
use crate::base::{files, inputs};

/// Work that goes in steps, between any two of which it can be saved.
pub(super) trait Job {
    type State: Serialize + DeserializeOwned + Send;

    fn start(&self) -> Self::State;
    fn step(&mut self, state: &mut Self::State) -> Result<()>;
    /// At most; zero once it is done.
    fn steps_left(&self, state: &Self::State) -> u64;
}

/// How a training runs. The bundle depends on none of it.
pub(crate) struct Pace {
    pub threads: usize,
    /// The time between checkpoints.
    pub interval: Duration,
    pub progress: ProgressBar,
}

pub(super) struct Checkpoints {
    pub folder: PathBuf,
    used: Mutex<Vec<String>>,
}

impl Checkpoints {
    /// They lie beside the bundle, in a folder named after it.
    pub fn new(bundle: &Path) -> Self {
        let name = format!("{}.checkpoints", bundle.file_name().unwrap_or_default().to_string_lossy());
        Self { folder: files::parent(bundle).join(name), used: Mutex::default() }
    }

    /// `key` is the digest of everything that the job's result depends on.
    fn name(kind: &str, number: usize, key: &str) -> String {
        format!("{kind}_{number}_{}.json", &key[..16])
    }

    pub fn has(&self, kind: &str, key: &str) -> bool {
        self.folder.join(Self::name(kind, 0, key)).exists()
    }

    /// Runs `count` jobs side by side, each on one thread. A job's own failure is the inner error.
    pub fn run<J: Job>(
        &self,
        [kind, key]: [&str; 2],
        count: usize,
        job: impl Fn(usize) -> J + Sync,
        pace: &Pace,
    ) -> Result<Result<Vec<J::State>>> {
        let names = (0..count).map(|number| Self::name(kind, number, key));
        lock(&self.used).extend(names);
        pace.progress.reset();
        pace.progress.set_length((0..count).map(&job).map(|job| job.steps_left(&job.start())).sum());
        let (mut numbers, mut states, failed) = (0..count, Vec::new(), AtomicBool::new(false));
        let work = |number| {
            let (mut job, name) = (job(number), Self::name(kind, number, key));
            let mut state = self.load(&name)?.unwrap_or_else(|| job.start());
            let (mut left, mut saved) = (job.steps_left(&state), Instant::now());
            // Work from before would make the time left look short.
            pace.progress.dec_length(job.steps_left(&job.start()).saturating_sub(left));
            while left > 0 && !failed.load(Ordering::Relaxed) {
                if let Err(error) = job.step(&mut state) {
                    return Ok(Err(error));
                }
                pace.progress.inc(std::mem::replace(&mut left, job.steps_left(&state)) - left);
                if saved.elapsed() >= pace.interval || left == 0 {
                    let bytes = serde_json::to_vec(&state).map_err(Error::new)?;
                    files::write(&self.folder.join(&name), &bytes)?;
                    saved = Instant::now();
                }
            }
            Ok(Ok(state))
        };
        // Only once all earlier jobs are done, so that the failure that is reported does not depend on threads.
        let keep = |state: Result<J::State>| {
            failed.fetch_or(state.is_err(), Ordering::Relaxed);
            states.push(state);
            Ok(())
        };
        map_in_order(pace.threads.min(count), || Ok(numbers.next()), work, keep)?;
        Ok(states.into_iter().collect())
    }

    fn load<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let path = self.folder.join(name);
        if !path.exists() {
            return Ok(None);
        }
        let state = inputs::unrecorded(|| files::read_json(&path));
        state.map(Some).map_err(|error| error.help("delete it to start that part again"))
    }

    /// Those of another configuration stay, and then so does the folder.
    pub fn remove(&self) {
        let used = lock(&self.used);
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(".tagcast-") || used.contains(&name) {
                let _ = fs::remove_file(entry.path());
            }
        }
        let _ = fs::remove_dir(&self.folder);
    }
}
