//! The flow-matching fit from which a chain starts.

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::adam::{Adam, cosine};
use super::config::Config;
use super::losses::Loss;
use super::random::{Purpose, keyed};
use crate::base::error::{Result, bail};

const VALIDATIONS: u64 = 40;
/// The states are standardised, so an untrained network has a loss of about two for each.
const DIVERGED: f64 = 1e6;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Fit {
    pub steps: u64,
    weights: Vec<f32>,
    adam: Adam,
    /// The weights with the lowest validation loss, and that loss.
    pub best: (Vec<f32>, f64),
    validations_since_best: u64,
}

impl Fit {
    pub fn new(weights: Vec<f32>) -> Self {
        Self {
            steps: 0,
            adam: Adam::new(weights.len(), Adam::USUAL_BETAS),
            best: (weights.clone(), f64::MAX),
            weights,
            validations_since_best: 0,
        }
    }

    pub fn is_done(&self, config: &Config) -> bool {
        self.steps >= config.fit.steps || self.validations_since_best >= config.fit.patience
    }

    /// `rows` are those to fit, and those to validate on.
    pub fn step(
        &mut self,
        config: &Config,
        chain: usize,
        loss: &mut impl Loss,
        rows: [&[usize]; 2],
    ) -> Result<()> {
        let (settings, mut random) = (&config.fit, keyed(config.seed, Purpose::Fit, chain, self.steps));
        let batch: Vec<usize> =
            (0..settings.batch).filter_map(|_| rows[0].choose(&mut random).copied()).collect();
        let mut step = vec![0.0; self.weights.len()];
        let mut worst = loss.mean(&self.weights, &batch, &mut random, Some(&mut step));
        self.adam.step(&mut step, settings.rate * cosine(self.steps, settings.steps));
        self.weights.iter_mut().zip(step).for_each(|(weight, step)| *weight -= step);
        self.steps += 1;
        if self.steps.is_multiple_of(settings.steps.div_ceil(VALIDATIONS)) || self.steps == settings.steps {
            // The same noise every time, so that only the weights differ between validations.
            let validated =
                loss.mean(&self.weights, rows[1], &mut keyed(config.seed, Purpose::Validation, 0, 0), None);
            worst += validated;
            self.validations_since_best += 1;
            if validated < self.best.1 {
                (self.best, self.validations_since_best) = ((self.weights.clone(), validated), 0);
            }
        }
        if !(0.0..DIVERGED).contains(&worst) {
            bail!(at settings.place, "the loss diverged: it is {worst:.3e} at step {} of the fit", self.steps;
                "lower the fit's `rate` from {}, and give inputs with long tails a `transform`",
                    settings.rate);
        }
        Ok(())
    }
}
