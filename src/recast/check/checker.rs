//! Runs a card on the samples of its checks.

use std::path::PathBuf;

use indicatif::ProgressBar;

use crate::base::error::Result;
use crate::base::folder::find_data;
use crate::base::shorthand::List;
use crate::base::units::CrossSection;
use crate::base::yaml::Located;
use crate::card::plan::Plan;
use crate::events::folders::expand;
use crate::recast::event_warnings::about_events;
use crate::run::runner::{Machine, Runner};
use crate::run::session::Session;
use crate::run::settings::Settings;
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

    pub(super) fn run(
        &mut self,
        plan: &Plan,
        paths: &[PathBuf],
        cross_section: Option<CrossSection>,
    ) -> Result<Tallied> {
        let mut settings = Settings::default();
        settings.processes[0].cross_section = cross_section;
        let files = [expand(paths, &mut self.warnings)?];
        let runner = Runner::new(&[plan], settings, self.machine, self.data)?;
        let tallied = Session::run(&runner, &files, &ProgressBar::hidden())?.remove(0);
        self.warnings.extend(about_events(&tallied).map(|warning| format!("{}: {warning}", plan.card.name)));
        Ok(tallied)
    }
}
