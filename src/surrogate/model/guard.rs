//! Finds the jets that are out of a bundle's domain, and sets the thresholds for that.

use ndarray::{Array2, Axis};
use statrs::statistics::Statistics;

use super::ensemble::Ensemble;
use crate::base::error::Result;
use crate::surrogate::bundle::Bundle;
use crate::surrogate::bundle::manifest::Time;
use crate::surrogate::bundle::variables::Input;
use crate::surrogate::domain::density::Mixture;
use crate::surrogate::domain::flag::{Flag, Reason};
use crate::surrogate::domain::ranges::{Guard, excesses};
use crate::surrogate::engine::solver::Steps;

/// Of the false alarms that the ranges leave, the share that goes to the density; the spread has the rest.
const DENSITY_SHARE: f64 = 0.75;

/// A nuisance is a setting and no feature of the jet, so the guard sees its nominal value.
fn guarded<'a>(bundle: &'a Bundle, jet: &'a [f64]) -> impl Iterator<Item = (f64, &'a Input)> {
    let inputs = jet.iter().zip(bundle.manifest.inputs.iter());
    inputs.map(|(&value, input)| (input.nuisance.map_or(value, |nuisance| nuisance.nominal), input))
}

fn standardised(bundle: &Bundle, jet: &[f64]) -> Vec<f64> {
    guarded(bundle, jet).map(|(value, input)| (value - input.mean) / input.scale).collect()
}

/// The input that is furthest out of its range.
fn range_flag(bundle: &Bundle, jet: &[f64]) -> Option<Flag> {
    let (mut furthest, mut flag) = (0.0, None);
    for (input, (value, description)) in guarded(bundle, jet).enumerate() {
        for (excess, reason) in
            excesses(value, bundle.ranges[input]).into_iter().zip([Reason::Low, Reason::High])
        {
            if excess > 0.0 && excess / description.scale >= furthest {
                (furthest, flag) = (excess / description.scale, Some(Flag { input, reason }));
            }
        }
    }
    flag
}

/// For each jet, the standard deviation of where the members carry the latent origin, as a root mean
/// square over outputs. A plain network has only its outputs. One solver step is enough to see them disagree, and keeps this cheap.
fn spreads(ensemble: &Ensemble, jets: &[&[f64]]) -> Result<Vec<f64>> {
    let manifest = &ensemble.bundle.manifest;
    // Whichever discrete outputs are settled, the jet is the same.
    let jets = Vec::from_iter(jets.iter().map(|jet| &jet[..manifest.inputs.len()]));
    let ends = if manifest.is_plain() {
        ensemble.values(&jets, 0)?
    } else {
        let origin = Array2::zeros((jets.len(), manifest.continuous().len()));
        ensemble.carry(&jets, None, origin, Time::NormalToData, Steps::RungeKutta(1))?.mapv(f64::from)
    };
    let variances = ends.map_axis(Axis(0), |members| members.iter().population_variance());
    Ok(variances.rows().into_iter().map(|outputs| outputs.iter().mean().sqrt().min(f64::MAX)).collect())
}

/// `None` for each jet that is in the domain.
pub(super) fn flags(ensemble: &Ensemble, jets: &[&[f64]]) -> Result<Vec<Option<Flag>>> {
    let bundle = &ensemble.bundle;
    let mut flags = Vec::from_iter(jets.iter().map(|jet| range_flag(bundle, jet)));
    let guard = bundle.manifest.domain.as_ref().and_then(|domain| domain.guard);
    let (Some(guard), Some(density)) = (guard, &bundle.density) else {
        return Ok(flags);
    };
    let blame = |jet, reason| Some(Flag { input: density.strangest(&standardised(bundle, jet)), reason });
    for (flag, jet) in flags.iter_mut().zip(jets) {
        if flag.is_none() && density.log_density(&standardised(bundle, jet)) < guard.min_log_density {
            *flag = blame(jet, Reason::Unusual);
        }
    }
    let Some(most) = guard.max_spread else { return Ok(flags) };
    let open = Vec::from_iter((0..jets.len()).filter(|&jet| flags[jet].is_none()));
    let spreads = spreads(ensemble, &Vec::from_iter(open.iter().map(|&jet| jets[jet])))?;
    for (jet, spread) in open.into_iter().zip(spreads) {
        if spread > most {
            flags[jet] = blame(jets[jet], Reason::Disputed);
        }
    }
    Ok(flags)
}

/// Fits the density to half of `jets`, and sets the thresholds on the other half, so that together
/// with the ranges they flag the share `rate`. `None` if there are too few jets to resolve that rate.
pub(crate) fn fit(ensemble: &Ensemble, jets: &[Vec<f64>], rate: f64) -> Result<Option<(Guard, Mixture)>> {
    let bundle = &ensemble.bundle;
    let half =
        |first: usize| jets.iter().skip(first).step_by(2).filter(|jet| range_flag(bundle, jet).is_none());
    let out_of_range = jets.len() / 2 - half(1).count();
    let allowed = ((rate * (jets.len() / 2) as f64) as usize).saturating_sub(out_of_range);
    if allowed < 2 {
        return Ok(None);
    }
    // Other networks than flows often scale their inputs themselves.
    let fit = if bundle.manifest.is_flow() { Mixture::fit } else { Mixture::fit_unscaled };
    let Some(density) = fit(&Vec::from_iter(half(0).map(|jet| standardised(bundle, jet)))) else {
        return Ok(None);
    };
    let mut ranked =
        Vec::from_iter(half(1).map(|jet| (density.log_density(&standardised(bundle, jet)), &jet[..])));
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let has_spread = bundle.manifest.member_count() > 1 && !bundle.manifest.continuous().is_empty();
    let rare = if has_spread { (DENSITY_SHARE * allowed as f64) as usize } else { allowed };
    let mut spreads = spreads(ensemble, &Vec::from_iter(ranked[rare..].iter().map(|(_, jet)| *jet)))?;
    spreads.sort_by(|a, b| b.total_cmp(a));
    // The margin keeps rounding from flagging the very jets that set the thresholds, and all that equal them.
    let guard = Guard {
        false_alarm_rate: rate,
        min_log_density: ranked[rare].0 - 1e-3,
        max_spread: has_spread.then(|| spreads[allowed - rare] * 1.001 + 1e-4),
    };
    Ok(Some((guard, density)))
}
