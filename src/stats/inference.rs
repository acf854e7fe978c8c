//! What a model says about its signal: CLs, upper limits, the best fit and its significance.

use schemars::JsonSchema;
use serde::Serialize;

use super::asymptotics;
use super::fit::Fitter;
use super::likelihood::RATE_FLOOR;
use super::minimiser::Minimum;
use super::model::Model;
pub(crate) use super::toys::Toys;
use super::upper_limit::{self, LEVEL};
use crate::base::error::Result;

/// A signal this many times all events in the model, and still not excluded, has no limit.
const LARGEST_SIGNAL: f64 = 1e5;
/// With less background than this where the sensitivity lies, asymptotic limits are too strong.
const FEW_EVENTS: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Ok,
    /// The numbers are asymptotic, and there is too little background for that.
    FewEvents,
    /// No bin has any signal.
    NoSignal,
    /// The signal is too uncertain: some limit is not reached at any strength, and is null.
    NoFiniteLimit,
}

/// Lists of five are for background fluctuations from −2σ to +2σ, and rise.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Limits {
    pub status: Status,
    /// For each hypothesis; null if the asymptotic formulae were used.
    pub toys: Option<u64>,
    /// At μ = 1.
    pub cls_obs: f64,
    pub cls_exp: [f64; 5],
    /// Whether μ = 1 is excluded at 95% confidence.
    pub excluded: bool,
    /// The 95% upper limits on μ.
    pub mu_up_obs: Option<f64>,
    pub mu_up_exp: [Option<f64>; 5],
    /// The best fit, which is never negative.
    pub mu_hat: f64,
    /// Of the excess, in σ, asymptotically. Null if events were seen where no background can be.
    pub significance: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Curve {
    Observed,
    /// From 0 to 4, with the median at 2.
    Expected(usize),
}

pub(crate) const MEDIAN: Curve = Curve::Expected(2);

pub(crate) struct Inference<'a> {
    observed: Fitter<'a>,
    best: Minimum,
    background_only: Minimum,
    /// The data that the background-only fit predicts, and the best fit to those.
    asimov: (Fitter<'a>, Minimum),
    /// In each bin at μ = 1, after the background-only fit.
    signal: Vec<f64>,
    toys: Option<Toys>,
    /// CLs at each μ so far. Limits on the expected curves do not need the observed one.
    evaluated: Vec<(f64, Option<f64>, [f64; 5])>,
}

impl<'a> Inference<'a> {
    pub fn new(model: &'a Model, toys: Option<Toys>) -> Result<Self> {
        let observed = Fitter { model, data: model.observed.clone() };
        let background_only = observed.fit(Some(0.0), &model.start())?;
        let free = observed.fit(None, &background_only.point)?;
        let best = if free.value < background_only.value { free } else { background_only.clone() };
        let fitter = Fitter { model, data: model.asimov(&background_only.point) };
        let asimov_best = fitter.fit(Some(0.0), &background_only.point)?;
        let signal = model.signal(&background_only.point);
        Ok(Self {
            observed,
            best,
            background_only,
            asimov: (fitter, asimov_best),
            signal,
            toys,
            evaluated: Vec::new(),
        })
    }

    /// The model with `factor` times the events and the same relative uncertainties. It observes what
    /// the fit without signal predicts.
    pub fn projected(&self, factor: f64) -> Model {
        let mut model = self.observed.model.clone();
        for term in model.bins.iter_mut().flatten() {
            term.nominal *= factor;
            term.shifts.iter_mut().for_each(|shift| {
                (shift.slope, shift.asymmetry) = (factor * shift.slope, factor * shift.asymmetry)
            });
        }
        Model { observed: model.asimov(&self.background_only.point), ..model }
    }

    /// The background in each bin, after the fit without signal.
    fn fitted_background(&self) -> &[f64] {
        &self.asimov.0.data.counts
    }

    fn has_signal(&self) -> bool {
        self.signal.iter().any(|&events| events > 0.0)
    }

    fn evaluate(&mut self, mu: f64, with_observed: bool) -> Result<(Option<f64>, [f64; 5])> {
        let (observed, expected) = if !self.has_signal() {
            (Some(1.0), [1.0; 5])
        } else if let Some(toys) = self.toys {
            let (q, truth) =
                (self.observed.q_tilde(mu, &mut self.best)?, self.observed.fit(Some(mu), &self.best.point)?);
            let (observed, expected) =
                toys.cls(self.observed.model, mu, q, [&truth.point, &self.background_only.point])?;
            (Some(observed), expected)
        } else {
            let q_asimov = self.asimov.0.q_tilde(mu, &mut self.asimov.1)?;
            let q = with_observed.then(|| self.observed.q_tilde(mu, &mut self.best)).transpose()?;
            (q.map(|q| asymptotics::observed(q, q_asimov)), asymptotics::expected(q_asimov))
        };
        self.evaluated.push((mu, observed, expected));
        Ok((observed, expected))
    }

