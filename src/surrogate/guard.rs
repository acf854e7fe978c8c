//! Which jets are out of a bundle's domain, and why.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bundle::Bundle;
use super::density::Mixture;
use super::domain::{Guard, excesses};
use super::ensemble::Ensemble;
use super::manifest::Input;
use crate::base::error::Result;

/// Of the false alarms that the ranges leave, the share that goes to the density; the spread has the rest.
const DENSITY_SHARE: f64 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reason {
    Low,
    High,
    /// Within its range, but not seen beside the jet's other inputs.
    Unusual,
    /// The members disagree on the jet, and this is its least usual input.
    Disputed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Flag {
    pub input: usize,
    pub reason: Reason,
}

/// Jets by the input that is blamed, and the reason.
pub(crate) type FlagCounts = BTreeMap<String, BTreeMap<Reason, f64>>;

/// The three commonest causes, in words.
pub(crate) fn commonest(counts: &[FlagCounts]) -> String {
    let causes = counts
        .iter()
        .flatten()
        .flat_map(|(input, own)| own.iter().map(move |(reason, jets)| (jets, reason, input)));
    let mut causes = Vec::from_iter(causes);
    causes.sort_by(|a, b| b.0.total_cmp(a.0));
    let named =
        causes.iter().take(3).map(|(jets, reason, input)| format!("{jets} with {}", reason.blaming(input)));
    Vec::from_iter(named).join(", ")
}

impl Reason {
    fn blaming(self, input: &str) -> String {
        match self {
            Self::Low => format!("low {input}"),
            Self::High => format!("high {input}"),
            Self::Unusual => format!("{input} unusual for the other inputs"),
            Self::Disputed => format!("odd {input} and members that disagree"),
        }
    }
}

impl Bundle {
    pub fn count_flag(&self, counts: &mut FlagCounts, flag: Flag) {
        let input = self.manifest.inputs[flag.input].name.value.clone();
        *counts.entry(input).or_default().entry(flag.reason).or_default() += 1.0;
    }

    /// A nuisance is a setting and no feature of the jet, so the guard sees its nominal value.
    fn guarded<'a>(&'a self, jet: &'a [f64]) -> impl Iterator<Item = (f64, &'a Input)> {
        jet.iter()
            .zip(self.manifest.inputs.iter())
            .map(|(&value, input)| (input.nuisance.map_or(value, |own| own.nominal), input))
    }

    fn standardised(&self, jet: &[f64]) -> Vec<f64> {
        self.guarded(jet).map(|(value, input)| (value - input.mean) / input.scale).collect()
    }

    /// The input that is furthest out of its range.
    pub(super) fn range_flag(&self, jet: &[f64]) -> Option<Flag> {
        let beyond =
            self.guarded(jet).zip(&self.ranges).enumerate().flat_map(|(input, ((value, own), &range))| {
                let [below, above] = excesses(value, range);
                [(below, Reason::Low), (above, Reason::High)]
                    .map(|(excess, reason)| (excess / own.scale, Flag { input, reason }))
            });
        beyond.filter(|(excess, _)| *excess > 0.0).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, flag)| flag)
    }
}

impl Ensemble {
    /// `None` for each jet that is in the domain.
    pub fn flags(&self, jets: &[&[f64]]) -> Result<Vec<Option<Flag>>> {
        let bundle = &self.bundle;
        let mut flags: Vec<Option<Flag>> = jets.iter().map(|jet| bundle.range_flag(jet)).collect();
        let guard = bundle.manifest.domain.as_ref().and_then(|domain| domain.guard);
        let Some((guard, density)) = guard.zip(bundle.density.as_ref()) else { return Ok(flags) };
        let blame = |jet, reason| Some(Flag { input: density.strangest(&bundle.standardised(jet)), reason });
        for (flag, jet) in flags.iter_mut().zip(jets).filter(|(flag, _)| flag.is_none()) {
            if density.log_density(&bundle.standardised(jet)) < guard.min_log_density {
                *flag = blame(jet, Reason::Unusual);
            }
        }
        let Some(most) = guard.max_spread else { return Ok(flags) };
        let open: Vec<usize> = (0..jets.len()).filter(|&jet| flags[jet].is_none()).collect();
        let spreads = self.spreads(&Vec::from_iter(open.iter().map(|&jet| jets[jet])))?;
        for (jet, _) in open.into_iter().zip(spreads).filter(|(_, spread)| *spread > most) {
            flags[jet] = blame(jets[jet], Reason::Disputed);
        }
        Ok(flags)
    }

    /// Fits the density to half of `jets`, and sets the thresholds on the other half, so that together
    /// with the ranges they flag the share `rate`. `None` if there are too few jets to resolve that rate.
    pub(super) fn fit_guard(&self, jets: &[Vec<f64>], rate: f64) -> Result<Option<(Guard, Mixture)>> {
        let bundle = &self.bundle;
        let half =
            |first: usize| jets.iter().skip(first).step_by(2).filter(|jet| bundle.range_flag(jet).is_none());
        let (tried, allowed) = (half(1).count(), (rate * (jets.len() / 2) as f64) as usize);
        let allowed = allowed.saturating_sub(jets.len() / 2 - tried);
        let fitted = || Mixture::fit(&Vec::from_iter(half(0).map(|jet| bundle.standardised(jet))));
        let Some(density) = (allowed >= 2).then(fitted).flatten() else { return Ok(None) };
        let mut ranked: Vec<(f64, &[f64])> =
            half(1).map(|jet| (density.log_density(&bundle.standardised(jet)), &jet[..])).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let has_spread = self.members() > 1;
        let rare = if has_spread { (DENSITY_SHARE * allowed as f64) as usize } else { allowed };
        let mut spreads = self.spreads(&Vec::from_iter(ranked[rare..].iter().map(|(_, jet)| *jet)))?;
        spreads.sort_by(|a, b| b.total_cmp(a));
        // The margin keeps rounding from flagging the very jets that set the thresholds, and all that equal them.
        let guard = Guard {
            false_alarm_rate: rate,
            min_log_density: ranked[rare].0 - 1e-3,
            max_spread: has_spread.then(|| spreads[allowed - rare] * 1.001 + 1e-4),
        };
        Ok(Some((guard, density)))
    }
}
