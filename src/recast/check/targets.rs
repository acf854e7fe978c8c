//! The numbers of a reference, each with the row or bin of the card that it is for.

use std::ops::Range;

use crate::base::error::{Error, Result, bail};
use crate::base::shorthand::Either;
use crate::base::units::Fraction;
use crate::base::yaml::Text;
use crate::card::layout::{Layout, SelectionKind};
use crate::card::references::{Expectation, Reference, Tolerance};

/// A reference number and the slot that it is for.
pub(super) struct Target<'a> {
    pub quantity: String,
    /// The selection, and for a row of its cut flow the cut's label.
    pub selection: &'a Text,
    pub cut: Option<&'a Text>,
    pub slot: usize,
    pub value: f64,
    pub error: f64,
    pub is_efficiency: bool,
    pub tolerance: Tolerance,
    /// The reason, and the ratio that was found if the card gives it.
    pub known_miss: Option<(String, Option<f64>)>,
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
    let shares = |shares: &[Fraction]| Vec::from_iter(shares.iter().map(|share| share.0));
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
    if let Some(Either::Long(miss)) = &expected.known_miss
        && (miss.ratio.len() != values.len() || miss.ratio.iter().any(|ratio| !ratio.is_finite()))
    {
        bail!(at name.place, "the known miss of `{name}` needs a finite `ratio` for each of its {} numbers", values.len();
            "copy them from the output of `tagcast check`");
    }
    let known_miss = |bin: usize| match expected.known_miss.as_ref()? {
        Either::Short(reason) => Some((reason.clone(), None)),
        Either::Long(miss) => Some((miss.reason.clone(), Some(miss.ratio[bin]))),
    };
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
        known_miss: known_miss(bin),
    };
    Ok(slots.enumerate().map(target).collect())
}

pub(super) fn bounds_the_domain(reference: &Reference) -> bool {
    reference.out_of_domain.is_some_and(|bounds| bounds.above.or(bounds.below).is_some())
}

pub(super) fn targets<'a>(reference: &'a Reference, layout: &Layout) -> Result<Vec<Target<'a>>> {
    let mut targets = Vec::new();
    for (name, rows) in &reference.cutflows {
        let selection =
            layout.get(SelectionKind::Region, name).or_else(|_| layout.get(SelectionKind::Cutflow, name))?;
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
    for (kind, expectations) in
        [(SelectionKind::Region, &reference.regions), (SelectionKind::Histogram, &reference.histograms)]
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
    if reference.share() > 1.0 || reference.share() == 0.0 {
        bail!(at reference.events.place, "the sample's `share` is {}", reference.share(); "give one above 0 and up to 1");
    }
    if super::limits::targets(reference)?.is_empty() && targets.is_empty() && !bounds_the_domain(reference) {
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
