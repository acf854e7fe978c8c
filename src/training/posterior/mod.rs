//! The samplers of the weights' posterior, behind one interface.

mod adam_mcmc;
mod langevin;
mod mala;
pub(super) mod settings;
#[cfg(test)]
mod tests;
mod variational;

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::losses::Loss;
use super::random::Random;
use settings::{Method, Posterior};

/// What a sampler moves on.
pub(super) struct Target<'a> {
    pub settings: &'a Posterior,
    pub loss: &'a mut dyn Loss,
    pub rows: &'a [usize],
    /// The number of steps taken so far.
    pub step: u64,
}

impl Target<'_> {
    /// Without replacement; all rows if there are no more than a batch.
    fn batch(&self, random: &mut Random) -> Vec<usize> {
        self.rows.sample(random, self.settings.batch()).copied().collect()
    }

    /// The mean loss of a batch, and its gradient.
    fn mean_and_gradient(
        &mut self,
        weights: &[f32],
        batch: &[usize],
        random: &mut Random,
    ) -> (f64, Vec<f32>) {
        let mut gradient = vec![0.0; weights.len()];
        (self.loss.mean(weights, batch, random, Some(&mut gradient)), gradient)
    }
}

pub(super) struct Step {
    /// `None` for a sampler that rejects nothing.
    pub accepted: Option<bool>,
    /// The mean over a batch, before the step.
    pub loss: f64,
}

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
    pub fn new(settings: &Posterior, size: usize) -> Option<Self> {
        Some(match settings.method {
            Method::AdamMcmc => Self::AdamMcmc(adam_mcmc::AdamMcmc::new(settings, size)),
            Method::Vib => Self::Variational(variational::Variational::new(size)),
            Method::Mala => Self::Mala(mala::Mala::default()),
            Method::Sgld => Self::Sgld,
            Method::Sghmc => Self::Sghmc { velocity: vec![0.0; size] },
            Method::Bootstrap => return None,
        })
    }

    pub fn step(&mut self, weights: &mut Vec<f32>, target: &mut Target, random: &mut Random) -> Step {
        match self {
            Self::AdamMcmc(sampler) => sampler.step(weights, target, random),
            Self::Variational(sampler) => sampler.step(weights, target, random),
            Self::Mala(sampler) => sampler.step(weights, target, random),
            Self::Sgld => langevin::cyclical_step(weights, target, random),
            Self::Sghmc { velocity } => langevin::hamiltonian_step(weights, velocity, target, random),
        }
    }

    pub fn member(&self, weights: &[f32], random: &mut Random) -> Vec<f32> {
        match self {
            Self::Variational(sampler) => sampler.draw(weights, random),
            _ => weights.to_vec(),
        }
    }
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

/// The Metropolis decision. A ratio that is not a number rejects.
fn accepts(log_ratio: f64, random: &mut Random) -> bool {
    rand::RngExt::random::<f64>(random).ln() < log_ratio
}
