//! The configuration of a training, as it is written.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::{Result, bail};
use crate::base::limits;
use crate::base::shorthand::Either;
use crate::base::units::Fraction;
use crate::base::yaml::{Located, Text};
use crate::physics::jet::JetDefinition;
use crate::surrogate::manifest::{Nuisance, Transform};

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
    /// The share of the rows that is held out.
    pub validation: Fraction,
    /// The fit stops once this many of its 40 validations in a row bring no improvement.
    pub patience: u64,
}

impl Default for Fit {
    fn default() -> Self {
        Self { steps: 20_000, batch: 1024, rate: 2e-3, validation: Fraction(0.1), patience: 15 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Method {
    #[default]
    #[serde(alias = "adammcmc")]
    AdamMcmc,
    Vib,
    Mala,
    Sgld,
    Sghmc,
    Bootstrap,
}

/// How stochastic MALA allows for its random batches.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Correction {
    /// ζ is retuned to cancel the batch loss, and a chain that sticks is restarted.
    Tuned,
    /// ζ = 1, which freezes a large problem.
    Exact,
    None,
}

/// What is left out gets the method's default.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Posterior {
    pub method: Method,
    pub members: Option<usize>,
    /// Each has its own fit, and gives its share of the members.
    pub chains: Option<usize>,
    pub burn_in: Option<u64>,
    /// Steps from one member to the next.
    pub gap: Option<u64>,
    pub batch: Option<usize>,
    /// Of Runge-Kutta, for a likelihood.
    pub ode_steps: Option<usize>,
    pub rate: Option<f64>,
    /// λ
    pub inverse_temperature: Option<f64>,
    /// σ of AdamMCMC or s of MALA, times the root of the number of weights.
    pub noise: Option<f64>,
    /// σ_Δ of AdamMCMC, times the root of the number of weights.
    pub directed_noise: Option<f64>,
    /// β₁ and β₂ of AdamMCMC.
    pub betas: Option<[f64; 2]>,
    /// Of SGHMC.
    pub friction: Option<f64>,
    /// k of VIB.
    pub kl_weight: Option<f64>,
    /// Of MALA.
    pub correction: Option<Correction>,
}

impl Network {
    /// Blocks, layers, width and frequencies.
    pub fn sizes(&self) -> [usize; 4] {
        let preset = match self.preset {
            Preset::Published => [3, 3, 64, 3],
            Preset::Small => [2, 3, 32, 3],
        };
        let own = [self.blocks, self.layers, self.width, self.frequencies];
        std::array::from_fn(|index| own[index].unwrap_or(preset[index]))
    }
}

impl Posterior {
    pub fn members(&self) -> usize {
        self.members.unwrap_or(11)
    }

    pub fn chains(&self) -> usize {
        self.chains.unwrap_or(if self.method == Method::Vib { 1 } else { self.members() })
    }

    pub fn burn_in(&self) -> u64 {
        self.burn_in.unwrap_or(if self.method == Method::Vib { 4000 } else { 100 })
    }

    pub fn gap(&self) -> u64 {
        self.gap.unwrap_or(if self.method == Method::Vib { 1 } else { 100 })
    }

    pub fn batch(&self) -> usize {
        self.batch.unwrap_or(512)
    }

    pub fn ode_steps(&self) -> usize {
        self.ode_steps.unwrap_or(4)
    }

    /// A key that the method would ignore.
    fn unused_key(&self) -> Option<&'static str> {
        use Method::{AdamMcmc, Mala, Sghmc, Sgld, Vib};
        let samplers = [AdamMcmc, Vib, Mala, Sgld, Sghmc];
        let keys: [(&str, bool, &[Method]); 12] = [
            ("chains", self.chains.is_some(), &samplers),
            ("burn_in", self.burn_in.is_some(), &samplers),
            ("gap", self.gap.is_some(), &samplers),
            ("batch", self.batch.is_some(), &samplers),
            ("rate", self.rate.is_some(), &samplers),
            ("inverse_temperature", self.inverse_temperature.is_some(), &[AdamMcmc, Mala, Sgld, Sghmc]),
            ("noise", self.noise.is_some(), &[AdamMcmc, Mala]),
            ("directed_noise", self.directed_noise.is_some(), &[AdamMcmc]),
            ("betas", self.betas.is_some(), &[AdamMcmc]),
            ("friction", self.friction.is_some(), &[Sghmc]),
            ("kl_weight", self.kl_weight.is_some(), &[Vib]),
            ("correction", self.correction.is_some(), &[Mala]),
        ];
        keys.iter()
            .find(|(_, is_given, methods)| *is_given && !methods.contains(&self.method))
            .map(|(key, ..)| *key)
    }
}

impl Config {
    pub(super) fn check(&self) -> Result<()> {
        let (Self { network, fit, posterior, .. }, [blocks, layers, width, frequencies]) =
            (self, self.network.sizes());
        let positive = |value: Option<f64>| (value.unwrap_or(1.0), 1e-30..=1e30);
        let count = |value: usize, least: usize, most: usize| (value as f64, least as f64..=most as f64);
        let [beta_1, beta_2] = posterior.betas.unwrap_or_default().map(|beta| (beta, 0.0..=0.999_999));
        let ranges = [
            (&network.place, "blocks", count(blocks, 1, 8)),
            (&network.place, "layers", count(layers, 2, 8)),
            (&network.place, "width", count(width, 1, 256)),
            (&network.place, "frequencies", count(frequencies, 1, 32)),
            (&fit.place, "steps", (fit.steps as f64, 1.0..=1e9)),
            (&fit.place, "batch", count(fit.batch, 1, 1 << 20)),
            (&fit.place, "rate", positive(Some(fit.rate))),
            (&fit.place, "validation", (fit.validation.0, 0.001..=0.5)),
            (&fit.place, "patience", (fit.patience as f64, 1.0..=1e9)),
            (&posterior.place, "members", count(posterior.members(), 1, limits::MEMBERS)),
            (&posterior.place, "chains", count(posterior.chains(), 1, posterior.members())),
            (&posterior.place, "burn_in", (posterior.burn_in() as f64, 0.0..=1e9)),
            (&posterior.place, "gap", (posterior.gap() as f64, 1.0..=1e9)),
            (&posterior.place, "batch", count(posterior.batch(), 1, limits::TABLE_VALUES_IN_MEMORY)),
            (&posterior.place, "ode_steps", count(posterior.ode_steps(), 1, 64)),
            (&posterior.place, "rate", positive(posterior.rate)),
            (&posterior.place, "inverse_temperature", positive(posterior.inverse_temperature)),
            (&posterior.place, "noise", positive(posterior.noise)),
            (&posterior.place, "directed_noise", (posterior.directed_noise.unwrap_or(0.0), 0.0..=1e30)),
            (&posterior.place, "betas", beta_1),
            (&posterior.place, "betas", beta_2),
            (&posterior.place, "friction", (posterior.friction.unwrap_or(1.0), 1e-6..=1.0)),
            (&posterior.place, "kl_weight", positive(posterior.kl_weight)),
        ];
        if let Some((place, key, (value, range))) =
            ranges.into_iter().find(|(_, _, (value, range))| !range.contains(value))
        {
            bail!(at place, "`{key}` is {value}"; "give from {:?} to {:?}", range.start(), range.end());
        }
        match posterior.unused_key() {
            Some(key) => {
                bail!(at posterior.place, "this method has no use for `{key}`";
                    "leave it out, or choose its method")
            }
            None => Ok(()),
        }
    }
}
