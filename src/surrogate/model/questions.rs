//! What a model can be asked, and the type of each reply.
//!
//! A flow works on encoded outputs: transformed and standardised, as the manifest says. Its *variants* are its
//! members, and then all of them again at each shift of a nuisance input. A mixture answers as a flow does.

use std::collections::BTreeSet;

use ndarray::{Array2, Array3, ArrayView1, ArrayView2, Axis};
use rand::SeedableRng;

use super::classes;
use super::ensemble::Ensemble;
use crate::base::error::{Result, error};
use crate::base::normal;
use crate::surrogate::bundle::manifest::Time;
use crate::surrogate::engine::solver::Steps;

/// A question about one jet, or one set of a network's inputs.
pub(crate) struct Request<'a, Q> {
    /// After the manifest's come the values of the discrete outputs that are settled. The question is about the
    /// next of those, or about the continuous outputs if there is none.
    pub inputs: &'a [f64],
    pub question: Q,
}

pub(crate) trait Question: Sized {
    type Reply;

    /// Replies to all requests in as few batches as can be. One that has no finite reply does not stop the others.
    fn reply(ensemble: &Ensemble, requests: &[Request<Self>]) -> Result<Vec<Result<Self::Reply>>>;
}

/// Asks for the probability above some thresholds. By threshold and output, encoded.
pub(crate) struct Above(pub Array2<f32>);

/// Where each threshold lies in the standard normal, by variant, threshold and output.
pub(crate) struct Probabilities(pub Array3<f32>);

/// Asks a flow for its outputs at some latent points. By draw and output.
pub(crate) struct AtLatents(pub Array2<f32>);

/// As [`AtLatents`], for points that are only random draws. It takes the bundle's `draw_steps`, if it has some.
pub(crate) struct QuickDraws(pub AtLatents);

/// Encoded outputs, by variant, draw and output.
pub(crate) struct Draws(pub Array3<f32>);

/// Asks a plain network for its outputs, from the members of this fold.
pub(crate) struct InFold(pub usize);

/// By member and output.
pub(crate) struct Values(pub Array2<f64>);

impl Above {
    /// For a discrete output, or a flow with one. Without thresholds, any model answers with the domain flag alone.
    pub fn thresholds(encoded: &[f64]) -> Self {
        Self(Array2::from_shape_fn((encoded.len(), 1), |(threshold, _)| encoded[threshold] as f32))
    }
}

impl Probabilities {
    pub fn latent(&self, variant: usize, threshold: usize) -> f64 {
        self.0[(variant, threshold, 0)].into()
    }

    pub fn above(&self, variant: usize, threshold: usize) -> f64 {
        normal::above(self.latent(variant, threshold))
    }
}

impl AtLatents {
    /// All members get the same points, so that their spread holds little sampling noise.
    pub fn stratified(draws: usize, outputs: usize, key: [u8; 32]) -> Self {
        let mut random = rand_chacha::ChaCha8Rng::from_seed(key);
        let shares = Vec::from_iter((0..outputs).map(|_| normal::stratified(draws, &mut random)));
        Self(Array2::from_shape_fn((draws, outputs), |(draw, output)| {
            normal::quantile(shares[output][draw]) as f32
        }))
    }
}

impl Draws {
    pub fn get(&self, variant: usize, draw: usize, output: usize) -> f64 {
        self.0[(variant, draw, output)].into()
    }

