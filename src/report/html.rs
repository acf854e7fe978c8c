//! `report.html`: the verdict and the tables of a run, in one self-contained page.

use super::table::Table;
use super::{summary, verdict};
use crate::base::text::markup;
use crate::recast::result::RunResult;

const STYLE: &str = "body{font:16px/1.5 system-ui,sans-serif;max-width:62em;margin:2em auto;padding:0 1em;overflow-wrap:anywhere}\
table{border-collapse:collapse;margin:1.5em 0;font-variant-numeric:tabular-nums}\
th,td{padding:.2em .8em;text-align:right;border-bottom:1px solid #ccc}th:first-child,td:first-child{text-align:left}";

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>\n", markup(text))
}

fn paragraphs(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    lines.into_iter().map(|line| element("p", line.as_ref().trim())).collect()
}

fn table(table: &Table) -> String {
    let row = |(index, cells): (usize, &Vec<String>)| {
        format!(
            "<tr>{}</tr>",
            String::from_iter(cells.iter().map(|cell| element(if index == 0 { "th" } else { "td" }, cell)))
        )
    };
    format!("<table>{}</table>\n", String::from_iter(table.filled().iter().enumerate().map(row)))
}

pub(crate) fn page(result: &RunResult) -> String {
    let (card, bundles, heading) =
        (&result.tallied.card, &result.tallied.tally.bundles, summary::heading(result));
    let mut body = element("h1", &heading[0]);
    if let Some((limits, lines)) = result.limits.as_ref().map(verdict::parts)
        && let Some((conclusion, others)) = lines.split_last()
    {
        body += &[element("h2", conclusion), table(&limits), paragraphs(others)].concat();
    }
    if !result.warnings.is_empty() {
        body += &(element("h2", "Warnings") + &paragraphs(&result.warnings));
    }
    body += &(element("h2", "Yields") + &String::from_iter(summary::tables(result).iter().map(table)));
    let digests =
        [format!("tagcast {}, card digest {}", result.provenance.tagcast, result.provenance.card_digest)];
    let digests = digests
        .into_iter()
        .chain(bundles.iter().map(|bundle| format!("{} digest {}", bundle.name, bundle.digest)));
    let citations =
        bundles.iter().map(|bundle| &bundle.citation).chain([&card.citation]).filter(|text| !text.is_empty());
    body += &[
        element("h2", "Provenance"),
        paragraphs(&heading[1..]),
        paragraphs(digests),
        paragraphs(citations.map(|text| format!("Cite: {text}"))),
    ]
    .concat();
    let title = element("title", &card.name);
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n{title}<style>{STYLE}</style>\n{body}</html>\n"
    )
}
