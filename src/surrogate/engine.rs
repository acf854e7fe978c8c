//! What an engine does, and the choice between the two.

use super::bundle::Bundle;
use super::native::NativeEngine;
use super::runtime::RuntimeEngine;
use super::solver::Path;
use crate::base::error::{Error, Place, Result, bail, error};
use crate::network::lower::{Port, lower};
use crate::network::onnx::{FLOAT, Graph};
use crate::network::program::Stage;
use crate::network::runtime::{Device, HOW_TO_INSTALL, Runtime};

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
    pub(super) fn wants_native(self) -> Result<bool> {
        if self.kind == Some(EngineKind::Native) && self.device != Device::Cpu {
            bail!("the native engine cannot use a GPU"; "pass --engine ort with --device {}", self.device);
        }
        Ok(self.device == Device::Cpu && self.kind != Some(EngineKind::Ort))
    }
}

/// The rows to carry along a flow, each with its standardised conditions.
pub(super) struct Solve<'a> {
    pub start: &'a [f32],
    pub conditions: &'a [f32],
    pub rows: usize,
    pub path: Path,
}

/// It takes a whole solve, all members and all steps, so that a GPU fits behind it.
pub(super) trait Engine: Send + Sync {
    /// The end states, by member and then row.
    fn solve(&self, job: &Solve) -> Result<Vec<f32>>;
    fn describe(&self) -> String;
}

/// Checks that a graph has the tensors that the manifest names.
fn check_ports(bundle: &Bundle, graph: &Graph, ports: &[Port]) -> Result<()> {
    let tensors = &bundle.manifest.tensors;
    let inputs: Vec<_> = graph.free_inputs().collect();
    for port in ports {
        let Some(input) = inputs.iter().find(|input| input.name == port.name) else {
            return Err(Error::unknown("input tensor", port.name, inputs.iter().map(|input| &input.name))
                .at(&tensors.place));
        };
        let width = input.shape().filter(|shape| shape.len() == 2).and_then(|shape| shape[1]);
        if let Some(width) = width.filter(|&width| width != port.width as i64) {
            bail!("the tensor `{}` has {width} columns, and the manifest describes {}", port.name, port.width;
                "list every input and output, in the network's order");
        }
        if input.element().is_some_and(|element| element != FLOAT) {
            bail!("the tensor `{}` is not float32", port.name; "export the network in float32");
        }
    }
    if let Some(extra) = inputs.iter().find(|input| !ports.iter().any(|port| port.name == input.name)) {
        bail!("nothing feeds the input tensor `{}`", extra.name;
            "a flow takes the time, the state and the conditions only");
    }
    if !graph.outputs.iter().any(|output| output.name == tensors.velocity) {
        let known = graph.outputs.iter().map(|output| &output.name);
        return Err(Error::unknown("output tensor", &tensors.velocity, known).at(&tensors.place));
    }
    Ok(())
}

pub(super) fn open(bundle: &Bundle, choice: EngineChoice) -> Result<Box<dyn Engine>> {
    let (manifest, tensors) = (&bundle.manifest, &bundle.manifest.tensors);
    let ports = [
        Port { name: &tensors.time, width: 1, stage: Stage::Varying },
        Port { name: &tensors.state, width: manifest.outputs.len(), stage: Stage::Varying },
        Port { name: &tensors.conditions, width: manifest.inputs.len(), stage: Stage::Fixed },
    ];
    let wants_native = choice.wants_native()?;
    let (mut programs, mut ranks, mut obstacle) = (Vec::new(), Vec::new(), None);
    for member in &bundle.members {
        let graph = Graph::decode_model(&member.onnx).map_err(|error| error.at(&member.place))?;
        check_ports(bundle, &graph, &ports).map_err(|error| error.at(&member.place))?;
        let declared = |port: Port| graph.inputs.iter().find(|input| input.name == port.name)?.shape();
        ranks.push(ports.map(|port| declared(port).map_or(2, |shape| shape.len())));
        if wants_native && obstacle.is_none() {
            match lower(&graph, &ports, &tensors.velocity) {
                Ok(program) if program.output.len() == manifest.outputs.len() => programs.push(program),
                Ok(program) => {
                    bail!(at member.place, "the velocity has {} columns, and the manifest {} outputs",
                    program.output.len(), manifest.outputs.len(); "list one output for each column")
                }
                Err(what) => obstacle = Some((what, &member.place)),
            }
        }
    }
    if wants_native && obstacle.is_none() {
        return Ok(Box::new(NativeEngine::new(programs)));
    }
    Ok(Box::new(RuntimeEngine::new(runtime_for(obstacle)?, bundle, ranks, choice.device)?))
}

/// `obstacle` is what the native engine could not run, if it was tried.
pub(super) fn runtime_for(obstacle: Option<(String, &Place)>) -> Result<&'static Runtime> {
    Runtime::get().map_err(|error| match obstacle {
        Some((what, place)) => {
            error!("the native engine cannot run {what}, and ONNX Runtime was not found"; "{HOW_TO_INSTALL}")
                .at(place)
        }
        None => error,
    })
}
