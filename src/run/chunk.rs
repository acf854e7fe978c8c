//! Tallies one chunk: finds each event's outcomes, solves all thresholds in one batch, and adds up.

use std::collections::BTreeMap;

use super::event_state::{Cell, EventState};
use super::outcomes::{Chance, EventOutcomes};
use super::runner::Runner;
use super::tally::{Block, Blocks, INPUT_BINS, Sums};
use crate::base::error::{Result, bail};
use crate::base::normal;
use crate::card::layout::ALL_EVENTS;
use crate::events::header::Format;
use crate::events::ledger::add_to;
use crate::events::source::Chunk;
use crate::surrogate::ensemble::{Batch, Solved};

/// An event after its particles have been dropped.
struct Pending {
    weight: f64,
    streams: Vec<f64>,
    copies: f64,
    outcomes: EventOutcomes,
    /// For each tagged jet, the thresholds that it met, rising, and the row of the first in the batch.
    thresholds: Vec<(Vec<f64>, usize)>,
}

/// For each slot that an event reaches, its probabilities: anywhere and in the domain, and within
/// each for the ensembles' mean and then every member.
type Reached = BTreeMap<usize, [Vec<f64>; 2]>;

impl Runner<'_> {
    pub(super) fn tally_chunk(&self, chunk: Chunk) -> Result<Blocks> {
        let header = chunk.header.clone();
        if self.settings.true_outputs && !matches!(header.run.format, Format::Csv | Format::Parquet) {
            bail!("{} has no real tagger outputs", header.run.file;
                "--true-outputs needs a jet table with a column for each");
        }
        self.check_size(header.tracked.len())?;
        let (mut blocks, mut groups) = (Blocks::new(), Vec::new());
        let mut batches = vec![Batch::default(); self.ensembles.len()];
        for group in chunk.groups() {
            let group = group?;
            blocks.entry(group[0].subprocess).or_default().ledger.add_group(&header, &group);
            let pending = group.iter().map(|event| {
                let outcomes =
                    EventState::new(self.plan, &self.ensembles, &self.settings, event).outcomes()?;
                let streams = header.tracked.iter().map(|&index| event.weights[index]).collect();
                let thresholds = request(&outcomes, &mut batches);
                Ok(Pending {
                    weight: event.weight,
                    streams,
                    copies: event.copies as f64,
                    outcomes,
                    thresholds,
                })
            });
            groups.push((group[0].subprocess, pending.collect::<Result<Vec<_>>>()?));
        }
        let solved = self.ensembles.iter().zip(&batches).map(|(ensemble, batch)| ensemble.to_latent(batch));
        let solved = solved.collect::<Result<Vec<_>>>()?;
        for (subprocess, group) in groups {
            self.add_group(blocks.entry(subprocess).or_default(), &group, &solved);
        }
        Ok(blocks)
    }

    fn add_group(&self, block: &mut Block, group: &[Pending], solved: &[Solved]) {
        block.slots.resize_with(self.plan.layout.slots, Sums::default);
        // An event's outcomes, and its counter-events, are added before squaring.
        let mut contributions: BTreeMap<usize, [f64; 2]> = BTreeMap::new();
        for event in group {
            for (slot, chances) in self.reach(event, solved) {
                let sums = &mut block.slots[slot];
                sums.events += event.copies * chances[0][0];
                let contribution = contributions.entry(slot).or_default();
                for ((part, chances), contribution) in
                    [&mut sums.all, &mut sums.in_domain].into_iter().zip(&chances).zip(contribution)
                {
                    let Some((mean, members)) = chances.split_first() else { continue };
                    *contribution += event.weight * mean;
                    part.sum += event.copies * event.weight * mean;
                    add_to(
                        &mut part.members,
                        members.iter().map(|chance| event.copies * event.weight * chance),
                    );
                    add_to(&mut part.streams, event.streams.iter().map(|weight| weight * mean));
                }
            }
            let sampled =
                event.outcomes.paths.iter().flatten().any(|(_, chance)| matches!(chance, Chance::Counted(_)));
            block.sampled_events += event.copies * f64::from(u8::from(sampled));
            block.undefined_events += event.copies * f64::from(u8::from(event.outcomes.has_undefined));
            self.count_inputs(block, &event.outcomes);
        }
        for (slot, [all, in_domain]) in contributions {
            block.slots[slot].all.squares += group[0].copies * all * all;
            block.slots[slot].in_domain.squares += group[0].copies * in_domain * in_domain;
        }
    }

    fn count_inputs(&self, block: &mut Block, outcomes: &EventOutcomes) {
        let axes_before =
            |tagger: usize| self.bundles[..tagger].iter().map(|bundle| bundle.inputs.len()).sum::<usize>();
        block.input_counts.resize(axes_before(self.bundles.len()) * (INPUT_BINS + 2), 0.0);
        for jet in &outcomes.tagged {
            let counts = block.input_counts.chunks_mut(INPUT_BINS + 2).skip(axes_before(jet.tagger));
            for ((counts, axis), &value) in counts.zip(&self.bundles[jet.tagger].inputs).zip(&jet.inputs) {
                counts[axis.bin(value)] += 1.0;
            }
        }
    }

    fn reach(&self, event: &Pending, solved: &[Solved]) -> Reached {
        let certain = vec![1.0; 1 + self.variants()];
        let mut reached = Reached::new();
        let mut add = |slot: usize, chances: &[f64], in_domain: bool| {
            let parts = reached.entry(slot).or_default();
            parts[..1 + usize::from(in_domain)]
                .iter_mut()
                .for_each(|part| add_to(part, chances.iter().copied()));
        };
        add(ALL_EVENTS, &certain, true);
        for (selection, paths) in self.plan.layout.selections.iter().zip(&event.outcomes.paths) {
            // Rows that every outcome passes are certain, and are not left to the rounding of a sum.
            let shared =
                paths.iter().map(|(path, _)| path.passed.min(path.steps_in_domain)).min().unwrap_or(0);
            selection.rows.clone().take(shared).for_each(|slot| add(slot, &certain, true));
            for (path, chance) in paths.iter().filter(|(path, _)| path.passed > shared || path.bin.is_some())
            {
                let chances = match chance {
                    Chance::Cells(cells) => &self.chances(cells, event, solved),
                    Chance::Counted(shares) => shares,
                };
                (shared..path.passed)
                    .for_each(|row| add(selection.rows.start + row, chances, row < path.steps_in_domain));
                if let Some(bin) = path.bin {
                    add(selection.bins.start + bin, chances, !path.leaves_domain());
                    add(selection.total, chances, !path.leaves_domain());
                }
            }
            let reads = [
                paths.iter().any(|(path, _)| path.reads_surrogate),
                paths.iter().any(|(path, _)| path.leaves_domain()),
            ];
            selection
                .reading
                .iter()
                .zip(reads)
                .filter(|(_, reads)| *reads)
                .for_each(|(&slot, _)| add(slot, &certain[..1], false));
        }
        reached
    }

    /// Jets are independent given their truth features, and bundles vary independently: while one
    /// bundle's member is varied, the others stay at their means.
    fn chances(&self, cells: &[Cell], event: &Pending, solved: &[Solved]) -> Vec<f64> {
        let mut products: Vec<Vec<f64>> =
            self.ensembles.iter().map(|ensemble| vec![1.0; ensemble.variants()]).collect();
        for cell in cells {
            let (tagger, (thresholds, first_row)) =
                (event.outcomes.tagged[cell.jet].tagger, &event.thresholds[cell.jet]);
            for (member, product) in products[tagger].iter_mut().enumerate() {
                // A discretised solve need not be monotone; the running maximum keeps cells from being negative.
                let [low, high] = cell.bounds.map(|bound| {
                    let rows =
                        *first_row..first_row + thresholds.partition_point(|&threshold| threshold <= bound);
                    let latents = rows.map(|row| solved[tagger].get(member, row, 0));
                    if bound.is_finite() { latents.fold(f64::NEG_INFINITY, f64::max) } else { bound }
                });
                *product *= normal::between(low, high);
            }
        }
        let means: Vec<f64> = products
            .iter()
            .zip(&self.bundles)
            .map(|(variants, own)| variants[..own.members].iter().sum::<f64>() / own.members as f64)
            .collect();
        let mut chances = vec![means.iter().product()];
        for (tagger, members) in products.iter().enumerate() {
            let others: f64 = means
                .iter()
                .enumerate()
                .filter(|(other, _)| *other != tagger)
                .map(|(_, mean)| mean)
                .product();
            chances.extend(members.iter().map(|chance| chance * others));
        }
        chances
    }
}

/// Adds a row to the batches for each threshold that a jet of this event met.
fn request(outcomes: &EventOutcomes, batches: &mut [Batch]) -> Vec<(Vec<f64>, usize)> {
    let mut thresholds = vec![Vec::new(); outcomes.tagged.len()];
    for (_, chance) in outcomes.paths.iter().flatten() {
        if let Chance::Cells(cells) = chance {
            cells.iter().for_each(|cell| {
                thresholds[cell.jet].extend(cell.bounds.into_iter().filter(|bound| bound.is_finite()))
            });
        }
    }
    let rows = thresholds.into_iter().zip(&outcomes.tagged).map(|(mut thresholds, jet)| {
        thresholds.sort_by(f64::total_cmp);
        thresholds.dedup();
        let first_row = batches[jet.tagger].rows();
        for &threshold in &thresholds {
            batches[jet.tagger].push(&[threshold], &jet.inputs);
        }
        (thresholds, first_row)
    });
    rows.collect()
}
