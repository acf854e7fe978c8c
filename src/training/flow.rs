//! The losses on a tile of jets: flow matching, a flow's exact likelihood, and a classifier's.
//!
//! Each also gives its gradient by the conditions if asked, so that an encoder before the flow can learn from it.

use std::f32::consts::PI;

use nalgebra::DMatrix;
use ndarray::{Axis, Zip};
use rand::RngExt;

use super::field::{Field, Gradient, Pass};
use super::random::{Random, normal};
use crate::network::matrix::{Matrix, flat, flat_mut, reset};
use crate::surrogate::engine::solver::STAGES;

/// The width that the path keeps at the data's end.
const FINAL_WIDTH: f32 = 1e-4;
/// A solve whose Jacobian has a smaller determinant has folded over, and is charged as if it had this one.
const FOLDED: f64 = 1e-6;

/// A few jets, a row each.
pub(super) struct Tile {
    pub conditions: Matrix,
    /// The standardised outputs.
    pub states: Matrix,
    pub weights: Vec<f32>,
}

pub(super) struct Flow {
    frequencies: usize,
    /// One for each stage of a solve. They are kept for their memory.
    passes: Vec<Pass>,
}

/// cos(kπt) for k from 1, and then sin(kπt).
fn time_features(t: f32, features: &mut [f32]) {
    let (cosines, sines) = features.split_at_mut(features.len() / 2);
    let (turn, mut point) = ((PI * t).sin_cos(), (0.0, 1.0));
    for (cosine, sine) in cosines.iter_mut().zip(sines) {
        point = (point.0 * turn.1 + point.1 * turn.0, point.1 * turn.1 - point.0 * turn.0);
        (*sine, *cosine) = point;
    }
}

impl Flow {
    pub fn new(frequencies: usize) -> Self {
        Self { frequencies, passes: Vec::new() }
    }

    /// The pass of this number, with its context filled in. One time may serve all jets.
    fn prepare(&mut self, number: usize, tile: &Tile, times: &[f32]) -> &mut Pass {
        self.passes.resize_with(self.passes.len().max(number + 1), Pass::default);
        let (pass, mut features) = (&mut self.passes[number], vec![0.0; 2 * self.frequencies]);
        let (jets, conditions) = tile.conditions.dim();
        let width = features.len() + conditions + 1;
        reset(&mut pass.context, (jets, width));
        let rows = flat_mut(&mut pass.context).chunks_exact_mut(width);
        for (jet, (row, conditions)) in rows.zip(flat(&tile.conditions).chunks_exact(conditions)).enumerate()
        {
            if let Some(&t) = times.get(jet) {
                time_features(t, &mut features);
            }
            row[..features.len()].copy_from_slice(&features);
            row[features.len()..width - 1].copy_from_slice(conditions);
            row[width - 1] = 1.0;
        }
        pass
    }

    pub fn matching(
        &mut self,
        field: &Field,
        tile: &Tile,
        random: &mut Random,
        gradient: Option<&mut Gradient>,
    ) -> f64 {
        let times = Vec::from_iter(tile.weights.iter().map(|_| random.random::<f32>()));
        let starts = Matrix::from_shape_simple_fn(tile.states.dim(), || normal(random));
        let pass = self.prepare(0, tile, &times);
        pass.input = Matrix::from_shape_fn(starts.dim(), |at @ (jet, _)| {
            (1.0 - (1.0 - FINAL_WIDTH) * times[jet]) * starts[at] + times[jet] * tile.states[at]
        });
        field.forward(pass);
        let mut loss = 0.0;
        let by_output = Matrix::from_shape_fn(starts.dim(), |at @ (jet, _)| {
            let miss = pass.output[at] - (tile.states[at] - (1.0 - FINAL_WIDTH) * starts[at]);
            loss += f64::from(tile.weights[jet] * miss * miss);
            2.0 * tile.weights[jet] * miss
        });
        if let Some(gradient) = gradient {
            field.backward(pass, &by_output, gradient);
        }
        loss
    }

    /// A classifier is a field at x = 0, whose outputs are logits.
    pub fn classify(&mut self, field: &Field, tile: &Tile) -> &Pass {
        let pass = self.prepare(0, tile, &[]);
        reset(&mut pass.input, tile.states.dim());
        field.forward(pass);
        pass
    }

    /// −ln p of the class that the tile's states mark.
    pub fn classes(&mut self, field: &Field, tile: &Tile, gradient: Option<&mut Gradient>) -> f64 {
        let pass = self.classify(field, tile);
        let (mut loss, mut by_output) = (0.0, Matrix::zeros(tile.states.dim()));
        for (jet, (logits, &weight)) in pass.output.outer_iter().zip(&tile.weights).enumerate() {
            let largest = logits.fold(f32::MIN, |a, &b| a.max(b));
            let log_total = largest + logits.iter().map(|logit| (logit - largest).exp()).sum::<f32>().ln();
            for (class, logit) in logits.iter().enumerate() {
                let is_real = tile.states[(jet, class)];
                loss += f64::from(weight * is_real * (log_total - logit));
                by_output[(jet, class)] = weight * ((logit - log_total).exp() - is_real);
            }
        }
        if let Some(gradient) = gradient {
            field.backward(pass, &by_output, gradient);
        }
        loss
    }