    /// By variant and draw.
    pub fn of_output(&self, output: usize) -> ArrayView2<'_, f32> {
        self.0.index_axis(Axis(2), output)
    }

    pub fn share_above(&self, variant: usize, output: usize, threshold: f64) -> f64 {
        let draws = self.of_output(output).index_axis_move(Axis(0), variant);
        draws.iter().filter(|&&draw| f64::from(draw) > threshold).count() as f64 / draws.len() as f64
    }

    /// The interquartile range of the members' mean, scaled to a normal's σ.
    pub fn width(&self, members: usize, output: usize) -> f64 {
        let mean =
            |draw| (0..members).map(|member| self.get(member, draw, output)).sum::<f64>() / members as f64;
        let mut draws = Vec::from_iter((0..self.0.len_of(Axis(1))).map(mean));
        draws.sort_by(f64::total_cmp);
        let quartile = |share: f64| {
            let position = (share * draws.len() as f64 - 0.5).clamp(0.0, draws.len() as f64 - 1.0);
            let (below, above) = (draws[position as usize], draws[position.ceil() as usize]);
            below + position.fract() * (above - below)
        };
        (quartile(0.75) - quartile(0.25)) / (2.0 * normal::quantile(0.75))
    }
}

/// Carries each jet's points along the flow, and gives where they end, by variant, point and output.
fn carry(
    ensemble: &Ensemble,
    jets: Vec<(&[f64], ArrayView2<f32>)>,
    direction: Time,
    steps: Steps,
) -> Result<Vec<Result<Array3<f32>>>> {
    const SAME_SHAPE: &str = "all have the flow's outputs";
    let (manifest, mut rows, mut start) = (&ensemble.bundle.manifest, Vec::new(), Vec::new());
    for (inputs, points) in &jets {
        rows.extend(std::iter::repeat_n(*inputs, points.nrows()));
        start.extend(points);
    }
    let start = Array2::from_shape_vec((rows.len(), manifest.continuous().len()), start).expect(SAME_SHAPE);
    let mut ends = ensemble.carry(&rows, None, start.clone(), direction, steps)?;
    for &shift in &ensemble.shifts {
        let shifted = ensemble.carry(&rows, Some(shift), start.clone(), direction, steps)?;
        ends.append(Axis(0), shifted.view()).expect(SAME_SHAPE);
    }

    let (mut replies, mut first) = (Vec::new(), 0);
    for (inputs, points) in jets {
        let ends = ends.slice_axis(Axis(1), (first..first + points.nrows()).into()).to_owned();
        first += points.nrows();
        replies.push(if ends.iter().all(|value| value.is_finite()) {
            Ok(ends)
        } else {
            Err(error!("the flow of {} diverges for a jet with the inputs {inputs:?}", manifest.name;
                "cut away jets this far from the training data, or check the bundle with `tagcast surrogate verify`"))
        });
    }
    Ok(replies)
}

fn draws(
    ensemble: &Ensemble,
    jets: Vec<(&[f64], ArrayView2<f32>)>,
    steps: Steps,
) -> Result<Vec<Result<Draws>>> {
    Ok(carry(ensemble, jets, Time::NormalToData, steps)?.into_iter().map(|ends| ends.map(Draws)).collect())
}

/// For each request, where its thresholds on a discrete output lie.
fn discrete_latents(ensemble: &Ensemble, requests: &[&Request<Above>]) -> Result<Vec<Result<Array3<f32>>>> {
    let (manifest, rows) =
        (&ensemble.bundle.manifest, Vec::from_iter(requests.iter().map(|request| request.inputs)));
    let mut joint = ensemble.class_probabilities(&rows, None)?;
    for &shift in &ensemble.shifts {
        let shifted = ensemble.class_probabilities(&rows, Some(shift))?;
        joint.append(Axis(0), shifted.view()).expect("all have the same classes");
    }
    let mut replies = Vec::new();
    for (Request { inputs, question }, variants) in requests.iter().zip(joint.axis_iter(Axis(1))) {
        let settled = &inputs[manifest.inputs.len()..];
        let conditional =
            |joint: ArrayView1<f64>| classes::conditional(&joint.to_vec(), manifest.discrete(), settled);
        let (chances, output) =
            (Vec::from_iter(variants.outer_iter().map(conditional)), &manifest.discrete()[settled.len()]);
        let latents =
            Array3::from_shape_fn((chances.len(), question.0.nrows(), 1), |(variant, threshold, _)| {
                classes::latent_of_threshold(&chances[variant], output, question.0[(threshold, 0)].into())
                    as f32
            });
        replies.push(if latents.iter().any(|latent| latent.is_nan()) {
            Err(error!("the classifier of {} gives NaN for the inputs {inputs:?}", manifest.name;
                "cut away inputs this far from its training"))
        } else {
            Ok(latents)
        });
    }
    Ok(replies)
}

