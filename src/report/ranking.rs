//! Many searches on one signal, in the terminal and as a page that links to each.

use minijinja::context;
use minijinja::value::Serde;

use super::citations::citations;
use super::table::Table;
use super::verdict::{conclusion, with_domain};
use super::{canvas, html, ranking_plot, summary};
use crate::base::error::Result;
use crate::base::files;
use crate::base::replace::Contents;
use crate::base::text::significant;
use crate::recast::ranking::{self, Ranking, Search};
use crate::recast::result::{REPORT_NAME, RunResult};
use crate::stats::inference::Status;

const COMBINED_WORKSPACE: &str = "combination.json";
pub(crate) const FILES: [&str; 6] =
    [ranking::FILE_NAME, REPORT_NAME, COMBINED_WORKSPACE, "summary.svg", "summary.png", "summary.pdf"];

fn remarks(search: &Search) -> String {
    let Some(verdict) = &search.limits else { return String::new() };
    let mut remarks = Vec::new();
    if verdict.limits.excluded == Some(true) {
        remarks.push("excludes".to_owned());
    }
    if verdict.limits.status == Status::NoSignal {
        remarks.push("no signal".into());
    } else if !verdict.absent_files.is_empty() {
        remarks.push("from counts alone".into());
    }
    if verdict.limits.status == Status::NoFiniteLimit {
        remarks.push("too uncertain for every limit".into());
    }
    if verdict.limits.status == Status::FewEvents {
        remarks.push("needs --toys".into());
    }
    if let Some(events) = search.events_needed {
        remarks.push(format!("needs {events:.0} events"));
    }
    remarks.join("; ")
}

/// The searches that have a verdict, and a row for each.
fn table(ranking: &Ranking) -> (Vec<&Search>, Table) {
    let searches = Vec::from_iter(ranking.searches.iter().filter(|search| search.limits.is_some()));
    let mut table = Table::new(["search", "r expected", "r observed", "best region", "remarks"]);
    for search in &searches {
        let [expected, observed] = [search.r_exp, search.r_obs].map(|r| summary::shown(r, 3));
        table.push([
            search.card.clone(),
            expected,
            observed,
            search.best_region.clone().unwrap_or_default(),
            remarks(search),
        ]);
    }
    (searches, table)
}

/// The last is the verdict.
fn conclusions(ranking: &Ranking) -> Vec<String> {
    let mut lines = vec!["r is the signal over its upper limit, so above 1 it is excluded".to_owned()];
    if let Some(combination) = &ranking.combination {
        let [expected, observed] = [combination.r_exp, combination.r_obs].map(|r| significant(r, 3));
        let words = conclusion(&combination.limits)
            .replacen("NOT EXCLUDED", "not excluded", 1)
            .replacen("EXCLUDED", "excluded", 1);
        lines.push(format!(
            "{} together: r expected {expected}, observed {observed}; {words}",
            combination.cards.join(" and ")
        ));
    }
    let best = ranking.searches.first().and_then(|best| Some((best, best.limits.as_ref()?)));
    match best {
        Some((best, verdict)) if ranking.most_sensitive.is_some() => {
            if let Some(events) = best.events_needed {
                lines.push(format!(
                    "the verdict rests on too few simulated events; generate {events:.0} for an error of 10%"
                ));
            }
            if let Some(pb) = verdict.cross_section_up_obs_pb {
                let [limit, signal] = [pb, verdict.cross_section_pb].map(|pb| significant(1e3 * pb, 3));
                lines.push(format!(
                    "the most sensitive search allows up to {limit} fb, and the signal has {signal} fb"
                ));
            }
            lines.push(format!("{}: {}", best.card, with_domain(verdict)));
        }
        Some(_) => lines.push("NOT EXCLUDED: no search has a limit on this signal".into()),
        None => lines.push("No search gives a verdict".into()),
    }
    lines
}

/// Those of all searches, and those of the one that gives the verdict.
pub(crate) fn warnings(ranking: &Ranking) -> Vec<String> {
    let best = ranking.searches.first().filter(|_| ranking.most_sensitive.is_some());
    let of_best = best.iter().flat_map(|best| {
        let own = best.warnings.iter().filter(|warning| !ranking.warnings.contains(warning));
        own.map(|warning| format!("{}: {warning}", best.card))
    });
    let combined = ranking.combination.iter().flat_map(|combination| &combination.limits.warnings);
    ranking
        .warnings
        .iter()
        .cloned()
        .chain(of_best)
        .chain(combined.map(|warning| format!("in the combination, {warning}")))
        .collect()
}

fn without_verdict(ranking: &Ranking) -> impl Iterator<Item = &Search> {
    ranking.searches.iter().filter(|search| search.limits.is_none())
}

pub(crate) fn terminal(ranking: &Ranking) -> String {
    let (searches, table) = table(ranking);
    let mut lines = Vec::from_iter(
        without_verdict(ranking).map(|search| format!("{} has no verdict: {}", search.card, search.status)),
    );
    lines.push(String::new());
    lines.extend(conclusions(ranking));
    (if searches.is_empty() { String::new() } else { table.left_aligned() }) + &summary::lines(&lines)
}

/// The [`FILES`].
pub(crate) fn all_files(ranking: &Ranking, results: &[&RunResult]) -> Result<Contents> {
    let ((searches, table), plot) = (table(ranking), ranking_plot::plot(ranking)?);
    let values = context! {
        style => include_str!("report.css"), conclusions => conclusions(ranking), warnings => warnings(ranking),
        signal => results.first().map(|result| summary::processes(result)).unwrap_or_default(),
        rows => Serde(table.filled()), searches => Serde(searches), others => Serde(Vec::from_iter(without_verdict(ranking))),
        citations => Serde(citations(results.iter().copied())), plot => &plot,
    };
    let mut contents = canvas::files("summary", plot.as_deref())?;
    contents.extend([
        (
            COMBINED_WORKSPACE.into(),
            ranking.combination.as_ref().map(|combination| files::to_json(&combination.workspace)),
        ),
        (REPORT_NAME.into(), Some(html::render(include_str!("ranking.html"), values).into_bytes())),
        (ranking::FILE_NAME.into(), Some(files::to_json(ranking))),
    ]);
    Ok(contents)
}
