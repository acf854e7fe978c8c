//! What the user may say about how to read events.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::variations::Variation;
use crate::physics::cluster::Algorithm;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct ReadOptions {
    /// Per file.
    pub max_events: Option<u64>,
    pub allow_truncated: bool,
    pub nominal_weight: Option<String>,
    pub central_weight: Option<String>,
    pub variations: Vec<Variation>,
    /// Overrides what a jet table says of itself.
    pub table: TableDeclaration,
}

/// What a jet table must say, since its rows do not show the events and jets that were left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct TableDeclaration {
    pub events: Option<u64>,
    pub sum_weights: Option<f64>,
    pub min_pt: Option<f64>,
    pub max_abs_eta: Option<f64>,
    pub jet_algorithm: Option<Algorithm>,
    pub jet_radius: Option<f64>,
}

impl TableDeclaration {
    /// The settings are stored as JSON, which has no infinity, so this number stands for it.
    pub const UNLIMITED: f64 = 1e300;

    /// The flags, if any, by which the user has given a total.
    pub(super) fn flag_for_total(&self) -> Option<&'static str> {
        match (self.events, self.sum_weights) {
            (Some(_), Some(_)) => Some("--total-events with --sum-weights"),
            (Some(_), None) => Some("--total-events"),
            (None, Some(_)) => Some("--sum-weights"),
            (None, None) => None,
        }
    }

    /// A total that is given once for several tables may have been meant as their sum.
    pub fn shared_total_warning(&self, tables: usize) -> Option<String> {
        let flag = self.flag_for_total().filter(|_| tables > 1)?;
        Some(format!(
            "{flag} counts for each of the {tables} tables, and not for all together; \
             if their totals differ, put `events` and `sum_weights` in the metadata of each"
        ))
    }
}

/// Every `count`-th event, or NLO group, starting with number `index`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Shard {
    /// From 1.
    pub index: u64,
    pub count: u64,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };
    const MAX_COUNT: u64 = 100_000;

    pub fn takes(self, group: u64) -> bool {
        group % self.count == self.index - 1
    }

    /// How many of `groups` consecutive groups it takes.
    pub fn share_of(self, groups: u64) -> u64 {
        groups / self.count + u64::from(self.index <= groups % self.count)
    }
}

impl FromStr for Shard {
    type Err = String;

    /// `0/n` is `n/n`, so job arrays may count from either 0 or 1.
    fn from_str(text: &str) -> Result<Self, String> {
        let numbers =
            text.split_once('/').and_then(|(i, n)| Some((i.trim().parse().ok()?, n.trim().parse().ok()?)));
        match numbers {
            Some((index, count @ 1..=Self::MAX_COUNT)) if index <= count => {
                Ok(Self { index: if index == 0 { count } else { index }, count })
            }
            _ => Err(format!("write i/n, such as 2/8, with i up to n and n up to {}", Self::MAX_COUNT)),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
