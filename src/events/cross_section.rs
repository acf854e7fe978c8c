//! The cross-section of one run: where it is taken from, how well it is known, and whether the weights agree.

use std::collections::BTreeMap;

use super::header::{RunInfo, Stated};
use super::ledger::{Ledger, Measured};
use crate::base::text::significant;

/// Two estimates of a cross-section disagree if they are more than this many errors apart,
const ALLOWED_ERRORS: f64 = 5.0;
/// and more than this share, since generators round their numbers and flatter their errors.
const ALLOWED_SHARE: f64 = 0.01;
/// A few large weights can make an error so wide that it would excuse anything.
const MAX_WEIGHT_ERROR: f64 = 0.1;
/// A smaller relative error is not a real one. A shower writes such when it only passes on an LHE file's number.
const MIN_REAL_ERROR: f64 = 1e-5;
/// The most that is assumed for a relative error which the file does not give.
const MAX_ASSUMED_ERROR: f64 = 0.032;

/// A run, and a ledger for each subprocess that is normalised on its own.
pub(crate) struct Run<'a> {
    pub info: &'a RunInfo,
    pub ledgers: Vec<(i64, &'a Ledger)>,
}

impl Measured {
    pub fn agrees_with(self, other: Self) -> bool {
        let allowed = ALLOWED_ERRORS * self.error_pb.hypot(other.error_pb);
        (self.pb - other.pb).abs() <= allowed.max(ALLOWED_SHARE * self.pb.abs())
    }

    fn mean_weight(ledger: &Ledger) -> Self {
        let count = ledger.groups as f64;
        let mean = ledger.sum_weights / count;
        let variance = (ledger.sum_squares / count - mean * mean).max(0.0);
        Self { pb: mean, error_pb: (variance / (count - 1.0).max(1.0)).sqrt() }
    }
}

pub(super) struct RunCrossSection {
    /// In pb. Empty if the run has no cross-section.
    pub by_ledger: Vec<f64>,
    /// Of their sum, or 0 if it is not known.
    error_pb: f64,
    /// Where it comes from, or why there is none.
    pub origin: &'static str,
}

impl RunCrossSection {
    fn new(by_ledger: Vec<f64>, error_pb: f64, origin: &'static str) -> Self {
        Self { by_ledger, error_pb, origin }
    }

    fn unknown(reason: &'static str) -> Self {
        Self::new(Vec::new(), 0.0, reason)
    }

    /// `total` is the ledger of the whole run.
    pub fn measured(&self, total: &Ledger) -> Option<Measured> {
        let pb: f64 = self.by_ledger.iter().sum();
        if pb == 0.0 || !pb.is_finite() {
            return None;
        }
        if self.error_pb > MIN_REAL_ERROR * pb.abs() {
            return Some(Measured { pb, error_pb: self.error_pb });
        }
        // A generator that made N events knows their cross-section to 1/√N or better.
        let relative = total.sum_squares.sqrt() / total.sum_weights.abs();
        Some(Measured { pb, error_pb: pb.abs() * relative.min(MAX_ASSUMED_ERROR) })
    }
}

