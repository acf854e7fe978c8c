//! A few jets with what each member made of them when the bundle was packed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::bundle::Bundle;
use super::manifest::Transform;
use crate::base::error::{Result, bail};

pub(crate) const FILE_NAME: &str = "test_vectors.json";
/// In units of an output's scale. Engines differ by about 1e-5, from rounding in single precision.
const TOLERANCE: f64 = 1e-3;

#[derive(Serialize, Deserialize)]
pub(super) struct TestVectors {
    format: u32,
    vectors: Vec<TestVector>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct TestVector {
    /// The attributes that the inputs were computed from, if they came from a table.
    #[serde(default, skip_serializing_if = "indexmap::IndexMap::is_empty")]
    pub jet: indexmap::IndexMap<String, f64>,
    pub inputs: Vec<f64>,
    pub latent: Vec<f64>,
    /// By member, the outputs that the latent point leads to.
    pub outputs: Vec<Vec<f64>>,
}

/// A bundle on an engine.
pub(super) trait Responds {
    fn bundle(&self) -> &Arc<Bundle>;
    fn engine(&self) -> String;
    /// For each latent point and its inputs, the outputs of every member's file. A network ignores the point.
    fn respond(&self, rows: &[(&[f64], Vec<f64>)]) -> Result<Vec<Vec<Vec<f64>>>>;

    /// The largest deviation from the test vectors, or an error if it is too large.
    fn test_vector_deviation(&self) -> Result<f64> {
        self.bundle().test_vectors.as_ref().map_or(Ok(0.0), |vectors| vectors.check(self))
    }
}

fn solve(model: &(impl Responds + ?Sized), vectors: &[TestVector]) -> Result<Vec<Vec<Vec<f64>>>> {
    let (bundle, mut rows) = (model.bundle(), Vec::new());
    for vector in vectors {
        let row: Option<Vec<f64>> =
            bundle.inputs.columns.iter().map(|name| vector.jet.get(name).copied()).collect();
        let inputs = match row {
            Some(row) => bundle.input_values(&row)?,
            None if vector.jet.is_empty() => vector.inputs.clone(),
            None => Vec::new(),
        };
        if inputs.len() != bundle.manifest.inputs.len()
            || vector.latent.len() != bundle.manifest.outputs.len()
        {
            bail!(at bundle.manifest.inputs.place, "the inputs or outputs are not those of the test vectors";
                "pack the bundle anew");
        }
        rows.push((&vector.latent[..], inputs));
    }
    model.respond(&rows)
}

impl TestVectors {
    /// Fills in the outputs of `vectors`.
    pub fn record(model: &dyn Responds, mut vectors: Vec<TestVector>) -> Result<Self> {
        for (outputs, vector) in solve(model, &vectors)?.into_iter().zip(&mut vectors) {
            vector.outputs = outputs;
        }
        Ok(Self { format: 1, vectors })
    }

    fn check(&self, model: &(impl Responds + ?Sized)) -> Result<f64> {
        let manifest = &model.bundle().manifest;
        let mut worst: f64 = if (1..=1000).contains(&self.vectors.len()) { 0.0 } else { f64::INFINITY };
        for (found, vector) in
            solve(model, &self.vectors[..self.vectors.len().min(1000)])?.iter().zip(&self.vectors)
        {
            let (found, stored) = (found.concat(), vector.outputs.concat());
            if found.len() != stored.len() {
                worst = f64::INFINITY;
            }
            for ((found, stored), output) in
                found.into_iter().zip(stored).zip(manifest.outputs.iter().cycle())
            {
                // Scores this close to one have no digits left for their log-odds.
                let saturated = output.transform == Transform::Logit && found.min(stored) > 1.0 - 1e-11;
                if found != stored && !saturated {
                    let deviation = (output.encode(found) - output.encode(stored)).abs();
                    worst = worst.max(if deviation.is_nan() { f64::INFINITY } else { deviation });
                }
            }
        }
        if worst > TOLERANCE {
            bail!(at manifest.name.place, "{} misses the test vectors of {} by {worst:.1e}",
                model.engine(), manifest.name;
                "if the manifest was edited, pack the bundle anew; otherwise try the other --engine");
        }
        Ok(worst)
    }
}
