//! YODA 2 estimates, as Rivet's tools read them.

use serde_json::json;

use super::portable;
use crate::base::text::{file_stem, printable};
use crate::recast::distribution::{Bins, Distribution};

type Errors<'a> = [(&'a str, &'a [[f64; 2]])];

/// YODA's reader has no escapes in lists.
fn quoted<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let plain = |text: &str| format!("\"{}\"", printable(text).replace('"', "'").replace('\\', "/"));
    format!("[{}]", Vec::from_iter(texts.map(plain)).join(", "))
}

/// YODA has a bin below the first edge and one above the last, and an open end goes there. Labels have one such bin, first.
fn estimate(path: &str, own: &Distribution, values: &[f64], errors: &Errors) -> String {
    let (tag, kind, edges, [before, after]) = match portable(&own.bins) {
        Bins::Named(labels) => (
            "BINNEDESTIMATE<S>",
            "BinnedEstimate<s>",
            quoted(labels.iter().map(String::as_str)),
            [true, false],
        ),
        Bins::Edges(edges) => {
            let finite =
                Vec::from_iter(edges.iter().filter(|edge| edge.is_finite()).map(|edge| format!("{edge:e}")));
            let is_closed = [edges[0], edges[edges.len() - 1]].map(f64::is_finite);
            ("ESTIMATE1D", "Estimate1D", format!("[{}]", finite.join(", ")), is_closed)
        }
    };
    let mut text = format!("BEGIN YODA_{tag}_V3 {path}\nPath: {path}\nType: {kind}\n");
    for (key, value) in
        [("Title", &own.name), ("XLabel", &own.axis_label()), ("YLabel", &own.quantity().into())]
    {
        text += &format!("{key}: {}\n", json!(printable(value)));
    }
    text += &format!("---\nEdges(A1): {edges}\n");
    if !errors.is_empty() {
        text += &format!("ErrorLabels: {}\n", quoted(errors.iter().map(|(name, _)| *name)));
    }
    let empty = |is_due: bool| {
        if is_due { format!("nan{}\n", "\t---\t---".repeat(errors.len())) } else { String::new() }
    };
    text += &empty(before);
    for (bin, value) in values.iter().enumerate() {
        let shifts = errors.iter().map(|(_, shifts)| format!("\t{:e}\t{:e}", shifts[bin][1], shifts[bin][0]));
        text += &format!("{value:e}{}\n", String::from_iter(shifts));
    }
    format!("{text}{}END YODA_{tag}_V3\n\n", empty(after))
}

pub(crate) fn estimates(card: &str, all: &[Distribution]) -> Vec<u8> {
    let (card, mut text) = (file_stem(card), String::new());
    for own in all {
        text += &estimate(&format!("/{card}/{}", own.stem), own, &own.signal, &own.sources());
        if let Some(outside) = own.any_out_of_domain() {
            text += &estimate(&format!("/{card}/out_of_domain/{}", own.stem), own, outside, &[]);
        }
        if let Some(background) = &own.background {
            text += &estimate(
                &format!("/{card}/background/{}", own.stem),
                own,
                &background.values,
                &background.sources(),
            );
        }
        if let Some(observed) = &own.observed {
            text += &estimate(&format!("/REF/{card}/{}", own.stem), own, observed, &[]);
        }
    }
    text.into_bytes()
}
