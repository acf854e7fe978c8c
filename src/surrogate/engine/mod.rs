//! Engines run a bundle's networks on a batch of rows. They know nothing of cards, jets or probabilities.

pub(crate) mod batch;
pub(crate) mod choice;
pub(crate) mod encoder;
mod fused;
mod native;
mod runtime;
mod signature;
pub(crate) mod solver;
