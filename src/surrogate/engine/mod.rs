//! Engines run a bundle's networks on a batch of rows. They know nothing of cards, jets or probabilities.
//!
//! `native` and `runtime` solve flows, `networks` runs every other member once, and `encoder` takes lists of particles.

pub(crate) mod batch;
pub(crate) mod choice;
pub(crate) mod encoder;
mod feeds;
mod fused;
mod native;
pub(crate) mod networks;
mod runtime;
mod signature;
pub(crate) mod solver;
