//! A bundle of any kind, ready to run. Requests go in together, and an answer to each comes out.

mod ensemble;
pub(super) mod guard;
pub(crate) mod questions;
pub(super) mod self_test;

use std::path::PathBuf;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use self::ensemble::Ensemble;
use self::questions::{Above, AtLatents, Question, Request};
use super::bundle::Bundle;
use super::bundle::particles::ListedJet;
use super::domain::flag::Flag;
use super::engine::choice::EngineChoice;
use super::engine::encoder::Encoder;
use crate::base::error::{Result, bail};
use crate::base::normal;

/// For a probability of a flow with several outputs, which has no exact one.
const PROBABILITY_DRAWS: usize = 240;
/// The jets whose draws for that are in memory at once.
const DRAWN_JETS: usize = 128;

pub(crate) struct Model(pub(crate) Ensemble);

pub(crate) struct Answer<R> {
    /// An error if the model has no finite reply for these inputs.
    pub reply: Result<R>,
    /// `None` if they are in its domain.
    pub flag: Option<Flag>,
    /// Among the manifest's `jet_kinds`.
    pub kind: Option<usize>,
}

/// What a model is told of one object.
pub(crate) struct Inputs {
    /// One for each of the manifest's inputs, once there is nothing `unencoded`.
    pub values: Vec<f64>,
    pub unencoded: Option<ListedJet>,
}

impl Model {
    /// It also runs the bundle's test vectors. `data` are folders for files that the bundle only names.
    pub fn open(bundle: Arc<Bundle>, choice: EngineChoice, data: &[PathBuf]) -> Result<Self> {
        let model = Self(Ensemble::open(bundle, choice, data)?);
        model.test_vector_deviation()?;
        Ok(model)
    }

    pub fn open_flow(bundle: Arc<Bundle>, choice: EngineChoice) -> Result<Self> {
        if !bundle.manifest.is_flow() {
            bail!("{} is a plain network, and has no probabilities", bundle.manifest.name; "use it in a card");
        }
        Self::open(bundle, choice, &[])
    }

    /// Makes a flow's replies have all its variants, and not only its members.
    pub fn varying_nuisances(mut self) -> Self {
        for (input, _, nuisance) in self.0.bundle.manifest.nuisances() {
            self.0.shifts.extend([(input, nuisance.up), (input, nuisance.down)]);
        }
        self
    }

    pub fn bundle(&self) -> &Bundle {
        &self.0.bundle
    }

    pub fn members(&self) -> usize {
        self.bundle().manifest.member_count()
    }

    pub fn engine(&self) -> String {
        self.0.engine.describe()
    }

    pub fn test_vector_deviation(&self) -> Result<f64> {
        self_test::deviation(&self.0)
    }

    /// The one way to ask a model anything.
    pub fn answer<Q: Question>(&self, requests: &[Request<Q>]) -> Result<Vec<Answer<Q::Reply>>> {
        let replies = Q::reply(&self.0, requests)?;
        let flags = guard::flags(&self.0, &Vec::from_iter(requests.iter().map(|request| request.inputs)))?;
        let kinds = requests.iter().map(|request| self.bundle().jet_kinds.kind(request.inputs));
        Ok(replies
            .into_iter()
            .zip(flags)
            .zip(kinds)
            .map(|((reply, flag), kind)| Answer { reply, flag, kind })
            .collect())
    }

    pub fn encoder(&self) -> Option<&Encoder> {
        self.0.encoder.as_ref()
    }

    /// Turns a jet's particles into the flow's inputs, unless that has been done.
    pub fn encode(&self, inputs: &mut Inputs) -> Result<()> {
        if let (Some(jet), Some(encoder)) = (inputs.unencoded.take(), self.encoder()) {
            let encoded = encoder.encode(&jet)?;
            inputs.values = self.bundle().input_values(&[jet.attributes, encoded].concat())?;
        }
        Ok(())
    }

    /// Asks a question about each of `jets`.
    pub fn ask<'a, Q: Question>(
        &self,
        jets: impl IntoIterator<Item = &'a Vec<f64>>,
        mut question: impl FnMut(&[f64]) -> Q,
    ) -> Result<Vec<Answer<Q::Reply>>> {
        self.answer(&Vec::from_iter(
            jets.into_iter().map(|inputs| Request { inputs, question: question(inputs) }),
        ))
    }

    pub fn flags<'a>(&self, jets: impl IntoIterator<Item = &'a Vec<f64>>) -> Result<Vec<Option<Flag>>> {
        Ok(self.ask(jets, |_| Above::thresholds(&[]))?.into_iter().map(|answer| answer.flag).collect())
    }

    /// For each jet, its flag and each member's probability that `output` is above `threshold`.
    pub fn probabilities_above(
        &self,
        jets: &[Vec<f64>],
        output: usize,
        threshold: f64,
    ) -> Result<Vec<(Vec<f64>, Option<Flag>)>> {
        let (manifest, members) = (&self.bundle().manifest, || 0..self.members());
        let (encoded, mut found) = (manifest.outputs[output].encode(threshold), Vec::new());
        if encoded.abs() > 1e30 {
            found.extend(
                self.flags(jets)?
                    .into_iter()
                    .map(|flag| (vec![normal::above(encoded); self.members()], flag)),
            );
        } else if manifest.has_exact_probabilities() {
            for Answer { reply, flag, .. } in self.ask(jets, |_| Above::thresholds(&[encoded]))? {
                let probabilities = reply?;
                found.push((members().map(|member| probabilities.above(member, 0)).collect(), flag));
            }
        } else {
            let draw = |inputs: &[f64]| {
                let key = Sha256::digest(Vec::from_iter(inputs.iter().flat_map(|value| value.to_le_bytes())));
                AtLatents::stratified(PROBABILITY_DRAWS, manifest.outputs.len(), key.into())
            };
            for jets in jets.chunks(DRAWN_JETS) {
                for Answer { reply, flag, .. } in self.ask(jets, draw)? {
                    let draws = reply?;
                    found.push((
                        members().map(|member| draws.share_above(member, output, encoded)).collect(),
                        flag,
                    ));
                }
            }
        }
        Ok(found)
    }
}
