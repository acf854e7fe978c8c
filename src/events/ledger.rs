//! The sums over all events of a run, selected or not, that normalisation needs.

use serde::{Deserialize, Serialize};

use super::census::Census;
use super::event::{Content, Event};
use super::fields::check_weight;
use super::header::Header;

/// Sums of weights that differ by less than this share are the same, but for rounding.
const SAME_SUMS: f64 = 1e-6;

/// An estimate of a cross-section.
#[derive(Clone, Copy)]
pub(super) struct Measured {
    pub pb: f64,
    pub error_pb: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Ledger {
    pub events: u64,
    /// An event and its counter-events count once.
    pub groups: u64,
    pub negative_weight_events: u64,
    /// Events whose weight is ±1.
    pub unit_weight_events: u64,
    /// Events in which another weight with a nominal name differs from the chosen one.
    #[serde(default)]
    pub ambiguous_weight_events: u64,
    pub sum_weights: f64,
    /// Of the groups' weights.
    pub sum_squares: f64,
    pub sum_trials: f64,
    pub stream_sums: Vec<f64>,
    /// Of every weight, over the events that give each weight a cross-section.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub weight_sums: Vec<f64>,
    pub last_record: Option<CrossSectionRecord>,
    #[serde(flatten)]
    pub census: Census,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct CrossSectionRecord {
    /// Of the event that carries it.
    pub position: u64,
    pub pb: f64,
    #[serde(default)]
    pub error_pb: f64,
    /// One for each stream, or none.
    pub streams_pb: Vec<f64>,
    /// One for each weight, or none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub weights_pb: Vec<f64>,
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
            let is_ambiguous =
                header.other_nominals.iter().any(|&index| event.weights[index] != event.weight);
            self.ambiguous_weight_events += u64::from(is_ambiguous);
            self.add_record(header, event);
            if let Content::Particles(record) = &event.content {
                self.census.add(record);
            }
        }
    }

    fn add_record(&mut self, header: &Header, event: &Event) {
        let each = &event.cross_sections;
        let Some(&first) = each.first() else { return };
        let mut record = CrossSectionRecord {
            position: event.position,
            pb: first,
            error_pb: event.cross_section_error,
            streams_pb: Vec::new(),
            weights_pb: Vec::new(),
        };
        // HepMC3 repeats a single cross-section for every weight, which says nothing of their rates.
        if each.len() == header.weight_count && each.iter().any(|&pb| pb != first) {
            record.pb = header.nominal.map_or(first, |index| each[index]);
            record.streams_pb = header.tracked.iter().map(|&index| each[index]).collect();
            record.weights_pb.clone_from(each);
            // Weights that are not in use may hold anything, and JSON holds only finite sums.
            let weights = event.weights.iter().map(|&weight| check_weight(weight, "").unwrap_or(0.0));
            add_to(&mut self.weight_sums, weights);
        }
        self.last_record = Some(record);
    }

    pub(super) fn has_unit_weights(&self) -> bool {
        self.unit_weight_events == self.events
    }

    /// Whether a value in the last record only fills the place of a cross-section that was never set.
    /// A real one cannot stand for several weights with different sums.
    pub(super) fn is_filler(&self, pb: f64) -> bool {
        let weights_pb = self.last_record.iter().flat_map(|record| &record.weights_pb);
        let mut sums =
            weights_pb.zip(&self.weight_sums).filter(|(other, _)| **other == pb).map(|(_, sum)| sum);
        let first = sums.next().copied().unwrap_or(0.0);
        pb == 0.0 || sums.any(|sum| (sum - first).abs() > SAME_SUMS * first.abs())
    }

    /// The nominal cross-section of the last record, and its error.
    pub(super) fn recorded_cross_section(&self) -> Option<Measured> {
        let record = self.last_record.as_ref()?;
        // A writer that sets only one cross-section sets the first, wherever the nominal weight stands.
        let pb = match record.weights_pb.first() {
            Some(&first) if self.is_filler(record.pb) && !self.is_filler(first) => first,
            _ => record.pb,
        };
        Some(Measured { pb, error_pb: record.error_pb })
    }

    pub fn merge(&mut self, other: &Self) {
        for (count, more) in [
            (&mut self.events, other.events),
            (&mut self.groups, other.groups),
            (&mut self.negative_weight_events, other.negative_weight_events),
            (&mut self.unit_weight_events, other.unit_weight_events),
            (&mut self.ambiguous_weight_events, other.ambiguous_weight_events),
        ] {
            *count = count.saturating_add(more);
        }
        self.sum_weights += other.sum_weights;
        self.sum_squares += other.sum_squares;
        self.sum_trials += other.sum_trials;
        add_to(&mut self.stream_sums, other.stream_sums.iter().copied());
        add_to(&mut self.weight_sums, other.weight_sums.iter().copied());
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
