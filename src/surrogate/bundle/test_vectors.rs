//! A few objects with what each member made of them: in tagcast when the bundle was packed, and in the publisher's framework.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::particles::ListedJet;

pub(crate) const FILE_NAME: &str = "test_vectors.json";

/// The test vectors of a tagcast bundle.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct TestVectors {
    /// The version of this file's format.
    pub format: u32,
    /// Made by tagcast.
    pub vectors: Vec<TestVector>,
    /// For a bundle that reads particles.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lists: Vec<ListVector>,
    /// Made by the publisher's own framework.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub publisher: Vec<PublisherVector>,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct ListVector {
    pub jet: ListedJet,
    /// The list's sums, and then the encoder's outputs.
    pub encoded: Vec<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct TestVector {
    /// The attributes that the inputs were computed from, if they came from a table.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub jet: IndexMap<String, f64>,
    pub inputs: Vec<f64>,
    /// The values of the discrete outputs that the continuous ones are for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub class: Vec<f64>,
    pub latent: Vec<f64>,
    /// By member's file, the continuous outputs that the latent point leads to. A plain network ignores the point.
    pub outputs: Vec<Vec<f64>>,
    /// By member, the probability of each combination of the discrete outputs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub probabilities: Vec<Vec<f64>>,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct PublisherVector {
    /// The attributes that the inputs are computed from.
    pub attributes: IndexMap<String, f64>,
    /// For a bundle that reads particles.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub jet: Option<ListedJet>,
    #[serde(default)]
    pub fold: usize,
    /// Empty for a plain network. Otherwise a value of each output.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub at: Vec<f64>,
    /// By member and output, or in one row for the members' mean: a plain network's value, the probability above
    /// a continuous value, or that of a discrete one.
    pub expected: Vec<Vec<f64>>,
}
