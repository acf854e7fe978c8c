//! A posterior as the configuration writes it, and its defaults.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::{Place, Result, bail};
use crate::base::limits;
use crate::training::config::{check_bounds, count, positive};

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

    pub fn noise(&self) -> f64 {
        self.noise.unwrap_or(if self.method == Method::Mala { 0.002 } else { 0.05 })
    }

    pub fn kl_weight(&self) -> f64 {
        self.kl_weight.unwrap_or(1.0)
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

    pub fn check(&self, place: &Place) -> Result<()> {
        let [beta_1, beta_2] = self.betas.unwrap_or_default().map(|beta| ("betas", beta, 0.0..=0.999_999));
        let keys = [
            count("members", self.members(), 1, limits::MEMBERS),
            count("chains", self.chains(), 1, self.members()),
            ("burn_in", self.burn_in() as f64, 0.0..=1e9),
            ("gap", self.gap() as f64, 1.0..=1e9),
            count("batch", self.batch(), 1, limits::TABLE_VALUES_IN_MEMORY),
            count("ode_steps", self.ode_steps(), 1, 64),
            positive("rate", self.rate),
            positive("inverse_temperature", self.inverse_temperature),
            positive("noise", self.noise),
            ("directed_noise", self.directed_noise.unwrap_or(0.0), 0.0..=1e30),
            beta_1,
            beta_2,
            ("friction", self.friction.unwrap_or(1.0), 1e-6..=1.0),
            positive("kl_weight", self.kl_weight),
        ];
        check_bounds(place, keys)?;
        match self.unused_key() {
            Some(key) => {
                bail!(at place, "this method has no use for `{key}`"; "leave it out, or choose its method")
            }
            None => Ok(()),
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(serde_json::json!(self).as_str().unwrap_or_default())
    }
}

/// The method, and what sets the width of its band.
impl fmt::Display for Posterior {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.method)?;
        let knobs = [
            ("noise", self.noise),
            ("kl_weight", self.kl_weight),
            ("inverse_temperature", self.inverse_temperature),
        ];
        knobs.iter().try_for_each(|(key, value)| value.map_or(Ok(()), |value| write!(f, ", {key} {value}")))
    }
}
