//! Tallies one chunk: finds each event's outcomes, solves all thresholds in one batch, and adds up.

use std::collections::{BTreeMap, BTreeSet};

use super::bundle_info::{BundleInfo, INPUT_BINS};
use super::event_state::EventState;
use super::exploration::Chance;
use super::gaps::Gap;
use super::outcomes::{EventOutcomes, Path};
use super::products::FittedBins;
use super::runner::Runner;
use super::tagging::Cell;
use super::tally::{Block, Blocks, Sums, merge_blocks};
use super::truth::TruthEvent;
use crate::base::error::{Result, bail};
use crate::base::normal;
use crate::card::layout::ALL_EVENTS;
use crate::events::header::{Format, Header};
use crate::events::ledger::add_to;
use crate::events::source::Chunk;
use crate::surrogate::ensemble::{Batch, Solved};
use crate::surrogate::guard::Flag;
use crate::surrogate::model::Model;

/// An event after its particles have been dropped.
struct Pending {
    weight: f64,
    streams: Vec<f64>,
    copies: f64,
    outcomes: EventOutcomes,
    /// For each tagged jet, the thresholds that it met, rising, and the row of the first in the batch.
    thresholds: Vec<(Vec<f64>, usize)>,
    /// For each tagged jet.
    flags: Vec<Option<Flag>>,
}

impl Pending {
    /// The step at which `path` first reads a jet that is out of domain.
    fn leaves_domain(&self, path: &Path) -> Option<usize> {
        path.reads.iter().find(|(_, jet)| self.flags[*jet].is_some()).map(|(step, _)| *step)
    }
}

/// For each slot that an event reaches, its probabilities: anywhere and in the domain, and within
/// each for the ensembles' mean and then every member.
type Reached = BTreeMap<usize, [Vec<f64>; 2]>;

/// Events whose outcomes are known, and whose thresholds are still to be solved.
pub(super) struct Unsolved {
    /// With only their ledgers.
    blocks: Blocks,
    /// By runner, the NLO groups, each with its subprocess.
    groups: Vec<Vec<(i64, Vec<Pending>)>>,
    /// The number of events. Each counts more if it has many weights, so that this bounds the memory.
    pub size: usize,
}

impl Unsolved {
    pub fn append(&mut self, more: Self) {
        merge_blocks(&mut self.blocks, &more.blocks);
        self.groups.iter_mut().zip(more.groups).for_each(|(own, more)| own.extend(more));
        self.size += more.size;
    }

    /// Gives the sums of each runner.
    pub fn tally(self, runners: &[&Runner]) -> Result<Vec<Blocks>> {
        runners
            .iter()
            .zip(self.groups)
            .map(|(runner, groups)| runner.add_groups(self.blocks.clone(), groups))
            .collect()
    }
}

/// The events are parsed once, and their truth objects are made once.
pub(super) fn find_outcomes(runners: &[&Runner], chunk: Chunk) -> Result<Unsolved> {
    let header = chunk.header.clone();
    for runner in runners {
        if runner.settings.true_outputs && !matches!(header.run.format, Format::Csv | Format::Parquet) {
            bail!("{} has no real tagger outputs", header.run.file;
                "--true-outputs needs a jet table with a column for each");
        }
        runner.check_size(header.tracked.len())?;
    }
    let (mut blocks, mut pending) = (Blocks::new(), Vec::from_iter(runners.iter().map(|_| Vec::new())));
    for group in chunk.groups() {
        let group = group?;
        blocks.entry(group[0].subprocess).or_default().ledger.add_group(&header, &group);
        let truths = Vec::from_iter(group.iter().map(TruthEvent::new));
        for (runner, pending) in runners.iter().zip(&mut pending) {
            let events = truths.iter().map(|truth| runner.pending(truth, &header));
            pending.push((group[0].subprocess, events.collect::<Result<Vec<_>>>()?));
        }
    }
    let events: usize = pending[0].iter().map(|(_, group)| group.len()).sum();
    Ok(Unsolved { blocks, groups: pending, size: events * (1 + header.tracked.len() / 256) })
}

