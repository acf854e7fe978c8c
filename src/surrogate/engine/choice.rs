//! The choice between the two engines.

use std::path::PathBuf;

use pulp::Arch;

use super::batch::Engine;
use super::native::NativeEngine;
use super::runtime::RuntimeEngine;
use super::signature::MemberFile;
use crate::base::error::{Result, bail, error};
use crate::network::lower::lower;
use crate::network::runtime::{Device, HOW_TO_INSTALL, Runtime};
use crate::surrogate::bundle::Bundle;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(crate) enum EngineKind {
    /// Built in; dense networks on the CPU
    Native,
    /// ONNX Runtime; any graph, on CPU or GPU
    Ort,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct EngineChoice {
    /// By default `native`, or `ort` for a GPU. Either way, a graph that `native` cannot run goes to `ort`.
    pub kind: Option<EngineKind>,
    pub device: Device,
}

impl EngineChoice {
    /// Members that the bundle only names are looked for in `data`.
    pub(in crate::surrogate) fn open(self, bundle: &Bundle, data: &[PathBuf]) -> Result<Box<dyn Engine>> {
        if self.kind == Some(EngineKind::Native) && self.device != Device::Cpu {
            bail!("the native engine cannot use a GPU"; "pass --engine ort with --device {}", self.device);
        }
        let (manifest, mut files) = (&bundle.manifest, Vec::new());
        for (index, member) in bundle.members.iter().enumerate() {
            let file = MemberFile::new(manifest, bundle.member_onnx(index, data)?);
            files.push(file.map_err(|error| error.at(&member.place))?);
        }
        let on_runtime =
            |runtime| Ok(Box::new(RuntimeEngine::new(runtime, bundle, &files, self.device)?) as _);
        if self.device != Device::Cpu || self.kind == Some(EngineKind::Ort) {
            return on_runtime(Runtime::get()?);
        }

        let mut programs = Vec::new();
        for (file, member) in files.iter().zip(&bundle.members) {
            match lower(&file.graph, &file.ports, &file.output) {
                Ok(program) if program.output.len() == manifest.outputs.len() => programs.push(program),
                Ok(program) => {
                    bail!(at member.place, "the network gives {} columns, and the manifest has {} outputs",
                        program.output.len(), manifest.outputs.len(); "list one output for each column")
                }
                Err(what) => {
                    let missing = error!("the native engine cannot run {what}, and ONNX Runtime was not found"; "{HOW_TO_INSTALL}");
                    return on_runtime(Runtime::get().map_err(|_| missing.at(&member.place))?);
                }
            }
        }
        Ok(Box::new(NativeEngine { programs, arch: Arch::new() }))
    }
}
