//! The outcome of `tagcast check` for a terminal, as JUnit XML, and as GitHub's annotations.

use std::path::Path;

use super::table::Table;
use crate::base::error::Place;
use crate::base::folder::in_checkout;
use crate::base::text::{markup, printable};
use crate::recast::check::comparison::{CheckStatus, Checked, Comparison, Grade};
use crate::recast::check::snapshots::REMEDY;

fn title(checked: &Checked) -> String {
    match &checked.source {
        Some(source) if source.is_empty() => format!("{} against {}", checked.card, checked.name),
        Some(source) => format!("{} on {} (source: {})", checked.card, checked.name, source.trim()),
        None => format!("{} against its snapshot {}", checked.card, checked.name),
    }
}

fn side_by_side<'a>(rows: impl Iterator<Item = &'a Comparison>, against: &str) -> String {
    let (mut table, mut reasons) =
        (Table::new(["", "tagcast", against, "ratio", "pull", "allowed", ""]), indexmap::IndexSet::new());
    for row in rows {
        let grade = match &row.grade {
            Grade::Passed => "ok".to_owned(),
            Grade::Failed => "FAILED".to_owned(),
            Grade::KnownMiss(reason) => format!("known miss {}", 1 + reasons.insert_full(reason).0),
        };
        let [ratio, pull] =
            [row.ratio.map(|ratio| format!("{ratio:.3}")), row.pull.map(|pull| format!("{pull:+.1}"))]
                .map(Option::unwrap_or_default);
        table.push([
            format!("  {}", row.quantity),
            row.found.clone(),
            row.expected.clone(),
            ratio,
            pull,
            row.allowed.clone(),
            grade,
        ]);
    }
    let reasons = reasons
        .iter()
        .zip(1..)
        .map(|(reason, number)| format!("  known miss {number}: {}\n", printable(reason.trim())));
    table.aligned() + &String::from_iter(reasons)
}

/// Of a snapshot, it shows only what has changed.
pub(crate) fn terminal(checked: &Checked) -> String {
    let body = match &checked.status {
        CheckStatus::Compared(rows) if checked.source.is_some() => side_by_side(rows.iter(), "reference"),
        CheckStatus::Compared(rows) if checked.has_failed() => {
            side_by_side(rows.iter().filter(|row| row.grade == Grade::Failed), "snapshot")
                + &format!("  {REMEDY}\n")
        }
        CheckStatus::Compared(rows) => format!("  {} entries are unchanged\n", rows.len()),
        CheckStatus::Skipped(error) => format!("  SKIPPED: {}\n", error.brief()),
        CheckStatus::NotRun(_) => "  NOT RUN\n".into(),
    };
    format!("{}\n{body}\n", printable(&title(checked)))
}

pub(crate) fn summary(all: &[Checked]) -> String {
    let line = |(kind, are_references): (&str, bool)| {
        let own = Vec::from_iter(all.iter().filter(|checked| checked.source.is_some() == are_references));
        let count = |is: fn(&Checked) -> bool| own.iter().filter(|checked| is(checked)).count();
        let (failed, skipped) =
            (count(Checked::has_failed), count(|own| matches!(own.status, CheckStatus::Skipped(_))));
        let not_run = count(|own| matches!(own.status, CheckStatus::NotRun(_)));
        let has_known_miss = |own: &Checked| matches!(&own.status, CheckStatus::Compared(rows) if !own.has_failed() && rows.iter().any(|row| row.grade != Grade::Passed));
        let known = Some(count(has_known_miss))
            .filter(|&count| count > 0)
            .map(|count| format!(" ({count} with known misses)"));
        let skips = (skipped > 0).then(|| format!(", {skipped} skipped"));
        let (passed, [known, skips]) =
            (own.len() - failed - skipped - not_run, [known, skips].map(Option::unwrap_or_default));
        (!own.is_empty()).then(|| {
            format!("{kind}: {passed} passed{known}, {failed} failed, {not_run} could not be run{skips}\n")
        })
    };
    [("snapshots", false), ("references", true)].into_iter().filter_map(line).collect()
}

fn difference(row: &Comparison) -> String {
    let allowed = if row.allowed.is_empty() { String::new() } else { format!(", allowed {}", row.allowed) };
    format!("{} is {}, and should be {}{allowed}", row.quantity, row.found, row.expected)
}

/// A suite for each reference or snapshot, and a test case for each number.
pub(crate) fn junit(all: &[Checked]) -> String {
    let suite = |checked: &Checked| {
        let cases: Vec<(&str, Option<(&str, String)>)> = match &checked.status {
            CheckStatus::Skipped(error) => vec![("run", Some(("skipped", error.brief())))],
            CheckStatus::NotRun(error) => vec![("run", Some(("error", error.brief())))],
            CheckStatus::Compared(rows) => Vec::from_iter(rows.iter().map(|row| match &row.grade {
                Grade::Passed => (&*row.quantity, None),
                Grade::Failed => (&*row.quantity, Some(("failure", difference(row)))),
                Grade::KnownMiss(reason) => {
                    (&*row.quantity, Some(("skipped", format!("known miss: {}; {reason}", difference(row)))))
                }
            })),
        };
        let name = markup(&format!(
            "{}.{}.{}",
            checked.card,
            if checked.source.is_some() { "references" } else { "snapshots" },
            checked.name
        ));
        let [failures, errors, skipped] = ["failure", "error", "skipped"].map(|tag| {
            cases.iter().filter(|(_, fault)| fault.as_ref().is_some_and(|own| own.0 == tag)).count()
        });
        let case = |(quantity, fault): &(&str, Option<(&str, String)>)| {
            let fault = fault
                .as_ref()
                .map(|(tag, message)| format!("<{tag} message=\"{}\"/>", markup(message)))
                .unwrap_or_default();
            format!("<testcase classname=\"{name}\" name=\"{}\">{fault}</testcase>\n", markup(quantity))
        };
        let counts = format!(
            "tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\"",
            cases.len()
        );
        format!(
            "<testsuite name=\"{name}\" {counts}>\n{}</testsuite>\n",
            String::from_iter(cases.iter().map(case))
        )
    };
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n{}</testsuites>\n",
        String::from_iter(all.iter().map(suite))
    )
}

fn annotation(level: &str, place: Option<&Place>, title: &str, message: &str) -> String {
    let data = |text: &str| printable(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let location = place.filter(|place| !place.file.is_empty()).map(|place| {
        let file = crate::base::folder::flatten(&in_checkout(Path::new(&*place.file)));
        format!("file={},line={},", property(&file.to_string_lossy()), place.line.max(1))
    });
    format!("::{level} {}title={}::{}\n", location.unwrap_or_default(), property(title), data(message))
}

/// Workflow commands, which GitHub shows beside the card's lines.
pub(crate) fn github(checked: &Checked) -> String {
    let title = title(checked);
    match &checked.status {
        CheckStatus::Skipped(error) => {
            annotation("warning", error.place(), &title, &format!("skipped: {}", error.brief()))
        }
        CheckStatus::NotRun(error) => annotation("error", error.place(), &title, &error.brief()),
        CheckStatus::Compared(rows) => {
            let failed = rows.iter().filter(|row| row.grade == Grade::Failed);
            failed.map(|row| annotation("error", Some(&row.place), &title, &difference(row))).collect()
        }
    }
}
