//! A few jets with what each member made of them when the bundle was packed.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::particles::ListedJet;

pub(crate) const FILE_NAME: &str = "test_vectors.json";

#[derive(Serialize, Deserialize)]
pub(crate) struct TestVectors {
    pub format: u32,
    pub vectors: Vec<TestVector>,
    /// For a bundle that reads particles.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lists: Vec<ListVector>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ListVector {
    pub jet: ListedJet,
    /// The list's sums, and then the encoder's outputs.
    pub encoded: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct TestVector {
    /// The attributes that the inputs were computed from, if they came from a table.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub jet: IndexMap<String, f64>,
    pub inputs: Vec<f64>,
    pub latent: Vec<f64>,
    /// By member's file, the outputs that the latent point leads to. A plain network ignores the point.
    pub outputs: Vec<Vec<f64>>,
}
