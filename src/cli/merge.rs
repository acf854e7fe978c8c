//! `tagcast merge`

use std::path::PathBuf;

use clap::Args;
use indexmap::IndexMap;

use super::many_cards;
use super::options::Threads;
use super::output::{self, Exit};
use crate::base::error::{Result, bail};
use crate::recast::ranking;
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
    /// For the results of `tagcast run all`. A card that has dropped out of one part is left out.
    fn merge_each_card(&self) -> Result<Exit> {
        let mut by_card = IndexMap::<String, Vec<_>>::new();
        for folder in &self.results {
            for (name, stored) in ranking::read(folder)? {
                by_card.entry(name).or_default().push(stored);
            }
        }
        let mut tallies = Vec::new();
        for (name, parts) in by_card {
            if parts.len() != self.results.len() {
                bail!("only {} of the {} parts have the card {name}", parts.len(), self.results.len(); "run all with the same cards");
            }
            let merged = match parts.into_iter().collect() {
                Ok(parts) => Ok(merge(parts)?),
                Err(reason) => Err(reason),
            };
            many_cards::check(&self.output, merged.iter().map(|tallied| &tallied.card))?;
            tallies.push((name, merged));
        }
        many_cards::publish(tallies, &self.output, self.threads.count())
    }

    pub fn execute(self) -> Result<Exit> {
        if ranking::is_in(&self.results[0]) {
            return self.merge_each_card();
        }
        let parts = self.results.iter().map(|path| result::read(path)).collect::<Result<_>>()?;
        let threads = self.threads.count();
        let tallied = merge(parts)?;
        folder::check(&self.output, &tallied.card)?;
        output::publish(&RunResult::new(&tallied, threads)?, &self.output, threads)?;
        Ok(Exit::Success)
    }
}
