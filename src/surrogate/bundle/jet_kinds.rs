//! The non-closure by kind of jet and by score.

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result, bail};
use crate::base::limits;
use crate::base::yaml::{Named, Text};
use crate::expr::RowExprs;

/// In units of a jet's own width.
pub(crate) const MAX_NON_CLOSURE: f64 = 10.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct JetKind {
    /// A condition on the bundle's inputs.
    #[serde(rename = "where")]
    pub condition: Text,
    /// By output, rising values of it, each with the non-closure there. Between them it is interpolated.
    pub non_closure: Named<Vec<[f64; 2]>>,
}

/// The conditions of some kinds, compiled.
#[derive(Clone, Default)]
pub(crate) struct Sorter(RowExprs);

impl Sorter {
    pub fn new<'a>(conditions: impl ExactSizeIterator<Item = &'a Text>, inputs: Vec<String>) -> Result<Self> {
        if conditions.len() > limits::CALIBRATION_SLICES {
            bail!("there are more kinds of jet than the limit of {}", limits::CALIBRATION_SLICES; "join some");
        }
        let mut exprs = RowExprs::on(inputs.clone());
        for condition in conditions {
            exprs.push(condition).map_err(|error| error.at(&condition.place))?;
            if let Some(unknown) = exprs.columns.get(inputs.len()) {
                return Err(Error::unknown("input", unknown, &inputs).at(&condition.place));
            }
        }
        Ok(Self(exprs))
    }

    /// The first whose condition a jet with these inputs meets.
    pub fn kind(&self, inputs: &[f64]) -> Option<usize> {
        self.0.evaluate(inputs).position(|meets| meets != 0.0 && !meets.is_nan())
    }
}

/// The non-closure at `value`, from its `knots`. `encode` gives the scale on which it is linear between them.
pub(crate) fn interpolate(knots: &[[f64; 2]], value: f64, encode: impl Fn(f64) -> f64) -> f64 {
    let above = knots.partition_point(|&[knot, _]| encode(knot) <= value);
    let ([low, at_low], [high, at_high]) =
        (knots[above.saturating_sub(1)], knots[above.min(knots.len() - 1)]);
    if low == high {
        return at_low;
    }
    at_low + (at_high - at_low) * (value - encode(low)) / (encode(high) - encode(low))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_linear_between_knots_and_flat_beyond() {
        let at = |value| interpolate(&[[1.0, 0.2], [100.0, 0.6], [1000.0, 0.1]], value, f64::log10);
        for (value, expected) in [(-5.0, 0.2), (0.0, 0.2), (0.5, 0.3), (2.0, 0.6), (2.5, 0.35), (9.0, 0.1)] {
            assert!((at(value) - expected).abs() < 1e-12, "{value}");
        }
    }
}
