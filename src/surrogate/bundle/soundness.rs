//! Checks of a manifest what its types cannot.

use super::citation;
use super::jet_kinds::MAX_NON_CLOSURE;
use super::manifest::{BundleKind, Fold, Manifest};
use super::variables::Transform;
use crate::base::error::{Error, Place, Result, bail};
use crate::base::limits;
use crate::base::yaml::Text;
use crate::expr::is_name;

/// A key that the bundle has, and that its kind has no use for.
fn foreign_key(manifest: &Manifest) -> Option<&'static str> {
    use BundleKind::{Discrete, Flow, Mixture, Network};
    let outputs = || manifest.outputs.iter();
    let keys: [(&str, bool, &[BundleKind]); 15] = [
        ("time", manifest.time.is_some(), &[Flow]),
        ("solver", manifest.solver.is_some(), &[Flow]),
        ("mixture", manifest.mixture.is_some(), &[Mixture]),
        ("folds", !manifest.folds.is_empty(), &[Network]),
        ("source", manifest.source.is_some(), &[Network]),
        ("output", manifest.tensors.output.is_some(), &[Network]),
        ("tensors: outputs", !manifest.tensors.outputs.is_empty(), &[Network]),
        ("expression", outputs().any(|output| output.expression.is_some()), &[Network]),
        ("width", outputs().any(|output| output.width.is_some()), &[Network]),
        ("tensors: inputs", !manifest.tensors.inputs.is_empty(), &[Network, Mixture]),
        ("members", !manifest.members.is_empty(), &[Flow, Network, Mixture]),
        ("stable", manifest.stable.is_some() && manifest.particles.is_none(), &[Flow, Mixture, Discrete]),
        ("nuisance", manifest.nuisances().next().is_some(), &[Flow, Mixture, Discrete]),
        ("classifier", manifest.classifier.is_some(), &[Flow, Mixture, Discrete]),
        ("values", outputs().any(|output| output.is_discrete()), &[Flow, Mixture, Discrete]),
    ];
    keys.into_iter()
        .find(|(_, is_given, kinds)| *is_given && !kinds.contains(&manifest.kind))
        .map(|(key, ..)| key)
}

fn check_kind(manifest: &Manifest) -> Result<()> {
    let place = &manifest.name.place;
    if let Some(key) = foreign_key(manifest) {
        bail!(at place, "this kind of bundle has no use for `{key}`"; "leave it out, or correct `kind`");
    }
    if !manifest.is_plain() && manifest.jets.is_none() && manifest.objects.is_none() {
        bail!(at place, "missing field `jets`"; "a surrogate needs it, or `objects`; for a plain network, write `kind: network`");
    }
    if manifest.is_flow() && manifest.time.is_none() {
        bail!(at place, "missing field `time`"; "a flow needs it; for a plain network, write `kind: network`");
    }
    if manifest.kind == BundleKind::Mixture && manifest.mixture.is_none() {
        bail!(at place, "missing field `mixture`"; "say which tensors hold the weights, means and widths");
    }
    if manifest.jets.is_some() && manifest.objects.is_some() {
        bail!(at place, "there are both `jets` and `objects`"; "keep the one that the bundle is for");
    }
    if manifest.jets.is_none() && (manifest.particles.is_some() || manifest.stable.is_some()) {
        bail!(at place, "`particles` and `stable` are of jets, and `jets` is missing"; "give their definition");
    }
    if manifest.reads_jets() && !manifest.lists.is_empty() {
        bail!(at place, "a bundle for jets has no use for `lists`"; "describe each jet's `particles`");
    }
    if manifest.tensors.output.is_some() && !manifest.tensors.outputs.is_empty() {
        bail!(at manifest.tensors.place, "there are both `output` and `outputs`"; "keep one");
    }
    for Fold { members, mean, scale } in &manifest.folds {
        let fits = |values: &[f64]| {
            (values.is_empty() || values.len() == manifest.inputs.len())
                && values.iter().all(|value| value.is_finite())
        };
        if !manifest.members.is_empty()
            || members.len() != manifest.member_count()
            || !fits(mean)
            || !fits(scale)
            || scale.iter().any(|&scale| scale <= 0.0)
        {
            bail!(at members.place, "this fold does not fit the bundle";
                "give every fold equally many members, none outside the folds, and a finite mean and positive scale for each input or for none");
        }
    }
    Ok(())
}

