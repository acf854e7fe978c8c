//! Recasts LHC searches that cut on neural jet taggers, with Bayesian surrogate ensembles.
//!
//! - [`Surrogate`] gives pass probabilities or draws for jets whose attributes you have computed. See `examples/tag_jets.rs`.
//! - [`ParticleSurrogate`] gives pass probabilities for jets that you have clustered, and computes the attributes itself.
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

pub use api::{
    Analysis, Draws, Error, Event, Particle, ParticleSurrogate, Probability, Results, Surrogate, Yields,
};

#[cfg(fuzzing)]
pub mod fuzzing;

/// Runs the `tagcast` program on this process's arguments.
///
/// The exit status is 0 for success, 1 if a check failed, and 2 if the command could not run.
pub fn main() -> std::process::ExitCode {
    main_with(std::env::args_os()).into()
}

/// As [`main`], on these `arguments`, of which the first is the program's name. It gives the exit status.
///
/// It is for a process that does nothing else: `--help` and faulty arguments end the process.
///
/// ```
/// assert_eq!(tagcast::main_with(["tagcast", "validate", "boosted_ttbar"].map(Into::into)), 0);
/// ```
pub fn main_with(arguments: impl IntoIterator<Item = std::ffi::OsString>) -> u8 {
    cli::main(arguments.into_iter().collect())
}
