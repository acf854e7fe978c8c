//! The most sensitive set of searches that share no events, fitted together.

use serde::Serialize;
use wildmatch::WildMatch;

use super::model::SignalModel;
use super::result::{RunResult, card_folder};
use crate::base::error::Result;
use crate::card::types::{Card, Status};
use crate::stats::inference::{Counts, Inference, Limits, Toys};
use crate::stats::model::StatisticalModel;
use crate::stats::workspace::Workspace;

/// A search with less than this share of the best one's sensitivity would improve the limit by under 1%.
const NEGLIGIBLE: f64 = 0.1;
/// The sets of this many can all be tried.
const MOST_CANDIDATES: usize = 20;

#[derive(Serialize)]
pub(crate) struct Combination {
    pub cards: Vec<String>,
    pub r_obs: f64,
    pub r_exp: f64,
    #[serde(flatten)]
    pub limits: Limits,
    #[serde(skip)]
    pub workspace: Workspace,
}

/// The signal over its upper limit. Above one, it is excluded.
pub(crate) fn r_value(mu_up: Option<f64>) -> f64 {
    mu_up.map_or(0.0, f64::recip)
}

/// It is enough that one of the two says so, since nobody can edit a built-in card.
fn are_disjoint(a: &Card, b: &Card) -> bool {
    let names = |patterns: &[String], card: &Card| {
        patterns.iter().any(|pattern| WildMatch::new(pattern).matches(&card.name))
    };
    (names(&a.disjoint_from, b) || names(&b.disjoint_from, a))
        && !names(&a.overlaps_with, b)
        && !names(&b.overlaps_with, a)
}

#[derive(Clone, Copy)]
struct Member<'a> {
    card: &'a Card,
    model: &'a SignalModel,
    r_exp: f64,
}

/// The set with the largest Σ r², and that sum. Sensitivities add like this where the errors are normal.
fn best_set<'a>(candidates: &[Member<'a>]) -> (f64, Vec<Member<'a>>) {
    let Some((first, others)) = candidates.split_first() else { return (0.0, Vec::new()) };
    let allowed = Vec::from_iter(others.iter().copied().filter(|other| are_disjoint(first.card, other.card)));
    let (sum, set) = best_set(&allowed);
    let with_first = (sum + first.r_exp.powi(2), [vec![*first], set].concat());
    if allowed.len() == others.len() {
        return with_first;
    }
    let without = best_set(others);
    if without.0 > with_first.0 { without } else { with_first }
}

impl Combination {
    /// `results` start with the most sensitive. `None` if the best set is a single search.
    pub fn new(results: &[&RunResult], threads: usize) -> Result<Option<Self>> {
        let mut candidates = Vec::new();
        for result in results.iter().filter(|result| result.tallied.card.has_observed()) {
            if let Some((verdict, model)) = result.limits.as_ref().zip(result.model.as_ref()) {
                candidates.push(Member {
                    card: &result.tallied.card,
                    model,
                    r_exp: r_value(verdict.limits.mu_up_exp[2]),
                });
            }
        }
        let least = candidates.first().map_or(0.0, |best| NEGLIGIBLE * best.r_exp);
        candidates.retain(|member| member.r_exp > least);
        candidates.truncate(MOST_CANDIDATES);
        let (_, members) = best_set(&candidates);
        if members.len() < 2 {
            return Ok(None);
        }

        let mut workspace = Workspace::empty("combination");
        for Member { card, model, .. } in &members {
            workspace.join(model.workspace.clone(), &card_folder(&card.name), |name| {
                SignalModel::is_shared(name, card)
            });
        }
        let settings = &results[0].tallied.settings;
        let toys = settings.toys.map(|count| Toys { count, seed: settings.seed, threads });
        let is_invented = members.iter().any(|member| member.card.status == Some(Status::Demonstration));
        let counts = if is_invented { Counts::Invented } else { Counts::Real };
        let limits = Inference::new(&StatisticalModel::new(&workspace, None)?, toys)?.limits(true, counts)?;
        workspace.bound_mu(limits.largest(), limits.mu_up_exp[2].unwrap_or(1.0));
        Ok(Some(Self {
            cards: members.iter().map(|member| member.card.name.clone()).collect(),
            r_obs: r_value(limits.mu_up_obs),
            r_exp: r_value(limits.mu_up_exp[2]),
            limits,
            workspace,
        }))
    }
}
