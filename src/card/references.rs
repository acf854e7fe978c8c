//! The reference numbers that a card is checked against.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::types::Named;
use crate::base::shorthand::{Either, List};
use crate::base::units::{CrossSection, Fraction};
use crate::base::yaml::Located;

/// A sample, and what somebody else found on it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Reference {
    /// Where the numbers come from.
    pub source: String,
    /// Paths from the card's folder.
    pub events: Located<List<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cross_section: Option<CrossSection>,
    /// For the yields that have none of their own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Tolerance>,
    /// By cut flow or region, and then by the label of the cut.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub cutflows: Named<Named<Expectation>>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub regions: Named<Expectation>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub histograms: Named<Expectation>,
    /// Bounds on the share of each region's yield that is out of domain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub out_of_domain: Option<Bounds>,
}

/// A yield passes within `relative` of the reference plus `sigmas` times the reference's error.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tolerance {
    #[serde(default)]
    pub relative: Fraction,
    #[serde(default)]
    pub sigmas: f64,
}

/// In events at the card's luminosity: one number for the total, or one for each bin.
pub(crate) type Expectation = Either<List<f64>, Expected>;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Expected {
    #[serde(rename = "yield")]
    pub yields: List<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<List<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Tolerance>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Bounds {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub above: Option<Fraction>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub below: Option<Fraction>,
}

impl Expectation {
    pub fn in_full(&self) -> Expected {
        match self {
            Self::Short(yields) => Expected { yields: yields.clone(), ..Expected::default() },
            Self::Long(expected) => expected.clone(),
        }
    }
}
