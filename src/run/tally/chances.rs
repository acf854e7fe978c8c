//! The last round, and from its answers the probability of each outcome that confines jets to cells.

use ndarray::Array2;

use super::bundle_info::BundleInfo;
use crate::base::error::Result;
use crate::base::normal;
use crate::run::event::exploration::Chance;
use crate::run::event::following::{CardPaths, FollowedEvent};
use crate::run::event::outcome::Cell;
use crate::surrogate::domain::flag::Flag;
use crate::surrogate::model::Model;
use crate::surrogate::model::questions::{Above, Probabilities, Request};

/// All that a model has said about one tagged object.
pub(in crate::run) struct Solved {
    pub flag: Option<Flag>,
    /// Those of all cards, rising.
    thresholds: Vec<f64>,
    /// At each of them.
    non_closures: Vec<f64>,
    /// Which of the bundle's non-closures that is.
    shifted_by: Option<usize>,
    probabilities: Option<Probabilities>,
}

/// For each of an event's tagged objects, the thresholds on it that these cards met, rising.
fn thresholds(cards: &[CardPaths], objects: usize) -> Vec<Vec<f64>> {
    let mut thresholds = vec![Vec::new(); objects];
    for (_, chance) in cards.iter().flat_map(|card| card.paths.iter().flatten()) {
        let Chance::Summed(_, cells) = chance else { continue };
        for cell in cells {
            thresholds[cell.jet].extend(cell.bounds.into_iter().filter(|bound| bound.is_finite()));
        }
    }
    for of_object in &mut thresholds {
        of_object.sort_by(f64::total_cmp);
        of_object.dedup();
    }
    thresholds
}

/// Asks each model for all thresholds of `events`, in one batch. The answers are by event and tagged object.
pub(in crate::run) fn solve(events: &[FollowedEvent], models: &[Model]) -> Result<Vec<Vec<Solved>>> {
    let mut solved = Vec::new();
    for event in events {
        let objects = event.objects.iter().zip(thresholds(&event.cards, event.objects.len()));
        let unsolved = objects.map(|(object, thresholds)| Solved {
            flag: object.flag.flatten(),
            thresholds,
            non_closures: Vec::new(),
            shifted_by: None,
            probabilities: None,
        });
        solved.push(Vec::from_iter(unsolved));
    }
    for (bundle, model) in models.iter().enumerate() {
        let (mut requests, mut asking) = (Vec::new(), Vec::new());
        for (object, solved) in
            events.iter().flat_map(|event| &event.objects).zip(solved.iter_mut().flatten())
        {
            if object.bundle == bundle && (object.flag.is_none() || !solved.thresholds.is_empty()) {
                requests.push(Request {
                    inputs: &object.inputs.values,
                    question: Above::thresholds(&solved.thresholds),
                });
                asking.push(solved);
            }
        }
        let manifest = &model.bundle().manifest;
        for ((solved, request), answer) in asking.into_iter().zip(&requests).zip(model.answer(&requests)?) {
            let output = manifest.output_after(request.inputs.len() - manifest.inputs.len());
            solved.shifted_by = manifest.non_closure.get_index_of(&manifest.outputs[output].name);
            (solved.flag, solved.probabilities) = (answer.flag, Some(answer.reply?));
            let at = |&threshold: &f64| manifest.non_closure_at(answer.kind, output, threshold);
            solved.non_closures = solved.thresholds.iter().map(at).collect();
        }
    }
    Ok(solved)
}

/// One card's thresholds on one jet.
pub(super) struct Ladder {
    thresholds: Vec<f64>,
    /// Where each lies in the standard normal, by variant and threshold.
    latents: Array2<f64>,
    /// At each threshold.
    non_closures: Vec<f64>,
    /// Which of the bundle's non-closures that is.
    shifted_by: Option<usize>,
}

impl Ladder {
    /// By tagged object. They have the card's own thresholds only, so that no other card can change its result.
    pub fn of_card(card: &CardPaths, solved: &[Solved]) -> Vec<Self> {
        let ladder = |(thresholds, solved): (Vec<f64>, &Solved)| {
            let Some(probabilities) = &solved.probabilities else {
                return Self::new(thresholds, Array2::zeros((0, 0)), Vec::new());
            };
            let among_all =
                |index: usize| solved.thresholds.partition_point(|&other| other < thresholds[index]);
            let latents =
                Array2::from_shape_fn((probabilities.0.dim().0, thresholds.len()), |(variant, index)| {
                    probabilities.latent(variant, among_all(index))
                });
            let non_closures =
                (0..thresholds.len()).map(|index| solved.non_closures[among_all(index)]).collect();
            Self { shifted_by: solved.shifted_by, ..Self::new(thresholds, latents, non_closures) }
        };
        thresholds(std::slice::from_ref(card), solved.len()).into_iter().zip(solved).map(ladder).collect()
    }

