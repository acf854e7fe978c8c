//! Holds an ensemble against jets whose real tagger outputs are known. docs/calibration.md has the measures.

pub(crate) mod amplification;
pub(crate) mod binned;
pub(crate) mod counts;
mod grid;
pub(crate) mod held_out;
pub(crate) mod jets;
pub(crate) mod model_card;
pub(crate) mod offsets;
pub(crate) mod per_jet;
pub(crate) mod predict;
mod scatter;
pub(crate) mod slices;
pub(crate) mod unseen;
