//! Cut flows and yields as LaTeX tables, and citations as BibTeX. They need no package.

use std::collections::HashSet;

use crate::base::text::printable;
use crate::recast::result::RunResult;
use crate::report::citations::citations;
use crate::report::table::Table;
use crate::report::typesetting::command_for;
use crate::report::{summary, verdict};

/// A longer table is split, since one cannot break across pages.
const ROWS_ON_A_PAGE: usize = 45;

/// Users' text stays text: nothing in it is taken for a command.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '#' | '$' | '%' | '&' | '_' => format!("\\{c}"),
        // BibTeX counts braces even after a backslash.
        '{' => r"\textbraceleft{}".into(),
        '}' => r"\textbraceright{}".into(),
        '\\' => r"\textbackslash{}".into(),
        '^' | '~' => format!("\\{c}{{}}"),
        // At the start of a row, these would belong to the line break before it.
        '[' | '*' => format!("{{{c}}}"),
        '<' | '>' | '|' => format!("${c}$"),
        '−' => "$-$".into(),
        '′' => "$'$".into(),
        _ => command_for(c).map_or(c.to_string(), |name| format!("$\\{name}{{}}$")),
    };
    printable(text).chars().map(escape).collect()
}

fn tabular(table: &Table) -> String {
    let line =
        |row: &Vec<String>| Vec::from_iter(row.iter().map(|cell| escaped(cell))).join(" & ") + " \\\\\n";
    let rows = table.filled();
    let start = format!(
        "\\begin{{tabular}}{{l{}}}\n\\hline\n{}\\hline\n",
        "r".repeat(rows[0].len() - 1),
        line(&rows[0])
    );
    let page = |rows: &[Vec<String>]| {
        format!("{start}{}\\hline\n\\end{{tabular}}\n\n", String::from_iter(rows.iter().map(line)))
    };
    rows[1..].chunks(ROWS_ON_A_PAGE).map(page).collect()
}

pub(crate) fn tables(results: &[RunResult]) -> Vec<u8> {
    let mut text = String::new();
    for result in results {
        text.extend(
            summary::heading(result)
                .iter()
                .chain(&result.warnings)
                .map(|line| format!("% {}\n", printable(line))),
        );
        text.extend(summary::tables(result).iter().map(|(.., table)| tabular(table)));
        text.extend(result.limits.iter().map(|limits| tabular(&verdict::parts(limits).0)));
    }
    text.into_bytes()
}

/// The word that follows `marker`, if it is a plain identifier.
fn identifier<'a>(citation: &'a str, marker: &str) -> Option<&'a str> {
    let rest = citation.split_once(marker)?.1;
    let word =
        rest.split(|c: char| !c.is_ascii_alphanumeric() && !"./-".contains(c)).next()?.trim_end_matches('.');
    (!word.is_empty()).then_some(word)
}

/// Each entry holds its citation as it is written. Its arXiv number or DOI, if it has one, is also its key.
pub(crate) fn bibliography(results: &[RunResult]) -> Vec<u8> {
    let (mut text, mut keys) = (String::new(), HashSet::new());
    for citation in citations(results) {
        let eprint = identifier(&citation, "arXiv:");
        let doi = identifier(&citation, "doi.org/").or(identifier(&citation, "doi:"));
        let first_word =
            citation.split(|c: char| !c.is_ascii_alphanumeric()).find(|word| !["", "The"].contains(word));
        let mut key = eprint.or(doi).or(first_word).unwrap_or("source").to_owned();
        while !keys.insert(key.to_lowercase()) {
            key.push('a');
        }
        text += &format!("@misc{{{key},\n  key = {{{key}}},\n  howpublished = {{{}}},\n", escaped(&citation));
        if let Some(eprint) = eprint {
            text += &format!("  archivePrefix = {{arXiv}},\n  eprint = {{{eprint}}},\n");
        }
        if let Some(doi) = doi {
            text += &format!("  doi = {{{doi}}},\n");
        }
        text += "}\n\n";
    }
    text.into_bytes()
}
