//! A posterior's settings as its sampler uses them. One that is `None` depends on the size of the problem.

use serde::{Deserialize, Serialize};

pub(crate) struct Settings {
    pub members: usize,
    pub chains: usize,
    pub burn_in: u64,
    pub gap: u64,
    pub batch: usize,
    pub ode_steps: usize,
    pub sampler: SamplerSettings,
}

#[derive(Clone, Copy)]
pub(crate) enum SamplerSettings {
    AdamMcmc(AdamMcmcSettings),
    Vib(VibSettings),
    Mala(MalaSettings),
    Sgld(LangevinSettings),
    Sghmc(LangevinSettings),
    /// The members are the fits themselves.
    Bootstrap,
}

#[derive(Clone, Copy)]
pub(crate) struct AdamMcmcSettings {
    pub rate: f64,
    pub inverse_temperature: f64,
    pub noise: f64,
    pub directed_noise: Option<f64>,
    pub betas: [f64; 2],
}

#[derive(Clone, Copy)]
pub(crate) struct VibSettings {
    pub rate: f64,
    pub kl_weight: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct MalaSettings {
    pub rate: Option<f64>,
    pub inverse_temperature: Option<f64>,
    pub noise: f64,
    pub correction: Correction,
}

#[derive(Clone, Copy)]
pub(crate) struct LangevinSettings {
    pub rate: f64,
    pub inverse_temperature: Option<f64>,
    pub friction: f64,
}

/// How stochastic MALA allows for its random batches.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Correction {
    /// ζ is retuned to cancel the batch loss, and a chain that sticks is restarted.
    Tuned,
    /// ζ = 1, which freezes a large problem.
    Exact,
    None,
}