    /// `None` if no signal strength is excluded.
    pub fn upper_limit(&mut self, curve: Curve) -> Result<Option<f64>> {
        if !self.has_signal() {
            return Ok(None);
        }
        let pick = |observed: Option<f64>, expected: [f64; 5]| {
            if let Curve::Expected(band) = curve { Some(expected[band]) } else { observed }
        };
        let known: Vec<_> = self
            .evaluated
            .iter()
            .filter_map(|&(mu, observed, expected)| Some((mu, pick(observed, expected)?)))
            .collect();
        let events: f64 = self.fitted_background().iter().chain(&self.observed.data.counts).sum();
        let largest =
            LARGEST_SIGNAL * (events + 10.0) / self.signal.iter().map(|events| events.max(0.0)).sum::<f64>();
        upper_limit::search(&known, largest, if self.toys.is_some() { 0.05 } else { 1e-4 }, |mu| {
            self.evaluate(mu, curve == Curve::Observed)
                .map(|(observed, expected)| pick(observed, expected).unwrap_or(1.0))
        })
    }

    /// The background of the bins, averaged by what each adds to the sensitivity at `mu`.
    fn typical_background(&self, mu: f64) -> f64 {
        let bins = self.signal.iter().zip(self.fitted_background()).map(|(signal, &background)| {
            let signal = mu * signal.max(0.0);
            (signal * signal / (signal + 2.0 * background + RATE_FLOOR), background)
        });
        let (weights, logarithms) = bins.fold((0.0, 0.0), |(weights, sum), (weight, background)| {
            (weights + weight, sum + weight * background.ln_1p())
        });
        (logarithms / weights).exp_m1()
    }

    /// The best fit of μ, and the significance of its excess over zero.
    pub fn discovery(&self) -> (f64, Option<f64>) {
        let mut bins = self.fitted_background().iter().zip(&self.observed.data.counts);
        let impossible = bins.any(|(&background, &count)| background < RATE_FLOOR && count > 0.0);
        let significance = (2.0 * (self.background_only.value - self.best.value)).max(0.0).sqrt();
        (self.best.point[self.observed.model.poi], (!impossible).then_some(significance))
    }

    /// CLs at μ = 1, and if asked the upper limits.
    pub fn limits(&mut self, with_upper_limits: bool) -> Result<Limits> {
        let (cls_obs, cls_exp) = self.evaluate(1.0, true)?;
        let (mut mu_up_obs, mut mu_up_exp) = (None, [None; 5]);
        if with_upper_limits {
            for band in [2, 1, 3, 0, 4] {
                mu_up_exp[band] = self.upper_limit(Curve::Expected(band))?;
            }
            mu_up_obs = self.upper_limit(Curve::Observed)?;
        }
        let status = match mu_up_exp.contains(&None) || mu_up_obs.is_none() {
            _ if !self.has_signal() => Status::NoSignal,
            true if with_upper_limits => Status::NoFiniteLimit,
            _ if self.toys.is_none() && self.typical_background(mu_up_exp[2].unwrap_or(1.0)) < FEW_EVENTS => {
                Status::FewEvents
            }
            _ => Status::Ok,
        };
        let ((mu_hat, significance), cls_obs) = (self.discovery(), cls_obs.unwrap_or(1.0));
        let toys = self.toys.map(|toys| toys.count);
        Ok(Limits {
            status,
            toys,
            cls_obs,
            cls_exp,
            excluded: cls_obs < LEVEL,
            mu_up_obs,
            mu_up_exp,
            mu_hat,
            significance,
        })
    }
}

impl Status {
    /// What a user should be told.
    pub fn advice(self) -> Option<&'static str> {
        match self {
            Self::Ok => None,
            Self::FewEvents => Some(
                "the sensitive bins expect few background events, where asymptotic limits can be too strong by half; use --toys 10000",
            ),
            Self::NoSignal => Some("no signal reaches the fitted bins, so there is no limit"),
            Self::NoFiniteLimit => Some(
                "the signal is too uncertain for every limit to be finite; generate more events, or use wider bins",
            ),
        }
    }
}
