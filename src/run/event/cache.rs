//! The values of an event's nodes, each kept for as long as it holds.

use std::num::NonZeroU32;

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
    #[inline]
    pub fn add(&mut self, other: &Self) {
        self.validity = self.validity.max(other.validity);
        if !other.is_plain() {
            self.reads.extend(&other.reads);
            self.gaps.extend(&other.gaps);
        }
    }

    /// Nearly all are, which makes it worth asking.
    pub fn is_plain(&self) -> bool {
        self.reads.is_empty() && self.gaps.is_empty()
    }

    #[inline]
    pub fn without_repeats(mut self) -> Self {
        if !self.is_plain() {
            self.reads.sort_unstable();
            self.reads.dedup();
            self.gaps.sort_unstable();
            self.gaps.dedup();
        }
        self
    }
}

#[derive(Clone)]
pub(super) struct Entry {
    pub value: Option<Value>,
    pub basis: Basis,
}

/// Entries that hold equally long.
struct Shelf {
    /// By node, a position in `entries`.
    positions: Vec<Option<NonZeroU32>>,
    /// Each after its node.
    entries: Vec<(usize, Entry)>,
}

impl Shelf {
    fn new(nodes: usize) -> Self {
        Self { positions: vec![None; nodes], entries: Vec::with_capacity(nodes / 4) }
    }

    #[inline]
    fn get(&self, node: usize) -> Option<&Entry> {
        Some(&self.entries[self.positions[node]?.get() as usize - 1].1)
    }

    #[inline]
    fn put(&mut self, node: usize, entry: Entry) {
        self.entries.push((node, entry));
        self.positions[node] = NonZeroU32::new(self.entries.len() as u32);
    }

    fn clear(&mut self) {
        for (node, _) in self.entries.drain(..) {
            self.positions[node] = None;
        }
    }
}

pub(in crate::run) struct Cache {
    per_event: Shelf,
    /// Each with the draw that it is for.
    per_draw: Vec<(usize, Shelf)>,
    per_outcome: Shelf,
    /// By node, how often it has been computed.
    #[cfg(test)]
    pub computed: Vec<usize>,
}

impl Cache {
    pub fn new(nodes: usize) -> Self {
        Self {
            per_event: Shelf::new(nodes),
            per_draw: Vec::new(),
            per_outcome: Shelf::new(nodes),
            #[cfg(test)]
            computed: vec![0; nodes],
        }
    }

    pub(super) fn clear(&mut self) {
        self.per_event.clear();
        self.per_outcome.clear();
        self.per_draw.iter_mut().for_each(|(_, shelf)| shelf.clear());
    }

    /// Forgets what held only for the outcome before.
    pub(super) fn begin(&mut self, outcome: &Outcome) {
        self.per_outcome.clear();
        let Some(draw) = outcome.draw else { return };
        while self.per_draw.len() <= draw % KEPT_DRAWS {
            self.per_draw.push((draw, Shelf::new(self.per_event.positions.len())));
        }
        let (kept_draw, shelf) = &mut self.per_draw[draw % KEPT_DRAWS];
        if std::mem::replace(kept_draw, draw) != draw {
            shelf.clear();
        }
    }

    #[inline]
    pub(super) fn get(&self, node: usize, outcome: &Outcome) -> Option<&Entry> {
        if let Some(entry) = self.per_event.get(node).or_else(|| self.per_outcome.get(node)) {
            return Some(entry);
        }
        let entry = self.per_draw[outcome.draw? % KEPT_DRAWS].1.get(node)?;
        if entry.basis.validity == Validity::DrawnEfficiencies && outcome.sums_efficiencies {
            None
        } else {
            Some(entry)
        }
    }

    #[inline]
    pub(super) fn keep(&mut self, node: usize, entry: Entry, outcome: &Outcome) {
        #[cfg(test)]
        (self.computed[node] += 1);
        let shelf = match (entry.basis.validity, outcome.draw) {
            (Validity::Event, _) => &mut self.per_event,
            (Validity::Draw | Validity::DrawnEfficiencies, Some(draw)) => {
                &mut self.per_draw[draw % KEPT_DRAWS].1
            }
            _ => &mut self.per_outcome,
        };
        shelf.put(node, entry);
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
