//! `tagcast list`

use clap::Args;

use super::output::{self, Exit};
use crate::base::error::Result;
use crate::base::folder::SURROGATES;
use crate::card::load::{load, on_search_path, shipped};
use crate::report::card;

/// List the cards on TAGCAST_PATH, and the cards and bundles that are built in
#[derive(Args)]
#[command(after_help = "Example: tagcast list")]
pub(super) struct List {}

impl List {
    pub fn execute(self) -> Result<Exit> {
        let mut cards = Vec::new();
        for name in indexmap::IndexSet::<String>::from_iter(on_search_path().into_iter().chain(shipped())) {
            match load(&name) {
                Ok(card) if card.regions.len() + card.cutflows.len() + card.histograms.len() == 0 => {}
                Ok(card) => cards.push((name, card)),
                Err(error) => output::note(&format!("warning: {name} is not listed: {}", error.brief())),
            }
        }
        let mut bundles = Vec::from_iter(SURROGATES.dirs().map(|folder| folder.path().to_string_lossy()));
        bundles.sort();
        output::print(format!("{}\nbundles: {}\n", card::list(&cards), bundles.join(", ")))?;
        Ok(Exit::Success)
    }
}
