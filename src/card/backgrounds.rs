//! The background and observed counts of a region.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::types::{Card, Region};
use crate::base::error::{Result, bail};
use crate::base::shorthand::List;
use crate::base::units::Fraction;
use crate::base::yaml::{Located, Text};

type Counts = Located<List<f64>>;

/// Expected events in each bin of a region, at the card's luminosity.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Background {
    #[serde(rename = "yield")]
    pub yields: Counts,
    /// In events, independent from bin to bin.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Counts>,
    /// With `error_down`, in place of `error`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error_up: Option<Counts>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error_down: Option<Counts>,
    /// A relative uncertainty shared by all bins and regions of this sample.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub normalisation_error: Option<Fraction>,
}

fn check_counts(counts: &Counts, name: &Text, region: &Region) -> Result<()> {
    if counts.len() != region.bin_count() {
        bail!(at counts.place, "region `{name}` has {} bins, and this has {} numbers",
            region.bin_count(), counts.len();
            "give one number for each bin");
    }
    match counts.iter().find(|count| !(0.0..1e15).contains(*count)) {
        Some(count) => {
            bail!(at counts.place, "{count} is not a number of events"; "give finite numbers, zero or above")
        }
        None => Ok(()),
    }
}

impl Card {
    pub fn has_observed(&self) -> bool {
        self.regions.values().any(|region| region.observed.is_some())
    }
}

impl Region {
    /// It has counts of its own, and so is meant for the statistical model.
    pub fn has_counts(&self) -> bool {
        self.observed.is_some() || !self.background.is_empty()
    }
}

pub(super) fn check(card: &Card) -> Result<()> {
    for (name, region) in &card.regions {
        for (sample, background) in &region.background {
            let Background { yields, error, error_up, error_down, .. } = background;
            if error_up.is_some() != error_down.is_some() || error.is_some() && error_up.is_some() {
                bail!(at sample.place, "the errors of `{sample}` are incomplete or given twice";
                    "give `error`, or both `error_up` and `error_down`");
            }
            [error, error_up, error_down]
                .into_iter()
                .flatten()
                .chain([yields])
                .try_for_each(|counts| check_counts(counts, name, region))?;
        }
        region.observed.iter().try_for_each(|observed| check_counts(observed, name, region))?;
        if !region.background.is_empty() && region.observed.is_none() && card.has_observed() {
            bail!(at name.place, "region `{name}` has a background and no observed counts";
                "add `observed`; for expected limits alone, leave it out of every region");
        }
    }
    card.likelihood.check(card)
}
