//! What a card gave on samples that are too large to keep, so that CI can check it without them.
//!
//! A record holds only for the card that made it. The card's snapshot stands in for tagcast itself: a change to the
//! program that moves the card's numbers moves its snapshot, and so outdates the record too.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::checker::Checker;
use super::comparison::{Comparison, Grade};
use super::references::{self, Measurement};
use super::{snapshots, stored, targets};
use crate::base::error::{Result, error};
use crate::base::files::sha256_of_value;
use crate::base::yaml::Text;
use crate::card::plan::Plan;
use crate::card::references::Reference;
use crate::card::types::Card;

const FOLDER: &str = "records";

#[derive(Serialize, Deserialize)]
struct Record {
    /// Of what the numbers depend on.
    digests: IndexMap<String, String>,
    found: Measurement,
}

/// The card's prose and the reference's numbers are left out, so that they can be edited without new events.
fn digests(plan: &Plan, reference: &Reference) -> Result<IndexMap<String, String>> {
    let (name, title, description, citation, status, validated, not_verified) = Default::default();
    let card = Card {
        name,
        title,
        description,
        citation,
        status,
        validated,
        not_verified,
        final_state: String::new(),
        disjoint_from: Vec::new(),
        overlaps_with: Vec::new(),
        ..plan.card.without_checks()
    };
    let bundles = Vec::from_iter(plan.taggers.iter().map(|tagger| &tagger.bundle.digest));
    let sample = (&reference.events, &reference.made_by, &reference.parameters, reference.cross_section);
    let targets = targets::targets(reference, &plan.layout)?;
    let quantities = Vec::from_iter(targets.iter().map(|target| (target.slot, target.is_efficiency)));
    // A reference without a share keeps the digest that it has in stored records.
    let of_reference = match reference.share {
        Some(share) => sha256_of_value(&(sample, quantities, share)),
        None => sha256_of_value(&(sample, quantities)),
    };
    let digests = [
        ("card", sha256_of_value(&(card, bundles))),
        ("snapshot", snapshots::digest(&plan.card)?),
        ("reference", of_reference),
    ];
    Ok(digests.into_iter().map(|(part, digest)| (part.to_owned(), digest[..16].to_owned())).collect())
}

/// Measures each reference that has `made_by`, and gives the file written; `None` if there is no such reference.
pub(crate) fn update(checker: &mut Checker, plan: &Plan) -> Result<Option<PathBuf>> {
    let made =
        Vec::from_iter(plan.card.references.iter().filter(|(_, reference)| reference.made_by.is_some()));
    let Some((first, _)) = made.first() else { return Ok(None) };
    let path = stored::path_to_write(stored::location(FOLDER, &first.place), &plan.card.name)?;
    let mut records = IndexMap::new();
    for (name, reference) in made {
        let found = references::measure(checker, plan, reference)?;
        records.insert(name.value.clone(), Record { digests: digests(plan, reference)?, found });
    }
    stored::write(&path, records)?;
    Ok(Some(path))
}

/// Compares the reference `name` with its record, or fails for each thing that has changed since.
pub(crate) fn compare(
    plan: &Plan,
    name: &Text,
    row: Option<&str>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Comparison>> {
    let reference = &plan.card.references[name];
    let records = stored::read::<Record>(&stored::location(FOLDER, &name.place))?;
    let record = records.get(name.as_str()).ok_or_else(|| {
        error!("there is no record for `{name}` yet"; "make its sample, and run `tagcast check CARD --record`")
            .at(&name.place)
    })?;
    let mut changes = Vec::new();
    for (part, digest) in digests(plan, reference)? {
        if record.digests.get(&part) != Some(&digest) {
            changes.push(Comparison {
                quantity: format!("the {part}"),
                place: name.place.clone(),
                found: "changed".into(),
                expected: "as recorded".into(),
                ratio: None,
                pull: None,
                allowed: "after a new `tagcast check CARD --record`".into(),
                grade: Grade::Failed,
            });
        }
    }
    if changes.is_empty() {
        references::compare(plan, reference, &record.found, row, warnings)
    } else {
        Ok(changes)
    }
}

/// Of all the card's recorded numbers, the ratio to its reference that is furthest from one. `None` without records
/// that are up to date.
pub(crate) fn worst_ratio(plan: &Plan) -> Option<f64> {
    let mut ratios = Vec::new();
    for (name, _) in plan.card.references.iter().filter(|(_, reference)| reference.made_by.is_some()) {
        let comparisons = compare(plan, name, None, &mut Vec::new()).ok()?;
        if comparisons.iter().all(|comparison| comparison.ratio.is_none()) {
            return None;
        }
        ratios.extend(comparisons.iter().filter_map(|comparison| comparison.ratio));
    }
    let distance = |ratio: &f64| ratio.max(0.0).ln().abs();
    ratios.into_iter().max_by(|a, b| distance(a).total_cmp(&distance(b)))
}
