//! Particles, jets and the variables made of them.

pub(crate) mod attribute;
pub(crate) mod cluster;
mod energy_correlation;
pub(crate) mod jet;
pub(crate) mod jet_definition;
pub(crate) mod labels;
pub(crate) mod momentum;
mod neighbours;
pub(crate) mod particles;
pub(crate) mod pdg;
pub(crate) mod record;
mod soft_drop;
mod subjettiness;
pub(crate) mod variables;
