//! Compares a card's limits on the cross-section with the experiment's.

use super::comparison::{Comparison, Grade, Measured};
use crate::base::error::{Result, bail, error};
use crate::base::shorthand::Either;
use crate::base::text::significant;
use crate::card::references::{KnownMiss, Reference};
use crate::recast::prediction::Prediction;
use crate::recast::verdict::Candidates;
use crate::run::tally::sums::Tallied;

const OBSERVED: &str = "observed limit";
const EXPECTED: &str = "expected limit";
const FALLBACK: &str = "observed limit, from the counts";

pub(super) struct LimitTarget<'a> {
    pub quantity: &'static str,
    fb: f64,
    known_miss: Option<&'a KnownMiss>,
}

pub(super) fn targets(reference: &Reference) -> Result<Vec<LimitTarget<'_>>> {
    let Some(limits) = &reference.limits else { return Ok(Vec::new()) };
    let mut targets = Vec::new();
    for (quantity, written) in
        [(OBSERVED, &limits.observed), (EXPECTED, &limits.expected), (FALLBACK, &limits.fallback)]
    {
        let (limit, known_miss) = match written {
            None => continue,
            Some(Either::Short(limit)) => (limit, None),
            Some(Either::Long(missed)) => (&missed.limit, Some(&missed.known_miss)),
        };
        if known_miss.is_some_and(|miss| !matches!(miss.ratio[..], [ratio] if ratio.is_finite())) {
            bail!(at limits.place, "the known miss of a limit needs one finite `ratio`"; "copy it from the output of `tagcast check`");
        }
        targets.push(LimitTarget { quantity, fb: 1e3 * limit.0, known_miss });
    }
    if targets.is_empty() || !(1.0..f64::MAX).contains(&limits.factor) {
        bail!(at limits.place, "there is no limit here, or its `factor` is below 1"; "write them as in {{observed: 2.2 fb, factor: 1.4}}");
    }
    Ok(targets)
}

/// In fb. `tallies` are the card's with its published files, and then without them if the reference asks for that.
pub(super) fn measure(reference: &Reference, tallies: &[Tallied], threads: usize) -> Result<Vec<Measured>> {
    let targets = targets(reference)?;
    if targets.is_empty() {
        return Ok(Vec::new());
    }
    let no_limit = || {
        let error = error!("the card gives no limit to compare"; "check its counts, and the reference's `cross_section`");
        error.at(&reference.events.place)
    };
    let mut verdicts = Vec::new();
    for tallied in tallies {
        let prediction = Prediction::new(tallied)?;
        verdicts.push(Candidates::new(&prediction)?.ok_or_else(no_limit)?.verdict(threads)?.0);
    }
    let measure = |target: &LimitTarget| {
        let pb = match target.quantity {
            OBSERVED => verdicts[0].cross_section_up_obs_pb,
            EXPECTED => verdicts[0].cross_section_up_exp_pb[2],
            _ => verdicts[verdicts.len() - 1].cross_section_up_obs_pb,
        };
        let value = 1e3 * pb.ok_or_else(no_limit)? / reference.share();
        Ok(Measured { quantity: target.quantity.into(), value, error: 0.0 })
    };
    targets.iter().map(measure).collect()
}

pub(super) fn compare(reference: &Reference, target: &LimitTarget, found: f64) -> Comparison {
    let (factor, ratio) = (reference.limits.as_ref().map_or(1.0, |limits| limits.factor), found / target.fb);
    let is_met = |ratio: f64| (1.0 / factor..=factor).contains(&ratio);
    let mut comparison = Comparison {
        quantity: target.quantity.into(),
        place: reference.limits.as_ref().map_or(&reference.events.place, |limits| &limits.place).clone(),
        found: format!("{} fb", significant(found, 3)),
        expected: format!("{} fb", significant(target.fb, 3)),
        ratio: Some(ratio),
        pull: None,
        allowed: format!("a factor of {factor}"),
        grade: if is_met(ratio) { Grade::Passed } else { Grade::Failed },
    };
    if let Some(miss) = target.known_miss {
        comparison.grade = Grade::KnownMiss(miss.reason.clone());
        comparison.hold_to_known_ratio(miss.ratio[0], is_met(ratio));
    }
    comparison
}
