//! How few steps will do for random draws. They are checked against the full solve.

use ndarray::{Array2, Axis};

use super::ensemble::Ensemble;
use crate::base::error::{Result, bail};
use crate::surrogate::bundle::manifest::Time;
use crate::surrogate::bundle::test_vectors::TestVector;
use crate::surrogate::engine::solver::Steps;

const CHOICES: [usize; 6] = [6, 8, 10, 12, 16, 24];
/// In standard deviations. It is half of the least non-closure that a shipped bundle has on its own processes.
const TOLERANCE: f64 = 0.015;
/// A bundle that is opened is checked on its few test vectors, whose mean is rough.
const ROUGH_TOLERANCE: f64 = 2.0 * TOLERANCE;

/// Draws with `steps`, and goes back with the full solve. It gives the mean distance to where the draws started,
/// in the latent space, for the output where that is largest. The members take turns.
fn miss(ensemble: &Ensemble, jets: &[&[f64]], latents: &[&[f64]], steps: usize) -> Result<f64> {
    let manifest = &ensemble.bundle.manifest;
    let shape = (jets.len(), manifest.continuous().len());
    let carry = |start: &Array2<f32>, direction, steps| -> Result<Array2<f32>> {
        let ends = ensemble.carry(jets, None, start.clone(), direction, steps)?;
        Ok(Array2::from_shape_fn(shape, |(jet, output)| ends[(jet % manifest.member_count(), jet, output)]))
    };
    let start = Array2::from_shape_fn(shape, |(jet, output)| latents[jet][output] as f32);
    let drawn = carry(&start, Time::NormalToData, Steps::Adams(steps))?;
    let distances =
        (carry(&drawn, Time::DataToNormal, Steps::RungeKutta(ensemble.steps))? - start).mapv(f32::abs);
    let means = distances.sum_axis(Axis(0)) / jets.len() as f32;
    // `min` takes a NaN for the largest.
    Ok(means.iter().map(|&mean| f64::from(mean).min(f64::MAX)).fold(0.0, f64::max))
}

fn miss_on(ensemble: &Ensemble, vectors: &[TestVector], steps: usize) -> Result<f64> {
    let jets = Vec::from_iter(vectors.iter().map(|vector| [&vector.inputs[..], &vector.class].concat()));
    let latents = Vec::from_iter(vectors.iter().map(|vector| &vector.latent[..]));
    miss(ensemble, &Vec::from_iter(jets.iter().map(Vec::as_slice)), &latents, steps)
}

/// The fewest that agree, if they save half of the work or more. `vectors` will be the bundle's.
pub(crate) fn choose(
    ensemble: &Ensemble,
    jets: &[Vec<f64>],
    latents: &[Vec<f64>],
    vectors: &[TestVector],
) -> Result<Option<usize>> {
    let [jets, latents] = [jets, latents].map(|rows| Vec::from_iter(rows.iter().map(Vec::as_slice)));
    for steps in CHOICES.into_iter().filter(|&steps| steps <= 2 * ensemble.steps) {
        if miss(ensemble, &jets, &latents, steps)? <= TOLERANCE
            && miss_on(ensemble, vectors, steps)? <= TOLERANCE
        {
            return Ok(Some(steps));
        }
    }
    Ok(None)
}

/// Refuses the manifest's `draw_steps` if they are too few. The `vectors` must suit the bundle.
pub(crate) fn check(ensemble: &Ensemble, vectors: &[TestVector]) -> Result<()> {
    let Some(solver) = &ensemble.bundle.manifest.solver else { return Ok(()) };
    let Some(steps) = solver.draw_steps else { return Ok(()) };
    let miss = miss_on(ensemble, vectors, steps)?;
    if miss > ROUGH_TOLERANCE {
        bail!(at solver.place, "draws with {steps} `draw_steps` miss the full solve by {miss:.2} standard deviations";
            "raise them, or leave them out");
    }
    Ok(())
}
