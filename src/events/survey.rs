//! Describes event files: their format, beams, weights and cross-section.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::event::Content;
use super::header::{Beams, Format, Header, RunInfo};
use super::ledger::{Ledger, add_to};
use super::normalisation::{Run, normalise};
use super::request::Request;
use super::source::{Chunk, Piece};
use crate::base::error::{Result, error};

/// Where runs differ, the format, beams, unit and weight names are those of the first.
#[derive(Serialize)]
pub(crate) struct Survey {
    pub format: Format,
    pub runs: usize,
    pub events: u64,
    /// An NLO event and its counter-events count once.
    pub groups: u64,
    pub sum_weights: f64,
    pub negative_weight_events: u64,
    /// Null for a jet table.
    pub final_state_particles: Option<u64>,
    pub sum_final_state_pt_gev: Option<f64>,
    pub parton_level: bool,
    pub beams: Option<Beams>,
    pub momentum_unit: &'static str,
    pub nominal_weight: Option<String>,
    pub weight_names: Vec<String>,
    /// The weights in each LHE weight group.
    pub weight_groups: IndexMap<String, Vec<String>>,
    pub sum_weights_by_name: IndexMap<String, f64>,
    /// As a run would use it.
    pub cross_section_pb: Option<f64>,
    pub cross_section_origin: String,
    pub truncated: bool,
    pub warnings: Vec<String>,
}

struct Sums {
    header: Arc<Header>,
    ledgers: BTreeMap<i64, Ledger>,
    weights: Vec<f64>,
    particles: u64,
    pt: f64,
}

fn sum(chunk: Chunk) -> Result<Sums> {
    let mut sums = Sums {
        header: chunk.header.clone(),
        ledgers: BTreeMap::new(),
        weights: Vec::new(),
        particles: 0,
        pt: 0.0,
    };
    for group in chunk.groups() {
        let group = group?;
        sums.ledgers.entry(group[0].subprocess).or_default().add_group(&sums.header, &group);
        for event in &group {
            add_to(&mut sums.weights, event.weights.iter().copied());
            if let Content::Particles(record) = &event.content {
                sums.particles += record.final_state().count() as u64;
                sums.pt += record.final_state().map(|particle| particle.momentum.pt()).sum::<f64>();
            }
        }
    }
    Ok(sums)
}

pub(crate) fn survey(paths: &[PathBuf], request: &Request) -> Result<Survey> {
    let (mut runs, mut ledgers) = (Vec::<(RunInfo, _)>::new(), BTreeMap::<i64, Ledger>::new());
    let (mut first, mut by_name, mut particles, mut pt) = (None, IndexMap::<String, f64>::new(), 0, 0.0);
    request.read(paths, sum, |piece| {
        match piece {
            Piece::Chunk(sums) => {
                sums.ledgers.iter().for_each(|(&id, ledger)| ledgers.entry(id).or_default().merge(ledger));
                for (weight, sum) in sums.header.weight_names.iter().zip(&sums.weights) {
                    *by_name.entry(weight.name.clone()).or_default() += sum;
                }
                (particles, pt) = (particles + sums.particles, pt + sums.pt);
                first.get_or_insert(sums.header);
            }
            Piece::RunEnd(info) => runs.push((*info, std::mem::take(&mut ledgers))),
        }
        Ok(())
    })?;
    let header = first.ok_or_else(|| error!("there are no events"; "see the generator's log"))?;
    let views: Vec<Run> = runs
        .iter()
        .map(|(info, ledgers)| Run {
            info,
            ledgers: ledgers.iter().map(|(&id, ledger)| (id, ledger)).collect(),
        })
        .collect();
    let normalisation = normalise(&views, None, false)?;
    let tables = runs.iter().filter(|(info, _)| info.format.is_table()).count();
    let shared_total = request.options.table.shared_total_warning(tables);
    let of_runs = runs
        .iter()
        .flat_map(|(info, _)| info.warnings.iter().map(|warning| format!("{}: {warning}", info.file)));
    let warnings: IndexSet<String> = of_runs.chain(shared_total).chain(normalisation.warnings).collect();
    let mut weight_groups = IndexMap::<String, Vec<String>>::new();
    for weight in header.weight_names.iter().filter(|weight| !weight.group.is_empty()) {
        weight_groups.entry(weight.group.clone()).or_default().push(weight.name.clone());
    }
    let total = Ledger::total(runs.iter().flat_map(|(_, ledgers)| ledgers.values()));
    let has_particles = !header.run.format.is_table();
    Ok(Survey {
        format: header.run.format,
        runs: runs.len(),
        events: total.events,
        groups: total.groups,
        sum_weights: total.sum_weights,
        negative_weight_events: total.negative_weight_events,
        final_state_particles: has_particles.then_some(particles),
        sum_final_state_pt_gev: has_particles.then_some(pt),
        parton_level: total.census.parton_level_events > 0,
        beams: header.run.beams,
        momentum_unit: header.momentum_unit,
        nominal_weight: header.run.nominal_weight.clone(),
        weight_names: header.weight_names.iter().map(|weight| weight.name.clone()).collect(),
        weight_groups,
        sum_weights_by_name: by_name,
        cross_section_pb: normalisation.cross_section_pb,
        cross_section_origin: normalisation.origin,
        truncated: runs.iter().any(|(info, _)| info.truncated),
        warnings: warnings.into_iter().collect(),
    })
}
