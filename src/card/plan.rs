//! A card with every name, type, unit and bundle checked, ready to meet events.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::layout::Layout;
use super::types::Card;
use crate::base::error::{Error, Result, bail};
use crate::base::yaml::Text;
use crate::expr::{Expr, Type, Typed, unit_name};
use crate::physics::attribute::Attribute;
use crate::physics::jet_definition::JetDefinition;
use crate::surrogate::bundle::{Bundle, variables};

/// An object list, a variable, a cut or a binned value. Each is evaluated on first use.
#[derive(Debug)]
pub(crate) struct Definition {
    pub expr: Expr,
    /// Its name, or its text if it has none.
    pub written: Text,
    /// As a cut, it is one that a reader would expect to keep the events in which it has no value.
    pub reads_as_veto: bool,
    /// It depends on a surrogate, an efficiency or a smearing, and so may differ between an event's outcomes.
    pub random: bool,
    /// How far evaluating it recurses.
    pub(super) depth: usize,
}

pub(crate) struct Tagger {
    pub bundle: Arc<Bundle>,
    /// The jet attribute behind each column that a flow's inputs use.
    pub attributes: Vec<Attribute>,
    /// Among the plan's, the random number of each discrete output.
    pub sources: Vec<usize>,
}

/// An output of a surrogate, or of a network that reads a jet's particles.
#[derive(Debug)]
pub(crate) struct Output {
    pub name: String,
    /// The clustering whose jets have it. Without one, the card describes what it is of.
    pub collection: Option<usize>,
    pub tagger: usize,
    /// Among the bundle's outputs.
    pub index: usize,
}

/// The compiled form of a [`Selection`](super::layout::Selection).
#[derive(Debug)]
pub(crate) struct Steps {
    pub cuts: Vec<Expr>,
    pub binned: Option<Expr>,
    /// That of what is binned, if it is known.
    pub dimension: Option<i8>,
}

/// A list that truth alone decides, and the attributes that a table of it has.
pub(crate) struct TruthList {
    pub expr: Expr,
    pub attributes: Vec<Attribute>,
}

pub(crate) struct Plan {
    pub card: Card,
    pub layout: Layout,
    /// The distinct clusterings, each with the first name under which the card asks for it.
    pub collections: Vec<(Text, JetDefinition)>,
    pub definitions: Vec<Definition>,
    /// The name and definition of each list that is clustered from particles, before any overlap removal.
    pub(super) clustered: Vec<(Text, usize)>,
    /// Each list under `objects`, in the card's order.
    pub(super) objects: Vec<Typed>,
    /// The type of each of the card's `variables`.
    pub variable_types: Vec<Type>,
    /// The efficiencies and smearings that have a random number of their own.
    pub sources: Vec<Text>,
    /// One for each distinct bundle.
    pub taggers: Vec<Tagger>,
    pub outputs: Vec<Output>,
    /// One for each selection of the layout.
    pub steps: Vec<Steps>,
    /// The selections of each group of regions that is declared exclusive.
    pub exclusive: Vec<Vec<usize>>,
    /// Warnings about what is valid, but probably not what the card's author meant.
    pub doubts: Vec<String>,
    pub(super) reads_decay_points: bool,
    /// The card at ±1σ of each systematic that varies its definitions. They have the same layout.
    pub variations: Vec<Plan>,
}

impl Plan {
    /// By expression, the unit of what is binned, where it has one.
    pub fn units(&self) -> BTreeMap<String, String> {
        let unit = |dimension: i8| (dimension != 0).then(|| unit_name(dimension));
        let binned = self.layout.selections.iter().zip(&self.steps);
        binned
            .filter_map(|(own, steps)| Some((own.of.as_ref()?.to_string(), unit(steps.dimension?)?)))
            .collect()
    }

    /// The jet attributes that the card reads, with or without those that its surrogates do.
    pub fn attributes(&self, with_inputs: bool) -> BTreeSet<Attribute> {
        let inputs = self.taggers.iter().filter(|_| with_inputs).flat_map(|tagger| &tagger.attributes);
        let mut found: BTreeSet<Attribute> = inputs.copied().collect();
        for definition in &self.definitions {
            definition.expr.visit(&mut |expr| {
                if let Expr::Attribute(_, attribute) = expr {
                    found.insert(*attribute);
                }
            });
        }
        found
    }

    /// What its bundle says of an output.
    pub fn description(&self, output: usize) -> &variables::Output {
        let output = &self.outputs[output];
        &self.taggers[output.tagger].bundle.manifest.outputs[output.index]
    }

    pub fn needs_hadrons(&self) -> bool {
        self.outputs.iter().any(|output| output.collection.is_some())
            || self.attributes(false).iter().any(|attribute| attribute.needs_hadrons())
    }

    /// With or without what its surrogates read of jets' particles.
    pub fn reads_vertices(&self, with_lists: bool) -> bool {
        let mut encodings = self.taggers.iter().filter_map(|tagger| tagger.bundle.encoding.as_ref());
        with_lists && encodings.any(|encoding| encoding.reads_vertices) || self.reads_decay_points
    }

    /// The list called `name` under `objects`.
    pub fn truth_list(&self, name: &str) -> Result<TruthList> {
        let Some((position, key, _)) = self.card.objects.get_full(name) else {
            return Err(Error::unknown("collection", name, self.card.objects.keys()));
        };
        match self.objects[position] {
            Typed { expr: Expr::Definition(index), kind: Type::List(kind) }
                if !self.definitions[index].random =>
            {
                let is_shown = |own: &Attribute| {
                    kind.has(*own) && (own.is_standard() || !own.is_of_jets()) && !own.is_of_vertices()
                };
                Ok(TruthList {
                    expr: Expr::Definition(index),
                    attributes: Attribute::all().filter(is_shown).collect(),
                })
            }
            _ => {
                bail!(at key.place, "`{name}` depends on a surrogate's output, an efficiency or a smearing, so an event has no one such list";
                    "write the collection that it is made from")
            }
        }
    }
}
