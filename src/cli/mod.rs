//! The command line: one file for each command.

mod check;
mod combine;
mod completions;
mod doctor;
mod events;
mod example;
mod export;
mod interpolate;
mod limit;
mod list;
mod many_cards;
mod merge;
mod new;
mod objects;
mod options;
mod output;
mod report;
mod rescale;
mod run;
mod run_options;
mod scan;
mod schema;
mod show;
mod signal_options;
mod surrogate;
mod table;
mod validate;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

use output::Exit;

/// Recast LHC searches that cut on neural jet taggers, with Bayesian surrogate ensembles
#[derive(Parser)]
#[command(
    name = "tagcast",
    version,
    after_help = "Example: tagcast example demo\n\nExit status: 0 success, 1 a check failed, 2 could not run."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Example(example::Example),
    Run(run::Run),
    Report(report::Report),
    Export(export::Export),
    Limit(limit::Limit),
    Scan(scan::Scan),
    Interpolate(interpolate::Interpolate),
    Merge(merge::Merge),
    Combine(combine::Combine),
    Rescale(rescale::Rescale),
    List(list::List),
    Show(show::Show),
    New(new::New),
    Validate(validate::Validate),
    Check(check::Check),
    Events(events::Events),
    Objects(objects::Objects),
    Table(table::Table),
    #[command(subcommand)]
    Surrogate(surrogate::Surrogate),
    Doctor(doctor::Doctor),
    Schema(schema::Schema),
    Completions(completions::Completions),
}

pub(crate) fn main(arguments: Vec<OsString>) -> u8 {
    crate::base::guard::silence_caught_panics();
    let outcome = match Cli::parse_from(arguments).command {
        Command::Example(command) => command.execute(),
        Command::Report(command) => command.execute(),
        Command::Export(command) => command.execute(),
        Command::Completions(command) => command.execute(Cli::command()),
        Command::Run(command) => command.execute(),
        Command::Limit(command) => command.execute(),
        Command::Scan(command) => command.execute(),
        Command::Interpolate(command) => command.execute(),
        Command::Merge(command) => command.execute(),
        Command::Combine(command) => command.execute(),
        Command::Rescale(command) => command.execute(),
        Command::Table(command) => command.execute(),
        Command::List(command) => command.execute(),
        Command::Show(command) => command.execute(),
        Command::New(command) => command.execute(),
        Command::Validate(command) => command.execute(),
        Command::Check(command) => command.execute(),
        Command::Events(command) => command.execute(),
        Command::Objects(command) => command.execute(),
        Command::Surrogate(command) => command.execute(),
        Command::Doctor(command) => command.execute(),
        Command::Schema(command) => command.execute(),
    };
    let exit = outcome.unwrap_or_else(|error| {
        output::fail(&error);
        Exit::CouldNotRun
    });
    exit as u8
}
