//! Engines run a bundle's networks on a batch of rows. They know nothing of cards, jets or probabilities.
//!
//! `native`, `runtime` and `stacked` solve flows, `networks` runs every other member once, and `encoder` takes lists of particles.

pub(crate) mod batch;
pub(crate) mod choice;
pub(crate) mod encoder;
mod feeds;
mod fused;
mod native;
pub(crate) mod networks;
mod pooling;
mod runtime;
mod signature;
pub(crate) mod solver;
mod stacked;
mod stage_loop;
