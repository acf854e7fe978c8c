//! The flow's vector field v(t, x, c) as a stack of layers, on a tile of jets.

use pulp::{Arch, Simd, WithSimd};

use super::layers::{Dense, Elu, Readout};
use crate::network::matrix::{Matrix, add_dots};

/// Weights, or a gradient by them.
pub(super) struct Field {
    pub hidden: Vec<Dense>,
    pub readout: Readout,
}

/// One evaluation of the field, with what its backward pass needs.
#[derive(Default)]
pub(super) struct Pass {
    /// For each jet: the time's features, the conditions, and a one.
    pub context: Matrix,
    /// The context of a layer that has only biases.
    ones: Matrix,
    /// x, and under it perhaps its tangents.
    pub input: Matrix,
    activations: Vec<Matrix>,
    /// v, and under it the derivatives of v.
    pub output: Matrix,
}

/// What a backward pass gives.
pub(super) struct Gradient {
    /// A sum over passes.
    pub by_weights: Field,
    /// Of the last pass.
    pub by_input: Matrix,
    /// A sum over passes. It is worked out only for as many jets as it has rows.
    pub by_context: Matrix,
    spare: [Matrix; 2],
}

impl Gradient {
    pub fn zeros(field: &Field) -> Self {
        let zeros = |matrix: &Matrix| Matrix::zeros(matrix.dim());
        let hidden = field.hidden.iter().map(|layer| Dense {
            weights: zeros(&layer.weights),
            transposed: Matrix::default((0, 0)),
            context: zeros(&layer.context),
        });
        let readout =
            Readout { weights: zeros(&field.readout.weights), biases: vec![0.0; field.readout.biases.len()] };
        let (by_input, by_context, spare) = Default::default();
        Self { by_weights: Field { hidden: hidden.collect(), readout }, by_input, by_context, spare }
    }
}

impl Field {
    pub fn forward(&self, pass: &mut Pass) {
        Arch::new().dispatch(Forward(self, pass));
    }

    pub fn backward(&self, pass: &Pass, by_output: &Matrix, gradient: &mut Gradient) {
        Arch::new().dispatch(Backward { field: self, pass, by_output, gradient });
    }
}

struct Forward<'a>(&'a Field, &'a mut Pass);

impl WithSimd for Forward<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(field, Pass { context, ones, input, activations, output }) = self;
        let (jets, mut previous) = (context.nrows(), &*input);
        activations.resize_with(field.hidden.len(), Default::default);
        *ones = Matrix::ones((jets, 1));
        for (layer, values) in field.hidden.iter().zip(activations) {
            layer.forward(simd, previous, if layer.context.nrows() > 1 { context } else { ones }, values);
            Elu(jets).forward(simd, values);
            previous = values;
        }
        field.readout.forward(simd, previous, jets, output);
    }
}

struct Backward<'a> {
    field: &'a Field,
    pass: &'a Pass,
    by_output: &'a Matrix,
    gradient: &'a mut Gradient,
}

impl WithSimd for Backward<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { field, pass, by_output, gradient } = self;
        let Gradient { by_weights, by_input, by_context, spare: [by_values, by_previous] } = gradient;
        let (jets, last) = (pass.context.nrows(), &pass.activations[field.hidden.len() - 1]);
        field.readout.backward(simd, (last, jets), by_output, &mut by_weights.readout, by_values);
        for (index, (layer, sums)) in field.hidden.iter().zip(&mut by_weights.hidden).enumerate().rev() {
            Elu(jets).backward(&pass.activations[index], by_values);
            let mut context = &pass.ones;
            if layer.context.nrows() > 1 {
                context = &pass.context;
                add_dots(simd, by_context, by_values, &layer.context);
            }
            if index == 0 {
                layer.backward(simd, [&pass.input, context], by_values, sums, by_input);
            } else {
                layer.backward(simd, [&pass.activations[index - 1], context], by_values, sums, by_previous);
                std::mem::swap(by_values, by_previous);
            }
        }
    }
}
