//! The weight variations of a process, across its runs.

use super::sums::{RunTally, Tallied};
use crate::base::error::{Result, bail};
use crate::events::variations::Combination;

/// How far variation `index` moves `nominal` up and down. `members` are the values under each of its weights.
pub(super) fn shifts(
    tallied: &Tallied,
    runs: &[RunTally],
    index: usize,
    nominal: f64,
    members: &[f64],
) -> [f64; 2] {
    let combine = tallied.settings.read.variations[index].combine;
    // The members are in the order of the first run.
    let Some(first) = runs.iter().find(|run| !run.blocks.is_empty()) else { return [0.0; 2] };
    let is_centred = first.info.streams.centred.get(index) == Some(&true);
    let errors = first.info.streams.pdf_errors.get(index).copied().unwrap_or_default();
    let (members, parameters) = members.split_at(members.len().saturating_sub(errors.parameter_members));
    let shifts = match (combine, members) {
        // Another PDF set's eigenvectors lie around its own central member.
        (Combination::Symmhessian, [centre, eigenvectors @ ..]) if is_centred => {
            combine.shifts(*centre, eigenvectors)
        }
        // Member 0 is the mean of the replicas, and not one of them.
        (Combination::Replicas, [_, replicas @ ..]) if is_centred && replicas.len() > 1 => {
            combine.shifts(nominal, replicas)
        }
        _ => combine.shifts(nominal, members),
    };
    let halves = parameters.as_chunks().0.iter().map(|[down, up]| (up - down) / 2.0);
    let of_parameters = halves.fold(0.0, f64::hypot);
    shifts.map(|shift| shift.hypot(of_parameters) / errors.sigmas)
}

/// Each run's variation sets, with the weights matched by name to those of the first run.
pub(super) fn aligned_sets(runs: &[RunTally], tallied: &Tallied) -> Result<Vec<Vec<Vec<usize>>>> {
    let names = |run: &RunTally, index: usize| -> Vec<(String, usize)> {
        let streams = &run.info.streams;
        let set = streams.sets.get(index).into_iter().flatten();
        set.filter_map(|&stream| Some((streams.names.get(stream)?.clone(), stream))).collect()
    };
    let Some(first) = runs.iter().find(|run| !run.blocks.is_empty()) else { return Ok(Vec::new()) };
    let align = |run: &RunTally, index: usize| {
        let (wanted, of_run) = (names(first, index), names(run, index));
        let found = wanted
            .iter()
            .map(|(name, _)| of_run.iter().find(|(other, _)| other == name).map(|&(_, stream)| stream));
        match found.collect::<Option<Vec<usize>>>().filter(|_| of_run.len() == wanted.len()) {
            _ if run.blocks.is_empty() => Ok(Vec::new()),
            Some(set) => Ok(set),
            None => {
                bail!("variation `{}` matches different weights in {} and {}",
                    tallied.settings.read.variations[index].name, first.info.file, run.info.file;
                "narrow its pattern to the weights that all files have")
            }
        }
    };
    runs.iter()
        .map(|run| (0..tallied.settings.read.variations.len()).map(|index| align(run, index)).collect())
        .collect()
}