impl Runner<'_> {
    fn pending(&self, truth: &TruthEvent, header: &Header) -> Result<Pending> {
        let (event, outcomes) =
            (truth.event, EventState::new(self.plan, &self.models, &self.settings, truth).outcomes()?);
        Ok(Pending {
            weight: event.weight,
            streams: header.tracked.iter().map(|&index| event.weights[index]).collect(),
            copies: event.copies as f64,
            thresholds: Vec::new(),
            flags: vec![None; outcomes.tagged.len()],
            outcomes,
        })
    }

    /// `groups` come with their subprocess.
    fn add_groups(&self, mut blocks: Blocks, mut groups: Vec<(i64, Vec<Pending>)>) -> Result<Blocks> {
        let mut batches = vec![Batch::default(); self.models.len()];
        let mut events = Vec::from_iter(groups.iter_mut().flat_map(|(_, group)| group));
        events.iter_mut().for_each(|event| event.thresholds = request(&event.outcomes, &mut batches));
        let solve = |(model, batch): (&Model, &Batch)| {
            model.flow().map_or(Ok(Solved::default()), |flow| flow.to_latent(batch))
        };
        let solved = self.models.iter().zip(&batches).map(solve).collect::<Result<Vec<_>>>()?;
        self.flag(&mut events)?;
        let fitted = FittedBins::new(&self.plan.card, &self.plan.layout);
        for (subprocess, group) in groups {
            self.add_group(blocks.entry(subprocess).or_default(), &group, &solved, &fitted);
        }
        Ok(blocks)
    }

    fn flag(&self, events: &mut [&mut Pending]) -> Result<()> {
        for (tagger, model) in self.models.iter().enumerate() {
            let jets = events.iter_mut().flat_map(|event| event.outcomes.tagged.iter().zip(&mut event.flags));
            let (inputs, flags): (Vec<&[f64]>, Vec<_>) = jets
                .filter(|(jet, _)| jet.tagger == tagger)
                .map(|(jet, flag)| (&jet.inputs[..], flag))
                .unzip();
            flags.into_iter().zip(model.flags(&inputs)?).for_each(|(flag, found)| *flag = found);
        }
        Ok(())
    }

    fn add_group(&self, block: &mut Block, group: &[Pending], solved: &[Solved], fitted: &FittedBins) {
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
            block.sampled_events += event.copies * f64::from(u8::from(event.outcomes.is_sampled));
            let gaps = &event.outcomes.gaps;
            if gaps.iter().any(|gap| matches!(gap, Gap::Undefined(_))) {
                block.undefined_events += event.copies;
            }
            for gap in BTreeSet::from_iter(gaps.iter().map(|gap| gap.describe(self.plan))) {
                *block.gaps.entry(gap).or_default() += event.copies;
            }
            self.count_inputs(block, event);
        }
        fitted.add_products(&mut block.slots, &contributions, group[0].copies);
        block.lacks_products |= fitted.is_incomplete;
        for (slot, [all, in_domain]) in contributions {
            block.slots[slot].all.squares += group[0].copies * all * all;
            block.slots[slot].in_domain.squares += group[0].copies * in_domain * in_domain;
        }
    }

    fn count_inputs(&self, block: &mut Block, event: &Pending) {
        let axes_before =
            |tagger: usize| self.bundles[..tagger].iter().map(|bundle| bundle.inputs.len()).sum::<usize>();
        block.input_counts.resize(axes_before(self.bundles.len()) * (INPUT_BINS + 2), 0.0);
        block.flags.resize_with(self.bundles.len(), Default::default);
        for (jet, flag) in event.outcomes.tagged.iter().zip(&event.flags) {
            if let Some(flag) = *flag {
                self.models[jet.tagger].bundle().count_flag(&mut block.flags[jet.tagger], flag);
            }
            let counts = block.input_counts.chunks_mut(INPUT_BINS + 2).skip(axes_before(jet.tagger));
            for ((counts, axis), &value) in counts.zip(&self.bundles[jet.tagger].inputs).zip(&jet.inputs) {
                counts[axis.bin(value)] += 1.0;
            }
        }
    }

    fn reach(&self, event: &Pending, solved: &[Solved]) -> Reached {
        let certain = vec![1.0; 1 + self.variants()];
        let mut reached = Reached::new();
        let mut add = |slot: usize, weight: f64, chances: &[f64], in_domain: bool| {
            let parts = &mut reached.entry(slot).or_default()[..1 + usize::from(in_domain)];
            parts.iter_mut().for_each(|part| add_to(part, chances.iter().map(|chance| weight * chance)));
        };
        add(ALL_EVENTS, 1.0, &certain, true);
        for (selection, paths) in self.plan.layout.selections.iter().zip(&event.outcomes.paths) {
            let steps_in_domain = |path: &Path| event.leaves_domain(path).unwrap_or(usize::MAX);
            // Rows that every outcome passes are certain, and are not left to the rounding of a sum.
            let plain_steps =
                |path: &Path| steps_in_domain(path).min(path.first_weighted_step().unwrap_or(path.passed));
            let shared = paths.iter().map(|(path, _)| plain_steps(path).min(path.passed)).min().unwrap_or(0);
            selection.rows.clone().take(shared).for_each(|slot| add(slot, 1.0, &certain, true));
            for (path, chance) in paths.iter().filter(|(path, _)| path.passed > shared || path.bin.is_some())
            {
                let (factor, chances) = match chance {
                    Chance::Summed(factor, cells) if cells.is_empty() => (*factor, &certain),
                    Chance::Summed(factor, cells) => (*factor, &self.chances(cells, event, solved)),
                    Chance::Counted(shares) => (1.0, shares),
                };
                for row in shared..path.passed {
                    add(
                        selection.rows.start + row,
                        factor * path.weight_after(row),
                        chances,
                        row < steps_in_domain(path),
                    );
                }
                for slot in path.bin.into_iter().flat_map(|bin| [selection.bins.start + bin, selection.total])
                {
                    add(
                        slot,
                        factor * path.weight_after(path.passed),
                        chances,
                        event.leaves_domain(path).is_none(),
                    );
                }
            }
            let reads = [
                paths.iter().any(|(path, _)| !path.reads.is_empty()),
                paths.iter().any(|(path, _)| event.leaves_domain(path).is_some()),
            ];
            selection
                .reading
                .iter()
                .zip(reads)
                .filter(|(_, reads)| *reads)
                .for_each(|(&slot, _)| add(slot, 1.0, &certain[..1], false));
        }
        reached
    }

    /// Jets are independent given their truth features, and bundles vary independently: while one
    /// bundle's member is varied, the others stay at their means.
    fn chances(&self, cells: &[Cell], event: &Pending, solved: &[Solved]) -> Vec<f64> {
        let variants = |(tagger, bundle): (usize, &BundleInfo)| {
            let own = || cells.iter().filter(|cell| event.outcomes.tagged[cell.jet].tagger == tagger);
            let latents = |member| own().map(move |cell| latent_bounds(cell, event, &solved[tagger], member));
            let chance = |member, shift: f64| -> f64 {
                latents(member).map(|[low, high]| normal::between(low - shift, high - shift)).product()
            };
            let shifted = bundle.non_closure_shifts().map(|shift| {
                (0..bundle.members).map(|member| chance(member, shift)).sum::<f64>() / bundle.members as f64
            });
            Vec::from_iter((0..bundle.solved_variants()).map(|member| chance(member, 0.0)).chain(shifted))
        };
        let products: Vec<Vec<f64>> = self.bundles.iter().enumerate().map(variants).collect();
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

/// A discretised solve need not be monotone; the running maximum keeps cells from being negative.
fn latent_bounds(cell: &Cell, event: &Pending, solved: &Solved, member: usize) -> [f64; 2] {
    let (thresholds, first_row) = &event.thresholds[cell.jet];
    cell.bounds.map(|bound| {
        let rows = *first_row..first_row + thresholds.partition_point(|&threshold| threshold <= bound);
        let latents = rows.map(|row| solved.get(member, row, 0));
        if bound.is_finite() { latents.fold(f64::NEG_INFINITY, f64::max) } else { bound }
    })
}

/// Adds a row to the batches for each threshold that a jet of this event met.
fn request(outcomes: &EventOutcomes, batches: &mut [Batch]) -> Vec<(Vec<f64>, usize)> {
    let mut thresholds = vec![Vec::new(); outcomes.tagged.len()];
    for (_, chance) in outcomes.paths.iter().flatten() {
        if let Chance::Summed(_, cells) = chance {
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
