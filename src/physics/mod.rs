//! Particles and jets: kinematics, clustering, grooming, substructure and truth labels.

pub(crate) mod cluster;
pub(crate) mod jet;
pub(crate) mod labels;
pub(crate) mod momentum;
pub(crate) mod pdg;
pub(crate) mod record;
mod soft_drop;
mod subjettiness;
