//! Why a jet is out of a bundle's domain.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reason {
    Low,
    High,
    /// Within its range, but not seen beside the jet's other inputs.
    Unusual,
    /// The members disagree on the jet, and this is its least usual input.
    Disputed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Flag {
    pub input: usize,
    pub reason: Reason,
}

/// Jets by the input that is blamed, and the reason.
pub(crate) type FlagCounts = BTreeMap<String, BTreeMap<Reason, f64>>;

/// The three commonest causes, in words.
pub(crate) fn commonest(counts: &[FlagCounts]) -> String {
    let causes = counts
        .iter()
        .flatten()
        .flat_map(|(input, reasons)| reasons.iter().map(move |(reason, jets)| (jets, reason, input)));
    let mut causes = Vec::from_iter(causes);
    causes.sort_by(|a, b| b.0.total_cmp(a.0));
    let named =
        causes.iter().take(3).map(|(jets, reason, input)| format!("{jets} with {}", reason.blaming(input)));
    Vec::from_iter(named).join(", ")
}

impl Reason {
    fn blaming(self, input: &str) -> String {
        match self {
            Self::Low => format!("low {input}"),
            Self::High => format!("high {input}"),
            Self::Unusual => format!("{input} unusual for the other inputs"),
            Self::Disputed => format!("odd {input} and members that disagree"),
        }
    }
}

impl Flag {
    /// `input` is the name of the input that is blamed.
    pub fn count(self, input: &str, counts: &mut FlagCounts) {
        *counts.entry(input.to_owned()).or_default().entry(self.reason).or_default() += 1.0;
    }
}
