//! The event loop: outcomes of each event, their raw sums, and the efficiencies made from those.

mod chunk;
mod draws;
mod event_state;
pub(crate) mod merge;
pub(crate) mod objects;
mod outcomes;
pub(crate) mod runner;
pub(crate) mod settings;
pub(crate) mod tally;
pub(crate) mod yields;
