//! From the raw sums of one or more processes to shares of their cross-section.

use std::collections::BTreeMap;

use serde::Serialize;

use super::sums::{Part, RunTally, Tallied, add_scaled};
use super::variations::{self, aligned_sets};
use crate::base::error::{Result, bail};
use crate::card::layout::ALL_EVENTS;
use crate::events::ledger::{Ledger, add_to};
use crate::events::normalisation::{self, Factors, Normalisation, Run};
use crate::events::options::Shard;
use crate::run::settings::Process;

/// Cross-sections whose sum is below this share of their sizes have cancelled.
const CANCELLED: f64 = 1e-6;

/// An efficiency, or after scaling a yield, with what its uncertainties follow from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Estimate {
    pub value: f64,
    /// From the finite number of events.
    pub variance: f64,
    /// With earlier slots, from the events that fill both. See [`Part::products`].
    pub covariances: BTreeMap<usize, f64>,
    /// As in [`Part::members`].
    pub members: Vec<f64>,
    /// The shifts up and down of each weight variation.
    pub variations: Vec<[f64; 2]>,
    /// As in [`Part::systematics`].
    pub systematics: Vec<f64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Share {
    /// The expected number of generated events, and the sum of their weights.
    pub events: f64,
    pub sum_weights: f64,
    pub all: Estimate,
    pub in_domain: Estimate,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct ProcessSummary {
    pub name: String,
    pub events: u64,
    pub sum_weights: f64,
    pub negative_weight_events: u64,
    /// With the K-factor.
    pub cross_section_pb: Option<f64>,
    /// Or why there is none.
    pub cross_section_origin: String,
    pub k_factor: f64,
    /// The cross-section's relative uncertainty, down and up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub theory_error: Option<[f64; 2]>,
}

#[derive(Clone, Debug)]
pub(crate) struct Efficiencies {
    pub processes: Vec<ProcessSummary>,
    /// Of all processes together.
    pub cross_section_pb: Option<f64>,
    /// By slot.
    pub shares: Vec<Share>,
    pub warnings: Vec<String>,
}

impl Efficiencies {
    /// The cross-section that the shares are shares of. With interference it may be negative, and where the
    /// processes cancel it is the sum of their sizes.
    pub fn reference_pb(&self) -> Option<f64> {
        Some(reference_pb(self.cross_section_pb?, self.processes.iter()))
    }

    /// The reweighted sum of all events is not the nominal one. That change belongs in the cross-section, unless
    /// nothing is left of it to take shares of.
    fn take_reweighted_rate(&mut self, label: &str) {
        let (rate, process) = (self.shares[ALL_EVENTS].all.value, &mut self.processes[0]);
        if rate.abs() < CANCELLED * CANCELLED {
            process.cross_section_origin += &format!("; as generated, since it is zero at {label}");
            return;
        }
        for share in &mut self.shares {
            (share.all, share.in_domain) = (share.all.scaled(1.0 / rate), share.in_domain.scaled(1.0 / rate));
        }
        self.cross_section_pb = self.cross_section_pb.map(|pb| rate * pb);
        process.cross_section_pb = self.cross_section_pb;
        process.cross_section_origin += &format!(", reweighted to {label}");
    }

    /// The share of these slots' yield that is out of domain.
    pub fn out_of_domain_share(&self, slots: &[usize]) -> f64 {
        let shares = || slots.iter().map(|&slot| &self.shares[slot]);
        let (all, in_domain): (f64, f64) =
            (shares().map(|share| share.all.value).sum(), shares().map(|share| share.in_domain.value).sum());
        if all == 0.0 { 0.0 } else { 1.0 - in_domain / all }
    }
}

fn reference_pb<'a>(total: f64, processes: impl Iterator<Item = &'a ProcessSummary>) -> f64 {
    let sizes: f64 = processes.filter_map(|process| process.cross_section_pb).map(f64::abs).sum();
    if total.abs() < CANCELLED * sizes { sizes } else { total }
}

