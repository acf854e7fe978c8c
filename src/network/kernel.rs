//! The dense layer on a tile of rows, written once for every SIMD width.
//!
//! A feature's values for all rows of the tile lie side by side. So each row meets the same
//! operations in the same order, and its result does not depend on the rows that share its tile.

use std::ops::Range;

use pulp::Simd;

/// Rows in a tile: two AVX-512 registers, and a whole number of such pairs for narrower ones.
pub(crate) const TILE: usize = 32;
/// Outputs computed together. With two registers of rows, twelve accumulators: AVX2 has room for no more.
pub(super) const BLOCK: usize = 6;
const REGISTERS: usize = 2;

/// One feature for each row of a tile.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Lanes(pub [f32; TILE]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; TILE]);
}

#[derive(Clone, Debug)]
pub(super) struct Dense {
    /// The features that it reads.
    pub inputs: Vec<Range<usize>>,
    /// For each block of outputs: its biases, and then its weights for each input.
    pub weights: Vec<[f32; BLOCK]>,
    /// The first of the features that hold a part of the sum already.
    pub partial: Option<usize>,
}

#[inline(always)]
fn load<S: Simd>(lanes: &Lanes, pass: usize) -> [S::f32s; REGISTERS] {
    S::as_simd_f32s(&lanes.0).0.as_chunks::<REGISTERS>().0[pass]
}

impl Dense {
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, features: &[Lanes], outputs: &mut [Lanes], rows: usize) {
        let width: usize = self.inputs.iter().map(ExactSizeIterator::len).sum();
        let passes = rows.div_ceil(REGISTERS * S::F32_LANES).min(TILE / (REGISTERS * S::F32_LANES));
        for pass in 0..passes {
            let blocks =
                outputs.as_chunks_mut::<BLOCK>().0.iter_mut().zip(self.weights.chunks_exact(width + 1));
            for (block, (outputs, weights)) in blocks.enumerate() {
                let mut sums = [[simd.splat_f32s(0.0); REGISTERS]; BLOCK];
                for output in 0..BLOCK {
                    sums[output] = match self.partial {
                        Some(first) => load::<S>(&features[first + block * BLOCK + output], pass),
                        None => [simd.splat_f32s(weights[0][output]); REGISTERS],
                    };
                }
                let mut weights = &weights[1..];
                for range in &self.inputs {
                    for (input, weights) in features[range.clone()].iter().zip(weights) {
                        let input = load::<S>(input, pass);
                        for output in 0..BLOCK {
                            let weight = simd.splat_f32s(weights[output]);
                            for register in 0..REGISTERS {
                                sums[output][register] =
                                    simd.mul_add_e_f32s(weight, input[register], sums[output][register]);
                            }
                        }
                    }
                    weights = &weights[range.len()..];
                }
                for output in 0..BLOCK {
                    S::as_mut_simd_f32s(&mut outputs[output].0).0.as_chunks_mut::<REGISTERS>().0[pass] =
                        sums[output];
                }
            }
        }
    }
}
