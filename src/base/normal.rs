//! The standard normal distribution, accurate far into both tails.

use std::f64::consts::{SQRT_2, TAU};

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

pub(crate) fn density(z: f64) -> f64 {
    (-0.5 * z * z).exp() / TAU.sqrt()
}

/// P(Z > z)
pub(crate) fn above(z: f64) -> f64 {
    0.5 * libm::erfc(z / SQRT_2)
}

/// P(low < Z < high), from the tail in which the two do not cancel.
pub(crate) fn between(low: f64, high: f64) -> f64 {
    if low > 0.0 { above(low) - above(high) } else { above(-high) - above(-low) }.max(0.0)
}

/// The z with P(Z < z) = p.
pub(crate) fn quantile(p: f64) -> f64 {
    -SQRT_2 * statrs::function::erf::erfc_inv(2.0 * p)
}

/// One uniform number from each of `count` equal strata, in random order.
pub(crate) fn stratified(count: usize, random: &mut impl Rng) -> Vec<f64> {
    let mut strata: Vec<usize> = (0..count).collect();
    strata.shuffle(random);
    let share =
        |stratum| ((stratum as f64 + random.random::<f64>()) / count as f64).clamp(1e-15, 1.0 - 1e-15);
    strata.into_iter().map(share).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn far_tails_keep_their_digits() {
        let expected = 1.128_588_405_953_832_4e-19 - 7.619_853_024_160_47e-24;
        for probability in [between(9.0, 10.0), between(-10.0, -9.0)] {
            assert!((probability / expected - 1.0).abs() < 1e-12);
        }
        assert!((quantile(0.975) - 1.959_963_984_540_054).abs() < 1e-12);
    }
}