impl Question for Above {
    type Reply = Probabilities;

    fn reply(ensemble: &Ensemble, requests: &[Request<Self>]) -> Result<Vec<Result<Probabilities>>> {
        let manifest = &ensemble.bundle.manifest;
        let is_discrete = |request: &&Request<Self>| {
            !request.question.0.is_empty()
                && request.inputs.len() < manifest.inputs.len() + manifest.discrete().len()
        };
        let (discrete, continuous): (Vec<_>, Vec<_>) = requests.iter().partition(is_discrete);
        let jets = continuous.iter().map(|request| (request.inputs, request.question.0.view())).collect();
        let mut discrete = discrete_latents(ensemble, &discrete)?.into_iter();
        let mut continuous =
            carry(ensemble, jets, Time::DataToNormal, Steps::RungeKutta(ensemble.steps))?.into_iter();
        let in_order = requests
            .iter()
            .filter_map(|request| if is_discrete(&request) { discrete.next() } else { continuous.next() });
        Ok(in_order.map(|ends| ends.map(Probabilities)).collect())
    }
}

impl Question for AtLatents {
    type Reply = Draws;

    fn reply(ensemble: &Ensemble, requests: &[Request<Self>]) -> Result<Vec<Result<Draws>>> {
        let jets = requests.iter().map(|request| (request.inputs, request.question.0.view())).collect();
        draws(ensemble, jets, Steps::RungeKutta(ensemble.steps))
    }
}

impl Question for QuickDraws {
    type Reply = Draws;

    fn reply(ensemble: &Ensemble, requests: &[Request<Self>]) -> Result<Vec<Result<Draws>>> {
        let jets = requests.iter().map(|request| (request.inputs, request.question.0.0.view())).collect();
        let quick = ensemble.bundle.manifest.solver.as_ref().and_then(|solver| solver.draw_steps);
        draws(ensemble, jets, quick.map_or(Steps::RungeKutta(ensemble.steps), Steps::Adams))
    }
}

impl Question for InFold {
    type Reply = Values;

    fn reply(ensemble: &Ensemble, requests: &[Request<Self>]) -> Result<Vec<Result<Values>>> {
        let (manifest, mut replies) = (&ensemble.bundle.manifest, Vec::new());
        for fold in BTreeSet::from_iter(requests.iter().map(|request| request.question.0)) {
            let positions =
                Vec::from_iter((0..requests.len()).filter(|&index| requests[index].question.0 == fold));
            let rows = Vec::from_iter(positions.iter().map(|&index| requests[index].inputs));
            let results = ensemble.values(&rows, fold)?;
            for (position, states) in positions.into_iter().zip(results.axis_iter(Axis(1))) {
                let decoded = |(member, output): (usize, usize)| {
                    manifest.outputs[output].decode(states[(member, output)])
                };
                let reply = match states.iter().find(|state| !state.is_finite()) {
                    None => Ok(Values(Array2::from_shape_fn(states.dim(), decoded))),
                    Some(state) => Err(
                        error!("{} gives {state} for the inputs {:?}", manifest.name, requests[position].inputs;
                            "cut away inputs this far from its training; with a list, check its mask, and cut away empty ones"),
                    ),
                };
                replies.push((position, reply));
            }
        }
        replies.sort_by_key(|(position, _)| *position);
        Ok(replies.into_iter().map(|(_, reply)| reply).collect())
    }
}
