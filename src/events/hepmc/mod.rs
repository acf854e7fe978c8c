//! HepMC text listings: what versions 2 (`IO_GenEvent`) and 3 (`Asciiv3`) share.

mod event;
mod framer;
mod parsed;
mod particle_line;
mod positions;
mod version2;
mod version3;

pub(super) use event::{complete_header, nominal_weight, parse};
pub(super) use framer::HepMCFramer;
