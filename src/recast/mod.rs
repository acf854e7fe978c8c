//! From tallies to results: yields, statistical models, and checks against references.

pub(crate) mod check;
mod model;
pub(crate) mod prediction;
pub(crate) mod result;
mod samples;
mod warnings;
