//! A surrogate, for frameworks that make their own jets.

use std::fmt;
use std::path::Path;

use ndarray::ArrayView1;
use sha2::{Digest, Sha256};

use super::error::{Error, public};
use crate::base::error::{self, bail};
use crate::base::folder::Found;
use crate::base::limits;
use crate::surrogate::bundle::Bundle;
use crate::surrogate::engine::choice::EngineChoice;
use crate::surrogate::model::Model;
use crate::surrogate::model::questions::{AtLatents, Request};

/// A bundle's ensemble of flows, ready to run on the CPU. Threads may share it.
///
/// A jet is a slice with a value for each of [`attributes`](Self::attributes), with energies in GeV. It must have
/// been clustered as [`jet_definition`](Self::jet_definition) says, which nothing here can check.
///
/// ```
/// let surrogate = tagcast::Surrogate::open("particlenet-top")?;
/// let top_jet = |attribute: &&str| match *attribute {
///     "pt" => 800.0,
///     "eta" => 0.5,
///     "mass" => 185.0,
///     "sd_mass" => 175.0,
///     "n_const" => 75.0,
///     "n_charged" => 36.0,
///     "tau1" => 0.25,
///     "tau2" => 0.12,
///     "tau3" => 0.05,
///     "tau4" => 0.04,
///     "n_b" | "n_c" => 1.0,
///     "label" => 6.0,
///     _ => 0.0,
/// };
/// let jet = Vec::from_iter(surrogate.attributes().iter().map(top_jet));
///
/// let tagged = &surrogate.probabilities(&[&jet], "top_score", 0.9)?[0];
/// assert!(tagged.in_domain && tagged.mean() > 0.8);
///
/// // The share of draws that pass the cut is that probability.
/// let draws = &surrogate.draws(&jet, 1000, 0)?.members[0];
/// let passing = draws.iter().filter(|outputs| outputs[0] > 0.9).count();
/// assert!((passing as f64 / 1000.0 - tagged.members[0]).abs() < 0.01);
/// # Ok::<(), tagcast::Error>(())
/// ```
pub struct Surrogate(Model);

/// The chance that one jet passes a cut. [`Surrogate`] has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Probability {
    /// By member. Take the members' spread of a summed yield, and not of each jet, as its epistemic uncertainty.
    /// The bundle's non-closure is not in that spread and may be larger; [`Analysis`](super::Analysis) gives both.
    pub members: Vec<f64>,
    /// False if the jet is unlike those in training, so that the numbers cannot be trusted.
    pub in_domain: bool,
}

/// Outputs drawn for one jet. [`Surrogate`] has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Draws {
    /// By member, draw, and position among [`Surrogate::outputs`].
    pub members: Vec<Vec<Vec<f64>>>,
    /// As in [`Probability`].
    pub in_domain: bool,
}

impl Probability {
    /// Over the members.
    pub fn mean(&self) -> f64 {
        self.members.iter().sum::<f64>() / self.members.len() as f64
    }
}

pub(super) fn probabilities_above(
    model: &Model,
    inputs: &[Vec<f64>],
    output: &str,
    threshold: f64,
) -> error::Result<Vec<Probability>> {
    if threshold.is_nan() {
        bail!("the threshold is NaN"; "give a number");
    }
    let chances = model.probabilities_above(inputs, model.bundle().manifest.output(output)?, threshold)?;
    Ok(chances
        .into_iter()
        .map(|(members, flag)| Probability { members, in_domain: flag.is_none() })
        .collect())
}

impl fmt::Debug for Surrogate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Surrogate").field(&self.0.bundle().describe()).finish()
    }
}

impl Surrogate {
    /// Opens a folder, an archive, or a name on `TAGCAST_PATH` or built in, and checks its checksums and test vectors.
    pub fn open(bundle: impl AsRef<Path>) -> Result<Self, Error> {
        let bundle = &bundle.as_ref().to_string_lossy();
        public(|| {
            let bundle = Bundle::find(bundle, &Found::current_folder())?;
            if bundle.encoding.is_some() {
                bail!("{} reads each jet's particles, and a Surrogate takes only attributes", bundle.manifest.name;
                    "in Rust, open it as a ParticleSurrogate or run an Analysis; in Python, call `tagcast.evaluate`");
            }
            bundle.check_is_surrogate()?;
            Model::open(bundle.into(), EngineChoice::default(), &[]).map(Self)
        })
    }

    /// The jet attributes that it reads, in the order in which it takes them.
    pub fn attributes(&self) -> Vec<&str> {
        self.0.bundle().inputs.columns.iter().map(String::as_str).collect()
    }

    /// The number of members in its ensemble.
    pub fn members(&self) -> usize {
        self.0.members()
    }

    /// The names of what it models.
    pub fn outputs(&self) -> Vec<&str> {
        self.0.bundle().manifest.outputs.iter().map(|output| output.name.as_str()).collect()
    }

    /// The jets that it was trained on, as a card would write them.
    pub fn jet_definition(&self) -> String {
        self.0.bundle().manifest.jets.as_ref().map(|jets| jets.value.to_string()).unwrap_or_default()
    }

    fn inputs(&self, jet: &[f64]) -> error::Result<Vec<f64>> {
        if jet.len() != self.attributes().len() || jet.iter().any(|value| !value.is_finite()) {
            bail!("a jet is {jet:?}"; "give a finite value for each of {}", self.attributes().join(", "));
        }
        self.0.bundle().input_values(jet)
    }

    /// For each jet, the chance that `output` is above `threshold`. Many jets at once are faster than one at a time.
    ///
    /// It is exact for a bundle with one output, and otherwise counted from 240 draws.
    pub fn probabilities(
        &self,
        jets: &[impl AsRef<[f64]>],
        output: &str,
        threshold: f64,
    ) -> Result<Vec<Probability>, Error> {
        public(|| {
            let inputs =
                jets.iter().map(|jet| self.inputs(jet.as_ref())).collect::<error::Result<Vec<_>>>()?;
            probabilities_above(&self.0, &inputs, output, threshold)
        })
    }

    /// `count` stratified draws of all outputs together. Members share their random numbers, and jets do not.
    ///
    /// The same jet and seed give the same draws.
    pub fn draws(&self, jet: &[f64], count: usize, seed: u64) -> Result<Draws, Error> {
        public(|| {
            if !(1..=limits::DRAWS).contains(&count) {
                bail!("{count} draws are asked for"; "ask for 1 to {}", limits::DRAWS);
            }
            if let Some(output) = self.0.bundle().manifest.discrete().first() {
                bail!("`{}` is discrete, and only continuous outputs are drawn", output.name; "ask for probabilities");
            }
            let inputs = self.inputs(jet)?;
            let key = jet.iter().fold(Sha256::new_with_prefix(seed.to_le_bytes()), |key, value| {
                key.chain_update(value.to_le_bytes())
            });
            let outputs = &self.0.bundle().manifest.outputs;
            let question = AtLatents::stratified(count, outputs.len(), key.finalize().into());
            let answer = self.0.answer(&[Request { inputs: &inputs, question }])?.remove(0);
            let decoded = |draw: ArrayView1<f32>| {
                outputs.iter().zip(draw).map(|(output, &encoded)| output.decode(encoded.into())).collect()
            };
            let members =
                answer.reply?.0.outer_iter().map(|draws| draws.outer_iter().map(decoded).collect()).collect();
            Ok(Draws { members, in_domain: answer.flag.is_none() })
        })
    }
}
