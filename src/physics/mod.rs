//! Particles, jets and the variables made of them.

pub(crate) mod attribute;
pub(crate) mod cluster;
pub(crate) mod displacement;
mod energy_correlation;
pub(crate) mod family;
pub(crate) mod jet;
pub(crate) mod jet_definition;
pub(crate) mod labels;
pub(crate) mod momentum;
mod neighbours;
mod origin;
pub(crate) mod particles;
pub(crate) mod pdg;
pub(crate) mod production;
pub(crate) mod prongs;
pub(crate) mod record;
mod resonances;
mod soft_drop;
pub(crate) mod stable;
mod subjettiness;
mod taus;
pub(crate) mod unwritten_bosons;
pub(crate) mod variables;
mod vertices;
