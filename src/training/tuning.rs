//! Tries posteriors, and each sampler's noise, on the validation rows' tag counts.

use serde::Serialize;

use super::chain::Diagnostics;
use super::posterior::settings::{AdamMcmcSettings, MalaSettings, SamplerSettings};
use super::posterior::written::Posterior;
use crate::base::error::{Error, Result};
use crate::base::yaml::Located;
use crate::calibration::counts::Counts;

/// From one noise to the next.
const FACTOR: f64 = 3.0;
/// Noises tried beside the default.
const MAX_RUNGS: usize = 4;

/// The members of one posterior.
#[derive(Default)]
pub(super) struct Sampled {
    pub members: Vec<Vec<f32>>,
    pub chains: Vec<Diagnostics>,
    pub counts: Counts,
}

#[derive(Serialize)]
pub(crate) struct Trial {
    pub posterior: Posterior,
    /// Of the validation counts, for each cell; the lowest is kept.
    pub deviance: Option<f64>,
    pub pull_width: Option<f64>,
    /// The share of those counts within one standard deviation.
    pub covered: Option<f64>,
    pub failure: Option<String>,
    pub kept: bool,
}

impl Posterior {
    /// With `factor` times its default noise, or `None` if the noise is given or there is none.
    fn widened(&self, factor: f64, rows: usize) -> Option<Self> {
        let mut widened = self.clone();
        let (knob, value) = match self.settings().sampler {
            SamplerSettings::AdamMcmc(AdamMcmcSettings { noise, .. })
            | SamplerSettings::Mala(MalaSettings { noise, .. }) => (&mut widened.noise, factor * noise),
            SamplerSettings::Vib(settings) => (&mut widened.kl_weight, factor * factor * settings.kl_weight),
            SamplerSettings::Sgld(_) | SamplerSettings::Sghmc(_) => {
                (&mut widened.inverse_temperature, rows as f64 / (factor * factor))
            }
            SamplerSettings::Bootstrap => return None,
        };
        knob.replace(format!("{value:.2e}").parse().unwrap_or(value)).is_none().then_some(widened)
    }
}

/// `sample` gives a posterior's members, or as the inner error why its chains failed.
pub(super) struct Tuner<F> {
    sample: F,
    trials: Vec<Trial>,
    /// The first counts decide which cells all trials are judged on.
    judge: Option<Counts>,
    best: Option<(usize, Sampled)>,
    failure: Option<Error>,
}

impl<F: FnMut(&Located<Posterior>) -> Result<Result<Sampled>>> Tuner<F> {
    pub fn new(sample: F) -> Self {
        Self { sample, trials: Vec::new(), judge: None, best: None, failure: None }
    }

    /// Gives the deviance, if there is one.
    fn attempt(&mut self, posterior: Located<Posterior>) -> Result<Option<f64>> {
        let sampled = (self.sample)(&posterior)?;
        let mut trial = Trial {
            posterior: posterior.value,
            deviance: None,
            pull_width: None,
            covered: None,
            failure: None,
            kept: false,
        };
        match sampled {
            Ok(sampled) => {
                let counts = &sampled.counts;
                trial.deviance = counts.deviance(self.judge.get_or_insert_with(|| counts.clone()));
                (trial.pull_width, trial.covered) = (counts.pull_width(), counts.covered());
                if self
                    .best
                    .as_ref()
                    .is_none_or(|(best, _)| is_better(trial.deviance, self.trials[*best].deviance))
                {
                    self.best = Some((self.trials.len(), sampled));
                }
            }
            Err(error) => {
                trial.failure = Some(error.cause().to_owned());
                self.failure.get_or_insert(error);
            }
        }
        let deviance = trial.deviance;
        self.trials.push(trial);
        Ok(deviance)
    }

    /// With `tune`, it goes on to wider bands while they do better, or else to narrower ones.
    /// The samplers move on `rows` rows.
    pub fn consider(&mut self, posterior: &Located<Posterior>, tune: bool, rows: usize) -> Result<()> {
        let rung = |factor: f64| {
            let value = posterior.widened(factor, rows).filter(|_| tune)?;
            Some(Located { value, place: posterior.place.clone() })
        };
        let mut lowest = self.attempt(rung(1.0).unwrap_or(posterior.clone()))?;
        for (step, mut factor) in [(FACTOR, 1.0), (FACTOR.recip(), 1.0)] {
            let start = lowest;
            for _ in 0..MAX_RUNGS {
                factor *= step;
                let Some(next) = rung(factor).filter(|_| lowest.is_some()) else { return Ok(()) };
                let deviance = self.attempt(next)?;
                if !is_better(deviance, lowest) {
                    break;
                }
                lowest = deviance;
            }
            if lowest != start {
                break;
            }
        }
        Ok(())
    }

    /// The best posterior's members and all trials, or the first failure if every one failed.
    pub fn finish(mut self) -> Result<(Sampled, Vec<Trial>)> {
        let (best, sampled) =
            self.best.ok_or_else(|| self.failure.unwrap_or_else(|| Error::new("no posterior was tried")))?;
        self.trials[best].kept = true;
        Ok((sampled, self.trials))
    }
}

fn is_better(deviance: Option<f64>, than: Option<f64>) -> bool {
    deviance.zip(than).is_some_and(|(deviance, than)| deviance < than)
}
