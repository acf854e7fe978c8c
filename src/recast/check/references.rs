//! Compares a card's yields and efficiencies with what somebody else found.

use std::ops::Range;

use super::{Checker, Comparison, Grade};
use crate::base::error::{Error, Place, Result, bail, error};
use crate::base::text::{percent, significant};
use crate::base::yaml::Text;
use crate::card::layout::{Kind, Layout};
use crate::card::plan::Plan;
use crate::card::references::{Expectation, Reference, Tolerance};
use crate::recast::prediction::Prediction;

/// A reference number and the slot that it is for.
struct Target<'a> {
    quantity: String,
    /// The selection, and for a row of its cut flow the cut's label.
    selection: &'a Text,
    cut: Option<&'a Text>,
    slot: usize,
    value: f64,
    error: f64,
    is_efficiency: bool,
    tolerance: Tolerance,
    known_miss: Option<String>,
}

/// One number is for `total`, and several are for `bins`.
fn targets_of<'a>(
    (selection, cut): (&'a Text, Option<&'a Text>),
    (total, bins): (usize, Range<usize>),
    expectation: &Expectation,
    reference: &Reference,
) -> Result<Vec<Target<'a>>> {
    let (expected, name) = (expectation.in_full(), cut.unwrap_or(selection));
    let Some(tolerance) = expected.tolerance.or(reference.tolerance) else {
        bail!(at name.place, "`{name}` has no tolerance";
            "give it or its reference one, such as `tolerance: {{relative: 5%, sigmas: 2}}`");
    };
    let shares = |shares: &[crate::base::units::Fraction]| Vec::from_iter(shares.iter().map(|share| share.0));
    let (values, errors) = match (
        &expected.yields,
        &expected.error,
        &expected.efficiency,
        &expected.efficiency_error,
    ) {
        (Some(yields), errors, None, None) => (yields.to_vec(), errors.as_deref().map(<[f64]>::to_vec)),
        (None, None, Some(efficiencies), errors) => (shares(efficiencies), errors.as_deref().map(shares)),
        _ => bail!(at name.place, "the reference for `{name}` mixes yields and efficiencies, or has neither";
            "give `yield` and perhaps `error`, or `efficiency` and perhaps `efficiency_error`"),
    };
    let (errors, slots) =
        (errors.unwrap_or(vec![0.0; values.len()]), if values.len() == 1 { total..total + 1 } else { bins });
    if slots.is_empty() || values.len() != slots.len() || errors.len() != slots.len() {
        bail!(at name.place, "the reference for `{name}` has the wrong number of yields or errors";
            "give one for the total, or one for each bin");
    }
    let sizes = errors.iter().chain([&tolerance.sigmas, &tolerance.pull]);
    if values.iter().any(|value| !value.is_finite())
        || sizes.into_iter().any(|size| !(0.0..f64::MAX).contains(size))
    {
        bail!(at name.place, "the reference for `{name}` has a yield, error or tolerance that is negative or not finite";
            "correct it");
    }
    let whole = cut.map_or(selection.to_string(), |cut| format!("{selection}: {cut}"));
    let target = |(bin, slot): (usize, usize)| Target {
        quantity: if values.len() == 1 { whole.clone() } else { format!("{whole}[{bin}]") },
        selection,
        cut,
        slot,
        value: values[bin],
        error: errors[bin],
        is_efficiency: expected.efficiency.is_some(),
        tolerance,
        known_miss: expected.known_miss.clone(),
    };
    Ok(slots.enumerate().map(target).collect())
}

fn bounds_the_domain(reference: &Reference) -> bool {
    reference.out_of_domain.is_some_and(|bounds| bounds.above.or(bounds.below).is_some())
}

fn targets<'a>(reference: &'a Reference, layout: &Layout) -> Result<Vec<Target<'a>>> {
    let mut targets = Vec::new();
    for (name, rows) in &reference.cutflows {
        let selection = layout.get(Kind::Region, name).or_else(|_| layout.get(Kind::Cutflow, name))?;
        let cuts = Vec::from_iter(selection.labelled_rows());
        for (label, expectation) in rows {
            let unknown =
                || Error::unknown("cut", label, cuts.iter().map(|(label, _)| label)).at(&label.place);
            let &(_, slot) = cuts.iter().find(|(own, _)| *own == label.value).ok_or_else(unknown)?;
            if cuts.iter().filter(|(own, _)| *own == label.value).count() > 1 {
                bail!(at label.place, "`{name}` has two cuts called `{label}`"; "give one of them another label");
            }
            targets.extend(targets_of((name, Some(label)), (slot, 0..0), expectation, reference)?);
        }
    }
    for (kind, expectations) in [(Kind::Region, &reference.regions), (Kind::Histogram, &reference.histograms)]
    {
        for (name, expectation) in expectations {
            let selection = layout.get(kind, name)?;
            targets.extend(targets_of(
                (name, None),
                (selection.total, selection.bins.clone()),
                expectation,
                reference,
            )?);
        }
    }
    if targets.is_empty() && !bounds_the_domain(reference) {
        bail!(at reference.events.place, "this reference has no numbers to compare";
            "add `regions`, `cutflows` or `histograms` to it");
    }
    if let Some(row) =
        reference.normalise_to.as_ref().filter(|row| targets.iter().all(|target| target.cut != Some(row)))
    {
        return Err(Error::unknown(
            "row of this reference",
            row,
            targets.iter().filter_map(|target| target.cut),
        )
        .at(&row.place));
    }
    Ok(targets)
}

