//! `report.html`: the verdict, tables and plots of a run, in one self-contained page.

use indexmap::IndexSet;
use minijinja::value::{Serde, Value};
use minijinja::{Environment, context, escape_formatter};
use serde::Serialize;

use super::plots::{Plot, Subject};
use super::{summary, verdict};
use crate::base::limits;
use crate::base::text::fit_for_xml;
use crate::card::layout::SelectionKind;
use crate::recast::result::RunResult;

const METHOD: &str =
    "Bieringer, Kasieczka, Kieseler and Trabs, EPJC 84 (2024) 972, for classifier surrogates";
const STATISTICS: &str = "Cowan, Cranmer, Gross and Vitells, EPJC 71 (2011) 1554, and Read, J. Phys. G 28 (2002) 2693, for the limits";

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

    let mut citations = IndexSet::from([result.tallied.card.citation.clone()]);
    citations.extend(tally.bundles.iter().map(|bundle| bundle.citation.clone()));
    if has_surrogates && !citations.iter().any(|citation| citation.contains("EPJC 84 (2024) 972")) {
        citations.insert(METHOD.into());
    }
    if result.limits.is_some() {
        citations.insert(STATISTICS.into());
    }
    citations.insert(format!("tagcast {}", made.tagcast));

    let (limits, verdict) = result.limits.as_ref().map(verdict::parts).unzip();
    let values = context! {
        name => &result.name, style => include_str!("report.css"), warnings => Serde(&result.warnings),
        limits => Serde(limits.map(|table| table.filled())), verdict => verdict.unwrap_or_default(),
        most_plots => has_more.then_some(limits::PLOTS), sections => Serde(sections(result, plots)),
        citations => Serde(citations), heading, has_surrogates, provenance,
    };
    let mut templates = Environment::new();
    templates.set_formatter(|page, state, value| match value.as_str() {
        Some(text) if !value.is_safe() => escape_formatter(page, state, &Value::from(fit_for_xml(text))),
        _ => escape_formatter(page, state, value),
    });
    templates
        .render_named_str("report.html", include_str!("report.html"), values)
        .expect("the template is built in")
}
