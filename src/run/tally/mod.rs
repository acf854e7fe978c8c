//! Sums of weights: how an event adds to them, how they merge, and how they become yields.

pub(crate) mod bundle_info;
pub(super) mod chances;
pub(super) mod counter;
pub(crate) mod merge;
pub(crate) mod needs;
mod products;
pub(crate) mod reweighting;
pub(crate) mod sums;
mod variants;
mod variations;
pub(crate) mod yields;
