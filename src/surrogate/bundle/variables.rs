//! A bundle's inputs and outputs, and how they are transformed for its networks.

use serde::{Deserialize, Serialize};

use crate::base::error::{Result, bail};
use crate::base::yaml::Text;

fn one() -> f64 {
    1.0
}

/// The network sees (value − mean) / scale.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Input {
    pub name: Text,
    /// On the object's attributes, the list's sums and the encoder's outputs. If it is left out, the input is the attribute called `name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expression: Option<Text>,
    #[serde(default)]
    pub mean: f64,
    #[serde(default = "one")]
    pub scale: f64,
    /// Makes it a setting of the detector, which runs vary, and not a feature of the jet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nuisance: Option<Nuisance>,
    /// For readers, such as `GeV`. It converts nothing.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub unit: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
}

/// The values of a nuisance input: its best estimate, and at ±1σ.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Nuisance {
    pub nominal: f64,
    pub up: f64,
    pub down: f64,
}

/// The networks work with (transform(value) − mean) / scale.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Output {
    pub name: Text,
    /// For a `network`: what takes the place of a column, from the named columns and the inputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expression: Option<Text>,
    #[serde(default)]
    pub transform: Transform,
    #[serde(default)]
    pub mean: f64,
    #[serde(default = "one")]
    pub scale: f64,
    /// Makes it discrete: the whole numbers that it can be, rising. With [0, 1] it is a condition.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<i64>,
    /// The value which says that the object is not reconstructed, and so has no other output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unmatched: Option<i64>,
    /// For a `network`: by how much it typically misses the real output, which is the unit of its non-closure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub width: Option<f64>,
    /// For readers, such as `GeV`. It converts nothing.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub unit: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Transform {
    #[default]
    Identity,
    Log,
    Logit,
}

impl Transform {
    /// The values that it can take, its ends included.
    pub fn range(self) -> std::ops::RangeInclusive<f64> {
        match self {
            Self::Identity => f64::MIN..=f64::MAX,
            Self::Log => 0.0..=f64::MAX,
            Self::Logit => 0.0..=1.0,
        }
    }
}

impl Output {
    /// Continuous, and not standardised.
    pub fn plain(name: Text, transform: Transform) -> Self {
        let (expression, values, unmatched, width, unit, description) = Default::default();
        Self {
            name,
            expression,
            transform,
            mean: 0.0,
            scale: 1.0,
            values,
            unmatched,
            width,
            unit,
            description,
        }
    }

    pub fn is_discrete(&self) -> bool {
        !self.values.is_empty()
    }

    /// Where `value` is among those of a discrete output.
    pub fn position_of(&self, value: f64) -> Option<usize> {
        self.values.iter().position(|&known| known as f64 == value)
    }

    /// A threshold between each two values of a discrete output.
    pub fn steps(&self) -> Vec<f64> {
        self.values.windows(2).map(|pair| pair[0] as f64 + 0.5).collect()
    }

    /// The values of a discrete output at which the object has its other outputs.
    pub fn matched_values(&self) -> impl Iterator<Item = i64> {
        self.values.iter().copied().filter(|&value| Some(value) != self.unmatched)
    }

    /// The flow's state for `value`; infinite at and beyond the ends of the output's range.
    pub fn encode(&self, value: f64) -> f64 {
        let transformed = match self.transform {
            _ if value.is_nan() => value,
            Transform::Identity => value,
            Transform::Log => value.max(0.0).ln(),
            Transform::Logit => value.max(0.0).ln() - (-value.min(1.0)).ln_1p(),
        };
        (transformed - self.mean) / self.scale
    }

    pub fn decode(&self, state: f64) -> f64 {
        let transformed = state * self.scale + self.mean;
        match self.transform {
            Transform::Identity => transformed,
            Transform::Log => transformed.exp(),
            Transform::Logit => 1.0 / (1.0 + (-transformed).exp()),
        }
    }
}

impl Input {
    /// Taken as it is.
    pub fn plain(name: Text, expression: Option<Text>) -> Self {
        Self {
            name,
            expression,
            mean: 0.0,
            scale: 1.0,
            nuisance: None,
            unit: String::new(),
            description: String::new(),
        }
    }
}

/// The outputs that an unmatched object lacks, so that a table may leave them empty.
pub(crate) fn may_be_empty(outputs: &[Output]) -> Vec<&str> {
    let has_unmatched = outputs.iter().any(|output| output.unmatched.is_some());
    outputs
        .iter()
        .filter(|output| has_unmatched && output.unmatched.is_none())
        .map(|output| output.name.as_str())
        .collect()
}

/// Checks a table's values of `outputs`, and makes those that an unmatched object lacks NaN.
pub(crate) fn tidy(outputs: &[Output], values: &mut [f64]) -> Result<()> {
    let is_unmatched = outputs
        .iter()
        .zip(&*values)
        .any(|(output, &value)| output.unmatched.map(|own| own as f64) == Some(value));
    for (output, value) in outputs.iter().zip(values) {
        let name = &output.name;
        if is_unmatched && output.unmatched.is_none() {
            *value = f64::NAN;
        } else if value.is_nan() {
            bail!("`{name}` is empty, and the object is not unmatched"; "fill it in, or remove the row");
        } else if output.is_discrete() && output.position_of(*value).is_none() {
            bail!("`{name}` is {value}, which is not among {:?}", output.values; "add it to the output's `values`, or remove such rows");
        }
    }
    Ok(())
}
