//! `tagcast run`

use std::path::PathBuf;

use clap::Args;

use super::many_cards::{self, Library};
use super::output::{self, Exit};
use super::run_options::RunOptions;
use super::signal_options::{For, Scales};
use crate::base::error::Result;
use crate::card::types::Card;
use crate::events::options::Shard;
use crate::recast::ranking::check_folders;
use crate::recast::result::{RunResult, card_folder};
use crate::report::{folder, leftovers, summary, verdict};
use crate::run::session::Session;

/// Run a card, or all published searches, on events: yields, the statistical model and the limits
#[derive(Args)]
#[command(after_help = "Example: tagcast run all events.hepmc.gz --cross-section 2fb -o out")]
pub(super) struct Run {
    /// The card: a path, or a name on TAGCAST_PATH or built in. `all` ranks every published search
    card: String,
    /// Event files, jet tables or folders of one process; - is standard input
    #[arg(required_unless_present = "process")]
    events: Vec<PathBuf>,
    /// The folder for the results
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Another card to run in the same pass; each card's results then go to DIR/NAME. May be repeated
    #[arg(long = "card", value_name = "CARD")]
    others: Vec<String>,
    /// Give yields and no limits, so that no likelihood file is needed
    #[arg(long)]
    yields_only: bool,
    /// Files of another process, whose yields add; may be repeated
    #[arg(long, value_name = "NAME=PATH")]
    process: Vec<For<PathBuf>>,
    #[command(flatten)]
    scales: Scales,
    /// Take every n-th event, starting with the i-th; `tagcast merge` joins the shards
    #[arg(long, value_name = "i/n")]
    shard: Option<Shard>,
    #[command(flatten)]
    options: RunOptions,
}

impl Run {
    fn run_all(&self) -> Result<Exit> {
        let mut library = Library::open(&self.card, &self.others, &self.options, self.yields_only)?;
        let (processes, paths) = self.scales.processes(&self.events, &self.process)?;
        many_cards::check(&self.output, library.plans.iter().map(|plan| &plan.card))?;
        let mut runner =
            self.options.runner(&Vec::from_iter(&library.plans), processes)?.outliving_its_cards();
        runner.shard = self.shard.unwrap_or(Shard::WHOLE);
        let progress = output::reading(paths.iter().flatten().chain(runner.background_files()));
        let tallies = Session::run_each(&runner, &paths, &progress)?;
        progress.finish_and_clear();
        let mut attempts =
            Vec::from_iter(library.plans.iter().map(|plan| plan.card.name.clone()).zip(tallies));
        attempts.extend(library.left_out.drain(..).map(|(name, error)| (name, Err(error))));
        many_cards::publish(attempts, &self.output, runner.machine.threads)
    }

    pub fn execute(self) -> Result<Exit> {
        if many_cards::is_all(&self.card) {
            return self.run_all();
        }
        let names = Vec::from_iter([&self.card].into_iter().chain(&self.others).map(String::as_str));
        let mut cards = self.options.parameters.cards(&names)?;
        if self.yields_only {
            cards.iter_mut().for_each(Card::drop_likelihood);
        }
        check_folders(cards.iter().map(|card| &card.name))?;
        let (mut exit, mut verdicts, mut plans) = (Exit::Success, Vec::new(), Vec::new());
        if let [card] = &cards[..] {
            plans.push(self.options.compile(card.clone())?);
        } else {
            let library = Library::of_cards(cards, &self.options)?;
            for (name, error) in library.left_out {
                if !error.is_absence() {
                    return Err(error);
                }
                output::fail(&error);
                verdicts.push(format!("{name}: not run"));
                exit = Exit::CouldNotRun;
            }
            plans = library.plans;
        }
        let (processes, paths) = self.scales.processes(&self.events, &self.process)?;
        // Several cards get a subfolder each, and a single one gets none.
        let subfolders = if names.len() > 1 {
            plans.iter().map(|plan| card_folder(&plan.card.name)).collect()
        } else {
            Vec::new()
        };
        let mut folders = Vec::from_iter(subfolders.iter().map(|name| self.output.join(name)));
        if folders.is_empty() {
            folders.push(self.output.clone());
        }
        let mut runner = self.options.runner(&Vec::from_iter(&plans), processes)?;
        runner.shard = self.shard.unwrap_or(Shard::WHOLE);
        for (plan, target) in plans.iter().zip(&folders) {
            folder::check(target, &plan.card)?;
        }
        let progress = output::reading(paths.iter().flatten().chain(runner.background_files()));
        let tallies = Session::run(&runner, &paths, &progress)?;
        progress.finish_and_clear();
        // One card's failed fit must not cost the others their results.
        for (index, (tallied, folder)) in tallies.iter().zip(&folders).enumerate() {
            output::print(if index > 0 { "\n" } else { "" })?;
            let published = RunResult::new(tallied, runner.machine.threads).and_then(|result| {
                output::publish(&result, folder, runner.machine.threads).map(|()| verdict::brief(&result))
            });
            let brief = published.unwrap_or_else(|error| {
                output::fail(&error);
                exit = Exit::CouldNotRun;
                "failed".into()
            });
            verdicts.push(format!("{}: {brief}", tallied.card.name));
        }
        if verdicts.len() > 1 {
            output::warn(&leftovers::in_folder(&self.output, &Vec::new(), &subfolders));
            output::print(format!("\n{}", summary::lines(&verdicts)))?;
        }
        Ok(exit)
    }
}
