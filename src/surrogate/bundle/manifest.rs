//! `bundle.yaml`. The description that `pack` takes is the same, less what `pack` fills in.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::citation::Author;
use super::jet_kinds::{self, JetKind};
use super::object_lists::ObjectList;
use super::particles::{EncoderFile, ParticleList};
use super::subjects::Subjects;
use super::tensors::{Classifier, MixtureTensors, Tensors};
use super::variables::{self, Input, Nuisance, Output};
use crate::base::error::{Error, Result, bail};
use crate::base::yaml::{Located, Named, Text};
use crate::expr::RowExprs;
use crate::physics::jet_definition::JetDefinition;
use crate::physics::stable::StableHadrons;
use crate::surrogate::domain::ranges::Domain;

pub(crate) const FORMAT: u32 = 1;
pub(crate) const FILE_NAME: &str = "bundle.yaml";

/// A tagcast surrogate bundle.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Manifest {
    /// The version of the bundle format.
    pub format: u32,
    pub name: Text,
    /// The publisher's version of this bundle.
    pub version: String,
    /// What a card is told if it pins an earlier version that the bundle still holds.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub upgrade: String,
    /// The digest of an earlier version with the same networks. A run's draws then take the random numbers that they took there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub draws_like: Option<String>,
    #[serde(default)]
    pub kind: BundleKind,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(alias = "license")]
    pub licence: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub authors: Vec<Author>,
    /// Of the bundle itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doi: Option<Text>,
    /// What users of the bundle should cite.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub citation: String,
    /// The samples, detector and tagger that it was made from.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub provenance: String,
    /// How the members were drawn, such as `bootstrap`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub posterior: String,
    /// For a `network` whose files may not be passed on: where they are published. The bundle then holds only
    /// their digests, and runs look for them in the data folders.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The truth jets that it was trained on. A card with other jets is refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub jets: Option<Located<JetDefinition>>,
    /// What it is for, in place of `jets`. Only a `network` may have neither.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objects: Option<Subjects>,
    /// Which hadrons are whole in those jets. Events are brought to this convention.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stable: Option<Located<StableHadrons>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub particles: Option<Located<ParticleList>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoder: Option<Located<EncoderFile>>,
    /// Padded lists of objects, by name. `pack` spells them out at the end of `inputs`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub lists: Named<ObjectList>,
    /// In the order of the conditioning tensor's columns.
    #[serde(default)]
    pub inputs: Located<Vec<Input>>,
    /// The continuous ones in the order of the state tensor's columns, and then the discrete ones.
    pub outputs: Located<Vec<Output>>,
    #[serde(default, skip_serializing_if = "Tensors::is_default")]
    pub tensors: Located<Tensors>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mixture: Option<Located<MixtureTensors>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub classifier: Option<Located<Classifier>>,
    /// Which end of a flow lies at t = 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<Located<Time>>,
    /// `pack` chooses one if it is left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub solver: Option<Located<Solver>>,
    /// The ONNX files. For `pack`, a name may hold `*` and `?`.
    #[serde(default, skip_serializing_if = "is_empty")]
    pub members: Located<Vec<Text>>,
    /// In place of `members`, for a `network`: an event's number, modulo their count, chooses one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub folds: Vec<Fold>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub domain: Option<Located<Domain>>,
    /// By output, how far its distribution may be shifted, in units of each jet's own width.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub non_closure: IndexMap<Text, f64>,
    /// Kinds of jet with a non-closure of their own, by name. A jet is of the first whose condition it meets.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub jet_kinds: Named<JetKind>,
    /// For a bundle that tagcast trained: the configuration, the table's digest and the chains' diagnostics.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub training: Option<serde_json::Value>,
    /// The digest of each network, of the test vectors and of the density, by file name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub sha256: IndexMap<String, Text>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum BundleKind {
    /// Each member is a vector field v(t, x, c), and tagcast solves dx/dt = v.
    #[default]
    Flow,
    /// Each member takes the inputs to the outputs.
    Network,
    /// Each member takes the inputs to the weights, means and widths of some normal distributions.
    Mixture,
    /// All outputs are discrete, so there is only the `classifier`.
    Discrete,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Fold {
    pub members: Located<Vec<Text>>,
    /// One for each input, in place of the inputs' own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mean: Vec<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scale: Vec<f64>,
}

