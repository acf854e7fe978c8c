//! The values of an event's nodes, each kept for as long as it holds.

use super::gaps::Gap;
use super::outcome::Outcome;
use crate::expr::Value;

/// With more draws than this, they take turns in the cache.
const KEPT_DRAWS: usize = 64;

/// What a value holds for, from the longest to the shortest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Validity {
    #[default]
    Event,
    /// One draw of the smearings.
    Draw,
    /// One draw, and only while efficiencies are drawn too.
    DrawnEfficiencies,
    Outcome,
}

/// What a value rests on.
#[derive(Clone, Default)]
pub(super) struct Basis {
    pub validity: Validity,
    /// The tagged objects that it read, perhaps repeatedly.
    pub reads: Vec<usize>,
    pub gaps: Vec<Gap>,
}

impl Basis {
    pub fn add(&mut self, other: &Self) {
        self.validity = self.validity.max(other.validity);
        self.reads.extend(&other.reads);
        self.gaps.extend(&other.gaps);
    }

    pub fn without_repeats(mut self) -> Self {
        self.reads.sort_unstable();
        self.reads.dedup();
        self.gaps.sort_unstable();
        self.gaps.dedup();
        self
    }
}

#[derive(Clone)]
pub(super) struct Entry {
    pub value: Option<Value>,
    pub basis: Basis,
}

#[derive(Default)]
struct DrawEntries {
    draw: usize,
    /// By node, a position in `entries`.
    positions: Vec<Option<u32>>,
    entries: Vec<Entry>,
}

pub(in crate::run) struct Cache {
    /// By node: what holds for the event, or for the outcome in hand.
    current: Vec<Option<Entry>>,
    /// The nodes in `current` that hold for the outcome alone.
    per_outcome: Vec<usize>,
    per_draw: Vec<DrawEntries>,
    /// By node, how often it has been computed.
    #[cfg(test)]
    pub computed: Vec<usize>,
}

impl Cache {
    pub fn new(nodes: usize) -> Self {
        Self {
            current: vec![None; nodes],
            per_outcome: Vec::new(),
            per_draw: Vec::new(),
            #[cfg(test)]
            computed: vec![0; nodes],
        }
    }

    /// Forgets what held only for the outcome before.
    pub(super) fn begin(&mut self, outcome: &Outcome) {
        for node in self.per_outcome.drain(..) {
            self.current[node] = None;
        }
        let Some(draw) = outcome.draw else { return };
        if self.per_draw.len() <= draw % KEPT_DRAWS {
            self.per_draw.resize_with(draw % KEPT_DRAWS + 1, DrawEntries::default);
        }
        let kept = &mut self.per_draw[draw % KEPT_DRAWS];
        if kept.draw != draw || kept.positions.is_empty() {
            *kept = DrawEntries { draw, positions: vec![None; self.current.len()], entries: Vec::new() };
        }
    }

    pub(super) fn get(&self, node: usize, outcome: &Outcome) -> Option<&Entry> {
        if let Some(entry) = &self.current[node] {
            return Some(entry);
        }
        let kept = &self.per_draw[outcome.draw? % KEPT_DRAWS];
        let entry = &kept.entries[kept.positions[node]? as usize];
        if entry.basis.validity == Validity::DrawnEfficiencies && outcome.sums_efficiencies {
            None
        } else {
            Some(entry)
        }
    }

    pub(super) fn keep(&mut self, node: usize, entry: Entry, outcome: &Outcome) {
        #[cfg(test)]
        (self.computed[node] += 1);
        match (entry.basis.validity, outcome.draw) {
            (Validity::Event, _) => self.current[node] = Some(entry),
            (Validity::Draw | Validity::DrawnEfficiencies, Some(draw)) => {
                let kept = &mut self.per_draw[draw % KEPT_DRAWS];
                kept.positions[node] = Some(kept.entries.len() as u32);
                kept.entries.push(entry);
            }
            _ => {
                self.per_outcome.push(node);
                self.current[node] = Some(entry);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_lasts_as_long_as_it_holds() {
        let (mut cache, first) = (Cache::new(4), Outcome::summed(Some(3), false, 0));
        cache.begin(&first);
        for (node, validity) in
            [Validity::Event, Validity::Draw, Validity::DrawnEfficiencies, Validity::Outcome]
                .into_iter()
                .enumerate()
        {
            cache.keep(node, Entry { value: None, basis: Basis { validity, ..Basis::default() } }, &first);
        }
        for (draw, sums_efficiencies, lasting) in [
            (None, true, 1),
            (Some(4), false, 1),
            (Some(3), true, 2),
            (Some(3), false, 3),
            (Some(3 + KEPT_DRAWS), false, 1),
        ] {
            let outcome = Outcome::summed(draw, sums_efficiencies, 0);
            cache.begin(&outcome);
            let known = Vec::from_iter((0..4).filter(|&node| cache.get(node, &outcome).is_some()));
            assert_eq!(known, Vec::from_iter(0..lasting), "{draw:?} {sums_efficiencies}");
        }
    }
}
