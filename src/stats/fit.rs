//! Fits of a model to one data set, and the profile likelihood ratio.

use nalgebra::{DMatrix, DVector};

use super::minimiser::{Minimum, Objective, minimise};
use super::model::{Data, Model};
use crate::base::error::{Result, error};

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
    /// With μ fixed, or free. It starts from `near`, and if that fails from the workspace's initial values.
    pub fn fit(&self, mu: Option<f64>, near: &[f64]) -> Result<Minimum> {
        let parameters = self.model.parameters.iter();
        let mut bounds: Vec<[f64; 2]> =
            parameters.map(|own| if own.fixed { [own.start; 2] } else { own.bounds }).collect();
        bounds[self.model.poi] = mu.map_or(bounds[self.model.poi], |mu| [mu; 2]);
        minimise(self, near, &bounds).or_else(|| minimise(self, &self.model.start(), &bounds)).ok_or_else(
            || {
                let which = mu.map_or("with μ free".into(), |mu| format!("at μ = {mu:.4e}"));
                error!("the fit {which} did not converge";
                "look for bins whose expected yield is negative, and for parameters that nothing constrains")
            },
        )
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
