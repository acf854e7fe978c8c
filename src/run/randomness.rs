//! Efficiencies and smearings under the outcome that is being followed.

use std::collections::HashMap;

use super::draws;
use super::event_state::{EventState, Validity};
use super::tagging::{Cell, Members, Tagged};
use crate::base::error::error;
use crate::expr::{Context, Object, PARTICLES};

/// A source, and the fingerprint of an object, or 0 for the event.
type Number = (usize, u64);

/// What an event keeps from one outcome to the next.
#[derive(Default)]
pub(super) struct Randomness {
    pub tagged: Vec<Tagged>,
    /// One value for each draw.
    numbers: HashMap<Number, Vec<f64>>,
}

/// One way for everything random to turn out. What is summed follows `script`, and the rest is drawn.
#[derive(Default)]
pub(super) struct Outcome {
    /// `None` if nothing may be drawn.
    pub draw: Option<usize>,
    pub sums_efficiencies: bool,
    /// `None` if thresholds on flows are summed.
    pub members: Option<Members>,
    /// For each decision met, whether the random value is above the threshold. It grows as needed.
    pub script: Vec<bool>,
    pub max_decisions: usize,
    pub followed: usize,
    pub cells: Vec<Cell>,
    /// The interval to which each uniform number that was summed is confined.
    pub intervals: Vec<(Number, [f64; 2])>,
    /// It met something that it can neither sum nor draw.
    pub is_blocked: bool,
}

impl Outcome {
    /// Whether a value in `bounds` is above `threshold`, and the bounds with that known. `None` if there is no
    /// room for another decision.
    pub fn split(&mut self, [low, high]: [f64; 2], threshold: f64) -> Option<(bool, [f64; 2])> {
        if threshold <= low || threshold >= high {
            return Some((threshold <= low, [low, high]));
        }
        if self.followed == self.script.len() {
            (self.followed < self.max_decisions).then(|| self.script.push(true))?;
        }
        self.followed += 1;
        Some(if self.script[self.followed - 1] {
            (true, [threshold, high])
        } else {
            (false, [low, threshold])
        })
    }

    /// Of the efficiencies that were summed.
    pub fn probability(&self) -> f64 {
        self.intervals.iter().map(|(_, [low, high])| high - low).product()
    }
}

impl EventState<'_> {
    pub(super) fn block<T>(&mut self) -> Option<T> {
        self.outcome.is_blocked = true;
        self.limit(Validity::Outcome);
        None
    }

    /// A group is known by its parts, in any order.
    fn fingerprint(&self, object: &Object) -> u64 {
        match object.identity().and_then(|own| Some((self.truth_momentum(own)?, own.collection != PARTICLES)))
        {
            Some((momentum, is_jet)) => draws::fingerprint(&momentum, is_jet),
            None => object
                .parts()
                .iter()
                .map(|part| self.fingerprint(part).wrapping_pow(3).rotate_left(17))
                .fold(1, u64::wrapping_add),
        }
    }

    /// `from_uniform` gives the source's distribution.
    pub(super) fn drawn_number(
        &mut self,
        source: usize,
        object: Option<&Object>,
        from_uniform: fn(f64) -> f64,
    ) -> Option<f64> {
        let Some(draw) = self.outcome.draw else { return self.block() };
        self.limit(Validity::Draw);
        let fingerprint = object.map_or(0, |object| self.fingerprint(object));
        let numbers = self.randomness.numbers.entry((source, fingerprint)).or_insert_with(|| {
            let (settings, name) = (self.settings, &self.plan.sources[source]);
            draws::uniforms(settings.seed, name, self.truth.digest(), fingerprint, settings.draws)
                .into_iter()
                .map(from_uniform)
                .collect()
        });
        Some(numbers[draw])
    }

    pub(super) fn decide(&mut self, source: usize, object: Option<&Object>, efficiency: f64) -> Option<bool> {
        if !(0.0..=1.0).contains(&efficiency) {
            let name = &self.plan.sources[source];
            let fault = error!("the efficiency `{name}`, or one that shares its random number, is {efficiency}"; "keep it from 0 to 1, if need be with clamp(…)");
            self.fail(fault.at(&name.place));
            return None;
        }
        if efficiency == 0.0 || efficiency == 1.0 {
            return Some(efficiency == 1.0);
        }
        if !self.outcome.sums_efficiencies {
            return Some(self.drawn_number(source, object, |uniform| uniform)? < efficiency);
        }
        self.limit(Validity::Outcome);
        let number = (source, object.map_or(0, |object| self.fingerprint(object)));
        let intervals = &mut self.outcome.intervals;
        let position = intervals.iter().position(|(own, _)| *own == number).unwrap_or(intervals.len());
        intervals.extend((position == intervals.len()).then_some((number, [0.0, 1.0])));
        let Some((above, bounds)) = self.outcome.split(self.outcome.intervals[position].1, efficiency) else {
            return self.block();
        };
        self.outcome.intervals[position].1 = bounds;
        Some(!above)
    }
}
