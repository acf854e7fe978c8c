//! Corrected stochastic MALA (Bieringer, Kasieczka, Steffen and Trabs, arXiv:2310.09335).
//!
//! The chain's state is the weights and a batch Z, which each row enters with probability ρ. Its risk is
//! R = Σ_Z ℓ / n + ζ |Z| ln(ρ) / λ. With ζ = 1 the weights follow Π (exp(−λℓ/n) + 1 − ρ) exactly.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::settings::{Correction, MalaSettings};
use super::target::{Step, Target, accepts, dot};
use crate::training::random::{Random, normal};

/// Steps between retunings of ζ, and rejections before a restart.
const PERIOD: u64 = 100;

/// The loss at some weights on one batch, and the gradient of R.
#[derive(Clone, Serialize, Deserialize)]
struct Evaluation {
    sum: f64,
    rows: f64,
    gradient: Vec<f32>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::training) struct Mala {
    current: Option<Evaluation>,
    /// What the correction takes off for each row of the batch, in units of ℓ.
    offset: f64,
    rejections: u64,
}

impl Mala {
    pub(super) fn step(
        &mut self,
        settings: MalaSettings,
        weights: &mut Vec<f32>,
        target: &mut Target,
        random: &mut Random,
    ) -> Step {
        let (batch, rows) = (target.settings.batch as f64, target.rows.len() as f64);
        let (share, correction) = ((batch / rows).min(1.0), settings.correction);
        let (usual, divisor) =
            if correction == Correction::None { (batch, rows * share) } else { (rows * (2.0 - share), rows) };
        let inverse_temperature = settings.inverse_temperature.unwrap_or(usual);
        let noise = settings.noise / (weights.len() as f64).sqrt();
        let rate = settings.rate.unwrap_or(inverse_temperature * noise * noise / 2.0) as f32;
        let step = target.step;
        let mut evaluate = |weights: &[f32], random: &mut Random| {
            let batch: Vec<usize> =
                target.rows.iter().copied().filter(|_| random.random_bool(share)).collect();
            let mut gradient = vec![0.0; weights.len()];
            let sum = target.loss.sum(weights, &batch, random, Some(&mut gradient));
            gradient.iter_mut().for_each(|slope| *slope /= divisor as f32);
            Evaluation { sum, rows: batch.len() as f64, gradient }
        };

        // A lucky batch can hold the chain for ever, so the tuned form starts afresh from a new one.
        let is_stuck =
            correction == Correction::Tuned && self.rejections > 0 && self.rejections.is_multiple_of(PERIOD);
        let current = self.current.take().filter(|_| !is_stuck).unwrap_or_else(|| evaluate(weights, random));
        let loss = current.sum / current.rows.max(1.0);
        self.offset = match correction {
            Correction::Tuned if step.is_multiple_of(PERIOD) => loss,
            Correction::Tuned => self.offset,
            Correction::Exact => -share.ln() * rows / inverse_temperature,
            Correction::None => 0.0,
        };
        let forward: Vec<f32> = weights.iter().map(|_| noise as f32 * normal(random)).collect();
        let proposal: Vec<f32> = weights
            .iter()
            .zip(&current.gradient)
            .zip(&forward)
            .map(|((weight, slope), noise)| weight - rate * slope + noise)
            .collect();
        let proposed = evaluate(&proposal, random);
        let backward: Vec<f32> = current
            .gradient
            .iter()
            .zip(&proposed.gradient)
            .zip(&forward)
            .map(|((a, b), noise)| rate * (a + b) - noise)
            .collect();
        let risk = |batch: &Evaluation| (batch.sum - self.offset * batch.rows) / divisor;
        let reversal = (dot(&forward, &forward) - dot(&backward, &backward)) / (2.0 * noise * noise);
        let accepted = accepts(inverse_temperature * (risk(&current) - risk(&proposed)) + reversal, random);
        self.rejections = if accepted { 0 } else { self.rejections + 1 };
        self.current = Some(if accepted { proposed } else { current });
        if accepted {
            *weights = proposal;
        }
        Step { accepted: Some(accepted), loss }
    }
}
