//! Variational inference (VIB): an independent Gaussian q for each weight, and a standard normal prior.

use serde::{Deserialize, Serialize};

use super::settings::VibSettings;
use super::target::{Step, Target};
use crate::training::adam::{Adam, cosine};
use crate::training::random::{Random, normal};

const FIRST_LOG_WIDTH: f32 = -6.0;
/// The widths start far from their optimum, and the means at theirs.
const WIDTH_RATE_FACTOR: f32 = 20.0;

/// The chain's weights are the means.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::training) struct Variational {
    pub(super) log_widths: Vec<f32>,
    adam: Adam,
}

impl Variational {
    pub(super) fn new(size: usize) -> Self {
        Self { log_widths: vec![FIRST_LOG_WIDTH; size], adam: Adam::new(2 * size, Adam::USUAL_BETAS) }
    }

    pub(super) fn draw(&self, means: &[f32], random: &mut Random) -> Vec<f32> {
        means
            .iter()
            .zip(&self.log_widths)
            .map(|(mean, log_width)| mean + log_width.exp() * normal(random))
            .collect()
    }

    /// The batch loss at one draw plus k · KL / rows, and its gradient by the means and then the log widths.
    pub(super) fn objective(
        &self,
        kl_weight: f64,
        means: &[f32],
        target: &mut Target,
        random: &mut Random,
    ) -> (f64, Vec<f32>) {
        let drawn = self.draw(means, random);
        let (mut value, mut gradient) = target.mean_and_gradient(&drawn, &target.batch(random), random);
        let factor = (kl_weight / target.rows.len() as f64) as f32;
        for (index, (mean, log_width)) in means.iter().zip(&self.log_widths).enumerate() {
            let variance = (2.0 * log_width).exp();
            value += f64::from(factor * (0.5 * (variance + mean * mean - 1.0) - log_width));
            gradient.push(gradient[index] * (drawn[index] - mean) + factor * (variance - 1.0));
            gradient[index] += factor * mean;
        }
        (value, gradient)
    }

    pub(super) fn step(
        &mut self,
        settings: VibSettings,
        means: &mut [f32],
        target: &mut Target,
        random: &mut Random,
    ) -> Step {
        let (loss, mut step) = self.objective(settings.kl_weight, means, target, random);
        let burn_in = target.settings.burn_in.max(1);
        self.adam.step(&mut step, settings.rate * cosine(target.step.min(burn_in), burn_in));
        means.iter_mut().zip(&step).for_each(|(mean, step)| *mean -= step);
        self.log_widths
            .iter_mut()
            .zip(&step[means.len()..])
            .for_each(|(log_width, step)| *log_width -= WIDTH_RATE_FACTOR * step);
        Step { accepted: None, loss }
    }
}
