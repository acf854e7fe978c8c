//! From weights to efficiencies and cross-sections. docs/events.md states the rules.
//!
//! A yield is L · σ · Σw(selected) / Σw(all). Each run is normalised alone, because runs need not share
//! a weight scale, and the runs of a process are then averaged by their numbers of events.

use std::collections::BTreeSet;

pub(crate) use super::cross_section::Run;
use super::cross_section::RunCrossSection;
use super::header::{Format, RunInfo};
use super::ledger::Measured;
use super::stream_scales::stream_scales;
use crate::base::error::{Place, Result, bail};
use crate::base::text::{shorten, significant};

const DECLARE_PROCESSES: &str =
    "different processes or slices add up, so give each to `tagcast run` with --process";

/// What turns the sums of one ledger's events into shares of the process's cross-section.
pub(crate) struct Factors {
    pub nominal: f64,
    pub streams: Vec<f64>,
}

pub(crate) struct Normalisation {
    /// Negative for a destructive interference.
    pub cross_section_pb: Option<f64>,
    /// Where the cross-section comes from, or why there is none.
    pub origin: String,
    /// By run and ledger.
    pub factors: Vec<Vec<Factors>>,
    pub warnings: Vec<String>,
}

/// What one run brings to the average.
struct Part<'a> {
    info: &'a RunInfo,
    groups: f64,
    stated: Option<Measured>,
    origin: &'static str,
    /// Of the run's cross-section, by ledger.
    shares: Vec<f64>,
    scales: Vec<f64>,
}

/// The weights can be scaled to a cross-section only if their sum has its sign.
fn check_sums(run: &Run, cross_section: &RunCrossSection, given_pb: Option<f64>) -> Result<()> {
    let (place, sum) = (Place::file(&run.info.file), run.total().sum_weights);
    if sum == 0.0 || run.ledgers.iter().any(|(_, ledger)| ledger.sum_weights == 0.0) {
        bail!(at place, "the event weights add up to 0, so there is nothing to normalise to";
            "generate more events, or choose the nominal weight with --nominal-weight");
    }
    if let Some(pb) = given_pb {
        if pb.signum() != sum.signum() {
            bail!(at place, "the event weights add up to {sum}, and the cross-section given, {pb} pb, has the other sign";
                "an interference term needs its negative cross-section: keep the file's own, and scale that with a K-factor");
        }
        return Ok(());
    }
    for ((_, ledger), &pb) in run.ledgers.iter().zip(&cross_section.by_ledger) {
        if pb != 0.0 && pb.signum() != ledger.sum_weights.signum() {
            bail!(at place, "the event weights add up to {}, and the stated cross-section, {pb} pb, has the other sign",
                ledger.sum_weights;
                "an interference term needs negative weights and a negative cross-section; if the weights \
                 only happen to cancel, generate more events");
        }
    }
    Ok(())
}

/// `None` for a run without events, and for a shard whose few weights cannot be normalised.
fn part_of<'a>(
    run: &Run<'a>,
    given_pb: Option<f64>,
    partial: bool,
    warnings: &mut Vec<String>,
) -> Result<Option<Part<'a>>> {
    if run.ledgers.is_empty() {
        return Ok(None);
    }
    let (info, total, mut doubts) = (run.info, run.total(), Vec::new());
    let cross_section = run.cross_section(partial, &mut doubts);
    match check_sums(run, &cross_section, given_pb) {
        Err(_) if partial => return Ok(None),
        checked => checked?,
    }
    if given_pb.is_none() {
        warnings.extend(doubts);
    }
    if total.ambiguous_weight_events > 0 {
        let chosen = info.nominal_weight.as_deref().unwrap_or_default();
        warnings.push(format!(
            "`{chosen}` is used as the nominal weight, but `{}` has a nominal name too, and other values; \
             choose one with --nominal-weight",
            info.other_nominal_weights.join("` or `")
        ));
    }
    let stated = cross_section.measured(&total);
    let shares = match stated {
        Some(stated) => cross_section.by_ledger.iter().map(|pb| pb / stated.pb).collect(),
        None => run.ledgers.iter().map(|(_, ledger)| ledger.sum_weights / total.sum_weights).collect(),
    };
    let scales = stream_scales(info, &total, warnings)?;
    Ok(Some(Part { info, groups: total.groups as f64, stated, origin: cross_section.origin, shares, scales }))
}

