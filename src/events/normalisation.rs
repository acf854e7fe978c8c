//! From weights to efficiencies and cross-sections. docs/events.md states the rules.
//!
//! A yield is L · σ · Σw(selected) / Σw(all). Each run is normalised alone, because runs need not share
//! a weight scale, and the runs of a process are then averaged by their numbers of events.

use super::header::{Format, RunInfo, Stated};
use super::ledger::Ledger;
use crate::base::error::{Place, Result, bail};
use crate::base::text::significant;

/// Runs of one process whose cross-sections differ by more are probably different processes.
const CONSISTENT_RATIO: f64 = 1.25;

/// A run, and a ledger for each subprocess that is normalised on its own.
pub(crate) struct Run<'a> {
    pub info: &'a RunInfo,
    pub ledgers: Vec<(i64, &'a Ledger)>,
}

/// What turns the sums of one ledger's events into shares of the process's cross-section.
pub(crate) struct Factors {
    pub nominal: f64,
    pub streams: Vec<f64>,
}

pub(crate) struct Normalisation {
    pub cross_section_pb: Option<f64>,
    /// Where the cross-section comes from, or why there is none.
    pub origin: String,
    /// By run and ledger.
    pub factors: Vec<Vec<Factors>>,
    pub warnings: Vec<String>,
}

