//! What a user must know before trusting a result.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::event_warnings::about_events;
use super::prediction::Prediction;
use crate::base::text::percent;
use crate::card::layout::SelectionKind;
use crate::events::options::Shard;
use crate::run::tally::sums::{Tallied, Tally};
use crate::run::tally::yields::ProcessSummary;
use crate::surrogate::domain::flag::commonest;

pub(crate) fn warnings(prediction: &Prediction) -> Vec<String> {
    let Prediction { tallied, signal, layout, simulated, .. } = prediction;
    let (card, tally) = (&tallied.card, &tallied.tally);
    let mut all: IndexSet<String> = about_events(tallied).collect();
    all.extend(tally.doubts.iter().cloned());
    all.extend(simulated.iter().chain([signal]).flat_map(|own| own.warnings.iter().cloned()));
    if tally.shard != Shard::WHOLE {
        all.insert(format!(
            "this is shard {}, and its numbers rest on its events alone; join all with `tagcast merge`",
            tally.shard
        ));
    }
    if let Some(warning) = no_cross_section(&signal.processes) {
        all.insert(warning);
    } else if card.luminosity.is_none() {
        all.insert("there are efficiencies but no yields, because the card has no `luminosity`".into());
    }
    if card.likelihood.fits(card).is_empty() && card.regions.values().any(|region| region.has_counts()) {
        all.insert(
            "there are no limits, because no signal region has both a background and observed counts".into(),
        );
    }
    for (sample, own) in card.likelihood.simulated.keys().zip(simulated) {
        let fitted =
            layout.of_kind(SelectionKind::Region).filter(|region| card.regions[&region.name].has_counts());
        for region in fitted.filter(|region| region.bins.clone().any(|slot| own.shares[slot].events == 0.0)) {
            all.insert(format!("the simulated background `{sample}` has no event in a bin of {}, and counts as exactly zero there; simulate more, or merge bins", region.name));
        }
    }
    all.extend(about_gaps(tally));
    let shifts = signal
        .shares
        .iter()
        .enumerate()
        .map(|(slot, share)| prediction.systematic_shifts(slot, &share.all, true));
    let shifts = Vec::from_iter(shifts);
    for (index, (name, written)) in card.systematics.iter().enumerate() {
        if written.in_full().varied_sides() > 0 && shifts.iter().all(|shifts| shifts[index] == [0.0; 2]) {
            all.insert(format!(
                "the systematic `{name}` changes no yield; check that a cut uses what it varies"
            ));
        }
    }
    for bundle in tally.bundles.iter().filter(|bundle| !bundle.is_network) {
        if !bundle.has_domain {
            all.insert(format!("{} has no validity domain, so extrapolation goes unnoticed", bundle.name));
        }
        if bundle.members < 2 {
            all.insert(format!(
                "{} has one member, so its epistemic uncertainty is unknown, not zero",
                bundle.name
            ));
        }
    }
    let shares = layout
        .of_kind(SelectionKind::Region)
        .map(|region| (region, prediction.signal.out_of_domain_share(&[region.total])));
    let outside: Vec<String> = shares
        .filter(|(_, share)| share.abs() > 1e-4)
        .map(|(region, share)| format!("{} in {}", percent(share), region.name))
        .collect();
    if !outside.is_empty() {
        let fate = if tallied.settings.extrapolate {
            "it is extrapolated"
        } else {
            "upper limits leave it out unless --extrapolate is given"
        };
        all.insert(format!(
            "signal out of the surrogate's domain: {}{}; {fate}",
            outside.join(", "),
            culprits(tallied)
        ));
    }
    all.into_iter().collect()
}

fn about_gaps(tally: &Tally) -> Vec<String> {
    let mut counts: BTreeMap<&str, f64> = BTreeMap::new();
    for block in tally.blocks() {
        for (gap, events) in &block.gaps {
            *counts.entry(gap).or_default() += events;
        }
        // Stored results may have the count without the expression.
        if block.gaps.is_empty() && block.undefined_events > 0.0 {
            let gap = "an expression was undefined, as 0/0 is, and counted as missing; guard it with if(…)";
            *counts.entry(gap).or_default() += block.undefined_events;
        }
    }
    counts.iter().map(|(gap, events)| format!("in {events} events {gap}")).collect()
}

pub(super) fn no_cross_section(processes: &[ProcessSummary]) -> Option<String> {
    let why = &processes.iter().find(|process| process.cross_section_pb.is_none())?.cross_section_origin;
    Some(format!(
        "there are efficiencies but no yields, for lack of a cross-section ({why}); pass --cross-section"
    ))
}

/// The inputs that put the most jets out of domain.
fn culprits(tallied: &Tallied) -> String {
    let named = commonest(&tallied.tally.flag_counts());
    if named.is_empty() { named } else { format!(" (jets: {named})") }
}
