//! Discrete outputs. Each is settled after those before it, and is treated as thresholds on a standard normal.
//!
//! That is the form in which a flow answers too, so both are summed, varied and shifted in the same way.

use std::collections::BTreeSet;

use ndarray::{ArrayView1, ArrayView3};

use crate::base::error::{Result, bail};
use crate::base::normal;
use crate::surrogate::bundle::tensors::WeightForm;
use crate::surrogate::bundle::variables::Output;

/// Beyond this, a tail's probability is zero in double precision.
const FURTHEST: f64 = 39.0;

/// From a network's columns. A single one is that of the second of two classes. They are NaN if a column is.
pub(super) fn probabilities(columns: &[f64], form: WeightForm) -> Result<Vec<f64>> {
    match (columns, form) {
        (&[logit], WeightForm::Logits) => normalised(&[0.0, logit], form),
        (&[second], WeightForm::Probabilities) => normalised(&[1.0 - second, second], form),
        _ => normalised(columns, form),
    }
}

/// Probabilities pass for logits in any one row, but logits are not probabilities in row after row.
pub(super) fn check_form(columns: ArrayView3<f64>, form: WeightForm) -> Result<()> {
    const LEAST_DIFFERENT_ROWS: usize = 3;
    let is_normalised =
        |row: ArrayView1<f64>| (row.sum() - 1.0).abs() < 1e-4 && row.iter().all(|&x| x >= 0.0);
    if form == WeightForm::Logits && columns.rows().into_iter().all(is_normalised) {
        let different = BTreeSet::from_iter(columns.rows().into_iter().map(|row| row[0].to_bits()));
        if different.len() >= LEAST_DIFFERENT_ROWS {
            bail!("the network gives probabilities, which are described as logits"; "write `form: probabilities`");
        }
    }
    Ok(())
}

pub(super) fn normalised(columns: &[f64], form: WeightForm) -> Result<Vec<f64>> {
    let largest = columns.iter().copied().fold(f64::MIN, f64::max);
    let weights = match form {
        WeightForm::Logits => Vec::from_iter(columns.iter().map(|logit| (logit - largest).exp())),
        WeightForm::Probabilities => columns.to_vec(),
    };
    let total: f64 = weights.iter().sum();
    if form == WeightForm::Probabilities
        && ((total - 1.0).abs() > 0.01 || weights.iter().any(|&weight| weight < -1e-6))
    {
        bail!("the network gives {columns:.3?}, which are no probabilities"; "check the tensor, or write `form: logits`");
    }
    Ok(weights.iter().map(|weight| weight.abs() / total).collect())
}

/// The chance of each value of the first output that is not `settled`. `joint` is over all combinations.
pub(super) fn conditional(mut joint: &[f64], discrete: &[Output], settled: &[f64]) -> Vec<f64> {
    for (output, &value) in discrete.iter().zip(settled) {
        let size = joint.len() / output.values.len();
        joint = &joint[output.position_of(value).unwrap_or(0) * size..][..size];
    }
    let (values, total) = (discrete[settled.len()].values.len(), joint.iter().sum::<f64>());
    // What follows something impossible does not matter.
    let share =
        |part: &[f64]| if total == 0.0 { 1.0 / values as f64 } else { part.iter().sum::<f64>() / total };
    joint.chunks(joint.len() / values).map(share).collect()
}

/// The point of the standard normal with these probabilities below and above it. The smaller has more digits.
pub(super) fn latent(below: f64, above: f64) -> f64 {
    if (below + above).is_nan() {
        return f64::NAN;
    }
    if below < above { normal::quantile(below) } else { -normal::quantile(above) }.clamp(-FURTHEST, FURTHEST)
}

/// Where `threshold` on an `output` with these `chances` lies in the standard normal.
pub(super) fn latent_of_threshold(chances: &[f64], output: &Output, threshold: f64) -> f64 {
    let (below, above) = chances.split_at(output.values.partition_point(|&value| value as f64 <= threshold));
    latent(below.iter().sum(), above.iter().sum())
}
