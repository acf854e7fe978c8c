//! The background and observed counts of a region.

use serde::{Deserialize, Serialize};

use crate::base::shorthand::List;
use crate::base::units::Fraction;
use crate::base::yaml::{Located, Named};

pub(super) type Counts = Located<List<f64>>;

/// Expected events in each bin of a region, at the card's luminosity.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    /// By source, how many events each bin gains at +1σ. A name is one parameter in all regions of this sample.
    #[serde(default, skip_serializing_if = "Named::is_empty")]
    pub shifts: Named<Counts>,
}
