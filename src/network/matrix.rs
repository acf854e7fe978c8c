//! Products of small row-major matrices, written once for every SIMD width.

use ndarray::Array2;
use pulp::{Arch, Simd, WithSimd};

use super::activation::exp;

/// Rows of the right-hand and result matrices are a multiple of this long: two of the widest registers.
pub(crate) const ROW_MULTIPLE: usize = 32;

/// Always in row-major order.
pub(crate) type Matrix = Array2<f32>;

pub(crate) fn flat(matrix: &Matrix) -> &[f32] {
    matrix.as_slice().expect("it is row-major")
}

pub(crate) fn flat_mut(matrix: &mut Matrix) -> &mut [f32] {
    matrix.as_slice_mut().expect("it is row-major")
}

/// Makes it zeros of this shape, in the memory that it has if the shape is the same.
pub(crate) fn reset(matrix: &mut Matrix, shape: (usize, usize)) {
    if matrix.dim() == shape { matrix.fill(0.0) } else { *matrix = Matrix::zeros(shape) }
}

/// `result` += `left` · `right`, in as many rows as `left` has.
#[inline(always)]
pub(crate) fn add_product<S: Simd>(simd: S, result: &mut Matrix, left: &Matrix, right: &Matrix) {
    let result = &mut flat_mut(result)[..left.nrows() * right.ncols()];
    multiply_add::<S, false>(simd, result, flat(left), flat(right), right.ncols());
}

/// `result` += `left`ᵀ · `right`, over as many rows as `left` has.
#[inline(always)]
pub(crate) fn add_transposed_product<S: Simd>(simd: S, result: &mut Matrix, left: &Matrix, right: &Matrix) {
    let rows = &flat(right)[..left.nrows() * right.ncols()];
    multiply_add::<S, true>(simd, flat_mut(result), flat(left), rows, right.ncols());
}

#[inline(always)]
fn multiply_add<S: Simd, const TRANSPOSED: bool>(
    simd: S,
    result: &mut [f32],
    left: &[f32],
    right: &[f32],
    width: usize,
) {
    let (rows, mut first) = (result.len() / width, 0);
    let (result, right) =
        (S::as_mut_simd_f32s(result).0.as_chunks_mut().0, S::as_simd_f32s(right).0.as_chunks().0);
    let pairs = width / (2 * S::F32_LANES);
    // Six rows by two registers is the most that AVX2 can keep in its registers.
    while first < rows {
        first += match rows - first {
            6.. => block::<S, TRANSPOSED, 6>(simd, result, left, right, pairs, first),
            4.. => block::<S, TRANSPOSED, 4>(simd, result, left, right, pairs, first),
            _ => block::<S, TRANSPOSED, 1>(simd, result, left, right, pairs, first),
        };
    }
}

#[inline(always)]
fn block<S: Simd, const TRANSPOSED: bool, const ROWS: usize>(
    simd: S,
    result: &mut [[S::f32s; 2]],
    left: &[f32],
    right: &[[S::f32s; 2]],
    pairs: usize,
    first: usize,
) -> usize {
    let (rows, depth) = (result.len() / pairs, right.len() / pairs);
    let mut left_rows = [left; ROWS];
    if !TRANSPOSED {
        for (row, slice) in left_rows.iter_mut().enumerate() {
            *slice = &left[(first + row) * depth..][..depth];
        }
    }
    for pair in 0..pairs {
        let mut sums = [[simd.splat_f32s(0.0); 2]; ROWS];
        for (row, sums) in sums.iter_mut().enumerate() {
            *sums = result[(first + row) * pairs + pair];
        }
        for step in 0..depth {
            let factors = right[step * pairs + pair];
            let column = if TRANSPOSED { &left[step * rows + first..][..ROWS] } else { left };
            for (row, sums) in sums.iter_mut().enumerate() {
                let value = simd.splat_f32s(if TRANSPOSED { column[row] } else { left_rows[row][step] });
                *sums = [
                    simd.mul_add_e_f32s(value, factors[0], sums[0]),
                    simd.mul_add_e_f32s(value, factors[1], sums[1]),
                ];
            }
        }
        for (row, sums) in sums.iter().enumerate() {
            result[(first + row) * pairs + pair] = *sums;
        }
    }
    ROWS
}

/// `result` += `left` · `right`ᵀ, in as many rows as `result` has. It suits a `right` of few rows.
#[inline(always)]
pub(crate) fn add_dots<S: Simd>(simd: S, result: &mut Matrix, left: &Matrix, right: &Matrix) {
    let (count, width) = right.dim();
    for (results, row) in flat_mut(result).chunks_exact_mut(count).zip(flat(left).chunks_exact(width)) {
        for (result, other) in results.iter_mut().zip(flat(right).chunks_exact(width)) {
            let mut sum = simd.splat_f32s(0.0);
            for (&a, &b) in S::as_simd_f32s(row).0.iter().zip(S::as_simd_f32s(other).0) {
                sum = simd.mul_add_e_f32s(a, b, sum);
            }
            *result += simd.reduce_sum_f32s(sum);
        }
    }
}

struct Product<'a> {
    result: &'a mut Matrix,
    left: &'a Matrix,
    right: &'a Matrix,
    is_transposed: bool,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if self.is_transposed {
            add_transposed_product(simd, self.result, self.left, self.right);
        } else {
            add_product(simd, self.result, self.left, self.right);
        }
    }
}

/// [`add_product`] with the widest registers that this CPU has.
pub(crate) fn accumulate(result: &mut Matrix, left: &Matrix, right: &Matrix) {
    Arch::new().dispatch(Product { result, left, right, is_transposed: false });
}

pub(crate) fn product(left: &Matrix, right: &Matrix) -> Matrix {
    let mut result = Matrix::zeros((left.nrows(), right.ncols()));
    accumulate(&mut result, left, right);
    result
}

/// As [`accumulate`], for [`add_transposed_product`].
pub(crate) fn accumulate_transposed(result: &mut Matrix, left: &Matrix, right: &Matrix) {
    Arch::new().dispatch(Product { result, left, right, is_transposed: true });
}

struct Exponential<'a>(&'a mut [f32]);

impl WithSimd for Exponential<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for values in S::as_mut_simd_f32s(self.0).0 {
            *values = exp(simd, *values);
        }
    }
}

pub(super) fn exponentiate(values: &mut Vec<f32>) {
    let count = values.len();
    values.resize(count.next_multiple_of(ROW_MULTIPLE), 0.0);
    Arch::new().dispatch(Exponential(values));
    values.truncate(count);
}