impl Run<'_> {
    pub(super) fn total(&self) -> Ledger {
        Ledger::total(self.ledgers.iter().map(|(_, ledger)| *ledger))
    }

    /// `partial` says that the ledgers are those of a shard.
    pub(super) fn cross_section(&self, partial: bool, warnings: &mut Vec<String>) -> RunCrossSection {
        let total = self.total();
        // Generators write 0 or −1 for a cross-section that they do not know.
        let record = total.recorded_cross_section();
        let record = record.filter(|record| record.pb > 0.0 || record.pb < 0.0 && total.sum_weights < 0.0);
        match &self.info.cross_section {
            Stated::Table { pb: Some(pb), .. } => {
                RunCrossSection::new(vec![*pb], 0.0, "the table's metadata")
            }
            Stated::Table { pb: None, .. } => {
                RunCrossSection::unknown("the table's metadata has no cross_section_pb")
            }
            Stated::LastRecord => match record {
                Some(record) => {
                    RunCrossSection::new(vec![record.pb], record.error_pb, "the last cross-section record")
                }
                None => RunCrossSection::unknown("the file has no positive cross-section record"),
            },
            Stated::MergingWeights { sum: Some(sum) } => {
                if record.is_some_and(|record| !(1e-3..1.1).contains(&(sum / record.pb))) {
                    warnings.push("the merging weights do not add up to a part of the stated cross-section; check that they are in pb".into());
                }
                RunCrossSection::new(vec![*sum], 0.0, "the sum of the central merging weight")
            }
            Stated::MergingWeights { sum: None } => {
                RunCrossSection::unknown("a merged sample's cross-section needs its complete run")
            }
            Stated::Init { strategy, processes, placeholder } => {
                let stated_pb: f64 = processes.values().sum();
                let has_wrong_sign = !placeholder && stated_pb < 0.0 && total.sum_weights > 0.0;
                if has_wrong_sign {
                    warnings.push(format!(
                        "XSECUP is a negative cross-section ({stated_pb} pb) but the sum of the weights is positive, so XSECUP is not used"
                    ));
                }
                if *placeholder || has_wrong_sign {
                    self.without_xsecup(strategy.abs(), warnings)
                } else {
                    self.with_xsecup(strategy.abs(), processes, partial, warnings)
                }
            }
        }
    }

    fn mean_weights(&self, origin: &'static str) -> RunCrossSection {
        let means = self.ledgers.iter().map(|(_, ledger)| Measured::mean_weight(ledger));
        let error_pb = means.clone().map(|mean| mean.error_pb).fold(0.0, f64::hypot);
        RunCrossSection::new(means.map(|mean| mean.pb).collect(), error_pb, origin)
    }

    fn without_xsecup(&self, strategy: i32, warnings: &mut Vec<String>) -> RunCrossSection {
        let total = self.total();
        if total.sum_trials > 0.0 {
            let by_ledger = self.ledgers.iter().map(|(_, ledger)| ledger.sum_weights / total.sum_trials);
            let error_pb = total.sum_squares.sqrt() / total.sum_trials;
            let origin = "the weights over the trials (XSECUP is a placeholder)";
            RunCrossSection::new(by_ledger.collect(), error_pb, origin)
        } else if strategy == 1 {
            if total.has_unit_weights() {
                warnings.push("IDWTUP = ±1 says that the weights are in pb, but all are ±1; if they only count events, pass --cross-section".into());
            }
            self.mean_weights("the mean weight (IDWTUP = ±1)")
        } else if strategy == 4 && !total.has_unit_weights() {
            self.mean_weights("the mean weight (XSECUP is a placeholder)")
        } else {
            RunCrossSection::unknown("XSECUP is a placeholder")
        }
    }

    fn with_xsecup(
        &self,
        strategy: i32,
        processes: &BTreeMap<i64, f64>,
        partial: bool,
        warnings: &mut Vec<String>,
    ) -> RunCrossSection {
        let total = self.total();
        let stated = Measured { pb: processes.values().sum(), error_pb: self.info.xsecup_error_pb };
        if strategy == 1 {
            let means = self.mean_weights("the mean weight (IDWTUP = ±1)");
            let mean = Measured { pb: means.by_ledger.iter().sum(), error_pb: means.error_pb };
            if !partial && !stated.agrees_with(mean) {
                let [mean, stated] = [mean.pb, stated.pb].map(|pb| significant(pb, 4));
                warnings.push(format!(
                    "the mean weight of {mean} pb is used, as IDWTUP = ±1 asks, but XSECUP is {stated} pb; if that is right, pass --cross-section"
                ));
            }
            return means;
        }
        if strategy == 2 && processes.len() > 1 {
            for (id, pb) in processes {
                if *pb != 0.0 && self.ledgers.iter().all(|(present, _)| present != id) {
                    warnings.push(format!("process {id} has no events, so its cross-section is left out"));
                }
            }
            let by_ledger = self.ledgers.iter().map(|(id, _)| processes.get(id).copied().unwrap_or(0.0));
            return RunCrossSection::new(by_ledger.collect(), stated.error_pb, "XSECUP of each process");
        }
        let are_in_pb = strategy != 2 && !total.has_unit_weights();
        if are_in_pb && self.info.is_biased {
            return self.mean_weights("the mean weight (with event_norm = bias, XSECUP may be biased)");
        }
        let is_part = partial || self.info.truncated || self.info.stopped_early;
        let is_part_of_sum = is_part && total.sum_weights.abs() < stated.pb.abs();
        if are_in_pb && !is_part_of_sum && !weights_fit(&total, stated) {
            let [pb, sum, mean] = [stated.pb, total.sum_weights, Measured::mean_weight(&total).pb]
                .map(|value| significant(value, 4));
            warnings.push(format!(
                "XSECUP is {pb} pb and is used, but neither the sum ({sum}) nor the mean ({mean}) of the weights \
                 fits it; that is harmless if the file is a part of its run, but if it was filtered, biased or \
                 reweighted, pass --cross-section"
            ));
        }
        RunCrossSection::new(vec![stated.pb], stated.error_pb, "the sum of XSECUP")
    }
}

/// Generators make either the mean or the sum of the weights equal to the cross-section.
fn weights_fit(total: &Ledger, stated: Measured) -> bool {
    let mean = Measured::mean_weight(total);
    let widest = MAX_WEIGHT_ERROR * stated.pb.abs();
    [1.0, total.groups as f64].into_iter().any(|count| {
        stated.agrees_with(Measured { pb: count * mean.pb, error_pb: widest.min(count * mean.error_pb) })
    })
}
