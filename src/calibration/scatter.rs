//! The non-closure that measured shifts call for. The true shifts are taken for draws from a normal around zero, and
//! the non-closure is its width. All are in units of a jet's own width.

use serde::{Deserialize, Serialize};

use super::counts::Count;
use super::predict::Predicted;

/// Some jets measure a shift if this many of them pass, and this many fail, in the prediction or really.
const MIN_JETS: f64 = 5.0;
/// The largest non-closure that is tried, and the steps.
const SCAN: (f64, f64) = (5.0, 0.002);
/// Of fitting one kind after another.
const TURNS: usize = 50;

/// How far the output would have to move for the prediction to give the real count.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Shift {
    pub shift: f64,
    pub error: f64,
}

impl Shift {
    /// A count in the tail changes by a factor with each width, hence the logarithm.
    pub fn of(count: &Count, jets: &[&Predicted]) -> Option<Self> {
        // What one jet typically adds to the count, so that the scale of the weights does not matter.
        let one_jet = jets.iter().map(|predicted| predicted.jet.weight.powi(2)).sum::<f64>() / count.jets;
        let sides =
            [(count.predicted, count.observed), (count.jets - count.predicted, count.jets - count.observed)];
        if count.slope <= 0.0
            || sides.iter().any(|(predicted, observed)| predicted.max(*observed) < MIN_JETS * one_jet)
        {
            return None;
        }
        let (sign, (predicted, observed)) =
            if sides[0].0 < sides[1].0 { (1.0, sides[0]) } else { (-1.0, sides[1]) };
        let widths_per_factor = predicted / count.slope;
        let shift = sign * widths_per_factor * (observed.max(0.5 * one_jet) / predicted).ln();
        let error = widths_per_factor * count.binomial / (predicted * predicted.max(observed)).sqrt();
        (error > 0.0).then_some(Self { shift, error })
    }

    fn deviance(&self, non_closure: f64) -> f64 {
        let error = self.error.hypot(non_closure);
        (self.shift / error).powi(2) + 2.0 * error.ln()
    }
}

fn scan() -> impl DoubleEndedIterator<Item = f64> {
    (0..=(SCAN.0 / SCAN.1) as u32).map(|step| f64::from(step) / SCAN.1.recip())
}

fn best(deviance: impl Fn(f64) -> f64) -> f64 {
    scan().map(|tried| (tried, deviance(tried))).min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |best| best.0)
}

/// The largest that the shifts allow at one standard deviation, or `None` if there are none.
/// The best fit would often be zero, and would vouch for more than they can test.
pub(super) fn largest_allowed(shifts: &[Shift]) -> Option<f64> {
    let deviance = |tried: f64| shifts.iter().map(|shift| shift.deviance(tried)).sum::<f64>();
    let allowed = deviance(best(deviance)) + 1.0;
    scan().rfind(|&tried| deviance(tried) <= allowed).filter(|_| !shifts.is_empty())
}

/// For each kind of jet, from the shifts of whole processes, each with the slope of its count by kind.
/// It is `None` for a kind that they do not measure.
pub(super) fn fitted_together(processes: &[(Shift, &[f64])], kinds: usize) -> Vec<Option<f64>> {
    let deviance = |by_kind: &[f64]| -> f64 {
        let mean = |slopes: &[f64]| {
            slopes.iter().zip(by_kind).map(|(slope, own)| slope * own).sum::<f64>()
                / slopes.iter().sum::<f64>()
        };
        processes.iter().map(|(shift, slopes)| shift.deviance(mean(slopes))).sum()
    };
    // From one value for all, which kinds keep if every process has them in the same mix.
    let mut by_kind = vec![best(|tried| deviance(&vec![tried; kinds])); kinds];
    for kind in (0..kinds).cycle().take(TURNS * kinds) {
        by_kind[kind] = best(|tried| deviance(&[&by_kind[..kind], &[tried], &by_kind[kind + 1..]].concat()));
    }
    // A best fit of zero says only that the shifts are smaller than the counts can resolve.
    let resolution = |kind: usize| {
        let precision = |(shift, slopes): &(Shift, &[f64])| {
            (slopes[kind] / slopes.iter().sum::<f64>() / shift.error).powi(2)
        };
        processes.iter().map(precision).sum::<f64>().sqrt().recip()
    };
    (0..kinds).map(|kind| scan().find(|&rounded| rounded >= by_kind[kind].hypot(resolution(kind)))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kinds_are_told_apart_by_the_processes_mixes() {
        let fit = |mixes: &[[f64; 3]]| {
            let shift = |slopes: &[f64; 3]| (0.1 * slopes[0] + 0.6 * slopes[1]) / (slopes[0] + slopes[1]);
            let process = |slopes| (Shift { shift: shift(slopes), error: 1e-3 }, &slopes[..]);
            fitted_together(&Vec::from_iter(mixes.iter().map(process)), 3)
        };
        for (mixes, expected) in [
            ([[9.0, 1.0, 0.0], [2.0, 8.0, 0.0], [50.0, 50.0, 0.0]], [0.1, 0.6]),
            ([[1.0, 1.0, 0.0], [2.0, 2.0, 0.0], [3.0, 3.0, 0.0]], [0.35, 0.35]),
        ] {
            let [Some(first), Some(second), None] = fit(&mixes)[..] else { panic!("{:?}", fit(&mixes)) };
            assert!(
                (first - expected[0]).abs() < 0.01 && (second - expected[1]).abs() < 0.01,
                "{first} {second}"
            );
        }
    }
}
