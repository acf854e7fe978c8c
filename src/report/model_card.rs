//! A bundle's model card as tables and as the files of its `calibration` folder.

use super::calibration_plots::{self, title};
use super::summary::shown;
use super::table::Table;
use crate::base::error::Result;
use crate::base::files;
use crate::base::text::{markdown, percent, printable, significant};
use crate::calibration::counts::Counts;
use crate::calibration::model_card::{ModelCard, Tested};
use crate::calibration::unseen::Unseen;
use crate::surrogate::bundle::citation;
use crate::surrogate::bundle::manifest::Manifest;
use crate::surrogate::bundle::store::{CALIBRATION_NUMBERS, Files, README};
use crate::surrogate::domain::flag::commonest;

fn overview(card: &ModelCard) -> Table {
    let outputs = card.tables[0].outputs.keys().map(|output| format!("{output} coverage"));
    let mut table = Table::new(
        ["table", "jets", "out of domain", "pull width"].map(String::from).into_iter().chain(outputs),
    );
    for own in &card.tables {
        let coverages = own.outputs.values().map(|output| {
            output
                .coverage
                .as_ref()
                .map(|coverage| format!("{:.4}", coverage.mean_absolute_difference))
                .unwrap_or_default()
        });
        table.push(
            [title(own), own.jets.to_string(), percent(own.flagged), shown(own.fair_pull_width(), 3)]
                .into_iter()
                .chain(coverages),
        );
    }
    table
}

fn counts(card: &ModelCard, counts: &Counts) -> Table {
    let header =
        ["tags", "class", "jets", "real", "predicted", "± binomial", "± epistemic", "± non-closure", "pull"];
    let (mut table, mut totals) =
        (Table::new(header), Vec::from_iter(counts.0.iter().filter(|count| count.pt_bin.is_none())));
    totals.sort_by_key(|count| card.subject.manifest.output(&count.output).ok());
    for count in totals {
        let sizes = [count.jets, count.observed].map(|size| format!("{size:.0}"));
        let predicted = [count.predicted, count.binomial, count.epistemic, count.non_closure]
            .map(|size| format!("{size:.1}"));
        let pull = if count.is_populated { format!("{:+.1}", count.pull()) } else { String::new() };
        let names = [format!("{} > {}", count.output, count.above), count.class.clone()];
        table.push(names.into_iter().chain(sizes).chain(predicted).chain([pull]));
    }
    table
}

fn unseen(unseen: &Unseen) -> Table {
    let mut table =
        Table::new(["process", "tags", "real", "predicted", "± binomial", "± band", "flagged", "pull"]);
    for count in &unseen.counts {
        let names = [
            count.process.clone(),
            format!("{} > {}", count.output, count.above),
            format!("{:.0}", count.observed),
        ];
        let sizes =
            [count.predicted, count.binomial, count.band(), count.flagged].map(|size| format!("{size:.1}"));
        table.push(names.into_iter().chain(sizes).chain([format!("{:+.1}", count.pull())]));
    }
    table
}

fn outputs(card: &ModelCard) -> Table {
    let mut table =
        Table::new(["output", "non-closure", "spread", "signal", "real accuracy", "predicted", "divergence"]);
    let non_closure = |name: &str| card.non_closure.get(name).map_or("not measured".into(), f64::to_string);
    for (name, own) in &card.tables[0].outputs {
        let accuracy = own.accuracy.iter().flat_map(|accuracy| {
            [
                accuracy.signal.clone(),
                percent(accuracy.mean.real),
                percent(accuracy.mean.predicted),
                significant(accuracy.divergence, 3),
            ]
        });
        table.push([name.clone(), non_closure(name), significant(own.spread, 3)].into_iter().chain(accuracy));
    }
    for output in card.subject.manifest.discrete() {
        table.push([output.name.value.clone(), non_closure(&output.name)]);
    }
    table
}

fn binned(tested: &Tested) -> Table {
    let mut table =
        Table::new(["axes", "bins", "MD", "MAD", "noise / spread", "pull width", "amplification", "direct"]);
    for own in &tested.binned {
        let (coverage, amplification) = (
            [own.mean_difference, own.mean_absolute_difference],
            [own.amplification, own.direct.amplification],
        );
        let numbers =
            coverage.into_iter().chain([own.noise_over_spread, own.pull_width]).chain(amplification);
        table.push(
            [own.axes.join(", "), own.bins.to_string()]
                .into_iter()
                .chain(numbers.map(|value| shown(value, 2))),
        );
    }
    table
}

pub(crate) fn terminal(card: &ModelCard) -> String {
    let flagged = card.tables.iter().filter(|own| own.flagged > 0.02);
    let causes = flagged.map(|own| {
        printable(&format!(
            "out of domain in {}: {}",
            title(own),
            commonest(std::slice::from_ref(&own.flags))
        )) + "\n"
    });
    let mut sections = vec![outputs(card).aligned(), overview(card).aligned() + &String::from_iter(causes)];
    sections.extend(card.unseen.iter().map(|counts| unseen(counts).aligned()));
    sections.join("\n")
}

