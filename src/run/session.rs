//! A session is pushed events, and is then finished into a tally for each card.

use std::collections::HashSet;
use std::path::PathBuf;

use indicatif::ProgressBar;

use super::event_table::EventRow;
use super::gather::read_in_batches;
use super::runner::{Counted, Runner};
use super::settings::Settings;
use super::tally::needs::Needs;
use super::tally::sums::{Blocks, RunTally, Tallied, Tally, merge_blocks};
use crate::base::error::{Place, Result, bail};
use crate::base::limits;
use crate::base::parallel::on_deep_stack;
use crate::events::header::RunInfo;
use crate::events::options::ReadOptions;
use crate::events::request::Request;
use crate::events::source::{Chunk, Piece};

/// One card's sums so far.
#[derive(Default)]
struct CardSums {
    /// Of the generator run that is being pushed.
    open: Blocks,
    /// The runs of the process that is being pushed, and those of each earlier one.
    runs: Vec<RunTally>,
    processes: Vec<Vec<RunTally>>,
}

pub(crate) struct Session<'a> {
    runner: &'a Runner<'a>,
    progress: &'a ProgressBar,
    cards: Vec<CardSums>,
    /// The fingerprint and file of each run so far.
    seen: Vec<(String, String)>,
    events: u64,
    /// One for each event, if the runner keeps some slots.
    pub rows: Vec<EventRow>,
}

impl<'a> Session<'a> {
    pub fn new(runner: &'a Runner, progress: &'a ProgressBar) -> Self {
        let cards = runner.plans().map(|_| CardSums::default()).collect();
        if let Some(failures) = &runner.failures {
            failures.clear();
        }
        Self { runner, progress, cards, seen: Vec::new(), events: 0, rows: Vec::new() }
    }

    /// A whole session on files. `processes` has those of each process in the settings.
    pub fn run(runner: &Runner, processes: &[Vec<PathBuf>], progress: &ProgressBar) -> Result<Vec<Tallied>> {
        Self::run_each(runner, processes, progress)?.into_iter().collect()
    }

    /// As [`Self::run`], with each card's tally or the reason why it has dropped out.
    pub fn run_each(
        runner: &Runner,
        processes: &[Vec<PathBuf>],
        progress: &ProgressBar,
    ) -> Result<Vec<Result<Tallied>>> {
        runner.check_device()?;
        let mut session = Session::new(runner, progress);
        for files in processes {
            session.push_files(files)?;
        }
        Ok((0..session.cards.len()).map(|card| session.finish_card(card)).collect())
    }

    /// Works on one core.
    pub fn push(&mut self, chunk: Chunk) -> Result<()> {
        let runner = self.runner;
        self.add(on_deep_stack(|| runner.count(runner.follow(chunk)?))?)
    }

    /// Pushes all runs of one process, on all threads, and ends that process.
    pub fn push_files(&mut self, files: &[PathBuf]) -> Result<()> {
        let mut identities = HashSet::new();
        if let Some(twice) =
            files.iter().find(|&path| !identities.insert(path.canonicalize().unwrap_or(path.clone())))
        {
            bail!(at Place::file(twice), "the same input is given twice";
                "repeated events would make the Monte Carlo error too small");
        }
        let runner = self.runner;
        let request = Request {
            options: &runner.settings.read,
            shard: runner.shard,
            threads: runner.machine.threads,
            progress: self.progress,
            columns: &|table| runner.columns(table),
        };
        let take = |piece: Piece<Counted>| match piece {
            Piece::Chunk(counted) => self.add(counted),
            Piece::RunEnd(info) => self.end_run(*info),
        };
        match runner.machine.batch {
            Some(batch) => read_in_batches(&request, files, runner, batch, take)?,
            None => request.read(files, |chunk| runner.count(runner.follow(chunk)?), take)?,
        }
        self.end_process();
        Ok(())
    }

