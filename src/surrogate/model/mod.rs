//! A bundle of any kind, ready to run. Requests go in together, and an answer to each comes out.

mod classes;
mod diagnosis;
pub(super) mod draw_steps;
mod ensemble;
pub(super) mod guard;
mod mixture;
mod probabilities;
pub(crate) mod publisher;
pub(crate) mod questions;
pub(super) mod self_test;

use std::path::PathBuf;
use std::sync::Arc;

use self::ensemble::Ensemble;
use self::publisher::Comparison;
use self::questions::{Above, Question, Request};
use super::bundle::Bundle;
use super::bundle::particles::ListedJet;
use super::bundle::test_vectors::PublisherVector;
use super::domain::flag::Flag;
use super::engine::choice::EngineChoice;
use super::engine::encoder::Encoder;
use crate::base::error::{Error, Result};
use crate::physics::attribute::Attribute;
use crate::physics::record::Record;
use crate::physics::stable::Constituents;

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
#[derive(Clone)]
pub(crate) struct Inputs {
    /// One for each of the manifest's inputs, once there is nothing `unencoded`. Then the discrete outputs that are settled.
    pub values: Vec<f64>,
    pub unencoded: Option<ListedJet>,
}

impl Inputs {
    /// `row` has the jet's `attributes` as the event gives them. Its `particles`, at the bundle's convention of what is
    /// stable, correct those. It also gives whether they could not be brought to that convention.
    pub fn of_jet(
        bundle: &Bundle,
        attributes: &[Attribute],
        mut row: Vec<f64>,
        particles: Option<(&Record, Constituents)>,
    ) -> Result<(Self, bool)> {
        let mut is_off_convention = false;
        if let Some((record, constituents)) = particles {
            for (value, &attribute) in row.iter_mut().zip(attributes) {
                if let Some(count) = constituents.attribute(record, attribute) {
                    (*value, is_off_convention) = (count, constituents.obstacle.is_some());
                }
            }
            if let Some(encoding) = &bundle.encoding {
                let particles = constituents.list(record, encoding.reads_vertices);
                let particles =
                    particles.map_err(|error| error.during(format!("for {}", bundle.manifest.name)))?;
                return Ok((
                    Self { values: Vec::new(), unencoded: Some(ListedJet { attributes: row, particles }) },
                    false,
                ));
            }
        }
        Ok((Self { values: bundle.input_values(&row)?, unencoded: None }, is_off_convention))
    }
}

impl Model {
    /// It also runs the bundle's test vectors. `data` are folders for files that the bundle only names.
    pub fn open(bundle: Arc<Bundle>, choice: EngineChoice, data: &[PathBuf]) -> Result<Self> {
        let model = Self(Ensemble::open(bundle, choice, data)?);
        model.test_vector_deviation()?;
        model.publisher_deviation()?;
        Ok(model)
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
        self.0.describe()
    }

    pub fn test_vector_deviation(&self) -> Result<f64> {
        self_test::deviation(&self.0)
    }

    /// The number of the publisher's test vectors, and by how much they are missed. `None` if there are none.
    pub fn publisher_deviation(&self) -> Result<Option<(usize, f64)>> {
        let vectors = self.bundle().publisher_vectors();
        if vectors.is_empty() {
            return Ok(None);
        }
        let deviation = self
            .compare_with_publisher(vectors)
            .map_err(|error| error.at(&self.bundle().manifest.name.place))?;
        Ok(Some((vectors.len(), deviation)))
    }

    /// The largest miss, or an error that names the likely cause if it is too large.
    pub fn compare_with_publisher(&self, vectors: &[PublisherVector]) -> Result<f64> {
        let comparison = Comparison::new(&self.0, vectors)?;
        let found = comparison.responses(&comparison.inputs)?;
        match comparison.complaint(&found) {
            None => Ok(comparison.largest_miss(&found)),
            Some(complaint) => Err(Error::new(complaint).help(diagnosis::likely_cause(&comparison, &found))),
        }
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
            inputs.values.splice(..0, self.bundle().input_values(&[jet.attributes, encoded].concat())?);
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

    /// For each jet, its flag and each member's probability that `output` exists and is above `threshold`.
    pub fn probabilities_above(
        &self,
        jets: &[Vec<f64>],
        output: usize,
        threshold: f64,
    ) -> Result<Vec<(Vec<f64>, Option<Flag>)>> {
        Ok(probabilities::above(&self.0, jets, output, threshold)?
            .into_iter()
            .zip(self.flags(jets)?)
            .collect())
    }
}
