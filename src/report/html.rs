//! `report.html`: the verdict, tables and plots of a run, in one self-contained page.

use minijinja::value::{Serde, Value};
use minijinja::{Environment, context, escape_formatter};
use serde::Serialize;

use super::citations::citations;
use super::plots::{Plot, Subject};
use super::{summary, verdict};
use crate::base::limits;
use crate::base::text::fit_for_xml;
use crate::card::layout::SelectionKind;
use crate::recast::result::RunResult;

#[derive(Serialize)]
enum Part<'a> {
    Figure(&'a str),
    Table(Vec<Vec<String>>),
}

fn sections<'a>(result: &RunResult, plots: &'a [Plot]) -> [(&'static str, Vec<Part<'a>>); 5] {
    let figures = |subject: Subject| {
        Vec::from_iter(
            plots.iter().filter(|plot| plot.subject == subject).map(|plot| Part::Figure(&plot.svg)),
        )
    };
    let (mut cutflows, mut regions, mut histograms) = (Vec::new(), figures(Subject::Counts), Vec::new());
    for (kind, name, table) in summary::tables(result) {
        let section = match kind {
            SelectionKind::Cutflow => &mut cutflows,
            SelectionKind::Region => &mut regions,
            SelectionKind::Histogram => &mut histograms,
        };
        section.extend(figures(Subject::Bins(kind, name)));
        section.push(Part::Table(table.filled()));
    }
    [
        ("Cut flows", cutflows),
        ("Regions", regions),
        ("Histograms", histograms),
        ("Epistemic correlation", figures(Subject::Correlation)),
        ("Inputs against the training domain", figures(Subject::Inputs)),
    ]
}

/// `has_more` says that some plots were left out.
pub(super) fn page(result: &RunResult, plots: &[Plot], has_more: bool) -> String {
    let (tally, made) = (&result.tallied.tally, &result.provenance);
    let has_surrogates = tally.bundles.iter().any(|bundle| !bundle.is_network);
    let mut provenance = summary::heading(result);
    let heading = provenance.remove(0);
    provenance
        .extend(tally.runs().map(|run| format!("{}: {} events read", run.info.file, run.info.events_read)));
    provenance
        .push(format!("tagcast {}, seed {}, card digest {}", made.tagcast, made.seed, made.card_digest));
    provenance.extend(tally.bundles.iter().map(|bundle| format!("{} digest {}", bundle.name, bundle.digest)));

    let citations = citations([result]);
    let (limits, verdict) = result.limits.as_ref().map(verdict::parts).unzip();
    let values = context! {
        name => &result.name, style => include_str!("report.css"), warnings => Serde(&result.warnings),
        limits => Serde(limits.map(|table| table.filled())), verdict => verdict.unwrap_or_default(),
        regions_alone => Serde(result.limits.as_ref().and_then(verdict::regions_alone).map(|table| table.filled())),
        most_plots => has_more.then_some(limits::PLOTS), sections => Serde(sections(result, plots)),
        citations => Serde(citations), heading, has_surrogates, provenance,
    };
    render(include_str!("report.html"), values)
}

/// Every value is escaped, unless the template marks it as safe.
pub(super) fn render(template: &str, values: Value) -> String {
    let mut templates = Environment::new();
    templates.set_formatter(|page, state, value| match value.as_str() {
        Some(text) if !value.is_safe() => escape_formatter(page, state, &Value::from(fit_for_xml(text))),
        _ => escape_formatter(page, state, value),
    });
    templates.render_named_str("report.html", template, values).expect("the template is built in")
}
