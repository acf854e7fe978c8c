//! The folded network on a tile of rows: forwards, with tangents for the exact Jacobian, and backwards.
//!
//! Under the tile's rows come, for each dimension of x, as many rows of derivatives by it. Linear
//! layers treat all alike, and biases and context enter only the first.

use pulp::{Arch, Simd, WithSimd};

use super::matrix::{dots, multiply_add};
use crate::network::activation::exp;

#[derive(Clone)]
pub(super) struct Hidden {
    /// A row for each input.
    pub weights: Vec<f32>,
    pub transposed: Vec<f32>,
    /// A row for each feature of the context, if the layer sees it, and then the biases.
    pub context: Vec<f32>,
}

/// Weights, or a gradient by them.
#[derive(Clone)]
pub(super) struct Layers {
    pub hidden: Vec<Hidden>,
    /// A row for each dimension of x.
    pub output: Vec<f32>,
    pub output_biases: Vec<f32>,
    pub width: usize,
}

/// One evaluation of the field, with what its backward pass needs.
#[derive(Clone, Default)]
pub(super) struct Pass {
    pub rows: usize,
    /// For each row, the time's features, the conditions, and a one.
    pub context: Vec<f32>,
    /// x, and under it perhaps its tangents.
    pub input: Vec<f32>,
    /// v, and under it the derivatives of v.
    pub output: Vec<f32>,
    activations: Vec<Vec<f32>>,
    ones: Vec<f32>,
}

/// The gradients by two successive layers' values, and at the end that by the input.
#[derive(Default)]
pub(super) struct Adjoints {
    current: Vec<f32>,
    next: Vec<f32>,
    pub input: Vec<f32>,
}

fn reset(values: &mut Vec<f32>, length: usize) {
    values.clear();
    values.resize(length, 0.0);
}

impl Layers {
    pub fn zeroed(&self) -> Self {
        let zeros = |values: &Vec<f32>| vec![0.0; values.len()];
        let hidden = self.hidden.iter().map(|own| Hidden {
            weights: zeros(&own.weights),
            transposed: Vec::new(),
            context: zeros(&own.context),
        });
        Self {
            hidden: hidden.collect(),
            output: zeros(&self.output),
            output_biases: zeros(&self.output_biases),
            width: self.width,
        }
    }

    pub fn forward(&self, pass: &mut Pass) {
        Arch::new().dispatch(Forward(self, pass));
    }

    /// Adds to `gradient` what follows from `by_output`, the gradient by the pass's output.
    pub fn backward(&self, pass: &Pass, by_output: &[f32], adjoints: &mut Adjoints, gradient: &mut Self) {
        Arch::new().dispatch(Backward { layers: self, pass, by_output, adjoints, gradient });
    }
}

struct Forward<'a>(&'a Layers, &'a mut Pass);

impl WithSimd for Forward<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(layers, Pass { rows, context, input, output, activations, ones }) = self;
        let (width, states) = (layers.width, layers.output_biases.len());
        let (zero, one) = (simd.splat_f32s(0.0), simd.splat_f32s(1.0));
        activations.resize(layers.hidden.len(), Vec::new());
        ones.resize(*rows, 1.0);
        let mut previous = &input[..];
        for (layer, values) in layers.hidden.iter().zip(activations) {
            reset(values, input.len() / states * width);
            let features = if layer.context.len() == width { &*ones } else { &*context };
            multiply_add::<S, false>(simd, &mut values[..*rows * width], features, &layer.context, width);
            multiply_add::<S, false>(simd, values, previous, &layer.weights, width);
            let (primal, tangents) = values.split_at_mut(*rows * width);
            for x in S::as_mut_simd_f32s(primal).0 {
                *x = simd.select_f32s(simd.less_than_f32s(*x, zero), simd.sub_f32s(exp(simd, *x), one), *x);
            }
            // The slope of ELU follows from its value.
            for tangent in tangents.chunks_exact_mut(primal.len()) {
                tangent
                    .iter_mut()
                    .zip(&*primal)
                    .for_each(|(tangent, &value)| *tangent *= negative_part(value) + 1.0);
            }
            previous = values;
        }
        reset(output, input.len());
        dots(simd, output, previous, &layers.output, width);
        output[..*rows * states]
            .iter_mut()
            .zip(layers.output_biases.iter().cycle())
            .for_each(|(value, bias)| *value += bias);
    }
}

#[inline(always)]
fn negative_part(value: f32) -> f32 {
    if value < 0.0 { value } else { 0.0 }
}

struct Backward<'a> {
    layers: &'a Layers,
    pass: &'a Pass,
    by_output: &'a [f32],
    adjoints: &'a mut Adjoints,
    gradient: &'a mut Layers,
}

impl WithSimd for Backward<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { layers, pass, by_output, adjoints: Adjoints { current, next, input }, gradient } = self;
        let (width, states, last) = (layers.width, layers.output_biases.len(), layers.hidden.len() - 1);
        let size = pass.rows * width;
        for row in by_output[..pass.rows * states].chunks_exact(states) {
            gradient.output_biases.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
        }
        multiply_add::<S, true>(simd, &mut gradient.output, by_output, &pass.activations[last], width);
        reset(current, pass.activations[last].len());
        multiply_add::<S, false>(simd, current, by_output, &layers.output, width);
        for (index, (layer, sums)) in layers.hidden.iter().zip(&mut gradient.hidden).enumerate().rev() {
            let ((values, tangents), (by_values, by_tangents)) =
                (pass.activations[index].split_at(size), current.split_at_mut(size));
            by_values
                .iter_mut()
                .zip(values)
                .for_each(|(by_value, &value)| *by_value *= negative_part(value) + 1.0);
            // Below zero, ELU's second derivative equals its first, so a tangent also pulls on its value.
            for (by_tangent, tangent) in by_tangents.chunks_exact_mut(size).zip(tangents.chunks_exact(size)) {
                for (((by_tangent, tangent), by_value), &value) in
                    by_tangent.iter_mut().zip(tangent).zip(&mut *by_values).zip(values)
                {
                    *by_value += if value < 0.0 { *by_tangent * tangent } else { 0.0 };
                    *by_tangent *= negative_part(value) + 1.0;
                }
            }
            let features = if layer.context.len() == width { &pass.ones } else { &pass.context };
            multiply_add::<S, true>(simd, &mut sums.context, features, by_values, width);
            let previous = if index == 0 { &pass.input } else { &pass.activations[index - 1] };
            multiply_add::<S, true>(simd, &mut sums.weights, previous, current, width);
            if index == 0 {
                reset(input, pass.input.len());
                dots(simd, input, current, &layer.weights, width);
            } else {
                reset(next, current.len());
                multiply_add::<S, false>(simd, next, current, &layer.transposed, width);
                std::mem::swap(current, next);
            }
        }
    }
}
