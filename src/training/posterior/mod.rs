//! The samplers of the weights' posterior, behind one interface.

mod adam_mcmc;
mod langevin;
mod mala;
pub(super) mod settings;
pub(super) mod target;
#[cfg(test)]
mod tests;
mod variational;
pub(super) mod written;

use serde::{Deserialize, Serialize};

use super::random::Random;
use crate::base::error::{Result, bail};
use settings::SamplerSettings;
use target::{Step, Target};

/// The state of a sampler, as checkpoints hold it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Sampler {
    AdamMcmc(adam_mcmc::AdamMcmc),
    Variational(variational::Variational),
    Mala(mala::Mala),
    Sgld,
    Sghmc { velocity: Vec<f32> },
}

impl Sampler {
    /// `None` for the bootstrap ensemble, whose members are the fits themselves.
    pub fn new(settings: SamplerSettings, size: usize) -> Option<Self> {
        Some(match settings {
            SamplerSettings::AdamMcmc(settings) => Self::AdamMcmc(adam_mcmc::AdamMcmc::new(settings, size)),
            SamplerSettings::Vib(_) => Self::Variational(variational::Variational::new(size)),
            SamplerSettings::Mala(_) => Self::Mala(mala::Mala::default()),
            SamplerSettings::Sgld(_) => Self::Sgld,
            SamplerSettings::Sghmc(_) => Self::Sghmc { velocity: vec![0.0; size] },
            SamplerSettings::Bootstrap => return None,
        })
    }

    pub fn step(&mut self, weights: &mut Vec<f32>, target: &mut Target, random: &mut Random) -> Result<Step> {
        use SamplerSettings::{AdamMcmc, Mala, Sghmc, Sgld, Vib};
        Ok(match (self, target.settings.sampler) {
            (Self::AdamMcmc(sampler), AdamMcmc(settings)) => sampler.step(settings, weights, target, random),
            (Self::Variational(sampler), Vib(settings)) => sampler.step(settings, weights, target, random),
            (Self::Mala(sampler), Mala(settings)) => sampler.step(settings, weights, target, random),
            (Self::Sgld, Sgld(settings)) => langevin::cyclical_step(settings, weights, target, random),
            (Self::Sghmc { velocity }, Sghmc(settings)) => {
                langevin::step(settings, weights, velocity, target, random)
            }
            _ => bail!("a checkpoint is from another sampler"; "delete the folder of checkpoints"),
        })
    }

    pub fn member(&self, weights: &[f32], random: &mut Random) -> Vec<f32> {
        match self {
            Self::Variational(sampler) => sampler.draw(weights, random),
            _ => weights.to_vec(),
        }
    }
}
