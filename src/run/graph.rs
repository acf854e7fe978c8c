//! One graph of definitions for all cards of a run.
//!
//! Two definitions are one node if they compute the same thing from the same nodes, whatever the cards call them.
//! An event keeps its values by node, so what one card has computed is there for the others.

use std::sync::Arc;

use indexmap::IndexSet;

use super::settings::Settings;
use crate::base::error::{Result, bail};
use crate::card::plan::Plan;
use crate::expr::{Expr, Map, Operation, PARTICLES};
use crate::physics::jet_definition::JetDefinition;
use crate::surrogate::bundle::Bundle;

#[derive(Default)]
pub(super) struct Graph<'a> {
    /// The run's cards, and then the variations of each in turn.
    pub cards: Vec<LinkedCard<'a>>,
    /// Each as a text that has all that its value depends on.
    pub nodes: IndexSet<String>,
    pub clusterings: Vec<Clustering>,
    pub bundles: Vec<Arc<Bundle>>,
    /// The names of efficiencies and smearings. A name keys its random numbers, so it is part of a definition.
    pub sources: IndexSet<String>,
    /// With `--true-outputs`, the table's columns that stand in for flows.
    pub columns: IndexSet<String>,
    maps: Vec<Arc<Map>>,
}

#[derive(Clone, Copy)]
pub(super) struct Clustering {
    pub definition: JetDefinition,
    /// No card can notice a softer jet.
    pub min_pt: f64,
}

/// A card's plan, and the place in the graph of each thing that the plan numbers.
pub(super) struct LinkedCard<'a> {
    pub plan: &'a Plan,
    /// If it is a card at ±1σ of a systematic, the position of that card.
    pub varies: Option<usize>,
    /// By definition.
    pub nodes: Vec<usize>,
    /// By collection.
    pub clusterings: Vec<usize>,
    /// By tagger.
    pub bundles: Vec<usize>,
    pub sources: Vec<usize>,
    /// By output, and empty without `--true-outputs`.
    pub columns: Vec<usize>,
}

/// The position of `item` in `known`, to which it is added if it is new.
fn position<T: Clone>(known: &mut Vec<T>, item: &T, is_same: impl Fn(&T, &T) -> bool) -> usize {
    known.iter().position(|other| is_same(other, item)).unwrap_or_else(|| {
        known.push(item.clone());
        known.len() - 1
    })
}

impl<'a> Graph<'a> {
    pub fn new(plans: &[&'a Plan], settings: &Settings) -> Result<Self> {
        let mut graph = Self::default();
        for plan in plans {
            graph.link(plan, None, settings);
        }
        for (position, plan) in plans.iter().enumerate() {
            for variation in &plan.variations {
                graph.link(variation, Some(position), settings);
            }
        }
        if graph.clusterings.len() > PARTICLES {
            bail!("the cards have more jet definitions than the limit of {PARTICLES}"; "run fewer at once");
        }
        Ok(graph)
    }

    /// Without the variations.
    pub fn nominal_cards(&self) -> impl Iterator<Item = &LinkedCard<'a>> {
        self.cards.iter().filter(|card| card.varies.is_none())
    }

