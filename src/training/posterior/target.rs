//! What all samplers share: the loss that they move on, and the Metropolis decision.

use rand::seq::IndexedRandom;

use super::settings::Settings;
use crate::training::losses::Loss;
use crate::training::random::Random;

/// What a sampler moves on.
pub(in crate::training) struct Target<'a> {
    pub settings: &'a Settings,
    pub loss: &'a mut dyn Loss,
    pub rows: &'a [usize],
    /// The number of steps taken so far.
    pub step: u64,
}

impl Target<'_> {
    /// Without replacement; all rows if there are no more than a batch.
    pub(super) fn batch(&self, random: &mut Random) -> Vec<usize> {
        self.rows.sample(random, self.settings.batch).copied().collect()
    }

    /// The mean loss of a batch, and its gradient.
    pub(super) fn mean_and_gradient(
        &mut self,
        weights: &[f32],
        batch: &[usize],
        random: &mut Random,
    ) -> (f64, Vec<f32>) {
        let mut gradient = vec![0.0; weights.len()];
        (self.loss.mean(weights, batch, random, Some(&mut gradient)), gradient)
    }
}

pub(in crate::training) struct Step {
    /// `None` for a sampler that rejects nothing.
    pub accepted: Option<bool>,
    /// The mean over a batch, before the step.
    pub loss: f64,
}

pub(super) fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

/// The Metropolis decision. A ratio that is not a number rejects.
pub(super) fn accepts(log_ratio: f64, random: &mut Random) -> bool {
    rand::RngExt::random::<f64>(random).ln() < log_ratio
}
