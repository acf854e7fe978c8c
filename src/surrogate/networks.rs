//! A `network` bundle on an engine: outputs that follow from the inputs alone.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pulp::Arch;

use super::bundle::Bundle;
use super::engine::{EngineChoice, runtime_for};
use super::native;
use super::test_vectors::Responds;
use crate::base::error::{Result, bail};
use crate::base::parallel::lock;
use crate::network::lower::{Port, lower};
use crate::network::onnx::{DOUBLE, FLOAT, Graph, with_output};
use crate::network::program::{Program, Stage};
use crate::network::runtime::Session;

enum Engine {
    Native(Program),
    /// With the names of its input and output.
    Runtime(Mutex<Session>, [String; 2]),
}

pub(crate) struct Networks {
    pub bundle: Arc<Bundle>,
    /// Fold after fold, one for each member.
    engines: Vec<Engine>,
    description: String,
}

/// The names of the graph's one input, and of its output.
fn ports(graph: &Graph, bundle: &Bundle) -> Result<[String; 2]> {
    let (manifest, inputs) = (&bundle.manifest, Vec::from_iter(graph.free_inputs()));
    let [input] = inputs[..] else {
        bail!("the network has {} input tensors", inputs.len(); "export it with one, of shape [batch, inputs]")
    };
    let fits = |shape: Vec<Option<i64>>| {
        shape.len() == 2 && shape[1].is_none_or(|width| width == manifest.inputs.len() as i64)
    };
    if input.element() == Some(DOUBLE) {
        bail!("the tensor `{}` is float64, and tagcast runs networks in float32", input.name;
            "export it in float32: in PyTorch after model.float(), in skl2onnx with a FloatTensorType");
    }
    if !input.shape().is_none_or(fits) || input.element().is_some_and(|element| element != FLOAT) {
        bail!("the tensor `{}` is not float32 of shape [batch, {}]", input.name, manifest.inputs.len();
            "list every input, in the network's order");
    }
    let wanted = manifest.tensors.output.as_ref();
    match Vec::from_iter(graph.outputs.iter().filter(|output| wanted.is_none_or(|name| *name == output.name)))
        [..]
    {
        [output] => Ok([input.name.clone(), output.name.clone()]),
        _ => {
            let names = Vec::from_iter(graph.outputs.iter().map(|output| output.name.as_str())).join(", ");
            bail!("the network's output tensors are {names}"; "name one with `tensors: {{output: NAME}}`")
        }
    }
}

impl Networks {
    /// Members that the bundle only names are looked for in `data`. It also runs the test vectors.
    pub fn open(bundle: Arc<Bundle>, choice: EngineChoice, data: &[PathBuf]) -> Result<Self> {
        let (mut engines, mut description) = (Vec::new(), native::describe(Arch::new()));
        for (index, member) in bundle.members.iter().enumerate() {
            let (onnx, placed) = (bundle.member_onnx(index, data)?, |error: crate::base::error::Error| {
                error.at(&member.place)
            });
            let graph = Graph::decode_model(&onnx).map_err(placed)?;
            let mut names = ports(&graph, &bundle).map_err(placed)?;
            let mut onnx = onnx.to_vec();
            // scikit-learn's exporter ends in a map from class to probability. Its input has them as columns.
            if let Some(map) = graph.source(&names[1]).filter(|node| node.op_type == "ZipMap") {
                names[1] = map.inputs.concat();
                onnx = with_output(&onnx, &names[1]);
            }
            let port = Port { name: &names[0], width: bundle.manifest.inputs.len(), stage: Stage::Fixed };
            engines.push(match choice.wants_native()?.then(|| lower(&graph, &[port], &names[1])).transpose() {
                Ok(Some(program)) if program.output.len() == bundle.manifest.outputs.len() => Engine::Native(program),
                Ok(Some(program)) => {
                    bail!(at member.place, "the network gives {} columns, and the manifest has {} outputs",
                        program.output.len(), bundle.manifest.outputs.len(); "list one output for each column")
                }
                other => {
                    let runtime = runtime_for(other.err().map(|what| (what, &member.place)))?;
                    description = format!("ort ({}, {})", runtime.name(), choice.device);
                    Engine::Runtime(Mutex::new(runtime.session(&onnx, choice.device).map_err(placed)?), names)
                }
            });
        }
        let networks = Self { bundle, engines, description };
        networks.test_vector_deviation()?;
        Ok(networks)
    }

    fn evaluate_file(&self, file: usize, inputs: &[f64]) -> Result<Vec<f64>> {
        let manifest = &self.bundle.manifest;
        let standardised = inputs.iter().enumerate().map(|(input, value)| {
            let [mean, scale] = manifest.standardisation(file / manifest.member_count(), input);
            ((value - mean) / scale) as f32
        });
        let (row, mut states) = (Vec::from_iter(standardised), vec![0.0; manifest.outputs.len()]);
        match &self.engines[file] {
            Engine::Native(program) => {
                let mut features = program.features();
                features[program.inputs[0].clone()]
                    .iter_mut()
                    .zip(&row)
                    .for_each(|(lanes, &value)| lanes.0.fill(value));
                program.run(Arch::new(), Stage::Fixed, &mut features, 1);
                states
                    .iter_mut()
                    .zip(&features[program.output.clone()])
                    .for_each(|(state, lanes)| *state = lanes.0[0]);
            }
            Engine::Runtime(session, [input, output]) => {
                let mut session = lock(session);
                session.run(&[(input, vec![1, row.len()], &row)], output, &mut states)?;
            }
        }
        if states.iter().any(|state| !state.is_finite()) {
            bail!("{} gives {states:?} for the inputs {inputs:?}", manifest.name; "cut away inputs this far from its training");
        }
        Ok(manifest.outputs.iter().zip(states).map(|(output, state)| output.decode(state.into())).collect())
    }

    /// By member, the outputs of the fold that the event's number chooses.
    pub fn evaluate(&self, event_number: i64, inputs: &[f64]) -> Result<Vec<Vec<f64>>> {
        let members = self.bundle.manifest.member_count();
        let first = members * event_number.rem_euclid((self.engines.len() / members) as i64) as usize;
        (first..first + members).map(|file| self.evaluate_file(file, inputs)).collect()
    }
}

impl Responds for Networks {
    fn bundle(&self) -> &Arc<Bundle> {
        &self.bundle
    }

    fn engine(&self) -> String {
        self.description.clone()
    }

    fn respond(&self, rows: &[(&[f64], Vec<f64>)]) -> Result<Vec<Vec<Vec<f64>>>> {
        rows.iter()
            .map(|(_, inputs)| (0..self.engines.len()).map(|file| self.evaluate_file(file, inputs)).collect())
            .collect()
    }
}
