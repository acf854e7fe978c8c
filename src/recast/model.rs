//! The statistical model of a signal in a card's regions.

use schemars::JsonSchema;
use serde::Serialize;

use super::prediction::Prediction;
use super::samples::{OutOfDomain, Samples};
use crate::base::error::Result;
use crate::base::yaml::Text;
use crate::card::layout::Kind;
use crate::stats::workspace::{
    self, Channel, Config, Effect, Measurement, Observation, ParameterSettings, Workspace,
};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct ModelSummary {
    /// The regions in workspace.json.
    pub regions: Vec<String>,
    /// Regions and bins in which a signal yield, or a variation of it, was raised to zero.
    pub clipped_bins: Vec<(String, usize)>,
}

/// `None` without yields or backgrounds.
pub(super) fn model(prediction: &Prediction) -> Result<Option<(Workspace, ModelSummary)>> {
    let (tallied, card) = (prediction.tallied, &prediction.tallied.card);
    let has_background = |name: &&Text| !card.regions[*name].background.is_empty();
    let regions: Vec<&Text> = match card.likelihood.exclusive.first() {
        Some(group) => group.iter().filter(has_background).collect(),
        None => card.regions.keys().filter(has_background).take(1).collect(),
    };
    let Some(produced) = prediction.produced().filter(|_| !regions.is_empty()) else { return Ok(None) };
    let (mut samples, mut channels, mut observations) = (Samples::default(), Vec::new(), Vec::new());
    for &name in &regions {
        let (region, bins) = (&card.regions[name], prediction.layout.get(Kind::Region, name)?.bins.clone());
        let fate = match (tallied.settings.extrapolate, region.control) {
            (true, _) => OutOfDomain::Trusted,
            (_, true) => OutOfDomain::Doubted,
            _ => OutOfDomain::Dropped,
        };
        let mut signal =
            samples.simulated("signal", name, &prediction.signal.shares[bins], produced, fate, tallied);
        signal.modifiers.insert(0, Effect::Normfactor(None).named("mu"));
        let backgrounds = region
            .background
            .iter()
            .flat_map(|(sample, background)| samples.published(sample, name, background));
        channels.push(Channel {
            name: name.value.clone(),
            samples: [signal].into_iter().chain(backgrounds).collect(),
        });
        observations.push(Observation {
            name: name.value.clone(),
            data: region.observed.iter().flat_map(|counts| counts.to_vec()).collect(),
        });
    }
    samples.parameters.insert(0, ParameterSettings::bounded("mu", vec![[0.0, 10.0]]));
    let measurement = Measurement {
        name: card.name.clone(),
        config: Config { poi: "mu".into(), parameters: samples.parameters },
    };
    let workspace = Workspace {
        channels,
        observations,
        measurements: vec![measurement],
        version: workspace::VERSION.into(),
    };
    let regions = regions.iter().map(|name| name.value.clone()).collect();
    Ok(Some((workspace, ModelSummary { regions, clipped_bins: samples.clipped })))
}
