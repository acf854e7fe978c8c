//! `tagcast list`

use clap::Args;

use super::output::{self, Exit};
use crate::base::error::Result;
use crate::base::folder::SURROGATES;
use crate::card::load::{load, on_search_path, shipped};
use crate::card::plan::Plan;
use crate::card::types::Card;
use crate::recast::check::records;
use crate::report::card;

/// List the cards on TAGCAST_PATH, and the cards and bundles that are built in
#[derive(Args)]
#[command(after_help = "Example: tagcast list squark lepton")]
pub(super) struct List {
    /// List only the cards that have all of these in their name, title, final state, description or citation
    #[arg(value_name = "WORD")]
    words: Vec<String>,
}

impl List {
    fn matches(&self, name: &str, card: &Card) -> bool {
        let text = [name, &card.title, &card.final_state, &card.description, &card.citation]
            .join(" ")
            .to_lowercase();
        self.words
            .iter()
            .flat_map(|words| words.split_whitespace())
            .all(|word| text.contains(&word.to_lowercase()))
    }

    pub fn execute(self) -> Result<Exit> {
        let mut cards = Vec::new();
        for name in indexmap::IndexSet::<String>::from_iter(on_search_path().into_iter().chain(shipped())) {
            match load(&name) {
                Ok(card) if card.regions.len() + card.cutflows.len() + card.histograms.len() == 0 => {}
                Ok(card) if !self.matches(&name, &card) => {}
                Ok(card) => {
                    let is_recorded = card.references.values().any(|reference| reference.made_by.is_some());
                    let plan = is_recorded.then(|| Plan::compile(card.clone()).ok()).flatten();
                    cards.push((name, card, plan.as_ref().and_then(records::worst_ratio)));
                }
                Err(error) => output::note(&format!("warning: {name} is not listed: {}", error.brief())),
            }
        }
        if !self.words.is_empty() {
            output::print(if cards.is_empty() {
                "no card has all of these words\n".into()
            } else {
                card::list(&cards)
            })?;
            return Ok(Exit::Success);
        }
        let mut bundles = Vec::from_iter(SURROGATES.dirs().map(|folder| folder.path().to_string_lossy()));
        bundles.sort();
        let tables = Vec::from_iter(crate::run::cross_sections::table_names()).join(", ");
        output::print(format!(
            "{}\ncross-sections: {tables}\nbundles: {}\n",
            card::list(&cards),
            bundles.join(", ")
        ))?;
        Ok(Exit::Success)
    }
}
