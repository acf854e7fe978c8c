//! Makes a bundle from ONNX files and their description.

pub(crate) mod description;
pub(crate) mod probes;
pub(crate) mod publisher_table;

use std::sync::Arc;

use ndarray::{Array2, Array3};
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use statrs::statistics::Statistics;

use self::probes::Probes;
use super::bundle::Bundle;
use super::bundle::draft::Draft;
use super::bundle::manifest::{Method, Solver};
use super::bundle::readme::readme;
use super::bundle::store::{self, Files};
use super::bundle::test_vectors::{self, ListVector, PublisherVector, TestVector, TestVectors};
use super::domain::density;
use super::engine::choice::EngineChoice;
use super::model::questions::{Above, AtLatents, Request};
use super::model::{Model, draw_steps, guard, self_test};
use crate::base::error::{Error, Result, bail};
use crate::base::yaml::Located;
use crate::base::{files, normal};

const TEST_VECTORS: usize = 12;
/// Of the publisher's, all are checked and this many kept. Every run checks those, and lists are slow.
const KEPT_VECTORS: usize = 100;
const KEPT_LISTS: usize = 12;
const REFERENCE_STEPS: usize = 128;
const STEP_CHOICES: [usize; 10] = [2, 4, 6, 8, 12, 16, 24, 32, 48, 64];
/// What the solver may miss a probability by: absolutely, and relatively down to `SMALLEST`.
const SOLVER_TOLERANCE: [f64; 2] = [0.003, 0.05];
const SMALLEST: f64 = 1e-5;
/// A flow with several outputs is only ever drawn from, so it is held to its mean miss.
const DRAW_TOLERANCE: f64 = 3e-4;

/// A request for each of `points`, with the inputs of the jet at its position.
fn requests<'a, Q>(
    jets: &'a [Vec<f64>],
    points: &[Vec<f64>],
    question: fn(Array2<f32>) -> Q,
) -> Vec<Request<'a, Q>> {
    let row = |point: &[f64]| Array2::from_shape_fn((1, point.len()), |(_, output)| point[output] as f32);
    jets.iter()
        .zip(points)
        .map(|(inputs, point)| Request { inputs, question: question(row(point)) })
        .collect()
}

/// For each request, its latent point by member, with one row and a column for each output.
fn latents_of(model: &Model, requests: &[Request<Above>]) -> Result<Vec<Array3<f32>>> {
    model.answer(requests)?.into_iter().map(|answer| Ok(answer.reply?.0)).collect()
}

/// Sets the fewest steps that keep probabilities within the tolerance of a much finer solve.
fn choose_steps(model: &mut Model, jets: &[Vec<f64>], latents: &[Vec<f64>]) -> Result<()> {
    // Twice as wide as the normal, so that the tails are tried too.
    let widened = |latent: &Vec<f64>| latent.iter().map(|z| (2.0 * z).clamp(-4.5, 4.5)).collect();
    model.0.steps = REFERENCE_STEPS;
    let mut drawn = Vec::new();
    for answer in model.answer(&requests(jets, &Vec::from_iter(latents.iter().map(widened)), AtLatents))? {
        let member = drawn.len() % model.members();
        let draws = answer.reply?;
        drawn.push(
            (0..model.bundle().manifest.continuous().len())
                .map(|output| draws.get(member, 0, output))
                .collect(),
        );
    }
    let thresholds = requests(jets, &drawn, Above);
    let probabilities = |model: &Model| -> Result<Vec<f64>> {
        Ok(latents_of(model, &thresholds)?.iter().flatten().map(|&z| normal::above(z.into())).collect())
    };
    let exact = probabilities(model)?;
    for steps in STEP_CHOICES {
        model.0.steps = steps;
        let Ok(found) = probabilities(model) else { continue };
        let misses = || found.iter().zip(&exact).map(|(found, exact)| (found - exact).abs());
        let is_close = if model.bundle().manifest.has_exact_probabilities() {
            let [absolute, relative] = SOLVER_TOLERANCE;
            misses().zip(&exact).all(|(miss, exact)| miss <= absolute.min(relative * exact.max(SMALLEST)))
        } else {
            misses().sum::<f64>() <= DRAW_TOLERANCE * exact.len() as f64
        };
        if is_close {
            return Ok(());
        }
    }
    model.0.steps = REFERENCE_STEPS;
    Ok(())
}

/// A sound flow carries the real tagger's outputs to a standard normal. One with the wrong direction
/// of time, order of inputs or scaling does not, and would otherwise give wrong yields silently.
fn check_closure(model: &Model, probes: &Probes) -> Result<()> {
    const MIN_JETS: usize = 50;
    let manifest = &model.bundle().manifest;
    let (mut jets, mut points) = (Vec::new(), Vec::new());
    for (inputs, real) in probes.inputs.iter().zip(&probes.outputs) {
        let (continuous, class) = real.split_at(manifest.continuous().len());
        if manifest.is_matched(class) {
            jets.push([inputs, class].concat());
            points
                .push(manifest.outputs.iter().zip(continuous).map(|(output, &x)| output.encode(x)).collect());
        }
    }
    let mut real = requests(&jets, &points, Above);
    real.retain(|request| request.question.0.iter().all(|value| value.is_finite()));
    let latents = latents_of(model, &real)?;
    if latents.len() < MIN_JETS {
        return Ok(());
    }
    for (index, output) in manifest.continuous().iter().enumerate() {
        let values =
            || latents.iter().enumerate().map(|(jet, z)| f64::from(z[(jet % model.members(), 0, index)]));
        let (mean, width) = (values().mean(), values().population_std_dev());
        if mean.abs() > 0.7 || !(0.55..1.6).contains(&width) {
            let place = manifest.time.as_ref().map_or(&manifest.name.place, |time| &time.place);
            bail!(at place, "the flow carries the table's `{}` to a mean of {mean:.2} and a width of {width:.2}, not 0 and 1",
                output.name;
                "check `time`, the order of the inputs, and each transform, mean and scale");
        }
    }
    Ok(())
}

