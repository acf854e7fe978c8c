//! The fit from which a chain starts: flow matching, and then the likelihood itself.

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::adam::{Adam, cosine};
use super::checkpoint::Job;
use super::config::Config;
use super::dataset::Dataset;
use super::losses::{FlowLoss, Loss, LossKind};
use super::perceptron::Perceptron;
use super::random::{Purpose, Random, keyed};
use crate::base::error::{Result, bail};

const VALIDATIONS: u64 = 40;
/// More would only slow each validation.
const VALIDATED_ROWS: usize = 8192;
/// The states are standardised, so an untrained network has a loss of about two for each.
const DIVERGED: f64 = 1e6;
/// In nats. A classifier that validates this close to its best is kept in its place. The early weights are noisy,
/// and the best of them only fits the validation rows' own noise.
const CLASSIFIER_SLACK: f64 = 0.005;
/// Adam's first steps have full length whatever the gradient, which would undo the fit before it.
const WARM_UP_STEPS: f64 = 50.0;
/// The likelihood's gradient has long tails. It is cut to this many times its usual length.
const LONGEST_GRADIENT: f32 = 2.0;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Fit {
    pub steps: u64,
    weights: Vec<f32>,
    adam: Adam,
    /// The weights to go on with, and the lowest validation loss of flow matching.
    pub best: (Vec<f32>, f64),
    validations_since_best: u64,
    refinement_steps: u64,
    usual_gradient: f32,
    /// −ln p on the validation rows before and after the likelihood was fitted.
    pub refined_nll: Option<[f64; 2]>,
}

pub(super) struct Fitter<'a> {
    config: &'a Config,
    network: &'a Perceptron,
    data: &'a Dataset,
    number: usize,
    rows: Vec<usize>,
    loss: FlowLoss<'a>,
}

impl<'a> Fitter<'a> {
    /// With `resample`, it fits a bootstrap sample of the training rows.
    pub fn new(
        config: &'a Config,
        network: &'a Perceptron,
        data: &'a Dataset,
        number: usize,
        resample: bool,
    ) -> Self {
        let mut random = keyed(config.seed, Purpose::Bootstrap, number, 0);
        let row =
            |&row: &usize| if resample { data.training.choose(&mut random).copied() } else { Some(row) };
        let rows = data.training.iter().filter_map(row).collect();
        Self {
            config,
            network,
            data,
            number,
            rows,
            loss: FlowLoss::new(LossKind::FlowMatching, network, data),
        }
    }

    /// Fits a classifier, for which flow matching's steps are those of its own loss.
    pub fn of_classes(mut self) -> Self {
        self.loss.kind = LossKind::Classes;
        self
    }

    fn is_matched(&self, fit: &Fit) -> bool {
        fit.steps >= self.config.fit.steps || fit.validations_since_best >= self.config.fit.patience
    }

    fn gradient(&mut self, weights: &[f32], size: usize, random: &mut Random) -> (f64, Vec<f32>) {
        let batch: Vec<usize> = (0..size).filter_map(|_| self.rows.choose(random).copied()).collect();
        let mut gradient = vec![0.0; weights.len()];
        (self.loss.mean(weights, &batch, random, Some(&mut gradient)), gradient)
    }

    /// With the same noise every time, so that only the weights differ between validations.
    fn validate(&mut self, weights: &[f32]) -> f64 {
        let rows = &self.data.validation[..self.data.validation.len().min(VALIDATED_ROWS)];
        self.loss.mean(weights, rows, &mut keyed(self.config.seed, Purpose::Validation, 0, 0), None)
    }