/// What the bundle is, and what goes in and comes out.
fn about(manifest: &Manifest) -> Vec<String> {
    let facts = [
        ("Authors", citation::names(&manifest.authors)),
        ("DOI", manifest.doi.as_ref().map(|doi| citation::bare_doi(doi).to_owned()).unwrap_or_default()),
        ("Licence", manifest.licence.clone()),
        ("Made from", manifest.provenance.clone()),
        ("Cite", manifest.citation.clone()),
    ];
    let facts = facts
        .iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(key, text)| format!("- {key}: {}\n", markdown(text.trim())));
    let mut inputs = Table::new(["input", "expression", "unit", "from", "to", "meaning"]);
    for input in manifest.inputs.iter() {
        let range = manifest.domain.as_ref().and_then(|domain| domain.ranges.get(&input.name));
        let [low, high] = [0, 1].map(|end| shown(range.map(|range| range[end]), 4));
        let expression = input.expression.as_ref().unwrap_or(&input.name).value.clone();
        inputs.push([
            input.name.value.clone(),
            expression,
            input.unit.clone(),
            low,
            high,
            input.description.clone(),
        ]);
    }
    let mut outputs = Table::new(["output", "values", "unit", "meaning"]);
    for output in manifest.outputs.iter() {
        let values =
            if output.is_discrete() { format!("{:?}", output.values) } else { "continuous".to_owned() };
        outputs.push([output.name.value.clone(), values, output.unit.clone(), output.description.clone()]);
    }
    vec![
        format!("{}\n", markdown(manifest.description.trim())),
        facts.collect(),
        "## Inputs and outputs\n\nThe ranges are those of the domain. The first plot shows the inputs within them.\n".into(),
        inputs.markdown(),
        outputs.markdown(),
    ]
}

/// The sections that only some tables have.
fn further_counts(card: &ModelCard) -> Vec<String> {
    let mut parts = Vec::new();
    for tested in &card.tables {
        let name = markdown(&title(tested));
        if let Some(halves) = &tested.crossed_halves {
            parts.push(format!("## Pulls on rows that fixed nothing\n\nThe non-closure was set on {name}, so its own pulls would flatter it. Here each half of the rows has the non-closure that the other half gives. The pull width under Closure is from these halves.\n"));
            parts.extend(halves.counts.iter().map(|half| counts(card, half).markdown()));
        }
    }
    let first = &card.tables[0];
    if !first.by_flavour.0.is_empty() {
        parts.push(format!("## Closure by flavour on {}\n", markdown(&title(first))));
        parts.push(counts(card, &first.by_flavour).markdown());
    }
    parts
}

fn readme(card: &ModelCard, plots: &Files) -> String {
    let (first, name) = (&card.tables[0], markdown(&title(&card.tables[0])));
    let mut parts = vec![
        format!("# Calibration of {}\n", markdown(&card.bundle)),
        format!(
            "For the bundle with digest `{}`, with {} members. {CALIBRATION_NUMBERS} has every number, and tagcast's manual defines the measures. They leave out jets that are out of domain.\n",
            card.digest, card.members
        ),
    ];
    parts.extend(card.warnings.iter().map(|warning| format!("Note: {}.\n", markdown(warning))));
    parts.extend(about(&card.subject.manifest));
    if let Some(counts) = &card.unseen {
        parts.push("## Processes that the fit never saw\n\nThese counts set the non-closure, by kind of jet and by score. They include jets that are out of domain, whose part is `flagged`. Each band here was fixed without its own process.\n".into());
        parts.push(unseen(counts).markdown());
    }
    parts.extend([
        "## Closure\n\nCoverage is the mean absolute difference from the nominal level. Pulls are those of tag counts by class and pT, with the binomial, epistemic and non-closure errors.\n".into(),
        overview(card).markdown(),
        format!("## Outputs on {name}\n\nThe non-closure is a shift in units of each jet's own width. Where it depends on the kind of jet, this is the largest.\n"),
        outputs(card).markdown(),
        format!("## Tag counts on {name}\n"),
        counts(card, &first.counts).markdown(),
    ]);
    parts.extend(further_counts(card));
    if !first.binned.is_empty() {
        parts.extend([format!("## Bins of equal probability on {name}\n\nMD and MAD are the mean and mean absolute difference of the members' coverage from nominal. They test the members only where the table's noise is below their spread.\n"),
        binned(first).markdown()]);
    }
    parts.push("## Plots\n".into());
    parts.extend(plots.keys().map(|file| {
        format!(
            "![{}]({file})\n",
            file.trim_start_matches("plot_").trim_end_matches(".svg").replace('_', " ")
        )
    }));
    parts.join("\n")
}

/// By name within the model card's folder.
pub(crate) fn files(card: &ModelCard) -> Result<Files> {
    let mut all = calibration_plots::plots(card)?;
    all.insert(README.into(), readme(card, &all).into_bytes());
    all.insert(CALIBRATION_NUMBERS.into(), files::to_json(card));
    Ok(all)
}
