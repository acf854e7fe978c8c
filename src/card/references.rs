//! The reference numbers that a card is checked against.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::base::shorthand::{Either, List};
use crate::base::units::{CrossSection, Fraction};
use crate::base::yaml::{Located, Named, Text};

/// A sample, and what somebody else found on it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Reference {
    /// Where the numbers come from.
    pub source: String,
    /// Paths from the card's folder.
    pub events: Located<List<String>>,
    /// The command that makes a sample too large to be kept with the card. Without the sample, the check is skipped,
    /// unless `--recorded` takes what was last found on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub made_by: Option<String>,
    /// In place of the card's.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[cfg_attr(test, schemars(with = "IndexMap<String, serde_json::Value>"))]
    pub parameters: Named<Text>,
    /// The label of a cut. Each cut flow with a number for it is scaled to agree there, with its region.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub normalise_to: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cross_section: Option<CrossSection>,
    /// The share of the signal that the sample stands for, if its decays were forced or its events filtered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub share: Option<Fraction>,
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limits: Option<Located<Limits>>,
    /// Bounds on the share of each region's yield that is out of domain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub out_of_domain: Option<Bounds>,
}

/// Upper limits on the cross-section at 95% confidence.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Limits {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<WrittenLimit>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<WrittenLimit>,
    /// The observed limit again, for comparison with what the card gives without its published files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback: Option<WrittenLimit>,
    /// A limit passes if it is at most this many times larger or smaller.
    pub factor: f64,
}

pub(crate) type WrittenLimit = Either<CrossSection, MissedLimit>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct MissedLimit {
    pub limit: CrossSection,
    pub known_miss: KnownMiss,
}

/// A number passes within the sum of `relative` of the reference, `sigmas` times the reference's error, and
/// `pull` times that error and tagcast's own in quadrature.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Tolerance {
    #[serde(default)]
    pub relative: Fraction,
    #[serde(default)]
    pub sigmas: f64,
    #[serde(default)]
    pub pull: f64,
}

/// In events at the card's luminosity: one number for the total, or one for each bin.
pub(crate) type Expectation = Either<List<f64>, Expected>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Expected {
    #[serde(default, rename = "yield", skip_serializing_if = "Option::is_none")]
    pub yields: Option<List<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<List<f64>>,
    /// In place of `yield`: the share of all generated events, such as acceptance × efficiency.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub efficiency: Option<List<Fraction>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub efficiency_error: Option<List<Fraction>>,
    /// Why the card misses this number, and by how much. The miss is shown, and fails only if it moves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_miss: Option<Either<String, KnownMiss>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Tolerance>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct KnownMiss {
    /// The card's number over the reference's, as it was found: one, or one for each bin.
    pub ratio: List<f64>,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Bounds {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub above: Option<Fraction>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub below: Option<Fraction>,
}

impl Reference {
    pub fn share(&self) -> f64 {
        self.share.map_or(1.0, |share| share.0)
    }
}

impl Expectation {
    pub fn in_full(&self) -> Expected {
        match self {
            Self::Short(yields) => Expected { yields: Some(yields.clone()), ..Expected::default() },
            Self::Long(expected) => expected.clone(),
        }
    }
}
