//! Compares a card's yields and efficiencies with what somebody else found.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::checker::Checker;
use super::comparison::{Comparison, Grade, Measured};
use super::limits;
use super::targets::{Target, bounds_the_domain, targets};
use crate::base::error::{Result, bail, error};
use crate::base::text::{percent, significant};
use crate::card::layout::SelectionKind;
use crate::card::plan::Plan;
use crate::card::references::{Reference, Tolerance};
use crate::recast::prediction::Prediction;
use crate::run::settings::{Process, SIGNAL};

/// What the card gives on a reference's sample.
#[derive(Serialize, Deserialize)]
pub(crate) struct Measurement {
    /// One for each number of the reference, in its order.
    numbers: Vec<Measured>,
    /// By region, the share of its yield.
    out_of_domain: IndexMap<String, f64>,
}

/// The plan with the reference's own parameters.
fn with_parameters(plan: &Plan, reference: &Reference) -> Result<Plan> {
    let mut card = plan.card.clone();
    for (name, value) in &reference.parameters {
        card.set(name, value.clone())?;
    }
    Plan::compile(card)
}

/// Finds what is wrong with a reference without running it.
pub(crate) fn validate(plan: &Plan, reference: &Reference) -> Result<()> {
    with_parameters(plan, reference).and(targets(reference, &plan.layout)).map(drop)
}

/// The plans to run: the card's, and a second without its published files if the reference has a limit for that.
fn plans(plan: &Plan, reference: &Reference, data: &[PathBuf]) -> Result<Vec<Plan>> {
    let mut plans = vec![with_parameters(plan, reference)?];
    let Some(limits) = &reference.limits else { return Ok(plans) };
    if limits.observed.is_none() && limits.expected.is_none() {
        return plans[0].read_own_data(data).map(|()| plans);
    }
    plans[0].read_data(data)?;
    if let Some(file) = plans[0].card.likelihood.absent_files.first() {
        let error = error!("`{file}` was not found, and the limits are compared with it"; "name its folder with --data");
        return Err(error.at(&limits.place).absence());
    }
    if limits.fallback.is_some() {
        plans.push_mut(with_parameters(plan, reference)?).read_own_data(data)?;
    }
    Ok(plans)
}

/// Runs the card on the reference's sample.
pub(crate) fn measure(checker: &mut Checker, plan: &Plan, reference: &Reference) -> Result<Measurement> {
    let targets = targets(reference, &plan.layout)?;
    let paths = checker.find(&reference.events).map_err(|error| match &reference.made_by {
        Some(command) => {
            error.help(format!("make it with `{command}`, and name its folder with --data")).absence()
        }
        None => error,
    })?;
    let plans = plans(plan, reference, checker.data)?;
    let process = Process {
        cross_section: reference.cross_section,
        k_factor: reference.share(),
        ..Process::named(SIGNAL)
    };
    let tallies = checker.run(&Vec::from_iter(&plans), &paths, process)?;
    let prediction = Prediction::new(&tallies[0])?;
    let mut numbers = Vec::new();
    for target in targets {
        let Some(scale) =
            (if target.is_efficiency { Some(reference.share()) } else { prediction.produced() })
        else {
            bail!(at reference.events.place, "there are no yields to compare";
                "give the card a luminosity and the reference a cross_section");
        };
        let count = prediction.count(target.slot);
        let error =
            count.efficiency_mc_stat.hypot(count.efficiency_epistemic).hypot(count.efficiency_non_closure);
        numbers.push(Measured {
            quantity: target.quantity,
            value: scale * count.efficiency,
            error: scale.abs() * error,
        });
    }
    numbers.extend(limits::measure(reference, &tallies, checker.machine.threads)?);
    let out_of_domain = plan
        .layout
        .of_kind(SelectionKind::Region)
        .map(|region| (region.name.value.clone(), prediction.signal.out_of_domain_share(&[region.total])));
    Ok(Measurement { numbers, out_of_domain: out_of_domain.collect() })
}