    fn match_flow(&mut self, fit: &mut Fit) -> Result<()> {
        let settings = &self.config.fit;
        let mut random = keyed(self.config.seed, Purpose::Fit, self.number, fit.steps);
        let (mut worst, mut step) = self.gradient(&fit.weights, settings.batch, &mut random);
        fit.adam.step(&mut step, settings.rate * cosine(fit.steps, settings.steps));
        fit.weights.iter_mut().zip(step).for_each(|(weight, step)| *weight -= step);
        fit.steps += 1;
        if fit.steps.is_multiple_of(settings.steps.div_ceil(VALIDATIONS)) || fit.steps == settings.steps {
            let validated = self.validate(&fit.weights);
            worst += validated;
            fit.validations_since_best += 1;
            let slack = if matches!(self.loss.kind, LossKind::Classes) { CLASSIFIER_SLACK } else { 0.0 };
            if validated < fit.best.1 + slack {
                (fit.best, fit.validations_since_best) =
                    ((fit.weights.clone(), validated.min(fit.best.1)), 0);
            }
        }
        if !(0.0..DIVERGED).contains(&worst) {
            bail!(at settings.place, "the loss diverged: it is {worst:.3e} at step {} of the fit", fit.steps;
                "lower the fit's `rate` from {}, and give inputs with long tails a `transform`",
                    settings.rate);
        }
        Ok(())
    }

    fn refine(&mut self, fit: &mut Fit) -> Result<()> {
        let (settings, done) = (&self.config.fit.likelihood, fit.refinement_steps);
        if done == 0 {
            (fit.weights, fit.adam) = (fit.best.0.clone(), Adam::new(self.network.size, Adam::USUAL_BETAS));
        }
        self.loss.kind = LossKind::Likelihood(settings.ode_steps + (done % 2) as usize);
        let mut random = keyed(self.config.seed, Purpose::Refinement, self.number, done);
        let (loss, mut step) = self.gradient(&fit.weights, settings.batch, &mut random);
        let length = step.iter().map(|slope| slope * slope).sum::<f32>().sqrt();
        if !(loss.is_finite() && length.is_finite()) {
            bail!(at self.config.fit.place, "the loss diverged at step {done} of the likelihood's fit";
                "lower its `rate` from {}, or raise its `ode_steps`", settings.rate);
        }
        if done == 0 {
            fit.usual_gradient = length;
        }
        let kept = length.min(LONGEST_GRADIENT * fit.usual_gradient);
        fit.usual_gradient += 0.05 * (kept - fit.usual_gradient);
        step.iter_mut().for_each(|slope| *slope *= kept / length.max(f32::MIN_POSITIVE));
        let warm_up = ((done + 1) as f64 / WARM_UP_STEPS).min(1.0);
        fit.adam.step(&mut step, settings.rate * warm_up * cosine(done, settings.steps));
        fit.weights.iter_mut().zip(step).for_each(|(weight, step)| *weight -= step);
        fit.refinement_steps += 1;
        if fit.refinement_steps == settings.steps {
            // On a finer grid than it was fitted on, as runs will solve it.
            self.loss.kind = LossKind::Likelihood(2 * settings.ode_steps + 2);
            let [before, after] = [&fit.best.0, &fit.weights].map(|weights| self.validate(weights));
            if after < before {
                fit.best.0 = fit.weights.clone();
            }
            fit.refined_nll = Some([before, after.min(f64::MAX)]);
        }
        Ok(())
    }
}

impl Job for Fitter<'_> {
    type State = Fit;

    fn start(&self) -> Fit {
        let weights =
            self.network.initial_weights(&mut keyed(self.config.seed, Purpose::Weights, self.number, 0));
        Fit {
            steps: 0,
            adam: Adam::new(weights.len(), Adam::USUAL_BETAS),
            best: (weights.clone(), f64::MAX),
            weights,
            validations_since_best: 0,
            refinement_steps: 0,
            usual_gradient: 0.0,
            refined_nll: None,
        }
    }

    fn step(&mut self, fit: &mut Fit) -> Result<()> {
        if self.is_matched(fit) { self.refine(fit) } else { self.match_flow(fit) }
    }

    fn steps_left(&self, fit: &Fit) -> u64 {
        let settings = &self.config.fit;
        let matching = if self.is_matched(fit) { 0 } else { settings.steps - fit.steps };
        matching + settings.likelihood.steps.saturating_sub(fit.refinement_steps)
    }
}
