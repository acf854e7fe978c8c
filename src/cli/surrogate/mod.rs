//! `tagcast surrogate`

mod amplification;
mod archive;
mod calibrate;
mod eval;
mod extract;
mod pack;
mod train;
mod verify;

use clap::Subcommand;

use crate::base::error::Result;
use crate::cli::output::Exit;

/// Train, pack, calibrate, verify and apply surrogate bundles
#[derive(Subcommand)]
#[command(after_help = "Example: tagcast surrogate verify particlenet-top")]
pub(super) enum Surrogate {
    Extract(extract::Extract),
    Train(train::Train),
    Pack(pack::Pack),
    Calibrate(calibrate::Calibrate),
    Amplification(amplification::Amplification),
    Archive(archive::Archive),
    Verify(verify::Verify),
    Eval(eval::Eval),
}

impl Surrogate {
    pub fn execute(self) -> Result<Exit> {
        match self {
            Self::Extract(command) => command.execute(),
            Self::Train(command) => command.execute(),
            Self::Calibrate(command) => command.execute(),
            Self::Amplification(command) => command.execute(),
            Self::Archive(command) => command.execute(),
            Self::Pack(command) => command.execute(),
            Self::Verify(command) => command.execute(),
            Self::Eval(command) => command.execute(),
        }
    }
}
