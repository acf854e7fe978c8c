//! `tagcast rescale`

use std::path::PathBuf;

use clap::Args;

use super::many_cards;
use super::options::Threads;
use super::output::{self, Exit};
use super::signal_options::Scales;
use crate::base::error::Result;
use crate::base::units::Luminosity;
use crate::recast::ranking;
use crate::recast::result::RunResult;
use crate::report::folder;

/// Give a stored result another cross-section or luminosity, without its events
#[derive(Args)]
#[command(after_help = "Example: tagcast rescale out --cross-section 2fb -o weaker")]
pub(super) struct Rescale {
    /// A folder that `tagcast run` wrote, for one card or for all
    #[arg(value_name = "DIR")]
    result: PathBuf,
    /// The folder for the new result
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    scales: Scales,
    /// Such as 3000/fb. A card with backgrounds keeps its own, and projects its expected limits to this one
    #[arg(long, value_name = "VALUE")]
    luminosity: Option<Luminosity>,
    #[command(flatten)]
    threads: Threads,
}

impl Rescale {
    pub fn execute(self) -> Result<Exit> {
        let stored = ranking::read(&self.result)?.into_iter();
        let mut tallies =
            Vec::from_iter(stored.map(|(name, stored)| (name, stored.map(|(_, tallied)| tallied))));
        for tallied in tallies.iter_mut().filter_map(|(_, tallied)| tallied.as_mut().ok()) {
            self.scales.apply(&mut tallied.settings.processes)?;
            let has_counts = tallied.card.regions.values().any(|region| region.has_counts());
            let luminosity =
                if has_counts { &mut tallied.settings.luminosity } else { &mut tallied.card.luminosity };
            *luminosity = self.luminosity.or(*luminosity);
        }
        let threads = self.threads.count();
        if ranking::is_in(&self.result) {
            many_cards::check(
                &self.output,
                tallies.iter().filter_map(|(_, tallied)| Some(&tallied.as_ref().ok()?.card)),
            )?;
            return many_cards::publish(tallies, &self.output, threads);
        }
        let tallied = tallies.remove(0).1?;
        folder::check(&self.output, &tallied.card)?;
        output::publish(&RunResult::new(&tallied, threads)?, &self.output, threads)?;
        Ok(Exit::Success)
    }
}
