//! The layers of a network, each with a forward and a backward pass.
//!
//! Values have a row for each jet. Under those may come *tangents*: for each dimension of x, as many rows of
//! derivatives by it. A name that starts with `by_` is the gradient of the loss by that thing.

use ndarray::Axis;
use pulp::Simd;

use crate::network::activation::exp;
use crate::network::matrix::{Matrix, add_dots, add_product, add_transposed_product, flat, flat_mut, reset};

/// A linear layer that also sees a context. The context enters only the jets' rows, and not their tangents.
pub(super) struct Dense {
    /// By input and output.
    pub weights: Matrix,
    pub transposed: Matrix,
    /// By feature of the context and output. The last feature is always one, so its row holds the biases.
    pub context: Matrix,
}

/// The last linear layer, which has few outputs.
pub(super) struct Readout {
    /// By output and input.
    pub weights: Matrix,
    pub biases: Vec<f32>,
}

/// The activation, for values with this many jets.
pub(super) struct Elu(pub usize);

impl Dense {
    #[inline(always)]
    pub fn forward<S: Simd>(&self, simd: S, input: &Matrix, context: &Matrix, output: &mut Matrix) {
        reset(output, (input.nrows(), self.weights.ncols()));
        add_product(simd, output, context, &self.context);
        add_product(simd, output, input, &self.weights);
    }

    /// Adds to the gradient by the weights, and sets that by the input.
    #[inline(always)]
    pub fn backward<S: Simd>(
        &self,
        simd: S,
        [input, context]: [&Matrix; 2],
        by_output: &Matrix,
        gradient: &mut Self,
        by_input: &mut Matrix,
    ) {
        add_transposed_product(simd, &mut gradient.context, context, by_output);
        add_transposed_product(simd, &mut gradient.weights, input, by_output);
        reset(by_input, input.dim());
        if input.ncols() == self.weights.ncols() {
            add_product(simd, by_input, by_output, &self.transposed);
        } else {
            add_dots(simd, by_input, by_output, &self.weights);
        }
    }
}

impl Readout {
    #[inline(always)]
    pub fn forward<S: Simd>(&self, simd: S, input: &Matrix, jets: usize, output: &mut Matrix) {
        reset(output, (input.nrows(), self.biases.len()));
        add_dots(simd, output, input, &self.weights);
        for (value, bias) in
            flat_mut(output)[..jets * self.biases.len()].iter_mut().zip(self.biases.iter().cycle())
        {
            *value += bias;
        }
    }

    #[inline(always)]
    pub fn backward<S: Simd>(
        &self,
        simd: S,
        (input, jets): (&Matrix, usize),
        by_output: &Matrix,
        gradient: &mut Self,
        by_input: &mut Matrix,
    ) {
        for (sum, column) in gradient.biases.iter_mut().zip(by_output.axis_iter(Axis(1))) {
            *sum = column.iter().take(jets).fold(*sum, |sum, by_value| sum + by_value);
        }
        add_transposed_product(simd, &mut gradient.weights, by_output, input);
        reset(by_input, input.dim());
        add_product(simd, by_input, by_output, &self.weights);
    }
}

impl Elu {
    /// It follows from the activation's value.
    #[inline(always)]
    fn slope(value: f32) -> f32 {
        1.0 + if value < 0.0 { value } else { 0.0 }
    }

    #[inline(always)]
    pub fn forward<S: Simd>(&self, simd: S, values: &mut Matrix) {
        let (zero, one, size) = (simd.splat_f32s(0.0), simd.splat_f32s(1.0), self.0 * values.ncols());
        let (values, tangents) = flat_mut(values).split_at_mut(size);
        for x in S::as_mut_simd_f32s(values).0 {
            *x = simd.select_f32s(simd.less_than_f32s(*x, zero), simd.sub_f32s(exp(simd, *x), one), *x);
        }
        for tangents in tangents.chunks_exact_mut(size) {
            for (tangent, &value) in tangents.iter_mut().zip(&*values) {
                *tangent *= Self::slope(value);
            }
        }
    }

    /// Turns the gradient by its `output` into that by its input.
    #[inline(always)]
    pub fn backward(&self, output: &Matrix, gradient: &mut Matrix) {
        let size = self.0 * output.ncols();
        let (values, tangents) = flat(output).split_at(size);
        let (by_values, by_tangents) = flat_mut(gradient).split_at_mut(size);
        for (by_value, &value) in by_values.iter_mut().zip(values) {
            *by_value *= Self::slope(value);
        }
        for (by_tangents, tangents) in by_tangents.chunks_exact_mut(size).zip(tangents.chunks_exact(size)) {
            let pairs = by_tangents.iter_mut().zip(tangents).zip(by_values.iter_mut().zip(values));
            for ((by_tangent, tangent), (by_value, &value)) in pairs {
                // Below zero, the second derivative equals the first, so a tangent also pulls on its value.
                *by_value += if value < 0.0 { *by_tangent * tangent } else { 0.0 };
                *by_tangent *= Self::slope(value);
            }
        }
    }
}
