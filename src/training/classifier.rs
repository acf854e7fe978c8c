//! Trains classifiers: for the discrete outputs, and for the sign of the rows' weights.

use serde_json::json;

use super::checkpoint::{Checkpoints, Pace};
use super::config::{Config, Fit};
use super::dataset::Dataset;
use super::export;
use super::fit::Fitter;
use super::flow::Flow;
use super::perceptron::Perceptron;
use crate::base::error::Result;
use crate::base::files;

pub(super) struct ClassifierTraining {
    /// With the classifier's settings as its `fit`.
    config: Config,
    pub data: Dataset,
    pub network: Perceptron,
}

impl ClassifierTraining {
    pub fn new(config: &Config, data: Dataset) -> Self {
        let (settings, mut config) = (config.classifier_settings(), config.clone());
        // A short fit whose rate falls to zero is at its best near the end, so it is not stopped early.
        config.fit.value = Fit {
            steps: settings.steps,
            batch: settings.batch,
            rate: settings.rate,
            patience: u64::MAX,
            ..Fit::default()
        };
        let network = Perceptron::new(
            [1, settings.layers, settings.width, 0],
            data.conditions.ncols(),
            data.states.ncols(),
        );
        Self { config, data, network }
    }

    /// Each member's weights, from a bootstrap sample if there are several. `key` is the digest of what the rows depend on.
    fn fit(
        &self,
        members: usize,
        [name, key]: [&str; 2],
        checkpoints: &Checkpoints,
        pace: &Pace,
    ) -> Result<Vec<Vec<f32>>> {
        let key = files::sha256_of_value(&json!([key, self.config.classifier_settings(), members > 1]));
        let fitter =
            |number| Fitter::new(&self.config, &self.network, &self.data, number, members > 1).of_classes();
        pace.progress.set_message(format!("fitting the {name}"));
        let fits =
            checkpoints.run([name, &key], members, fitter, pace)?.inspect_err(|_| checkpoints.remove())?;
        Ok(fits.into_iter().map(|fit| fit.best.0).collect())
    }

    /// Each member's ONNX file.
    pub fn members(
        &self,
        count: usize,
        key: &str,
        checkpoints: &Checkpoints,
        pace: &Pace,
    ) -> Result<Vec<Vec<u8>>> {
        let fits = self.fit(count, ["classifier", key], checkpoints, pace)?;
        Ok(fits.iter().map(|weights| export::classifier(&self.network, weights)).collect())
    }

    /// For a classifier of [signs](Dataset::for_signs): weights that are never negative, and give the same distribution.
    ///
    /// A fit to negative weights can gain without end wherever they outweigh the others by chance. So each row gets
    /// the size of its weight, times the mean sign of rows like it (Nachman and Noll, arXiv:2505.03724).
    pub fn positive_weights(&self, key: &str, checkpoints: &Checkpoints, pace: &Pace) -> Result<Vec<f32>> {
        let field = self.network.fold(&self.fit(1, ["signs", key], checkpoints, pace)?[0]);
        let (mut flow, mut weights) = (Flow::new(0), Vec::new());
        for rows in Vec::from_iter(0..self.data.weights.len()).chunks(256) {
            let tile = self.data.tile(rows);
            for (logits, size) in flow.classify(&field, &tile).output.outer_iter().zip(&tile.weights) {
                weights.push(size * ((logits[1] - logits[0]) / 2.0).tanh().max(0.0));
            }
        }
        Ok(weights)
    }
}
