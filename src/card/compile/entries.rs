//! The names that a card defines, with a list's state before each step of overlap removal as a name of its own.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::base::error::{Error, Result, bail};
use crate::base::yaml::{Located, Text};
use crate::card::detector::{Overlap, Per};
use crate::card::types::{Card, Objects, Surrogate};
use crate::expr::{ObjectKind, is_name};
use crate::physics::attribute::Attribute;

#[derive(Clone)]
pub(super) enum Entry<'a> {
    /// With its name in the card.
    Objects(&'a Text, &'a Objects),
    /// With the entries of its two lists as they stand before it.
    Overlap(&'a Overlap, [String; 2]),
    Variable(&'a Text),
    Parameter(&'a Text),
    /// These are the ones for the whole event.
    Efficiency,
    Smearing,
    Period,
    Network,
}

fn random(card: &Card, per: Per) -> impl Iterator<Item = (&Text, Entry<'_>)> {
    let efficiencies = card.efficiencies.iter().filter(move |(_, own)| own.in_full().per == per);
    let smearings = card.smearings.iter().filter(move |(_, own)| own.per == per);
    efficiencies
        .map(|(name, _)| (name, Entry::Efficiency))
        .chain(smearings.map(|(name, _)| (name, Entry::Smearing)))
}

/// The names that the card gives to any object.
pub(super) fn attribute_names(card: &Card) -> impl Iterator<Item = &Text> {
    card.attributes.keys().chain(random(card, Per::Object).map(|(name, _)| name))
}

/// The name of the variable that a card with periods has.
fn period(card: &Card) -> Option<Text> {
    card.periods.first().map(|(first, _)| Located { value: "period".into(), place: first.place.clone() })
}

fn check_names(card: &Card) -> Result<()> {
    let period = period(card);
    let values = card.objects.keys().chain(card.variables.keys()).chain(card.parameters.keys());
    let others = card
        .attributes
        .keys()
        .chain(card.efficiencies.keys())
        .chain(card.smearings.keys())
        .chain(card.maps.keys());
    let mut seen = HashSet::new();
    for name in values.chain(others).chain(&period) {
        if !is_name(name) {
            bail!(at name.place, "expressions cannot refer to `{name}`"; "use letters, digits and `_`, and no keyword");
        }
        if let Some(first) = seen.replace(name) {
            bail!(at name.place, "`{name}` is both defined here and in {}", first.place; "give one of the two another name");
        }
    }
    match attribute_names(card).find(|name| Attribute::named(name).is_some_and(Attribute::is_standard)) {
        Some(name) => {
            bail!(at name.place, "objects have the attribute `{name}` already"; "give this one another name")
        }
        None => Ok(()),
    }
}

pub(super) fn of(card: &Card) -> Result<IndexMap<Text, Entry<'_>>> {
    check_names(card)?;
    let steps = &card.overlap_removal;
    if let Some(name) =
        steps.iter().flat_map(|step| [&step.drop, &step.near]).find(|name| !card.objects.contains_key(*name))
    {
        return Err(Error::unknown("list of objects", name, card.objects.keys()).at(&name.place));
    }
    // A list has its own name once no later step drops from it.
    let as_of = |name: &Text, step: usize| match steps[step..].iter().position(|later| later.drop == *name) {
        Some(later) => Located {
            value: format!("{name} before overlap step {}", step + later + 1),
            place: name.place.clone(),
        },
        None => name.clone(),
    };
    let objects = card.objects.iter().map(|(name, objects)| (as_of(name, 0), Entry::Objects(name, objects)));
    let overlaps = steps.iter().enumerate().map(|(index, step)| {
        (
            as_of(&step.drop, index + 1),
            Entry::Overlap(step, [&step.drop, &step.near].map(|name| as_of(name, index).value)),
        )
    });
    let parameters = card.parameters.iter().map(|(name, text)| (name, Entry::Parameter(text)));
    let variables = card.variables.iter().map(|(name, text)| (name, Entry::Variable(text)));
    let values = parameters
        .chain(variables)
        .chain(random(card, Per::Event))
        .map(|(name, entry)| (name.clone(), entry));
    let period = period(card).map(|name| (name, Entry::Period));
    Ok(objects.chain(overlaps).chain(values).chain(period).collect())
}

/// An output of a bundle whose inputs the card gives.
pub(super) struct NetworkOutput<'a> {
    pub name: Text,
    pub surrogate: &'a Surrogate,
    pub tagger: usize,
    pub index: usize,
    /// Among the plan's outputs, unless the bundle is a plain network.
    pub position: Option<usize>,
    /// The jets that it is limited to, if the bundle names their definition.
    pub collection: Option<usize>,
}

impl NetworkOutput<'_> {
    pub fn is_for(&self, objects: ObjectKind) -> bool {
        self.surrogate.objects.is_some()
            && (objects == ObjectKind::ANY
                || self.collection.is_none_or(|jets| objects.collection() == Some(jets)))
    }
}
