//! Fits of a model to one data set, and the profile likelihood ratio.

use nalgebra::{DMatrix, DVector};

use super::minimiser::{Minimum, Objective, minimise};
use super::model::{Data, Factor, StatisticalModel};
use crate::base::error::{Result, error};

/// A product of two constrained terms has a second minimum only once it is pressed below a quarter.
const CANCELLED: f64 = 0.3;
/// With a test statistic this large CLs is zero to any precision, so its exact value does not matter.
pub(super) const RULED_OUT: f64 = 1e4;

pub(super) struct Fitter<'a> {
    pub model: &'a StatisticalModel,
    pub data: Data,
    /// How high a fit with μ free may go.
    pub largest_mu: f64,
}

impl Objective for Fitter<'_> {
    fn value(&self, point: &[f64]) -> f64 {
        self.model.nll(point, &self.data)
    }

    fn derivatives(&self, point: &[f64]) -> (DVector<f64>, DMatrix<f64>) {
        self.model.derivatives(point, &self.data)
    }
}

impl<'a> Fitter<'a> {
    pub fn new(model: &'a StatisticalModel, data: Data) -> Self {
        Self { model, data, largest_mu: f64::INFINITY }
    }

    /// The nearest minimum, with the parameters in `held` left where they start.
    fn descend(&self, mu: Option<f64>, start: &[f64], held: &[usize]) -> Option<Minimum> {
        let parameters = self.model.parameters.iter();
        let mut bounds: Vec<[f64; 2]> =
            parameters.map(|own| if own.fixed { [own.start; 2] } else { own.bounds }).collect();
        held.iter().for_each(|&index| bounds[index] = [start[index]; 2]);
        bounds[self.model.poi] = mu.map_or([0.0, self.largest_mu], |mu| [mu; 2]);
        minimise(self, start, &bounds)
    }

    fn cancels_signal(&self, from: &[f64], to: &[f64]) -> bool {
        let [before, after] = [from, to].map(|point| self.model.signal(point));
        before.iter().zip(after).any(|(before, after)| after * before.signum() < CANCELLED * before.abs())
    }

    /// The signal is a sum of shifts times factors, and either can cancel it. Each way is a minimum of its own,
    /// and the higher one would give too strong a limit, so each is sought with the other's parameters held.
    fn cancellations(&self, mu: f64, near: &[f64]) -> impl Iterator<Item = Minimum> {
        let terms = || self.model.bins.iter().flatten().filter(|term| term.has_factor(self.model.poi));
        let shifts = Vec::from_iter(terms().flat_map(|term| &term.shifts).map(|shift| shift.parameter));
        let factors = Vec::from_iter(terms().flat_map(|term| &term.factors).map(Factor::parameter));
        let ways = if shifts.is_empty() { Vec::new() } else { vec![shifts, factors] };
        ways.into_iter().filter_map(move |held| {
            let first = self.descend(Some(mu), near, &held)?;
            self.descend(Some(mu), &first.point, &[])
        })
    }

    /// A negative signal can take a bin below zero, where there is no likelihood to descend. So μ is raised in
    /// steps that the other parameters can follow. If they cannot, the last step stands, as ruled out.
    fn approach(&self, mu: f64, near: &[f64]) -> Option<Minimum> {
        let mut reached = self.descend(Some(near[self.model.poi].min(mu)), near, &[])?;
        let ruled_out = reached.value + RULED_OUT;
        let mut step = mu - reached.point[self.model.poi];
        for _ in 0..200 {
            let from = reached.point[self.model.poi];
            if from == mu {
                return Some(reached);
            }
            if reached.value > ruled_out || step < 1e-9 * from {
                break;
            }
            match self.descend(Some(mu.min(from + step)), &reached.point, &[]) {
                Some(next) => (reached, step) = (next, 2.0 * step),
                None => step /= 4.0,
            }
        }
        Some(Minimum { value: ruled_out, point: reached.point })
    }

    /// Where a nuisance parameter can cancel the signal, μ trades against it along a curved valley, which Newton's steps
    /// hardly follow. Fits at fixed μ have no such valley, so the best of them is sought by trisection.
    fn along_mu(&self, near: &[f64]) -> Option<Minimum> {
        let at = |mu: f64| self.fit(Some(mu), near).ok();
        let (mut low, mut high) = (0.0, self.largest_mu);
        for _ in 0..30 {
            let [first, second] = [1.0, 2.0].map(|thirds| low + (high - low) * thirds / 3.0);
            if at(first)?.value <= at(second)?.value {
                high = second;
            } else {
                low = first;
            }
        }
        [0.0, low, self.largest_mu].into_iter().filter_map(at).min_by(|a, b| a.value.total_cmp(&b.value))
    }

    /// With μ fixed, or free. It starts from `near`, and if that fails from the workspace's initial values.
    pub fn fit(&self, mu: Option<f64>, near: &[f64]) -> Result<Minimum> {
        let mut found = self.descend(mu, near, &[]).or_else(|| self.descend(mu, &self.model.start(), &[]));
        if found.is_none() && self.model.signal(near).iter().any(|&events| events < 0.0) {
            found = match mu {
                Some(mu) => self.approach(mu, near),
                None => self.descend(None, &self.model.with_mu(near, 0.0), &[]),
            };
        }
        if found.is_none() && mu.is_none() && self.largest_mu.is_finite() {
            found = self.along_mu(near);
        }
        let is_doubtful = || found.as_ref().is_none_or(|found| self.cancels_signal(near, &found.point));
        let others = mu.filter(|&mu| mu > 0.0 && is_doubtful()).map(|mu| self.cancellations(mu, near));
        let all = found.into_iter().chain(others.into_iter().flatten());
        all.min_by(|a, b| a.value.total_cmp(&b.value)).ok_or_else(|| {
            let which = mu.map_or("with μ free".into(), |mu| format!("at μ = {mu:.4e}"));
            let cause =
                self.model.negative_background().map(|cause| format!(": {cause}")).unwrap_or_default();
            error!("the fit {which} did not converge{cause}";
                "look for bins whose expected yield is negative, and for parameters that nothing constrains")
        })
    }

    /// q̃μ: twice the log-likelihood ratio to the `best` fit, or zero if that has more signal. A
    /// likelihood with several minima may show a better one here, which then replaces `best`.
    pub fn q_tilde(&self, mu: f64, best: &mut Minimum) -> Result<f64> {
        if best.point[self.model.poi] >= mu {
            return Ok(0.0);
        }
        let conditional = self.fit(Some(mu), &best.point)?;
        if conditional.value < best.value - 1e-6 {
            *best = self.fit(None, &conditional.point)?;
        }
        Ok(if best.point[self.model.poi] >= mu {
            0.0
        } else {
            2.0 * (conditional.value - best.value).max(0.0)
        })
    }
}
