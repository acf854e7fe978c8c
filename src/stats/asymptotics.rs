//! CLs from the asymptotic distribution of q̃μ (Cowan, Cranmer, Gross and Vitells, arXiv:1007.1727).

use crate::base::normal;

/// The background fluctuations, in σ, that give the five expected values in rising order.
pub(super) const BANDS: [f64; 5] = [-2.0, -1.0, 0.0, 1.0, 2.0];

/// P(Z > z + shift) / P(Z > z), also where both underflow.
fn tail_ratio(z: f64, shift: f64) -> f64 {
    if z < 25.0 {
        return normal::above(z + shift) / normal::above(z);
    }
    let mills = |z: f64| (1.0 - z.powi(-2) + 3.0 * z.powi(-4)) / z;
    (-shift * (z + shift / 2.0)).exp() * mills(z + shift) / mills(z)
}

/// `q_asimov` is q̃μ of the background-only Asimov data.
pub(super) fn observed(q: f64, q_asimov: f64) -> f64 {
    let sensitivity = q_asimov.sqrt().max(1e-100);
    tail_ratio(
        if q <= q_asimov { q.sqrt() - sensitivity } else { (q - q_asimov) / (2.0 * sensitivity) },
        sensitivity,
    )
}

pub(super) fn expected(q_asimov: f64) -> [f64; 5] {
    BANDS.map(|sigmas| tail_ratio(-sigmas, q_asimov.sqrt()))
}
