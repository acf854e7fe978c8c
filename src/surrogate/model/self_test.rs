//! Runs a bundle's test vectors, which guards against a faulty engine or an edited manifest.

use ndarray::{Array2, Axis};

use super::draw_steps;
use super::ensemble::Ensemble;
use super::questions::{AtLatents, InFold, Question, Request};
use crate::base::error::{Result, bail};
use crate::base::limits::TEST_VECTORS;
use crate::surrogate::bundle::test_vectors::{ListVector, TestVector, TestVectors};
use crate::surrogate::bundle::variables::Transform;

/// In units of an output's scale. Engines differ by about 1e-5, from rounding in single precision.
const TOLERANCE: f64 = 1e-3;

/// The vectors, with the `inputs`, `outputs` and `probabilities` that the ensemble gives.
pub(crate) fn answered(ensemble: &Ensemble, vectors: &[TestVector]) -> Result<Vec<TestVector>> {
    let (bundle, manifest, mut jets) = (&ensemble.bundle, &ensemble.bundle.manifest, Vec::new());
    for vector in vectors {
        let row: Option<Vec<f64>> =
            bundle.inputs.columns.iter().map(|name| vector.jet.get(name).copied()).collect();
        let inputs = match row {
            Some(row) => bundle.input_values(&row)?,
            None if vector.jet.is_empty() => vector.inputs.clone(),
            None => Vec::new(),
        };
        if inputs.len() != manifest.inputs.len()
            || vector.latent.len() != manifest.continuous().len()
            || vector.class.len() != manifest.discrete().len()
        {
            bail!(at manifest.inputs.place, "the inputs or outputs are not those of the test vectors";
                "pack the bundle anew");
        }
        jets.push([&inputs[..], &vector.class].concat());
    }

    let mut found = vec![Vec::new(); vectors.len()];
    if !manifest.is_plain() {
        let requests = jets.iter().zip(vectors).map(|(inputs, vector)| {
            let point =
                Array2::from_shape_fn((1, vector.latent.len()), |(_, output)| vector.latent[output] as f32);
            Request { inputs, question: AtLatents(point) }
        });
        for (draws, members) in
            AtLatents::reply(ensemble, &Vec::from_iter(requests))?.into_iter().zip(&mut found)
        {
            for point in draws?.0.outer_iter().take(manifest.member_count()) {
                members.push(
                    manifest.outputs.iter().zip(point).map(|(output, &x)| output.decode(x.into())).collect(),
                );
            }
        }
    } else {
        for fold in 0..manifest.fold_count() {
            let requests =
                Vec::from_iter(jets.iter().map(|inputs| Request { inputs, question: InFold(fold) }));
            for (values, members) in InFold::reply(ensemble, &requests)?.into_iter().zip(&mut found) {
                members.extend(values?.0.outer_iter().map(|outputs| outputs.to_vec()));
            }
        }
    }
    let joint = ensemble.class_probabilities(&Vec::from_iter(jets.iter().map(Vec::as_slice)), None)?;
    let answered = vectors.iter().zip(&jets).zip(found).zip(joint.axis_iter(Axis(1))).map(
        |(((vector, row), outputs), joint)| {
            let inputs = row[..manifest.inputs.len()].to_vec();
            let probabilities =
                joint.outer_iter().map(|row| row.to_vec()).filter(|row| !row.is_empty()).collect();
            TestVector { inputs, outputs, probabilities, ..vector.clone() }
        },
    );
    Ok(answered.collect())
}

/// Relative to the size of each of the encoder's outputs, or to one if that is less.
fn encoder_deviation(ensemble: &Ensemble, vectors: &[ListVector]) -> Result<f64> {
    let Some(encoder) = &ensemble.encoder else { return Ok(0.0) };
    let (attributes, outputs) = (encoder.encoding.jet_columns.len(), encoder.encoding.outputs().count());
    let fits =
        |vector: &ListVector| vector.jet.attributes.len() == attributes && vector.encoded.len() == outputs;
    if !(1..=TEST_VECTORS).contains(&vectors.len()) || !vectors.iter().all(fits) {
        return Ok(f64::INFINITY);
    }
    let mut worst: f64 = 0.0;
    for vector in vectors {
        for (found, stored) in encoder.encode(&vector.jet)?.into_iter().zip(&vector.encoded) {
            worst = worst.max((found - stored).abs() / stored.abs().max(1.0));
        }
    }
    Ok(worst)
}

/// The largest deviation from the test vectors, or an error if it is too large.
pub(crate) fn deviation(ensemble: &Ensemble) -> Result<f64> {
    let manifest = &ensemble.bundle.manifest;
    let Some(TestVectors { vectors, lists, .. }) = &ensemble.bundle.test_vectors else { return Ok(0.0) };
    let mut worst = if (1..=TEST_VECTORS).contains(&vectors.len()) {
        encoder_deviation(ensemble, lists)?
    } else {
        f64::INFINITY
    };
    let answerable = answered(ensemble, &vectors[..vectors.len().min(TEST_VECTORS)])?;
    for (found, vector) in answerable.iter().zip(vectors) {
        let chances = [found, vector].map(|vector| vector.probabilities.concat());
        let (found, stored) = (found.outputs.concat(), vector.outputs.concat());
        if found.len() != stored.len() || chances[0].len() != chances[1].len() {
            worst = f64::INFINITY;
        }
        for (found, stored) in chances[0].iter().zip(&chances[1]) {
            worst = worst.max((found - stored).abs().min(f64::MAX));
        }
        for ((found, stored), output) in
            found.into_iter().zip(stored).zip(manifest.continuous().iter().cycle())
        {
            // Scores this close to one have no digits left for their log-odds.
            let saturated = output.transform == Transform::Logit && found.min(stored) > 1.0 - 1e-11;
            if found != stored && !saturated {
                // A plain network may give large numbers with no scale, which round as such.
                let size = if manifest.is_plain() {
                    (0.01 * output.encode(stored).abs()).clamp(1.0, f64::MAX)
                } else {
                    1.0
                };
                let deviation = (output.encode(found) - output.encode(stored)).abs() / size;
                worst = worst.max(if deviation.is_nan() { f64::INFINITY } else { deviation });
            }
        }
    }
    if worst > TOLERANCE {
        bail!(at manifest.name.place, "{} misses the test vectors of {} by {worst:.1e}",
            ensemble.describe(), manifest.name;
            "if the manifest was edited, pack the bundle anew; otherwise try the other --engine");
    }
    draw_steps::check(ensemble, &answerable)?;
    Ok(worst)
}
