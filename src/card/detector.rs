//! How a card writes a detector's response, and the order in which overlapping objects give way.

use serde::{Deserialize, Serialize};

use crate::base::shorthand::{Either, Scalar};
use crate::base::units::Number;
use crate::base::yaml::{Located, Text};

/// What a random number belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Per {
    /// It is an attribute of any object.
    #[default]
    Object,
    /// It is a variable.
    Event,
}

/// A condition that holds with this probability.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Efficiency {
    #[cfg_attr(test, schemars(with = "Scalar"))]
    pub value: Text,
    /// Another efficiency whose random number decides this one too, as with nested working points.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shares: Option<Text>,
    #[serde(default)]
    pub per: Per,
}

/// The probability alone, or in full.
pub(crate) type WrittenEfficiency = Located<Either<Scalar, Efficiency>>;

impl WrittenEfficiency {
    pub(super) fn in_full(&self) -> Efficiency {
        match &self.value {
            Either::Long(efficiency) => efficiency.clone(),
            Either::Short(Scalar(text)) => Efficiency {
                value: Located { value: text.clone(), place: self.place.clone() },
                shares: None,
                per: Per::Object,
            },
        }
    }
}

/// `mean` plus `width` times a random number, which is a standard normal one unless it has a `density`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Smearing {
    /// With a density, these two are 0 and 1 by default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<Scalar>"))]
    pub mean: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<Scalar>"))]
    pub width: Option<Text>,
    /// A function of `x`, which need not be normalised.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(with = "Option<Scalar>"))]
    pub density: Option<Text>,
    /// The least and the largest `x`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<[Number; 2]>,
    #[serde(default)]
    pub per: Per,
}

/// One step of overlap removal. It sees the survivors of the steps before it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Overlap {
    /// The list under `objects` that loses objects.
    pub drop: Text,
    /// The list that they give way to. If it is the same one, later objects give way to earlier ones.
    pub near: Text,
    /// ΔR, which may depend on the object to drop and on `other`.
    #[cfg_attr(test, schemars(with = "Scalar"))]
    pub within: Text,
    /// A further condition on the two.
    #[serde(default, rename = "if", skip_serializing_if = "Option::is_none")]
    pub condition: Option<Text>,
    /// Measure ΔR in rapidity, and not in pseudorapidity.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rapidity: bool,
}
