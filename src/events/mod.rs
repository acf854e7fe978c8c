//! Event files and jet tables: reading them, and choosing their weights and cross-sections.
//!
//! `source` only cuts a file into whole events. The threads that analyse them do the
//! parsing, so reading is not the serial step.

pub(crate) mod census;
mod cross_section;
mod decimal;
pub(crate) mod event;
mod event_numbers;
mod fields;
pub(crate) mod folders;
mod formats;
mod framing;
pub(crate) mod header;
mod hepmc;
mod jet_table;
pub(crate) mod ledger;
mod lhe;
mod lines;
mod listing;
pub(crate) mod memory;
pub(crate) mod normalisation;
pub(crate) mod options;
pub(crate) mod pdf_sets;
mod repeats;
pub(crate) mod request;
pub(crate) mod source;
mod stream_scales;
pub(crate) mod survey;
mod table_totals;
pub(crate) mod variations;
mod weight_names;
mod weights;
