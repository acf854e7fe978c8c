//! A Gaussian mixture over a bundle's standardised inputs: where its training jets lay.

use std::f64::consts::TAU;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};
use statrs::statistics::Statistics;

pub(crate) const FILE_NAME: &str = "density.json";
const MAX_COMPONENTS: usize = 48;
const ITERATIONS: usize = 25;
/// Added to every variance, so that a label or a count has a finite density.
const VARIANCE_FLOOR: f64 = 1e-3;

/// The density of a tagcast bundle's standardised inputs in training.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Mixture {
    /// The version of this file's format.
    format: u32,
    components: Vec<Component>,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Component {
    /// The logarithm of its weight times its density at the mean.
    log_peak: f32,
    mean: Vec<f32>,
    /// The lower triangle, row after row, of the matrix that turns x − mean into a standard normal.
    whitening: Vec<f32>,
}

fn log_sum(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let most = logs.clone().fold(f64::MIN, f64::max);
    most + logs.map(|log| (log - most).exp()).sum::<f64>().ln()
}

impl Component {
    /// From the columns of `points`, each with its share in this component.
    fn fit(points: &DMatrix<f64>, shares: &[f64]) -> Option<Self> {
        let (size, total) = (points.nrows(), shares.iter().sum::<f64>());
        let near: Vec<usize> = (0..shares.len()).filter(|&point| shares[point] > 1e-4).collect();
        let mean = points * DVector::from_column_slice(shares) / total;
        let scaled = DMatrix::from_fn(size, near.len(), |i, j| {
            (points[(i, near[j])] - mean[i]) * shares[near[j]].sqrt()
        });
        let covariance =
            &scaled * scaled.transpose() / total + DMatrix::identity(size, size) * VARIANCE_FLOOR;
        let whitening = covariance.cholesky().filter(|_| total > 2.0 * size as f64)?.l().try_inverse()?;
        let volume: f64 = whitening.diagonal().iter().map(|entry| entry.ln() - 0.5 * TAU.ln()).sum();
        let triangle = (0..size).flat_map(|i| (0..=i).map(move |j| (i, j)));
        Some(Self {
            log_peak: ((total / shares.len() as f64).ln() + volume) as f32,
            mean: mean.iter().map(|&value| value as f32).collect(),
            whitening: triangle.map(|entry| whitening[entry] as f32).collect(),
        })
    }

    fn rows(&self) -> impl Iterator<Item = &[f32]> {
        (0..self.mean.len()).map(|row| &self.whitening[row * (row + 1) / 2..][..=row])
    }

    fn whitened(&self, point: &[f64]) -> impl Iterator<Item = f64> {
        let centred: Vec<f64> = point.iter().zip(&self.mean).map(|(x, &mean)| x - f64::from(mean)).collect();
        self.rows().map(move |row| row.iter().zip(&centred).map(|(&entry, x)| f64::from(entry) * x).sum())
    }

    fn log_density(&self, point: &[f64]) -> f64 {
        f64::from(self.log_peak) - 0.5 * self.whitened(point).map(|z| z * z).sum::<f64>()
    }

    /// With each input in turn integrated out.
    fn log_densities_without(&self, point: &[f64]) -> Vec<f64> {
        let (mut pulls, mut precisions) = (vec![0.0; point.len()], vec![0.0; point.len()]);
        for (row, z) in self.rows().zip(self.whitened(point)) {
            for ((pull, precision), &entry) in pulls.iter_mut().zip(&mut precisions).zip(row) {
                *pull += f64::from(entry) * z;
                *precision += f64::from(entry).powi(2);
            }
        }
        let whole = self.log_density(point);
        let without =
            |(pull, precision): (&f64, f64)| whole + 0.5 * (pull * pull / precision + (TAU / precision).ln());
        pulls.iter().zip(precisions).map(without).collect()
    }
}

