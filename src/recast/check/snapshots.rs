//! A card's own results on small samples, stored beside it so that any change to them is noticed.

use std::collections::HashSet;
use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::checker::Checker;
use super::comparison::{Comparison, Grade};
use super::stored;
use crate::base::error::{Place, Result, error};
use crate::base::files;
use crate::base::shorthand::List;
use crate::base::text::significant;
use crate::base::yaml::{Located, Named, Text};
use crate::card::plan::Plan;
use crate::card::types::Card;
use crate::recast::prediction::Prediction;
use crate::run::settings::{Process, SIGNAL};

const FOLDER: &str = "snapshots";
/// Engines and CPUs differ by less, from rounding in single precision.
const TOLERANCE: f64 = 1e-4;
pub(crate) const REMEDY: &str =
    "if the change is meant, run `tagcast check CARD --update` and commit the result";

/// By cut-flow step, bin, bundle or definition.
type Snapshot = IndexMap<String, Entry>;

#[derive(Serialize, Deserialize)]
struct Entry {
    /// A cut's condition, a bin's bounds, or a digest. A small sample may have no event that a change
    /// to it would move.
    is: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    efficiency: Option<f64>,
    #[serde(skip)]
    place: Place,
}

fn read(name: &Text) -> Result<Snapshot> {
    stored::read(&stored::location(FOLDER, &name.place))?.swap_remove(name.as_str()).ok_or_else(|| {
        error!("there is no snapshot for `{name}` yet"; "make it with `tagcast check CARD --update`")
            .at(&name.place)
    })
}

/// Of all the card's snapshots as they are stored.
pub(super) fn digest(card: &Card) -> Result<String> {
    Ok(files::sha256_of_value(&card.snapshots.keys().map(read).collect::<Result<Vec<_>>>()?))
}

/// The name, a short digest and the place of all that the cuts and the limits rest on. `anywhere` is for what has no place.
fn definitions<'c>(card: &'c Card, anywhere: &'c Place) -> Vec<(String, String, &'c Place)> {
    fn entry<'a>(quantity: String, value: &impl Serialize, place: &'a Place) -> (String, String, &'a Place) {
        (quantity, format!("definition {}", &files::sha256_of_value(value)[..8]), place)
    }
    fn section<'a>(key: &str, named: &'a Named<impl Serialize>) -> Vec<(String, String, &'a Place)> {
        named.iter().map(|(name, value)| entry(format!("{key}.{name}"), value, &name.place)).collect()
    }
    let steps = card
        .overlap_removal
        .iter()
        .zip(1..)
        .map(|(step, number)| entry(format!("overlap step {number}"), step, &step.drop.place));
    let sections = [
        section("parameters", &card.parameters),
        section("maps", &card.maps),
        section("attributes", &card.attributes),
        section("efficiencies", &card.efficiencies),
        section("smearings", &card.smearings),
        section("objects", &card.objects),
        section("surrogates", &card.surrogates),
        section("variables", &card.variables),
        section("periods", &card.periods),
    ];
    let counts = card.regions.iter().filter(|(_, own)| own.has_counts()).map(|(name, own)| {
        entry(format!("{name}: counts"), &(&own.background, &own.observed, own.control), &name.place)
    });
    let cells = card.regions.iter().filter_map(|(name, region)| {
        let bins = region.bins.as_ref().filter(|bins| bins.of.is_none())?;
        Some(entry(format!("{name}: cells"), bins, &name.place))
    });
    let likelihood =
        (!card.likelihood.is_empty()).then(|| entry("likelihood".into(), &card.likelihood, anywhere));
    sections.into_iter().flatten().chain(steps).chain(cells).chain(counts).chain(likelihood).collect()
}

fn compare(quantity: &str, now: Option<&Entry>, before: Option<&Entry>, card: &Place) -> Comparison {
    let [found, expected] = [now, before].map(|entry| entry.and_then(|entry| entry.efficiency));
    let is_same = now.map(|own| &own.is) == before.map(|own| &own.is);
    let is_close = found
        .zip(expected)
        .is_none_or(|(found, expected)| (found - expected).abs() <= TOLERANCE * expected.abs() + 1e-15);
    let shown = |entry: Option<&Entry>| match entry {
        None => "absent".to_owned(),
        Some(Entry { efficiency: Some(efficiency), .. }) if is_same => {
            significant(100.0 * efficiency, 6) + "%"
        }
        Some(entry) => entry.is.clone(),
    };
    Comparison {
        quantity: quantity.to_owned(),
        place: now.map_or(card, |own| &own.place).clone(),
        found: shown(now),
        expected: shown(before),
        ratio: found
            .zip(expected)
            .map(|(found, expected)| found / expected)
            .filter(|ratio| ratio.is_finite()),
        pull: None,
        allowed: String::new(),
        grade: if is_same && is_close { Grade::Passed } else { Grade::Failed },
    }
}