/// The plan with the reference's own parameters.
fn with_parameters(plan: &Plan, reference: &Reference) -> Result<Option<Plan>> {
    let mut card = plan.card.clone();
    reference.parameters.iter().try_for_each(|(name, value)| card.set(name, value.clone()))?;
    (!reference.parameters.is_empty()).then(|| Plan::compile(card)).transpose()
}

/// Finds what is wrong with a reference without running it.
pub(crate) fn validate(plan: &Plan, reference: &Reference) -> Result<()> {
    with_parameters(plan, reference).and(targets(reference, &plan.layout)).map(drop)
}

impl Target<'_> {
    /// tagcast's number, and its error from Monte Carlo and from surrogates.
    fn found(&self, prediction: &Prediction, place: &Place) -> Result<[f64; 2]> {
        let no_yields = || {
            error!("there are no yields to compare"; "give the card a luminosity and the reference a cross_section").at(place)
        };
        let (count, scale) = (
            prediction.count(self.slot),
            if self.is_efficiency { 1.0 } else { prediction.produced().ok_or_else(no_yields)? },
        );
        let error =
            count.efficiency_mc_stat.hypot(count.efficiency_epistemic).hypot(count.efficiency_non_closure);
        Ok([scale * count.efficiency, scale * error])
    }

    fn compare(&self, [found, own_error]: [f64; 2]) -> Comparison {
        let (Tolerance { relative, sigmas, pull }, combined) = (self.tolerance, self.error.hypot(own_error));
        let allowed = relative.0 * self.value.abs() + sigmas * self.error + pull * combined;
        let shown = |value: f64, digits| {
            if self.is_efficiency {
                significant(100.0 * value, digits) + "%"
            } else {
                significant(value, digits)
            }
        };
        let with_error = |value: f64, error: f64| {
            shown(value, 5) + &if error > 0.0 { format!(" ± {}", shown(error, 3)) } else { String::new() }
        };
        Comparison {
            quantity: self.quantity.clone(),
            place: self.cut.unwrap_or(self.selection).place.clone(),
            found: with_error(found, own_error),
            expected: with_error(self.value, self.error),
            ratio: (self.value != 0.0).then(|| found / self.value),
            pull: (combined > 0.0).then(|| (found - self.value) / combined),
            allowed: format!("± {}", shown(allowed, 3)),
            grade: match &self.known_miss {
                _ if (found - self.value).abs() <= allowed => Grade::Passed,
                Some(reason) => Grade::KnownMiss(reason.clone()),
                None => Grade::Failed,
            },
        }
    }
}

impl Checker<'_> {
    /// `row` replaces the reference's `normalise_to`.
    pub fn reference(
        &mut self,
        plan: &Plan,
        reference: &Reference,
        row: Option<&str>,
    ) -> Result<Vec<Comparison>> {
        let (targets, place, own) =
            (targets(reference, &plan.layout)?, &reference.events.place, with_parameters(plan, reference)?);
        let paths = self.find(&reference.events).map_err(|error| match &reference.made_by {
            Some(command) => {
                error.help(format!("make it with `{command}`, and name its folder with --data")).absence()
            }
            None => error,
        })?;
        let tallied = self.run(own.as_ref().unwrap_or(plan), &paths, reference.cross_section)?;
        let (prediction, mut comparisons) = (Prediction::new(&tallied)?, Vec::new());
        let row = row.or(reference.normalise_to.as_ref().map(|row| row.as_str()));
        if !bounds_the_domain(reference)
            && targets.iter().all(|own| own.cut.is_some_and(|cut| Some(cut.as_str()) == row))
        {
            bail!(at place, "this reference has no numbers to compare, beside the row that it is normalised to"; "add some");
        }
        for target in &targets {
            let is_anchor = |own: &&Target| {
                own.selection == target.selection && own.cut.is_some_and(|cut| Some(cut.as_str()) == row)
            };
            let (found, anchor) = (target.found(&prediction, place)?, targets.iter().find(is_anchor));
            let factor = match anchor {
                Some(anchor) => anchor.value / anchor.found(&prediction, place)?[0],
                None => 1.0,
            };
            let mut comparison = target.compare(found.map(|value| factor * value));
            if anchor.is_some_and(|anchor| anchor.slot == target.slot) && factor.is_finite() {
                (comparison.allowed, comparison.pull, comparison.grade) =
                    (format!("scaled by {}", significant(factor, 3)), None, Grade::Passed);
            }
            comparisons.push(comparison);
        }
        for region in plan.layout.of_kind(Kind::Region) {
            let share = prediction.signal.out_of_domain_share(&[region.total]);
            let bounds =
                reference.out_of_domain.iter().flat_map(|bounds| [(">", bounds.above), ("<", bounds.below)]);
            for (side, bound) in bounds.filter_map(|(side, bound)| Some((side, bound?.0))) {
                comparisons.push(Comparison {
                    quantity: format!("{} out of domain", region.name),
                    place: place.clone(),
                    found: percent(share),
                    expected: String::new(),
                    ratio: None,
                    pull: None,
                    allowed: format!("{side} {}", percent(bound)),
                    grade: if side == ">" && share > bound || side == "<" && share < bound {
                        Grade::Passed
                    } else {
                        Grade::Failed
                    },
                });
            }
        }
        if comparisons.is_empty() {
            bail!(at place, "this reference has no numbers to compare"; "give the card a region");
        }
        Ok(comparisons)
    }
}