    fn add(&mut self, Counted { sums, failures, rows }: Counted) -> Result<()> {
        if let Some(known) = &self.runner.failures {
            failures.into_iter().try_for_each(|(card, error)| known.note(card, error))?;
        }
        let run = self.cards[0].runs.len();
        self.rows.extend(rows.into_iter().map(|row| EventRow { run, ..row }));
        if self.rows.len() * self.runner.kept_slots.len() > limits::TABLE_VALUES_IN_MEMORY {
            bail!("the table would have more numbers than the limit of {}", limits::TABLE_VALUES_IN_MEMORY;
                "take fewer events with --max-events");
        }
        for (card, blocks) in self.cards.iter_mut().zip(&sums) {
            merge_blocks(&mut card.open, blocks);
        }
        self.events += sums[0].values().map(|block| block.ledger.events).sum::<u64>();
        self.progress.set_message(format!("{} events", self.events));
        Ok(())
    }

    /// The events since the last call were one run of a generator, which is normalised on its own.
    pub fn end_run(&mut self, mut info: RunInfo) -> Result<()> {
        if info.events_read == 0 && info.warnings.is_empty() {
            return Ok(());
        }
        match self
            .seen
            .iter()
            .find(|(fingerprint, _)| *fingerprint == info.fingerprint && info.events_read > 0)
        {
            Some((_, file)) if *file == info.file => {
                info.warnings.push("it repeats a run's events, so the Monte Carlo error is too small".into());
            }
            Some((_, file)) => {
                bail!(at Place::file(&info.file), "the same input is given twice: it starts with the events of {file}";
                    "leave one out, and generate each run with a seed of its own")
            }
            None => self.seen.push((info.fingerprint.clone(), info.file.clone())),
        }
        for card in &mut self.cards {
            card.runs.push(RunTally { info: info.clone(), blocks: std::mem::take(&mut card.open) });
        }
        Ok(())
    }

    /// The runs since the last call were those of the next process in the settings.
    pub fn end_process(&mut self) {
        for card in &mut self.cards {
            card.processes.push(std::mem::take(&mut card.runs));
        }
    }

    /// The tallies of a card's simulated backgrounds, from a session of its own.
    fn backgrounds(&self, card: usize) -> Result<Vec<Vec<RunTally>>> {
        let (runner, backgrounds) = (self.runner, &self.runner.backgrounds[card]);
        if backgrounds.files.is_empty() || backgrounds.tallies.get().is_some() {
            return Ok(backgrounds.tallies.get().cloned().unwrap_or_default());
        }
        // The options for reading describe the signal's files, and not those of the card.
        let settings = Settings { read: ReadOptions::default(), ..runner.settings.clone() };
        let mut alone =
            Runner::new(&[runner.course.graph.cards[card].plan], settings, runner.machine, runner.data)?;
        alone.shard = runner.shard;
        let mut session = Session::new(&alone, self.progress);
        for files in &backgrounds.files {
            session.push_files(files)?;
        }
        Ok(backgrounds.tallies.get_or_init(|| session.cards.remove(0).processes).clone())
    }

    pub fn finish(mut self) -> Result<Vec<Tallied>> {
        (0..self.cards.len()).map(|card| self.finish_card(card)).collect()
    }

    fn finish_card(&mut self, position: usize) -> Result<Tallied> {
        let (runner, card) = (self.runner, &self.runner.course.graph.cards[position]);
        if let Some(error) = runner.failures.as_ref().and_then(|failures| failures.of(position)) {
            return Err(error);
        }
        let mut processes = std::mem::take(&mut self.cards[position].processes);
        let mut tables =
            Vec::from_iter(processes.iter_mut().flatten().filter(|run| run.info.format.is_table()));
        if let Some(warning) = runner.settings.read.table.shared_total_warning(tables.len()) {
            tables[0].info.warnings.push(warning);
        }
        let tally = Tally {
            shard: runner.shard,
            bundles: runner.counters[position].bundles.clone(),
            engines: card
                .bundles
                .iter()
                .filter_map(|&bundle| Some(runner.models.get(bundle)?.engine()))
                .collect(),
            needs: Needs::of(card.plan),
            units: card.plan.units(),
            doubts: card.plan.doubts.iter().cloned().chain(card.plan.card.known_misses()).collect(),
            processes,
            backgrounds: self.backgrounds(position)?,
        };
        Ok(Tallied { card: card.plan.card.without_checks(), settings: runner.settings.clone(), tally })
    }
}
