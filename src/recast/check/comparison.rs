//! How a check came out.

use crate::base::error::{Error, Place};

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
