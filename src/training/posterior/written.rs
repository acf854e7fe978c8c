//! A posterior as the configuration writes it, and its defaults.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::settings::*;
use crate::base::error::{Place, Result, bail};
use crate::base::limits;
use crate::training::bounds::{check_bounds, count, positive};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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

/// What is left out gets the method's default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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

    /// With the defaults filled in. Each setting that the method uses is taken out, so what stays has no use.
    fn take_settings(&mut self) -> Settings {
        let (members, chains, is_vib) = (self.members(), self.chains(), self.method == Method::Vib);
        let ode_steps = self.ode_steps.take().unwrap_or(4);
        let sampler = match self.method {
            Method::AdamMcmc => SamplerSettings::AdamMcmc(AdamMcmcSettings {
                rate: self.rate.take().unwrap_or(5e-6),
                inverse_temperature: self.inverse_temperature.take().unwrap_or(50.0),
                noise: self.noise.take().unwrap_or(0.05),
                directed_noise: self.directed_noise.take(),
                betas: self.betas.take().unwrap_or([0.99; 2]),
            }),
            Method::Vib => SamplerSettings::Vib(VibSettings {
                rate: self.rate.take().unwrap_or(3e-4),
                kl_weight: self.kl_weight.take().unwrap_or(1.0),
            }),
            Method::Mala => SamplerSettings::Mala(MalaSettings {
                rate: self.rate.take(),
                inverse_temperature: self.inverse_temperature.take(),
                noise: self.noise.take().unwrap_or(0.002),
                correction: self.correction.take().unwrap_or(Correction::Tuned),
            }),
            Method::Sgld => SamplerSettings::Sgld(LangevinSettings {
                rate: self.rate.take().unwrap_or(1e-4),
                inverse_temperature: self.inverse_temperature.take(),
                friction: 1.0,
            }),
            Method::Sghmc => SamplerSettings::Sghmc(LangevinSettings {
                rate: self.rate.take().unwrap_or(1e-5),
                inverse_temperature: self.inverse_temperature.take(),
                friction: self.friction.take().unwrap_or(0.1),
            }),
            Method::Bootstrap => {
                let sampler = SamplerSettings::Bootstrap;
                return Settings { members, chains, burn_in: 0, gap: 0, batch: 0, ode_steps, sampler };
            }
        };
        self.chains = None;
        let burn_in = self.burn_in.take().unwrap_or(if is_vib { 4000 } else { 100 });
        let gap = self.gap.take().unwrap_or(if is_vib { 1 } else { 100 });
        Settings {
            members,
            chains,
            burn_in,
            gap,
            batch: self.batch.take().unwrap_or(512),
            ode_steps,
            sampler,
        }
    }

    pub fn settings(&self) -> Settings {
        self.clone().take_settings()
    }

    pub fn check(&self, place: &Place) -> Result<()> {
        let [beta_1, beta_2] = self.betas.unwrap_or_default().map(|beta| ("betas", beta, 0.0..=0.999_999));
        let keys = [
            count("members", self.members(), 1, limits::MEMBERS),
            count("chains", self.chains(), 1, self.members()),
            ("burn_in", self.burn_in.unwrap_or(0) as f64, 0.0..=1e9),
            ("gap", self.gap.unwrap_or(1) as f64, 1.0..=1e9),
            count("batch", self.batch.unwrap_or(1), 1, limits::TABLE_VALUES_IN_MEMORY),
            count("ode_steps", self.ode_steps.unwrap_or(1), 1, 64),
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
        let mut unused = self.clone();
        unused.take_settings();
        for (key, value) in serde_json::json!(unused).as_object().into_iter().flatten() {
            if !value.is_null() && key != "method" && key != "members" {
                bail!(at place, "this method has no use for `{key}`"; "leave it out, or choose its method");
            }
        }
        Ok(())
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
