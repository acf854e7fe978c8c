//! A network as the native engine runs it: a list of steps on the features of one tile.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::activation::Activation;
use super::kernel::{Dense, Lanes};
use super::trees::Forest;

#[derive(Clone, Debug)]
pub(super) enum Operation {
    /// With the number of its outputs that are not padding.
    Dense(Dense, Activation, usize),
    /// Of two ranges of features that start here.
    Multiply([usize; 2]),
    /// Likewise: where the first is not zero the second, and elsewhere the third.
    Select([usize; 3]),
    Trees(Forest),
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    /// Always after every feature that the step reads.
    pub outputs: Range<usize>,
    pub operation: Operation,
    pub stage: Stage,
}

/// Which inputs a step depends on.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Stage {
    /// Only those that stay the same while a solver iterates.
    Fixed,
    Varying,
}

#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub(super) steps: Vec<Step>,
    pub(super) features: usize,
    /// Where the inputs and the output lie among the features.
    pub inputs: Vec<Range<usize>>,
    pub output: Range<usize>,
    /// Of the output tensors, which lie side by side.
    pub output_widths: Vec<usize>,
}

impl Program {
    pub fn features(&self) -> Vec<Lanes> {
        vec![Lanes::ZERO; self.features]
    }

    /// Runs the steps of `stage` on the first `rows` rows of a tile.
    pub fn run(&self, arch: Arch, stage: Stage, features: &mut [Lanes], rows: usize) {
        arch.dispatch(Run { program: self, stage, features, rows });
    }
}

struct Run<'a> {
    program: &'a Program,
    stage: Stage,
    features: &'a mut [Lanes],
    rows: usize,
}

impl WithSimd for Run<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for step in &self.program.steps {
            if step.stage != self.stage {
                continue;
            }
            let (before, outputs) = self.features[..step.outputs.end].split_at_mut(step.outputs.start);
            match &step.operation {
                Operation::Dense(dense, activation, width) => {
                    dense.apply(simd, before, outputs, self.rows);
                    activation.apply(simd, &mut outputs[..*width], self.rows);
                }
                Operation::Multiply([a, b]) => {
                    for ((product, a), b) in outputs.iter_mut().zip(&before[*a..]).zip(&before[*b..]) {
                        product.0 = std::array::from_fn(|row| a.0[row] * b.0[row]);
                    }
                }
                Operation::Select(starts) => {
                    for (column, chosen) in outputs.iter_mut().enumerate() {
                        let [condition, a, b] = starts.map(|start| &before[start + column].0);
                        chosen.0 =
                            std::array::from_fn(|row| if condition[row] != 0.0 { a[row] } else { b[row] });
                    }
                }
                Operation::Trees(forest) => forest.apply(before, outputs, self.rows),
            }
        }
    }
}
