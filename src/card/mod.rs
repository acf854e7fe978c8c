//! Analysis cards: their types, their imports, and their compilation to a [`plan::Plan`].

pub(crate) mod backgrounds;
mod bin_labels;
mod compile;
pub(crate) mod data;
pub(crate) mod detector;
mod fits;
pub(crate) mod layout;
pub(crate) mod likelihood;
pub(crate) mod load;
pub(crate) mod plan;
mod preselection;
pub(crate) mod references;
pub(crate) mod systematics;
pub(crate) mod types;
mod variation;
