//! `tagcast validate`

use clap::Args;

use super::options::Data;
use super::output::{self, Exit};
use crate::base::error::Result;
use crate::base::text::printable;
use crate::card::load::load;
use crate::card::plan::Plan;
use crate::recast::check::references;
use crate::surrogate::model::Model;

/// Check every name, type, unit, bundle and data file of cards, without any events; exit 1 if one has a fault
#[derive(Args)]
#[command(after_help = "Example: tagcast validate my_search.yaml")]
pub(super) struct Validate {
    /// Paths, or names on TAGCAST_PATH or built in
    #[arg(value_name = "CARD", required = true)]
    cards: Vec<String>,
    #[command(flatten)]
    data: Data,
}

impl Validate {
    /// A published file that is absent is no fault of the card.
    fn validate(&self, name: &str) -> Result<String> {
        let mut plan = Plan::compile(load(name)?)?;
        let data = plan.read_data(&self.data.data);
        output::warn(&plan.doubts);
        plan.card.references.values().try_for_each(|reference| references::validate(&plan, reference))?;
        let opened = plan
            .taggers
            .iter()
            .map(|tagger| Model::open(tagger.bundle.clone(), Default::default(), &self.data.data).map(drop));
        for outcome in opened.chain([data]) {
            match outcome {
                Err(error) if error.is_absence() => {
                    output::note(&format!("warning: not checked: {}", error.brief()))
                }
                other => other?,
            }
        }
        let card = &plan.card;
        Ok(format!(
            "{name} is valid: {} lists of objects, {} regions, {} histograms",
            card.objects.len(),
            card.regions.len(),
            card.histograms.len()
        ))
    }

    pub fn execute(self) -> Result<Exit> {
        let mut exit = Exit::Success;
        for name in &self.cards {
            match self.validate(name) {
                Ok(line) => output::print(printable(&line) + "\n")?,
                Err(error) => {
                    output::fail(&error);
                    exit = Exit::CheckFailed;
                }
            }
        }
        Ok(exit)
    }
}