impl Run<'_> {
    fn total(&self) -> Ledger {
        Ledger::total(self.ledgers.iter().map(|(_, ledger)| *ledger))
    }

    /// The cross-section in pb of each ledger, if known, and its origin.
    fn cross_sections(
        &self,
        partial: bool,
        warn: &mut impl FnMut(String),
    ) -> (Option<Vec<f64>>, &'static str) {
        let total = self.total();
        let one = |pb: Option<f64>, origin, lack| match pb.filter(|pb| *pb > 0.0 && pb.is_finite()) {
            Some(pb) => (Some(vec![pb]), origin),
            None => (None, lack),
        };
        let record = total.last_record.as_ref().map(|record| record.pb);
        let mean = |ledger: &Ledger| ledger.sum_weights / ledger.groups as f64;
        match self.info.cross_section {
            Stated::Table { pb, .. } => {
                one(pb, "the table's metadata", "the table's metadata has no cross_section_pb")
            }
            Stated::LastRecord => {
                one(record, "the last cross-section record", "the file has no positive cross-section record")
            }
            Stated::MergingWeights { sum } => {
                if sum
                    .zip(record)
                    .is_some_and(|(sum, record)| record > 0.0 && !(1e-3..1.1).contains(&(sum / record)))
                {
                    warn("the merging weights do not add up to a part of the stated cross-section; check that they are in pb".into());
                }
                one(
                    sum,
                    "the sum of the central merging weight",
                    "a merged sample's cross-section needs its complete run",
                )
            }
            Stated::Init { placeholder: true, .. } if total.sum_trials > 0.0 => {
                let each = self.ledgers.iter().map(|(_, ledger)| ledger.sum_weights / total.sum_trials);
                (Some(each.collect()), "the weights over the trials (XSECUP is a placeholder)")
            }
            Stated::Init { strategy: -1 | 1, .. } => (
                Some(self.ledgers.iter().map(|(_, ledger)| mean(ledger)).collect()),
                "the mean weight (IDWTUP = ±1)",
            ),
            Stated::Init { placeholder: true, strategy, .. } => {
                let in_pb = strategy.abs() == 4 && total.unit_weight_events < total.events;
                one(
                    in_pb.then(|| mean(&total)),
                    "the mean weight (XSECUP is a placeholder)",
                    "XSECUP is a placeholder",
                )
            }
            Stated::Init { strategy: -2 | 2, ref processes, .. } if processes.len() > 1 => {
                let present = |id: &i64| self.ledgers.iter().any(|(other, _)| other == id);
                for (id, _) in processes.iter().filter(|(id, pb)| **pb > 0.0 && !present(id)) {
                    warn(format!("process {id} has no events, so its cross-section is left out"));
                }
                (
                    self.ledgers.iter().map(|(id, _)| processes.get(id).copied()).collect(),
                    "XSECUP of each process",
                )
            }
            Stated::Init { ref processes, strategy, .. } => {
                let pb: f64 = processes.values().sum();
                let noise = 5.0 * total.sum_squares.sqrt() / total.sum_weights.abs();
                let fits = |estimate: f64| (estimate / pb - 1.0).abs() < 0.02 + noise.min(0.5);
                let arbitrary = strategy.abs() == 2 || total.unit_weight_events == total.events;
                let part_of_sum =
                    (partial || self.info.truncated || self.info.stopped_early) && total.sum_weights < pb;
                if !(arbitrary || part_of_sum || fits(mean(&total)) || fits(total.sum_weights)) {
                    let [pb, sum, mean] =
                        [pb, total.sum_weights, mean(&total)].map(|value| significant(value, 4));
                    warn(format!(
                        "XSECUP is {pb} pb and is used, but neither the sum ({sum}) nor the mean ({mean}) of the weights \
                         fits it; that is harmless if the file is a part of its run, and wrong if it was filtered"
                    ));
                }
                one(Some(pb), "the sum of XSECUP", "XSECUP is a placeholder")
            }
        }
    }

    /// What each stream is multiplied by, so that it is on the nominal weight's scale and keeps its change of rate.
    fn stream_scales(&self, warn: &mut impl FnMut(String)) -> Result<Vec<f64>> {
        let total = self.total();
        let rates: Vec<f64> = total.stream_sums.iter().map(|sum| sum / total.sum_weights).collect();
        if let Some(record) =
            total.last_record.filter(|record| !record.streams_pb.is_empty() && record.pb > 0.0)
        {
            let paired = |(pb, rate): (&f64, &f64)| if *rate == 0.0 { 0.0 } else { pb / record.pb / rate };
            return Ok(record.streams_pb.iter().zip(&rates).map(paired).collect());
        }
        let unit_weights = total.unit_weight_events == total.events;
        let central = self
            .info
            .streams
            .central
            .and_then(|stream| rates.get(stream).copied())
            .filter(|rate| *rate > 0.0);
        let scale = central.filter(|rate| unit_weights || (rate - 1.0).abs() > 0.1).map_or(1.0, f64::recip);
        if (scale - 1.0).abs() > 0.01 {
            let name = self
                .info
                .streams
                .central
                .and_then(|stream| self.info.streams.names.get(stream))
                .map_or("", |name| name);
            warn(format!(
                "the variations are on another scale than the nominal weight, and are taken relative to `{name}`"
            ));
        }
        let mut sorted: Vec<f64> = rates.iter().map(|rate| rate * scale).collect();
        sorted.sort_by(f64::total_cmp);
        if let (Some(&lowest), Some(&highest)) = (sorted.first(), sorted.last()) {
            let range =
                format!("{} to {} times the nominal one", significant(lowest, 3), significant(highest, 3));
            if highest < 0.2 || lowest > 5.0 {
                bail!(at Place::file(&self.info.file), "the weight variations are on another scale: their sums are {range}";
                    "name the variation that repeats the nominal setting with --central-weight");
            }
            if highest < 0.8 || lowest > 1.25 {
                warn(format!(
                    "the variations' sums are {range}; if they are on another scale, pass --central-weight"
                ));
            }
        }
        Ok(vec![scale; rates.len()])
    }
}

