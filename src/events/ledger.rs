//! The sums over all events of a run, selected or not, that normalisation needs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::census::Census;
use super::header::Header;
use super::{Content, Event};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Ledger {
    pub events: u64,
    /// An event and its counter-events count once.
    pub groups: u64,
    pub negative_weight_events: u64,
    /// Events whose weight is ±1.
    pub unit_weight_events: u64,
    pub sum_weights: f64,
    /// Of the groups' weights.
    pub sum_squares: f64,
    pub sum_trials: f64,
    pub stream_sums: Vec<f64>,
    pub last_record: Option<CrossSectionRecord>,
    #[serde(flatten)]
    pub census: Census,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct CrossSectionRecord {
    /// Of the event that carries it.
    pub position: u64,
    pub pb: f64,
    /// One for each stream, or none.
    pub streams_pb: Vec<f64>,
}

pub(crate) fn add_to(sums: &mut Vec<f64>, terms: impl ExactSizeIterator<Item = f64>) {
    sums.resize(sums.len().max(terms.len()), 0.0);
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

impl Ledger {
    pub fn add_group(&mut self, header: &Header, group: &[Event]) {
        let copies = group[0].copies;
        self.groups += copies;
        self.sum_squares += copies as f64 * group.iter().map(|event| event.weight).sum::<f64>().powi(2);
        // Counter-events repeat their group's trials.
        self.sum_trials += group[0].trials.unwrap_or(0.0);
        for event in group {
            self.events += copies;
            self.negative_weight_events += copies * u64::from(event.weight < 0.0);
            self.unit_weight_events += copies * u64::from(event.weight.abs() == 1.0);
            self.sum_weights += copies as f64 * event.weight;
            add_to(&mut self.stream_sums, header.tracked.iter().map(|&index| event.weights[index]));
            if let [first, ..] = event.cross_sections[..] {
                let each = &event.cross_sections;
                // HepMC3 repeats a single cross-section for every weight, which says nothing of their rates.
                let per_weight = each.iter().any(|&pb| pb != first) && each.len() == header.weight_count;
                let pb = header.nominal.filter(|_| per_weight).map_or(first, |index| each[index]);
                let streams_pb =
                    header.tracked.iter().filter(|_| per_weight).map(|&index| each[index]).collect();
                self.last_record = Some(CrossSectionRecord { position: event.position, pb, streams_pb });
            }
            if let Content::Particles(record) = &event.content {
                self.census.add(record);
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (count, more) in [
            (&mut self.events, other.events),
            (&mut self.groups, other.groups),
            (&mut self.negative_weight_events, other.negative_weight_events),
            (&mut self.unit_weight_events, other.unit_weight_events),
        ] {
            *count = count.saturating_add(more);
        }
        self.sum_weights += other.sum_weights;
        self.sum_squares += other.sum_squares;
        self.sum_trials += other.sum_trials;
        add_to(&mut self.stream_sums, other.stream_sums.iter().copied());
        self.census.merge(&other.census);
        let position = |ledger: &Self| ledger.last_record.as_ref().map(|record| record.position);
        if position(other) > position(self) {
            self.last_record.clone_from(&other.last_record);
        }
    }

    pub fn total<'a>(ledgers: impl IntoIterator<Item = &'a Self>) -> Self {
        ledgers.into_iter().fold(Self::default(), |mut total, ledger| {
            total.merge(ledger);
            total
        })
    }
}