fn is_empty(names: &Located<Vec<Text>>) -> bool {
    names.is_empty()
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Time {
    NormalToData,
    DataToNormal,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Solver {
    #[serde(default)]
    pub method: Method,
    pub steps: usize,
    /// Quicker steps, of one evaluation each, for a run's random draws. Without them, draws take `steps`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub draw_steps: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Method {
    /// Classical Runge-Kutta with equal steps.
    #[default]
    Rk4,
}

impl Manifest {
    /// Each with its position among the inputs.
    pub fn nuisances(&self) -> impl Iterator<Item = (usize, &Text, Nuisance)> {
        self.inputs
            .iter()
            .enumerate()
            .filter_map(|(position, input)| Some((position, &input.name, input.nuisance?)))
    }

    /// The outputs that are not discrete. They come first.
    pub fn continuous(&self) -> &[Output] {
        &self.outputs[..self.outputs.iter().take_while(|output| !output.is_discrete()).count()]
    }

    pub fn discrete(&self) -> &[Output] {
        &self.outputs[self.continuous().len()..]
    }

    /// The output that is asked about once this many discrete ones are settled: the next of those, or else the first.
    pub fn output_after(&self, settled: usize) -> usize {
        (self.continuous().len() + settled) % self.outputs.len()
    }

    /// The combinations of the discrete outputs' values, in the order of the classifier's columns.
    pub fn classes(&self) -> Vec<Vec<f64>> {
        let mut classes = vec![Vec::new()];
        for output in self.discrete() {
            let longer = |class: Vec<f64>| {
                output.values.iter().map(move |&value| [&class[..], &[value as f64]].concat())
            };
            classes = classes.into_iter().flat_map(longer).collect();
        }
        classes
    }

    /// Whether an object whose discrete outputs start like this has its other outputs.
    pub fn is_matched(&self, class: &[f64]) -> bool {
        let unmatched = self.discrete().first().and_then(|output| output.unmatched);
        unmatched.zip(class.first()).is_none_or(|(unmatched, &value)| unmatched as f64 != value)
    }

    /// Checks a table's values of the outputs, and makes those that an unmatched object lacks NaN.
    pub fn tidy_outputs(&self, values: &mut [f64]) -> Result<()> {
        variables::tidy(&self.outputs, values)
    }

    /// The columns that follow the inputs for the continuous outputs' networks. Each has its name, and is 1 where the
    /// discrete output at this position has this value.
    pub fn indicators(&self) -> Vec<(String, usize, i64)> {
        let mut indicators = Vec::new();
        for name in self.classifier.iter().flat_map(|classifier| &classifier.conditions) {
            for (position, output) in
                self.discrete().iter().enumerate().filter(|(_, output)| output.name == *name)
            {
                let named = |value| (format!("{name}_is_{value}").replace('-', "minus_"), position, value);
                indicators.extend(output.matched_values().map(named));
            }
        }
        indicators
    }

    /// Only in one dimension is the map to the standard normal monotone, so that a threshold gives a probability.
    pub fn has_exact_probabilities(&self) -> bool {
        self.continuous().len() <= 1 && !self.is_plain()
    }

    pub fn fold_count(&self) -> usize {
        self.folds.len().max(1)
    }

    /// That of the event with this number.
    pub fn fold_of(&self, event: i64) -> usize {
        event.rem_euclid(self.fold_count() as i64) as usize
    }

    pub fn is_flow(&self) -> bool {
        self.kind == BundleKind::Flow
    }

    /// A plain network gives its outputs, and every other kind a distribution of them.
    pub fn is_plain(&self) -> bool {
        self.kind == BundleKind::Network
    }

    /// Whether it takes a truth jet's own attributes. Otherwise a card says what its inputs are.
    pub fn reads_jets(&self) -> bool {
        self.jets.is_some() && (!self.is_plain() || self.particles.is_some())
    }

    /// In each fold. A network that is all encoder counts as one.
    pub fn member_count(&self) -> usize {
        let files = self.folds.first().map_or(self.members.len(), |fold| fold.members.len());
        files.max(self.classifier_files().len()).max(1)
    }

    pub fn classifier_files(&self) -> &[Text] {
        self.classifier.as_ref().map_or(&[], |classifier| &classifier.members)
    }

    /// The mean and scale of an input, in a fold if there are folds.
    pub fn standardisation(&self, fold: usize, input: usize) -> [f64; 2] {
        let (described, fold) = (&self.inputs[input], self.folds.get(fold));
        let [mean, scale] =
            [fold.and_then(|fold| fold.mean.get(input)), fold.and_then(|fold| fold.scale.get(input))];
        [*mean.unwrap_or(&described.mean), *scale.unwrap_or(&described.scale)]
    }

    /// Fold after fold.
    pub fn member_files(&self) -> impl Iterator<Item = &Text> {
        self.members.iter().chain(self.folds.iter().flat_map(|fold| fold.members.iter()))
    }

    /// Whether the bundle only names this file.
    pub fn is_elsewhere(&self, file: &str) -> bool {
        self.source.is_some() && self.member_files().any(|name| name.value == file)
    }

    /// The position of the output called `name`.
    pub fn output(&self, name: &str) -> Result<usize> {
        let names = || self.outputs.iter().map(|output| &output.name);
        names().position(|output| output.value == name).ok_or_else(|| Error::unknown("output", name, names()))
    }

    /// For a jet of this kind, where `output` has this encoded value.
    pub fn non_closure_at(&self, kind: Option<usize>, output: usize, encoded: f64) -> f64 {
        let output = &self.outputs[output];
        match kind.and_then(|kind| self.jet_kinds[kind].non_closure.get(&output.name)) {
            Some(knots) => jet_kinds::interpolate(knots, encoded, |value| output.encode(value)),
            None => self.non_closure.get(&output.name).copied().unwrap_or(0.0),
        }
    }

    /// The inputs, compiled for rows that start with `columns`.
    pub fn input_exprs(&self, columns: Vec<String>) -> Result<RowExprs> {
        let mut exprs = RowExprs::on(columns);
        for input in self.inputs.iter() {
            let text = input.expression.as_ref().unwrap_or(&input.name);
            let text_or_nominal = match input.nuisance {
                None => text.value.clone(),
                Some(Nuisance { nominal, up, down }) if (nominal + up + down).is_finite() => {
                    format!("{nominal:?}")
                }
                Some(_) => {
                    bail!(at text.place, "the nuisance `{}` has a value that is not finite", input.name;
                        "correct it")
                }
            };
            exprs.push(&text_or_nominal).map_err(|error| error.at(&text.place))?;
        }
        Ok(exprs)
    }
}
