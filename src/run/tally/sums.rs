//! Raw sums of weights. They add across chunks, shards and files, and everything else follows from them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::bundle_info::{BundleInfo, INPUT_BINS};
use super::needs::Needs;
use crate::card::types::Card;
use crate::events::header::RunInfo;
use crate::events::ledger::{Ledger, add_to};
use crate::events::options::Shard;
use crate::run::settings::Settings;
use crate::surrogate::domain::flag::FlagCounts;

/// All that is needed to work out, or merge, a result.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Tallied {
    /// With its imports resolved.
    pub card: Card,
    pub settings: Settings,
    pub tally: Tally,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Tally {
    pub shard: Shard,
    pub bundles: Vec<BundleInfo>,
    pub engines: BTreeSet<String>,
    #[serde(flatten)]
    pub needs: Needs,
    /// By expression, the unit of what is binned, where it has one.
    #[serde(default)]
    pub units: BTreeMap<String, String>,
    /// Where the card probably does not say what its author meant.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<String>,
    /// The runs of each process in the settings.
    pub processes: Vec<Vec<RunTally>>,
    /// The runs of each simulated background of the card.
    pub backgrounds: Vec<Vec<RunTally>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct RunTally {
    pub info: RunInfo,
    /// By the subprocess that is normalised on its own; usually there is only 0.
    pub blocks: Blocks,
}

pub(crate) type Blocks = BTreeMap<i64, Block>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Block {
    pub ledger: Ledger,
    /// All events; then for each cut flow, region and histogram its rows, its bins, their total, and
    /// the events that read a surrogate anywhere and out of its domain.
    pub slots: Vec<Sums>,
    /// While a reweighted sample is scanned: the slots again, under each of its named weights and their sums.
    #[serde(skip)]
    pub reweighted: Vec<Vec<Sums>>,
    /// For each input of each bundle, the jets below its range, in each bin, and above it.
    pub input_counts: Vec<f64>,
    /// For each bundle, the jets out of its domain.
    #[serde(default)]
    pub flags: Vec<FlagCounts>,
    /// Events in which an expression had no value, as 0/0 has none.
    pub undefined_events: f64,
    /// The events that lacked a value, by what was lacking.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub gaps: BTreeMap<String, f64>,
    /// Events whose outcomes were sampled, and not summed.
    pub sampled_events: f64,
    /// Some `products` were not kept: the fit is too large, or the result was stored without them.
    #[serde(default = "stored_without_products")]
    pub lacks_products: bool,
}

fn stored_without_products() -> bool {
    true
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Sums {
    /// The sum of probabilities, without weights.
    pub events: f64,
    pub all: Part,
    pub in_domain: Part,
}

/// Sums of weight times probability. An empty list stands for zeros.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Part {
    /// With the ensembles' mean probability.
    pub sum: f64,
    /// Of each event's or NLO group's contribution to `sum`.
    pub squares: f64,
    /// By earlier slot that is fitted together with this one: the sum of each event's contribution here times that
    /// there. Under `in_domain`, a control region contributes its whole yield, as it does to upper limits.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub products: BTreeMap<usize, f64>,
    /// For each bundle in turn: with each member's probability, again for each nuisance up and down,
    /// and then with the mean shifted up and down by each output's non-closure.
    pub members: Vec<f64>,
    /// With each weight variation.
    pub streams: Vec<f64>,
    /// `sum` at +1σ, and perhaps at −1σ, of each systematic that varies the card's definitions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub systematics: Vec<f64>,
}

/// Adds `factor` times the products in `more`.
pub(super) fn add_scaled(products: &mut BTreeMap<usize, f64>, factor: f64, more: &BTreeMap<usize, f64>) {
    for (&slot, product) in more {
        *products.entry(slot).or_default() += factor * product;
    }
}

impl Part {
    fn merge(&mut self, other: &Self) {
        self.sum += other.sum;
        self.squares += other.squares;
        add_scaled(&mut self.products, 1.0, &other.products);
        add_to(&mut self.members, other.members.iter().copied());
        add_to(&mut self.streams, other.streams.iter().copied());
        add_to(&mut self.systematics, other.systematics.iter().copied());
    }
}

fn merge_slots(slots: &mut Vec<Sums>, others: &[Sums]) {
    slots.resize_with(slots.len().max(others.len()), Sums::default);
    for (sums, more) in slots.iter_mut().zip(others) {
        sums.events += more.events;
        sums.all.merge(&more.all);
        sums.in_domain.merge(&more.in_domain);
    }
}

impl Block {
    fn merge(&mut self, other: &Self) {
        self.ledger.merge(&other.ledger);
        merge_slots(&mut self.slots, &other.slots);
        self.reweighted.resize_with(self.reweighted.len().max(other.reweighted.len()), Vec::new);
        for (slots, more) in self.reweighted.iter_mut().zip(&other.reweighted) {
            merge_slots(slots, more);
        }
        add_to(&mut self.input_counts, other.input_counts.iter().copied());
        merge_flags(&mut self.flags, &other.flags);
        self.undefined_events += other.undefined_events;
        for (gap, events) in &other.gaps {
            *self.gaps.entry(gap.clone()).or_default() += events;
        }
        self.sampled_events += other.sampled_events;
        self.lacks_products |= other.lacks_products;
    }
}

fn merge_flags(flags: &mut Vec<FlagCounts>, others: &[FlagCounts]) {
    flags.resize_with(flags.len().max(others.len()), FlagCounts::new);
    for (counts, other) in flags.iter_mut().zip(others) {
        for (input, reasons) in other {
            let counts = counts.entry(input.clone()).or_default();
            reasons.iter().for_each(|(&reason, jets)| *counts.entry(reason).or_default() += jets);
        }
    }
}

pub(crate) fn merge_blocks(blocks: &mut Blocks, others: &Blocks) {
    others.iter().for_each(|(&subprocess, block)| blocks.entry(subprocess).or_default().merge(block));
}

/// Notes the sums of the same events under the card's next variation.
pub(crate) fn add_variation(blocks: &mut Blocks, varied: &Blocks) {
    for (block, varied) in blocks.values_mut().zip(varied.values()) {
        let slots = block.slots.iter_mut().chain(block.reweighted.iter_mut().flatten());
        for (sums, varied) in slots.zip(varied.slots.iter().chain(varied.reweighted.iter().flatten())) {
            sums.all.systematics.push(varied.all.sum);
            sums.in_domain.systematics.push(varied.in_domain.sum);
        }
    }
}

impl Tally {
    pub fn runs(&self) -> impl Iterator<Item = &RunTally> {
        self.processes.iter().chain(&self.backgrounds).flatten()
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.runs().flat_map(|run| run.blocks.values())
    }

    fn signal_blocks(&self) -> impl Iterator<Item = &Block> {
        self.processes.iter().flatten().flat_map(|run| run.blocks.values())
    }

    /// Each input's signal jets below its range, in each of its bins, and above it.
    pub fn input_counts(&self) -> Vec<Vec<f64>> {
        let axes: usize = self.bundles.iter().map(|bundle| bundle.inputs.len()).sum();
        let mut counts = vec![0.0; axes * (INPUT_BINS + 2)];
        for block in self.signal_blocks() {
            counts.iter_mut().zip(&block.input_counts).for_each(|(count, more)| *count += more);
        }
        counts.chunks(INPUT_BINS + 2).map(<[f64]>::to_vec).collect()
    }

    /// For each bundle, the signal's jets that are out of its domain.
    pub fn flag_counts(&self) -> Vec<FlagCounts> {
        let mut flags = vec![FlagCounts::new(); self.bundles.len()];
        self.signal_blocks().for_each(|block| merge_flags(&mut flags, &block.flags));
        flags
    }
}
