//! The vector field's architecture, and where each of its weights lies in one flat list.
//!
//! Each block's first layer sees the block before it, or the state x, beside the time and the
//! conditions. No activation stands between blocks, so their meeting layers fold into one.

use nalgebra::{DMatrix, DMatrixView};
use rand::RngExt;

use super::field::Field;
use super::layers::{Dense, Readout};
use super::random::Random;
use crate::network::matrix::{Matrix, ROW_MULTIPLE, flat};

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

/// The transpose, with zeros up to `rows` rows of `width`.
fn padded(matrix: DMatrixView<f32>, width: usize, rows: usize) -> Matrix {
    let values = matrix.into_owned().resize(width, rows, 0.0).data.into();
    Matrix::from_shape_vec((rows, width), values).expect("it was resized to that")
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
        let bounds = self.linears.iter().flat_map(|linear| {
            std::iter::repeat_n(((linear.rows() - 1) as f32).sqrt().recip(), linear.rows() * linear.outputs)
        });
        bounds.map(|bound| random.random_range(-bound..bound)).collect()
    }

    /// Each layer with an activation, and the one without that comes just before it, if any.
    fn pairs(&self) -> impl Iterator<Item = (Option<&Linear>, &Linear)> {
        let before = [None]
            .into_iter()
            .chain(self.linears.iter().map(|linear| (!linear.has_activation).then_some(linear)));
        before.zip(&self.linears).filter(|(_, linear)| linear.has_activation)
    }

    fn last(&self) -> &Linear {
        &self.linears[self.linears.len() - 1]
    }

    pub fn fold(&self, weights: &[f32]) -> Field {
        let (last, states) = (self.last(), self.last().outputs);
        let width = last.inputs.next_multiple_of(ROW_MULTIPLE);
        let hidden = self.pairs().map(|(before, linear)| {
            let mut matrix = linear.view(weights).into_owned();
            if let Some(before) = before {
                let joined = matrix.columns(0, linear.inputs) * before.view(weights);
                matrix.columns_mut(0, linear.inputs).copy_from(&joined.columns(0, before.inputs));
                matrix.column_mut(linear.rows() - 1).axpy(1.0, &joined.column(before.inputs), 1.0);
            }
            let (main, inputs) =
                (matrix.columns(0, linear.inputs), if linear.start == 0 { states } else { width });
            let context =
                padded(matrix.columns(linear.inputs, linear.context + 1), width, linear.context + 1);
            Dense {
                weights: padded(main, width, inputs),
                transposed: padded(main.transpose().as_view(), inputs, width),
                context,
            }
        });
        let readout = Readout {
            weights: padded(last.view(weights).columns(0, last.inputs).transpose().as_view(), width, states),
            biases: last.view(weights).column(last.inputs).iter().copied().collect(),
        };
        Field { hidden: hidden.collect(), readout }
    }

    /// Carries a gradient by the folded layers back to the flat list.
    pub fn unfold(&self, weights: &[f32], folded: &Field, gradient: &mut [f32]) {
        let cut = |values: &Matrix, rows: usize, columns: usize| {
            DMatrixView::from_slice(flat(values), values.ncols(), columns).rows(0, rows).into_owned()
        };
        for ((before, linear), hidden) in self.pairs().zip(&folded.hidden) {
            let mut matrix =
                cut(&hidden.weights, linear.outputs, linear.inputs).resize_horizontally(linear.rows(), 0.0);
            matrix.columns_mut(linear.inputs, linear.context + 1).copy_from(&cut(
                &hidden.context,
                linear.outputs,
                linear.context + 1,
            ));
            if let Some(before) = before {
                let mut joined = matrix.columns(0, before.rows()).into_owned();
                joined.set_column(before.inputs, &matrix.column(linear.rows() - 1));
                before
                    .store(&(linear.view(weights).columns(0, linear.inputs).transpose() * &joined), gradient);
                matrix.columns_mut(0, linear.inputs).copy_from(&(joined * before.view(weights).transpose()));
            }
            linear.store(&matrix, gradient);
        }
        let last = self.last();
        let mut matrix = cut(&folded.readout.weights, last.inputs, last.outputs)
            .transpose()
            .resize_horizontally(last.rows(), 0.0);
        matrix.column_mut(last.inputs).copy_from_slice(&folded.readout.biases);
        last.store(&matrix, gradient);
    }
}
