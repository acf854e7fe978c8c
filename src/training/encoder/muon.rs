//! Muon (Jordan et al., 2024): momentum, with each matrix's step made orthogonal. It learns the weak directions of a
//! hidden layer as fast as the strong ones.

use serde::{Deserialize, Serialize};

use crate::network::matrix::{Matrix, accumulate, accumulate_transposed, flat_mut};

const MOMENTUM: f32 = 0.95;
/// A polynomial in the singular values whose repeated use brings all of them near one.
const POLYNOMIAL: [f32; 3] = [3.4445, -4.775, 2.0315];
const ITERATIONS: usize = 5;
/// The typical size of Adam's step for a weight, in units of its rate. With it, both can share a rate.
const ADAM_STEP: f32 = 0.2;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Muon(Vec<f32>);

fn orthogonalise(matrix: &mut Matrix) {
    let (length, size) = (matrix.iter().map(|value| value * value).sum::<f32>().sqrt(), matrix.ncols());
    *matrix /= length + 1e-20;
    for _ in 0..ITERATIONS {
        let mut gram = Matrix::zeros((size, size));
        accumulate_transposed(&mut gram, matrix, matrix);
        let mut factor = &gram * POLYNOMIAL[1];
        accumulate(&mut factor, &(&gram * POLYNOMIAL[2]), &gram);
        let mut next = &*matrix * POLYNOMIAL[0];
        accumulate(&mut next, matrix, &factor);
        *matrix = next;
    }
}

impl Muon {
    pub fn new(size: usize) -> Self {
        Self(vec![0.0; size])
    }

    /// Turns a gradient into the step to subtract.
    pub fn step(&mut self, gradient: &mut Matrix, rate: f64) {
        for (slope, momentum) in flat_mut(gradient).iter_mut().zip(&mut self.0) {
            // The floor keeps the momentum of a unit that no longer fires from becoming subnormal, and slow.
            *momentum = if momentum.abs() < 1e-12 { 0.0 } else { MOMENTUM * *momentum } + *slope;
            *slope += MOMENTUM * *momentum;
        }
        orthogonalise(gradient);
        *gradient *= rate as f32 * ADAM_STEP * (gradient.nrows().max(gradient.ncols()) as f32).sqrt();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn singular_values_come_near_one() {
        let entry =
            |(row, column): (usize, usize)| ((row * 7 + 1) as f32 * (column as f32 + 0.5).sqrt()).sin();
        let mut matrix = Matrix::from_shape_fn((96, 32), |at| entry(at) * (1.0 + at.1 as f32 / 4.0));
        orthogonalise(&mut matrix);
        let values =
            nalgebra::DMatrix::from_fn(96, 32, |row, column| matrix[(row, column)]).singular_values();
        assert!(values.min() > 0.6 && values.max() < 1.25, "{values}");
    }
}
