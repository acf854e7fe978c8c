//! The configuration of a training, as it is written.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bounds::{check_bounds, count, positive};
use super::posterior::written::Posterior;
use crate::base::error::Result;
use crate::base::shorthand::Either;
use crate::base::units::Fraction;
use crate::base::yaml::{Located, Text};
use crate::calibration::held_out::HeldOut;
use crate::physics::jet_definition::JetDefinition;
use crate::surrogate::bundle::manifest::{Nuisance, Transform};
use crate::surrogate::domain::ranges::FALSE_ALARM_RATE;

pub(crate) const FORMAT: u32 = 1;

/// How to train a tagcast surrogate.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    /// The version of this format.
    pub format: u32,
    pub name: Text,
    pub version: String,
    #[serde(alias = "license")]
    pub licence: String,
    #[serde(default, skip_serializing)]
    pub description: String,
    #[serde(default, skip_serializing)]
    pub citation: String,
    #[serde(default, skip_serializing)]
    pub provenance: String,
    /// The definition of the table's truth jets.
    pub jets: Located<JetDefinition>,
    /// Each is a column's name, or in full.
    pub inputs: Located<Vec<Located<Either<String, Input>>>>,
    pub outputs: Located<Vec<Output>>,
    /// An expression for each row's weight.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weight: Option<Text>,
    #[serde(default)]
    pub network: Located<Network>,
    #[serde(default)]
    pub fit: Located<Fit>,
    #[serde(default)]
    pub posterior: Located<Posterior>,
    /// More posteriors to try. The one whose band fits the validation rows' tag counts best is kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<Located<Posterior>>,
    #[serde(default)]
    pub calibration: Located<Calibration>,
    #[serde(default)]
    pub seed: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Input {
    pub name: Text,
    /// On the table's columns; by default the column called `name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expression: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transform: Option<Transform>,
    /// The values that it takes; each becomes an input that is 0 or 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub categories: Vec<i64>,
    /// Makes the column a setting of the detector, and not a feature of the jet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nuisance: Option<Nuisance>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Output {
    /// A column of the table.
    pub name: Text,
    #[serde(default)]
    pub transform: Transform,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Preset {
    /// Three blocks of three 64-wide layers.
    #[default]
    Published,
    /// Two blocks of three 32-wide layers.
    Small,
}

/// A preset, and what differs from it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Network {
    pub preset: Preset,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocks: Option<usize>,
    /// Linear layers in each block, with ELU between them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layers: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub width: Option<usize>,
    /// Each block sees cos and sin of kπt for k up to this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frequencies: Option<usize>,
}

/// Flow matching with Adam.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Fit {
    pub steps: u64,
    pub batch: usize,
    /// The first learning rate; it falls to zero along a cosine.
    pub rate: f64,
    /// The share of the rows that judges fits and posteriors.
    pub validation: Fraction,
    /// The fit stops once this many of its 40 validations in a row bring no improvement.
    pub patience: u64,
    /// Then a fit of the likelihood itself, which gets the tails right.
    pub likelihood: Refinement,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Refinement {
    pub steps: u64,
    pub batch: usize,
    pub rate: f64,
    /// Of Runge-Kutta. Every other batch takes one more, so that the flow cannot adapt to one grid.
    pub ode_steps: usize,
}

impl Default for Refinement {
    fn default() -> Self {
        Self { steps: 0, batch: 256, rate: 5e-4, ode_steps: 3 }
    }
}

/// How the trained ensemble is judged.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Calibration {
    /// The share of the rows that nothing is fitted or tuned to. They measure the non-closure.
    pub held_out: Fraction,
    /// Whether a sampler's `noise`, `kl_weight` or `inverse_temperature` is tuned if it is left out.
    pub tune: bool,
    /// The share of jets like those of the table that the domain may flag.
    pub false_alarm_rate: Fraction,
    /// Conditions on the table's columns, by name. A jet belongs to the first that it meets.
    pub classes: IndexMap<String, Text>,
    /// Thresholds, by output.
    pub working_points: IndexMap<Text, Vec<f64>>,
}

impl Default for Calibration {
    fn default() -> Self {
        Self {
            held_out: Fraction(0.1),
            tune: true,
            false_alarm_rate: Fraction(FALSE_ALARM_RATE),
            classes: IndexMap::new(),
            working_points: IndexMap::new(),
        }
    }
}

impl Default for Fit {
    fn default() -> Self {
        Self {
            steps: 20_000,
            batch: 1024,
            rate: 2e-3,
            validation: Fraction(0.1),
            patience: 15,
            likelihood: Refinement::default(),
        }
    }
}

impl Network {
    /// Blocks, layers, width and frequencies.
    pub fn sizes(&self) -> [usize; 4] {
        let preset = match self.preset {
            Preset::Published => [3, 3, 64, 3],
            Preset::Small => [2, 3, 32, 3],
        };
        let given = [self.blocks, self.layers, self.width, self.frequencies];
        std::array::from_fn(|index| given[index].unwrap_or(preset[index]))
    }
}

impl Config {
    pub(super) fn held_out(&self) -> HeldOut {
        HeldOut { share: self.calibration.held_out.0, seed: self.seed }
    }

    pub(super) fn posteriors(&self) -> impl Iterator<Item = &Located<Posterior>> {
        [&self.posterior].into_iter().chain(&self.alternatives)
    }

    pub(super) fn check(&self) -> Result<()> {
        let (Self { network, fit, calibration, .. }, [blocks, layers, width, frequencies]) =
            (self, self.network.sizes());
        let sizes = [
            count("blocks", blocks, 1, 8),
            count("layers", layers, 2, 8),
            count("width", width, 1, 256),
            count("frequencies", frequencies, 1, 32),
        ];
        check_bounds(&network.place, sizes)?;
        let fitting = [
            ("steps", fit.steps as f64, 1.0..=1e9),
            count("batch", fit.batch, 1, 1 << 20),
            positive("rate", Some(fit.rate)),
            ("validation", fit.validation.0, 0.001..=0.5),
            ("patience", fit.patience as f64, 1.0..=1e9),
            ("likelihood.steps", fit.likelihood.steps as f64, 0.0..=1e9),
            count("likelihood.batch", fit.likelihood.batch, 1, 1 << 20),
            positive("likelihood.rate", Some(fit.likelihood.rate)),
            count("likelihood.ode_steps", fit.likelihood.ode_steps, 1, 64),
        ];
        check_bounds(&fit.place, fitting)?;
        let shares = [
            ("held_out", calibration.held_out.0, 0.0..=0.5),
            ("false_alarm_rate", calibration.false_alarm_rate.0, 0.0..=0.2),
        ];
        check_bounds(&calibration.place, shares)?;
        self.posteriors().try_for_each(|posterior| posterior.check(&posterior.place))
    }
}
