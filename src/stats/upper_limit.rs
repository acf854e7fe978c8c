//! Finds the signal strength at which CLs falls to 5%.

use crate::base::error::{Result, bail};

pub(crate) const LEVEL: f64 = 0.05;
const MAX_EVALUATIONS: usize = 200;

/// Against ln μ, this is close to a line of slope 1.5, and it is zero at the limit.
fn height(cls: f64) -> f64 {
    (cls.min(1.0).ln() / LEVEL.ln()).abs().ln()
}

/// `known` are pairs of μ and CLs that have been evaluated already. `None` if not even `largest` is
/// excluded. `precision` is relative.
pub(super) fn search(
    known: &[(f64, f64)],
    largest: f64,
    precision: f64,
    mut cls: impl FnMut(f64) -> Result<f64>,
) -> Result<Option<f64>> {
    let mut points: Vec<(f64, f64)> =
        known.iter().filter(|(mu, _)| *mu <= largest).map(|&(mu, cls)| (mu.ln(), height(cls))).collect();
    let by_position = |a: &&(f64, f64), b: &&(f64, f64)| a.0.total_cmp(&b.0);
    let mut width = f64::INFINITY;
    for _ in 0..MAX_EVALUATIONS {
        let excluded = points.iter().filter(|(_, height)| *height >= 0.0).min_by(by_position).copied();
        let allowed = points
            .iter()
            .filter(|(x, _)| excluded.is_none_or(|(above, _)| *x < above))
            .max_by(by_position)
            .copied();
        let next = match (allowed, excluded) {
            (None, None) => largest.ln().min(0.0),
            (Some((x, _)), None) if x >= largest.ln() - 1e-9 => return Ok(None),
            (Some((x, height)), None) => (x + (-height).clamp(0.3, 4.0)).min(largest.ln()),
            (None, Some((x, height))) => x - height.clamp(0.3, 4.0),
            (Some(low), Some(high)) => {
                let (middle, before) =
                    ((low.0 + high.0) / 2.0, std::mem::replace(&mut width, high.0 - low.0));
                let crossing =
                    Some(low.0 - low.1 * width / (high.1 - low.1)).filter(|_| (high.1 - low.1).is_finite());
                if width < precision || low.1.abs().min(high.1) < precision / 10.0 && crossing.is_some() {
                    return Ok(Some(crossing.unwrap_or(middle).exp()));
                }
                // Where the last step hardly narrowed the bracket, this one is kept off its ends.
                let margin = if width > 0.7 * before { 0.1 * width } else { 0.0 };
                crossing.unwrap_or(middle).clamp(low.0 + margin, high.0 - margin)
            }
        };
        points.push((next, height(cls(next.exp())?)));
    }
    bail!("the search for the upper limit did not converge"; "look at CLs with --cls-only")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bracket_grows_both_ways() {
        for events in [1e-12, 0.1, 3.0, 1e9] {
            let limit = search(&[], 1e20, 1e-5, |mu| Ok((-mu * events).exp())).unwrap().unwrap();
            assert!((limit * events / -LEVEL.ln() - 1.0).abs() < 1e-5, "{events}");
        }
        assert_eq!(search(&[], 1e20, 1e-5, |mu| Ok(0.2 + 0.8 * (-mu).exp())).unwrap(), None);
    }
}
