//! Trains a Bayesian surrogate from a table: flow matching, then a sampler of the posterior.
//! docs/training.md has the method.

mod adam;
mod bounds;
pub(crate) mod chain;
pub(crate) mod checkpoint;
pub(crate) mod config;
mod dataset;
mod export;
mod field;
mod fit;
mod flow;
mod layers;
mod losses;
mod matrix;
mod perceptron;
mod posterior;
mod random;
pub(crate) mod train;
pub(crate) mod tuning;
