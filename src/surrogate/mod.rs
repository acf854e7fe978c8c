//! Surrogate bundles: their manifest and files, and the probabilities and draws of their flows.

pub(crate) mod bundle;
mod contents;
mod density;
pub(crate) mod domain;
pub(crate) mod draft;
pub(crate) mod engine;
pub(crate) mod ensemble;
mod fused;
pub(crate) mod guard;
pub(crate) mod manifest;
pub(crate) mod model;
pub(crate) mod model_card;
mod native;
pub(crate) mod networks;
pub(crate) mod pack;
mod readme;
mod runtime;
pub(crate) mod solver;
pub(crate) mod store;
pub(crate) mod test_vectors;
