//! Finds why a bundle misses its publisher's test vectors, by trying the usual mistakes of a description in turn.

use std::f64::consts::{LN_10, PI};

use statrs::statistics::Statistics;

use super::publisher::{Comparison, Response};
use crate::physics::attribute::Attribute;
use crate::surrogate::bundle::object_lists::entry_name;

/// Each mistake is first tried on this many vectors.
const FIRST_VECTORS: usize = 5;
/// Of inputs, nearest neighbours first.
const MAX_SWAPS: usize = 2000;
/// A correction that leaves at most this share of the misses is worth naming, since there may be a second mistake.
const MUCH_CLOSER: f64 = 0.3;

const UNITS: [(f64, &str); 6] = [
    (1e3, "1000, as from GeV to MeV"),
    (1e-3, "0.001, as from GeV to TeV"),
    (10.0, "10, as from cm to mm"),
    (0.1, "0.1, as from mm to cm"),
    (180.0 / PI, "180 / pi, as from radians to degrees"),
    (PI / 180.0, "pi / 180, as from degrees to radians"),
];

type Function = fn(f64) -> f64;

const TRANSFORMS: [(Function, &str); 10] = [
    (|x| x * LN_10, "the natural logarithm, and not log10,"),
    (|x| x / LN_10, "log10, and not the natural logarithm,"),
    (f64::ln, "ln(x)"),
    (f64::log10, "log10(x)"),
    (f64::ln_1p, "ln(1 + x)"),
    (f64::sqrt, "sqrt(x)"),
    (f64::abs, "abs(x)"),
    (f64::tanh, "tanh(x)"),
    (f64::exp, "exp(x)"),
    (|x| -x, "-x"),
];

const OUTPUT_FAULTS: [(Function, &str); 5] = [
    (
        |x| 1.0 / (1.0 + (-x).exp()),
        "lacks a transform: the network gives log-odds, so write `transform: logit`",
    ),
    (f64::exp, "lacks a transform: the network gives a logarithm, so write `transform: log`"),
    (|x| (x / (1.0 - x)).ln(), "has a transform too many: the publisher's values are its log-odds"),
    (f64::ln, "has a transform too many: the publisher's values are its logarithm"),
    (|x| 1.0 - x, "is one minus the publisher's, so it is of the other class"),
];

/// What a vector's inputs would be without a mistake. `None` if they would have no value.
type Correction<'a> = Box<dyn Fn(usize) -> Option<Vec<f64>> + 'a>;
/// To inputs, given the mean and scale of each.
type Change<'a> = Box<dyn Fn(&mut [f64], &[[f64; 2]]) + 'a>;

fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (1..count).flat_map(move |gap| (0..count - gap).map(move |first| (first, first + gap))).take(MAX_SWAPS)
}

fn wrong_units<'a>(comparison: &'a Comparison) -> Vec<(String, Correction<'a>)> {
    let (bundle, mut mistakes) = (&comparison.ensemble.bundle, Vec::<(String, Correction)>::new());
    let names = &bundle.inputs.columns;
    // Such as `jets_0_pt`, or a column that is as large as energies are.
    let is_energy = |&column: &usize| match names[column].rsplit('_').next().and_then(Attribute::named) {
        Some(attribute) => attribute.is_energy(),
        None => comparison.columns.iter().any(|row| row[column] > 10.0 && row[column].fract() != 0.0),
    };
    let mut groups = Vec::from_iter((0..names.len()).map(|column| vec![column]));
    groups.extend(
        Some(Vec::from_iter((0..names.len()).filter(is_energy))).filter(|energies| energies.len() > 1),
    );
    for group in groups {
        for (factor, words) in UNITS {
            let (listed, group) =
                (Vec::from_iter(group.iter().map(|&column| &*names[column])).join("`, `"), group.clone());
            let correction = move |vector: usize| {
                let mut row = comparison.columns[vector].clone();
                for &column in &group {
                    row[column] *= factor;
                }
                bundle.input_values(&row).ok()
            };
            mistakes.push((
                format!("the network takes `{listed}` in another unit: multiply by {words}"),
                Box::new(correction),
            ));
        }
    }
    mistakes
}

