//! What a user must know about the event files before trusting a result.

use crate::base::text::significant;
use crate::events::header::Format;
use crate::events::ledger::Ledger;
use crate::physics::pdg;
use crate::run::tally::{RunTally, Tallied};

/// Those that concern the files, and not what the card found in them.
pub(super) fn about_events(tallied: &Tallied) -> impl Iterator<Item = String> {
    tallied.tally.runs().flat_map(|run| about_run(run, tallied))
}

fn about_run(run: &RunTally, tallied: &Tallied) -> Vec<String> {
    let (mut found, ledger) =
        (run.info.warnings.clone(), Ledger::total(run.blocks.values().map(|block| &block.ledger)));
    if let Some((beams, sqrt_s)) = run.info.beams.zip(tallied.card.sqrt_s) {
        if (beams.sqrt_s() / sqrt_s.0 - 1.0).abs() > 1e-3 {
            let [own, wanted] = [beams.sqrt_s(), sqrt_s.0].map(|gev| significant(gev / 1e3, 4));
            found.push(format!("its beams collide at {own} TeV, and the card's sqrt_s is {wanted} TeV"));
        }
        if beams.ids != [pdg::PROTON; 2] {
            found.push(format!(
                "its beams are {} and {}, and cards are for protons",
                beams.ids[0], beams.ids[1]
            ));
        }
    }
    if ledger.census.parton_level_events > 0 && tallied.tally.needs.needs_hadrons {
        found.push(format!(
            "{} of its {} events are parton-level, and the card needs hadrons for its surrogates or substructure; shower them first",
            ledger.census.parton_level_events, ledger.events
        ));
    } else if (ledger.census.parton_level_events > 0 || run.info.format == Format::Lhe)
        && tallied.card.regions.values().any(|region| region.observed.is_some())
    {
        found.push("its events are not showered, so they are a poor match for the card's data".into());
    } else if tallied.tally.needs.needs_decays
        && ledger.events > 0
        && ledger.census.events_without_decays == ledger.events
    {
        found.push("its events have only final particles, so every jet counts as light and every lepton as prompt; keep the decayed particles".into());
    }
    if !ledger.census.invisible_ids.is_empty() {
        found.push(format!(
            "its stable particles with PDG ids {:?} count as invisible",
            Vec::from_iter(&ledger.census.invisible_ids)
        ));
    }
    found.into_iter().map(|warning| format!("{}: {warning}", run.info.file)).collect()
}
