//! What a model says about its signal: CLs, upper limits, the best fit and its significance.

use serde::Serialize;

use super::asymptotics;
use super::fit::{Fitter, RULED_OUT};
use super::likelihood::RATE_FLOOR;
use super::minimiser::Minimum;
use super::model::StatisticalModel;
use super::soundness::{self, Sensitivity};
pub(crate) use super::toys::Toys;
use super::upper_limit;
pub(crate) use super::upper_limit::LEVEL;
use crate::base::error::{Result, bail};

/// A signal this many times all events in the model, and still not excluded, has no limit.
const LARGEST_SIGNAL: f64 = 1e5;
/// From a signal of this many standard deviations on, a fit may fail for lack of digits while it cancels a very uncertain signal.
const HUGE_SIGNAL: f64 = 1e2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Ok,
    /// The numbers are asymptotic, and there is too little background for that.
    FewEvents,
    /// No bin has any signal.
    NoSignal,
    /// The signal is too uncertain: some limit is not reached at any strength, and is null.
    NoFiniteLimit,
    /// The numbers rest on too few simulated events or toys, or on a parameter's bound. The warnings say which.
    Doubtful,
}

/// Lists of five are for background fluctuations from −2σ to +2σ, and rise. What needs data is null for a card
/// without observed counts.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Limits {
    pub status: Status,
    /// For each hypothesis; null if the asymptotic formulae were used.
    pub toys: Option<u64>,
    /// At μ = 1.
    pub cls_obs: Option<f64>,
    pub cls_exp: [f64; 5],
    /// Whether μ = 1 is excluded at 95% confidence.
    pub excluded: Option<bool>,
    /// The 95% upper limits on μ.
    pub mu_up_obs: Option<f64>,
    pub mu_up_exp: [Option<f64>; 5],
    /// The best fit, which is never negative.
    pub mu_hat: Option<f64>,
    /// Of the excess, in σ, asymptotically. Null if events were seen where no background can be.
    pub significance: Option<f64>,
    /// The number of unweighted events that would give the signal its Monte Carlo error, in the bins that decide.
    #[serde(skip)]
    pub simulated_events: Option<f64>,
    /// Why the verdict is less sure than it reads.
    pub warnings: Vec<String>,
}

/// Whether a model's observed counts are meant as data.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Counts {
    Real,
    /// The user knows that they are not, as in a demonstration or a projection.
    Invented,
    /// The background stands in for them, and only the expected limits are wanted.
    Absent,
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
    /// At each μ that had toys, the background toys that were as low as the data.
    deciding_toys: Vec<(f64, f64)>,
    /// CLs at each μ so far. Limits on the expected curves do not need the observed one.
    evaluated: Vec<(f64, Option<f64>, [f64; 5])>,
}

impl<'a> Inference<'a> {
    pub fn new(model: &'a StatisticalModel, toys: Option<Toys>) -> Result<Self> {
        let observed = Fitter::new(model, model.observed.clone());
        let background_only = observed.fit(Some(0.0), &model.start())?;
        // A bin without events lets the fit converge, but on a model that has no meaning.
        if let Some(cause) = model.negative_background() {
            bail!("{cause}"; "set it to zero, or merge that bin with its neighbour");
        }
        let free = observed.fit(None, &background_only.point)?;
        let best = if free.value < background_only.value { free } else { background_only.clone() };
        let fitter = Fitter::new(model, model.asimov(&background_only.point));
        let asimov_best = fitter.fit(Some(0.0), &background_only.point)?;
        let signal = model.signal(&background_only.point);
        Ok(Self {
            observed,
            best,
            background_only,
            asimov: (fitter, asimov_best),
            signal,
            toys,
            deciding_toys: Vec::new(),
            evaluated: Vec::new(),
        })
    }

    /// The model with `factor` times the events and the same relative uncertainties. It observes what
    /// the fit without signal predicts.
    pub fn projected(&self, factor: f64) -> StatisticalModel {
        let mut model = self.observed.model.clone();
        for term in model.bins.iter_mut().flatten() {
            term.nominal *= factor;
            term.shifts.iter_mut().for_each(|shift| {
                (shift.slope, shift.asymmetry) = (factor * shift.slope, factor * shift.asymmetry)
            });
        }
        StatisticalModel { observed: model.asimov(&self.background_only.point), ..model }
    }

    /// The background in each bin, after the fit without signal.
    fn fitted_background(&self) -> &[f64] {
        &self.asimov.0.data.counts
    }

    fn has_signal(&self) -> bool {
        self.signal.iter().any(|&events| events != 0.0)
    }

