//! A covariance matrix as independent shifts, which is how HistFactory can hold one.

use nalgebra::DMatrix;

use crate::base::error::{Result, bail};

/// Published matrices are rounded, which can make a correlation matrix this far from symmetric or positive.
const ROUNDING: f64 = 0.01;

/// Vectors whose outer products add up to `matrix`.
pub(crate) fn eigenvectors(matrix: &[Vec<f64>], size: usize) -> Result<Vec<Vec<f64>>> {
    if size == 0 || matrix.len() != size || matrix.iter().any(|row| row.len() != size) {
        bail!("the covariance matrix is not {size} by {size}";
            "give a row and a column for each bin of its regions");
    }
    // Bins differ by orders of magnitude, so the correlations are decomposed and not the covariances.
    let widths: Vec<f64> = (0..size).map(|bin| matrix[bin][bin].sqrt()).collect();
    let entry =
        |a: usize, b: usize| if matrix[a][b] == 0.0 { 0.0 } else { matrix[a][b] / (widths[a] * widths[b]) };
    let correlation = DMatrix::from_fn(size, size, entry);
    if !correlation.iter().all(|entry| entry.abs() <= 1.0 + ROUNDING)
        || (&correlation - correlation.transpose()).amax() > ROUNDING
    {
        bail!("the covariance matrix is not symmetric, or has a correlation beyond one";
            "give both triangles, in events squared");
    }
    if size > 1 && widths.iter().all(|&width| width == 1.0) {
        bail!("the matrix has ones on its diagonal, as correlations do";
            "multiply each entry by the errors of its two bins");
    }
    let decomposed = ((&correlation + correlation.transpose()) / 2.0).symmetric_eigen();
    if decomposed.eigenvalues.min() < -ROUNDING {
        bail!("the covariance matrix has a negative eigenvalue";
            "check its entries, and give them with more digits");
    }
    let directions = decomposed
        .eigenvectors
        .column_iter()
        .zip(&decomposed.eigenvalues)
        .filter(|(_, variance)| **variance > 1e-12);
    Ok(directions
        .map(|(vector, variance)| {
            vector.iter().zip(&widths).map(|(entry, width)| entry * width * variance.sqrt()).collect()
        })
        .collect())
}
