//! Probability densities, and how a number is drawn from any one.

use std::f64::consts::TAU;

use crate::base::error::{Result, bail};
use crate::base::normal;

/// The range is cut into this many steps, within each of which the density counts as flat.
const STEPS: usize = 1000;
/// If one step holds more than this share, the steps are too coarse for the peak.
const LARGEST_SHARE: f64 = 0.25;

pub(super) fn gaussian(x: f64, mean: f64, width: f64) -> f64 {
    if width > 0.0 { normal::density((x - mean) / width) / width } else { f64::NAN }
}

/// A normal core, and from `alpha` widths below the mean a tail that falls with the power `n`. A negative `alpha` puts
/// the tail above.
pub(super) fn crystal_ball(x: f64, mean: f64, width: f64, alpha: f64, n: f64) -> f64 {
    if width <= 0.0 || alpha == 0.0 || n <= 1.0 {
        return f64::NAN;
    }
    let (pull, start) = (alpha.signum() * (x - mean) / width, alpha.abs());
    let at_start = (-start * start / 2.0).exp();
    let height = if pull > -start {
        (-pull * pull / 2.0).exp()
    } else {
        at_start * (1.0 - start / n * (start + pull)).powf(-n)
    };
    let (core, tail) = (TAU.sqrt() * normal::above(-start), at_start * n / (start * (n - 1.0)));
    height / (width * (core + tail))
}

pub(crate) struct Cumulative {
    range: [f64; 2],
    /// The integral up to each edge of the steps, in any unit.
    sums: Vec<f64>,
}

impl Cumulative {
    /// The middle of each step.
    pub(super) fn points([low, high]: [f64; 2]) -> impl ExactSizeIterator<Item = f64> {
        (0..STEPS).map(move |step| low + (high - low) * (step as f64 + 0.5) / STEPS as f64)
    }

    /// `densities` are at the [`points`](Self::points).
    pub(super) fn new(range: [f64; 2], densities: &[f64]) -> Result<Self> {
        let total: f64 = densities.iter().sum();
        if densities.iter().any(|&density| density < 0.0) || !(total > 0.0 && total.is_finite()) {
            bail!("a smearing's density is negative, infinite, or zero all over its range"; "check `density` and `range`");
        }
        if densities.iter().any(|&density| density > LARGEST_SHARE * total) {
            bail!("a smearing's density has a peak that {STEPS} steps across {range:?} cannot resolve"; "narrow its `range`");
        }
        let mut sums = vec![0.0];
        for density in densities {
            sums.push(sums[sums.len() - 1] + density);
        }
        Ok(Self { range, sums })
    }

    /// The value that has as much probability below it as the standard normal has below `pull`.
    pub(super) fn quantile(&self, pull: f64) -> f64 {
        let wanted = normal::above(-pull) * self.sums[STEPS];
        let step = self.sums.partition_point(|&sum| sum < wanted).clamp(1, STEPS) - 1;
        let within =
            (wanted - self.sums[step]) / (self.sums[step + 1] - self.sums[step]).max(f64::MIN_POSITIVE);
        let [low, high] = self.range;
        low + (high - low) * (step as f64 + within) / STEPS as f64
    }
}