    fn evaluate(&mut self, mu: f64, with_observed: bool) -> Result<(Option<f64>, [f64; 5])> {
        let (observed, expected) = if !self.has_signal() {
            (Some(1.0), [1.0; 5])
        } else if let Some(toys) = self.toys
            && let q = self.observed.q_tilde(mu, &mut self.best)?
            // No toy can be thrown where a negative signal takes a bin below zero.
            && q < RULED_OUT
        {
            let truth = self.observed.fit(Some(mu), &self.best.point)?;
            let cls = toys.cls(self.observed.model, mu, q, [&truth.point, &self.background_only.point])?;
            self.deciding_toys.push((mu, cls.deciding));
            (Some(cls.observed), cls.expected)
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
        let mu_of_all_events = (events + 10.0) / self.signal.iter().map(|events| events.abs()).sum::<f64>();
        // Where the signal would be one standard deviation, if nothing were uncertain.
        let squares = self.signal.iter().zip(self.fitted_background()).map(|(s, b)| s * s / (b + 10.0));
        let mu_of_one_sigma = squares.sum::<f64>().sqrt().recip();
        let precision = if self.toys.is_some() { 0.05 } else { 1e-4 };
        upper_limit::search(&known, LARGEST_SIGNAL * mu_of_all_events, precision, |mu| {
            match self.evaluate(mu, curve == Curve::Observed) {
                Ok((observed, expected)) => Ok(pick(observed, expected).unwrap_or(1.0)),
                Err(_) if mu > HUGE_SIGNAL * mu_of_all_events.min(mu_of_one_sigma) => Ok(1.0),
                Err(error) => Err(error),
            }
        })
    }

    /// The best fit of μ, and the significance of its excess over zero.
    pub fn discovery(&self) -> (Option<f64>, Option<f64>) {
        let mut bins = self.fitted_background().iter().zip(&self.observed.data.counts);
        let impossible = bins.any(|(&background, &count)| background < RATE_FLOOR && count > 0.0);
        let significance = (2.0 * (self.background_only.value - self.best.value)).max(0.0).sqrt();
        (Some(self.best.point[self.observed.model.poi]), (!impossible).then_some(significance))
    }

    fn sensitivity(&self, limits: &Limits) -> Sensitivity<'_> {
        Sensitivity {
            model: self.observed.model,
            fitted: &self.background_only.point,
            background: self.fitted_background(),
            mu: limits.mu_up_exp[2].unwrap_or(1.0),
        }
    }

    fn doubts(&self, limits: &Limits) -> Vec<String> {
        let mut doubts = Vec::from_iter(self.sensitivity(limits).few_simulated_events());
        let mu = limits.mu_up_obs.unwrap_or(1.0);
        let distance = |(other, _): &&(f64, f64)| (other / mu).ln().abs();
        let nearest = self.deciding_toys.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        if let (Some(toys), Some(&(_, deciding)), Some(cls)) = (self.toys, nearest, limits.cls_obs) {
            doubts.extend(soundness::few_toys(toys.count, deciding, cls));
        }
        // With a signal that is uncertain by its own size, the limit can lie where fits lack the digits.
        let at_limit = limits.mu_up_obs.map(|mu| self.observed.fit(Some(mu), &self.best.point));
        if matches!(at_limit, Some(Err(_))) {
            doubts.push("the fit does not converge at the upper limit, so do not quote that limit".into());
        }
        let fits = [&self.background_only, &self.best].into_iter().chain(at_limit.iter().flatten());
        doubts.extend(soundness::at_bounds(&self.observed, &Vec::from_iter(fits.map(|fit| &fit.point[..]))));
        doubts
    }

    /// CLs at μ = 1, and if asked the upper limits.
    pub fn limits(&mut self, with_upper_limits: bool, counts: Counts) -> Result<Limits> {
        let (cls_obs, cls_exp) = self.evaluate(1.0, true)?;
        let mut limits = Limits {
            status: Status::Ok,
            toys: self.toys.map(|toys| toys.count),
            cls_obs: None,
            cls_exp,
            excluded: None,
            mu_up_obs: None,
            mu_up_exp: [None; 5],
            mu_hat: None,
            significance: None,
            simulated_events: None,
            warnings: Vec::new(),
        };
        let mut is_finite = true;
        if with_upper_limits {
            for band in [2, 1, 3, 0, 4] {
                limits.mu_up_exp[band] = self.upper_limit(Curve::Expected(band))?;
            }
            is_finite = !limits.mu_up_exp.contains(&None);
        }
        if counts != Counts::Absent {
            if with_upper_limits {
                limits.mu_up_obs = self.upper_limit(Curve::Observed)?;
                is_finite &= limits.mu_up_obs.is_some();
            }
            (limits.cls_obs, limits.excluded) = (cls_obs, cls_obs.map(|cls| cls < LEVEL));
            (limits.mu_hat, limits.significance) = self.discovery();
        }
        if !self.has_signal() {
            return Ok(Limits { status: Status::NoSignal, ..limits });
        }
        limits.simulated_events = Some(self.sensitivity(&limits).simulated_events());
        limits.warnings = self.doubts(&limits);
        if !is_finite {
            limits.status = Status::NoFiniteLimit;
        } else if self.toys.is_none() && self.sensitivity(&limits).has_little_background() {
            limits.status = Status::FewEvents;
        } else if !limits.warnings.is_empty() {
            limits.status = Status::Doubtful;
        }
        if counts == Counts::Real {
            limits.warnings.extend(soundness::not_real_data(self.observed.model));
        }
        Ok(limits)
    }
}

impl Limits {
    /// Of the upper limits that are finite.
    pub fn largest(&self) -> f64 {
        self.mu_up_exp.into_iter().chain([self.mu_up_obs]).flatten().fold(0.0, f64::max)
    }
}

impl Status {
    /// What a user should be told.
    pub fn advice(self) -> Option<&'static str> {
        match self {
            Self::Ok => None,
            Self::Doubtful => Some("this is doubtful, for the reason in the warnings"),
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
