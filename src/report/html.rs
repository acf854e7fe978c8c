//! `report.html`: the verdict, tables and plots of a run, in one self-contained page.

use super::plots::{Plot, Subject};
use super::table::Table;
use super::{summary, verdict};
use crate::base::limits;
use crate::base::text::markup;
use crate::card::layout::Kind;
use crate::recast::result::RunResult;

const HEAD: &str = r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
"#;
const STYLE: &str = include_str!("report.css");
const METHOD: &str =
    "Bieringer, Kasieczka, Kieseler and Trabs, EPJC 84 (2024) 972, for classifier surrogates";
const STATISTICS: &str = "Cowan, Cranmer, Gross and Vitells, EPJC 71 (2011) 1554, and Read, J. Phys. G 28 (2002) 2693, for the limits";
const BANDS: &str = "The Monte Carlo error shrinks with more generated events. The epistemic error is the spread of the surrogates' \
    members, and non-closure is what they missed on held-out jets; more events change neither. Backgrounds are shown before any fit.";

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>\n", markup(text))
}

fn elements(tag: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    lines.into_iter().map(|line| element(tag, line.as_ref().trim())).collect()
}

/// Nothing, if it has no content.
fn section(title: &str, content: String) -> String {
    if content.is_empty() { content } else { element("h2", title) + &content }
}

fn table(table: &Table) -> String {
    let row = |(index, cells): (usize, Vec<String>)| {
        format!("<tr>{}</tr>", elements(if index == 0 { "th" } else { "td" }, cells))
    };
    format!(
        "<div class=\"table\"><table>{}</table></div>\n",
        String::from_iter(table.filled().into_iter().enumerate().map(row))
    )
}

fn conclusion(result: &RunResult) -> String {
    let (limits, mut lines) = result.limits.as_ref().map(verdict::parts).unzip();
    let headline = lines.as_mut().and_then(Vec::pop).unwrap_or("No limits, and so no verdict".into());
    let warnings = Some(elements("li", &result.warnings)).filter(|items| !items.is_empty());
    [
        format!("<h2 class=\"verdict\">{}</h2>\n", markup(&headline)),
        warnings.map(|items| format!("<ul class=\"warnings\">{items}</ul>\n")).unwrap_or_default(),
        limits.as_ref().map(table).unwrap_or_default(),
        elements("p", lines.unwrap_or_default()),
    ]
    .concat()
}

fn provenance(result: &RunResult) -> String {
    let (card, tally, own) = (&result.tallied.card, &result.tallied.tally, &result.provenance);
    let mut lines = summary::heading(result).split_off(1);
    lines.extend(tally.runs().map(|run| format!("{}: {} events read", run.info.file, run.info.events_read)));
    lines.push(format!("tagcast {}, seed {}, card digest {}", own.tagcast, own.seed, own.card_digest));
    lines.extend(tally.bundles.iter().map(|bundle| format!("{} digest {}", bundle.name, bundle.digest)));
    let mut citations = indexmap::IndexSet::from([card.citation.clone()]);
    citations.extend(tally.bundles.iter().map(|bundle| bundle.citation.clone()));
    let lacks_method = tally.bundles.iter().any(|bundle| !bundle.is_network)
        && !citations.iter().any(|own| own.contains("EPJC 84 (2024) 972"));
    citations.extend(lacks_method.then(|| METHOD.into()));
    citations.extend(result.limits.as_ref().map(|_| STATISTICS.into()));
    citations.insert(format!("tagcast {}", own.tagcast));
    let list = |items: String| format!("<ul>{items}</ul>\n");
    section("Provenance", list(elements("li", lines)))
        + &section("What to cite", list(elements("li", citations.iter().filter(|own| !own.is_empty()))))
}

/// `has_more` says that some plots were left out.
pub(super) fn page(result: &RunResult, plots: &[Plot], has_more: bool) -> String {
    let figures = |subject: Subject| -> String {
        plots
            .iter()
            .filter(|plot| plot.subject == subject)
            .map(|plot| format!("<figure>{}</figure>\n", plot.svg))
            .collect()
    };
    let tables = summary::tables(result);
    let of_kind = |kind: Kind| -> String {
        let own = tables.iter().filter(|(own, ..)| *own == kind);
        own.map(|(_, name, own)| figures(Subject::Bins(kind, name)) + &table(own)).collect()
    };
    let has_surrogates = result.tallied.tally.bundles.iter().any(|bundle| !bundle.is_network);
    let note = |is_due: bool, text: &str| if is_due { element("p", text) } else { String::new() };
    let body = [
        element("h1", &summary::heading(result)[0]),
        conclusion(result),
        note(has_more, &format!("Only the first {} plots are drawn.", limits::PLOTS)),
        section("Cut flows", of_kind(Kind::Cutflow)),
        section(
            "Regions",
            note(has_surrogates && !result.regions.is_empty(), BANDS)
                + &figures(Subject::Counts)
                + &of_kind(Kind::Region),
        ),
        section("Histograms", of_kind(Kind::Histogram)),
        section("Epistemic correlation", figures(Subject::Correlation)),
        section("Inputs against the training domain", figures(Subject::Inputs)),
        provenance(result),
    ];
    format!("{HEAD}{}<style>\n{STYLE}</style>\n{}</html>\n", element("title", &result.name), body.concat())
}
