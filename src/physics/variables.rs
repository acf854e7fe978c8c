//! Transverse masses and event shapes.

use nalgebra::{Matrix3, Vector3};

use super::momentum::Momentum;

fn transverse_product(a: &Momentum, b: &Momentum) -> f64 {
    a.px * b.px + a.py * b.py
}

/// Of two massless particles, as searches define it.
pub(crate) fn transverse_mass(a: &Momentum, b: &Momentum) -> f64 {
    (2.0 * (a.pt() * b.pt() - transverse_product(a, b))).max(0.0).sqrt()
}

/// Tovey, arXiv:0802.2879.
pub(crate) fn contransverse_mass(a: &Momentum, b: &Momentum) -> f64 {
    let energies = a.transverse_energy() * b.transverse_energy();
    (a.mass().powi(2) + b.mass().powi(2) + 2.0 * (energies + transverse_product(a, b))).max(0.0).sqrt()
}

/// The least value of a function with one minimum, by golden sections of sinh(−REACH) to sinh(REACH).
fn least(steps: usize, function: impl Fn(f64) -> f64) -> f64 {
    // Massless cases have their minimum at infinity, which this reach meets to a part in 10⁵.
    const REACH: f64 = 13.0;
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let at = |x: f64| {
        let rising = x.exp();
        (x, function(0.5 * (rising - 1.0 / rising)))
    };
    let (mut low, mut high) = (-REACH, REACH);
    let (mut left, mut right) = (at(high - GOLDEN * (high - low)), at(low + GOLDEN * (high - low)));
    for _ in 0..steps {
        if left.1 < right.1 {
            (high, right) = (right.0, left);
            left = at(high - GOLDEN * (high - low));
        } else {
            (low, left) = (left.0, right);
            right = at(low + GOLDEN * (high - low));
        }
    }
    left.1.min(right.1)
}

/// mT2 (Lester and Summers, hep-ph/9906349), with a test mass for each side. The larger of the two squared
/// transverse masses is convex in how the missing momentum is split, so nested line searches find its minimum.
pub(crate) fn stransverse_mass(visible: [&Momentum; 2], missing: &Momentum, test_masses: [f64; 2]) -> f64 {
    let scale = visible[0].transverse_energy() + visible[1].transverse_energy() + missing.pt();
    let [first, second] = [0, 1].map(|side| {
        let (own, test2) = (visible[side], test_masses[side].powi(2));
        let (masses, energy) = (own.mass().powi(2) + test2, own.transverse_energy());
        move |x: f64, y: f64| {
            masses + 2.0 * (energy * (test2 + x * x + y * y).sqrt() - own.px * x - own.py * y)
        }
    });
    let larger = |x: f64, y: f64| first(x, y).max(second(missing.px - x, missing.py - y));
    least(44, |x| least(64, |y| larger(scale * x, scale * y))).max(0.0).sqrt()
}

/// Of Σ |p|^(order − 2) pᵃpᵇ / Σ |p|^order, falling. `None` without any momentum.
pub(crate) fn tensor_eigenvalues(momenta: impl Iterator<Item = Momentum>, order: f64) -> Option<[f64; 3]> {
    let vectors = momenta.map(|p| Vector3::new(p.px, p.py, p.pz)).filter(|p| p.norm_squared() > 0.0);
    let tensor: Matrix3<f64> = vectors.map(|p| p * p.transpose() * p.norm().powf(order - 2.0)).sum();
    let trace = Some(tensor.trace()).filter(|trace| *trace > 0.0 && trace.is_finite())?;
    let mut values: [f64; 3] = (tensor / trace).symmetric_eigenvalues().map(|value| value.max(0.0)).into();
    values.sort_by(|a, b| b.total_cmp(a));
    Some(values)
}
