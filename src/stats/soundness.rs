//! Whether a verdict is as sure as it reads. Every command that gives one asks here.

use indexmap::IndexSet;

use super::fit::Fitter;
use super::likelihood::RATE_FLOOR;
use super::minimiser::Objective;
use super::model::{Constraint, StatisticalModel};
use super::upper_limit::LEVEL;
use crate::base::text::{shorten, significant};

/// With less background than this where the sensitivity lies, asymptotic limits are too strong.
const FEW_BACKGROUND_EVENTS: f64 = 3.0;
/// With fewer, the Monte Carlo error is over 30%, and is itself poorly known.
const FEW_SIMULATED_EVENTS: f64 = 10.0;
/// Of this many, 20 decide a CLs of 5%, which puts an error of about 7% on a limit.
const FEW_TOYS: f64 = 400.0;
/// A bound matters if −ln L would fall by more than this without it.
const HELD_BACK: f64 = 0.01;
/// Real counts that equal the background in every bin are rarer than this.
const COINCIDENCE: f64 = 1e-3;

/// If `events` are too few simulated ones for a verdict, how many times as many would give an error of 10%.
pub(crate) fn lack_of_events(events: f64) -> Option<f64> {
    (events < FEW_SIMULATED_EVENTS - 1e-6).then(|| (100.0 / events).round())
}

/// The bins as the limit sees them.
pub(super) struct Sensitivity<'a> {
    pub model: &'a StatisticalModel,
    /// The parameters after the fit without signal, and the background that they give.
    pub fitted: &'a [f64],
    pub background: &'a [f64],
    /// The signal strength at the limit.
    pub mu: f64,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Sensitivity<'_> {
    /// What one signal event in each bin adds to the sensitivity.
    fn weights(&self, signal: &[f64]) -> Vec<f64> {
        let weight = |(signal, background): (&f64, &f64)| {
            self.mu * signal / (self.mu * signal.abs() + 2.0 * background + RATE_FLOOR)
        };
        signal.iter().zip(self.background).map(weight).collect()
    }

    pub fn has_little_background(&self) -> bool {
        let signal = self.model.signal(self.fitted);
        let shares = Vec::from_iter(self.weights(&signal).iter().zip(&signal).map(|(a, b)| a * b));
        let logarithms = Vec::from_iter(self.background.iter().map(|events| events.ln_1p()));
        (dot(&shares, &logarithms) / shares.iter().sum::<f64>()).exp_m1() < FEW_BACKGROUND_EVENTS
    }

    /// The number of unweighted events that would give the signal its Monte Carlo error.
    pub fn simulated_events(&self) -> f64 {
        let model = self.model;
        let mut is_of_signal = Vec::from_iter(model.parameters.iter().map(|parameter| parameter.is_mc_error));
        for term in model.bins.iter().flatten().filter(|term| !term.has_factor(model.poi)) {
            let shifts = term.shifts.iter().map(|shift| shift.parameter);
            for parameter in shifts.chain(term.factors.iter().map(|factor| factor.parameter())) {
                is_of_signal[parameter] = false;
            }
        }
        let signal = model.signal(self.fitted);
        let weights = self.weights(&signal);
        let (total, mut variance) = (dot(&weights, &signal), 0.0);
        for (index, parameter) in model.parameters.iter().enumerate() {
            if let Constraint::Normal(width) = parameter.constraint
                && is_of_signal[index]
                && !parameter.fixed
            {
                let mut moved = self.fitted.to_vec();
                moved[index] += width;
                variance += (dot(&weights, &model.signal(&moved)) - total).powi(2);
            }
        }
        total * total / variance
    }

    pub fn few_simulated_events(&self) -> Option<String> {
        let events = self.simulated_events();
        lack_of_events(events).map(|factor| {
            format!(
                "the verdict rests on the equivalent of {} simulated signal events; generate {:.0} times as many for an error of 10%",
                significant(events, 2),
                factor
            )
        })
    }
}

/// `deciding` of the `count` background toys are as low as the data.
pub(super) fn few_toys(count: u64, deciding: f64, cls: f64) -> Option<String> {
    if deciding < FEW_TOYS {
        let needed = 10f64.powf((count as f64 * FEW_TOYS / deciding).log10().ceil());
        return Some(format!(
            "only {deciding} of {count} background toys are as low as the data, so the observed CLs and limit are rough; use --toys {needed:.0}"
        ));
    }
    let error = (LEVEL / deciding).sqrt();
    ((cls - LEVEL).abs() < 2.0 * error).then(|| {
        format!(
            "{count} toys give CLs an error of {}, so they cannot tell it from 5%; raise --toys",
            significant(error, 1)
        )
    })
}

/// Names the parameters that a bound holds back in one of these fits.
pub(super) fn at_bounds(fitter: &Fitter, fits: &[&[f64]]) -> Option<String> {
    let mut names = IndexSet::new();
    for &point in fits {
        let (gradient, hessian) = fitter.derivatives(point);
        for (index, parameter) in fitter.model.parameters.iter().enumerate() {
            let ([low, high], slope) = (parameter.bounds, gradient[index]);
            // A yield's factor ends at zero by nature, and not by choice.
            let is_pressed =
                point[index] == high && slope < 0.0 || point[index] == low && slope > 0.0 && low.abs() > 1e-9;
            let gain = slope * slope / (2.0 * hessian[(index, index)].abs());
            if is_pressed && gain > HELD_BACK && !parameter.fixed && low < high {
                names.insert(format!("`{}`", parameter.name));
            }
        }
    }
    let names = shorten(&Vec::from_iter(names).join(", "), 300);
    (!names.is_empty()).then(|| {
        format!("the fit is held at the bounds of {names}, so the verdict depends on them; widen their `bounds` in the measurement")
    })
}

/// Whether the observed counts look like a copy of the background.
pub(super) fn not_real_data(model: &StatisticalModel) -> Option<String> {
    let (start, counts) = (model.start(), &model.observed.counts);
    let background = model.rates(&model.with_mu(&start, 0.0));
    let has_fractions = counts
        .iter()
        .zip(model.signal(&start))
        .any(|(count, signal)| signal != 0.0 && (count - count.round()).abs() > 1e-6);
    let is_copy = counts.iter().zip(background).all(|(count, rate)| (count - rate).abs() < 1e-6);
    // The Poisson probability of exactly the mean, by Stirling's formula.
    let chance: f64 =
        counts.iter().map(|count| (1.0 + std::f64::consts::TAU * count).sqrt().recip()).product();
    let sign = if is_copy && (has_fractions || chance < COINCIDENCE) {
        "equal the background"
    } else if has_fractions {
        "are not whole numbers"
    } else {
        return None;
    };
    Some(format!(
        "the observed counts {sign}; if they are not real data, only the expected limits have a meaning"
    ))
}
