//! How a check came out.

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Place};

/// A yield, an efficiency or a limit, as the reference has it.
#[derive(Serialize, Deserialize)]
pub(super) struct Measured {
    pub quantity: String,
    pub value: f64,
    /// From Monte Carlo and from surrogates.
    pub error: f64,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Grade {
    Passed,
    Failed,
    /// The card says that it misses this, and why.
    KnownMiss(String),
}

/// One number beside what it should be, as it is shown.
pub(crate) struct Comparison {
    pub quantity: String,
    /// Of the cut or the number in the card.
    pub place: Place,
    pub found: String,
    pub expected: String,
    pub ratio: Option<f64>,
    pub pull: Option<f64>,
    pub allowed: String,
    pub grade: Grade,
}

impl Comparison {
    /// The ratio of a known miss may move by a tenth of itself or a quarter of the miss, whichever is less, and by the
    /// rounding to two decimals.
    pub(super) fn hold_to_known_ratio(&mut self, recorded: f64, is_met: bool) {
        let drift = (recorded.abs() / 10.0).min((recorded - 1.0).abs() / 4.0) + 0.005;
        self.allowed = format!("the known ratio {recorded} ± {drift:.3}");
        if !self.ratio.map_or(is_met, |ratio| (ratio - recorded).abs() <= drift) {
            self.grade = Grade::Failed;
        }
    }
}

/// One reference or snapshot of one card.
pub(crate) struct Checked {
    pub card: String,
    pub name: String,
    /// Where a reference's numbers come from; `None` for a snapshot.
    pub source: Option<String>,
    pub status: CheckStatus,
}

pub(crate) enum CheckStatus {
    Compared(Vec<Comparison>),
    /// It needs a file that is not distributed with the card.
    Skipped(Error),
    NotRun(Error),
}

impl Checked {
    pub fn has_failed(&self) -> bool {
        matches!(&self.status, CheckStatus::Compared(rows) if rows.iter().any(|row| row.grade == Grade::Failed))
    }
}
