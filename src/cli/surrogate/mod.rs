//! `tagcast surrogate`

mod amplification;
mod archive;
mod calibrate;
mod eval;
mod pack;
mod train;
mod verify;

use clap::Subcommand;

use super::Exit;
use crate::base::error::{Result, error};
use crate::base::units::Number;
use crate::surrogate::manifest::Manifest;

/// Train, pack, calibrate, verify and apply surrogate bundles
#[derive(Subcommand)]
#[command(after_help = "Example: tagcast surrogate verify particlenet-top")]
pub(super) enum Surrogate {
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

/// The output and threshold that `--above OUTPUT=VALUE` names.
fn working_point(text: &str, manifest: &Manifest) -> Result<(usize, f64)> {
    let parsed =
        text.split_once('=').and_then(|(name, value)| Some((name.trim(), value.parse::<Number>().ok()?.0)));
    let (name, threshold) = parsed
        .ok_or_else(|| error!("--above is `{text}`"; "write it as {}=0.99", manifest.outputs[0].name))?;
    Ok((manifest.output(name)?, threshold))
}
