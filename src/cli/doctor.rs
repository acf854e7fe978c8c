//! `tagcast doctor`

use std::sync::Arc;

use clap::Args;

use super::options::Data;
use super::output::{self, Exit};
use crate::base::error::Result;
use crate::base::folder::Found;
use crate::base::text::printable;
use crate::network::runtime::{Device, Runtime};
use crate::surrogate::bundle::Bundle;
use crate::surrogate::engine::choice::{EngineChoice, EngineKind};
use crate::surrogate::model::Model;

const MAX_GPUS: u16 = 64;

/// Show the libraries and devices that tagcast finds, and check each against a bundle's test vectors
#[derive(Args)]
#[command(after_help = "Example: tagcast doctor particlenet-top")]
pub(super) struct Doctor {
    /// A folder, an archive, or a name on TAGCAST_PATH or built in
    #[arg(default_value = "particlenet-top")]
    bundle: String,
    #[command(flatten)]
    data: Data,
}

fn show(subject: &str, finding: &str) -> Result<()> {
    output::print(format!("{subject:14}{}\n", printable(finding)))
}

/// Shows what ONNX Runtime offers, and gives the devices that it can use.
fn runtime_devices() -> Result<Vec<Device>> {
    let runtime = match Runtime::get() {
        Ok(runtime) => runtime,
        Err(error) => return show("ONNX Runtime", &format!("none: {}", error.brief())).map(|()| Vec::new()),
    };
    show("ONNX Runtime", &runtime.library.to_string_lossy())?;
    let mut devices = vec![Device::Cpu];
    for gpu in (0..MAX_GPUS).map(Device::Cuda) {
        match runtime.probe(gpu) {
            Ok(()) => devices.push(gpu),
            Err(error) if devices.len() == 1 => {
                return show("GPUs", &format!("none: {}", error.brief())).map(|()| devices);
            }
            Err(_) => break,
        }
    }
    show("GPUs", &Vec::from_iter(devices[1..].iter().map(Device::to_string)).join(", "))?;
    Ok(devices)
}

impl Doctor {
    pub fn execute(self) -> Result<Exit> {
        let bundle = Arc::new(Bundle::find(&self.bundle, &Found::current_folder())?);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        show(
            "tagcast",
            &format!("{} on {} with {cores} cores", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH),
        )?;
        let others = runtime_devices()?.into_iter().map(|device| (EngineKind::Ort, device));
        show("bundle", &bundle.describe())?;
        let mut exit = Exit::Success;
        for (kind, device) in [(EngineKind::Native, Device::Cpu)].into_iter().chain(others) {
            let model =
                Model::open(bundle.clone(), EngineChoice { kind: Some(kind), device }, &self.data.data);
            let finding = match model.and_then(|model| Ok((model.test_vector_deviation()?, model.engine()))) {
                Ok((deviation, engine)) => {
                    format!("ok: {engine} reproduces the test vectors to {deviation:.1e}")
                }
                Err(error) => {
                    exit = Exit::CheckFailed;
                    format!("FAILED: {}", error.brief())
                }
            };
            show(
                &if kind == EngineKind::Native { "native".into() } else { format!("ort, {device}") },
                &finding,
            )?;
        }
        Ok(exit)
    }
}
