//! A card in words and tables, for `tagcast list` and `tagcast show`.

use super::summary::lines;
use super::table::Table;
use crate::card::bins::Bins;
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

/// `cards` come with the names that find them, and their worst ratios to their references.
pub(crate) fn list(cards: &[(String, Card, Option<f64>)]) -> String {
    let mut table = Table::new(["card", "luminosity", "status", "worst ratio", "final state", "title"]);
    for (name, card, ratio) in cards {
        let ratio = ratio.map(|ratio| format!("{ratio:.2}")).unwrap_or_default();
        table.push([
            name.clone(),
            luminosity(card),
            status(card),
            ratio,
            card.final_state.clone(),
            card.title.clone(),
        ]);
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

fn cells(bins: &Bins) -> Vec<String> {
    let mut lines =
        Vec::from_iter(bins.variables.iter().map(|(name, text)| format!("binned in {name}: {text}")));
    for (name, cell) in &bins.cells {
        let sides = cell.iter().map(|(variable, ends)| {
            format!("{variable} {}", Vec::from_iter(ends.iter().map(|end| end.0.to_string())).join(" to "))
        });
        lines.push(format!("bin {name}: {}", Vec::from_iter(sides).join(", ")));
    }
    lines
}

pub(crate) fn show(plan: &Plan) -> String {
    let (card, filled) = (&plan.card, |text: &String| !text.is_empty());
    let facts = [
        card.final_state.clone(),
        card.sqrt_s.map(|energy| format!("{} TeV", energy.0 / 1e3)).unwrap_or_default(),
        luminosity(card),
        status(card),
    ];
    let heading = [
        Vec::from_iter([card.name.clone(), card.title.clone()].into_iter().filter(filled)).join(": "),
        Vec::from_iter(facts.into_iter().filter(filled)).join(", "),
    ];
    let own_workspaces = card.likelihood.workspaces.iter().filter(|published| published.source.is_none());
    let published =
        card.published_files().into_iter().map(|(file, source)| (file.to_string(), Some(source.to_owned())));
    let likelihoods = published.chain(own_workspaces.map(|published| (published.file.to_string(), None)));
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
            SelectionKind::Cutflow => ("cut flow", card.cutflows[&selection.name].after(), None),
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
        let bins = match region.and_then(|region| region.bins.as_ref()).filter(|bins| bins.of.is_none()) {
            Some(bins) => cells(bins),
            None => selection.of.iter().map(|of| format!("bins of {of}: {:?}", selection.edges)).collect(),
        };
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
