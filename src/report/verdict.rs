//! Limits in words.

use super::table::Table;
use crate::base::text::{percent, significant};
use crate::recast::result::RunResult;
use crate::recast::verdict::{LikelihoodKind, Verdict};
use crate::stats::inference::Limits;

pub(super) fn shown(value: Option<f64>) -> String {
    value.map_or("none".into(), |value| significant(value, 3))
}

fn row(label: &str, observed: Option<Option<f64>>, expected: [Option<f64>; 5]) -> Vec<String> {
    [label.to_owned(), observed.map(shown).unwrap_or_default()]
        .into_iter()
        .chain(expected.map(shown))
        .collect()
}

pub(crate) fn limits_table(limits: &Limits, with_upper_limits: bool) -> Table {
    let mut table = Table::new(["95% CL", "observed", "−2σ", "−1σ", "expected", "+1σ", "+2σ"]);
    table.push(row("CLs at μ = 1", Some(limits.cls_obs), limits.cls_exp.map(Some)));
    if with_upper_limits {
        table.push(row("upper limit on μ", Some(limits.mu_up_obs), limits.mu_up_exp));
    }
    table
}

pub(crate) fn best_fit(limits: &Limits) -> String {
    let Some(mu_hat) = limits.mu_hat else { return "there are no observed counts".into() };
    let significance = limits
        .significance
        .map_or("events where no background can be".into(), |z| format!("significance {z:.2} σ"));
    format!("best fit μ = {}, {significance}", significant(mu_hat, 3))
}

pub(crate) fn conclusion(limits: &Limits) -> String {
    let method = limits.toys.map_or("asymptotic".into(), |count| format!("{count} toys"));
    let caveat = limits.status.advice().map(|advice| format!("; {advice}")).unwrap_or_default();
    let Some(cls) = limits.cls_obs else {
        return format!("EXPECTED CLs = {} ({method}){caveat}", significant(limits.cls_exp[2], 3));
    };
    let word = if limits.excluded == Some(true) { "EXCLUDED" } else { "NOT EXCLUDED" };
    if cls == 0.0 && limits.toys.is_some() {
        return format!("{word} at 95% CL: CLs is too small for {method} to measure{caveat}");
    }
    format!("{word} at 95% CL: CLs = {} ({method}){caveat}", significant(cls, 3))
}

pub(super) fn with_domain(verdict: &Verdict) -> String {
    let share = percent(verdict.out_of_domain_share);
    let caveat = verdict
        .is_out_of_domain()
        .then(|| format!("; {share} of the signal is out of the surrogate's domain"));
    conclusion(&verdict.limits) + &caveat.unwrap_or_default()
}

/// The table of limits, and the lines that go with it, of which the last is the conclusion.
pub(super) fn parts(verdict: &Verdict) -> (Table, Vec<String>) {
    let limits = &verdict.limits;
    let mut table = limits_table(limits, true);
    table.push(row(
        "on the cross-section [pb]",
        Some(verdict.cross_section_up_obs_pb),
        verdict.cross_section_up_exp_pb,
    ));
    let among = if verdict.fits.len() > 1 {
        format!(" (the best expected of {} fits)", verdict.fits.len())
    } else {
        String::new()
    };
    let mut lines = vec![format!("fitted {}{among}; {}", verdict.regions.join(", "), best_fit(limits))];
    let origin = match verdict.likelihood {
        LikelihoodKind::Workspace => "the published likelihood",
        LikelihoodKind::Covariance => "the counts and their covariance",
        LikelihoodKind::Counts => "the counts",
    };
    let lacking = if verdict.absent_files.is_empty() {
        String::new()
    } else {
        format!(", without {}", verdict.absent_files.join(", "))
    };
    lines.push(format!("the limits come from {origin}{lacking}"));
    if let Some(theory) = &verdict.theory {
        lines.push(format!(
            "with the cross-section 1σ lower and higher, the observed limit on μ is {} and {}",
            shown(theory.mu_up_obs_down),
            shown(theory.mu_up_obs_up)
        ));
    }
    if let Some(projection) = &verdict.projection {
        table.push(row(
            &format!("on μ, projected to {} /fb", projection.luminosity_per_fb),
            None,
            projection.mu_up_exp,
        ));
        lines.extend(projection.status.advice().map(|advice| format!("in the projection, {advice}")));
    }
    if let Some(plain) = &verdict.without_epistemic {
        let moved = |with: Option<f64>, without: Option<f64>| {
            with.zip(without).map(|(with, without)| format!("{:+.2}%", 100.0 * (with / without - 1.0)))
        };
        let both =
            moved(limits.mu_up_obs, plain.mu_up_obs).zip(moved(limits.mu_up_exp[2], plain.mu_up_exp_median));
        lines.extend(both.map(|(observed, expected)| format!("the epistemic uncertainty moves the observed limit by {observed} and the expected one by {expected}")));
    }
    lines.push(with_domain(verdict));
    (table, lines)
}

/// `None` unless several regions have signal.
pub(super) fn regions_alone(verdict: &Verdict) -> Option<Table> {
    let reached =
        Vec::from_iter(verdict.regions_alone.iter().filter(|alone| alone.mu_up_exp_median.is_some()));
    let mut table = Table::new(["limit on μ, by region alone", "observed", "expected"]);
    for alone in &reached {
        table.push([alone.region.clone(), shown(alone.mu_up_obs), shown(alone.mu_up_exp_median)]);
    }
    (reached.len() > 1).then_some(table)
}

/// The verdict in one line, which does not hide that there were warnings.
pub(crate) fn brief(result: &RunResult) -> String {
    let line = result.limits.as_ref().map_or("no limits".into(), with_domain);
    if result.warnings.is_empty() { line } else { format!("{line}; see its warnings") }
}

pub(crate) fn terminal(verdict: &Verdict) -> String {
    let (table, lines) = parts(verdict);
    let alone = regions_alone(verdict).map(|table| table.aligned() + "\n").unwrap_or_default();
    alone + &table.aligned() + &super::summary::lines(&lines)
}
