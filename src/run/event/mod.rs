//! One event, from its particles to the ways in which it can go through each selection.

mod asking;
mod cache;
pub(super) mod cut_path;
pub(super) mod evaluation;
pub(super) mod exploration;
pub(super) mod following;
pub(super) mod gaps;
mod kinship;
pub(super) mod memory;
pub(super) mod outcome;
mod random;
pub(super) mod tagged;
mod truth;
mod walks;
