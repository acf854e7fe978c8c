//! Puts the weight variations of a run on the scale of its nominal weight.

use super::header::RunInfo;
use super::ledger::Ledger;
use crate::base::error::{Place, Result, bail};
use crate::base::text::significant;

/// What each stream is multiplied by, so that it is on the nominal weight's scale and keeps its change of rate.
pub(super) fn stream_scales(info: &RunInfo, total: &Ledger, warnings: &mut Vec<String>) -> Result<Vec<f64>> {
    let rates: Vec<f64> = total.stream_sums.iter().map(|sum| sum / total.sum_weights).collect();
    // A stream with a cross-section of its own is scaled to that. The others share one scale.
    let mut scales = vec![None; rates.len()];
    if let Some((record, nominal)) = total.last_record.as_ref().zip(total.recorded_cross_section()) {
        for ((scale, &pb), rate) in scales.iter_mut().zip(&record.streams_pb).zip(&rates) {
            let paired = pb / nominal.pb / rate;
            if paired > 0.0 && paired.is_finite() && !total.is_filler(pb) {
                *scale = Some(paired);
            }
        }
    }
    let unpaired = rates.iter().zip(&scales).filter(|(_, scale)| scale.is_none());
    let unpaired: Vec<f64> = unpaired.map(|(rate, _)| *rate).collect();
    let mut shared = 1.0;
    if !unpaired.is_empty() {
        shared = central_scale(info, total, &rates, warnings);
    }
    // A weight that really has no rate, and so the cross-section 0, says nothing of the others' scale.
    if unpaired.len() == rates.len() || unpaired.iter().any(|&rate| rate != 0.0) {
        let scaled = rates.iter().zip(&scales).map(|(rate, scale)| rate * scale.unwrap_or(shared));
        check_rates(info, scaled.collect(), warnings)?;
    }
    Ok(scales.into_iter().map(|scale| scale.unwrap_or(shared)).collect())
}

/// What makes the stream that repeats the nominal setting add up to the nominal weight.
fn central_scale(info: &RunInfo, total: &Ledger, rates: &[f64], warnings: &mut Vec<String>) -> f64 {
    let Some(central) = info.streams.central else { return 1.0 };
    let Some((&rate, name)) = rates.get(central).zip(info.streams.names.get(central)) else { return 1.0 };
    if rate <= 0.0 || !total.has_unit_weights() && (rate - 1.0).abs() <= 0.1 {
        return 1.0;
    }
    if (rate.recip() - 1.0).abs() > 0.01 {
        warnings.push(format!(
            "the variations are on another scale than the nominal weight, and are taken relative to `{name}`"
        ));
    }
    rate.recip()
}

/// Variations that all lie far to one side of the nominal rate are probably on another scale.
fn check_rates(info: &RunInfo, mut rates: Vec<f64>, warnings: &mut Vec<String>) -> Result<()> {
    rates.sort_by(f64::total_cmp);
    let Some((&lowest, &highest)) = rates.first().zip(rates.last()) else { return Ok(()) };
    let range = format!("{} to {} times the nominal one", significant(lowest, 3), significant(highest, 3));
    if highest < 0.2 || lowest > 5.0 {
        bail!(at Place::file(&info.file), "the weight variations are on another scale: their sums are {range}";
            "name the variation that repeats the nominal setting with --central-weight");
    }
    if highest < 0.8 || lowest > 1.25 {
        warnings.push(format!(
            "the variations' sums are {range}; if they are on another scale, pass --central-weight"
        ));
    }
    Ok(())
}
