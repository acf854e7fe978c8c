//! The ranges that the numbers of a configuration may take.

use std::ops::RangeInclusive;

use crate::base::error::{Place, Result, bail};

/// A key, its value, and the values that it may take.
pub(super) type Bounded = (&'static str, f64, RangeInclusive<f64>);

pub(super) fn count(key: &'static str, value: usize, least: usize, most: usize) -> Bounded {
    (key, value as f64, least as f64..=most as f64)
}

pub(super) fn positive(key: &'static str, value: Option<f64>) -> Bounded {
    (key, value.unwrap_or(1.0), 1e-30..=1e30)
}

pub(super) fn check_bounds(place: &Place, keys: impl IntoIterator<Item = Bounded>) -> Result<()> {
    match keys.into_iter().find(|(_, value, range)| !range.contains(value)) {
        Some((key, value, range)) => {
            bail!(at place, "`{key}` is {value}"; "give from {:?} to {:?}", range.start(), range.end())
        }
        None => Ok(()),
    }
}
