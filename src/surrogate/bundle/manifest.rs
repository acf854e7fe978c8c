//! `bundle.yaml`. The description that `pack` takes is the same, less what `pack` fills in.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::jet_kinds::{self, JetKind, MAX_NON_CLOSURE};
use super::particles::{EncoderFile, ParticleList};
use crate::base::error::{Error, Place, Result, bail};
use crate::base::limits;
use crate::base::yaml::{Located, Named, Text};
use crate::expr::{RowExprs, is_name};
use crate::physics::jet_definition::JetDefinition;
use crate::physics::stable::StableHadrons;
use crate::surrogate::domain::ranges::Domain;

pub(crate) const FORMAT: u32 = 1;
pub(crate) const FILE_NAME: &str = "bundle.yaml";

/// A tagcast surrogate bundle.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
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
    #[serde(default)]
    pub kind: BundleKind,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(alias = "license")]
    pub licence: String,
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
    /// The truth jets that it was trained on. A card with other jets is refused. A flow must have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub jets: Option<Located<JetDefinition>>,
    /// Which hadrons are whole in those jets. Events are brought to this convention.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stable: Option<Located<StableHadrons>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub particles: Option<Located<ParticleList>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoder: Option<Located<EncoderFile>>,
    /// In the order of the conditioning tensor's columns.
    pub inputs: Located<Vec<Input>>,
    /// In the order of the state tensor's columns.
    pub outputs: Located<Vec<Output>>,
    #[serde(default, skip_serializing_if = "Tensors::is_default")]
    pub tensors: Located<Tensors>,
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
    /// The digest of each member and of the test vectors, by file name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub sha256: IndexMap<String, Text>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BundleKind {
    /// Each member is a vector field v(t, x, c), and tagcast solves dx/dt = v.
    #[default]
    Flow,
    /// Each member takes the inputs to the outputs.
    Network,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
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

fn one() -> f64 {
    1.0
}

/// The network sees (value − mean) / scale.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Input {
    pub name: Text,
    /// On the jet's attributes, the list's sums and the encoder's outputs. If it is left out, the input is the attribute called `name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expression: Option<Text>,
    #[serde(default)]
    pub mean: f64,
    #[serde(default = "one")]
    pub scale: f64,
    /// Makes it a setting of the detector, which runs vary, and not a feature of the jet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nuisance: Option<Nuisance>,
}

/// The values of a nuisance input: its best estimate, and at ±1σ.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Nuisance {
    pub nominal: f64,
    pub up: f64,
    pub down: f64,
}

/// The flow's state is (transform(value) − mean) / scale.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Output {
    pub name: Text,
    #[serde(default)]
    pub transform: Transform,
    #[serde(default)]
    pub mean: f64,
    #[serde(default = "one")]
    pub scale: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Transform {
    #[default]
    Identity,
    Log,
    Logit,
}

/// The names of the ONNX tensors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Tensors {
    pub time: String,
    pub state: String,
    pub conditions: String,
    pub velocity: String,
    /// For a `network` whose graph has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
}

impl Tensors {
    fn is_default(tensors: &Located<Self>) -> bool {
        tensors.value == Self::default()
    }
}