impl Checker<'_> {
    fn take(&mut self, plan: &Plan, events: &Located<List<String>>) -> Result<Snapshot> {
        let tallied = self.run(&[plan], &self.find(events)?, Process::named(SIGNAL))?.remove(0);
        let (prediction, mut snapshot, mut seen) =
            (Prediction::new(&tallied)?, Snapshot::new(), HashSet::new());
        let mut add = |mut quantity: String, is: String, slot: Option<usize>, place: &Place| {
            while snapshot.contains_key(&quantity) {
                quantity += " again";
            }
            let rounded = |slot| format!("{:.8e}", prediction.count(slot).efficiency).parse().ok();
            snapshot.insert(quantity, Entry { is, efficiency: slot.and_then(rounded), place: place.clone() });
        };
        for selection in &plan.layout.selections {
            let (name, labels) =
                (&selection.name, || selection.cuts.iter().map(|(label, text)| (label, text.as_str())));
            for (step, (label, text)) in selection.cuts.iter().enumerate() {
                // A step that is inherited is stored once, where it first stands.
                if seen.insert(files::sha256_of_value(&Vec::from_iter(labels().take(step + 1)))) {
                    let condition = Vec::from_iter(text.split_whitespace()).join(" ");
                    add(
                        format!("{name}: {label}"),
                        condition,
                        Some(selection.rows.start + step),
                        &text.place,
                    );
                }
            }
            for (bin, (edges, of)) in selection.edges.windows(2).zip(selection.of.iter().cycle()).enumerate()
            {
                add(
                    format!("{name}[{bin}]"),
                    format!("{} <= {of} < {}", edges[0], edges[1]),
                    Some(selection.bins.start + bin),
                    &of.place,
                );
            }
        }
        for bundle in &tallied.tally.bundles {
            let named = plan.card.surrogates.values().map(|own| &own.bundle);
            let written = named.clone().find(|own| own.contains(&bundle.name)).or(named.clone().next());
            add(
                format!("bundle {}", bundle.name),
                bundle.digest.clone(),
                None,
                written.map_or(&events.place, |own| &own.place),
            );
        }
        let card = &plan.card;
        let conditions = [
            ("luminosity", card.luminosity.map(|own| own.0), "/fb"),
            ("sqrt_s", card.sqrt_s.map(|own| own.0), "GeV"),
        ];
        for (quantity, value, unit) in conditions {
            value
                .iter()
                .for_each(|value| add(quantity.into(), format!("{value} {unit}"), None, &events.place));
        }
        for (quantity, digest, place) in definitions(card, &events.place) {
            add(quantity, digest, None, place);
        }
        Ok(snapshot)
    }

    pub fn snapshot(&mut self, plan: &Plan, name: &Text) -> Result<Vec<Comparison>> {
        let (before, now) = (read(name)?, self.take(plan, &plan.card.snapshots[name])?);
        let quantities = now.keys().chain(before.keys().filter(|quantity| !now.contains_key(*quantity)));
        Ok(quantities
            .map(|quantity| compare(quantity, now.get(quantity), before.get(quantity), &name.place))
            .collect())
    }

    /// Rewrites all snapshots of a card, and gives their file; `None` if it has none.
    pub fn update(&mut self, plan: &Plan) -> Result<Option<PathBuf>> {
        let Some(first) = plan.card.snapshots.keys().next() else { return Ok(None) };
        let path = stored::path_to_write(stored::location(FOLDER, &first.place), &plan.card.name)?;
        let samples = plan
            .card
            .snapshots
            .iter()
            .map(|(name, events)| Ok((name.value.clone(), self.take(plan, events)?)));
        stored::write(&path, samples.collect::<Result<_>>()?)?;
        Ok(Some(path))
    }
}