fn compare_number(target: &Target, found: f64, found_error: f64) -> Comparison {
    let Tolerance { relative, sigmas, pull } = target.tolerance;
    let combined = target.error.hypot(found_error);
    let allowed = relative.0 * target.value.abs() + sigmas * target.error + pull * combined;
    let is_met = (found - target.value).abs() <= allowed;
    let shown = |value: f64, digits| {
        if target.is_efficiency {
            significant(100.0 * value, digits) + "%"
        } else {
            significant(value, digits)
        }
    };
    let with_error = |value: f64, error: f64| {
        if error > 0.0 { format!("{} ± {}", shown(value, 5), shown(error, 3)) } else { shown(value, 5) }
    };
    let mut comparison = Comparison {
        quantity: target.quantity.clone(),
        place: target.cut.unwrap_or(target.selection).place.clone(),
        found: with_error(found, found_error),
        expected: with_error(target.value, target.error),
        ratio: (target.value != 0.0).then(|| found / target.value),
        pull: (combined > 0.0).then(|| (found - target.value) / combined),
        allowed: format!("± {}", shown(allowed, 3)),
        grade: if is_met { Grade::Passed } else { Grade::Failed },
    };
    let Some((reason, recorded)) = &target.known_miss else { return comparison };
    if !is_met {
        comparison.grade = Grade::KnownMiss(reason.clone());
    }
    if let Some(recorded) = *recorded {
        // One bin's miss must not hold the other bins of its region to more than their tolerance.
        let was_met = ((recorded - 1.0) * target.value).abs() <= allowed;
        if !(is_met && was_met) {
            comparison.hold_to_known_ratio(recorded, is_met);
        }
    }
    comparison
}

fn compare_domain(reference: &Reference, region: &str, share: f64) -> Vec<Comparison> {
    let Some(bounds) = reference.out_of_domain else { return Vec::new() };
    let above = bounds.above.map(|bound| (">", bound.0, share > bound.0));
    let below = bounds.below.map(|bound| ("<", bound.0, share < bound.0));
    let compared = above.into_iter().chain(below).map(|(side, bound, is_met)| Comparison {
        quantity: format!("{region} out of domain"),
        place: reference.events.place.clone(),
        found: percent(share),
        expected: String::new(),
        ratio: None,
        pull: None,
        allowed: format!("{side} {}", percent(bound)),
        grade: if is_met { Grade::Passed } else { Grade::Failed },
    });
    compared.collect()
}

/// `row` replaces the reference's `normalise_to`.
pub(crate) fn compare(
    plan: &Plan,
    reference: &Reference,
    measurement: &Measurement,
    row: Option<&str>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Comparison>> {
    let (targets, place) = (targets(reference, &plan.layout)?, &reference.events.place);
    let row = row.or(reference.normalise_to.as_ref().map(|row| row.as_str()));
    let is_anchor = |target: &Target| target.cut.is_some_and(|cut| Some(cut.as_str()) == row);
    let limits = limits::targets(reference)?;
    if !bounds_the_domain(reference) && limits.is_empty() && targets.iter().all(is_anchor) {
        bail!(at place, "this reference has no numbers to compare, beside the row that it is normalised to"; "add some");
    }
    if !targets
        .iter()
        .map(|target| target.quantity.as_str())
        .chain(limits.iter().map(|limit| limit.quantity))
        .eq(measurement.numbers.iter().map(|found| found.quantity.as_str()))
    {
        bail!(at place, "the record has other numbers than this reference"; "run `tagcast check CARD --record` on its sample");
    }
    let pairs = Vec::from_iter(targets.iter().zip(&measurement.numbers));
    let mut comparisons = Vec::new();
    for &(target, found) in &pairs {
        let anchor = pairs.iter().find(|(other, _)| other.selection == target.selection && is_anchor(other));
        let factor = anchor.map_or(1.0, |(anchor, found)| anchor.value / found.value);
        let mut comparison = compare_number(target, factor * found.value, factor * found.error);
        if is_anchor(target) && factor.is_finite() {
            comparison.allowed = format!("scaled by {}", significant(factor, 3));
            comparison.pull = None;
            comparison.grade = Grade::Passed;
        }
        if let (Some((_, None)), Some(ratio)) = (&target.known_miss, comparison.ratio) {
            warnings.push(format!(
                "{}: the known miss of {} passes any value; write `known_miss: {{ratio: {ratio:.2}, reason: …}}`",
                comparison.place, target.quantity
            ));
        }
        comparisons.push(comparison);
    }
    for (limit, found) in limits.iter().zip(&measurement.numbers[targets.len()..]) {
        comparisons.push(limits::compare(reference, limit, found.value));
    }
    for (region, &share) in &measurement.out_of_domain {
        comparisons.extend(compare_domain(reference, region, share));
    }
    if comparisons.is_empty() {
        bail!(at place, "this reference has no numbers to compare"; "give the card a region");
    }
    Ok(comparisons)
}
