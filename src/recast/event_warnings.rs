//! What a user must know about the event files before trusting a result.

use crate::base::text::significant;
use crate::events::census::Census;
use crate::events::header::Format;
use crate::events::ledger::Ledger;
use crate::physics::pdg;
use crate::run::cross_sections::TABLES_SQRT_S;
use crate::run::tally::needs::Needs;
use crate::run::tally::sums::{RunTally, Tallied};

/// In QCD, fewer events than this have a pair of quarks at a boson's mass by chance.
const MAX_CHANCE_PAIRS: f64 = 0.3;

/// Those that concern the files, and not what the card found in them.
pub(crate) fn about_events(tallied: &Tallied) -> impl Iterator<Item = String> {
    tallied.tally.runs().flat_map(|run| about_run(run, tallied))
}

fn about_run(run: &RunTally, tallied: &Tallied) -> Vec<String> {
    let (mut found, ledger) =
        (run.info.warnings.clone(), Ledger::total(run.blocks.values().map(|block| &block.ledger)));
    if let Some((beams, sqrt_s)) = run.info.beams.zip(tallied.card.sqrt_s) {
        if !beams.collide_at(sqrt_s.0) {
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
    if tallied.settings.processes.iter().any(|process| process.table.is_some())
        && run.info.beams.is_some_and(|beams| !beams.collide_at(TABLES_SQRT_S))
    {
        found.push("its beams do not collide at 13 TeV, which the built-in cross-sections are for".into());
    }
    if ledger.census.parton_level_events > 0 && tallied.tally.needs.needs_hadrons {
        found.push(format!(
            "{} of its {} events are parton-level, and the card needs hadrons for its surrogates or substructure; shower them first",
            ledger.census.parton_level_events, ledger.events
        ));
    } else if (ledger.census.parton_level_events > 0 || run.info.format == Format::Lhe)
        && tallied.card.regions.values().any(|region| region.has_counts())
    {
        found.push("its events are not showered, so they are a poor match for the card's data".into());
    }
    if ledger.events > 0 {
        found.extend(lacking(&ledger.census, ledger.events, &tallied.tally.needs));
        found.extend(ledger.census.warnings(ledger.events, tallied.card.long_lived));
    }
    found.into_iter().map(|warning| format!("{}: {warning}", run.info.file)).collect()
}

/// What the card reads and the records do not have.
fn lacking(census: &Census, events: u64, needs: &Needs) -> Vec<String> {
    let mut found = Vec::new();
    if census.events_without_decays == events && census.parton_level_events == 0 {
        if needs.needs_decays || needs.needs_resonances || needs.needs_taus && census.events_with_taus == 0 {
            found.push("its events have only final particles, so every jet counts as light and every lepton as prompt, and there are no taus or resonances; keep the decayed particles".into());
        }
        return found;
    }
    if needs.needs_labels || needs.needs_resonances {
        found.extend(lacking_resonances(census, events, needs));
    }
    let lost_b_hadrons = census.events_with_b_quarks > 0 && census.events_with_b_hadrons == 0;
    if needs.needs_b_hadrons && lost_b_hadrons && census.parton_level_events == 0 {
        found.push("its events have b quarks and no b hadrons, so no jet counts as a b jet; keep the decayed hadrons".into());
    }
    found
}

fn lacking_resonances(census: &Census, events: u64, needs: &Needs) -> Option<String> {
    let unwritten = if needs.needs_resonances {
        census.events_with_unwritten_bosons
    } else {
        census.events_with_unwritten_hadronic_bosons
    };
    let undecayed = census.events_with_undecayed_resonances;
    let (cause, remedy) = if census.events_without_hard_process == events {
        (
            "its events have no hard process".into(),
            "keep the top quarks, bosons and their products in the record",
        )
    } else if undecayed > 0 {
        (
            format!("{undecayed} of its {events} events have top quarks or bosons without decay products"),
            "decay them, and link the products to them",
        )
    } else if unwritten as f64 > MAX_CHANCE_PAIRS * events as f64 {
        (
            format!(
                "{unwritten} of its {events} events seem to have W, Z or Higgs bosons, or top quarks, that decayed in the matrix element and are not in the record"
            ),
            "have the generator write them, as Sherpa does for its hard decays",
        )
    } else {
        return None;
    };
    Some(format!("{cause}, so jets lack their `label` and `resonances` is incomplete; {remedy}"))
}
