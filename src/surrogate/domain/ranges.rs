//! A domain as the manifest gives it: a range for each input, and the thresholds of the guard.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result, bail};
use crate::base::yaml::Text;
use ndarray::ArrayView2;

/// The share of the training rows that lies beyond each end of an input's range.
const TAIL: f64 = 1e-4;
/// The share of jets like the training rows that a domain flags, unless another is asked for.
pub(crate) const FALSE_ALARM_RATE: f64 = 0.005;
/// Of a range's width. Many jets may sit on an end, as ungroomed ones do in sd_mass / mass, and rounding must not flag them.
const ROUNDING: f64 = 1e-6;

/// How far `value` is below and above a range; positive only if it is outside.
pub(crate) fn excesses(value: f64, [low, high]: [f64; 2]) -> [f64; 2] {
    let margin = Some(ROUNDING * (high - low)).filter(|margin| margin.is_finite()).unwrap_or(0.0);
    [low - margin - value, value - high - margin]
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Domain {
    /// The lowest and highest value of inputs, by name, before their mean and scale are applied.
    pub ranges: IndexMap<Text, [f64; 2]>,
    /// Against combinations of inputs that training never saw. `pack` and `train` fill it in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guard: Option<Guard>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Guard {
    /// The share of training jets that these thresholds and the ranges flag together.
    pub false_alarm_rate: f64,
    /// Of the standardised inputs, under the mixture in density.json.
    pub min_log_density: f64,
    /// Of the members' typical outputs, in units of the outputs' scales.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_spread: Option<f64>,
}

impl Domain {
    /// `jets` has a row for each jet, and a column for each of the inputs with these `names`.
    pub fn of_jets<'a>(names: impl Iterator<Item = &'a Text>, jets: ArrayView2<f64>) -> Self {
        let mut ranges = IndexMap::new();
        for (name, column) in names.zip(jets.columns()) {
            let mut values = column.to_vec();
            values.sort_by(f64::total_cmp);
            let tail = (TAIL * values.len() as f64) as usize;
            ranges.insert(name.clone(), [values[tail], values[values.len() - 1 - tail]]);
        }
        Self { ranges, guard: None }
    }

    pub(crate) fn check(&self, inputs: &[&Text]) -> Result<()> {
        if self
            .guard
            .is_some_and(|guard| !(guard.min_log_density + guard.max_spread.unwrap_or(0.0)).is_finite())
        {
            bail!("a threshold of the guard is not finite"; "pack the bundle anew");
        }
        for (name, [low, high]) in &self.ranges {
            if !inputs.contains(&name) {
                return Err(Error::unknown("input", name, inputs).at(&name.place));
            }
            if !(low.is_finite() && high.is_finite() && low <= high) {
                bail!(at name.place, "the range of `{name}` is [{low}, {high}]";
                    "give two finite numbers, the lower first");
            }
        }
        Ok(())
    }
}