impl Default for Tensors {
    fn default() -> Self {
        Self {
            time: "t".into(),
            state: "x".into(),
            conditions: "c".into(),
            velocity: "v".into(),
            output: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Time {
    NormalToData,
    DataToNormal,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Solver {
    #[serde(default)]
    pub method: Method,
    pub steps: usize,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Method {
    /// Classical Runge-Kutta with equal steps.
    #[default]
    Rk4,
}

impl Transform {
    /// The values that it can take, its ends included.
    pub fn range(self) -> std::ops::RangeInclusive<f64> {
        match self {
            Self::Identity => f64::MIN..=f64::MAX,
            Self::Log => 0.0..=f64::MAX,
            Self::Logit => 0.0..=1.0,
        }
    }
}

impl Output {
    /// The flow's state for `value`; infinite at and beyond the ends of the output's range.
    pub fn encode(&self, value: f64) -> f64 {
        let transformed = match self.transform {
            Transform::Identity => value,
            Transform::Log => value.max(0.0).ln(),
            Transform::Logit => value.max(0.0).ln() - (-value.min(1.0)).ln_1p(),
        };
        (transformed - self.mean) / self.scale
    }

    pub fn decode(&self, state: f64) -> f64 {
        let transformed = state * self.scale + self.mean;
        match self.transform {
            Transform::Identity => transformed,
            Transform::Log => transformed.exp(),
            Transform::Logit => 1.0 / (1.0 + (-transformed).exp()),
        }
    }
}

impl Manifest {
    /// Each with its position among the inputs.
    pub fn nuisances(&self) -> impl Iterator<Item = (usize, &Text, Nuisance)> {
        self.inputs
            .iter()
            .enumerate()
            .filter_map(|(position, input)| Some((position, &input.name, input.nuisance?)))
    }

    /// Only a one-dimensional flow is monotone, so that a threshold maps to a probability.
    pub fn has_exact_probabilities(&self) -> bool {
        self.outputs.len() == 1
    }

    pub fn fold_count(&self) -> usize {
        self.folds.len().max(1)
    }

    /// Callers take whatever is not a flow for a plain network, so a new kind must visit each of them.
    pub fn is_flow(&self) -> bool {
        match self.kind {
            BundleKind::Flow => true,
            BundleKind::Network => false,
        }
    }

    /// In each fold.
    pub fn member_count(&self) -> usize {
        self.folds.first().map_or(self.members.len(), |fold| fold.members.len())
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

    fn check_kind(&self) -> Result<()> {
        let place = &self.name.place;
        let of_flows = [
            ("time", self.time.is_some()),
            ("solver", self.solver.is_some()),
            ("non_closure", !self.non_closure.is_empty()),
            ("jet_kinds", !self.jet_kinds.is_empty()),
            ("stable", self.stable.is_some()),
            ("particles", self.particles.is_some()),
            ("nuisance", self.nuisances().next().is_some()),
        ];
        let of_networks = [
            ("folds", !self.folds.is_empty()),
            ("source", self.source.is_some()),
            ("output", self.tensors.output.is_some()),
        ];
        let foreign = if self.is_flow() { &of_networks[..] } else { &of_flows[..] };
        if let Some((key, _)) = foreign.iter().find(|(_, is_given)| *is_given) {
            bail!(at place, "this kind of bundle has no use for `{key}`"; "leave it out, or correct `kind`");
        }
        if self.is_flow() && (self.jets.is_none() || self.time.is_none()) {
            bail!(at place, "missing field `{}`", if self.jets.is_none() { "jets" } else { "time" };
                "a flow needs it; for a plain network, write `kind: network`");
        }
        for Fold { members, mean, scale } in &self.folds {
            let fits = |values: &[f64]| {
                (values.is_empty() || values.len() == self.inputs.len())
                    && values.iter().all(|value| value.is_finite())
            };
            if !self.members.is_empty()
                || members.len() != self.member_count()
                || !fits(mean)
                || !fits(scale)
                || scale.iter().any(|&scale| scale <= 0.0)
            {
                bail!(at members.place, "this fold does not fit the bundle";
                    "give every fold equally many members, none outside the folds, and a finite mean and positive scale for each input or for none");
            }
        }
        Ok(())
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

    fn check_non_closure(&self) -> Result<()> {
        let check = |name: &Text, shift: f64| match (0.0..=MAX_NON_CLOSURE).contains(&shift) {
            true => self.output(name).map_err(|error| error.at(&name.place)),
            false => {
                bail!(at name.place, "the non-closure of `{name}` is {shift}"; "give from 0 to {MAX_NON_CLOSURE}")
            }
        };
        for (name, &shift) in &self.non_closure {
            check(name, shift)?;
        }
        for (name, knots) in self.jet_kinds.values().flat_map(|kind| &kind.non_closure) {
            let mut values = Vec::new();
            for &[value, shift] in knots {
                values.push(self.outputs[check(name, shift)?].encode(value));
            }
            let rises = values.is_sorted_by(|a, b| a < b) && values.iter().all(|value| value.is_finite());
            if values.is_empty() || !rises || !self.non_closure.contains_key(name) {
                bail!(at name.place, "this non-closure of `{name}` cannot be used";
                    "give pairs of a value within its range and a shift, by rising value, and the bundle's own `non_closure` for all other jets");
            }
        }
        Ok(())
    }

    /// Checks what the types cannot.
    pub fn check(&self) -> Result<()> {
        self.check_kind()?;
        self.stable.iter().try_for_each(|stable| stable.check().map_err(|error| error.at(&stable.place)))?;
        if let (Some(encoder), None) = (&self.encoder, &self.particles) {
            bail!(at encoder.place, "an encoder needs the key `particles`"; "describe the list that it takes");
        }
        self.jets.iter().try_for_each(|jets| jets.check().map_err(|error| error.at(&jets.place)))?;
        let within = |count: usize, limit: usize, what: &str, place: &Place| match count {
            1.. if count <= limit => Ok(()),
            _ => bail!(at place, "there are {count} {what}"; "give from 1 to {limit}"),
        };
        within(self.member_files().count(), limits::MEMBERS, "members", &self.members.place)
            .map_err(|error| error.at(&self.name.place))?;
        within(self.inputs.len(), limits::SURROGATE_INPUTS, "inputs", &self.inputs.place)?;
        within(self.outputs.len(), limits::SURROGATE_INPUTS, "outputs", &self.outputs.place)?;
        if let Some(solver) = &self.solver {
            within(solver.steps, limits::SOLVER_STEPS, "solver steps", &solver.place)?;
        }
        let inputs = self.inputs.iter().map(|input| (&input.name, input.mean, input.scale));
        let outputs = self.outputs.iter().map(|output| (&output.name, output.mean, output.scale));
        let mut names = std::collections::HashSet::new();
        for (name, mean, scale) in inputs.chain(outputs) {
            if !is_name(name) || !names.insert(name) {
                bail!(at name.place, "`{name}` is used twice, or cannot be a name";
                    "use letters, digits and `_`, once each");
            }
            if !(mean.is_finite() && scale.is_finite() && scale > 0.0) {
                bail!(at name.place, "`{name}` has mean {mean} and scale {scale}";
                    "give finite numbers, and a positive scale");
            }
        }
        if let Some(domain) = &self.domain {
            domain
                .check(&Vec::from_iter(self.inputs.iter().map(|input| &input.name)))
                .map_err(|error| error.at(&domain.place))?;
        }
        self.check_non_closure()?;
        self.input_exprs(Vec::new()).map(drop)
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
