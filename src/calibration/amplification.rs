//! The direct measure of amplification (arXiv:2202.07352): how many true points a generator's sample is worth.

use serde::Serialize;
use statrs::distribution::{Discrete, Poisson};

use super::grid::Grid;
use crate::base::error::{Result, bail};
use crate::base::limits;
use crate::expr::RowExprs;
use crate::table::Table;

#[derive(Serialize)]
pub(crate) struct Direct {
    /// Jensen-Shannon, from the true sample on these bins, in nats.
    pub divergence: f64,
    /// The size of a true sample that is expected to lie as far away. Null if the true sample's own noise
    /// explains the divergence, so that it is too small to tell.
    pub equivalent_events: Option<f64>,
    /// That over the number of training rows, if it is known.
    pub amplification: Option<f64>,
}

fn divergence_term(p: f64, q: f64) -> f64 {
    [p, q].iter().filter(|&&share| share > 0.0).map(|share| 0.5 * share * (2.0 * share / (p + q)).ln()).sum()
}

/// Jensen-Shannon, in nats, between two histograms of any totals.
pub(super) fn divergence(a: &[f64], b: &[f64]) -> f64 {
    let [total_a, total_b] = [a, b].map(|counts| counts.iter().sum::<f64>());
    a.iter().zip(b).map(|(a, b)| divergence_term(a / total_a, b / total_b)).sum()
}

/// Of a true sample of `size` from equal bins. It tends to (bins − 1) / (8 size).
fn expected_divergence(size: f64, bins: f64) -> f64 {
    let mean = size / bins;
    let each = match Poisson::new(mean).ok().filter(|_| mean < 500.0) {
        Some(counts) => (0..(3.0 * mean) as u64 + 30)
            .map(|count| counts.pmf(count) * divergence_term(count as f64 / mean, 1.0))
            .sum(),
        None => 0.125 / mean,
    };
    each * (1.0 - 1.0 / bins)
}

impl Direct {
    /// From the generator's and the true sample's counts; the true one has `size` points.
    pub(super) fn of(generated: &[f64], real: &[f64], size: usize, training_rows: Option<u64>) -> Self {
        let (divergence, bins) =
            (divergence(generated, real), real.iter().filter(|&&count| count > 0.0).count() as f64);
        let excess = divergence - expected_divergence(size as f64, bins);
        let mut bounds = [0.0, 40.0f64];
        for _ in 0..50 {
            let middle = (bounds[0] + bounds[1]) / 2.0;
            bounds[usize::from(expected_divergence(middle.exp(), bins) < excess)] = middle;
        }
        let equivalent_events = (excess > 0.0 && bins > 1.0).then(|| bounds[0].exp());
        let amplification = equivalent_events.zip(training_rows).map(|(events, rows)| events / rows as f64);
        Self { divergence, equivalent_events, amplification }
    }
}

#[derive(Serialize)]
pub(crate) struct Binning {
    pub axes: Vec<String>,
    pub bins: usize,
    #[serde(flatten)]
    pub direct: Direct,
}

/// The values of `axes`, which are expressions on the columns, for every row.
pub(crate) fn points(table: &Table, axes: &[String]) -> Result<Vec<Vec<f64>>> {
    let mut exprs = RowExprs::default();
    axes.iter()
        .try_for_each(|axis| exprs.push(axis).map_err(|error| error.during(format!("the axis `{axis}`"))))?;
    let mut rows = table.rows(&Vec::from_iter(exprs.columns.iter().map(String::as_str)))?;
    let (mut row, mut points) = (vec![0.0; exprs.columns.len()], Vec::new());
    while rows.next(&mut row)? {
        let point: Vec<f64> = exprs.evaluate(&row).collect();
        if let Some(axis) = point.iter().position(|value| value.is_nan()) {
            bail!(at rows.place(), "`{}` is undefined", axes[axis]; "remove such rows, or guard the expression");
        }
        if points.len() * (axes.len() + 4) > limits::TABLE_VALUES_IN_MEMORY {
            bail!(at table.place, "it has more than {} rows, which is past the limit", points.len(); "use a part of it");
        }
        points.push(point);
    }
    if points.is_empty() {
        bail!(at table.place, "the table has no rows"; "give one with a row for each point");
    }
    Ok(points)
}

pub(crate) fn compare(
    generated: &[Vec<f64>],
    real: &[Vec<f64>],
    axes: &[String],
    training_rows: Option<u64>,
) -> Vec<Binning> {
    let measure = |grid: &Grid| {
        let [generated, counts] = [generated, real].map(|points| {
            let mut counts = vec![0.0; grid.bins()];
            points.iter().for_each(|point| counts[grid.bin(point)] += 1.0);
            counts
        });
        let axes = grid.axes.iter().map(|&axis| axes[axis].clone()).collect();
        Binning {
            axes,
            bins: grid.bins(),
            direct: Direct::of(&generated, &counts, real.len(), training_rows),
        }
    };
    Grid::ladder(real).iter().map(measure).collect()
}
