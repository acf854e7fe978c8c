//! Compares a card's yields with its references.

use std::path::PathBuf;

use indicatif::ProgressBar;

use super::prediction::Prediction;
use crate::base::error::{Error, Result, bail, error};
use crate::base::folder::find_data;
use crate::base::text::{percent, significant};
use crate::base::yaml::Text;
use crate::card::layout::{ALL_EVENTS, Kind, Layout};
use crate::card::plan::Plan;
use crate::card::references::{Expectation, Reference};
use crate::events::input::expand;
use crate::events::options::Shard;
use crate::run::runner::{Machine, Runner};
use crate::run::settings::Settings;

/// One number beside its reference, as it is shown.
pub(crate) struct Comparison {
    pub quantity: String,
    pub found: String,
    pub expected: String,
    pub ratio: Option<f64>,
    pub allowed: String,
    pub passed: bool,
}

/// A reference yield and the slot that it is for.
struct Target {
    quantity: String,
    slot: usize,
    value: f64,
    error: f64,
    allowed: f64,
}

fn targets_of(
    name: &Text,
    quantity: &str,
    total: usize,
    bins: &[usize],
    expectation: &Expectation,
    reference: &Reference,
) -> Result<Vec<Target>> {
    let expected = expectation.in_full();
    let Some(tolerance) = expected.tolerance.or(reference.tolerance) else {
        bail!(at name.place, "`{name}` has no tolerance";
            "give it or its reference one, such as `tolerance: {{relative: 5%, sigmas: 2}}`");
    };
    let errors = expected.error.map_or(vec![0.0; expected.yields.len()], |errors| errors.0);
    let slots = if expected.yields.len() == 1 { &[total] } else { bins };
    if slots.is_empty() || expected.yields.len() != slots.len() || errors.len() != slots.len() {
        bail!(at name.place, "the reference for `{name}` has the wrong number of yields or errors";
            "give one for the total, or one for each bin");
    }
    let target = |(bin, ((&slot, &value), error)): (usize, ((&usize, &f64), f64))| {
        let allowed = tolerance.relative.0 * value.abs() + tolerance.sigmas * error;
        if !(allowed.is_finite() && error >= 0.0 && tolerance.sigmas >= 0.0) {
            bail!(at name.place, "the reference for `{name}` has a yield, error or tolerance that is negative or not finite";
                "correct it");
        }
        let quantity = if slots.len() == 1 { quantity.to_owned() } else { format!("{quantity}[{bin}]") };
        Ok(Target { quantity, slot, value, error, allowed })
    };
    slots.iter().zip(expected.yields.iter()).zip(errors).enumerate().map(target).collect()
}

fn targets(reference: &Reference, layout: &Layout) -> Result<Vec<Target>> {
    let mut targets = Vec::new();
    for (name, rows) in &reference.cutflows {
        let selection = layout.get(Kind::Region, name).or_else(|_| layout.get(Kind::Cutflow, name))?;
        let cuts = || {
            [("all", ALL_EVENTS)]
                .into_iter()
                .chain(selection.cuts.iter().map(|(label, _)| label.as_str()).zip(selection.rows.clone()))
        };
        for (label, expectation) in rows {
            let unknown = || Error::unknown("cut", label, cuts().map(|(label, _)| label)).at(&label.place);
            let (_, slot) = cuts().find(|(own, _)| *own == label.value).ok_or_else(unknown)?;
            targets.extend(targets_of(
                label,
                &format!("{name}: {label}"),
                slot,
                &[],
                expectation,
                reference,
            )?);
        }
    }
    for (kind, expectations) in [(Kind::Region, &reference.regions), (Kind::Histogram, &reference.histograms)]
    {
        for (name, expectation) in expectations {
            let selection = layout.get(kind, name)?;
            targets.extend(targets_of(
                name,
                name,
                selection.total,
                &Vec::from_iter(selection.bins.clone()),
                expectation,
                reference,
            )?);
        }
    }
    Ok(targets)
}

/// Runs one reference's sample. `data` are more folders in which to look for it.
pub(crate) fn compare(
    plan: &Plan,
    reference: &Reference,
    data: &[PathBuf],
    machine: Machine,
) -> Result<Vec<Comparison>> {
    let (targets, place) = (targets(reference, &plan.layout)?, &reference.events.place);
    let paths =
        reference.events.iter().map(|name| find_data(name, place, data)).collect::<Result<Vec<_>>>()?;
    let mut settings = Settings::default();
    settings.processes[0].cross_section = reference.cross_section;
    let tallied = Runner::new(plan, settings, machine)?.run(
        &[expand(&paths, &mut Vec::new())?],
        Shard::WHOLE,
        &ProgressBar::hidden(),
    )?;
    let prediction = Prediction::new(&tallied)?;

    let mut comparisons = Vec::new();
    for Target { quantity, slot, value, error, allowed } in targets {
        let no_yields = || {
            error!("there are no yields to compare";
                "give the card a luminosity and the reference a cross_section")
            .at(place)
        };
        let found = prediction.count(slot).yields.ok_or_else(no_yields)?;
        let expected = significant(value, 5)
            + &if error > 0.0 { format!(" ± {}", significant(error, 3)) } else { String::new() };
        let (ratio, passed) = ((value != 0.0).then(|| found / value), (found - value).abs() <= allowed);
        comparisons.push(Comparison {
            quantity,
            found: significant(found, 5),
            expected,
            ratio,
            allowed: format!("± {}", significant(allowed, 3)),
            passed,
        });
    }
    for region in plan.layout.of_kind(Kind::Region) {
        let share = prediction.signal.out_of_domain_share(&[region.total]);
        let bounds =
            reference.out_of_domain.iter().flat_map(|bounds| [(">", bounds.above), ("<", bounds.below)]);
        for (side, bound) in bounds.filter_map(|(side, bound)| Some((side, bound?.0))) {
            comparisons.push(Comparison {
                quantity: format!("{} out of domain", region.name),
                found: percent(share),
                expected: String::new(),
                ratio: None,
                allowed: format!("{side} {}", percent(bound)),
                passed: if side == ">" { share > bound } else { share < bound },
            });
        }
    }
    if comparisons.is_empty() {
        bail!(at place, "this reference has no numbers to compare";
            "add `regions`, `cutflows` or `histograms` to it");
    }
    Ok(comparisons)
}
