//! Trains the encoder, a deep set, to predict some numbers for each jet from its particles.

mod gradient;
pub(super) mod lessons;
mod muon;
pub(super) mod settings;
pub(super) mod student;
