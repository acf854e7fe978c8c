//! What holds for all events of one run: format, beams, weight names and stated cross-section.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::check_weight;
use super::framing::RawEvent;
use super::options::ReadOptions;
use super::variations::Streams;
use super::{Event, hepmc, lhe, weights};
use crate::base::error::{Result, bail};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    Hepmc2,
    Hepmc3,
    Lhe,
    Parquet,
    Csv,
    /// Handed over through the library.
    Memory,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Beams {
    pub ids: [i32; 2],
    pub energies_gev: [f64; 2],
}

impl Beams {
    /// In GeV, neglecting the beam particles' masses.
    pub fn sqrt_s(&self) -> f64 {
        2.0 * (self.energies_gev[0] * self.energies_gev[1]).abs().sqrt()
    }
}

/// Where a run's cross-section is to be found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stated {
    /// In the last HepMC cross-section record.
    LastRecord,
    /// It is the sum of the central merging weight over the complete run; unknown if that is cut off.
    MergingWeights {
        sum: Option<f64>,
    },
    /// In the LHE `<init>` block: IDWTUP, and XSECUP by process.
    Init {
        strategy: i32,
        processes: BTreeMap<i64, f64>,
        placeholder: bool,
    },
    Table {
        pb: Option<f64>,
        sum_weights: Option<f64>,
    },
}

/// A run of a generator: a file, or one listing of a concatenated file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RunInfo {
    pub file: String,
    pub format: Format,
    /// A digest of the first events, by which the same run is known under another name.
    pub fingerprint: String,
    /// Those of other shards included.
    pub events_read: u64,
    pub beams: Option<Beams>,
    pub nominal_weight: Option<String>,
    pub cross_section: Stated,
    pub streams: Streams,
    /// The file was cut off, and only its complete events were kept.
    pub truncated: bool,
    /// Reading stopped at the largest number of events asked for.
    pub stopped_early: bool,
    /// False for a jet table that does not say how many events it stands for.
    pub events_known: bool,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct WeightName {
    /// As written, untrimmed.
    pub name: String,
    /// The LHE weight group.
    pub group: String,
    /// The attributes and text of the LHE declaration.
    pub description: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub run: RunInfo,
    pub weight_names: Vec<WeightName>,
    /// How many weights each event has, named or not.
    pub weight_count: usize,
    pub momentum_unit: &'static str,
    /// The weights that `run.streams` names.
    pub tracked: Vec<usize>,
    pub(super) nominal: Option<usize>,
    /// The HepMC line of weight names, as written.
    pub(super) names_line: Vec<u8>,
}

impl Header {
    pub(super) fn new(file: &str, format: Format, cross_section: Stated) -> Self {
        let run = RunInfo {
            file: file.to_owned(),
            format,
            fingerprint: String::new(),
            events_read: 0,
            beams: None,
            nominal_weight: None,
            cross_section,
            streams: Streams::default(),
            truncated: false,
            stopped_early: false,
            events_known: true,
            warnings: Vec::new(),
        };
        let (weight_names, tracked, names_line) = Default::default();
        Self { run, weight_names, weight_count: 0, momentum_unit: "GeV", tracked, nominal: None, names_line }
    }

    /// Takes from the first event what the lines before it do not say, and chooses the weights.
    pub(super) fn complete(&mut self, first: &RawEvent, options: &ReadOptions) -> Result<()> {
        match self.run.format {
            Format::Lhe => lhe::complete_header(self, first)?,
            _ => hepmc::complete_header(self, first)?,
        }
        weights::choose(self, options).map_err(|error| error.at(&first.place.at_line(0)))
    }

    pub(super) fn parse(&self, raw: &RawEvent) -> Result<Event> {
        match self.run.format {
            Format::Lhe => lhe::parse(self, raw),
            _ => hepmc::parse(self, raw),
        }
    }

    /// Checks an event's weights and gives the nominal one, or `default` if that is not among them.
    pub(super) fn nominal_of(&self, weights: &[f64], default: f64) -> Result<f64> {
        if weights.len() != self.weight_count {
            bail!("it has {} weights where the run has {}", weights.len(), self.weight_count;
                "regenerate the file; runs with different weights need a header each");
        }
        for &index in &self.tracked {
            check_weight(weights[index], "a weight variation")
                .map_err(|error| error.during(format!("`{}`", self.weight_names[index].name)))?;
        }
        check_weight(self.nominal.map_or(default, |index| weights[index]), "the nominal weight")
    }
}