fn check_discrete(manifest: &Manifest) -> Result<()> {
    let (place, discrete) = (&manifest.outputs.place, manifest.discrete());
    for (position, output) in manifest.outputs.iter().enumerate() {
        let name = &output.name;
        let may_be_unmatched = position == manifest.continuous().len();
        if output.unmatched.is_some_and(|value| !may_be_unmatched || !output.values.contains(&value)) {
            bail!(at name.place, "`unmatched` does not fit `{name}`"; "give it to the first discrete output, as one of its `values`");
        }
        if output.width.is_some_and(|width| !(0.0..1e30).contains(&width)) {
            bail!(at name.place, "the width of `{name}` is negative or not finite"; "correct it");
        }
    }
    let mut classes: usize = 1;
    for output in discrete {
        let is_as_it_is = (output.transform, output.mean, output.scale) == (Transform::Identity, 0.0, 1.0);
        // Thresholds are kept in single precision.
        let is_small = output.values.iter().all(|value| value.unsigned_abs() < 1 << 22);
        if output.values.len() < 2 || !output.values.is_sorted_by(|a, b| a < b) || !is_as_it_is || !is_small {
            bail!(at output.name.place, "`{}` is no sound discrete output", output.name;
                "list it after the continuous ones, with two or more rising `values` within ±4 million, and no transform, mean or scale");
        }
        classes = classes.saturating_mul(output.values.len());
    }
    if classes > limits::CLASSES {
        bail!(at place, "the discrete outputs have more combinations than the limit of {}", limits::CLASSES; "split the bundle");
    }
    if discrete.is_empty() != manifest.classifier.is_none() {
        bail!(at place, "discrete outputs and a `classifier` go together"; "give the outputs their `values`, and describe the networks for them");
    }
    if !discrete.is_empty() && manifest.continuous().is_empty() != (manifest.kind == BundleKind::Discrete)
        || discrete.is_empty() && manifest.kind == BundleKind::Discrete
    {
        bail!(at place, "the outputs do not fit the bundle's kind"; "write `kind: discrete` if all of them are, and only then");
    }
    let Some(classifier) = &manifest.classifier else { return Ok(()) };
    if manifest.kind != BundleKind::Discrete && classifier.members.len() != manifest.members.len() {
        bail!(at classifier.members.place, "there are {} members, and {} for the classifier", manifest.members.len(), classifier.members.len();
            "give equally many");
    }
    let names = || discrete.iter().map(|output| &output.name);
    match classifier.conditions.iter().find(|name| !names().any(|known| known == *name)) {
        Some(name) => Err(Error::unknown("discrete output", name, names()).at(&name.place)),
        None => Ok(()),
    }
}

fn check_non_closure(manifest: &Manifest) -> Result<()> {
    let check = |name: &Text, shift: f64| match (0.0..=MAX_NON_CLOSURE).contains(&shift) {
        true => manifest.output(name).map_err(|error| error.at(&name.place)),
        false => {
            bail!(at name.place, "the non-closure of `{name}` is {shift}"; "give from 0 to {MAX_NON_CLOSURE}")
        }
    };
    for (name, &shift) in &manifest.non_closure {
        check(name, shift)?;
    }
    for (name, knots) in manifest.jet_kinds.values().flat_map(|kind| &kind.non_closure) {
        let mut values = Vec::new();
        for &[value, shift] in knots {
            values.push(manifest.outputs[check(name, shift)?].encode(value));
        }
        let rises = values.is_sorted_by(|a, b| a < b) && values.iter().all(|value| value.is_finite());
        if values.is_empty() || !rises || !manifest.non_closure.contains_key(name) {
            bail!(at name.place, "this non-closure of `{name}` cannot be used";
                    "give pairs of a value within its range and a shift, by rising value, and the bundle's own `non_closure` for all other jets");
        }
    }
    Ok(())
}

pub(super) fn check(manifest: &Manifest) -> Result<()> {
    check_kind(manifest)?;
    check_discrete(manifest)?;
    citation::check(&manifest.authors, manifest.doi.as_ref())?;
    manifest.stable.iter().try_for_each(|stable| stable.check().map_err(|error| error.at(&stable.place)))?;
    if let (Some(encoder), None) = (&manifest.encoder, &manifest.particles) {
        bail!(at encoder.place, "an encoder needs the key `particles`"; "describe the list that it takes");
    }
    manifest.jets.iter().try_for_each(|jets| jets.check().map_err(|error| error.at(&jets.place)))?;
    let within = |count: usize, limit: usize, what: &str, place: &Place| match count {
        1.. if count <= limit => Ok(()),
        _ => bail!(at place, "there are {count} {what}"; "give from 1 to {limit}"),
    };
    let files = manifest.member_files().count().max(manifest.classifier_files().len());
    let is_all_encoder = manifest.is_plain() && manifest.particles.is_some();
    within(files.max(is_all_encoder.into()), limits::MEMBERS, "members", &manifest.members.place)
        .map_err(|error| error.at(&manifest.name.place))?;
    if let Some(mixture) = &manifest.mixture {
        within(mixture.components, limits::SURROGATE_INPUTS, "components", &mixture.place)?;
    }
    within(manifest.inputs.len(), limits::SURROGATE_INPUTS, "inputs", &manifest.inputs.place)
        .map_err(|error| error.at(&manifest.name.place))?;
    within(manifest.outputs.len(), limits::SURROGATE_INPUTS, "outputs", &manifest.outputs.place)?;
    if let Some(solver) = &manifest.solver {
        within(solver.steps, limits::SOLVER_STEPS, "solver steps", &solver.place)?;
        within(solver.draw_steps.unwrap_or(1), limits::SOLVER_STEPS, "steps for draws", &solver.place)?;
    }
    let inputs = manifest.inputs.iter().map(|input| (&input.name, input.mean, input.scale));
    let outputs = manifest.outputs.iter().map(|output| (&output.name, output.mean, output.scale));
    let mut names = std::collections::HashSet::new();
    for (name, mean, scale) in inputs.chain(outputs) {
        if !is_name(name) || !names.insert(name) {
            bail!(at name.place, "`{name}` is used twice, or cannot be a name";
                    "use letters, digits and `_`, once each");
        }
        if !(mean.is_finite() && scale.is_finite() && scale > 0.0) {
            bail!(at name.place, "`{name}` has mean {mean} and scale {scale}";
                    "give finite numbers, and a positive scale");
        }
    }
    if let Some(domain) = &manifest.domain {
        domain
            .check(&Vec::from_iter(manifest.inputs.iter().map(|input| &input.name)))
            .map_err(|error| error.at(&domain.place))?;
    }
    check_non_closure(manifest)?;
    manifest.input_exprs(Vec::new()).map(drop)
}
