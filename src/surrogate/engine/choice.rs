//! The choice between the two engines.

use pulp::Arch;

use super::batch::Engine;
use super::native::NativeEngine;
use super::pooling::Pool;
use super::runtime::RuntimeEngine;
use super::signature::MemberFile;
use super::stacked::StackedEngine;
use crate::base::error::{Error, Result, bail, error};
use crate::network::lower::lower;
use crate::network::runtime::{Device, HOW_TO_INSTALL, Runtime};
use crate::surrogate::bundle::Bundle;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(crate) enum EngineKind {
    /// Built in; dense networks and tree ensembles on the CPU
    Native,
    /// ONNX Runtime; any graph, on CPU or GPU
    Ort,
    /// As ort, but on the CPU too with the graph that a GPU gets for a flow
    OrtStacked,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct EngineChoice {
    /// By default `native`, or `ort` for a GPU. Either way, a graph that `native` cannot run goes to `ort`.
    pub kind: Option<EngineKind>,
    pub device: Device,
}

/// `what` is the part of a graph that the native engine lacks.
pub(super) fn needs_runtime(what: &str) -> Error {
    error!("the native engine cannot run {what}, and ONNX Runtime was not found"; "{HOW_TO_INSTALL}")
}

impl EngineChoice {
    pub(super) fn asks_for_runtime(self) -> bool {
        matches!(self.kind, Some(EngineKind::Ort | EngineKind::OrtStacked))
    }

    pub(super) fn wants_runtime(self) -> Result<bool> {
        if self.kind == Some(EngineKind::Native) && self.device != Device::Cpu {
            bail!("the native engine cannot use a GPU"; "pass --engine ort with --device {}", self.device);
        }
        Ok(self.device != Device::Cpu || self.asks_for_runtime())
    }

    pub(in crate::surrogate) fn open_flows(self, bundle: &Bundle) -> Result<Box<dyn Engine>> {
        let (manifest, wants_runtime, mut files) = (&bundle.manifest, self.wants_runtime()?, Vec::new());
        for member in &bundle.members[..manifest.members.len()] {
            files.push(MemberFile::new(manifest, &member.onnx).map_err(|error| error.at(&member.place))?);
        }
        let on_runtime =
            |runtime| Ok(Box::new(RuntimeEngine::new(runtime, bundle, &files, self.device)?) as _);
        let stacks = self.device != Device::Cpu || self.kind == Some(EngineKind::OrtStacked);
        if wants_runtime && !stacks {
            return on_runtime(Runtime::get()?);
        }

        let (outputs, mut programs) = (manifest.continuous().len(), Vec::new());
        for (file, member) in files.iter().zip(&bundle.members) {
            match lower(&file.graph, &file.ports, std::slice::from_ref(&file.output)) {
                Ok(program) if program.output.len() == outputs => programs.push(program),
                Ok(program) => {
                    bail!(at member.place, "the network gives {} columns, and the manifest has {outputs} outputs",
                        program.output.len(); "list one output for each column")
                }
                Err(_) if wants_runtime => return on_runtime(Runtime::get()?),
                Err(what) => {
                    return on_runtime(Runtime::get().map_err(|_| needs_runtime(&what).at(&member.place))?);
                }
            }
        }
        if !stacks {
            return Ok(Box::new(NativeEngine { programs, arch: Arch::new() }));
        }
        match StackedEngine::new(Runtime::get()?, &programs, self.device)? {
            Some(engine) => Ok(Box::new(Pool::new(engine))),
            None => on_runtime(Runtime::get()?),
        }
    }
}
