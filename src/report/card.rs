//! A card in words and tables, for `tagcast list` and `tagcast show`.

use super::summary::lines;
use super::table::Table;
use crate::card::layout::SelectionKind;
use crate::card::plan::Plan;
use crate::card::types::Card;

fn status(card: &Card) -> String {
    card.status
        .map(|status| serde_json::json!(status).as_str().unwrap_or_default().replace('_', " "))
        .unwrap_or_default()
}

fn luminosity(card: &Card) -> String {
    card.luminosity.map(|luminosity| format!("{} /fb", luminosity.0)).unwrap_or_default()
}

/// `cards` come with the names that find them.
pub(crate) fn list(cards: &[(String, Card)]) -> String {
    let mut table = Table::new(["card", "luminosity", "status", "title"]);
    for (name, card) in cards {
        table.push([name.clone(), luminosity(card), status(card), card.title.clone()]);
    }
    table.left_aligned()
}

fn section(title: &str, entries: impl IntoIterator<Item = String>) -> String {
    let entries = Vec::from_iter(
        entries.into_iter().map(|entry| format!("  {}", Vec::from_iter(entry.split_whitespace()).join(" "))),
    );
    if entries.is_empty() {
        String::new()
    } else {
        format!("\n{}{}", lines(&[title.to_owned()]), lines(&entries))
    }
}

pub(crate) fn show(plan: &Plan) -> String {
    let (card, filled) = (&plan.card, |text: &String| !text.is_empty());
    let facts = [
        card.sqrt_s.map(|energy| format!("{} TeV", energy.0 / 1e3)).unwrap_or_default(),
        luminosity(card),
        status(card),
    ];
    let heading = [
        Vec::from_iter([card.name.clone(), card.title.clone()].into_iter().filter(filled)).join(": "),
        Vec::from_iter(facts.into_iter().filter(filled)).join(", "),
    ];
    let likelihoods =
        card.likelihood.workspaces.iter().map(|own| (own.file.value.clone(), own.source.clone()));
    let networks = plan
        .taggers
        .iter()
        .map(|tagger| &tagger.bundle.manifest)
        .filter(|manifest| manifest.source.is_some());
    let networks = networks.flat_map(|manifest| {
        manifest.member_files().map(|name| (name.value.clone(), manifest.source.clone()))
    });
    let needed = likelihoods
        .chain(networks)
        .map(|(file, source)| source.map_or(file.clone(), |source| format!("{file}, from {source}")));
    let mut parts = vec![
        lines(&Vec::from_iter(heading.into_iter().filter(filled))),
        section("about", [card.description.clone(), card.citation.clone()].into_iter().filter(filled)),
        section("validated", card.validated.iter().cloned()),
        section("not verified", card.not_verified.iter().cloned()),
        section(
            "parameters, which --set overrides",
            card.parameters.iter().map(|(name, value)| format!("{name} = {value}")),
        ),
        section(
            "systematics on the signal",
            card.systematics.iter().map(|(name, written)| format!("{name}: {}", serde_json::json!(written))),
        ),
        section("bundles", plan.taggers.iter().map(|tagger| tagger.bundle.describe())),
        section("files to put in a --data folder", needed),
    ];
    for selection in &plan.layout.selections {
        let (kind, after, region) = match selection.kind {
            SelectionKind::Cutflow => ("cut flow", None, None),
            SelectionKind::Region => {
                ("region", card.regions[&selection.name].after.as_ref(), card.regions.get(&selection.name))
            }
            SelectionKind::Histogram => ("histogram", card.histograms[&selection.name].after.as_ref(), None),
        };
        let parent = plan
            .layout
            .selections
            .iter()
            .find(|other| other.kind != SelectionKind::Histogram && Some(&other.name) == after);
        let cuts = selection.cuts.iter().skip(parent.map_or(0, |parent| parent.cuts.len()));
        let cuts = cuts.map(
            |(label, text)| if *label == text.value { label.clone() } else { format!("{label}: {text}") },
        );
        let bins = selection.of.iter().map(|of| format!("bins of {of}: {:?}", selection.edges));
        let backgrounds = region
            .iter()
            .flat_map(|region| &region.background)
            .map(|(name, own)| format!("background {name}: {:?}", own.yields.0));
        let observed = region
            .and_then(|region| region.observed.as_ref())
            .map(|counts| format!("observed: {:?}", counts.0));
        let title = format!(
            "{kind} {}{}",
            selection.name,
            after.map(|name| format!(", after {name}")).unwrap_or_default()
        );
        parts.push(section(&title, cuts.chain(bins).chain(backgrounds).chain(observed)));
    }
    parts.push(section(
        "references",
        card.references.iter().map(|(name, own)| format!("{name}: {}", own.source)),
    ));
    parts.concat()
}
