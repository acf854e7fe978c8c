//! The vector field's architecture, and where each of its weights lies in one flat list.
//!
//! Each block's first layer sees the block before it, or the state x, beside the time and the
//! conditions. No activation stands between blocks, so their meeting layers fold into one.

use nalgebra::{DMatrix, DMatrixView};
use rand::RngExt;

use super::layers::{Hidden, Layers};
use super::matrix::ROW_MULTIPLE;
use super::random::Random;

/// A linear layer. Its weights are `inputs + context` rows of `outputs` values, and its biases one more row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Linear {
    pub start: usize,
    pub inputs: usize,
    /// The time's features and the conditions, in a block's first layer; otherwise 0.
    pub context: usize,
    pub outputs: usize,
    pub has_activation: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Perceptron {
    pub linears: Vec<Linear>,
    pub frequencies: usize,
    pub size: usize,
}

impl Linear {
    pub fn rows(&self) -> usize {
        self.inputs + self.context + 1
    }

    /// Its transpose, which is how the flat list lies in column-major order.
    fn view<'a>(&self, weights: &'a [f32]) -> DMatrixView<'a, f32> {
        DMatrixView::from_slice(&weights[self.start..], self.outputs, self.rows())
    }

    fn store(&self, matrix: &DMatrix<f32>, weights: &mut [f32]) {
        weights[self.start..][..matrix.len()].copy_from_slice(matrix.as_slice());
    }
}

/// The values in row-major order of the transpose, with zeros up to `rows` rows of `width`.
fn padded(matrix: DMatrixView<f32>, width: usize, rows: usize) -> Vec<f32> {
    matrix.into_owned().resize(width, rows, 0.0).data.into()
}

impl Perceptron {
    pub fn new([blocks, layers, width, frequencies]: [usize; 4], conditions: usize, states: usize) -> Self {
        let (mut linears, mut size) = (Vec::new(), 0);
        for index in 0..blocks * layers {
            let linear = Linear {
                start: size,
                inputs: if index == 0 { states } else { width },
                context: if index % layers == 0 { 2 * frequencies + conditions } else { 0 },
                outputs: if index + 1 == blocks * layers { states } else { width },
                has_activation: (index + 1) % layers != 0,
            };
            size += linear.rows() * linear.outputs;
            linears.push(linear);
        }
        Self { linears, frequencies, size }
    }

    /// Uniform within ±1/√inputs, as PyTorch starts a linear layer.
    pub fn initial_weights(&self, random: &mut Random) -> Vec<f32> {
        let bounds = self.linears.iter().flat_map(|own| {
            std::iter::repeat_n(((own.rows() - 1) as f32).sqrt().recip(), own.rows() * own.outputs)
        });
        bounds.map(|bound| random.random_range(-bound..bound)).collect()
    }

    /// Each layer with an activation, and the one without that comes just before it, if any.
    fn pairs(&self) -> impl Iterator<Item = (Option<&Linear>, &Linear)> {
        let before = [None]
            .into_iter()
            .chain(self.linears.iter().map(|linear| Some(linear).filter(|own| !own.has_activation)));
        before.zip(&self.linears).filter(|(_, linear)| linear.has_activation)
    }

    fn last(&self) -> &Linear {
        &self.linears[self.linears.len() - 1]
    }

    pub fn fold(&self, weights: &[f32]) -> Layers {
        let (last, states) = (self.last(), self.last().outputs);
        let width = last.inputs.next_multiple_of(ROW_MULTIPLE);
        let hidden = self.pairs().map(|(before, linear)| {
            let mut own = linear.view(weights).into_owned();
            if let Some(before) = before {
                let joined = own.columns(0, linear.inputs) * before.view(weights);
                own.columns_mut(0, linear.inputs).copy_from(&joined.columns(0, before.inputs));
                own.column_mut(linear.rows() - 1).axpy(1.0, &joined.column(before.inputs), 1.0);
            }
            let (main, inputs) =
                (own.columns(0, linear.inputs), if linear.start == 0 { states } else { width });
            let context = padded(own.columns(linear.inputs, linear.context + 1), width, linear.context + 1);
            Hidden {
                weights: padded(main, width, inputs),
                transposed: padded(main.transpose().as_view(), inputs, width),
                context,
            }
        });
        let output = padded(last.view(weights).columns(0, last.inputs).transpose().as_view(), width, states);
        Layers {
            hidden: hidden.collect(),
            output,
            output_biases: last.view(weights).column(last.inputs).iter().copied().collect(),
            width,
        }
    }

    /// Carries a gradient by the folded layers back to the flat list.
    pub fn unfold(&self, weights: &[f32], folded: &Layers, gradient: &mut [f32]) {
        let cut = |values: &[f32], rows: usize, columns: usize| {
            DMatrixView::from_slice(values, folded.width, columns).rows(0, rows).into_owned()
        };
        for ((before, linear), hidden) in self.pairs().zip(&folded.hidden) {
            let mut own =
                cut(&hidden.weights, linear.outputs, linear.inputs).resize_horizontally(linear.rows(), 0.0);
            own.columns_mut(linear.inputs, linear.context + 1).copy_from(&cut(
                &hidden.context,
                linear.outputs,
                linear.context + 1,
            ));
            if let Some(before) = before {
                let mut joined = own.columns(0, before.rows()).into_owned();
                joined.set_column(before.inputs, &own.column(linear.rows() - 1));
                before
                    .store(&(linear.view(weights).columns(0, linear.inputs).transpose() * &joined), gradient);
                own.columns_mut(0, linear.inputs).copy_from(&(joined * before.view(weights).transpose()));
            }
            linear.store(&own, gradient);
        }
        let last = self.last();
        let mut own =
            cut(&folded.output, last.inputs, last.outputs).transpose().resize_horizontally(last.rows(), 0.0);
        own.column_mut(last.inputs).copy_from_slice(&folded.output_biases);
        last.store(&own, gradient);
    }
}
