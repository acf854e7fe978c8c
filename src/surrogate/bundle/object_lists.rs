//! Padded lists of objects, such as an event's jets, as a bundle's inputs. Each feature of each entry is one input.

use serde::{Deserialize, Serialize};

use super::variables::Input;
use crate::base::error::{Result, bail};
use crate::base::limits;
#[cfg(test)]
use crate::base::shorthand::Scalar;
use crate::base::yaml::{Located, Named, Text};
use crate::expr::{RowExprs, renamed};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct ObjectList {
    /// A longer list is cut, and a shorter one padded.
    pub length: usize,
    /// Expressions on each object's attributes, by name. A mask is the feature `1`.
    #[cfg_attr(test, schemars(with = "indexmap::IndexMap<String, Scalar>"))]
    pub features: Named<Text>,
    /// What some features are beyond the list's end. The others are 0 there.
    #[serde(default, skip_serializing_if = "Named::is_empty")]
    pub padding: Named<f64>,
}

/// What a column such as `jets_0_pt` or `jets_count` says of a list.
pub(crate) enum ListColumn<'a> {
    Count,
    Attribute { entry: usize, name: &'a str },
}

pub(crate) fn entry_name(list: &str, entry: usize, name: &str) -> String {
    format!("{list}_{entry}_{name}")
}

impl<'a> ListColumn<'a> {
    pub fn of(list: &str, column: &'a str) -> Option<Self> {
        let rest = column.strip_prefix(list)?.strip_prefix('_')?;
        if rest == "count" {
            return Some(Self::Count);
        }
        let (entry, name) = rest.split_once('_')?;
        Some(Self::Attribute { entry: entry.parse().ok()?, name })
    }
}

impl ObjectList {
    pub fn inputs(&self, list: &Text) -> Result<Vec<Input>> {
        if !(1..=limits::SURROGATE_INPUTS).contains(&self.length.saturating_mul(self.features.len())) {
            bail!(at list.place, "the list `{list}` has {} entries of {} features", self.length, self.features.len();
                "give from 1 to {} numbers in all", limits::SURROGATE_INPUTS);
        }
        if let Some((name, _)) =
            self.padding.iter().find(|(name, value)| !self.features.contains_key(*name) || !value.is_finite())
        {
            bail!(at name.place, "`{name}` is no feature of `{list}`, or its padding is not finite"; "correct it");
        }
        let mut inputs = Vec::new();
        for entry in 0..self.length {
            for (feature, text) in &self.features {
                let mut alone = RowExprs::default();
                alone.push(text).map_err(|error| error.at(&text.place))?;
                let mut value = renamed(text, &alone.columns, |name| entry_name(list, entry, name))?;
                if RowExprs::default().push(&format!("1 * ({text})")).is_err() {
                    // It is a condition, and both sides of the `if` below must be numbers.
                    value = format!("if({value}, 1, 0)");
                }
                let padding = self.padding.get(feature).unwrap_or(&0.0);
                let at_feature = |value| Located { value, place: text.place.clone() };
                let expression = format!("if({list}_count > {entry}, {value}, {padding:?})");
                inputs.push(Input::plain(
                    at_feature(entry_name(list, entry, feature)),
                    Some(at_feature(expression)),
                ));
            }
        }
        Ok(inputs)
    }
}
