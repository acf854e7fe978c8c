//! Recasts LHC searches that cut on neural jet taggers, with Bayesian surrogate ensembles.
//!
//! - [`Surrogate`] gives pass probabilities or draws for jets that you have made. See `examples/tag_jets.rs`.
//! - [`Analysis`] runs a whole card on [`Event`]s in memory. See `examples/run_in_memory.rs`.
//!
//! Each module uses only those declared before it; `docs/architecture.md` describes them.

mod base;

mod table;

mod physics;

mod events;

mod expr;

mod network;

mod surrogate;

mod stats;

mod card;

mod run;

mod recast;

mod calibration;

mod training;

mod report;

mod api;

mod cli;

pub use api::{Analysis, Draws, Error, Event, Particle, Probability, Results, Surrogate, Yields};

#[cfg(fuzzing)]
pub mod fuzzing;

/// Runs the `tagcast` program on this process's arguments.
///
/// The exit status is 0 for success, 1 if a check failed, and 2 if the command could not run.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
