//! The members' predictions for bins of equal true probability (arXiv:2408.00838): coverage and amplification.

use serde::Serialize;
use statrs::statistics::Statistics;

use super::amplification::Direct;
use super::grid::Grid;
use super::predict::{Predicted, Predictor};
use crate::base::error::{Error, Result};
use crate::expr::RowExprs;
use crate::surrogate::bundle::manifest::Manifest;

#[derive(Serialize)]
pub(crate) struct Binned {
    pub axes: Vec<String>,
    pub bins: usize,
    /// Those of the intervals between the k-th lowest and k-th highest member: (M + 1 − 2k) / (M + 1).
    pub levels: Vec<f64>,
    /// The share of bins whose real count lies in each.
    pub covered: Vec<f64>,
    pub mean_difference: Option<f64>,
    pub mean_absolute_difference: Option<f64>,
    /// The noise of the table and of the draws over the members' spread. Near or above 1, `covered` falls
    /// short even for a calibrated ensemble.
    pub noise_over_spread: Option<f64>,
    /// With that noise and the spread in quadrature.
    pub pull_width: Option<f64>,
    /// Σ mean² / variance over bins, and that over the number of training rows.
    pub equivalent_events: Option<f64>,
    pub amplification: Option<f64>,
    pub direct: Direct,
}

/// Expressions on a bundle's outputs.
pub(crate) struct Axes {
    names: Vec<String>,
    exprs: RowExprs,
}

impl Axes {
    /// Without `given` ones, the outputs themselves.
    pub fn new(manifest: &Manifest, given: &[String]) -> Result<Self> {
        let outputs: Vec<String> =
            manifest.continuous().iter().map(|output| output.name.value.clone()).collect();
        let (names, mut exprs) =
            (if given.is_empty() { outputs.clone() } else { given.to_vec() }, RowExprs::default());
        exprs.columns.clone_from(&outputs);
        for name in &names {
            exprs.push(name).map_err(|error| error.during(format!("the axis `{name}`")))?;
        }
        match exprs.columns.get(outputs.len()) {
            Some(other) => Err(Error::unknown("output", other, &outputs)),
            None => Ok(Self { names, exprs }),
        }
    }
}

/// The sums for one grid.
struct Sums {
    real: Vec<f64>,
    /// By bin and member.
    members: Vec<Vec<f64>>,
    /// Over jets, the squares of the real less the predicted entry: the variance of their sum.
    noise: Vec<f64>,
}

impl Sums {
    /// `drawn` has the bins of a jet's draws, member after member.
    fn add(&mut self, weight: f64, real: usize, mut drawn: Vec<usize>) {
        let (count, draws) = (drawn.len() as f64, drawn.len() / self.members[0].len());
        self.real[real] += weight;
        drawn
            .iter()
            .enumerate()
            .for_each(|(index, &bin)| self.members[bin][index / draws] += weight / draws as f64);
        self.noise[real] += weight * weight;
        drawn.sort_unstable();
        for same in drawn.chunk_by(|a, b| a == b) {
            let share = same.len() as f64 / count;
            self.noise[same[0]] +=
                weight * weight * share * (share - if same[0] == real { 2.0 } else { 0.0 });
        }
    }
}

pub(super) fn measure(
    jets: &[Predicted],
    predictor: &Predictor,
    axes: &Axes,
    training_rows: Option<u64>,
) -> Vec<Binned> {
    let (outputs, members) = (predictor.model.bundle().manifest.continuous(), predictor.model.members());
    if outputs.is_empty() || jets.is_empty() {
        return Vec::new();
    }
    let real: Vec<Vec<f64>> =
        jets.iter().map(|own| axes.exprs.evaluate(&own.jet.outputs).collect()).collect();
    let grids = Grid::ladder(&real);
    let empty = |bins| Sums {
        real: vec![0.0; bins],
        members: vec![vec![0.0; members]; bins],
        noise: vec![0.0; bins],
    };
    let mut sums: Vec<Sums> = grids.iter().map(|grid| empty(grid.bins())).collect();
    for (own, real) in jets.iter().zip(&real) {
        let mut drawn = Vec::new();
        for draw in own.draws.0.rows() {
            let values: Vec<f64> =
                outputs.iter().zip(draw).map(|(output, &state)| output.decode(state.into())).collect();
            drawn.extend(axes.exprs.evaluate(&values));
        }
        for (grid, sums) in grids.iter().zip(&mut sums) {
            sums.add(
                own.jet.weight,
                grid.bin(real),
                drawn.chunks(real.len()).map(|point| grid.bin(point)).collect(),
            );
        }
    }
    let finite = |value: f64| Some(value).filter(|value| value.is_finite());
    let summarise = |(grid, mut sums): (&Grid, Sums)| {
        sums.members.iter_mut().for_each(|own| own.sort_by(f64::total_cmp));
        let filled: Vec<usize> = (0..grid.bins()).filter(|&bin| sums.real[bin] > 0.0).collect();
        let means: Vec<f64> = sums.members.iter().map(|own| own.mean()).collect();
        let variances: Vec<f64> = sums.members.iter().map(|own| own.variance()).collect();
        let mean = |of: &dyn Fn(usize) -> f64| filled.iter().map(|&bin| of(bin)).mean();
        let holds = |k: usize, bin: usize| {
            (sums.members[bin][k - 1]..=sums.members[bin][members - k]).contains(&sums.real[bin])
        };
        let (levels, covered): (Vec<f64>, Vec<f64>) = (1..=members / 2)
            .rev()
            .map(|k| {
                ((members + 1 - 2 * k) as f64 / (members + 1) as f64, mean(&|bin| f64::from(holds(k, bin))))
            })
            .unzip();
        let differences = || covered.iter().zip(&levels).map(|(share, level)| share - level);
        let worth =
            filled.iter().filter(|&&bin| means[bin] > 0.0).map(|&bin| means[bin].powi(2) / variances[bin]);
        let equivalent_events = finite(worth.sum());
        Binned {
            axes: grid.axes.iter().map(|&axis| axes.names[axis].clone()).collect(),
            bins: grid.bins(),
            mean_difference: finite(differences().mean()),
            mean_absolute_difference: finite(differences().map(f64::abs).mean()),
            noise_over_spread: finite((mean(&|bin| sums.noise[bin]) / mean(&|bin| variances[bin])).sqrt()),
            pull_width: finite(
                mean(&|bin| (means[bin] - sums.real[bin]).powi(2) / (sums.noise[bin] + variances[bin]))
                    .sqrt(),
            ),
            amplification: equivalent_events.zip(training_rows).map(|(events, rows)| events / rows as f64),
            equivalent_events,
            direct: Direct::of(&means, &sums.real, jets.len(), training_rows),
            levels,
            covered,
        }
    };
    grids.iter().zip(sums).map(summarise).collect()
}
