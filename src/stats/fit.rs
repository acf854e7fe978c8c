//! Fits of a model to one data set, and the profile likelihood ratio.

use nalgebra::{DMatrix, DVector};

use super::minimiser::{Minimum, Objective, minimise};
use super::model::{Data, Factor, Model};
use crate::base::error::{Result, error};

/// A product of two constrained terms has a second minimum only once it is pressed below a quarter.
const CANCELLED: f64 = 0.3;

pub(super) struct Fitter<'a> {
    pub model: &'a Model,
    pub data: Data,
}

impl Objective for Fitter<'_> {
    fn value(&self, point: &[f64]) -> f64 {
        self.model.nll(point, &self.data)
    }

    fn derivatives(&self, point: &[f64]) -> (DVector<f64>, DMatrix<f64>) {
        self.model.derivatives(point, &self.data)
    }
}

impl Fitter<'_> {
    /// The nearest minimum, with the parameters in `held` left where they start.
    fn descend(&self, mu: Option<f64>, start: &[f64], held: &[usize]) -> Option<Minimum> {
        let parameters = self.model.parameters.iter();
        let mut bounds: Vec<[f64; 2]> =
            parameters.map(|own| if own.fixed { [own.start; 2] } else { own.bounds }).collect();
        held.iter().for_each(|&index| bounds[index] = [start[index]; 2]);
        bounds[self.model.poi] = mu.map_or(self.model.parameters[self.model.poi].bounds, |mu| [mu; 2]);
        minimise(self, start, &bounds)
    }

    fn cancels_signal(&self, from: &[f64], to: &[f64]) -> bool {
        let [before, after] = [from, to].map(|point| self.model.signal(point));
        before.iter().zip(after).any(|(before, after)| after < CANCELLED * before)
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

    /// With μ fixed, or free. It starts from `near`, and if that fails from the workspace's initial values.
    pub fn fit(&self, mu: Option<f64>, near: &[f64]) -> Result<Minimum> {
        let found = self.descend(mu, near, &[]).or_else(|| self.descend(mu, &self.model.start(), &[]));
        let is_doubtful = || found.as_ref().is_none_or(|found| self.cancels_signal(near, &found.point));
        let others = mu.filter(|&mu| mu > 0.0 && is_doubtful()).map(|mu| self.cancellations(mu, near));
        let all = found.into_iter().chain(others.into_iter().flatten());
        all.min_by(|a, b| a.value.total_cmp(&b.value)).ok_or_else(|| {
            let which = mu.map_or("with μ free".into(), |mu| format!("at μ = {mu:.4e}"));
            error!("the fit {which} did not converge";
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
