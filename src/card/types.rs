//! A card as it is written. docs/cards.md is the reference.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::backgrounds::Background;
use super::likelihood::Likelihood;
use super::references::Reference;
use crate::base::shorthand::{Either, List, or_empty};
use crate::base::units::{Energy, Luminosity, Number};
use crate::base::yaml::{Located, Text};
use crate::physics::jet::JetDefinition;

pub(crate) const FORMAT: u32 = 1;

pub(crate) type Named<T> = IndexMap<Text, T>;

/// A tagcast analysis card, or a file of definitions for cards to import.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Card {
    /// The version of the card format.
    pub format: u32,
    /// By default, the file's name.
    #[serde(default)]
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub title: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub citation: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sqrt_s: Option<Energy>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub luminosity: Option<Luminosity>,
    /// Files whose definitions become this card's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub import: Option<Located<List<String>>>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub objects: Named<Objects>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub surrogates: Named<Surrogate>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    #[schemars(with = "IndexMap<String, Either<String, f64>>")]
    pub variables: Named<Text>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub cutflows: Named<Vec<Cut>>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub regions: Named<Region>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub histograms: Named<Histogram>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Likelihood::is_empty")]
    pub likelihood: Likelihood,
    /// What `tagcast check` compares the card with.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub references: Named<Reference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    /// Not a real search.
    Demonstration,
    Unvalidated,
    Validated,
}

/// A list of objects, by falling pT. It has either `cluster` or `from`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Objects {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<Located<JetDefinition>>,
    /// An expression that gives a list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<Text>,
    /// The condition that each object must meet.
    #[serde(default, rename = "where", skip_serializing_if = "Option::is_none")]
    pub condition: Option<Text>,
}

/// Gives jets the outputs of a bundle as attributes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Surrogate {
    /// A path from this file's folder, or a name.
    pub bundle: Text,
    pub objects: Text,
    /// Put before the outputs' names, to tell two bundles apart.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub prefix: String,
    /// If given, any other version of the bundle is refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<Text>,
    /// If given, a bundle whose digest does not start like this is refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<Text>,
}

/// `label: condition`, or the condition alone.
pub(crate) type Cut = Located<Either<String, Named<Text>>>;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Region {
    /// A cut flow or region whose cuts come first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Text>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub cuts: Vec<Cut>,
    /// Without these, the region is one bin.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bins: Option<Bins>,
    /// By sample.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub background: Named<Background>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<Located<List<f64>>>,
    /// A control region keeps signal outside the surrogates' domain, with a 100% uncertainty.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub control: bool,
}

/// Each bin holds its lower edge. Values outside the edges are dropped.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Bins {
    pub of: Text,
    pub edges: Located<Vec<Number>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Histogram {
    /// A cut flow or region whose cuts come first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Text>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub cuts: Vec<Cut>,
    pub of: Text,
    pub edges: Located<Vec<Number>>,
}

impl Region {
    pub fn bin_count(&self) -> usize {
        self.bins.as_ref().map_or(1, |bins| bins.edges.len().saturating_sub(1))
    }
}
