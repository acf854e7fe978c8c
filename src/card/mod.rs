//! Analysis cards: their types, their imports, and their compilation to a [`plan::Plan`].

pub(crate) mod backgrounds;
mod bin_labels;
pub(crate) mod bins;
mod compile;
pub(crate) mod data;
pub(crate) mod detector;
mod fits;
mod known_misses;
pub(crate) mod layout;
mod library;
pub(crate) mod likelihood;
pub(crate) mod load;
pub(crate) mod plan;
mod preselection;
pub(crate) mod references;
pub(crate) mod systematics;
mod tables;
pub(crate) mod types;
mod variation;
