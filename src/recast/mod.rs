//! From tallies to results: yields, statistical models, and checks against references.

pub(crate) mod check;
pub(crate) mod combination;
pub(crate) mod distribution;
pub(crate) mod event_table;
pub(crate) mod event_warnings;
pub(crate) mod model;
pub(crate) mod prediction;
pub(crate) mod ranking;
pub(crate) mod result;
pub(crate) mod scan;
pub(crate) mod verdict;
pub(crate) mod warnings;
