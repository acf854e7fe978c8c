//! What holds for all events of one run: format, beams, weight names and stated cross-section.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::fields::check_weight;
use crate::base::error::{Result, bail};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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

impl Format {
    pub fn is_table(self) -> bool {
        matches!(self, Self::Parquet | Self::Csv)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Beams {
    pub ids: [i32; 2],
    pub energies_gev: [f64; 2],
}

impl Beams {
    /// In GeV, neglecting the beam particles' masses.
    pub fn sqrt_s(&self) -> f64 {
        2.0 * (self.energies_gev[0] * self.energies_gev[1]).abs().sqrt()
    }

    pub fn collide_at(&self, sqrt_s: f64) -> bool {
        (self.sqrt_s() / sqrt_s - 1.0).abs() <= 1e-3
    }
}

/// Where a run's cross-section is to be found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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

/// How the members of one variation are to be read.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct PdfErrors {
    /// How many standard deviations the members lie from the centre.
    pub sigmas: f64,
    /// How many members at the end are pairs that move a parameter, such as αs, down and up.
    pub parameter_members: usize,
}

impl Default for PdfErrors {
    fn default() -> Self {
        Self { sigmas: 1.0, parameter_members: 0 }
    }
}

/// The weights of a run that are summed beside the nominal one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Streams {
    pub names: Vec<String>,
    /// For each variation, its members as positions in `names`.
    pub sets: Vec<Vec<usize>>,
    /// For each variation, whether it starts with member 0 of a PDF set.
    pub centred: Vec<bool>,
    /// For each variation.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pdf_errors: Vec<PdfErrors>,
    /// The stream that repeats the nominal setting.
    pub central: Option<usize>,
}

/// A run of a generator: a file, or one listing of a concatenated file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct RunInfo {
    pub file: String,
    pub format: Format,
    /// A digest of the first events, by which the same run is known under another name.
    pub fingerprint: String,
    /// Those of other shards included.
    pub events_read: u64,
    pub beams: Option<Beams>,
    pub nominal_weight: Option<String>,
    /// The weights that have a nominal name too, and were not chosen.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_nominal_weights: Vec<String>,
    pub cross_section: Stated,
    /// XERRUP of all processes together, or 0.
    #[serde(default)]
    pub xsecup_error_pb: f64,
    /// MadGraph's run card has `event_norm = bias`.
    #[serde(default)]
    pub is_biased: bool,
    /// The processes on MadGraph's process card.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generated: Option<String>,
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
    /// How that group says its weights combine, in lower case, such as `symmhessian+as`.
    pub error_type: String,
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
    /// The weights that `run.other_nominal_weights` names.
    pub(super) other_nominals: Vec<usize>,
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
            other_nominal_weights: Vec::new(),
            cross_section,
            xsecup_error_pb: 0.0,
            is_biased: false,
            generated: None,
            streams: Streams::default(),
            truncated: false,
            stopped_early: false,
            events_known: true,
            warnings: Vec::new(),
        };
        let (weight_names, tracked, other_nominals, names_line) = Default::default();
        Self {
            run,
            weight_names,
            weight_count: 0,
            momentum_unit: "GeV",
            tracked,
            nominal: None,
            other_nominals,
            names_line,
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
