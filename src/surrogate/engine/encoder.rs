//! Runs a bundle's encoder: natively if tagcast trained it, and otherwise on ONNX Runtime.

use std::sync::Mutex;

use ndarray::{Array2, Axis};

use super::choice::{EngineChoice, EngineKind};
use super::signature::{check_float32, only_output};
use crate::base::error::{Error, Result, bail, error};
use crate::base::parallel::lock;
use crate::network::deep_set::{Cloud, DeepSet};
use crate::network::deep_set_file;
use crate::network::onnx::Graph;
use crate::network::runtime::{Device, HOW_TO_INSTALL, Runtime, Session};
use crate::surrogate::bundle::particles::{Axes, EncoderFile, Encoding, ListedJet};

struct OnRuntime {
    runtime: &'static Runtime,
    output: String,
    /// For each tensor, whether it lacks the axis of features, as a mask often does.
    is_flat: Vec<bool>,
    /// One for every thread that has needed its own.
    idle: Mutex<Vec<Session>>,
}

enum EncoderNetwork {
    /// The list gives only sums.
    Absent,
    Native(Box<DeepSet>),
    Runtime(OnRuntime),
}

pub(crate) struct Encoder {
    pub encoding: Encoding,
    network: EncoderNetwork,
}

/// Checks the described tensors against the graph's, and tells which are flat.
fn check_inputs(encoder: &EncoderFile, most: usize, graph: &Graph) -> Result<Vec<bool>> {
    let inputs = Vec::from_iter(graph.free_inputs());
    if let Some(unfed) = inputs.iter().find(|input| !encoder.tensors.contains_key(input.name.as_str())) {
        bail!("nothing feeds the encoder's input tensor `{}`", unfed.name; "list its features under `tensors`");
    }
    let mut is_flat = Vec::new();
    for (name, features) in &encoder.tensors {
        let Some(input) = inputs.iter().find(|input| input.name == name.value) else {
            return Err(
                Error::unknown("input tensor", name, inputs.iter().map(|input| &input.name)).at(&name.place)
            );
        };
        check_float32(input)?;
        let shape = input.shape().unwrap_or(vec![None; 3]);
        let (particles, columns) = match (&shape[..], encoder.axes) {
            (&[_, particles], _) => (particles, Some(1)),
            (&[_, particles, columns], Axes::ParticlesFirst)
            | (&[_, columns, particles], Axes::FeaturesFirst) => (particles, columns),
            _ => {
                bail!(at name.place, "the tensor `{name}` has {} axes", shape.len(); "export it with axes for jets, particles and features")
            }
        };
        if let Some(columns) = columns.filter(|&columns| columns != features.len() as i64) {
            bail!(at name.place, "the tensor `{name}` has {columns} columns, and {} features are listed", features.len();
                "list all of them in the network's order, and check `axes`");
        }
        let has_length = |length: i64| encoder.pad_to == Some(length as usize) && most as i64 <= length;
        if let Some(length) = particles.filter(|&length| !has_length(length)) {
            bail!(at name.place, "the tensor `{name}` takes exactly {length} particles";
                "set `pad_to` to that and `most` to no more, or check `axes`");
        }
        is_flat.push(shape.len() == 2);
    }
    Ok(is_flat)
}

impl EncoderNetwork {
    fn open(encoder: &EncoderFile, encoding: &Encoding, choice: EngineChoice) -> Result<Self> {
        let graph = Graph::decode_model(&encoding.onnx)?;
        let is_flat = check_inputs(encoder, encoding.list.most, &graph)?;
        let output = only_output(&graph, encoder.output.as_deref(), "`output: NAME`")?;
        let is_as_trained = encoder.tensors.keys().map(|name| name.as_str()).eq(deep_set_file::INPUTS)
            && encoder.axes == Axes::ParticlesFirst;
        if choice.kind != Some(EngineKind::Ort)
            && let Some(network) = deep_set_file::read(&graph)
            && is_as_trained
            && network.outputs == encoder.outputs.len()
        {
            return Ok(Self::Native(network.into()));
        }
        let runtime = Runtime::get().map_err(|cause| match choice.kind {
            Some(EngineKind::Ort) => cause,
            _ => error!("the native engine runs only encoders that tagcast trained, and ONNX Runtime was not found"; "{HOW_TO_INSTALL}"),
        })?;
        let idle = Mutex::new(vec![runtime.session(&encoding.onnx, Device::Cpu)?]);
        Ok(Self::Runtime(OnRuntime { runtime, output, is_flat, idle }))
    }
}

impl OnRuntime {
    /// One jet at a time, so that its result cannot depend on how others are padded. That would not fill a GPU.
    fn run(&self, encoder: &EncoderFile, onnx: &[u8], tensors: Vec<Array2<f32>>) -> Result<Vec<f32>> {
        let mut inputs = Vec::new();
        for ((name, tensor), &is_flat) in encoder.tensors.keys().zip(tensors).zip(&self.is_flat) {
            let is_turned = is_flat || encoder.axes == Axes::FeaturesFirst;
            let tensor =
                if is_turned { tensor.t().as_standard_layout().into_owned() } else { tensor }.into_dyn();
            inputs.push((name.as_str(), if is_flat { tensor } else { tensor.insert_axis(Axis(0)) }));
        }
        let idle = lock(&self.idle).pop();
        let mut session = idle.map_or_else(|| self.runtime.session(onnx, Device::Cpu), Ok)?;
        let outputs = session.run(inputs, &self.output, encoder.outputs.len());
        lock(&self.idle).push(session);
        outputs.map_err(|error| error.at(&encoder.file.place))
    }
}

impl Encoder {
    pub fn open(encoding: Encoding, choice: EngineChoice) -> Result<Self> {
        let network = match &encoding.encoder {
            Some(encoder) => EncoderNetwork::open(encoder, &encoding, choice)
                .map_err(|error| error.at(&encoder.file.place))?,
            None => EncoderNetwork::Absent,
        };
        Ok(Self { encoding, network })
    }

    /// A value for each of [`Encoding::outputs`].
    pub fn encode(&self, jet: &ListedJet) -> Result<Vec<f64>> {
        let (mut values, tensors) = self.encoding.evaluate(jet)?;
        let Some(encoder) = &self.encoding.encoder else { return Ok(values) };
        let outputs = match &self.network {
            EncoderNetwork::Absent => Vec::new(),
            EncoderNetwork::Native(network) => network.run(&Cloud::of(tensors)),
            EncoderNetwork::Runtime(runtime) => runtime.run(encoder, &self.encoding.onnx, tensors)?,
        };
        if let Some((name, value)) =
            encoder.outputs.iter().zip(&outputs).find(|(_, value)| !value.is_finite())
        {
            bail!(at name.place, "the encoder gives {value} for `{name}`, for a jet of {:.1} GeV with {} particles",
                jet.attributes[0], jet.particles.len();
                "check the features and `pad_to` against the network's training");
        }
        values.extend(outputs.into_iter().map(f64::from));
        Ok(values)
    }
}