    /// Solves from the data at t = 1 back to the normal, and carries the Jacobian along. So the density is
    /// that of the discrete solve itself, and no gain can come from the solver's error.
    pub fn likelihood(
        &mut self,
        field: &Field,
        tile: &Tile,
        steps: usize,
        gradient: Option<&mut Gradient>,
    ) -> f64 {
        let ((jets, dimensions), step) = (tile.states.dim(), -1.0 / steps as f32);
        let mut state = Matrix::from_shape_fn(((1 + dimensions) * jets, dimensions), |(row, dimension)| {
            if row < jets { tile.states[(row, dimension)] } else { f32::from(row / jets == 1 + dimension) }
        });
        let (mut probe, mut next) = (state.clone(), state.clone());
        for number in 0..steps * STAGES.len() {
            let (offset, share, reach) = STAGES[number % STAGES.len()];
            let pass = self.prepare(number, tile, &[1.0 + ((number / STAGES.len()) as f32 + offset) * step]);
            pass.input.clone_from(&probe);
            field.forward(pass);
            next.scaled_add(share * step, &pass.output);
            if reach == 0.0 {
                state.assign(&next);
            }
            probe.assign(&state);
            probe.scaled_add(reach * step, &pass.output);
        }
        let (loss, mut by_state) = latent_loss(&state, &tile.weights);

        let Some(gradient) = gradient else { return loss };
        for passes in self.passes[..steps * STAGES.len()].chunks(STAGES.len()).rev() {
            let by_next = by_state.clone();
            reset(&mut gradient.by_input, by_state.dim());
            for (pass, (_, share, reach)) in passes.iter().zip(STAGES).rev() {
                let by_output = Zip::from(&by_next)
                    .and(&gradient.by_input)
                    .map_collect(|by_next, by_probe| step * (share * by_next + reach * by_probe));
                field.backward(pass, &by_output, gradient);
                by_state += &gradient.by_input;
            }
        }
        loss
    }
}

/// −ln p from the latent points with their tangents, and its gradient by them.
fn latent_loss(latents: &Matrix, weights: &[f32]) -> (f64, Matrix) {
    let (jets, dimensions) = (weights.len(), latents.len_of(Axis(1)));
    let (mut loss, mut by_latents) = (0.0, Matrix::zeros(latents.dim()));
    for (jet, &weight) in weights.iter().enumerate() {
        for (dimension, latent) in latents.row(jet).iter().enumerate() {
            loss += f64::from(weight * 0.5 * (latent.powi(2) + (2.0 * PI).ln()));
            by_latents[(jet, dimension)] = weight * latent;
        }
        let tangent = |i: usize, j: usize| ((1 + j) * jets + jet, i);
        let jacobian =
            DMatrix::from_fn(dimensions, dimensions, |i, j| f64::from(latents[tangent(i, j)])).lu();
        let determinant = jacobian.determinant();
        loss -= f64::from(weight) * determinant.max(FOLDED).ln();
        if determinant > FOLDED
            && let Some(inverse) = jacobian.try_inverse()
        {
            for (i, j) in ndarray::indices((dimensions, dimensions)) {
                by_latents[tangent(i, j)] = -weight * inverse[(j, i)] as f32;
            }
        }
    }
    (loss, by_latents)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::training::perceptron::Perceptron;
    use crate::training::random::{Purpose, keyed};

    #[test]
    fn the_gradient_by_the_conditions_matches_finite_differences() {
        let mut random = keyed(3, Purpose::Weights, 0, 0);
        let (jets, conditions, frequencies) = (5, 3, 2);
        let network = Perceptron::new([2, 3, 20, frequencies], conditions, 2);
        let field = network
            .fold(&Vec::from_iter(network.initial_weights(&mut random).iter().map(|weight| 2.0 * weight)));
        let [given, states] =
            [conditions, 2].map(|width| Matrix::from_shape_simple_fn((jets, width), || normal(&mut random)));
        for is_likelihood in [false, true] {
            let loss = |conditions: Matrix, gradient: Option<&mut Gradient>| {
                let tile =
                    Tile { conditions, states: states.clone(), weights: vec![0.5, 1.0, 1.5, 2.0, 1.0] };
                if is_likelihood {
                    Flow::new(frequencies).likelihood(&field, &tile, 2, gradient)
                } else {
                    Flow::new(frequencies).matching(&field, &tile, &mut random.clone(), gradient)
                }
            };
            let mut largest: f64 = 0.0;
            for (jet, condition) in ndarray::indices(given.dim()) {
                let loss_and_slope = |shift: f32| {
                    let (mut moved, mut gradient) = (given.clone(), Gradient::zeros(&field));
                    moved[(jet, condition)] += shift;
                    gradient.by_context = Matrix::zeros((jets, 2 * frequencies + conditions + 1));
                    let loss = loss(moved, Some(&mut gradient));
                    (loss, f64::from(gradient.by_context[(jet, 2 * frequencies + condition)]))
                };
                let expected = (loss_and_slope(0.01).0 - loss_and_slope(-0.01).0) / 0.02;
                // The likelihood has a kink wherever a unit crosses zero, so the slope is averaged over the step.
                let shifts = (0..20).map(|number| 0.001 * (number as f32 - 9.5));
                let found = shifts.map(|shift| loss_and_slope(shift).1).sum::<f64>() / 20.0;
                assert!((found - expected).abs() < 2e-3, "{jet} {condition}: {found} for {expected}");
                largest = largest.max(found.abs());
            }
            assert!(largest > 0.1, "{largest}");
        }
    }
}
