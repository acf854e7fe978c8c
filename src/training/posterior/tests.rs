//! The samplers on the mean of a Gaussian, whose posterior is known in closed form.

use serde_json::json;

use super::written::Posterior;
use super::*;
use crate::training::losses::Loss;
use crate::training::random::{Purpose, keyed};

/// Row i measures weight j as `self.0[i]`, with a width of j + 1.
struct Measurements(Vec<f32>);

impl Loss for Measurements {
    fn sum(&mut self, weights: &[f32], rows: &[usize], _: &mut Random, gradient: Option<&mut [f32]>) -> f64 {
        let misses = |index: usize| {
            Vec::from_iter(rows.iter().map(|&row| (weights[index] - self.0[row]) / (index + 1) as f32))
        };
        for (index, slope) in gradient.into_iter().flatten().enumerate() {
            *slope = misses(index).iter().sum::<f32>() / (index + 1) as f32;
        }
        (0..weights.len()).flat_map(misses).map(|pull| f64::from(pull * pull) / 2.0).sum()
    }
}

const VALUES: [f32; 8] = [0.2, 1.9, 0.7, 1.1, 3.4, -0.5, 1.0, 0.2];
const ROWS: [usize; 8] = [0, 1, 2, 3, 4, 5, 6, 7];

/// The mean and width of each weight over the members, and the share of steps accepted.
fn sample(settings: serde_json::Value, size: usize, members: u64) -> (Vec<[f64; 2]>, f64) {
    let settings = serde_json::from_value::<Posterior>(settings).unwrap().settings();
    let (mut sampler, mut weights, mut random) =
        (Sampler::new(settings.sampler, size).unwrap(), vec![0.5; size], keyed(1, Purpose::Chain, 0, 0));
    let mut target =
        Target { settings: &settings, loss: &mut Measurements(VALUES.to_vec()), rows: &ROWS, step: 0 };
    let (mut kept, mut accepted) = (Vec::new(), 0.0);
    while (kept.len() as u64) < members {
        accepted +=
            f64::from(sampler.step(&mut weights, &mut target, &mut random).unwrap().accepted.unwrap_or(true));
        target.step += 1;
        if target.step > settings.burn_in && (target.step - settings.burn_in).is_multiple_of(settings.gap) {
            kept.push(sampler.member(&weights, &mut random));
        }
    }
    let moment = |index: usize, power: i32| {
        kept.iter().map(|member| f64::from(member[index]).powi(power)).sum::<f64>() / members as f64
    };
    (
        (0..size)
            .map(|index| [moment(index, 1), (moment(index, 2) - moment(index, 1).powi(2)).sqrt()])
            .collect(),
        accepted / target.step as f64,
    )
}

/// To `tolerance` times the width.
fn assert_close(found: [f64; 2], expected: [f64; 2], tolerance: f64) {
    assert!(
        found.iter().zip(expected).all(|(a, b)| (a - b).abs() < tolerance * expected[1]),
        "{found:?} for {expected:?}"
    );
}

/// The first weight's posterior has a width of 0.35. Each case's comment gives its typical drift and noise.
#[test]
fn full_batch_chains_recover_the_posterior() {
    for settings in [
        // 0.23 and 0.35.
        json!({"method": "adam_mcmc", "rate": 1.0, "noise": 0.5, "directed_noise": 2.0, "inverse_temperature": 8, "gap": 5}),
        // 0.71 and 0.35.
        json!({"method": "adam_mcmc", "rate": 5.0, "noise": 0.5, "directed_noise": 1.0, "betas": [0.999, 0.999], "inverse_temperature": 8, "gap": 10, "burn_in": 2000}),
        // 0.35 and 0.5 at the start of a cycle.
        json!({"method": "sgld", "rate": 1.0, "gap": 30}),
        // 0.07 and 0.16.
        json!({"method": "sghmc", "rate": 0.2, "friction": 0.5, "gap": 5}),
    ] {
        let (moments, _) = sample(settings, 2, 20_000);
        moments
            .iter()
            .zip([1.0, 2.0])
            .for_each(|(&found, width)| assert_close(found, [1.0, width / 8f64.sqrt()], 0.1));
    }
}

#[test]
fn corrected_mala_has_its_exact_marginal() {
    let (inverse_temperature, share) = (8.0, 0.875);
    // The marginal tends to a constant far from the data, by (1 − ρ)⁸, so both are compared near them.
    let grid = || (-3000..5000).map(|step| f64::from(step) / 1000.0);
    let factor = |weight: f64, value: f32| {
        (-inverse_temperature / 8.0 * (weight - f64::from(value)).powi(2) / 2.0).exp() + 1.0 - share
    };
    let moment = |power: i32| {
        grid()
            .map(|weight| {
                weight.powi(power) * VALUES.iter().map(|&value| factor(weight, value)).product::<f64>()
            })
            .sum::<f64>()
    };
    let mean = moment(1) / moment(0);
    let exact = [mean, (moment(2) / moment(0) - mean * mean).sqrt()];
    let settings = json!({"method": "mala", "correction": "exact", "inverse_temperature": inverse_temperature, "batch": 7, "noise": 0.5, "rate": 0.5, "gap": 10});
    let (corrected, acceptance) = sample(settings, 1, 100_000);
    assert!(acceptance > 0.1, "{acceptance}");
    assert_close(corrected[0], exact, 0.03);
}

#[test]
fn variational_inference_finds_the_gaussian_posterior() {
    let (moments, _) = sample(json!({"method": "vib", "rate": 0.002, "burn_in": 20_000}), 2, 20_000);
    // The standard normal prior adds one to the precision of the eight measurements.
    moments.iter().zip([8.0f64, 2.0]).for_each(|(&found, precision)| {
        assert_close(found, [precision / (precision + 1.0), (precision + 1.0).powf(-0.5)], 0.1)
    });
}

#[test]
fn the_variational_gradient_with_its_kl_term_matches_finite_differences() {
    let settings = serde_json::from_value::<Posterior>(json!({"method": "vib"})).unwrap().settings();
    let objective = |point: [f32; 4]| {
        let mut sampler = variational::Variational::new(2);
        sampler.log_widths = point[2..].to_vec();
        let mut target =
            Target { settings: &settings, loss: &mut Measurements(VALUES.to_vec()), rows: &ROWS, step: 0 };
        sampler.objective(10.0, &point[..2], &mut target, &mut keyed(1, Purpose::Chain, 0, 0))
    };
    let point = [0.4, -1.2, -0.7, 0.3];
    for (index, slope) in objective(point).1.into_iter().enumerate() {
        let [above, below] = [0.01, -0.01].map(|step| {
            objective(std::array::from_fn(|at| point[at] + if at == index { step } else { 0.0 })).0
        });
        assert!(((above - below) / 0.02 - f64::from(slope)).abs() < 1e-3, "{index}");
    }
}
