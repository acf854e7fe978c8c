//! The event loop: outcomes of each event, their raw sums, and the efficiencies made from those.

pub(crate) mod bundle_info;
mod chunk;
mod draws;
mod event_state;
mod exploration;
mod gaps;
mod gather;
pub(crate) mod merge;
pub(crate) mod needs;
pub(crate) mod objects;
mod outcomes;
mod pass;
mod products;
mod randomness;
pub(crate) mod runner;
pub(crate) mod settings;
mod tagging;
pub(crate) mod tally;
mod truth;
mod variations;
pub(crate) mod yields;
