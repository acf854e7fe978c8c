//! What the selections of a card have in common, as far as that saves work in [walks](super::walks).

use std::collections::HashSet;

use crate::card::plan::Plan;
use crate::expr::{Expr, Fold};
use crate::run::graph::LinkedCard;

/// To find a selection's twin, it is compared with this many before it.
const SEARCHED: usize = 200;

/// For each selection, the last one before it that shares the most first cuts, and the number of those.
pub(super) fn twins(card: &LinkedCard) -> Vec<Option<(usize, usize)>> {
    let steps = &card.plan.steps;
    let shared =
        |a: usize, b: usize| steps[a].cuts.iter().zip(&steps[b].cuts).take_while(|(a, b)| a == b).count();
    let twin = |selection: usize| {
        let earlier =
            (selection.saturating_sub(SEARCHED)..selection).map(|other| (other, shared(other, selection)));
        earlier.filter(|&(_, cuts)| cuts > 0).max_by_key(|&(_, cuts)| cuts)
    };
    (0..steps.len()).map(twin).collect()
}

/// The most that an expression depends on, beside the event and the smearings.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Dependence {
    Nothing,
    Efficiencies,
    Models,
}

/// `known` is by definition.
fn dependence(expr: &Expr, known: &[Dependence]) -> Dependence {
    let own = match expr {
        Expr::Output(..) | Expr::Exceeds { .. } | Expr::Network { .. } | Expr::Described { .. } => {
            Dependence::Models
        }
        Expr::Accepts { .. } => Dependence::Efficiencies,
        Expr::Definition(index) => known[*index],
        _ => Dependence::Nothing,
    };
    expr.parts().iter().map(|part| dependence(part, known)).fold(own, Ord::max)
}

/// The counts through which `open` depend on efficiencies. `None` if they do so in another way too, or ask a model.
fn counts_in<'a>(plan: &'a Plan, known: &[Dependence], mut open: Vec<&'a Expr>) -> Option<Vec<&'a Expr>> {
    let (mut counts, mut entered) = (Vec::new(), HashSet::new());
    while let Some(expr) = open.pop() {
        match (dependence(expr, known), expr) {
            (Dependence::Nothing, _) => {}
            (Dependence::Models, _) => return None,
            (
                _,
                Expr::Fold(Fold::Count | Fold::Any | Fold::All, _) | Expr::Accepts { per_object: false, .. },
            ) => {
                if !counts.contains(&expr) {
                    counts.push(expr);
                }
            }
            (_, Expr::Definition(index)) => {
                if entered.insert(*index) {
                    open.push(&plan.definitions[*index].expr);
                }
            }
            // None of these has an object in hand, so their parts can be evaluated alone.
            (_, Expr::Compare(..) | Expr::Arithmetic(..) | Expr::Function(..) | Expr::Operation(..))
            | (
                _,
                Expr::Not(_) | Expr::And(_) | Expr::Or(_) | Expr::If(_) | Expr::Default(_) | Expr::Weight(_),
            ) => open.extend(expr.parts()),
            _ => return None,
        }
    }
    Some(counts).filter(|counts| !counts.is_empty())
}

/// For each selection, the counts through which alone it depends on efficiencies, if there are such.
pub(super) fn counts(plan: &Plan) -> Vec<Option<Vec<&Expr>>> {
    let mut known = Vec::new();
    for definition in &plan.definitions {
        known.push(dependence(&definition.expr, &known));
    }
    let steps = plan.steps.iter().map(|steps| steps.cuts.iter().chain(&steps.binned).collect());
    steps.map(|steps| counts_in(plan, &known, steps)).collect()
}
