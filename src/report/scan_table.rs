//! A scan's limits in the terminal.

use super::table::Table;
use super::verdict::shown;
use crate::base::text::{percent, significant};
use crate::recast::scan::exports::{CURVES, Interval, ScanResult};

/// A crossing with the scanned points beside it, since it is only as good as they are close.
fn bracketed(scan: &ScanResult, crossing: f64) -> String {
    let values = || scan.points.iter().map(|point| point.values[scan.axes[0]]);
    let below = values().filter(|value| *value <= crossing).fold(f64::MIN, f64::max);
    let above = values().filter(|value| *value >= crossing).fold(f64::MAX, f64::min);
    format!(
        "between {} = {below} and {above} (interpolated: {})",
        scan.parameters[scan.axes[0]],
        significant(crossing, 3)
    )
}

fn intervals(scan: &ScanResult) -> Vec<String> {
    let line = |(&curve, intervals): (&&str, &Vec<Interval>)| {
        let end = |end: Option<f64>| end.map_or("the scan's edge".into(), |end| significant(end, 4));
        let spans = Vec::from_iter(
            intervals.iter().map(|&[low, high]| format!("from {} to {}", end(low), end(high))),
        );
        let allowed = if spans.is_empty() { "nowhere in the scan".into() } else { spans.join(", and ") };
        let word = if curve == CURVES[0] { "observed" } else { "expected" };
        format!("{word} at 95% CL: {} is allowed {allowed}", scan.parameters[scan.axes[0]])
    };
    scan.intervals.iter().map(line).collect()
}

pub(crate) fn terminal(scan: &ScanResult) -> String {
    let columns = ["σ [pb]", "observed μ", "expected μ", "excluded", "out of domain", "status", "search"];
    let mut table = Table::new(scan.parameters.iter().map(String::as_str).chain(columns));
    for point in &scan.points {
        let numbers = point.limits.as_ref().map(|verdict| {
            let excluded = verdict.limits.excluded.map_or("", |excluded| if excluded { "yes" } else { "no" });
            let limits =
                [Some(verdict.cross_section_pb), verdict.limits.mu_up_obs, verdict.limits.mu_up_exp[2]]
                    .map(shown);
            [&limits[..], &[excluded.into(), percent(verdict.out_of_domain_share)]].concat()
        });
        let numbers = numbers.unwrap_or(vec![String::new(); 5]);
        table.push(
            point
                .values
                .iter()
                .map(f64::to_string)
                .chain(numbers)
                .chain([point.status(), point.search.clone().unwrap_or_default()]),
        );
    }
    let crossings = [("observed", CURVES[0]), ("expected", CURVES[3])]
        .into_iter()
        .filter(|_| scan.axes.len() == 1)
        .filter_map(|(word, curve)| {
            let values: Vec<String> =
                scan.contours[curve].iter().map(|crossing| bracketed(scan, crossing[0][0])).collect();
            (!values.is_empty()).then(|| format!("the {word} limit on μ crosses 1 {}", values.join(", and ")))
        });
    let lines = if scan.intervals.is_empty() { crossings.collect() } else { intervals(scan) };
    table.aligned() + &super::summary::lines(&lines)
}
