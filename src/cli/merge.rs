//! `tagcast merge`

use std::path::PathBuf;

use clap::Args;

use super::options::Threads;
use super::output::{self, Exit};
use crate::base::error::Result;
use crate::recast::result::{self, RunResult};
use crate::report::folder;
use crate::run::tally::merge::merge;

/// Join the results of shards, or of independent runs of one process
#[derive(Args)]
#[command(after_help = "Example: tagcast merge out/shard_* -o out/all")]
pub(super) struct Merge {
    /// Folders that `tagcast run` wrote
    #[arg(required = true, value_name = "DIR")]
    results: Vec<PathBuf>,
    /// The folder for the joined result
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    threads: Threads,
}

impl Merge {
    pub fn execute(self) -> Result<Exit> {
        let parts = self.results.iter().map(|path| result::read(path)).collect::<Result<_>>()?;
        let threads = self.threads.count();
        let tallied = merge(parts)?;
        folder::check(&self.output, &tallied.card)?;
        output::publish(&RunResult::new(&tallied, threads)?, &self.output, threads)?;
        Ok(Exit::Success)
    }
}
