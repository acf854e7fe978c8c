//! A simulated sample's Monte Carlo errors in one fit: each bin's own, and those that bins share.
//!
//! An event that passes with some probability fills several bins. Taken as independent, their errors would
//! average away, and a handful of events could exclude a model.

use std::collections::BTreeMap;

use nalgebra::DMatrix;

/// A shared error with less than this share of one bin's variance counts among the bins' own.
const NEGLIGIBLE: f64 = 0.01;

/// In events, and by slot.
#[derive(Default)]
pub(super) struct McErrors {
    pub independent: BTreeMap<usize, f64>,
    /// Each moves several bins together, and is independent of the others.
    pub shared: Vec<BTreeMap<usize, f64>>,
}

impl McErrors {
    /// `covariances` are by pair of slots. Pairs without a shared event are left out.
    pub fn new(variances: &BTreeMap<usize, f64>, covariances: &BTreeMap<[usize; 2], f64>) -> Self {
        let mut independent: BTreeMap<usize, f64> =
            variances.iter().map(|(&slot, variance)| (slot, variance.sqrt())).collect();
        let has_error = |slot: &usize| independent.get(slot).is_some_and(|&error| error > 0.0);
        let pairs = covariances.keys().filter(|pair| pair.iter().all(has_error));
        let mut slots = Vec::from_iter(pairs.flatten().copied());
        slots.sort_unstable();
        slots.dedup();
        if slots.is_empty() {
            return Self { independent, shared: Vec::new() };
        }

        let errors = Vec::from_iter(slots.iter().map(|slot| independent[slot]));
        let correlation = DMatrix::from_fn(slots.len(), slots.len(), |a, b| {
            let covariance = covariances.get(&[slots[a.min(b)], slots[a.max(b)]]).unwrap_or(&0.0);
            if a == b { 1.0 } else { covariance / (errors[a] * errors[b]) }
        });
        // Every direction has at least the smallest eigenvalue, so that much is independent in each bin.
        let decomposed = correlation.symmetric_eigen();
        let floor = decomposed.eigenvalues.min().max(0.0);
        let (mut shared, mut left) = (Vec::new(), vec![1.0; slots.len()]);
        for (vector, eigenvalue) in decomposed.eigenvectors.column_iter().zip(&decomposed.eigenvalues) {
            if eigenvalue - floor < NEGLIGIBLE {
                continue;
            }
            let mut shifts = BTreeMap::new();
            for (bin, entry) in vector.iter().enumerate() {
                let share = entry * (eigenvalue - floor).sqrt();
                left[bin] -= share * share;
                shifts.insert(slots[bin], share * errors[bin]);
            }
            shared.push(shifts);
        }
        for (bin, &slot) in slots.iter().enumerate() {
            // What rounding leaves would be a constraint too narrow for other programs to fit.
            independent.insert(slot, if left[bin] > 1e-6 { errors[bin] * left[bin].sqrt() } else { 0.0 });
        }
        Self { independent, shared }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::seeded(200))]

        #[test]
        fn the_parts_add_up_to_the_covariance(
            events in prop::collection::vec(prop::array::uniform4(prop_oneof![Just(0.0), -1.0..3.0f64]), 1..9),
        ) {
            let exact = |a: usize, b: usize| events.iter().map(|event| event[a] * event[b]).sum::<f64>();
            let pairs = || (0..4).flat_map(|b| (0..=b).map(move |a| [a, b]));
            let errors = McErrors::new(
                &(0..4).map(|bin| (bin, exact(bin, bin))).collect(),
                &pairs().filter(|[a, b]| a < b).map(|[a, b]| ([a, b], exact(a, b))).collect(),
            );
            for [a, b] in pairs() {
                let own = if a == b { errors.independent[&a].powi(2) } else { 0.0 };
                let shift = |shifts: &BTreeMap<usize, f64>, bin| shifts.get(&bin).copied().unwrap_or(0.0);
                let shared: f64 = errors.shared.iter().map(|shifts| shift(shifts, a) * shift(shifts, b)).sum();
                let tolerance = if a == b { 2e-6 } else { NEGLIGIBLE } * (exact(a, a) * exact(b, b)).sqrt();
                prop_assert!((own + shared - exact(a, b)).abs() <= tolerance);
            }
        }
    }
}
