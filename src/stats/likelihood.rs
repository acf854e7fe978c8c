//! The negative log-likelihood, with its exact gradient and Hessian.
//!
//! It is measured from that of a model that matches the data exactly, which keeps its digits when
//! bins hold millions of events.

use nalgebra::{DMatrix, DVector};

use super::interpolation::rounded_abs;
use super::model::{Constraint, Data, Factor, StatisticalModel, Term};
use crate::base::text::significant;

/// Added to every rate, so that events in a bin without background are very unlikely and not impossible.
pub(super) const RATE_FLOOR: f64 = 1e-12;
/// An empty bin would pull its rate below zero. This penalty on the square holds it within 1e-5 of zero.
const NEGATIVE_RATE_PENALTY: f64 = 1e5;

/// −ln Poisson(count | rate) less its minimum, and two derivatives by the rate.
fn poisson(count: f64, rate: f64) -> [f64; 3] {
    if count == 0.0 {
        let below = rate.min(0.0);
        let curvature = if rate < 0.0 { 2.0 * NEGATIVE_RATE_PENALTY } else { 0.0 };
        return [rate + curvature * below * below / 2.0, 1.0 + curvature * below, curvature];
    }
    let rate = rate + RATE_FLOOR;
    let excess = (rate - count) / count;
    let log = if excess.abs() < 0.5 { excess.ln_1p() } else { (rate / count).ln() };
    [
        if rate > 0.0 { count * (excess - log) } else { f64::INFINITY },
        1.0 - count / rate,
        count / (rate * rate),
    ]
}

impl Constraint {
    fn penalty(self, value: f64, measured: f64) -> [f64; 3] {
        match self {
            Self::Free => [0.0; 3],
            Self::Normal(width) => {
                let pull = (value - measured) / width;
                [pull * pull / 2.0, pull / width, 1.0 / (width * width)]
            }
            Self::Poisson(events) => {
                let [penalty, first, second] = poisson(measured, events * value);
                [penalty, events * first, events * events * second]
            }
        }
    }
}

impl Factor {
    fn at(&self, parameters: &[f64]) -> (usize, [f64; 3]) {
        match self {
            Self::Linear(index) => (*index, [parameters[*index], 1.0, 0.0]),
            Self::Exponential(index, exponential) => (*index, exponential.at(parameters[*index])),
        }
    }
}

impl Term {
    fn shifted(&self, parameters: &[f64]) -> f64 {
        let shifts = self.shifts.iter().map(|shift| {
            shift.slope * parameters[shift.parameter]
                + shift.asymmetry * rounded_abs(parameters[shift.parameter])[0]
        });
        self.nominal + shifts.sum::<f64>()
    }

    fn rate(&self, parameters: &[f64]) -> f64 {
        self.shifted(parameters)
            * self.factors.iter().map(|factor| factor.at(parameters).1[0]).product::<f64>()
    }

    /// Adds its gradient to `slopes`, and `weight` times its Hessian to `half`, whose sum with its own
    /// transpose is the Hessian.
    fn differentiate(&self, parameters: &[f64], weight: f64, slopes: &mut [f64], half: &mut DMatrix<f64>) {
        let (sum, mut product) = (self.shifted(parameters), 1.0);
        // Each factor's derivatives over its value. A zero becomes tiny, so that it cancels out again.
        let logarithmic = self.factors.iter().map(|factor| {
            let (index, [value, first, second]) = factor.at(parameters);
            let value = if value.abs() < 1e-40 { 1e-40 } else { value };
            product *= value;
            (index, first / value, second / value)
        });
        let logarithmic: Vec<(usize, f64, f64)> = logarithmic.collect();
        let mut add_row = |index: usize, first: f64, second: f64, others: &[(usize, f64, f64)]| {
            slopes[index] += product * first;
            let mut column = half.column_mut(index);
            let column = column.as_mut_slice();
            column[index] += weight * product * second / 2.0;
            others.iter().for_each(|&(other, slope, _)| column[other] += weight * product * first * slope);
        };
        for (position, &(index, first, second)) in logarithmic.iter().enumerate() {
            add_row(index, sum * first, sum * second, &logarithmic[..position]);
        }
        for shift in &self.shifts {
            let [_, first, second] = rounded_abs(parameters[shift.parameter]);
            add_row(
                shift.parameter,
                shift.slope + shift.asymmetry * first,
                shift.asymmetry * second,
                &logarithmic,
            );
        }
    }
}

impl StatisticalModel {
    pub(super) fn rates(&self, parameters: &[f64]) -> Vec<f64> {
        self.bins.iter().map(|terms| terms.iter().map(|term| term.rate(parameters)).sum()).collect()
    }

    /// The part of each rate that μ scales, at μ = 1.
    pub(super) fn signal(&self, parameters: &[f64]) -> Vec<f64> {
        let parameters = self.with_mu(parameters, 1.0);
        let of = |term: &Term| if term.has_factor(self.poi) { term.rate(&parameters) } else { 0.0 };
        self.bins.iter().map(|terms| terms.iter().map(of).sum()).collect()
    }