impl Mixture {
    /// Expectation-maximisation, from cells around evenly spaced points. `None` if there are too few.
    pub fn fit(points: &[Vec<f64>]) -> Option<Self> {
        let size = points.first()?.len();
        // Enough points for each covariance, and a bounded cost for each jet.
        let count = (points.len() / (40 * size)).min(24_000 / (size * size)).clamp(1, MAX_COMPONENTS);
        let matrix = DMatrix::from_fn(size, points.len(), |i, j| points[j][i]);
        let seeds: Vec<&Vec<f64>> = points.iter().step_by(points.len() / count).take(count).collect();
        let mut shares = vec![vec![0.0; points.len()]; count];
        for (index, point) in points.iter().enumerate() {
            let distance =
                |seed: usize| point.iter().zip(seeds[seed]).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
            shares[(0..count).min_by(|&a, &b| distance(a).total_cmp(&distance(b)))?][index] = 1.0;
        }
        let mut components = Vec::new();
        for _ in 0..ITERATIONS {
            components = shares.iter().filter_map(|shares| Component::fit(&matrix, shares)).collect();
            shares.truncate(components.len());
            for (index, point) in points.iter().enumerate() {
                let logs: Vec<f64> =
                    components.iter().map(|component| component.log_density(point)).collect();
                let total = log_sum(logs.iter().copied());
                shares.iter_mut().zip(logs).for_each(|(shares, log)| shares[index] = (log - total).exp());
            }
        }
        (!components.is_empty()).then_some(Self { format: 1, components })
    }

    /// Likewise, for points whose coordinates differ much in size.
    pub fn fit_unscaled(points: &[Vec<f64>]) -> Option<Self> {
        let moments = |input: usize| {
            let values = || points.iter().map(|point| point[input]);
            let spread = values().population_std_dev();
            (values().mean(), if spread > 0.0 { spread } else { 1.0 })
        };
        let (means, spreads): (Vec<f64>, Vec<f64>) = (0..points.first()?.len()).map(moments).unzip();
        let scaled = |point: &Vec<f64>| {
            (0..point.len()).map(|input| (point[input] - means[input]) / spreads[input]).collect()
        };
        let mut mixture = Self::fit(&Vec::from_iter(points.iter().map(scaled)))?;
        for component in &mut mixture.components {
            component.log_peak -= spreads.iter().map(|spread| spread.ln()).sum::<f64>() as f32;
            for (input, mean) in component.mean.iter_mut().enumerate() {
                *mean = (means[input] + spreads[input] * f64::from(*mean)) as f32;
            }
            let columns = (0..means.len()).flat_map(|row| 0..=row);
            for (entry, column) in component.whitening.iter_mut().zip(columns) {
                *entry /= spreads[column] as f32;
            }
        }
        Some(mixture)
    }

    pub fn fits(&self, inputs: usize) -> bool {
        let is_sound = |component: &Component| {
            component.mean.len() == inputs
                && component.whitening.len() == inputs * (inputs + 1) / 2
                && component
                    .mean
                    .iter()
                    .chain(&component.whitening)
                    .chain([&component.log_peak])
                    .all(|value| value.is_finite())
        };
        self.format == 1
            && (1..=1000).contains(&self.components.len())
            && self.components.iter().all(is_sound)
    }

    pub fn log_density(&self, point: &[f64]) -> f64 {
        log_sum(
            Vec::from_iter(self.components.iter().map(|component| component.log_density(point))).into_iter(),
        )
    }

    /// The input that is least probable given all the others.
    pub fn strangest(&self, point: &[f64]) -> usize {
        let without: Vec<_> =
            self.components.iter().map(|component| component.log_densities_without(point)).collect();
        let rest: Vec<f64> =
            (0..point.len()).map(|input| log_sum(without.iter().map(|logs| logs[input]))).collect();
        (0..point.len()).max_by(|&a, &b| rest[a].total_cmp(&rest[b])).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_distr::{Distribution, StandardNormal};

    use super::*;

    #[test]
    fn recovers_a_correlated_normal_and_names_the_odd_input() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut normal = || -> f64 { StandardNormal.sample(&mut random) };
        // Three noisy copies of one number, so that two outvote the third.
        let point = |_| {
            let shared = normal();
            Vec::from_iter((0..3).map(|_| shared + 0.3 * normal()))
        };
        let points: Vec<Vec<f64>> = (0..8000).map(point).collect();
        let mixture = Mixture::fit(&points[..4000]).unwrap();
        let entropy = 0.5 * (3.0 * (TAU.ln() + 1.0) + (0.09f64.powi(2) * 3.09).ln());
        let found = -points[4000..].iter().map(|point| mixture.log_density(point)).sum::<f64>() / 4000.0;
        assert!((found - entropy).abs() < 0.12, "{found} {entropy}");
        assert_eq!(mixture.strangest(&[1.0, -1.0, 1.0]), 1);
        assert_eq!(mixture.strangest(&[0.0, 0.0, 1.8]), 2);
    }
}
