//! Compares a bundle with what the publisher's own framework made of the same objects.

use ndarray::{Array2, Array3, Axis};
use statrs::statistics::Statistics;

use super::classes;
use super::ensemble::Ensemble;
use super::questions::{Above, AtLatents, InFold, Question, Request};
use crate::base::error::{Result, bail};
use crate::base::{limits, normal};
use crate::surrogate::bundle::manifest::Manifest;
use crate::surrogate::bundle::test_vectors::PublisherVector;

/// A plain network may miss by this share of its output's spread, and by that share of its size.
const VALUE_TOLERANCE: [f64; 2] = [2e-3, 1e-5];
const PROBABILITY_TOLERANCE: f64 = 1e-3;
/// A flow's solver may miss by 0.003, and the publisher's is not exact either.
const FLOW_TOLERANCE: f64 = 5e-3;

/// By member and output, or in one row for the members' mean.
pub(super) type Response = Vec<Vec<f64>>;

pub(super) struct Comparison<'a> {
    pub ensemble: &'a Ensemble,
    pub vectors: &'a [PublisherVector],
    /// By vector, the columns that its inputs are computed from, and those inputs.
    pub columns: Vec<Vec<f64>>,
    pub inputs: Vec<Vec<f64>>,
    /// By output.
    tolerances: Vec<f64>,
}

fn fits(vector: &PublisherVector, ensemble: &Ensemble) -> bool {
    let (bundle, manifest) = (&ensemble.bundle, &ensemble.bundle.manifest);
    let jet_columns = bundle.encoding.as_ref().map(|encoding| encoding.jet_columns.len());
    bundle.attributes().iter().all(|name| vector.attributes.contains_key(name))
        && vector.jet.as_ref().map(|jet| jet.attributes.len()) == jet_columns
        && vector.fold < manifest.fold_count()
        && vector.at.len() == if manifest.is_plain() { 0 } else { manifest.outputs.len() }
        && [1, manifest.member_count()].contains(&vector.expected.len())
        && vector.expected.iter().all(|row| row.len() == manifest.outputs.len())
}

impl<'a> Comparison<'a> {
    pub fn new(ensemble: &'a Ensemble, vectors: &'a [PublisherVector]) -> Result<Self> {
        let (bundle, manifest, mut columns) = (&ensemble.bundle, &ensemble.bundle.manifest, Vec::new());
        if vectors.len() > limits::TEST_VECTORS || !vectors.iter().all(|vector| fits(vector, ensemble)) {
            bail!("the inputs or outputs are not those of the publisher's test vectors"; "pack the bundle anew, with --vectors");
        }
        for vector in vectors {
            let row = columns
                .push_mut(Vec::from_iter(bundle.attributes().iter().map(|name| vector.attributes[name])));
            if let Some((encoder, jet)) = ensemble.encoder.as_ref().zip(vector.jet.as_ref()) {
                row.extend(encoder.encode(jet)?);
            }
        }
        let inputs = columns.iter().map(|row| bundle.input_values(row)).collect::<Result<_>>()?;
        let tolerance = |output: usize| {
            let expected = || vectors.iter().flat_map(|vector| &vector.expected).map(move |row| row[output]);
            if manifest.is_plain() {
                let [of_spread, of_size] = VALUE_TOLERANCE;
                (of_spread * expected().population_std_dev() + of_size * expected().abs_max())
                    .max(f64::MIN_POSITIVE)
            } else if manifest.is_flow() && output < manifest.continuous().len() {
                FLOW_TOLERANCE
            } else {
                PROBABILITY_TOLERANCE
            }
        };
        Ok(Self {
            ensemble,
            vectors,
            columns,
            inputs,
            tolerances: (0..manifest.outputs.len()).map(tolerance).collect(),
        })
    }