    /// Names the first bin whose background is below zero before any fit.
    pub(super) fn negative_background(&self) -> Option<String> {
        let rates = self.rates(&self.with_mu(&self.start(), 0.0));
        let bin = rates.iter().position(|&rate| rate < -1.0 / NEGATIVE_RATE_PENALTY)?;
        Some(format!("the background in {} is negative ({})", self.bin_name(bin), significant(rates[bin], 3)))
    }

    fn constraints<'a>(
        &'a self,
        parameters: &'a [f64],
        data: &'a Data,
    ) -> impl Iterator<Item = [f64; 3]> + 'a {
        let measured = self.parameters.iter().zip(parameters).zip(&data.auxiliary);
        measured.map(|((parameter, &value), &measured)| parameter.constraint.penalty(value, measured))
    }

    pub(super) fn nll(&self, parameters: &[f64], data: &Data) -> f64 {
        let bins =
            self.rates(parameters).into_iter().zip(&data.counts).map(|(rate, &count)| poisson(count, rate));
        bins.chain(self.constraints(parameters, data)).map(|[value, ..]| value).sum()
    }

    pub(super) fn derivatives(&self, parameters: &[f64], data: &Data) -> (DVector<f64>, DMatrix<f64>) {
        let size = parameters.len();
        let (mut gradient, mut half, mut slopes) =
            (DVector::zeros(size), DMatrix::zeros(size, size), vec![0.0; size]);
        let mut touched = Vec::new();
        for ((terms, rate), &count) in self.bins.iter().zip(self.rates(parameters)).zip(&data.counts) {
            let [_, first, second] = poisson(count, rate);
            slopes.fill(0.0);
            terms.iter().for_each(|term| term.differentiate(parameters, first, &mut slopes, &mut half));
            touched.clear();
            touched.extend((0..size).filter(|&index| slopes[index] != 0.0));
            // The product of the slopes is symmetric, so one triangle will do.
            for &index in &touched {
                let (slope, mut column) = (slopes[index], half.column_mut(index));
                let column = column.as_mut_slice();
                gradient[index] += first * slope;
                column[index] += second * slope / 2.0 * slope;
                for (entry, other) in column[touched[0]..index].iter_mut().zip(&slopes[touched[0]..index]) {
                    *entry += second * slope * other;
                }
            }
        }
        for (index, [_, first, second]) in self.constraints(parameters, data).enumerate() {
            gradient[index] += first;
            half[(index, index)] += second / 2.0;
        }
        (gradient, half.transpose() + half)
    }

    /// The data that `parameters` predict exactly.
    pub(super) fn asimov(&self, parameters: &[f64]) -> Data {
        let auxiliary =
            self.parameters.iter().zip(parameters).map(|(parameter, value)| match parameter.constraint {
                Constraint::Poisson(events) => events * value,
                _ => *value,
            });
        Data {
            counts: self.rates(parameters).into_iter().map(|rate| rate.max(0.0)).collect(),
            auxiliary: auxiliary.collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use serde_json::json;

    use super::*;

    #[test]
    fn derivatives_match_finite_differences() {
        let shape = json!({"name": "a", "type": "histosys", "data": {"hi_data": [24.0, 9.0], "lo_data": [19.0, 12.0]}});
        let plain = |name: &str, kind: &str| json!({"name": name, "type": kind, "data": null});
        let errors = |kind: &str| json!({"name": kind, "type": kind, "data": [2.0, 3.0]});
        let norm = json!({"name": "a", "type": "normsys", "data": {"hi": 1.3, "lo": 0.9}});
        let workspace = json!({
            "channels": [{"name": "c", "samples": [
                {"name": "s", "data": [3.0, 5.0], "modifiers": [plain("mu", "normfactor"), plain("lumi", "lumi"), norm, errors("staterror")]},
                {"name": "b", "data": [20.0, 10.0], "modifiers": [shape, norm, errors("shapesys"), plain("f", "shapefactor")]},
            ]}],
            "observations": [{"name": "c", "data": [25.0, 0.0]}],
            "measurements": [{"name": "m", "config": {"poi": "mu", "parameters": [{"name": "lumi", "sigmas": [0.2]}]}}],
            "version": "1.0.0",
        });
        let model = StatisticalModel::new(&serde_json::from_value(workspace).unwrap(), None).unwrap();
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for trial in 0..20 {
            let mut point: Vec<f64> = model
                .start()
                .iter()
                .map(|start| start + random.random_range(-1.0..1.0) * (2.0 - 1.5 * start))
                .collect();
            point[model.poi] *= f64::from(trial % 2);
            let (gradient, hessian) = model.derivatives(&point, &model.observed);
            for index in 0..point.len() {
                let [above, below] = [1e-6, -1e-6].map(|step| {
                    let mut moved = point.clone();
                    moved[index] += step;
                    (model.nll(&moved, &model.observed), model.derivatives(&moved, &model.observed).0)
                });
                assert!(((above.0 - below.0) / 2e-6 - gradient[index]).abs() < 1e-6);
                assert!(((above.1 - below.1) / 2e-6 - hessian.column(index)).amax() < 1e-5);
            }
        }
    }
}
