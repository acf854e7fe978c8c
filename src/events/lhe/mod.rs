//! Les Houches event files, versions 1 to 3 (hep-ph/0609017, arXiv:1405.1067).
//!
//! Real headers are often not XML, so tags are looked for in the text and never parsed as a tree.

mod cards;
mod event;
mod framer;
mod init;
mod tags;

pub(super) use event::{complete_header, parse};
pub(super) use framer::LheFramer;