/// A warning if the runs that are averaged do not look like runs of one process.
fn compare_runs(parts: &[&Part]) -> Option<String> {
    let stated = parts.iter().filter_map(|part| Some((&part.info.file, part.stated?)));
    if let Some((best_file, best)) = stated.clone().min_by(|a, b| a.1.error_pb.total_cmp(&b.1.error_pb))
        && let Some((file, other)) = stated.clone().find(|(_, other)| !best.agrees_with(*other))
    {
        let [best, other] = [best.pb, other.pb].map(|pb| significant(pb, 4));
        return Some(format!(
            "the runs are averaged as one process, but their cross-sections differ by more than their errors \
             allow: {best} pb in {best_file} and {other} pb in {file}; {DECLARE_PROCESSES}"
        ));
    }
    let mut named = parts.iter().filter_map(|part| Some((&part.info.file, part.info.generated.as_ref()?)));
    let (first_file, first) = named.next()?;
    let (file, other) = named.find(|(_, other)| *other != first)?;
    let [first, other] = [first, other].map(|process| shorten(process, 100));
    Some(format!(
        "the runs are averaged as one process, but {first_file} holds `{first}` and {file} holds `{other}`; {DECLARE_PROCESSES}"
    ))
}

fn origin(parts: &[&Part], given_pb: Option<f64>) -> String {
    let lacking = parts.iter().find(|part| part.stated.is_none());
    match (parts, lacking) {
        ([], _) => "the events read have no total weight to normalise to".to_owned(),
        _ if given_pb.is_some() => "given by hand".to_owned(),
        (_, Some(part)) => format!("{}: {}", part.info.file, part.origin),
        ([part], None) => part.origin.to_owned(),
        _ => {
            let origins = BTreeSet::from_iter(parts.iter().map(|part| part.origin));
            format!("{}, averaged over {} runs", Vec::from_iter(origins).join(" or "), parts.len())
        }
    }
}

/// Normalises the runs of one process. `given_pb` wins over what they state. `partial` says that the
/// ledgers are those of a shard, where a run may have no events, or weights that cancel.
pub(crate) fn normalise(runs: &[Run], given_pb: Option<f64>, partial: bool) -> Result<Normalisation> {
    let (mut parts, mut warnings) = (Vec::new(), Vec::new());
    for run in runs {
        let (place, mut of_run) = (Place::file(&run.info.file), Vec::new());
        parts.push(part_of(run, given_pb, partial, &mut of_run)?);
        if !run.info.events_known && runs.len() > 1 {
            bail!(at place, "the table does not state its number of events, by which several files are averaged";
                "put `events` in its metadata");
        }
        warnings.extend(of_run.iter().map(|warning| format!("{place}: {warning}")));
    }
    let formats = || runs.iter().map(|run| run.info.format);
    if formats().any(|format| format == Format::Lhe) && formats().any(|format| format != Format::Lhe) {
        warnings.push(
            "LHE files are averaged with others; if those are their showered events, leave the LHE files out"
                .into(),
        );
    }
    let used: Vec<&Part> = parts.iter().flatten().collect();
    warnings.extend(compare_runs(&used));

    let groups: f64 = used.iter().map(|part| part.groups).sum();
    let average: Option<f64> = used.iter().map(|part| Some(part.stated?.pb * (part.groups / groups))).sum();
    let average = average.filter(|_| groups > 0.0 && given_pb.is_none());
    if average == Some(0.0) {
        bail!("the cross-sections of the runs cancel, so they are not runs of one process"; "{DECLARE_PROCESSES}");
    }
    let factors = runs.iter().zip(&parts).map(|(run, part)| {
        let ledgers = run.ledgers.iter().enumerate();
        Vec::from_iter(ledgers.map(|(index, (_, ledger))| {
            let Some(part) = part else {
                return Factors { nominal: 0.0, streams: vec![0.0; ledger.stream_sums.len()] };
            };
            let rate = average.zip(part.stated).map_or(1.0, |(average, stated)| stated.pb / average);
            let nominal = part.groups / groups * rate * part.shares[index] / ledger.sum_weights;
            Factors { nominal, streams: part.scales.iter().map(|scale| nominal * scale).collect() }
        }))
    });
    let cross_section_pb = given_pb.filter(|_| groups > 0.0).or(average);
    Ok(Normalisation {
        cross_section_pb,
        origin: origin(&used, given_pb),
        factors: factors.collect(),
        warnings,
    })
}
