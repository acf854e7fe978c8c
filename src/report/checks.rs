//! The outcome of `tagcast check` for a terminal, as JUnit XML, and as GitHub's annotations.

use std::path::Path;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::table::Table;
use crate::base::error::Place;
use crate::base::folder::in_checkout;
use crate::base::text::{fit_for_xml, printable};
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
    let mut lines = String::new();
    for (kind, are_references) in [("snapshots", false), ("references", true)] {
        let [mut passed, mut known, mut failed, mut not_run, mut skipped] = [0; 5];
        for checked in all.iter().filter(|checked| checked.source.is_some() == are_references) {
            match &checked.status {
                CheckStatus::Skipped(_) => skipped += 1,
                CheckStatus::NotRun(_) => not_run += 1,
                CheckStatus::Compared(_) if checked.has_failed() => failed += 1,
                CheckStatus::Compared(rows) => {
                    passed += 1;
                    known += usize::from(rows.iter().any(|row| row.grade != Grade::Passed));
                }
            }
        }
        if passed + failed + not_run + skipped > 0 {
            let known = if known > 0 { format!(" ({known} with known misses)") } else { String::new() };
            let skips = if skipped > 0 { format!(", {skipped} skipped") } else { String::new() };
            lines += &format!(
                "{kind}: {passed} passed{known}, {failed} failed, {not_run} could not be run{skips}
"
            );
        }
    }
    lines
}

fn difference(row: &Comparison) -> String {
    let allowed = if row.allowed.is_empty() { String::new() } else { format!(", allowed {}", row.allowed) };
    format!("{} is {}, and should be {}{allowed}", row.quantity, row.found, row.expected)
}

/// A suite for each reference or snapshot, and a test case for each number.
pub(crate) fn junit(all: &[Checked]) -> String {
    let mut report = Report::new("tagcast check");
    for checked in all {
        let kind = if checked.source.is_some() { "references" } else { "snapshots" };
        let name = fit_for_xml(&format!("{}.{kind}.{}", checked.card, checked.name));
        let mut suite = TestSuite::new(&name);
        let mut add = |quantity: &str, mut status: TestCaseStatus, message: String| {
            status.set_message(fit_for_xml(&message));
            let mut case = TestCase::new(fit_for_xml(quantity), status);
            case.set_classname(&name);
            suite.add_test_case(case);
        };
        let (skipped, failed) = (TestCaseStatus::skipped, TestCaseStatus::non_success);
        match &checked.status {
            CheckStatus::Skipped(error) => add("run", skipped(), error.brief()),
            CheckStatus::NotRun(error) => add("run", failed(NonSuccessKind::Error), error.brief()),
            CheckStatus::Compared(rows) => {
                for row in rows {
                    let (status, note) = match &row.grade {
                        Grade::Passed => (TestCaseStatus::success(), String::new()),
                        Grade::Failed => (failed(NonSuccessKind::Failure), difference(row)),
                        Grade::KnownMiss(reason) => {
                            (skipped(), format!("known miss: {}; {reason}", difference(row)))
                        }
                    };
                    add(&row.quantity, status, note);
                }
            }
        }
        report.add_test_suite(suite);
    }
    report.to_string().expect("it is written to memory")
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
