//! Makes a bundle from ONNX files and their description.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ndarray::{Array2, Array3};
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use statrs::statistics::Statistics;
use wildmatch::WildMatch;

use super::bundle::draft::Draft;
use super::bundle::manifest::{self, Manifest, Method, Solver};
use super::bundle::particles::{EncoderFile, ListedJet};
use super::bundle::readme::readme;
use super::bundle::store::{self, Files};
use super::bundle::test_vectors::{self, ListVector, TestVector, TestVectors};
use super::bundle::{Bundle, Member};
use super::domain::density;
use super::domain::ranges::Domain;
use super::engine::choice::EngineChoice;
use super::list_table::ListedJets;
use super::model::questions::{Above, AtLatents, Request};
use super::model::{Model, guard, self_test};
use crate::base::error::{Error, Place, Result, bail};
use crate::base::yaml::Located;
use crate::base::{files, limits, normal, yaml};
use crate::physics::jet_definition::JetDefinition;
use crate::table::Table;

const TEST_VECTORS: usize = 12;
const LIST_VECTORS: usize = 3;
/// The jets on which the solver and the description are tried.
const PROBES: usize = 480;
/// The jets that a guard is fitted to and set on.
const GUARDED: usize = 80_000;
const REFERENCE_STEPS: usize = 128;
const STEP_CHOICES: [usize; 10] = [2, 4, 6, 8, 12, 16, 24, 32, 48, 64];
/// What the solver may miss a probability by: absolutely, and relatively down to `SMALLEST`.
const SOLVER_TOLERANCE: [f64; 2] = [0.003, 0.05];
const SMALLEST: f64 = 1e-5;
/// A flow with several outputs is only ever drawn from, so it is held to its mean miss.
const DRAW_TOLERANCE: f64 = 3e-4;

/// Jets to try a bundle on.
#[derive(Default)]
pub(crate) struct Probes {
    /// The attributes of each, if they come from a table.
    rows: Vec<Vec<f64>>,
    inputs: Vec<Vec<f64>>,
    /// The real tagger's outputs, if the table has them.
    outputs: Vec<Vec<f64>>,
    /// The inputs of many more, if the domain is to get a guard.
    guarded: Vec<Vec<f64>>,
    /// A few with their particles, if the bundle reads those.
    listed: Vec<ListedJet>,
}

impl Probes {
    pub fn without_outputs(self) -> Self {
        Self { outputs: Vec::new(), ..self }
    }

    /// Takes the first jets of `table`, if the bundle reads particles.
    pub fn with_lists(mut self, bundle: &Bundle, table: &Table) -> Result<Self> {
        if let Some(encoding) = &bundle.encoding {
            let mut jets = ListedJets::open(table, encoding)?;
            self.listed =
                std::iter::from_fn(|| jets.next().transpose()).take(LIST_VECTORS).collect::<Result<_>>()?;
        }
        Ok(self)
    }

    pub fn has_outputs(&self) -> bool {
        !self.outputs.is_empty()
    }
}

/// Reads a description, and the ONNX files that it names.
pub(crate) fn read_description(path: &Path) -> Result<Bundle> {
    let mut manifest: Manifest = yaml::read(path, manifest::FORMAT)?;
    let (mut members, mut seen, mut bytes) = (Vec::new(), HashSet::new(), 0);
    for list in
        [&mut manifest.members].into_iter().chain(manifest.folds.iter_mut().map(|fold| &mut fold.members))
    {
        for pattern in std::mem::take(&mut list.value) {
            for file in matching(&files::parent(path).join(&pattern.value))
                .map_err(|error| error.at(&pattern.place))?
            {
                let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
                let onnx = files::read_limited(files::open(&file)?, &file, limits::BUNDLE_BYTES)?;
                bytes += onnx.len();
                if !seen.insert(name.clone()) || bytes > limits::BUNDLE_BYTES {
                    bail!(at pattern.place, "`{name}` is listed twice, or takes the bundle past {} MiB",
                        limits::BUNDLE_BYTES / limits::MIB;
                        "list each member once, under a file name of its own");
                }
                list.value.push(name.into());
                members.push(Member { place: Place::file(&file), onnx });
            }
        }
    }
    // A description may be an earlier manifest, whose guard was set on the networks as they were then.
    manifest.domain.take_if(|domain| domain.guard.is_some());
    let encoder =
        manifest.encoder.as_mut().map(|encoder| read_encoder(&mut encoder.value, path)).transpose()?;
    if let Some(file) =
        manifest.encoder.as_ref().map(|encoder| &encoder.file).filter(|file| seen.contains(&file.value))
    {
        bail!(at file.place, "`{file}` is both the encoder and a member"; "keep it out of the members' pattern");
    }
    Bundle::new(manifest, members, encoder.unwrap_or_default())
}