/// Normalises the runs of one process. `given_pb` wins over what they state. `partial` says that the
/// ledgers are those of a shard, where a run may have no events or no positive weight.
pub(crate) fn normalise(runs: &[Run], given_pb: Option<f64>, partial: bool) -> Result<Normalisation> {
    let mut warnings = Vec::new();
    let mut parts = Vec::new();
    for run in runs {
        let place = Place::file(&run.info.file);
        let mut warn = |warning: String| warnings.push(format!("{place}: {warning}"));
        let unusable = run.ledgers.iter().find(|(_, ledger)| ledger.sum_weights <= 0.0);
        if let Some((_, ledger)) = unusable.filter(|_| !partial) {
            bail!(at place, "the event weights add up to {}, so there is nothing to normalise to",
                ledger.sum_weights;
                "generate more events, or choose the nominal weight with --nominal-weight");
        }
        if !run.info.events_known && runs.len() > 1 {
            bail!(at place, "the table does not state its number of events, by which several files are averaged";
                "put `events` in its metadata");
        }
        if run.ledgers.is_empty() || unusable.is_some() {
            parts.push(None);
            continue;
        }
        let (stated, origin) = run.cross_sections(partial, &mut |warning| {
            if given_pb.is_none() {
                warn(warning)
            }
        });
        let total = run.total();
        let stated_pb =
            stated.as_ref().map(|each| each.iter().sum::<f64>()).filter(|pb| *pb > 0.0 && pb.is_finite());
        let shares: Vec<f64> = match stated.zip(stated_pb) {
            Some((each, pb)) => each.iter().map(|part| part / pb).collect(),
            None => run.ledgers.iter().map(|(_, ledger)| ledger.sum_weights / total.sum_weights).collect(),
        };
        parts.push(Some(Part {
            groups: total.groups as f64,
            stated_pb,
            origin,
            shares,
            scales: run.stream_scales(&mut warn)?,
        }));
    }

    let formats = || runs.iter().map(|run| run.info.format);
    if formats().any(|format| format == Format::Lhe) && formats().any(|format| format != Format::Lhe) {
        warnings.push(
            "LHE files are averaged with others; if those are their showered events, leave the LHE files out"
                .into(),
        );
    }
    let used = || parts.iter().flatten();
    let groups: f64 = used().map(|part| part.groups).sum();
    let stated: Option<Vec<f64>> = used().map(|part| part.stated_pb).collect();
    if let Some(stated) = &stated {
        let (lowest, highest) =
            (stated.iter().copied().fold(f64::MAX, f64::min), stated.iter().copied().fold(0.0, f64::max));
        if highest > CONSISTENT_RATIO * lowest {
            warnings.push(format!(
                "the runs are averaged as one process, but state cross-sections from {} to {} pb; \
                 if they are different processes or slices, declare each with --process",
                significant(lowest, 4),
                significant(highest, 4)
            ));
        }
    }
    let average = stated.filter(|_| groups > 0.0 && given_pb.is_none());
    let average = average
        .map(|each| each.iter().zip(used()).map(|(pb, part)| pb * (part.groups / groups)).sum::<f64>());
    let lacking = runs
        .iter()
        .zip(&parts)
        .find_map(|(run, part)| Some((run, part.as_ref().filter(|p| p.stated_pb.is_none())?)));
    let origin = match (used().next(), lacking) {
        (None, _) => "no events of positive total weight were read".to_owned(),
        _ if given_pb.is_some() => "given by hand".to_owned(),
        (_, Some((run, part))) => format!("{}: {}", run.info.file, part.origin),
        _ if used().count() > 1 => {
            let origins = std::collections::BTreeSet::from_iter(used().map(|part| part.origin));
            format!("{}, averaged over {} runs", Vec::from_iter(origins).join(" or "), used().count())
        }
        (Some(part), None) => part.origin.to_owned(),
    };
    let factors = runs.iter().zip(&parts).map(|(run, part)| {
        let factors = |(index, (_, ledger)): (usize, &(i64, &Ledger))| {
            let Some(part) = part else {
                return Factors { nominal: 0.0, streams: vec![0.0; ledger.stream_sums.len()] };
            };
            let rate = average.zip(part.stated_pb).map_or(1.0, |(average, pb)| pb / average);
            let nominal = part.groups / groups * rate * part.shares[index] / ledger.sum_weights;
            Factors { nominal, streams: part.scales.iter().map(|scale| nominal * scale).collect() }
        };
        run.ledgers.iter().enumerate().map(factors).collect()
    });
    let cross_section_pb = given_pb.filter(|_| groups > 0.0).or(average);
    Ok(Normalisation { cross_section_pb, origin, factors: factors.collect(), warnings })
}

/// What one run brings to the average.
struct Part {
    groups: f64,
    stated_pb: Option<f64>,
    origin: &'static str,
    /// Of the run's cross-section, by ledger.
    shares: Vec<f64>,
    scales: Vec<f64>,
}
