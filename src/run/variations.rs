//! The weight variations of a process, across its runs.

use super::tally::{RunTally, Tallied};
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
    // Another PDF set's eigenvectors lie around its own central member.
    let is_centred = runs.iter().any(|run| run.info.streams.centred.get(index) == Some(&true));
    let centre = if combine == Combination::Symmhessian && is_centred { members[0] } else { nominal };
    combine.shifts(centre, members)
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
        let (wanted, own) = (names(first, index), names(run, index));
        let found = wanted
            .iter()
            .map(|(name, _)| own.iter().find(|(other, _)| other == name).map(|&(_, stream)| stream));
        match found.collect::<Option<Vec<usize>>>().filter(|_| own.len() == wanted.len()) {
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
