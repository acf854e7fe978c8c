//! A card as it is written. docs/cards.md is the reference.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::backgrounds::Background;
use super::bins::Bins;
use super::detector::{Overlap, Smearing, WrittenEfficiency};
use super::likelihood::Likelihood;
use super::references::Reference;
use super::systematics::WrittenSystematic;
#[cfg(test)]
use crate::base::shorthand::Scalar;
use crate::base::shorthand::{Either, List, or_empty};
use crate::base::units::{Energy, Luminosity, Number};
use crate::base::yaml::{Located, Named, Text};
use crate::expr::Map;
use crate::physics::jet_definition::JetDefinition;
use crate::physics::particles::Species;

pub(crate) const FORMAT: u32 = 1;

/// A tagcast analysis card, or a file of definitions for cards to import.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Card {
    /// The version of the card format.
    pub format: u32,
    /// By default, the file's name.
    #[serde(default)]
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// In a few words, for `tagcast list`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub final_state: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub citation: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// What the card was compared with, and how that came out.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub validated: Vec<String>,
    /// What rests on guesses, or on one source alone.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub not_verified: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sqrt_s: Option<Energy>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub luminosity: Option<Luminosity>,
    /// The luminosity of each period of data taking, by a number such as its year. Each event is shared among them, and
    /// the variable `period` has that number.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub periods: Named<Luminosity>,
    /// The search is for long-lived particles, so displaced decays give no warning.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub long_lived: bool,
    /// A card that imports this file takes only the definitions that it uses, and may replace any with its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub library: bool,
    /// Files whose definitions become this card's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub import: Option<Located<List<String>>>,
    /// Constants that `--set` can override.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    #[cfg_attr(test, schemars(with = "IndexMap<String, serde_json::Value>"))]
    pub parameters: Named<Text>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub maps: Named<Map>,
    /// Expressions on the current object, which any object then has as an attribute.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    #[cfg_attr(test, schemars(with = "IndexMap<String, Scalar>"))]
    pub attributes: Named<Text>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub efficiencies: Named<WrittenEfficiency>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub smearings: Named<Smearing>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub objects: Named<Objects>,
    /// Everywhere else, the lists that it names are their survivors.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub overlap_removal: Vec<Overlap>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub surrogates: Named<Surrogate>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    #[cfg_attr(test, schemars(with = "IndexMap<String, Either<String, f64>>"))]
    pub variables: Named<Text>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub cutflows: Named<WrittenCutflow>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub regions: Named<Region>,
    /// A table with the regions' bins, observed counts and backgrounds, as a path from the card's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counts: Option<Text>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub histograms: Named<Histogram>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Likelihood::is_empty")]
    pub likelihood: Likelihood,
    /// The cards whose regions share no events with this one's, so that the two may be combined. `*` is a wildcard.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub disjoint_from: Vec<String>,
    /// The cards that it must not be combined with, whatever either says under `disjoint_from`.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub overlaps_with: Vec<String>,
    /// On the signal. Each name is one nuisance parameter, in all regions and all cards.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub systematics: Named<WrittenSystematic>,
    /// What `tagcast check` compares the card with.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub references: Named<Reference>,
    /// Small samples on which `tagcast check` compares the card with its own earlier self.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub snapshots: Named<Located<List<String>>>,
    /// Warnings about what its imports disagree on.
    #[serde(skip)]
    pub import_doubts: Vec<String>,
    /// While it is loaded: the definitions of the libraries that it imports.
    #[serde(skip)]
    pub defaults: Option<Box<Card>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    /// Not a real search.
    Demonstration,
    Unvalidated,
    /// Some references are met, and others missed or not available.
    PartlyValidated,
    Validated,
}

/// A list of objects, by falling pT. It has `cluster`, `particles` or `from`; `from` with `cluster` reclusters.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Objects {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<Located<JetDefinition>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub particles: Option<Species>,
    /// The cone in which prompt electrons or muons collect prompt photons.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dress: Option<f64>,
    /// An expression that gives a list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<Text>,
    /// A factor on each object's three-momentum, usually a smearing. It comes before `where`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<Scalar>"))]
    pub scale: Option<Text>,
    /// The condition that each object must meet.
    #[serde(default, rename = "where", skip_serializing_if = "Option::is_none")]
    pub condition: Option<Text>,
}

/// Gives objects the outputs of a bundle as attributes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Surrogate {
    /// A path from this file's folder, or a name.
    pub bundle: Text,
    /// Left out for a bundle that is for the whole event, whose outputs are then variables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objects: Option<Text>,
    /// Expressions for the inputs and lists that are no variable or attribute of that name.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    #[cfg_attr(test, schemars(with = "IndexMap<String, Scalar>"))]
    pub inputs: Named<Text>,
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

/// The cuts alone, or in full.
pub(crate) type WrittenCutflow = Either<Vec<Cut>, Cutflow>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Cutflow {
    /// A cut flow or region whose cuts come first.
    pub after: Text,
    pub cuts: Vec<Cut>,
}

impl WrittenCutflow {
    pub fn after(&self) -> Option<&Text> {
        if let Self::Long(cutflow) = self { Some(&cutflow.after) } else { None }
    }

    /// Its own, without those that it inherits.
    pub fn cuts(&self) -> &[Cut] {
        let (Self::Short(cuts) | Self::Long(Cutflow { cuts, .. })) = self;
        cuts
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Region {
    /// A cut flow or region whose cuts come first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Text>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub cuts: Vec<Cut>,
    /// Without these, the region is one bin.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bins: Option<Located<Bins>>,
    /// By sample.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "IndexMap::is_empty")]
    pub background: Named<Background>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<Located<List<f64>>>,
    /// A control region keeps signal outside the surrogates' domain, with a 100% uncertainty.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub control: bool,
    /// It is fitted only if a published likelihood or covariance of the card is not found.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fallback: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Histogram {
    /// A cut flow or region whose cuts come first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Text>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub cuts: Vec<Cut>,
    pub of: Text,
    /// What plots call it. The unit is added.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub edges: Located<Vec<Number>>,
}

impl Card {
    /// As results embed it.
    pub fn without_checks(&self) -> Self {
        Self { references: Default::default(), snapshots: Default::default(), ..self.clone() }
    }
}

impl Region {
    pub fn bin_count(&self) -> usize {
        self.bins.as_ref().map_or(1, |bins| bins.count())
    }
}
