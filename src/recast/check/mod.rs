//! Checks a card against outside references, and against snapshots of its own earlier results.

pub(crate) mod references;
pub(crate) mod snapshots;

use std::path::PathBuf;

use indicatif::ProgressBar;

use super::event_warnings::about_events;
use crate::base::error::{Error, Place, Result};
use crate::base::folder::find_data;
use crate::base::shorthand::List;
use crate::base::units::CrossSection;
use crate::base::yaml::Located;
use crate::card::plan::Plan;
use crate::events::input::expand;
use crate::events::options::Shard;
use crate::run::runner::{Machine, Runner};
use crate::run::settings::Settings;
use crate::run::tally::Tallied;

#[derive(Clone, PartialEq)]
pub(crate) enum Grade {
    Passed,
    Failed,
    /// The card says that it misses this, and why.
    KnownMiss(String),
}

/// One number beside what it should be, as it is shown.
pub(crate) struct Comparison {
    pub quantity: String,
    /// Of the cut or the number in the card.
    pub place: Place,
    pub found: String,
    pub expected: String,
    pub ratio: Option<f64>,
    pub pull: Option<f64>,
    pub allowed: String,
    pub grade: Grade,
}

/// One reference or snapshot of one card.
pub(crate) struct Checked {
    pub card: String,
    pub name: String,
    /// Where a reference's numbers come from; `None` for a snapshot.
    pub source: Option<String>,
    pub outcome: Outcome,
}

pub(crate) enum Outcome {
    Compared(Vec<Comparison>),
    /// It needs a file that is not distributed with the card.
    Skipped(Error),
    NotRun(Error),
}

impl Checked {
    pub fn has_failed(&self) -> bool {
        matches!(&self.outcome, Outcome::Compared(rows) if rows.iter().any(|row| row.grade == Grade::Failed))
    }
}

/// Where checks find their files, and what they run on.
pub(crate) struct Checker<'a> {
    pub data: &'a [PathBuf],
    pub machine: Machine,
    pub warnings: Vec<String>,
}

impl Checker<'_> {
    fn find(&self, events: &Located<List<String>>) -> Result<Vec<PathBuf>> {
        events.iter().map(|name| find_data(name, &events.place, self.data)).collect()
    }

    fn run(
        &mut self,
        plan: &Plan,
        paths: &[PathBuf],
        cross_section: Option<CrossSection>,
    ) -> Result<Tallied> {
        let mut settings = Settings::default();
        settings.processes[0].cross_section = cross_section;
        let files = [expand(paths, &mut self.warnings)?];
        let mut runner = Runner::new(plan, settings, self.machine, self.data)?;
        let tallied = runner.run(&files, Shard::WHOLE, &ProgressBar::hidden())?;
        self.warnings.extend(about_events(&tallied).map(|warning| format!("{}: {warning}", plan.card.name)));
        Ok(tallied)
    }
}
