//! The probability that one output is above a threshold, whatever the others are.

use sha2::{Digest, Sha256};

use super::ensemble::Ensemble;
use super::questions::{Above, AtLatents, Question, Request};
use crate::base::error::{Result, bail};
use crate::base::normal;

/// For a probability of a flow with several outputs, which has no exact one.
const PROBABILITY_DRAWS: usize = 240;
/// The jets whose draws for that are in memory at once.
const DRAWN_JETS: usize = 128;

/// By jet and member, for jets whose discrete outputs are all settled.
fn continuous(
    ensemble: &Ensemble,
    jets: &[Vec<f64>],
    output: usize,
    threshold: f64,
) -> Result<Vec<Vec<f64>>> {
    let manifest = &ensemble.bundle.manifest;
    let (encoded, members, mut found) =
        (manifest.outputs[output].encode(threshold), manifest.member_count(), Vec::new());
    if encoded.abs() > 1e30 {
        return Ok(vec![vec![normal::above(encoded); members]; jets.len()]);
    }
    if manifest.has_exact_probabilities() {
        let requests = jets.iter().map(|inputs| Request { inputs, question: Above::thresholds(&[encoded]) });
        for reply in Above::reply(ensemble, &Vec::from_iter(requests))? {
            let probabilities = reply?;
            found.push((0..members).map(|member| probabilities.above(member, 0)).collect());
        }
        return Ok(found);
    }
    for jets in jets.chunks(DRAWN_JETS) {
        let requests = jets.iter().map(|inputs| {
            let key = Sha256::digest(Vec::from_iter(inputs.iter().flat_map(|value| value.to_le_bytes())));
            Request {
                inputs,
                question: AtLatents::stratified(PROBABILITY_DRAWS, manifest.continuous().len(), key.into()),
            }
        });
        for reply in AtLatents::reply(ensemble, &Vec::from_iter(requests))? {
            let draws = reply?;
            found.push((0..members).map(|member| draws.share_above(member, output, encoded)).collect());
        }
    }
    Ok(found)
}

/// By jet and member. An unmatched object is above no threshold on the outputs that it lacks.
pub(super) fn above(
    ensemble: &Ensemble,
    jets: &[Vec<f64>],
    output: usize,
    threshold: f64,
) -> Result<Vec<Vec<f64>>> {
    let manifest = &ensemble.bundle.manifest;
    if manifest.discrete().is_empty() {
        return continuous(ensemble, jets, output, threshold);
    }
    let joint = ensemble.class_probabilities(&Vec::from_iter(jets.iter().map(Vec::as_slice)), None)?;
    if joint.iter().any(|probability| probability.is_nan()) {
        bail!("the classifier of {} gives NaN", manifest.name; "cut away inputs this far from its training");
    }
    let mut found = vec![vec![0.0; manifest.member_count()]; jets.len()];
    for (index, class) in manifest.classes().into_iter().enumerate() {
        let discrete = output.checked_sub(manifest.continuous().len());
        if discrete != Some(0) && !manifest.is_matched(&class) {
            continue;
        }
        let given_class = match discrete {
            Some(position) => {
                vec![vec![f64::from(class[position] > threshold); manifest.member_count()]; jets.len()]
            }
            None => continuous(
                ensemble,
                &Vec::from_iter(jets.iter().map(|jet| [&jet[..], &class].concat())),
                output,
                threshold,
            )?,
        };
        for (jet, member) in ndarray::indices((jets.len(), manifest.member_count())) {
            found[jet][member] += joint[(member, jet, index)] * given_class[jet][member];
        }
    }
    Ok(found)
}