impl Estimate {
    /// Adds `factor` times an estimate from other events. Variations of one name move together.
    pub fn add(&mut self, factor: f64, other: &Self) {
        self.value += factor * other.value;
        self.variance += factor * factor * other.variance;
        add_scaled(&mut self.covariances, factor * factor, &other.covariances);
        add_to(&mut self.members, other.members.iter().map(|member| factor * member));
        add_to(&mut self.systematics, other.systematics.iter().map(|varied| factor * varied));
        self.variations.resize(self.variations.len().max(other.variations.len()), [0.0; 2]);
        for (shifts, more) in self.variations.iter_mut().zip(&other.variations) {
            *shifts = [0, 1].map(|side| shifts[side] + factor * more[side]);
        }
    }

    pub fn scaled(&self, factor: f64) -> Self {
        let mut scaled = Self::default();
        scaled.add(factor, self);
        scaled
    }
}

/// Each member's distance from the mean, over √(M − 1). Their outer products add up to the covariance.
pub(crate) fn member_shifts(members: &[f64]) -> Vec<f64> {
    // Measuring from the first member makes equal members give exactly zero.
    let count = members.len() as f64;
    let mean = members.iter().map(|member| member - members[0]).sum::<f64>() / count;
    members.iter().map(|member| (member - members[0] - mean) / (count - 1.0).max(1.0).sqrt()).collect()
}

impl Tallied {
    /// The ensembles' standard deviations, added in quadrature.
    pub fn epistemic(&self, estimate: &Estimate) -> f64 {
        let shifts = self.tally.by_bundle(&estimate.members).flat_map(|(_, members)| member_shifts(members));
        // Outcomes that add up to one for every member do so only within rounding.
        Some(shifts.fold(0.0, f64::hypot))
            .filter(|spread| *spread > 1e-12 * estimate.value.abs())
            .unwrap_or(0.0)
    }

    pub fn non_closure(&self, estimate: &Estimate) -> f64 {
        self.tally.non_closure_shifts(&estimate.members).into_iter().fold(0.0, f64::hypot)
    }

    pub fn signal(&self, slots: usize) -> Result<Efficiencies> {
        let processes = self.settings.processes.iter().zip(&self.tally.processes);
        let mut parts = processes
            .map(|(process, runs)| self.efficiencies(process, runs, slots))
            .collect::<Result<Vec<_>>>()?;
        if let Some(label) = &self.settings.reweighted_to {
            parts[0].take_reweighted_rate(label);
        }
        if parts.len() == 1 {
            return Ok(parts.remove(0));
        }
        let unknown =
            parts.iter().find(|part| part.cross_section_pb.is_none()).map(|part| &part.processes[0]);
        if let Some(process) =
            unknown.filter(|process| process.events > 0 || self.tally.shard == Shard::WHOLE)
        {
            bail!("processes add by their cross-sections, and `{}` has none ({})",
                process.name, process.cross_section_origin;
                "give it with --cross-section {}=…", process.name);
        }
        let total: f64 = parts.iter().filter_map(|part| part.cross_section_pb).sum();
        let cross_section_pb = unknown.is_none().then_some(total);
        let reference = reference_pb(total, parts.iter().flat_map(|part| &part.processes));
        let empty = self.empty_share();
        let mut sum = Efficiencies {
            processes: Vec::new(),
            cross_section_pb,
            shares: vec![empty; slots],
            warnings: Vec::new(),
        };
        for part in parts {
            let factor = part.cross_section_pb.filter(|pb| *pb != 0.0).map_or(0.0, |pb| pb / reference);
            for (share, more) in sum.shares.iter_mut().zip(&part.shares) {
                share.events += more.events;
                share.sum_weights += more.sum_weights;
                share.all.add(factor, &more.all);
                share.in_domain.add(factor, &more.in_domain);
            }
            sum.processes.extend(part.processes);
            sum.warnings.extend(part.warnings);
        }
        Ok(sum)
    }

