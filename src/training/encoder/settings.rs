//! The key `train_encoder` of a training's configuration.

use serde::{Deserialize, Serialize};

use crate::base::error::{Place, Result, bail};
use crate::base::shorthand::Either;
use crate::base::yaml::{Located, Named, Text};
use crate::network::deep_set_file;
use crate::network::matrix::ROW_MULTIPLE;
use crate::surrogate::bundle::particles::{EncoderFile, ParticleList};
use crate::training::bounds::{check_bounds, count, positive};

pub(in crate::training) const FILE_NAME: &str = "encoder.onnx";

/// An encoder that tagcast trains. It takes all features of the list.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct EncoderSettings {
    /// What it learns to predict, by name: an expression on the tables' columns. These are its outputs.
    /// A table that lacks a target's columns teaches only the others.
    pub targets: Named<Located<Either<String, EncoderTarget>>>,
    /// The numbers in each particle's state; a multiple of 32.
    pub width: usize,
    /// One for each round, in which a particle looks at its neighbours within about this ΔR.
    pub radii: Vec<f32>,
    pub steps: u64,
    pub batch: usize,
    /// The first learning rate; it falls to zero along a cosine.
    pub rate: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct EncoderTarget {
    pub expression: String,
    /// Of its squared error, measured in its own standard deviations. It is 1 in the short form.
    pub weight: f64,
}

impl Default for EncoderSettings {
    fn default() -> Self {
        Self {
            targets: Named::new(),
            width: 64,
            radii: vec![0.08, 0.25],
            steps: 10_000,
            batch: 256,
            rate: 0.005,
        }
    }
}

impl EncoderSettings {
    /// Each one's expression and weight.
    pub fn targets(&self) -> impl Iterator<Item = (Text, f64)> {
        self.targets.values().map(|written| {
            let (value, weight) = match &written.value {
                Either::Short(expression) => (expression.clone(), 1.0),
                Either::Long(target) => (target.expression.clone(), target.weight),
            };
            (Located { value, place: written.place.clone() }, weight)
        })
    }

    pub fn check(&self, place: &Place, list: &ParticleList) -> Result<()> {
        if self.targets.is_empty() || list.features.is_empty() {
            bail!(at place, "the encoder has no `targets`, or the particles have no `features`";
                "give at least one of each; the log-odds of the tagger's score is the usual target");
        }
        if !self.width.is_multiple_of(ROW_MULTIPLE) {
            bail!(at place, "`width` is {}", self.width; "give a multiple of {ROW_MULTIPLE}");
        }
        let sizes = [
            count("width", self.width, ROW_MULTIPLE, 512),
            count("the number of radii", self.radii.len(), 0, 8),
            ("steps", self.steps as f64, 1.0..=1e9),
            count("batch", self.batch, 1, 1 << 20),
            positive("rate", Some(self.rate)),
        ];
        let radii = self.radii.iter().map(|&radius| ("radii", radius.into(), 0.001..=10.0));
        let weights = self.targets().map(|(_, weight)| positive("weight", Some(weight)));
        check_bounds(place, sizes.into_iter().chain(radii).chain(weights))
    }

    /// As the bundle will describe it.
    pub fn describe(&self, list: &ParticleList) -> EncoderFile {
        let text = |name: &str| Text::from(name.to_owned());
        let columns = [
            list.features.keys().cloned().collect(),
            vec![text("d_eta"), text("d_phi")],
            vec![text("share")],
        ];
        EncoderFile {
            file: text(FILE_NAME),
            tensors: deep_set_file::INPUTS.map(text).into_iter().zip(columns).collect(),
            axes: Default::default(),
            pad_to: None,
            jet_tensors: Default::default(),
            output: None,
            outputs: self.targets.keys().cloned().collect(),
        }
    }
}
