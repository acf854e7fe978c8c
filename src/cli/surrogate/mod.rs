//! `tagcast surrogate`

mod archive;
mod eval;
mod pack;
mod train;
mod verify;

use clap::Subcommand;

use super::Exit;
use crate::base::error::Result;

/// Train, pack, verify and apply surrogate bundles
#[derive(Subcommand)]
pub(super) enum Surrogate {
    Train(train::Train),
    Pack(pack::Pack),
    Archive(archive::Archive),
    Verify(verify::Verify),
    Eval(eval::Eval),
}

impl Surrogate {
    pub fn execute(self) -> Result<Exit> {
        match self {
            Self::Train(command) => command.execute(),
            Self::Archive(command) => command.execute(),
            Self::Pack(command) => command.execute(),
            Self::Verify(command) => command.execute(),
            Self::Eval(command) => command.execute(),
        }
    }
}
