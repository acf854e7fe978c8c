//! The gradient of a deep set by its weights. A name that starts with `by_` is the gradient of the loss by that thing.

use ndarray::Axis;

use crate::network::deep_set::{Affine, Cloud, DeepSet, Trace};
use crate::network::matrix::{Matrix, accumulate, accumulate_transposed, flat, flat_mut, product};

/// Adds up the gradients of many jets.
pub(super) struct Gradient {
    pub sum: DeepSet,
    /// The network with each matrix transposed, which takes gradients back through it.
    backwards: DeepSet,
}

/// Takes a gradient back through the ReLU that gave `output`.
fn through_relu(mut by_output: Matrix, output: &Matrix) -> Matrix {
    for (by_value, &value) in flat_mut(&mut by_output).iter_mut().zip(flat(output)) {
        *by_value = if value > 0.0 { *by_value } else { 0.0 };
    }
    by_output
}

fn column_sums(matrix: &Matrix) -> Matrix {
    matrix.sum_axis(Axis(0)).insert_axis(Axis(0))
}

fn add_to_layer(sum: &mut Affine, input: &Matrix, by_output: &Matrix) {
    accumulate_transposed(&mut sum.weights, input, by_output);
    sum.biases += &column_sums(by_output);
}

fn add_through_pooling(by_states: &mut Matrix, pooling: &Matrix, by_pooled: Matrix) {
    let rows = by_pooled.into_shape_with_order((2, by_states.ncols())).expect("it has both poolings");
    accumulate_transposed(by_states, pooling, &rows);
}

impl Gradient {
    pub fn at(network: &DeepSet) -> Self {
        let (mut sum, mut backwards) = (network.clone(), network.clone());
        sum.matrices().into_iter().for_each(|matrix| matrix.fill(0.0));
        for matrix in backwards.matrices() {
            *matrix = matrix.t().as_standard_layout().into_owned();
        }
        Self { sum, backwards }
    }

    pub fn add(&mut self, jet: &Cloud, trace: &Trace, by_outputs: Matrix) {
        let Self { sum, backwards } = self;
        let mut by_values = by_outputs;
        for layer in (0..3).rev() {
            add_to_layer(&mut sum.head[layer], &trace.head[layer], &by_values);
            by_values = product(&by_values, &backwards.head[layer].weights);
            if layer > 0 {
                by_values = through_relu(by_values, &trace.head[layer]);
            }
        }
        let mut by_states = Matrix::zeros(trace.embedded[1].dim());
        add_through_pooling(&mut by_states, &trace.pooling, by_values);

        for ((sum, backwards), round) in sum.rounds.iter_mut().zip(&backwards.rounds).zip(&trace.rounds).rev()
        {
            let by_change = through_relu(by_states.clone(), &round.change);
            let by_whole = column_sums(&by_change);
            accumulate_transposed(&mut sum.own, &round.before, &by_change);
            accumulate_transposed(&mut sum.near, &round.near, &by_change);
            add_to_layer(&mut sum.whole, &round.whole, &by_whole);

            accumulate(&mut by_states, &by_change, &backwards.own);
            accumulate_transposed(&mut by_states, &round.neighbours, &product(&by_change, &backwards.near));
            add_through_pooling(&mut by_states, &trace.pooling, product(&by_whole, &backwards.whole.weights));
        }

        let by_second = through_relu(by_states, &trace.embedded[1]);
        add_to_layer(&mut sum.embedding[1], &trace.embedded[0], &by_second);
        let by_first = through_relu(product(&by_second, &backwards.embedding[1].weights), &trace.embedded[0]);
        add_to_layer(&mut sum.embedding[0], &jet.features, &by_first);
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::DMatrix;
    use rand::RngExt;

    use super::*;
    use crate::training::random::{Purpose, keyed, normal};

    const RADII: [f32; 2] = [0.1, 0.3];

    fn widened(matrix: &Matrix) -> DMatrix<f64> {
        DMatrix::from_fn(matrix.nrows(), matrix.ncols(), |row, column| matrix[(row, column)].into())
    }

    /// The network as the manual states it, in double precision, so that a finite difference can be very small.
    fn outputs(matrices: &[DMatrix<f64>], jet: &Cloud) -> DMatrix<f64> {
        let (count, points) = (jet.shares.len(), widened(&jet.points));
        let (weights, ones) = (widened(&jet.shares).map(f64::sqrt), DMatrix::from_element(count, 1, 1.0));
        let relu = |values: DMatrix<f64>| values.map(|value| value.max(0.0));
        let pooled = |states: &DMatrix<f64>| {
            let (sum, mean) = (states.row_sum() / 32.0, weights.transpose() * states / weights.sum());
            DMatrix::from_iterator(1, 2 * states.ncols(), sum.iter().chain(mean.iter()).copied())
        };
        let first = relu(widened(&jet.features) * &matrices[0] + &ones * &matrices[1]);
        let mut states = relu(first * &matrices[2] + &ones * &matrices[3]);
        for (radius, round) in RADII.map(f64::from).into_iter().zip(matrices[4..].chunks(4)) {
            let nearness = |a: usize, b: usize| {
                weights[b] * (-(points.row(a) - points.row(b)).norm_squared() / (2.0 * radius * radius)).exp()
            };
            let neighbours = DMatrix::from_fn(count, count, |a, b| {
                nearness(a, b) / (0..count).map(|c| nearness(a, c)).sum::<f64>()
            });
            let whole = pooled(&states) * &round[2] + &round[3];
            states += relu(&states * &round[0] + neighbours * &states * &round[1] + &ones * whole);
        }
        let head = &matrices[4 + 4 * RADII.len()..];
        relu(relu(pooled(&states) * &head[0] + &head[1]) * &head[2] + &head[3]) * &head[4] + &head[5]
    }

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        for (seed, count) in [(0, 1), (1, 7), (2, 23)] {
            let mut random = keyed(seed, Purpose::Weights, 0, 0);
            let mut noise =
                |shape, size: f32| Matrix::from_shape_simple_fn(shape, || size * normal(&mut random));
            let mut network = DeepSet::zeros(5, 32, &RADII, 3);
            network.matrices().into_iter().for_each(|matrix| *matrix = noise(matrix.dim(), 0.2));
            let shares = noise((count, 1), 0.2).mapv(f32::abs);
            let jet = Cloud { features: noise((count, 5), 1.0), points: noise((count, 2), 0.2), shares };
            let by_outputs = noise((1, 32), 1.0);

            let (trace, mut gradient) = (network.trace(&jet), Gradient::at(&network));
            gradient.add(&jet, &trace, by_outputs.clone());
            let matrices = Vec::from_iter(network.matrices().into_iter().map(|matrix| widened(matrix)));
            assert!((outputs(&matrices, &jet) - widened(&trace.outputs)).amax() < 1e-4);
            for (number, found) in gradient.sum.matrices().into_iter().enumerate() {
                let size = widened(found).amax();
                assert!(size > 0.0);
                for _ in 0..12 {
                    let at = (random.random_range(0..found.nrows()), random.random_range(0..found.ncols()));
                    let [up, down] = [1e-6, -1e-6].map(|step| {
                        let mut moved = matrices.clone();
                        moved[number][at] += step;
                        outputs(&moved, &jet).dot(&widened(&by_outputs))
                    });
                    let miss = (up - down) / 2e-6 - f64::from(found[at]);
                    assert!(miss.abs() < 1e-4 * size, "matrix {number} at {at:?}: {miss} of {size}");
                }
            }
        }
    }
}
