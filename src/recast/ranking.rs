//! `summary.json`: many searches on one signal, ranked by what each expects to exclude.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::combination::{Combination, r_value};
use super::result::{self, RunResult, card_folder};
use super::verdict::Verdict;
use crate::base::error::{Error, Place, Result, bail};
use crate::base::files;
use crate::events::options::Shard;
use crate::run::tally::sums::Tallied;
use crate::stats::inference::Status;
use crate::stats::soundness::lack_of_events;

const FORMAT: u32 = 1;
pub(crate) const FILE_NAME: &str = "summary.json";
const OK: &str = "ok";
/// With no background, a signal of this many events is excluded.
const EXCLUDED_EVENTS: f64 = 3.0;

/// What a card has come to, or why it has come to nothing, after the card's name.
pub(crate) type Attempt<T> = (String, Result<T>);

/// Two names that differ only in case or punctuation would share a folder.
pub(crate) fn check_folders<'a>(cards: impl IntoIterator<Item = &'a String>) -> Result<()> {
    let mut taken = std::collections::HashSet::new();
    match cards.into_iter().map(|card| card_folder(card)).find(|name| !taken.insert(name.to_lowercase())) {
        Some(name) => bail!("two of the cards are called `{name}`"; "give each a `name` of its own"),
        None => Ok(()),
    }
}

/// The numbers are null unless its `status` is ok.
#[derive(Default, Serialize)]
pub(crate) struct Search {
    pub card: String,
    /// `ok`, or why it has no verdict.
    pub status: String,
    pub r_obs: Option<f64>,
    pub r_exp: Option<f64>,
    pub best_region: Option<String>,
    pub title: String,
    /// Of its own results, if it has any.
    pub folder: Option<String>,
    /// How many events to generate, if the verdict rests on too few.
    pub events_needed: Option<f64>,
    pub limits: Option<Verdict>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Ranking {
    pub format: u32,
    /// The search that gives the verdict. Null if the signal reaches none.
    pub most_sensitive: Option<String>,
    /// Its verdict.
    pub excluded: Option<bool>,
    pub searches: Vec<Search>,
    pub combination: Option<Combination>,
    /// Those that every search has, and those about the ranking itself.
    pub warnings: Vec<String>,
}

fn events_needed(result: &RunResult, verdict: &Verdict) -> Option<f64> {
    let events = result.processes.iter().map(|process| process.events as f64).sum::<f64>();
    if verdict.limits.status != Status::NoSignal {
        return Some(events * lack_of_events(verdict.limits.simulated_events?)?);
    }
    // No event among N leaves room for three, and each stands for produced / N real ones.
    let produced = 1e3 * result.luminosity_per_fb? * result.cross_section_pb?.abs();
    (3.0 * produced / events > EXCLUDED_EVENTS).then(|| produced.ceil())
}

fn why_no_verdict(result: &RunResult) -> String {
    if let Some(error) = &result.failure {
        error.brief()
    } else if result.tallied.tally.shard != Shard::WHOLE {
        "a shard has no limits; join all with `tagcast merge`".into()
    } else if result.cross_section_pb.is_none() {
        "the events have no cross-section; pass --cross-section".into()
    } else {
        "it has no luminosity or no counts to compare with, or only yields were asked for".into()
    }
}

impl Search {
    fn new((card, attempt): &Attempt<RunResult>) -> Self {
        let result = match attempt {
            Ok(result) => result,
            Err(error) => return Self { card: card.clone(), status: error.brief(), ..Self::default() },
        };
        let has_run = Self {
            card: card.clone(),
            title: result.tallied.card.title.clone(),
            folder: Some(card_folder(card)),
            warnings: result.warnings.clone(),
            ..Self::default()
        };
        let Some(verdict) = &result.limits else { return Self { status: why_no_verdict(result), ..has_run } };
        Self {
            status: OK.into(),
            r_obs: verdict.limits.cls_obs.map(|_| r_value(verdict.limits.mu_up_obs)),
            r_exp: Some(r_value(verdict.limits.mu_up_exp[2])),
            best_region: verdict.best_region().map(str::to_owned),
            events_needed: events_needed(result, verdict),
            limits: Some(verdict.clone()),
            ..has_run
        }
    }
}

impl Ranking {
    pub fn new(attempts: &[Attempt<RunResult>], threads: usize) -> Self {
        let mut ranked =
            Vec::from_iter(attempts.iter().map(|attempt| (Search::new(attempt), attempt.1.as_ref().ok())));
        let sensitivity = |search: &Search| search.r_exp.unwrap_or(-1.0);
        ranked.sort_by(|(a, _), (b, _)| {
            sensitivity(b).total_cmp(&sensitivity(a)).then_with(|| a.card.cmp(&b.card))
        });
        let results = Vec::from_iter(ranked.iter().filter_map(|(_, result)| *result));
        let searches = Vec::from_iter(ranked.into_iter().map(|(search, _)| search));

        let mut warnings = results.first().map(|first| first.warnings.clone()).unwrap_or_default();
        warnings.retain(|warning| results.iter().all(|result| result.warnings.contains(warning)));
        let combination = Combination::new(&results, threads).unwrap_or_else(|error| {
            warnings.push(format!("the searches are not combined: {}", error.brief()));
            None
        });
        let first = searches.first();
        Self {
            format: FORMAT,
            most_sensitive: first.filter(|best| sensitivity(best) > 0.0).map(|best| best.card.clone()),
            excluded: first.and_then(|best| best.limits.as_ref()?.limits.excluded),
            searches,
            combination,
            warnings,
        }
    }
}

pub(crate) fn is_in(folder: &Path) -> bool {
    folder.join(FILE_NAME).is_file()
}

/// The raw sums of each search in a folder that `tagcast run all` wrote, or the one of a single result.
pub(crate) fn read(folder: &Path) -> Result<Vec<Attempt<(PathBuf, Tallied)>>> {
    #[derive(Deserialize)]
    struct Listed {
        card: String,
        status: String,
        folder: Option<String>,
    }
    #[derive(Deserialize)]
    struct Stored {
        format: u32,
        searches: Vec<Listed>,
    }
    if !is_in(folder) {
        let single = result::read(folder)?;
        return Ok(vec![(single.1.card.name.clone(), Ok(single))]);
    }
    let path = folder.join(FILE_NAME);
    let stored: Stored = crate::base::inputs::unrecorded(|| files::read_json(&path))?;
    if stored.format != FORMAT || stored.searches.is_empty() {
        bail!(at Place::file(path), "this is not a summary of format {FORMAT}"; "upgrade tagcast, or run again");
    }
    let read_one = |listed: Listed| match listed.folder {
        Some(_) => Ok((listed.card.clone(), Ok(result::read(&folder.join(card_folder(&listed.card)))?))),
        None => Ok((listed.card, Err(Error::new(listed.status)))),
    };
    stored.searches.into_iter().map(read_one).collect()
}
