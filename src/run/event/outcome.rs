//! One way for everything random in an event to turn out.
//!
//! A *decision* is a threshold on a random value that is summed over: an efficiency, or a surrogate's output. An outcome
//! takes one side of each decision that it meets. What is not summed is drawn.

use smallvec::SmallVec;

use super::random::Variable;
use crate::surrogate::bundle::manifest::Manifest;

/// Beside continuous outputs that are drawn, discrete ones are summed for as long as they make no more outcomes than this.
const MAX_CLASS_OUTCOMES: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::run) enum Progress {
    #[default]
    Going,
    /// It needs a model's answer, and is to be followed again in the next round.
    Waiting,
    /// It met something that it can neither sum nor draw.
    Blocked,
}

/// The interval, in the flow's space, to which an outcome confines a tagged jet's output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::run) struct Cell {
    pub jet: usize,
    pub bounds: [f64; 2],
}

/// How one of a card's taggers is varied, where outputs are drawn.
#[derive(Clone, Copy, Debug)]
pub(in crate::run) struct Variant {
    pub tagger: usize,
    /// Without one, the members take turns from draw to draw, as those of the other taggers do.
    pub member: Option<usize>,
    /// Moves an output by its non-closure, times this sign.
    pub shift: Option<(usize, f64)>,
    /// What it counts in the ensembles' mean.
    pub weight: f64,
    /// The card has discrete outputs, and they are summed.
    pub sums_classes: bool,
}

impl Variant {
    /// Those of a card whose taggers have these manifests, in the order of the tally's sums.
    pub fn all(manifests: &[&Manifest], draws_everything: bool) -> Vec<Self> {
        let sums_classes =
            !draws_everything && manifests.iter().any(|manifest| !manifest.discrete().is_empty());
        // The mean is taken from the bundles that have several members, so that it is the mean of those members.
        let all_are_single = manifests.iter().all(|manifest| manifest.member_count() == 1);
        let is_in_mean = |manifest: &Manifest| all_are_single || manifest.member_count() > 1;
        let in_mean = manifests.iter().filter(|manifest| is_in_mean(manifest)).count();
        let mut variants = Vec::new();
        for (tagger, manifest) in manifests.iter().enumerate() {
            let members = manifest.member_count();
            for member in 0..members * (1 + 2 * manifest.nuisances().count()) {
                let weight = f64::from(is_in_mean(manifest) && member < members) / (members * in_mean) as f64;
                variants.push(Self { tagger, member: Some(member), shift: None, weight, sums_classes });
            }
            for name in manifest.non_closure.keys() {
                let output = manifest.output(name).unwrap_or_default();
                let shifted = |sign| Self {
                    tagger,
                    member: None,
                    shift: Some((output, sign)),
                    weight: 0.0,
                    sums_classes,
                };
                variants.extend([1.0, -1.0].map(shifted));
            }
        }
        variants
    }
}

#[derive(Clone, Default)]
pub(in crate::run) struct Outcome {
    /// `None` if nothing may be drawn.
    pub draw: Option<usize>,
    pub sums_efficiencies: bool,
    /// `None` if thresholds on flows are summed.
    pub variant: Option<Variant>,
    pub progress: Progress,
    /// Something has been evaluated under it.
    pub is_begun: bool,
    pub cells: Vec<Cell>,
    /// The interval to which each uniform number that was summed is confined.
    intervals: SmallVec<[(Variable, [f64; 2]); 4]>,
    /// For each decision, whether the random value is above the threshold. It grows as they are met.
    script: SmallVec<[bool; 16]>,
    decisions: usize,
    max_decisions: usize,
    /// The product of the numbers of values of the discrete outputs that are summed beside draws.
    class_outcomes: usize,
}

impl Outcome {
    /// The first of those that differ in their decisions.
    pub fn summed(draw: Option<usize>, sums_efficiencies: bool, max_decisions: usize) -> Self {
        Self { draw, sums_efficiencies, max_decisions, ..Self::default() }
    }

    pub fn drawn(draw: usize, variant: Variant) -> Self {
        Self { variant: Some(variant), class_outcomes: 1, ..Self::summed(Some(draw), false, usize::MAX) }
    }

    /// Becomes the next in a depth-first walk over the sides of each decision, or gives false if it was the last.
    pub fn advance(&mut self) -> bool {
        let Some(last_open) = self.script.iter().rposition(|&is_above| is_above) else { return false };
        self.script.truncate(last_open);
        self.script.push(false);
        self.cells.clear();
        self.intervals.clear();
        (self.decisions, self.class_outcomes) = (0, 1);
        self.resume();
        true
    }