/// Reads the file of an encoder that is described at `description`, and gives it the name that it has in a bundle.
pub(crate) fn read_encoder(encoder: &mut EncoderFile, description: &Path) -> Result<Vec<u8>> {
    let path = files::parent(description).join(&encoder.file.value);
    let onnx = files::open(&path).and_then(|file| files::read_limited(file, &path, limits::BUNDLE_BYTES / 2));
    encoder.file.value = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    onnx.map_err(|error| error.at(&encoder.file.place))
}

/// The files that fit the last part of `pattern`, with `member_2` before `member_10`.
fn matching(pattern: &Path) -> Result<Vec<PathBuf>> {
    let name = WildMatch::new(&pattern.file_name().unwrap_or_default().to_string_lossy());
    let entries = fs::read_dir(files::parent(pattern)).into_iter().flatten().flatten();
    let mut found: Vec<PathBuf> = entries
        .filter(|entry| name.matches(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .collect();
    found.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
    if found.is_empty() {
        bail!("no file matches `{}`", pattern.display(); "paths start from the description's folder");
    }
    Ok(found)
}

pub(crate) fn check_jets(jets: Option<&Located<JetDefinition>>, table: &Table) -> Result<()> {
    let radius = table.metadata("jet_radius", |text| text.parse::<f64>().ok())?;
    match radius.zip(jets).filter(|(radius, jets)| (radius - jets.radius).abs() > 1e-6) {
        Some((radius, jets)) => {
            bail!(at jets.place, "the table's jets have radius {radius}";
                "describe the jets that the networks are trained on")
        }
        None => Ok(()),
    }
}

/// Sets the bundle's domain from the training table, unless it has one, and picks jets to try it on.
/// Only the rows for which `is_trained_on` holds are used.
pub(crate) fn survey(
    bundle: Bundle,
    table: &Table,
    is_trained_on: impl Fn(usize) -> bool,
) -> Result<(Bundle, Probes)> {
    check_jets(bundle.manifest.jets.as_ref(), table)?;
    let mut names: Vec<&str> = bundle.inputs.columns.iter().map(String::as_str).collect();
    let attributes = names.len();
    // The real outputs belong to the nuisances' values in their rows, and not to the nominal ones.
    let varied: Vec<_> = bundle.manifest.nuisances().filter(|(_, name, _)| table.has(name)).collect();
    names.extend(varied.iter().map(|(_, name, _)| name.as_str()));
    let first_output = names.len();
    if bundle.manifest.outputs.iter().all(|output| table.has(&output.name)) {
        names.extend(bundle.manifest.outputs.iter().map(|output| output.name.as_str()));
    }
    let values = if names.is_empty() { Vec::new() } else { table.read(&names)? };
    if values.is_empty() {
        bail!(at table.place, "the table has no rows"; "give the table that the networks were trained on");
    }
    let (mut inputs, mut probes) = (Array2::zeros((0, bundle.manifest.inputs.len())), Probes::default());
    let stride = (values.len() / names.len()).div_ceil(PROBES);
    let rows = values.chunks(names.len()).zip(0..).filter(|(_, number)| is_trained_on(*number));
    for (index, (row, number)) in rows.enumerate() {
        let mut jet = bundle
            .input_values(row)
            .map_err(|error| error.during(format!("row {}", number + 1)).at(&table.place))?;
        inputs.push_row(jet.as_slice().into()).map_err(Error::new)?;
        if index % stride == 0 {
            probes.rows.push(row[..attributes].to_vec());
            varied.iter().zip(&row[attributes..]).for_each(|((position, ..), &value)| jet[*position] = value);
            probes.inputs.push(jet);
            probes.outputs.extend(Some(row[first_output..].to_vec()).filter(|outputs| !outputs.is_empty()));
        }
    }
    let Bundle { mut manifest, members, encoding, .. } = bundle;
    if manifest.domain.is_none() {
        manifest.domain =
            Some(Domain::of_jets(manifest.inputs.iter().map(|input| &input.name), inputs.view()).into());
        probes.guarded =
            inputs.outer_iter().step_by(inputs.nrows().div_ceil(GUARDED)).map(|jet| jet.to_vec()).collect();
    }
    Ok((Bundle::new(manifest, members, encoding.map(|encoding| encoding.onnx).unwrap_or_default())?, probes))
}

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
            (0..model.bundle().manifest.outputs.len()).map(|output| draws.get(member, 0, output)).collect(),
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
    let encoded =
        |real: &Vec<f64>| manifest.outputs.iter().zip(real).map(|(output, &x)| output.encode(x)).collect();
    let mut real = requests(&probes.inputs, &Vec::from_iter(probes.outputs.iter().map(encoded)), Above);
    real.retain(|request| request.question.0.iter().all(|value| value.is_finite()));
    let latents = latents_of(model, &real)?;
    if latents.len() < MIN_JETS {
        return Ok(());
    }
    for (index, output) in manifest.outputs.iter().enumerate() {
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

/// Completes `bundle`.
pub(crate) fn pack(
    bundle: Bundle,
    mut probes: Probes,
    choice: EngineChoice,
    false_alarm_rate: f64,
) -> Result<Draft> {
    if let Some(list) = bundle.manifest.particles.as_ref().filter(|_| probes.listed.is_empty()) {
        bail!(at list.place, "a bundle that reads particles is packed with a table of them, for its test vectors"; "pass --table");
    }
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    let mut normal = || -> f64 { StandardNormal.sample(&mut random) };
    if probes.inputs.is_empty() {
        let ranges = || {
            bundle
                .ranges
                .iter()
                .enumerate()
                .map(|(input, range)| (bundle.manifest.standardisation(0, input), range))
        };
        let mut jet = || {
            ranges().map(|([mean, scale], &[low, high])| (mean + scale * normal()).clamp(low, high)).collect()
        };
        probes.inputs = (0..PROBES).map(|_| jet()).collect();
    }
    let latents: Vec<Vec<f64>> =
        probes.inputs.iter().map(|_| bundle.manifest.outputs.iter().map(|_| normal()).collect()).collect();

    let (bundle, mut contents) = (Arc::new(bundle), Files::new());
    let mut manifest = bundle.manifest.clone();
    let mut model = Model::open(bundle.clone(), choice, &[])?;
    if manifest.is_flow() {
        if manifest.solver.is_none() {
            choose_steps(&mut model, &probes.inputs, &latents)?;
        }
        check_closure(&model, &probes)?;
        manifest.solver = Some(Solver { method: Method::Rk4, steps: model.0.steps }.into());
        if let Some((guard, density)) = guard::fit(&model.0, &probes.guarded, false_alarm_rate)?
            && let Some(domain) = &mut manifest.domain
        {
            domain.value.guard = Some(guard);
            contents.insert(density::FILE_NAME.into(), serde_json::to_vec(&density).map_err(Error::new)?);
        }
    }
    let vectors =
        probes.inputs.iter().zip(latents).enumerate().take(TEST_VECTORS).map(|(index, (inputs, latent))| {
            let attributes = probes.rows.get(index).into_iter().flatten().copied();
            let jet = bundle.inputs.columns.iter().cloned().zip(attributes).collect();
            TestVector { jet, inputs: inputs.clone(), latent, outputs: Vec::new() }
        });
    let mut vectors = Vec::from_iter(vectors);
    for (outputs, vector) in self_test::outputs(&model.0, &vectors)?.into_iter().zip(&mut vectors) {
        vector.outputs = outputs;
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
    let vectors =
        (test_vectors::FILE_NAME.into(), files::to_json(&TestVectors { format: 1, vectors, lists }));
    let members = bundle
        .manifest
        .member_files()
        .zip(&bundle.members)
        .map(|(name, member)| (name.value.clone(), member.onnx.clone()));
    let mut contents: Files = members.chain([vectors]).chain(contents).collect();
    manifest.sha256 =
        contents.iter().map(|(name, bytes)| (name.clone(), files::sha256(bytes).into())).collect();
    contents.retain(|name, _| !manifest.is_elsewhere(name));
    contents.insert(store::README.into(), readme(&manifest).into_bytes());
    Draft::new(&manifest, contents)
}
