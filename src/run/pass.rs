//! One pass over the files of each process, for one or more cards.

use std::path::PathBuf;

use indicatif::ProgressBar;

use super::chunk::find_outcomes;
use super::gather::read_in_batches;
use super::runner::Runner;
use super::tally::{Blocks, RunTally, merge_blocks};
use crate::base::error::{Place, Result, bail};
use crate::events::header::RunInfo;
use crate::events::jet_table::Columns;
use crate::events::options::{ReadOptions, Shard, TableDeclaration};
use crate::events::source::{Piece, Request};

pub(super) struct Pass<'a> {
    runners: Vec<&'a Runner<'a>>,
    options: &'a ReadOptions,
    shard: Shard,
    progress: &'a ProgressBar,
}

/// `seen` has the fingerprint and file of the runs read so far.
fn check_new(info: &mut RunInfo, seen: &mut Vec<(String, String)>) -> Result<()> {
    match seen.iter().find(|(fingerprint, _)| *fingerprint == info.fingerprint && info.events_read > 0) {
        Some((_, file)) if *file == info.file => {
            info.warnings.push("it repeats a run's events, so the Monte Carlo error is too small".into());
        }
        Some((_, file)) => {
            bail!(at Place::file(&info.file), "the same input is given twice: it starts with the events of {file}";
                "leave one out, and generate each run with a seed of its own")
        }
        None => seen.push((info.fingerprint.clone(), info.file.clone())),
    }
    Ok(())
}

impl<'a> Pass<'a> {
    pub fn new(
        runners: Vec<&'a Runner<'a>>,
        options: &'a ReadOptions,
        shard: Shard,
        progress: &'a ProgressBar,
    ) -> Self {
        Self { runners, options, shard, progress }
    }

    /// By runner and then process, the tally of each run.
    pub fn tally(&self, processes: &[Vec<PathBuf>]) -> Result<Vec<Vec<Vec<RunTally>>>> {
        let (mut tallies, mut seen) = (vec![Vec::<Vec<RunTally>>::new(); self.runners.len()], Vec::new());
        for files in processes {
            tallies
                .iter_mut()
                .zip(self.tally_files(files, &mut seen)?)
                .for_each(|(all, runs)| all.push(runs));
        }
        for processes in &mut tallies {
            let mut tables =
                Vec::from_iter(processes.iter_mut().flatten().filter(|run| run.info.format.is_table()));
            if let Some(warning) = self.options.table.shared_total_warning(tables.len()) {
                tables[0].info.warnings.push(warning);
            }
        }
        Ok(tallies)
    }

    fn columns(&self, table: &TableDeclaration) -> Result<Columns> {
        let mut all = Columns::default();
        for runner in &self.runners {
            let needed = runner.plan.table_columns(table, runner.settings.true_outputs)?;
            if !all.outputs.is_empty() && !needed.outputs.is_empty() && all.outputs != needed.outputs {
                bail!("with --true-outputs, the cards of one run need the same outputs"; "run them one by one");
            }
            all.edges.extend(needed.edges);
            all.has_draws |= needed.has_draws;
            all.attributes.extend(needed.attributes);
            all.outputs = all.outputs.max(needed.outputs);
        }
        all.attributes.sort();
        all.attributes.dedup();
        Ok(all)
    }

    fn tally_files(&self, files: &[PathBuf], seen: &mut Vec<(String, String)>) -> Result<Vec<Vec<RunTally>>> {
        let mut identities = std::collections::HashSet::new();
        if let Some(twice) =
            files.iter().find(|path| !identities.insert(path.canonicalize().unwrap_or((*path).clone())))
        {
            bail!(at Place::file(twice), "the same input is given twice";
                "repeated events would make the Monte Carlo error too small");
        }
        let Self { options, shard, progress, ref runners } = *self;
        let request = Request {
            options,
            shard,
            threads: runners[0].threads,
            progress,
            columns: &|table| self.columns(table),
        };
        let (mut runs, mut open, mut events) =
            (vec![Vec::new(); runners.len()], vec![Blocks::new(); runners.len()], 0);
        let reduce = |piece: Piece<Vec<Blocks>>| {
            match piece {
                Piece::Chunk(more) => {
                    open.iter_mut().zip(&more).for_each(|(blocks, more)| merge_blocks(blocks, more));
                    events += more[0].values().map(|block| block.ledger.events).sum::<u64>();
                    progress.set_message(format!("{events} events"));
                }
                Piece::RunEnd(info) if info.events_read == 0 && info.warnings.is_empty() => {}
                Piece::RunEnd(mut info) => {
                    check_new(&mut info, seen)?;
                    for (runs, blocks) in runs.iter_mut().zip(&mut open) {
                        runs.push(RunTally { info: (*info).clone(), blocks: std::mem::take(blocks) });
                    }
                }
            }
            Ok(())
        };
        match runners[0].batch {
            Some(batch) => read_in_batches(&request, files, runners, batch, reduce)?,
            None => request.read(files, |chunk| find_outcomes(runners, chunk)?.tally(runners), reduce)?,
        }
        Ok(runs)
    }
}
