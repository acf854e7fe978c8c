//! `tagcast combine`

use std::path::PathBuf;

use clap::Args;

use super::many_cards;
use super::options::Threads;
use super::output::Exit;
use crate::base::error::{Place, Result, bail};
use crate::base::text::significant;
use crate::recast::prediction::Prediction;
use crate::recast::ranking;

/// Runs of one model may differ this much in the cross-section that their generator estimates.
const SAME_CROSS_SECTION: f64 = 0.05;

/// Rank stored results of different cards on one signal, and fit together those that share no events
#[derive(Args)]
#[command(after_help = "Example: tagcast combine out/atlas_2010_14293 out/cms_1908_04722 -o both")]
pub(super) struct Combine {
    /// Folders that `tagcast run` wrote, for one card or for all
    #[arg(required = true, value_name = "DIR")]
    results: Vec<PathBuf>,
    /// The folder for the ranking
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    threads: Threads,
}

impl Combine {
    pub fn execute(self) -> Result<Exit> {
        let stored =
            self.results.iter().map(|folder| ranking::read(folder)).collect::<Result<Vec<_>>>()?.concat();
        ranking::check_folders(stored.iter().map(|(name, _)| name))?;
        let mut first = None;
        for (path, tallied) in stored.iter().filter_map(|(_, stored)| stored.as_ref().ok()) {
            many_cards::check(&self.output, [&tallied.card])?;
            let Some(pb) = Prediction::new(tallied)?.signal.cross_section_pb else { continue };
            // At another energy, one model has another cross-section.
            let &mut (first_path, first_pb, sqrt_s) = first.get_or_insert((path, pb, tallied.card.sqrt_s));
            if sqrt_s == tallied.card.sqrt_s && (pb / first_pb - 1.0).abs() > SAME_CROSS_SECTION {
                bail!(at Place::file(path), "its signal has {} pb, and that of {} has {} pb",
                    significant(pb, 3), first_path.display(), significant(first_pb, 3);
                    "combine results of one model, or give them one cross-section with `tagcast rescale`");
            }
        }
        let tallies = stored.into_iter().map(|(name, stored)| (name, stored.map(|(_, tallied)| tallied)));
        many_cards::publish(tallies.collect(), &self.output, self.threads.count())
    }
}
