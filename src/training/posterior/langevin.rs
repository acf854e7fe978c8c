//! Cyclical SGLD (Zhang et al., arXiv:1902.03932) and SGHMC (Chen, Fox and Guestrin, arXiv:1402.4102).

use super::{Step, Target};
use crate::training::adam::cosine;
use crate::training::random::{Random, normal};

/// One step of friction-damped dynamics, which with a friction of one has no momentum and is SGLD.
fn advance(
    weights: &mut [f32],
    velocity: &mut [f32],
    rate: f64,
    friction: f64,
    target: &mut Target,
    random: &mut Random,
) -> Step {
    let (loss, gradient) = target.mean_and_gradient(weights, &target.batch(random), random);
    let inverse_temperature = target.settings.inverse_temperature.unwrap_or(target.rows.len() as f64);
    let noise = (2.0 * friction * rate / inverse_temperature).sqrt() as f32;
    for ((weight, velocity), slope) in weights.iter_mut().zip(velocity).zip(gradient) {
        *velocity = (1.0 - friction) as f32 * *velocity - rate as f32 * slope + noise * normal(random);
        *weight += *velocity;
    }
    Step { accepted: None, loss }
}

/// Each cycle ends, with the smallest rate, just where a member is kept.
pub(super) fn cyclical_step(weights: &mut [f32], target: &mut Target, random: &mut Random) -> Step {
    let (gap, burn_in) = (target.settings.gap(), target.settings.burn_in());
    let rate = target.settings.rate.unwrap_or(1e-4) * cosine((target.step + gap - burn_in % gap) % gap, gap);
    advance(weights, &mut vec![0.0; weights.len()], rate, 1.0, target, random)
}

pub(super) fn hamiltonian_step(
    weights: &mut [f32],
    velocity: &mut [f32],
    target: &mut Target,
    random: &mut Random,
) -> Step {
    advance(
        weights,
        velocity,
        target.settings.rate.unwrap_or(1e-5),
        target.settings.friction.unwrap_or(0.1),
        target,
        random,
    )
}
