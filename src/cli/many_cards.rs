//! What the commands share that take many cards at once: which cards those are, and the ranking of their results.

use std::path::Path;

use indexmap::IndexSet;

use super::output::{self, Exit};
use super::run_options::RunOptions;
use crate::base::error::{Error, Result};
use crate::base::output_folder::OutputFolder;
use crate::base::parallel::map_each;
use crate::card::load::{load, on_search_path, shipped};
use crate::card::plan::Plan;
use crate::card::types::{Card, Status};
use crate::events::options::Shard;
use crate::recast::ranking::{Attempt, Ranking, check_folders};
use crate::recast::result::{RunResult, card_folder};
use crate::report::{folder, leftovers, ranking};
use crate::run::tally::sums::Tallied;

const ALL: &str = "all";

/// A card that is really called so keeps its name.
pub(super) fn is_all(card: &str) -> bool {
    card == ALL && load(ALL).is_err()
}

/// Those with real data, built in or on `TAGCAST_PATH`.
fn published_searches() -> Vec<Attempt<Card>> {
    let (built_in, mut searches) = (shipped(), Vec::new());
    for name in IndexSet::<String>::from_iter(built_in.iter().cloned().chain(on_search_path())) {
        match load(&name) {
            Ok(card) if card.status == Some(Status::Demonstration) || !card.has_observed() => {}
            // It may be any other YAML file.
            Err(error) if !built_in.contains(&name) => {
                output::note(&format!("warning: {name} is passed over: {}", error.brief()))
            }
            card => searches.push((name, card)),
        }
    }
    searches
}

pub(super) struct Library {
    /// There is at least one.
    pub plans: Vec<Plan>,
    /// The cards that cannot run, each with the reason.
    pub left_out: Vec<(String, Error)>,
}

impl Library {
    /// `first` is a card, or stands for all published searches.
    pub fn open(first: &str, others: &[String], options: &RunOptions, yields_only: bool) -> Result<Self> {
        let mut attempts =
            if is_all(first) { published_searches() } else { vec![(first.to_owned(), Ok(load(first)?))] };
        for name in others {
            if attempts.iter().all(|(known, _)| known != name) {
                attempts.push((name.clone(), load(name)));
            }
        }
        let (mut cards, mut unread) = (Vec::new(), Vec::new());
        for (name, card) in attempts {
            match card {
                Ok(card) => cards.push(card),
                Err(error) => unread.push((name, error)),
            }
        }
        check_folders(cards.iter().map(|card| &card.name))?;
        options.parameters.apply(&mut cards)?;
        if yields_only {
            cards.iter_mut().for_each(Card::drop_likelihood);
        }
        let mut library = Self::of_cards(cards, options)?;
        library.left_out.extend(unread);
        Ok(library)
    }

    pub fn of_cards(cards: Vec<Card>, options: &RunOptions) -> Result<Self> {
        let prepare = |card: Card| {
            (card.name.clone(), options.compile(card).and_then(|plan| options.try_out(&plan).map(|()| plan)))
        };
        let mut library = Self { plans: Vec::new(), left_out: Vec::new() };
        for (name, plan) in map_each(options.threads(), cards, prepare)? {
            match plan {
                Ok(plan) => library.plans.push(plan),
                Err(error) => library.left_out.push((name, error)),
            }
        }
        match library.left_out.first() {
            Some((_, error)) if library.plans.is_empty() => Err(error.clone()),
            _ => Ok(library),
        }
    }
}

/// Finds out before the long work whether `output` can take the results of these cards.
pub(super) fn check<'a>(output: &Path, cards: impl IntoIterator<Item = &'a Card>) -> Result<()> {
    OutputFolder::open(output).check(&ranking::FILES)?;
    cards.into_iter().try_for_each(|card| folder::check(&output.join(card_folder(&card.name)), card))
}

/// Fits each card's tally, writes its result into a subfolder of `output`, and ranks them.
pub(super) fn publish(tallies: Vec<Attempt<Tallied>>, output: &Path, threads: usize) -> Result<Exit> {
    let fit = |(name, tallied): Attempt<Tallied>| {
        (name, tallied.and_then(|tallied| RunResult::new(&tallied, threads)))
    };
    let attempts = map_each(threads, tallies, fit)?;
    let (ranking, results) = (
        Ranking::new(&attempts, threads),
        Vec::from_iter(attempts.iter().filter_map(|(_, result)| result.as_ref().ok())),
    );
    let contents = ranking::all_files(&ranking, &results)?;
    // If this is killed halfway, an earlier summary must not pass for that of the new results.
    OutputFolder::open(output).write(&ranking::FILES.map(|name| (name.to_owned(), None)).into())?;
    let save = |result: &RunResult| {
        let (name, target) = (card_folder(&result.name), output.join(card_folder(&result.name)));
        folder::write(&target, &folder::all_files(result, &target, None)?).map(|_| name)
    };
    let subfolders = map_each(threads, results.clone(), save)?.into_iter().collect::<Result<Vec<_>>>()?;
    output::note(&folder::write(output, &contents)?);
    output::warn(&leftovers::in_folder(output, &contents, &subfolders));
    output::warn(&ranking::warnings(&ranking));
    output::print(ranking::terminal(&ranking))?;
    let needs_no_verdict = |result: &RunResult| {
        result.tallied.tally.shard != Shard::WHOLE || !result.tallied.card.has_observed()
    };
    let has_succeeded = results.iter().any(|result| result.limits.is_some())
        || results.iter().all(|result| needs_no_verdict(result));
    Ok(if has_succeeded && !results.is_empty() { Exit::Success } else { Exit::CouldNotRun })
}
