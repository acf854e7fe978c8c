//! Runs a card on the samples of its checks.

use std::path::PathBuf;

use indicatif::ProgressBar;

use crate::base::error::Result;
use crate::base::folder::find_data;
use crate::base::shorthand::List;
use crate::base::yaml::Located;
use crate::card::plan::Plan;
use crate::events::folders::expand;
use crate::recast::event_warnings::about_events;
use crate::run::runner::{Machine, Runner};
use crate::run::session::Session;
use crate::run::settings::{Process, Settings};
use crate::run::tally::sums::Tallied;

/// Where checks find their files, and what they run on.
pub(crate) struct Checker<'a> {
    pub data: &'a [PathBuf],
    pub machine: Machine,
    pub warnings: Vec<String>,
}

impl Checker<'_> {
    pub(super) fn find(&self, events: &Located<List<String>>) -> Result<Vec<PathBuf>> {
        events.iter().map(|name| find_data(name, &events.place, self.data)).collect()
    }

    /// The plans are forms of one card.
    pub(super) fn run(
        &mut self,
        plans: &[&Plan],
        paths: &[PathBuf],
        process: Process,
    ) -> Result<Vec<Tallied>> {
        let settings = Settings { processes: vec![process], ..Settings::default() };
        let files = [expand(paths, &mut self.warnings)?];
        let mut runner = Runner::new(plans, settings, self.machine, self.data)?;
        if plans[0].card.references.values().any(|reference| reference.limits.is_some()) {
            runner = runner.with_backgrounds(&mut self.warnings)?;
        }
        let tallies = Session::run(&runner, &files, &ProgressBar::hidden())?;
        self.warnings
            .extend(about_events(&tallies[0]).map(|warning| format!("{}: {warning}", plans[0].card.name)));
        Ok(tallies)
    }
}
