//! What a tally keeps of each bundle.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::surrogate::bundle::Bundle;
use crate::surrogate::domain::ranges::excesses;

/// Between the two ends of an input's range.
pub(crate) const INPUT_BINS: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct BundleInfo {
    pub name: String,
    pub version: String,
    pub digest: String,
    pub citation: String,
    pub members: usize,
    /// The inputs that are varied by ±1σ.
    pub nuisances: Vec<String>,
    /// By output, as the manifest gives it for jets of no listed kind.
    #[serde(default)]
    pub non_closure: IndexMap<String, f64>,
    pub has_domain: bool,
    /// It is a plain network, and no surrogate of one.
    #[serde(default)]
    pub is_network: bool,
    pub inputs: Vec<InputAxis>,
}

/// The range over which an input is histogrammed: its domain, or failing that four scales around its mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct InputAxis {
    pub name: String,
    pub range: [f64; 2],
    pub is_domain: bool,
}

impl BundleInfo {
    pub fn of(bundle: &Bundle) -> Self {
        let manifest = &bundle.manifest;
        let inputs = manifest.inputs.iter().zip(&bundle.ranges).zip(0..).map(|((input, &range), index)| {
            let [mean, scale] = manifest.standardisation(0, index);
            let is_domain = range[0].is_finite();
            let range = if is_domain { range } else { [-4.0, 4.0].map(|scales| mean + scales * scale) };
            InputAxis { name: input.name.value.clone(), range, is_domain }
        });
        Self {
            name: manifest.name.value.clone(),
            version: manifest.version.clone(),
            digest: bundle.digest.clone(),
            citation: manifest.citation.clone(),
            members: manifest.member_count(),
            is_network: manifest.is_plain(),
            nuisances: manifest.nuisances().map(|(_, name, _)| name.value.clone()).collect(),
            non_closure: manifest
                .non_closure
                .iter()
                .map(|(name, &shift)| (name.value.clone(), shift))
                .collect(),
            has_domain: manifest.domain.is_some(),
            inputs: inputs.collect(),
        }
    }

    /// The variants that need a solve of their own.
    pub fn solved_variants(&self) -> usize {
        self.members * (1 + 2 * self.nuisances.len())
    }

    pub fn variants(&self) -> usize {
        self.solved_variants() + 2 * self.non_closure.len()
    }

    /// For each variant after the solved ones, the non-closure that moves its output, and which way.
    pub fn non_closure_shifts(&self) -> impl Iterator<Item = (usize, f64)> {
        (0..self.non_closure.len()).flat_map(|position| [(position, 1.0), (position, -1.0)])
    }

    /// Unique to this bundle, and the same wherever it is used.
    pub fn label(&self) -> String {
        format!("{}_{}", self.name, self.digest.get(..8).unwrap_or_default())
    }
}

impl InputAxis {
    /// 0 below the range and `INPUT_BINS + 1` above it.
    pub fn bin(&self, value: f64) -> usize {
        let [low, high] = self.range;
        match excesses(value, self.range) {
            [below, _] if below > 0.0 => 0,
            [_, above] if above > 0.0 => INPUT_BINS + 1,
            _ => 1 + (((value - low) / (high - low) * INPUT_BINS as f64) as usize).min(INPUT_BINS - 1),
        }
    }
}