/// Refuses `vectors` unless the model gives what they say, and picks those that the bundle keeps.
pub(crate) fn accept(model: &Model, vectors: &Located<Vec<PublisherVector>>) -> Result<Vec<PublisherVector>> {
    let most = if model.encoder().is_some() { KEPT_LISTS } else { KEPT_VECTORS };
    let kept = Vec::from_iter(vectors.iter().step_by(vectors.len().div_ceil(most).max(1)).cloned());
    // The tolerance follows from the vectors' spread, so those that are kept must also pass by themselves.
    for vectors_tried in [&vectors[..], &kept] {
        if !vectors_tried.is_empty() {
            model.compare_with_publisher(vectors_tried).map_err(|error| error.at(&vectors.place))?;
        }
    }
    Ok(kept)
}

/// Completes `bundle`.
pub(crate) fn pack(
    bundle: Bundle,
    mut probes: Probes,
    published: &Located<Vec<PublisherVector>>,
    choice: EngineChoice,
    false_alarm_rate: f64,
) -> Result<Draft> {
    let (bundle, mut contents) = (Arc::new(bundle), Files::new());
    let mut manifest = bundle.manifest.clone();
    let mut model = Model::open(bundle.clone(), choice, &[])?;
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    if probes.inputs.is_empty() {
        probes = Probes::of_publisher(&model, published)?;
    }
    if probes.inputs.is_empty() {
        probes = Probes::made_up(&model, &mut random)?;
    }
    let mut latent =
        || manifest.continuous().iter().map(|_| -> f64 { StandardNormal.sample(&mut random) }).collect();
    let latents: Vec<Vec<f64>> = probes.inputs.iter().map(|_| latent()).collect();
    let mut classes = manifest.classes();
    classes.retain(|class| manifest.is_matched(class));

    let jets =
        probes.inputs.iter().zip(classes.iter().cycle()).map(|(inputs, class)| [&inputs[..], class].concat());
    let (jets, chooses_steps) = (Vec::from_iter(jets), manifest.is_flow() && manifest.solver.is_none());
    if chooses_steps {
        choose_steps(&mut model, &jets, &latents)?;
    }
    let publisher = accept(&model, published)?;
    if !manifest.is_plain() {
        check_closure(&model, &probes)?;
    }
    if let Some((guard, density)) = guard::fit(&model.0, &probes.guarded, false_alarm_rate)?
        && let Some(domain) = &mut manifest.domain
    {
        domain.value.guard = Some(guard);
        contents.insert(density::FILE_NAME.into(), serde_json::to_vec(&density).map_err(Error::new)?);
    }
    let mut vectors = Vec::new();
    for (index, (inputs, latent)) in
        probes.inputs.iter().zip(latents.iter().cloned()).enumerate().take(TEST_VECTORS)
    {
        let attributes = probes.rows.get(index).into_iter().flatten().map(publisher_table::filled);
        let jet = bundle.inputs.columns.iter().cloned().zip(attributes).collect();
        let (class, outputs, probabilities) =
            (classes[index % classes.len()].clone(), Vec::new(), Vec::new());
        vectors.push(TestVector { jet, inputs: inputs.clone(), class, latent, outputs, probabilities });
    }
    let vectors = self_test::answered(&model.0, &vectors)?;
    draw_steps::check(&model.0, &vectors)?;
    if chooses_steps {
        // With one output, draws should agree with the exact probabilities to the last digits.
        let is_only_drawn = !manifest.has_exact_probabilities();
        let draw_steps =
            if is_only_drawn { draw_steps::choose(&model.0, &jets, &latents, &vectors)? } else { None };
        manifest.solver = Some(Solver { method: Method::Rk4, steps: model.0.steps, draw_steps }.into());
    }
    let mut lists = Vec::new();
    if let Some(encoder) = model.encoder() {
        for jet in probes.listed {
            lists.push(ListVector { encoded: encoder.encode(&jet)?, jet });
        }
        contents.extend(
            manifest.encoder.iter().map(|file| (file.file.value.clone(), encoder.encoding.onnx.clone())),
        );
    }
    let vectors = (
        test_vectors::FILE_NAME.into(),
        files::to_json(&TestVectors { format: 1, vectors, lists, publisher }),
    );
    let members = bundle
        .manifest
        .member_files()
        .chain(bundle.manifest.classifier_files())
        .zip(&bundle.members)
        .map(|(name, member)| (name.value.clone(), member.onnx.clone()));
    let mut contents: Files = members.chain([vectors]).chain(contents).collect();
    manifest.sha256 =
        contents.iter().map(|(name, bytes)| (name.clone(), files::sha256(bytes).into())).collect();
    contents.retain(|name, _| !manifest.is_elsewhere(name));
    contents.insert(store::README.into(), readme(&manifest).into_bytes());
    Draft::new(&manifest, contents)
}