    pub fn has_decided(&self) -> bool {
        self.decisions > 0
    }

    /// For another task, after one has stopped. Its decisions stand.
    pub fn resume(&mut self) {
        (self.progress, self.is_begun) = (Progress::Going, false);
    }

    /// Whether a discrete output with this many `values` is summed. Once there is no room for it, there never is.
    pub fn sums_class(&mut self, variable: Variable, values: usize) -> bool {
        if self.intervals.iter().any(|(other, _)| *other == variable) {
            return true;
        }
        // The first is summed whatever its size.
        let has_room = self.class_outcomes == 1 || self.class_outcomes * values <= MAX_CLASS_OUTCOMES;
        let is_summed = has_room && self.variant.is_some_and(|variant| variant.sums_classes);
        if is_summed {
            self.class_outcomes *= values;
        }
        is_summed
    }

    /// The first cause stands, since what is evaluated after it is nonsense.
    pub fn stop(&mut self, cause: Progress) {
        if self.progress == Progress::Going {
            self.progress = cause;
        }
    }

    /// Of the efficiencies that were summed, or beside draws of the discrete outputs.
    pub fn probability(&self) -> f64 {
        self.intervals.iter().map(|(_, [low, high])| high - low).product()
    }

    /// Whether a value in `bounds` is above `threshold`, and the bounds with that known.
    fn decide(&mut self, [low, high]: [f64; 2], threshold: f64) -> Option<(bool, [f64; 2])> {
        if threshold <= low || threshold >= high {
            return Some((threshold <= low, [low, high]));
        }
        if self.decisions == self.max_decisions {
            self.stop(Progress::Blocked);
        }
        if self.progress != Progress::Going {
            return None;
        }
        if self.decisions == self.script.len() {
            self.script.push(true);
        }
        let is_above = self.script[self.decisions];
        self.decisions += 1;
        Some((is_above, if is_above { [threshold, high] } else { [low, threshold] }))
    }

    /// Whether a uniform number is below `efficiency`. `None` if the outcome has stopped.
    pub fn accepts(&mut self, variable: Variable, efficiency: f64) -> Option<bool> {
        let known = self.intervals.iter().position(|(other, _)| *other == variable);
        let (is_above, bounds) =
            self.decide(known.map_or([0.0, 1.0], |index| self.intervals[index].1), efficiency)?;
        match known {
            Some(index) => self.intervals[index].1 = bounds,
            None => self.intervals.push((variable, bounds)),
        }
        Some(!is_above)
    }

    /// Likewise, whether a tagged jet's encoded output is above `threshold`.
    pub fn exceeds(&mut self, jet: usize, threshold: f64) -> Option<bool> {
        let known = self.cells.iter().position(|cell| cell.jet == jet);
        let before = known.map_or([f64::NEG_INFINITY, f64::INFINITY], |index| self.cells[index].bounds);
        let (is_above, bounds) = self.decide(before, threshold)?;
        match known {
            Some(index) => self.cells[index].bounds = bounds,
            None => self.cells.push(Cell { jet, bounds }),
        }
        Some(is_above)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TAG: Variable = Variable { source: 0, object: 0 };

    #[test]
    fn a_tight_tag_implies_the_loose_one_that_shares_its_number() {
        let (mut outcome, mut found) = (Outcome::summed(None, true, 8), Vec::new());
        while found.is_empty() || outcome.advance() {
            let tags = [0.75, 0.25].map(|efficiency| outcome.accepts(TAG, efficiency).unwrap());
            found.push((tags, outcome.probability()));
        }
        assert_eq!(found, [([false, false], 0.25), ([true, false], 0.5), ([true, true], 0.25)]);
    }

    #[test]
    fn too_many_decisions_block_an_outcome_unless_it_waits() {
        let mut outcome = Outcome::summed(None, true, 1);
        assert_eq!([0, 1].map(|jet| outcome.exceeds(jet, 0.0)), [Some(true), None]);
        assert_eq!(outcome.progress, Progress::Blocked);

        let mut outcome = Outcome::summed(None, true, 0);
        outcome.stop(Progress::Waiting);
        assert_eq!((outcome.exceeds(0, 0.0), outcome.progress), (None, Progress::Waiting));
        assert!(!outcome.advance());
    }
}