    /// A discretised solve need not be monotone. The running maximum keeps cells from being negative.
    fn new(thresholds: Vec<f64>, mut latents: Array2<f64>, non_closures: Vec<f64>) -> Self {
        latents.accumulate_axis_inplace(ndarray::Axis(1), |&before, latent| *latent = latent.max(before));
        Self { thresholds, latents, non_closures, shifted_by: None }
    }

    /// Where a threshold lies if the output is moved by `sign` times the non-closure. That differs between
    /// thresholds, so this too needs a running maximum.
    fn latent(&self, threshold: f64, variant: usize, sign: f64) -> f64 {
        let position = self.thresholds.partition_point(|&other| other < threshold);
        if sign == 0.0 {
            return self.latents[(variant, position)];
        }
        let shifted =
            (0..=position).map(|index| self.latents[(variant, index)] - sign * self.non_closures[index]);
        shifted.fold(f64::NEG_INFINITY, f64::max)
    }

    /// That the output lies within `bounds`.
    fn probability(&self, bounds: [f64; 2], variant: usize, sign: f64) -> f64 {
        let [low, high] =
            bounds.map(|bound| if bound.is_finite() { self.latent(bound, variant, sign) } else { bound });
        normal::between(low, high)
    }
}

/// The probability of some cells: for the ensembles' mean, and then for each variant of each bundle. `cells` has
/// those on each bundle's jets.
///
/// Jets are independent given their truth features. While one bundle is varied, the others stay at their means.
pub(super) fn probabilities(bundles: &[BundleInfo], cells: &[Vec<Cell>], ladders: &[Ladder]) -> Vec<f64> {
    let (mut means, mut variants) = (Vec::new(), Vec::new());
    for (bundle, cells) in bundles.iter().zip(cells) {
        let product = |variant: usize, shift: Option<(usize, f64)>| -> f64 {
            let probability = |cell: &Cell| {
                let ladder = &ladders[cell.jet];
                let own = shift.filter(|&(non_closure, _)| ladder.shifted_by == Some(non_closure));
                ladder.probability(cell.bounds, variant, own.map_or(0.0, |(_, sign)| sign))
            };
            cells.iter().map(probability).product()
        };
        let mut values = Vec::from_iter((0..bundle.solved_variants()).map(|variant| product(variant, None)));
        means.push(values[..bundle.members].iter().sum::<f64>() / bundle.members as f64);
        for shift in bundle.non_closure_shifts() {
            values.push(
                (0..bundle.members).map(|member| product(member, Some(shift))).sum::<f64>()
                    / bundle.members as f64,
            );
        }
        variants.push(values);
    }
    let mut all = vec![means.iter().product()];
    for (varied, values) in variants.iter().enumerate() {
        let others: f64 =
            (0..means.len()).filter(|&other| other != varied).map(|other| means[other]).product();
        all.extend(values.iter().map(|value| value * others));
    }
    all
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn the_cells_of_a_solve_that_is_not_monotone_are_a_distribution() {
        let ladder = Ladder::new(vec![1.0, 2.0, 3.0], array![[0.0, -0.1, 1.0]], vec![0.0, 0.5, 0.0]);
        let edges = [f64::NEG_INFINITY, 1.0, 2.0, 3.0, f64::INFINITY];
        let cells =
            Vec::from_iter(edges.windows(2).map(|ends| ladder.probability([ends[0], ends[1]], 0, 0.0)));
        let exact = [0.5, 0.0, 0.341_344_746, 0.158_655_254];
        assert!(cells.iter().zip(exact).all(|(found, exact)| (found - exact).abs() < 1e-9), "{cells:?}");
        for sign in [1.0, -1.0] {
            let cells =
                Vec::from_iter(edges.windows(2).map(|ends| ladder.probability([ends[0], ends[1]], 0, sign)));
            assert!(cells.iter().all(|&cell| cell >= 0.0) && (cells.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        }
    }
}
