//! Trains a Bayesian surrogate from tables: an encoder if it reads particles, flow matching, then a sampler of the posterior.
//! docs/training.md has the method.

mod adam;
mod bounds;
pub(crate) mod chain;
pub(crate) mod checkpoint;
mod classifier;
pub(crate) mod config;
pub(crate) mod course;
mod dataset;
mod encoder;
mod export;
pub(crate) mod extract;
mod field;
mod fit;
mod flow;
mod layers;
mod losses;
mod perceptron;
mod posterior;
pub(crate) mod processes;
mod random;
pub(crate) mod train;
pub(crate) mod tuning;