fn wrong_inputs<'a>(comparison: &'a Comparison) -> Vec<(String, Correction<'a>)> {
    let (manifest, mut mistakes) = (comparison.manifest(), Vec::<(String, Correction)>::new());
    let mut add = |words: String, change: Change<'a>| {
        let correction = move |vector: usize| {
            let (mut inputs, fold) = (comparison.inputs[vector].clone(), comparison.vectors[vector].fold);
            let scales = Vec::from_iter((0..inputs.len()).map(|input| manifest.standardisation(fold, input)));
            change(&mut inputs, &scales);
            inputs.iter().all(|value| value.is_finite()).then_some(inputs)
        };
        mistakes.push((words, Box::new(correction)));
    };
    // The value at `to` that the network sees as it now sees the value at `from`.
    let moved = |inputs: &[f64], scales: &[[f64; 2]], from: usize, to: usize| {
        scales[to][0] + scales[to][1] * (inputs[from] - scales[from][0]) / scales[from][1]
    };
    for (a, b) in pairs(manifest.inputs.len()) {
        let words =
            format!("the inputs `{}` and `{}` are swapped", manifest.inputs[a].name, manifest.inputs[b].name);
        let whole = move |inputs: &mut [f64], scales: &[[f64; 2]]| {
            (inputs[a], inputs[b]) = (moved(inputs, scales, b, a), moved(inputs, scales, a, b));
        };
        add(words.clone(), Box::new(whole));
        add(format!("{words}, but not their means and scales"), Box::new(move |inputs, _| inputs.swap(a, b)));
    }
    for (list, described) in &manifest.lists {
        let features = Vec::from_iter(described.features.keys());
        let position = |entry, feature: usize| {
            let name = entry_name(list, entry, features[feature]);
            manifest.inputs.iter().position(|input| input.name.value == name)
        };
        for (a, b) in pairs(features.len()) {
            let entries =
                (0..described.length).filter_map(|entry| position(entry, a).zip(position(entry, b)));
            let entries = Vec::from_iter(entries);
            add(
                format!("the features `{}` and `{}` of `{list}` are swapped", features[a], features[b]),
                Box::new(move |inputs, _| entries.iter().for_each(|&(a, b)| inputs.swap(a, b))),
            );
        }
    }
    let reversed = move |inputs: &mut [f64], scales: &[[f64; 2]]| {
        let others =
            Vec::from_iter((0..inputs.len()).map(|to| moved(inputs, scales, inputs.len() - 1 - to, to)));
        inputs.copy_from_slice(&others);
    };
    add("the inputs are in reverse order".into(), Box::new(reversed));
    let unscaled = |inputs: &mut [f64], scales: &[[f64; 2]]| {
        for (value, [mean, scale]) in inputs.iter_mut().zip(scales) {
            *value = mean + scale * *value;
        }
    };
    add(
        "the network standardises its inputs itself, so they need no `mean` or `scale`".into(),
        Box::new(unscaled),
    );
    for (input, described) in manifest.inputs.iter().enumerate() {
        for (function, written) in TRANSFORMS {
            let words = format!(
                "the input `{}` lacks a transform: the network takes {written} of it",
                described.name
            );
            add(words, Box::new(move |inputs, _| inputs[input] = function(inputs[input])));
        }
    }
    mistakes
}

fn swapped_features<'a>(comparison: &'a Comparison) -> Vec<(String, Correction<'a>)> {
    let (bundle, mut mistakes) = (&comparison.ensemble.bundle, Vec::<(String, Correction)>::new());
    let Some((encoder, file)) = comparison.ensemble.encoder.as_ref().zip(bundle.manifest.encoder.as_ref())
    else {
        return mistakes;
    };
    for (tensor, (name, features)) in file.tensors.iter().enumerate() {
        for (a, b) in pairs(features.len()) {
            let correction = move |vector: usize| {
                let encoded = encoder.encode_changed(comparison.vectors[vector].jet.as_ref()?, |tensors| {
                    for mut particle in tensors[tensor].rows_mut() {
                        particle.swap(a, b);
                    }
                });
                let attributes = &comparison.columns[vector][..bundle.attributes().len()];
                bundle.input_values(&[attributes, &encoded.ok()?].concat()).ok()
            };
            mistakes.push((
                format!("the features `{}` and `{}` of `{name}` are swapped", features[a], features[b]),
                Box::new(correction),
            ));
        }
    }
    mistakes
}

