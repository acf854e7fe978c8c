//! `tagcast surrogate`

mod eval;
mod pack;
mod verify;

use clap::Subcommand;

use super::Exit;
use crate::base::error::Result;

/// Make, verify and apply surrogate bundles
#[derive(Subcommand)]
pub(super) enum Surrogate {
    Pack(pack::Pack),
    Verify(verify::Verify),
    Eval(eval::Eval),
}

impl Surrogate {
    pub fn execute(self) -> Result<Exit> {
        match self {
            Self::Pack(command) => command.execute(),
            Self::Verify(command) => command.execute(),
            Self::Eval(command) => command.execute(),
        }
    }
}
