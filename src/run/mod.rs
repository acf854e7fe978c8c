//! The event loop. docs/architecture.md follows one event through it.
//!
//! A `runner` links the cards into one `graph`, and opens their models. A `session` is pushed chunks of events.
//! Each `event` is followed through its outcomes, in as many `rounds` as its questions to models need, and the
//! `tally` adds up what it reached.

pub(crate) mod cross_sections;
mod event;
pub(crate) mod event_table;
mod failures;
mod gather;
mod graph;
pub(crate) mod objects;
mod rounds;
pub(crate) mod runner;
pub(crate) mod session;
pub(crate) mod settings;
pub(crate) mod tally;
#[cfg(test)]
mod tests;
