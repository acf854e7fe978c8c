//! Adds followed events to one card's sums.

use std::collections::{BTreeMap, BTreeSet};

use super::bundle_info::{BundleInfo, INPUT_BINS};
use super::chances::{self, Ladder, Solved};
use super::products::FittedBins;
use super::sums::{Block, Part, Sums};
use crate::card::layout::{ALL_EVENTS, Selection};
use crate::events::ledger::add_to;
use crate::run::event::cut_path::CutPath;
use crate::run::event::exploration::Chance;
use crate::run::event::following::FollowedEvent;
use crate::run::event::gaps::Gap;
use crate::run::event::outcome::Cell;
use crate::run::graph::LinkedCard;

/// An event's probabilities to reach one slot: for the ensembles' mean, and then for each variant.
#[derive(Default)]
struct Reach {
    all: Vec<f64>,
    /// Empty if it is never reached in the domain.
    in_domain: Vec<f64>,
}

/// By slot.
#[derive(Default)]
struct Reached(BTreeMap<usize, Reach>);

impl Reached {
    fn add(&mut self, slot: usize, weight: f64, probabilities: &[f64], is_in_domain: bool) {
        let reach = self.0.entry(slot).or_default();
        let weighted = probabilities.iter().map(|probability| weight * probability);
        add_to(&mut reach.all, weighted.clone());
        if is_in_domain {
            add_to(&mut reach.in_domain, weighted);
        }
    }
}

/// Gives what one copy of the event adds to the part's sum, if it has this `weight`.
fn add_event(part: &mut Part, event: &FollowedEvent, weight: f64, probabilities: &[f64]) -> f64 {
    let Some((mean, variants)) = probabilities.split_first() else { return 0.0 };
    part.sum += event.copies * weight * mean;
    add_to(&mut part.members, variants.iter().map(|probability| event.copies * weight * probability));
    // A scale or PDF variation changes a reweighted event by the same factor as the nominal one.
    let reweighting = if event.weight == 0.0 { 1.0 } else { weight / event.weight };
    add_to(&mut part.streams, event.streams.iter().map(|varied| varied * reweighting * mean));
    weight * mean
}

pub(in crate::run) struct Counter {
    /// Its card's position in the graph.
    card: usize,
    /// One for each of the card's taggers, and none with true outputs.
    pub bundles: Vec<BundleInfo>,
    fitted: FittedBins,
    /// A probability of one for the mean and for each variant.
    pub certain: Vec<f64>,
}

impl Counter {
    pub fn new(position: usize, card: &LinkedCard, bundles: Vec<BundleInfo>) -> Self {
        let certain = vec![1.0; 1 + bundles.iter().map(BundleInfo::variants).sum::<usize>()];
        Self { card: position, bundles, fitted: FittedBins::new(&card.plan.card, &card.plan.layout), certain }
    }

    pub fn add_group(
        &self,
        card: &LinkedCard,
        block: &mut Block,
        group: &[FollowedEvent],
        solved: &[Vec<Solved>],
    ) {
        let mut reached = Vec::with_capacity(group.len());
        for (event, solved) in group.iter().zip(solved) {
            reached.push((event, self.reach(card, event, solved)));
            self.count_gaps(card, block, event);
            self.count_inputs(card, block, event, solved);
        }
        block.lacks_products |= self.fitted.is_incomplete;
        self.add_sums(card, &mut block.slots, &reached, |event| event.weight);
        block.reweighted.resize_with(group[0].reweights.len(), Vec::new);
        for (index, slots) in block.reweighted.iter_mut().enumerate() {
            self.add_sums(card, slots, &reached, |event| event.reweights[index]);
        }
    }