    /// With their variations. `running` is by card of the run.
    pub fn running_cards(&self, running: &[bool]) -> impl Iterator<Item = &LinkedCard<'a>> {
        (0..self.cards.len()).filter(|&card| self.is_running(card, running)).map(|card| &self.cards[card])
    }

    pub fn is_running(&self, card: usize, running: &[bool]) -> bool {
        running[self.cards[card].varies.unwrap_or(card)]
    }

    fn link(&mut self, plan: &'a Plan, varies: Option<usize>, settings: &Settings) {
        let (nodes, clusterings, bundles, sources, columns) = Default::default();
        let mut card = LinkedCard { plan, varies, nodes, clusterings, bundles, sources, columns };
        for (collection, &(_, definition)) in plan.collections.iter().enumerate() {
            let wanted = Clustering { definition, min_pt: plan.softest_jet(collection) };
            let known = position(&mut self.clusterings, &wanted, |a, b| a.definition == b.definition);
            self.clusterings[known].min_pt = self.clusterings[known].min_pt.min(wanted.min_pt);
            card.clusterings.push(known);
        }
        for tagger in &plan.taggers {
            card.bundles.push(position(&mut self.bundles, &tagger.bundle, |a, b| a.digest == b.digest));
        }
        for source in &plan.sources {
            card.sources.push(self.sources.insert_full(source.value.clone()).0);
        }
        if settings.true_outputs {
            card.columns
                .extend(plan.outputs.iter().map(|output| self.columns.insert_full(output.name.clone()).0));
        }
        // A definition comes after all that it uses.
        for definition in &plan.definitions {
            card.nodes.push(match definition.expr {
                Expr::Definition(renamed) => card.nodes[renamed],
                ref expr => {
                    let text = self.spell_out(&card, expr);
                    self.nodes.insert_full(text).0
                }
            });
        }
        self.cards.push(card);
    }

    /// With the graph's numbers in place of the card's. No case may leave out what its value depends on.
    fn spell_out(&mut self, card: &LinkedCard, expr: &Expr) -> String {
        let output = |index: usize| {
            let output = &card.plan.outputs[index];
            (card.bundles[output.tagger], output.index, card.columns.get(index))
        };
        let detail = match expr {
            Expr::Definition(index) => card.nodes[*index].to_string(),
            Expr::Collection(index) => card.clusterings[*index].to_string(),
            Expr::Output(_, index) => format!("{:?}", output(*index)),
            Expr::Exceeds { object: _, output: index, threshold, inclusive } => {
                format!("{:?} {threshold} {inclusive}", output(*index))
            }
            Expr::Network { tagger, output, columns: _ } => format!("{} {output}", card.bundles[*tagger]),
            Expr::Described { tagger, key, per_object, columns: _ } => {
                format!("{} {key} {per_object}", card.bundles[*tagger])
            }
            Expr::Accepts { source, per_object, efficiency: _ } | Expr::Gaussian { source, per_object } => {
                format!("{} {per_object}", card.sources[*source])
            }
            Expr::Operation(Operation::Map(_, map), _) => {
                format!("map {}", position(&mut self.maps, map, |a, b| Arc::ptr_eq(a, b) || a == b))
            }
            Expr::Operation(operation, _) => format!("{operation:?}"),
            Expr::Number(_) | Expr::Bool(_) | Expr::Particles(_) | Expr::Local(_) => format!("{expr:?}"),
            Expr::Attribute(_, attribute) => format!("{attribute:?}"),
            Expr::Relatives(_, relation) => format!("{relation:?}"),
            Expr::Shaped { range, .. } => format!("{range:?}"),
            Expr::Function(function, _) => format!("{function:?}"),
            Expr::Arithmetic(operator, _) => format!("{operator:?}"),
            Expr::Compare(comparison, _) => format!("{comparison:?}"),
            Expr::Fold(fold, _) => format!("{fold:?}"),
            Expr::Index(_, index) => index.to_string(),
            Expr::Slice(_, start, end) => format!("{start} {end}"),
            // A list that gives way to itself follows another rule than one that gives way to an equal list.
            Expr::Overlap(parts) => (parts[0] == parts[1]).to_string(),
            Expr::Parts(_) | Expr::With(_) | Expr::Weight(_) | Expr::If(_) | Expr::Default(_) => {
                String::new()
            }
            Expr::Not(_) | Expr::And(_) | Expr::Or(_) | Expr::Argument => String::new(),
        };
        let parts = Vec::from_iter(expr.parts().iter().map(|part| self.spell_out(card, part)));
        format!("{:?} {detail} [{}]", std::mem::discriminant(expr), parts.join(", "))
    }
}