    pub fn empty_share(&self) -> Share {
        let (members, variations) =
            (vec![0.0; self.tally.variants()], vec![[0.0; 2]; self.settings.read.variations.len()]);
        let systematics = vec![0.0; self.card.variation_count()];
        let estimate = Estimate { members, variations, systematics, ..Estimate::default() };
        Share { all: estimate.clone(), in_domain: estimate, ..Share::default() }
    }

    pub fn normalise(&self, process: &Process, runs: &[RunTally]) -> Result<Normalisation> {
        let views: Vec<Run> = runs
            .iter()
            .map(|run| Run {
                info: &run.info,
                ledgers: run.blocks.iter().map(|(&id, block)| (id, &block.ledger)).collect(),
            })
            .collect();
        let given = process.cross_section.map(|pb| pb.0);
        normalisation::normalise(&views, given, self.tally.shard != Shard::WHOLE)
    }

    pub fn efficiencies(&self, process: &Process, runs: &[RunTally], slots: usize) -> Result<Efficiencies> {
        let normalisation = self.normalise(process, runs)?;
        let sets = aligned_sets(runs, self)?;

        let mut shares = vec![self.empty_share(); slots];
        for (slot, share) in shares.iter_mut().enumerate() {
            // By variation, the efficiency under each of its weights.
            let mut varied = [(); 2].map(|()| vec![Vec::new(); self.settings.read.variations.len()]);
            for ((run, factors), sets) in runs.iter().zip(&normalisation.factors).zip(&sets) {
                for (sums, factors) in run
                    .blocks
                    .values()
                    .zip(factors)
                    .filter_map(|(block, factors)| Some((block.slots.get(slot)?, factors)))
                {
                    share.events += sums.events;
                    share.sum_weights += sums.all.sum;
                    add_part(&mut share.all, &mut varied[0], &sums.all, factors, sets);
                    add_part(&mut share.in_domain, &mut varied[1], &sums.in_domain, factors, sets);
                }
            }
            for (estimate, varied) in [&mut share.all, &mut share.in_domain].into_iter().zip(varied) {
                for (index, members) in varied.iter().enumerate().filter(|(_, members)| !members.is_empty()) {
                    estimate.variations[index] =
                        variations::shifts(self, runs, index, estimate.value, members);
                }
            }
        }

        let total = Ledger::total(runs.iter().flat_map(|run| run.blocks.values().map(|block| &block.ledger)));
        let cross_section_pb = normalisation.cross_section_pb.map(|pb| pb * process.k_factor);
        let summary = ProcessSummary {
            name: process.name.clone(),
            events: total.events,
            sum_weights: total.sum_weights,
            negative_weight_events: total.negative_weight_events,
            cross_section_pb,
            cross_section_origin: process
                .table
                .as_ref()
                .map_or(normalisation.origin, |table| format!("the table {table}")),
            k_factor: process.k_factor,
            theory_error: process.theory_error,
        };
        Ok(Efficiencies {
            processes: vec![summary],
            cross_section_pb,
            shares,
            warnings: normalisation.warnings,
        })
    }
}

fn add_part(
    estimate: &mut Estimate,
    varied: &mut [Vec<f64>],
    part: &Part,
    factors: &Factors,
    sets: &[Vec<usize>],
) {
    estimate.value += factors.nominal * part.sum;
    estimate.variance += factors.nominal * (factors.nominal * part.squares);
    add_scaled(&mut estimate.covariances, factors.nominal * factors.nominal, &part.products);
    estimate.members.iter_mut().zip(&part.members).for_each(|(member, sum)| *member += factors.nominal * sum);
    for (varied, sum) in estimate.systematics.iter_mut().zip(&part.systematics) {
        *varied += factors.nominal * sum;
    }
    let stream = |&stream: &usize| {
        part.streams.get(stream).zip(factors.streams.get(stream)).map_or(0.0, |(sum, factor)| sum * factor)
    };
    varied.iter_mut().zip(sets).for_each(|(members, set)| add_to(members, set.iter().map(stream)));
}
