//! The values of one coupling that a morphed scan allows. Their ends are sought between its points, and not interpolated.

use indexmap::IndexMap;
use indicatif::ProgressBar;

use super::exports::{Interval, ScanResult};
use super::points::Scan;
use super::scanner::Scanner;
use crate::base::error::{Error, Result};
use crate::recast::prediction::Prediction;
use crate::recast::verdict::Candidates;
use crate::stats::inference::{LEVEL, Limits};

/// An end is then known to a millionth of the distance between two points.
const BISECTIONS: usize = 20;

fn is_allowed(limits: &Limits, is_observed: bool) -> Option<bool> {
    Some(if is_observed { limits.cls_obs? } else { limits.cls_exp[2] } >= LEVEL)
}

impl Scanner<'_> {
    /// For the observed and the median expected CLs. Empty unless the scan is morphed in one coupling, and whole.
    pub fn intervals(
        &mut self,
        scan: &Scan,
        card: usize,
        result: &ScanResult,
    ) -> Result<IndexMap<&'static str, Vec<Interval>>> {
        let (Some(morph), &[axis]) = (self.morph, &result.axes[..]) else { return Ok(IndexMap::new()) };
        let (paths, threads) =
            (Self::event_files(&scan.points[0], &mut Vec::new())?, self.runner.machine.threads);
        let mut limits_at = |values: &[f64]| {
            let tallied =
                self.tally(&paths, Some(&morph.at(values)), &ProgressBar::hidden())?.remove(card)?;
            Candidates::new(&Prediction::new(&tallied)?)?
                .ok_or(Error::new("there are no limits"))?
                .cls(threads)
        };
        let mut points = Vec::from_iter(&result.points);
        points.sort_by(|a, b| a.values[axis].total_cmp(&b.values[axis]));
        let mut all = IndexMap::new();
        for (curve, is_observed) in [("obs", true), ("exp", false)] {
            let verdicts = points.iter().map(|point| is_allowed(&point.limits.as_ref()?.limits, is_observed));
            let Some(allowed) = verdicts.collect::<Option<Vec<bool>>>() else { continue };
            let mut ends = Vec::from_iter(allowed[0].then_some(None));
            for step in (1..points.len()).filter(|&step| allowed[step - 1] != allowed[step]) {
                let (mut low, mut high) = (points[step - 1].values.clone(), points[step].values.clone());
                for _ in 0..BISECTIONS {
                    let middle = Vec::from_iter(low.iter().zip(&high).map(|(low, high)| (low + high) / 2.0));
                    if is_allowed(&limits_at(&middle)?, is_observed) == Some(allowed[step]) {
                        high = middle;
                    } else {
                        low = middle;
                    }
                }
                ends.push(Some((low[axis] + high[axis]) / 2.0));
            }
            ends.extend(allowed[points.len() - 1].then_some(None));
            all.insert(curve, ends.as_chunks().0.to_vec());
        }
        Ok(all)
    }
}
