//! HistFactory models in pyhf's JSON format, their fits, and CLs limits. docs/statistics.md has the method.

mod asymptotics;
mod build;
pub(crate) mod covariance;
mod fit;
pub(crate) mod inference;
mod interpolation;
pub(crate) mod join;
mod likelihood;
mod minimiser;
pub(crate) mod model;
pub(crate) mod patch;
pub(crate) mod soundness;
mod toys;
mod upper_limit;
pub(crate) mod workspace;