    /// An event's outcomes, and the events of an NLO group, are added before squaring.
    fn add_sums(
        &self,
        card: &LinkedCard,
        slots: &mut Vec<Sums>,
        group: &[(&FollowedEvent, Reached)],
        weight: impl Fn(&FollowedEvent) -> f64,
    ) {
        slots.resize_with(card.plan.layout.slots, Sums::default);
        let mut contributions: BTreeMap<usize, [f64; 2]> = BTreeMap::new();
        for (event, reached) in group {
            for (&slot, reach) in &reached.0 {
                let (sums, [all, in_domain]) = (&mut slots[slot], contributions.entry(slot).or_default());
                sums.events += event.copies * reach.all[0];
                *all += add_event(&mut sums.all, event, weight(event), &reach.all);
                *in_domain += add_event(&mut sums.in_domain, event, weight(event), &reach.in_domain);
            }
        }
        let copies = group[0].0.copies;
        self.fitted.add_products(slots, &contributions, copies);
        for (slot, [all, in_domain]) in contributions {
            slots[slot].all.squares += copies * all * all;
            slots[slot].in_domain.squares += copies * in_domain * in_domain;
        }
    }

    /// What an event of weight one adds to each of these `slots`.
    pub fn shares(
        &self,
        card: &LinkedCard,
        event: &FollowedEvent,
        solved: &[Solved],
        slots: &[usize],
    ) -> Vec<f64> {
        let reached = self.reach(card, event, solved).0;
        slots.iter().map(|slot| reached.get(slot).map_or(0.0, |reach| reach.all[0])).collect()
    }

    fn reach(&self, card: &LinkedCard, event: &FollowedEvent, solved: &[Solved]) -> Reached {
        let (paths, mut reached) = (&event.cards[self.card], Reached::default());
        let ladders = Ladder::of_card(paths, solved);
        let of_cells = |cells: &[Cell]| {
            let of_bundle = |&bundle: &usize| {
                Vec::from_iter(cells.iter().copied().filter(|cell| event.objects[cell.jet].bundle == bundle))
            };
            chances::probabilities(
                &self.bundles,
                &Vec::from_iter(card.bundles.iter().map(of_bundle)),
                &ladders,
            )
        };
        reached.add(ALL_EVENTS, 1.0, &self.certain, true);
        for (selection, paths) in card.plan.layout.selections.iter().zip(&paths.paths) {
            self.reach_selection(&mut reached, selection, paths, solved, of_cells);
        }
        reached
    }

    fn reach_selection(
        &self,
        reached: &mut Reached,
        selection: &Selection,
        paths: &[(CutPath, Chance)],
        solved: &[Solved],
        of_cells: impl Fn(&[Cell]) -> Vec<f64>,
    ) {
        let steps_in_domain = |path: &CutPath| {
            let first_outside = path.reads.iter().find(|(_, object)| solved[*object].flag.is_some());
            first_outside.map_or(usize::MAX, |(step, _)| *step)
        };
        // Rows that every outcome passes are certain, and are not left to the rounding of a sum.
        let plain_rows = |path: &CutPath| {
            let unweighted = path.weights.first().map_or(usize::MAX, |(step, _)| *step);
            path.passed.min(unweighted).min(steps_in_domain(path))
        };
        let certain_rows = paths.iter().map(|(path, _)| plain_rows(path)).min().unwrap_or(0);
        for slot in selection.rows.clone().take(certain_rows) {
            reached.add(slot, 1.0, &self.certain, true);
        }
        for (path, chance) in paths {
            if path.passed == certain_rows && path.bin.is_none() {
                continue;
            }
            let (factor, probabilities) = match chance {
                Chance::Summed(factor, cells) if cells.is_empty() => (*factor, &self.certain),
                Chance::Summed(factor, cells) => (*factor, &of_cells(cells)),
                Chance::Counted(shares) => (1.0, shares),
            };
            let mut add = |slot: usize, step: usize| {
                reached.add(
                    slot,
                    factor * path.weight_after(step),
                    probabilities,
                    step < steps_in_domain(path),
                );
            };
            for row in certain_rows..path.passed {
                add(selection.rows.start + row, row);
            }
            if let Some(bin) = path.bin {
                add(selection.bins.start + bin, path.passed);
                add(selection.total, path.passed);
            }
        }
        let [reading, reading_outside] = selection.reading;
        if paths.iter().any(|(path, _)| !path.reads.is_empty()) {
            reached.add(reading, 1.0, &[1.0], false);
        }
        if paths.iter().any(|(path, _)| steps_in_domain(path) < usize::MAX) {
            reached.add(reading_outside, 1.0, &[1.0], false);
        }
    }

