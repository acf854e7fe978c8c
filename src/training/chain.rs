//! One chain from its first random weights to its members, in steps that a checkpoint can fall between.

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::config::{Config, Method};
use super::dataset::Dataset;
use super::fit::Fit;
use super::losses::{FlowLoss, Kind, Loss};
use super::perceptron::Perceptron;
use super::posterior::{Sampler, Target};
use super::random::{Purpose, keyed};
use crate::base::error::{Result, bail};

/// A chain that accepts a smaller share of its steps has not sampled anything.
const MIN_ACCEPTANCE: f64 = 0.01;
/// Rows and Runge-Kutta steps of the validation likelihood.
const DIAGNOSED: (usize, usize) = (2048, 8);
/// A sampler that ends this much worse than its start, in nats for each output, has left the posterior.
const MAX_WORSENING: f64 = 1.0;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct State {
    fit: Fit,
    walk: Option<Walk>,
    pub members: Vec<Vec<f32>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Walk {
    sampler: Sampler,
    weights: Vec<f32>,
    steps: u64,
    accepted: Option<u64>,
    /// For each half of the steps after burn-in: their number, and the sums of their losses and squared losses.
    halves: [[f64; 3]; 2],
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Diagnostics {
    pub fit_steps: u64,
    /// Flow matching, on the validation rows.
    pub fit_loss: f64,
    /// −ln p of the standardised outputs on the validation rows, after the fit and for the last member.
    pub validation_nll: [f64; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub acceptance: Option<f64>,
    /// The distance in weight space from the fit to the last member.
    pub distance: f64,
    /// The change in batch loss between the two halves of the chain, in standard errors (Geweke's score).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loss_drift: Option<f64>,
}

pub(super) struct Chain<'a> {
    config: &'a Config,
    network: &'a Perceptron,
    data: &'a Dataset,
    number: usize,
    /// The rows of its fit.
    resampled: Vec<usize>,
    matching: FlowLoss<'a>,
    likelihood: FlowLoss<'a>,
}

impl<'a> Chain<'a> {
    pub fn new(config: &'a Config, network: &'a Perceptron, data: &'a Dataset, number: usize) -> Self {
        // A short chain only jitters around its start, so several must start from different fits.
        let mut random = keyed(config.seed, Purpose::Bootstrap, number, 0);
        let resample = |&row: &usize| {
            if config.posterior.chains() > 1 { data.training.choose(&mut random).copied() } else { Some(row) }
        };
        let [matching, likelihood] = [Kind::FlowMatching, Kind::Likelihood(config.posterior.ode_steps())]
            .map(|kind| FlowLoss::new(kind, network, data));
        Self {
            config,
            network,
            data,
            number,
            resampled: data.training.iter().filter_map(resample).collect(),
            matching,
            likelihood,
        }
    }

    pub fn start(&self) -> State {
        let weights =
            self.network.initial_weights(&mut keyed(self.config.seed, Purpose::Weights, self.number, 0));
        State { fit: Fit::new(weights), walk: None, members: Vec::new() }
    }

    fn members(&self) -> usize {
        (self.config.posterior.members() - self.number).div_ceil(self.config.posterior.chains())
    }

    fn walk_steps(&self) -> u64 {
        let posterior = &self.config.posterior;
        if posterior.method == Method::Bootstrap {
            0
        } else {
            posterior.burn_in() + posterior.gap() * self.members() as u64
        }
    }

    /// The work done by `state`, or in all, in rows passed through the network. It drives the progress bar.
    pub fn work(&self, state: Option<&State>) -> u64 {
        let (fit, posterior) = (&self.config.fit, &self.config.posterior);
        let fitted =
            state.filter(|state| !state.fit.is_done(self.config)).map_or(fit.steps, |state| state.fit.steps);
        let walked =
            state.map_or(self.walk_steps(), |state| state.walk.as_ref().map_or(0, |walk| walk.steps));
        let passes = if posterior.method == Method::Vib {
            1
        } else {
            4 * posterior.ode_steps() * (1 + self.data.outputs.len())
        };
        (fitted * fit.batch as u64).saturating_add(
            walked.saturating_mul((posterior.batch().min(self.data.training.len()) * passes) as u64),
        )
    }

    pub fn is_done(&self, state: &State) -> bool {
        state.members.len() == self.members()
    }

    pub fn step(&mut self, state: &mut State) -> Result<()> {
        let (config, settings, steps) = (self.config, &self.config.posterior, self.walk_steps());
        if !state.fit.is_done(config) {
            return state.fit.step(
                config,
                self.number,
                &mut self.matching,
                [&self.resampled, &self.data.validation],
            );
        }
        let start = |sampler| Walk {
            sampler,
            weights: state.fit.best.0.clone(),
            steps: 0,
            accepted: None,
            halves: Default::default(),
        };
        state.walk = state.walk.take().or_else(|| Sampler::new(settings, self.network.size).map(start));
        let Some(walk) = &mut state.walk else {
            state.members.push(state.fit.best.0.clone());
            return Ok(());
        };
        let loss = if settings.method == Method::Vib { &mut self.matching } else { &mut self.likelihood };
        let mut target = Target { settings, loss, rows: &self.data.training, step: walk.steps };
        let mut random = keyed(config.seed, Purpose::Chain, self.number, walk.steps);
        let step = walk.sampler.step(&mut walk.weights, &mut target, &mut random);
        if !step.loss.is_finite() || walk.weights.iter().any(|weight| !weight.is_finite()) {
            bail!(at settings.place, "the loss diverged at step {} of chain {}", walk.steps, self.number;
                "lower the posterior's `rate`");
        }
        walk.accepted = step.accepted.map(|accepted| walk.accepted.unwrap_or(0) + u64::from(accepted));
        if let Some(since) = walk.steps.checked_sub(settings.burn_in()) {
            let sums = &mut walk.halves[usize::from(2 * since >= steps - settings.burn_in())];
            *sums = [sums[0] + 1.0, sums[1] + step.loss, sums[2] + step.loss * step.loss];
            if (since + 1).is_multiple_of(settings.gap()) {
                state.members.push(walk.sampler.member(&walk.weights, &mut random));
            }
        }
        walk.steps += 1;
        Ok(())
    }

    /// For a chain that is done. It is an error if the chain has not moved, or has run away.
    pub fn diagnose(&self, state: &State) -> Result<Diagnostics> {
        let (settings, fitted, last) =
            (&self.config.posterior, &state.fit.best.0, &state.members[self.members() - 1]);
        let rows = &self.data.validation[..self.data.validation.len().min(DIAGNOSED.0)];
        let mut likelihood = FlowLoss::new(Kind::Likelihood(DIAGNOSED.1), self.network, self.data);
        let validation_nll = [fitted, last]
            .map(|weights| likelihood.mean(weights, rows, &mut keyed(0, Purpose::Validation, 0, 0), None));
        let distance = fitted.iter().zip(last).map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>().sqrt();
        let acceptance = state.walk.as_ref().and_then(|walk| Some(walk.accepted? as f64 / walk.steps as f64));
        let repeats = state.members.windows(2).any(|pair| pair[0] == pair[1]);
        if state.walk.is_some()
            && (distance == 0.0 || repeats || acceptance.is_some_and(|share| share < MIN_ACCEPTANCE))
        {
            bail!(at settings.place, "chain {} does not move: it accepted {:.1}% of its steps, and went {distance:.1e}",
                self.number, 100.0 * acceptance.unwrap_or(1.0);
                "if few are accepted, lower `noise`, `rate` or `inverse_temperature`; otherwise raise `rate` or `gap`");
        }
        if !(f64::MIN..MAX_WORSENING * self.data.outputs.len() as f64)
            .contains(&(validation_nll[1] - validation_nll[0]))
        {
            bail!(at settings.place, "the loss diverged in chain {}: on the validation rows it went from {:.3} to {:.3}",
                self.number, validation_nll[0], validation_nll[1];
                "lower the posterior's `rate`, `noise` or `kl_weight`");
        }
        let loss_drift = state.walk.as_ref().map(|walk| {
            let [first, second] = walk.halves.map(|[count, sum, squares]| {
                (sum / count, (squares / count - (sum / count).powi(2)) / (count - 1.0))
            });
            (second.0 - first.0) / (first.1 + second.1).sqrt()
        });
        let loss_drift = loss_drift.filter(|drift| drift.is_finite() && settings.method != Method::Vib);
        Ok(Diagnostics {
            fit_steps: state.fit.steps,
            fit_loss: state.fit.best.1,
            validation_nll,
            acceptance,
            distance,
            loss_drift,
        })
    }
}
