//! The sums of a sample under its named weights, and under any mixture of them.
//!
//! Yields are linear in the weights, but Monte Carlo errors are quadratic. So the events are also summed under the sum
//! of each two weights that may be mixed, and the products of those two follow from (a + b)² = a² + 2ab + b².

use super::sums::{Block, Part, Sums, Tallied, add_scaled};
use crate::base::error::{Error, Place, Result};
use crate::events::header::RunInfo;
use crate::events::ledger::add_to;
use crate::events::variations::{Combination, Variation};

/// A mixture that is smaller than this share of its terms is zero, but for rounding.
const CANCELLED: f64 = 1e-12;

#[derive(Debug, PartialEq)]
pub(crate) struct NamedWeights {
    pub names: Vec<String>,
    /// So many of the first can be mixed.
    pub mixed: usize,
}

/// Each term has its factor in the sums, and its factor in the sums of squares.
fn combine(terms: &[([f64; 2], &Part)]) -> Part {
    let (mut total, mut size) = (Part::default(), 0.0);
    for &([linear, quadratic], part) in terms {
        size += (linear * part.sum).abs();
        total.sum += linear * part.sum;
        add_to(&mut total.members, part.members.iter().map(|sum| linear * sum));
        add_to(&mut total.streams, part.streams.iter().map(|sum| linear * sum));
        add_to(&mut total.systematics, part.systematics.iter().map(|sum| linear * sum));
        total.squares += quadratic * part.squares;
        add_scaled(&mut total.products, quadratic, &part.products);
    }
    if total.sum.abs() < CANCELLED * size {
        total.sum = 0.0;
    }
    Part { squares: total.squares.max(0.0), ..total }
}

impl NamedWeights {
    fn pairs(&self) -> impl Iterator<Item = [usize; 2]> {
        (0..self.mixed).flat_map(|second| (0..second).map(move |first| [first, second]))
    }

    pub fn sum_count(&self) -> usize {
        self.names.len() + self.pairs().count()
    }

    /// The reader finds weights, and puts them on the nominal one's scale, for the variations that it is asked for.
    /// This one must be the last of those.
    pub fn variation(&self) -> Variation {
        Variation { name: "weight_name".into(), combine: Combination::Envelope, patterns: self.names.clone() }
    }

    /// The position of each among the run's streams.
    pub(in crate::run) fn streams_in(&self, run: &RunInfo) -> Result<Vec<usize>> {
        let known = &run.streams.names;
        let find = |name: &String| {
            let unknown = || Error::unknown("weight", name, known).at(&Place::file(&run.file));
            known.iter().position(|other| other == name).ok_or_else(unknown)
        };
        self.names.iter().map(find).collect()
    }

    /// The weights that an event is summed under, from its `named` ones.
    pub(in crate::run) fn of_event(&self, named: &[f64]) -> Vec<f64> {
        named.iter().copied().chain(self.pairs().map(|[a, b]| named[a] + named[b])).collect()
    }

    fn mix_block(&self, block: &Block, factors: &[f64]) -> Vec<Sums> {
        let of_mixed: f64 = factors[..self.mixed].iter().sum();
        let singles = factors.iter().enumerate().map(|(index, &factor)| {
            let others = if index < self.mixed { of_mixed - factor } else { 0.0 };
            [factor, factor * (factor - others)]
        });
        let pairs = self.pairs().map(|[a, b]| [0.0, factors[a] * factors[b]]);
        let terms = Vec::from_iter(
            singles.chain(pairs).zip(&block.reweighted).filter(|(factors, _)| *factors != [0.0; 2]),
        );
        let mix = |(slot, nominal): (usize, &Sums)| {
            let part = |of: fn(&Sums) -> &Part| {
                let mut part = combine(&Vec::from_iter(
                    terms.iter().map(|(factors, slots)| (*factors, of(&slots[slot]))),
                ));
                // With no term at all, the lists would lack their length.
                part.members.resize(of(nominal).members.len(), 0.0);
                part.systematics.resize(of(nominal).systematics.len(), 0.0);
                part
            };
            Sums {
                events: nominal.events,
                all: part(|sums| &sums.all),
                in_domain: part(|sums| &sums.in_domain),
            }
        };
        block.slots.iter().enumerate().map(mix).collect()
    }

    /// The tally as if each event's weight were the sum of its named ones times these `factors`. Only one factor may
    /// be of a weight that is not mixed, and the others are then zero.
    pub fn mix(&self, tallied: &Tallied, factors: &[f64], label: String) -> Result<Tallied> {
        let mut mixed = tallied.clone();
        let scales = tallied.normalise(&tallied.settings.processes[0], &tallied.tally.processes[0])?.factors;
        for (run, scales) in mixed.tally.processes[0].iter_mut().zip(scales) {
            let streams = if run.blocks.is_empty() { Vec::new() } else { self.streams_in(&run.info)? };
            for (block, scales) in run.blocks.values_mut().zip(scales) {
                let scale = |stream: usize| {
                    if scales.nominal == 0.0 { 0.0 } else { scales.streams[stream] / scales.nominal }
                };
                let scaled = Vec::from_iter(
                    factors.iter().zip(&streams).map(|(factor, &stream)| factor * scale(stream)),
                );
                block.slots = self.mix_block(block, &scaled);
                block.reweighted.clear();
            }
        }
        mixed.settings.read.variations.pop();
        mixed.settings.reweighted_to = Some(label);
        Ok(mixed)
    }
}
