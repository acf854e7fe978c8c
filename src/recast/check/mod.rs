//! Checks a card against outside references, and against snapshots of its own earlier results.

pub(crate) mod checker;
pub(crate) mod comparison;
mod limits;
pub(crate) mod records;
pub(crate) mod references;
pub(crate) mod snapshots;
mod stored;
mod targets;
