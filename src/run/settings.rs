//! Everything beside the card and the events that a result depends on.

use serde::{Deserialize, Serialize};

use crate::base::units::{CrossSection, Luminosity};
use crate::events::options::ReadOptions;

pub(crate) const DEFAULT_DRAWS: usize = 16;
/// The name of the process whose files are given without one.
pub(crate) const SIGNAL: &str = "signal";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Settings {
    pub seed: u64,
    /// For each jet, where outcomes cannot be summed.
    pub draws: usize,
    /// Sample even where outcomes could be summed.
    pub sample: bool,
    pub true_outputs: bool,
    pub extrapolate: bool,
    /// Pseudo-experiments for each hypothesis, in place of the asymptotic formulae.
    pub toys: Option<u64>,
    /// The luminosity to which the expected limits are projected.
    pub luminosity: Option<Luminosity>,
    pub processes: Vec<Process>,
    pub read: ReadOptions,
    /// The named weight or the couplings to which the signal's sums were reweighted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reweighted_to: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        let (processes, read) = (vec![Process::named(SIGNAL)], ReadOptions::default());
        Self {
            seed: 0,
            draws: DEFAULT_DRAWS,
            sample: false,
            true_outputs: false,
            extrapolate: false,
            toys: None,
            luminosity: None,
            processes,
            read,
            reweighted_to: None,
        }
    }
}

/// Its runs are averaged, and its yields add to those of the other processes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Process {
    pub name: String,
    /// In place of what the files state.
    pub cross_section: Option<CrossSection>,
    pub k_factor: f64,
    /// The cross-section's relative uncertainty, down and up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub theory_error: Option<[f64; 2]>,
    /// The built-in table and the mass that the cross-section comes from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
}

impl Process {
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), cross_section: None, k_factor: 1.0, theory_error: None, table: None }
    }
}

impl Settings {
    /// Without what only says which events of a file there are, since that may differ between runs that merge.
    pub fn comparable(&self) -> Self {
        let read = ReadOptions {
            max_events: None,
            allow_truncated: false,
            table: Default::default(),
            ..self.read.clone()
        };
        Self { read, ..self.clone() }
    }
}