    pub fn manifest(&self) -> &'a Manifest {
        &self.ensemble.bundle.manifest
    }

    fn values(&self, inputs: &[Vec<f64>]) -> Result<Vec<Response>> {
        let requests = inputs
            .iter()
            .zip(self.vectors)
            .map(|(inputs, vector)| Request { inputs, question: InFold(vector.fold) });
        let replies = InFold::reply(self.ensemble, &Vec::from_iter(requests))?.into_iter();
        replies.map(|values| Ok(values?.0.outer_iter().map(|row| row.to_vec()).collect())).collect()
    }

    /// What an unmatched object lacks has a probability of zero.
    fn probabilities(&self, inputs: &[Vec<f64>], is_reversed: bool) -> Result<Vec<Response>> {
        let (manifest, first_discrete) = (self.manifest(), self.manifest().continuous().len());
        let rows = Vec::from_iter(
            inputs
                .iter()
                .zip(self.vectors)
                .map(|(inputs, vector)| [inputs, &vector.at[first_discrete..]].concat()),
        );
        let requests = rows.iter().zip(self.vectors).map(|(inputs, vector)| {
            let points = usize::from(first_discrete > 0 && manifest.is_matched(&vector.at[first_discrete..]));
            let encoded =
                |(_, output): (usize, usize)| manifest.outputs[output].encode(vector.at[output]) as f32;
            Request { inputs, question: Above(Array2::from_shape_fn((points, first_discrete), encoded)) }
        });
        let latents: Vec<Result<Array3<f32>>> = if is_reversed {
            let requests = requests
                .map(|Request { inputs, question }| Request { inputs, question: AtLatents(question.0) });
            AtLatents::reply(self.ensemble, &Vec::from_iter(requests))?
                .into_iter()
                .map(|ends| Ok(ends?.0))
                .collect()
        } else {
            Above::reply(self.ensemble, &Vec::from_iter(requests))?
                .into_iter()
                .map(|ends| Ok(ends?.0))
                .collect()
        };
        let joint =
            self.ensemble.class_probabilities(&Vec::from_iter(inputs.iter().map(Vec::as_slice)), None)?;
        let mut responses = Vec::new();
        for ((latents, joint), vector) in latents.into_iter().zip(joint.axis_iter(Axis(1))).zip(self.vectors)
        {
            let (latents, class) = (latents?, &vector.at[first_discrete..]);
            let probability = |member: usize, output: usize| match output.checked_sub(first_discrete) {
                Some(position) if position == 0 || manifest.is_matched(class) => {
                    let chances = classes::conditional(
                        &joint.row(member).to_vec(),
                        manifest.discrete(),
                        &class[..position],
                    );
                    manifest.outputs[output].position_of(class[position]).map_or(0.0, |value| chances[value])
                }
                _ => latents.get((member, 0, output)).map_or(0.0, |&latent| normal::above(latent.into())),
            };
            let of_member =
                |member| (0..manifest.outputs.len()).map(|output| probability(member, output)).collect();
            responses.push((0..manifest.member_count()).map(of_member).collect());
        }
        Ok(responses)
    }

    /// What the bundle makes of the first vectors, if these are their inputs.
    pub fn responses(&self, inputs: &[Vec<f64>]) -> Result<Vec<Response>> {
        let responses =
            if self.manifest().is_plain() { self.values(inputs) } else { self.probabilities(inputs, false) };
        Ok(self.averaged(responses?))
    }

    /// Likewise, if a flow's time ran the other way.
    pub fn reversed_responses(&self) -> Result<Vec<Response>> {
        Ok(self.averaged(self.probabilities(&self.inputs, true)?))
    }

    /// Where the publisher gives only the members' mean.
    fn averaged(&self, mut responses: Vec<Response>) -> Vec<Response> {
        for (response, vector) in responses.iter_mut().zip(self.vectors) {
            if vector.expected.len() == 1 {
                *response = vec![
                    (0..response[0].len())
                        .map(|output| response.iter().map(|row| row[output]).mean())
                        .collect(),
                ];
            }
        }
        responses
    }

    /// Each value that was found for `output`, beside the publisher's.
    pub fn pairs(&self, found: &[Response], output: usize) -> Vec<(f64, f64)> {
        let expected = self.vectors.iter().flat_map(|vector| &vector.expected);
        found
            .iter()
            .flatten()
            .zip(expected)
            .map(|(found, expected)| (found[output], expected[output]))
            .collect()
    }

    /// In units of the tolerance.
    pub fn miss(&self, output: usize, (found, expected): (f64, f64)) -> f64 {
        ((found - expected).abs() / self.tolerances[output]).min(f64::MAX)
    }

    /// By vector, the worst of its members and outputs.
    pub fn misses(&self, found: &[Response]) -> Vec<f64> {
        let worst = |(found, vector): (&Response, &PublisherVector)| {
            let rows = found.iter().zip(&vector.expected);
            let values = rows.flat_map(|(found, expected)| {
                found.iter().copied().zip(expected.iter().copied()).enumerate()
            });
            values.map(|(output, pair)| self.miss(output, pair)).fold(0.0, f64::max)
        };
        found.iter().zip(self.vectors).map(worst).collect()
    }

    /// In the outputs' own units, or as a probability.
    pub fn largest_miss(&self, found: &[Response]) -> f64 {
        let pairs = (0..self.tolerances.len()).flat_map(|output| self.pairs(found, output));
        pairs.map(|(found, expected)| (found - expected).abs()).fold(0.0, f64::max)
    }

    /// `None` if every value is within its tolerance.
    pub fn complaint(&self, found: &[Response]) -> Option<String> {
        let missed = self.misses(found).into_iter().filter(|&miss| miss > 1.0).count();
        (0..self.tolerances.len()).find_map(|output| {
            let pairs = self.pairs(found, output);
            let position = pairs.iter().position(|&pair| self.miss(output, pair) > 1.0)?;
            Some(format!(
                "{} misses {missed} of the publisher's {} test vectors: in number {}, `{}` gives {:.6} in place of {:.6}",
                self.manifest().name,
                found.len(),
                1 + position / found[0].len(),
                self.manifest().outputs[output].name,
                pairs[position].0,
                pairs[position].1
            ))
        })
    }
}