/// The misses of the first `count` vectors without a mistake.
fn misses_after(comparison: &Comparison, correction: &Correction, count: usize) -> Option<Vec<f64>> {
    let inputs: Vec<Vec<f64>> =
        (0..count.min(comparison.vectors.len())).map(correction).collect::<Option<_>>()?;
    Some(comparison.misses(&comparison.responses(&inputs).ok()?))
}

fn wrong_output(comparison: &Comparison, found: &[Response], output: usize) -> Option<String> {
    let (outputs, pairs) = (&comparison.manifest().outputs, comparison.pairs(found, output));
    let fits = |function: &dyn Fn(f64) -> f64| {
        pairs.iter().all(|&(found, expected)| comparison.miss(output, (function(found), expected)) <= 1.0)
    };
    let name = &outputs[output].name;
    if fits(&|value| value) {
        return None;
    }
    if let Some((_, words)) = OUTPUT_FAULTS.iter().find(|(function, _)| fits(function)) {
        return Some(format!("the output `{name}` {words}"));
    }
    let is_its = |&other: &usize| {
        let values = comparison.pairs(found, other).into_iter().zip(&pairs);
        values
            .into_iter()
            .all(|((found, _), &(_, expected))| comparison.miss(output, (found, expected)) <= 1.0)
    };
    if let Some(other) = (0..outputs.len()).find(is_its) {
        return Some(format!(
            "the outputs are in the wrong order: what is called `{}` is the publisher's `{name}`",
            outputs[other].name
        ));
    }
    let (ours, theirs): (Vec<f64>, Vec<f64>) = pairs.iter().copied().unzip();
    let slope = ours.iter().covariance(theirs.iter()) / ours.iter().variance();
    let offset = theirs.iter().mean() - slope * ours.iter().mean();
    fits(&|value| offset + slope * value).then(|| {
        format!("the output `{name}` has another unit, mean or scale: the publisher's is {slope:.4} times it, plus {offset:.4}")
    })
}

/// `found` is what the bundle gives as it is described.
pub(super) fn likely_cause(comparison: &Comparison, found: &[Response]) -> String {
    let (manifest, misses) = (comparison.manifest(), comparison.misses(found));
    if manifest.is_plain()
        && let Some(words) =
            (0..manifest.outputs.len()).find_map(|output| wrong_output(comparison, found, output))
    {
        return format!("likely cause: {words}");
    }
    if manifest.is_flow()
        && comparison.reversed_responses().is_ok_and(|found| comparison.complaint(&found).is_none())
    {
        return "likely cause: `time` runs the other way".into();
    }
    let total = |misses: &[f64]| misses.iter().sum::<f64>();
    let (mut least, mut closest) = (MUCH_CLOSER * total(&misses[..FIRST_VECTORS.min(misses.len())]), None);
    let mistakes = [wrong_units(comparison), wrong_inputs(comparison), swapped_features(comparison)];
    for (words, correction) in mistakes.iter().flatten() {
        let Some(first) = misses_after(comparison, correction, FIRST_VECTORS) else { continue };
        let is_cure = |misses: &[f64]| misses.iter().all(|&miss| miss <= 1.0);
        if is_cure(&first)
            && misses_after(comparison, correction, misses.len()).is_some_and(|all| is_cure(&all))
        {
            return format!("likely cause: {words}");
        }
        if total(&first) < least {
            (least, closest) = (total(&first), Some((words, correction)));
        }
    }
    if let Some((words, correction)) = closest
        && misses_after(comparison, correction, misses.len())
            .is_some_and(|all| total(&all) < MUCH_CLOSER * total(&misses))
    {
        return format!("one cause may be that {words}; there is more than that");
    }
    if misses.iter().all(|&miss| miss < 10.0)
        || 10 * misses.iter().filter(|&&miss| miss > 1.0).count() < misses.len()
    {
        return "the misses are small or few, as from rounding: write the table, means and scales with all their digits, and leave out a row that lies on a tree's threshold".into();
    }
    let of_kind = if manifest.particles.is_some() { ", the particles' cuts and features" } else { "" };
    let forms = if manifest.mixture.is_some() || manifest.classifier.is_some() { "`form`, " } else { "" };
    format!(
        "no single usual mistake explains it; check the order of the inputs{of_kind}, each {forms}unit, transform, mean and scale, and that ONNX Runtime gives these values for the exported file"
    )
}