    fn count_gaps(&self, card: &LinkedCard, block: &mut Block, event: &FollowedEvent) {
        let paths = &event.cards[self.card];
        let gaps = BTreeSet::from_iter(paths.paths.iter().flatten().flat_map(|(path, _)| &path.gaps));
        if paths.is_sampled {
            block.sampled_events += event.copies;
        }
        if gaps.iter().any(|gap| matches!(gap, Gap::Undefined(_))) {
            block.undefined_events += event.copies;
        }
        for words in BTreeSet::from_iter(gaps.iter().map(|gap| gap.describe(card))) {
            *block.gaps.entry(words).or_default() += event.copies;
        }
    }

    /// Only the objects on which this card's result rests count, and not those that other cards read.
    fn count_inputs(&self, card: &LinkedCard, block: &mut Block, event: &FollowedEvent, solved: &[Solved]) {
        let mut is_read = vec![false; event.objects.len()];
        for (path, chance) in event.cards[self.card].paths.iter().flatten() {
            path.reads.iter().for_each(|&(_, object)| is_read[object] = true);
            if let Chance::Summed(_, cells) = chance {
                cells.iter().for_each(|cell| is_read[cell.jet] = true);
            }
        }
        let inputs: usize = self.bundles.iter().map(|bundle| bundle.inputs.len()).sum();
        block.input_counts.resize(inputs * (INPUT_BINS + 2), 0.0);
        block.flags.resize_with(self.bundles.len(), Default::default);
        let mut histograms = block.input_counts.as_chunks_mut::<{ INPUT_BINS + 2 }>().0;
        for (tagger, bundle) in self.bundles.iter().enumerate() {
            for (position, object) in event.objects.iter().enumerate() {
                if !is_read[position] || object.is_repeat || object.bundle != card.bundles[tagger] {
                    continue;
                }
                if let Some(flag) = solved[position].flag {
                    flag.count(&bundle.inputs[flag.input].name, &mut block.flags[tagger]);
                }
                for (input, axis) in bundle.inputs.iter().enumerate() {
                    histograms[input][axis.bin(object.inputs.values[input])] += 1.0;
                }
            }
            histograms = &mut histograms[bundle.inputs.len()..];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::event::following::CardPaths;
    use crate::run::graph::Graph;
    use crate::run::tests::plan;

    /// It falls into the first bin with a probability of 1/4, and otherwise into the second.
    fn event(weight: f64) -> FollowedEvent {
        let path = |bin| CutPath { bin: Some(bin), ..CutPath::default() };
        let paths = vec![vec![
            (path(0), Chance::Summed(0.25, Vec::new())),
            (path(1), Chance::Summed(0.75, Vec::new())),
        ]];
        let cards = vec![CardPaths { paths, is_sampled: false }];
        FollowedEvent {
            position: 0,
            weight,
            streams: vec![2.0 * weight],
            reweights: Vec::new(),
            copies: 1.0,
            cards,
            objects: Vec::new(),
        }
    }

    #[test]
    fn outcomes_and_counter_events_add_before_squaring() {
        let plan = plan(
            "regions: {r: {bins: {of: count(jets), edges: [0, 1, 2]}, background: {b: {yield: [1, 1]}}}}",
        );
        let graph = Graph::new(&[&plan], &Default::default()).unwrap();
        let (card, mut block) = (&graph.cards[0], Block::default());
        Counter::new(0, card, Vec::new()).add_group(
            card,
            &mut block,
            &[event(10.0), event(-6.0)],
            &[vec![], vec![]],
        );

        let region = &plan.layout.selections[0];
        let [first, second, total] =
            [region.bins.start, region.bins.start + 1, region.total].map(|slot| &block.slots[slot].all);
        assert_eq!([first.sum, second.sum, total.sum], [1.0, 3.0, 4.0]);
        assert_eq!([first.squares, second.squares, total.squares], [1.0, 9.0, 16.0]);
        assert_eq!((second.products[&region.bins.start], total.streams[0]), (3.0, 8.0));
    }
}
