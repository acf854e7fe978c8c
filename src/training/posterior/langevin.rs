//! Cyclical SGLD (Zhang et al., arXiv:1902.03932) and SGHMC (Chen, Fox and Guestrin, arXiv:1402.4102).

use super::settings::LangevinSettings;
use super::target::{Step, Target};
use crate::training::adam::cosine;
use crate::training::random::{Random, normal};

/// One step of friction-damped dynamics, which with a friction of one has no momentum and is SGLD.
pub(super) fn step(
    LangevinSettings { rate, inverse_temperature, friction }: LangevinSettings,
    weights: &mut [f32],
    velocity: &mut [f32],
    target: &mut Target,
    random: &mut Random,
) -> Step {
    let (loss, gradient) = target.mean_and_gradient(weights, &target.batch(random), random);
    let inverse_temperature = inverse_temperature.unwrap_or(target.rows.len() as f64);
    let noise = (2.0 * friction * rate / inverse_temperature).sqrt() as f32;
    for ((weight, velocity), slope) in weights.iter_mut().zip(velocity).zip(gradient) {
        *velocity = (1.0 - friction) as f32 * *velocity - rate as f32 * slope + noise * normal(random);
        *weight += *velocity;
    }
    Step { accepted: None, loss }
}

/// Each cycle ends, with the smallest rate, just where a member is kept.
pub(super) fn cyclical_step(
    mut settings: LangevinSettings,
    weights: &mut [f32],
    target: &mut Target,
    random: &mut Random,
) -> Step {
    let (gap, burn_in) = (target.settings.gap, target.settings.burn_in);
    settings.rate *= cosine((target.step + gap - burn_in % gap) % gap, gap);
    step(settings, weights, &mut vec![0.0; weights.len()], target, random)
}
