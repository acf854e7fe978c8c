//! Surrogates and plain networks. Each folder uses only those before it.
//!
//! `domain` says which jets a bundle may speak on, `bundle` is the format, `engine` runs a bundle's networks
//! on a batch, and `model` answers questions with them. `list_table` reads particles for them, and `pack` makes a bundle.

pub(crate) mod bundle;
pub(crate) mod domain;
pub(crate) mod engine;
pub(crate) mod list_table;
pub(crate) mod model;
pub(crate) mod pack;
