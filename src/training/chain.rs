//! One chain of a posterior's sampler, from a fit to its share of the members.

use serde::{Deserialize, Serialize};

use super::checkpoint::Job;
use super::dataset::Dataset;
use super::fit::Fit;
use super::losses::{FlowLoss, Loss, LossKind};
use super::perceptron::Perceptron;
use super::posterior::Sampler;
use super::posterior::settings::{SamplerSettings, Settings};
use super::posterior::target::Target;
use super::posterior::written::Posterior;
use super::random::{Purpose, keyed};
use crate::base::error::{Place, Result, bail};
use crate::base::yaml::Located;

/// A chain that accepts a smaller share of its steps has not sampled anything.
const MIN_ACCEPTANCE: f64 = 0.01;
/// Rows and Runge-Kutta steps of the validation likelihood.
const DIAGNOSED: (usize, usize) = (2048, 8);
/// A sampler that ends this much worse than its start, in nats for each output, has left the posterior.
const MAX_WORSENING: f64 = 1.0;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct State {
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
    /// −ln p on the validation rows before and after the likelihood was fitted. The better one is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refined_nll: Option<[f64; 2]>,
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
    settings: Settings,
    place: &'a Place,
    network: &'a Perceptron,
    data: &'a Dataset,
    fit: &'a Fit,
    number: usize,
    seed: u64,
    loss: FlowLoss<'a>,
}

impl Job for Chain<'_> {
    type State = State;

    fn start(&self) -> State {
        let weights = self.fit.best.0.clone();
        match Sampler::new(self.settings.sampler, self.network.size) {
            Some(sampler) => {
                let walk = Walk { sampler, weights, steps: 0, accepted: None, halves: Default::default() };
                State { walk: Some(walk), members: Vec::new() }
            }
            None => State { walk: None, members: vec![weights] },
        }
    }

    fn steps_left(&self, state: &State) -> u64 {
        state.walk.as_ref().map_or(0, |walk| self.steps().saturating_sub(walk.steps))
    }

    fn step(&mut self, state: &mut State) -> Result<()> {
        let (settings, steps) = (&self.settings, self.steps());
        let Some(walk) = &mut state.walk else { return Ok(()) };
        let mut target =
            Target { settings, loss: &mut self.loss, rows: &self.data.training, step: walk.steps };
        let mut random = keyed(self.seed, Purpose::Chain, self.number, walk.steps);
        let step = walk.sampler.step(&mut walk.weights, &mut target, &mut random)?;
        if !step.loss.is_finite() || walk.weights.iter().any(|weight| !weight.is_finite()) {
            bail!(at self.place, "the loss diverged at step {} of chain {}", walk.steps, self.number;
                "lower the posterior's `rate`");
        }
        walk.accepted = step.accepted.map(|accepted| walk.accepted.unwrap_or(0) + u64::from(accepted));
        if let Some(since) = walk.steps.checked_sub(settings.burn_in) {
            let sums = &mut walk.halves[usize::from(2 * since >= steps - settings.burn_in)];
            *sums = [sums[0] + 1.0, sums[1] + step.loss, sums[2] + step.loss * step.loss];
            if (since + 1).is_multiple_of(settings.gap) {
                state.members.push(walk.sampler.member(&walk.weights, &mut random));
            }
        }
        walk.steps += 1;
        Ok(())
    }
}

impl<'a> Chain<'a> {
    pub fn new(
        posterior: &'a Located<Posterior>,
        network: &'a Perceptron,
        data: &'a Dataset,
        fit: &'a Fit,
        number: usize,
        seed: u64,
    ) -> Self {
        let (settings, place) = (posterior.settings(), &posterior.place);
        let kind = match settings.sampler {
            SamplerSettings::Vib(_) => LossKind::FlowMatching,
            _ => LossKind::Likelihood(settings.ode_steps),
        };
        Self { settings, place, network, data, fit, number, seed, loss: FlowLoss::new(kind, network, data) }
    }

    fn members(&self) -> usize {
        (self.settings.members - self.number).div_ceil(self.settings.chains)
    }

    fn steps(&self) -> u64 {
        self.settings.burn_in + self.settings.gap * self.members() as u64
    }

    /// For a chain that is done. It is an error if the chain has not moved, or has run away.
    pub fn diagnose(&self, state: &State) -> Result<Diagnostics> {
        let (settings, fitted, last) = (&self.settings, &self.fit.best.0, &state.members[self.members() - 1]);
        let rows = &self.data.validation[..self.data.validation.len().min(DIAGNOSED.0)];
        let mut likelihood = FlowLoss::new(LossKind::Likelihood(DIAGNOSED.1), self.network, self.data);
        let validation_nll = [fitted, last]
            .map(|weights| likelihood.mean(weights, rows, &mut keyed(0, Purpose::Validation, 0, 0), None));
        let distance = fitted.iter().zip(last).map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>().sqrt();
        let acceptance = state.walk.as_ref().and_then(|walk| Some(walk.accepted? as f64 / walk.steps as f64));
        let repeats = state.members.windows(2).any(|pair| pair[0] == pair[1]);
        if state.walk.is_some()
            && (distance == 0.0 || repeats || acceptance.is_some_and(|share| share < MIN_ACCEPTANCE))
        {
            bail!(at self.place, "chain {} does not move: it accepted {:.1}% of its steps, and went {distance:.1e}",
                self.number, 100.0 * acceptance.unwrap_or(1.0);
                "if few are accepted, lower `noise`, `rate` or `inverse_temperature`; otherwise raise `rate` or `gap`");
        }
        if !(f64::MIN..MAX_WORSENING * self.data.states.ncols() as f64)
            .contains(&(validation_nll[1] - validation_nll[0]))
        {
            bail!(at self.place, "the loss diverged in chain {}: on the validation rows it went from {:.3} to {:.3}",
                self.number, validation_nll[0], validation_nll[1];
                "lower the posterior's `rate`, `noise` or `kl_weight`");
        }
        let loss_drift = state.walk.as_ref().map(|walk| {
            let [first, second] = walk.halves.map(|[count, sum, squares]| {
                (sum / count, (squares / count - (sum / count).powi(2)) / (count - 1.0))
            });
            (second.0 - first.0) / (first.1 + second.1).sqrt()
        });
        let loss_drift = loss_drift
            .filter(|drift| drift.is_finite() && !matches!(settings.sampler, SamplerSettings::Vib(_)));
        Ok(Diagnostics {
            fit_steps: self.fit.steps,
            fit_loss: self.fit.best.1,
            refined_nll: self.fit.refined_nll,
            validation_nll,
            acceptance,
            distance,
            loss_drift,
        })
    }
}
