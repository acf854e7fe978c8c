//! AdamMCMC (Bieringer, Kasieczka, Steffen and Trabs, arXiv:2312.14027).
//!
//! It proposes Adam's step u plus noise of covariance Σ = σ²I + σ_Δ² u uᵀ. The same u serves the way
//! back, so the determinants cancel; that neglects how u depends on the weights.

use serde::{Deserialize, Serialize};

use super::settings::AdamMcmcSettings;
use super::target::{Step, Target, accepts, dot};
use crate::training::adam::Adam;
use crate::training::random::{Random, normal};

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::training) struct AdamMcmc {
    adam: Adam,
}

impl AdamMcmc {
    pub(super) fn new(settings: AdamMcmcSettings, size: usize) -> Self {
        Self { adam: Adam::new(size, settings.betas) }
    }

    pub(super) fn step(
        &mut self,
        settings: AdamMcmcSettings,
        weights: &mut Vec<f32>,
        target: &mut Target,
        random: &mut Random,
    ) -> Step {
        let size = weights.len() as f64;
        let sigma = settings.noise / size.sqrt();
        let directed = settings.directed_noise.unwrap_or(size / 100.0) / size.sqrt();
        let batch = target.batch(random);
        let (loss, mut drift) = target.mean_and_gradient(weights, &batch, random);
        self.adam.step(&mut drift, settings.rate);

        let along = directed as f32 * normal(random);
        let noise: Vec<f32> = drift.iter().map(|u| sigma as f32 * normal(random) + along * u).collect();
        let proposal: Vec<f32> =
            weights.iter().zip(&drift).zip(&noise).map(|((weight, u), noise)| weight - u + noise).collect();
        // The way back needs the noise 2u − ξ in place of ξ, and u is an eigenvector of Σ.
        let length2 = dot(&drift, &drift);
        let reversal =
            2.0 * (dot(&drift, &noise) - length2) / (sigma * sigma + directed * directed * length2);
        let change = target.loss.mean(&proposal, &batch, random, None) - loss;
        let accepted = accepts(reversal - settings.inverse_temperature * change, random);
        if accepted {
            *weights = proposal;
        }
        Step { accepted: Some(accepted), loss }
    }
}
