//! Runs a bundle's encoder: natively if tagcast trained it, and otherwise on ONNX Runtime.

use std::ops::RangeInclusive;

use ndarray::{Array2, ArrayD, Axis};

use super::choice::{EngineChoice, EngineKind};
use super::feeds::{check_whole, output_tensors};
use crate::base::error::{Error, Result, bail, error};
use crate::network::deep_set::{Cloud, DeepSet};
use crate::network::deep_set_file;
use crate::network::onnx::Graph;
use crate::network::runtime::{Device, HOW_TO_INSTALL, Runtime};
use crate::network::shared_session::SharedSession;
use crate::surrogate::bundle::particles::{Axes, EncoderFile, Encoding, ListedJet};

/// The axes that an input tensor has.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Whole,
    /// It lacks the axis of features, as a mask often does.
    Flat,
    /// It lacks the axis of jets.
    OneJet,
}

struct OnRuntime {
    session: SharedSession,
    outputs: Vec<String>,
    /// For each of the lists' tensors.
    forms: Vec<Form>,
    /// The tensors that hold whole numbers.
    whole: Vec<(String, RangeInclusive<f64>)>,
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

/// Checks the described tensors against the graph's.
fn check_inputs(encoder: &EncoderFile, most: usize, graph: &Graph) -> Result<Vec<Form>> {
    let inputs = Vec::from_iter(graph.free_inputs());
    let described = || encoder.tensors.keys().chain(encoder.jet_tensors.keys());
    if let Some(unfed) = inputs.iter().find(|input| !described().any(|name| name.value == input.name)) {
        bail!("nothing feeds the encoder's input tensor `{}`", unfed.name; "list its features under `tensors`");
    }
    if let Some(name) = described().find(|name| !inputs.iter().any(|input| input.name == name.value)) {
        return Err(
            Error::unknown("input tensor", name, inputs.iter().map(|input| &input.name)).at(&name.place)
        );
    }
    let mut forms = Vec::new();
    for (name, features) in &encoder.tensors {
        let declared = inputs.iter().find(|input| input.name == name.value).and_then(|input| input.shape());
        let turned = |first, second| {
            if encoder.axes == Axes::FeaturesFirst { (second, first) } else { (first, second) }
        };
        let (form, (particles, columns)) = match declared.unwrap_or(vec![None; 3])[..] {
            [_, particles] if features.len() == 1 => (Form::Flat, (particles, Some(1))),
            [first, second] => (Form::OneJet, turned(first, second)),
            [_, first, second] => (Form::Whole, turned(first, second)),
            ref shape => {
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
        forms.push(form);
    }
    Ok(forms)
}

impl EncoderNetwork {
    fn open(encoder: &EncoderFile, encoding: &Encoding, choice: EngineChoice) -> Result<Self> {
        let graph = Graph::decode_model(&encoding.onnx)?;
        let (forms, mut onnx) = (check_inputs(encoder, encoding.list.most, &graph)?, encoding.onnx.clone());
        let outputs = output_tensors(
            &graph,
            &mut onnx,
            encoder.output.as_deref().unwrap_or_default(),
            "`output: NAME`",
        )?;
        let is_as_trained = encoder.tensors.keys().map(|name| name.as_str()).eq(deep_set_file::INPUTS)
            && encoder.axes != Axes::FeaturesFirst;
        if !choice.asks_for_runtime()
            && let Some(network) = deep_set_file::read(&graph)
            && is_as_trained
            && network.outputs == encoder.outputs.len()
        {
            return Ok(Self::Native(network.into()));
        }
        let runtime = Runtime::get().map_err(|cause| match choice.kind {
            Some(EngineKind::Ort | EngineKind::OrtStacked) => cause,
            _ => error!("the native engine runs only encoders that tagcast trained, and ONNX Runtime was not found"; "{HOW_TO_INSTALL}"),
        })?;
        let whole = graph
            .free_inputs()
            .filter_map(|input| Some((input.name.clone(), input.whole_range()?)))
            .collect();
        Ok(Self::Runtime(OnRuntime {
            session: SharedSession::open(runtime, onnx, Device::Cpu)?,
            outputs,
            forms,
            whole,
        }))
    }
}

impl OnRuntime {
    /// One jet at a time, so that its result cannot depend on how others are padded. That would not fill a GPU.
    fn run(
        &self,
        encoder: &EncoderFile,
        tensors: Vec<Array2<f32>>,
        jet_values: Vec<f64>,
    ) -> Result<Vec<f64>> {
        let mut inputs = Vec::new();
        for ((name, tensor), &form) in encoder.tensors.keys().zip(tensors).zip(&self.forms) {
            let is_turned = form == Form::Flat || encoder.axes == Axes::FeaturesFirst;
            let tensor = if is_turned { tensor.reversed_axes() } else { tensor }.mapv(f64::from).into_dyn();
            inputs.push((
                name.as_str(),
                if form == Form::Whole { tensor.insert_axis(Axis(0)) } else { tensor },
            ));
        }
        let mut jet_values = jet_values.into_iter();
        for (name, columns) in &encoder.jet_tensors {
            let row = ArrayD::from_shape_simple_fn(vec![1, columns.len()], || {
                jet_values.next().unwrap_or(f64::NAN)
            });
            inputs.push((name.as_str(), row));
        }
        for (name, tensor) in &inputs {
            if let Some((_, range)) = self.whole.iter().find(|(whole, _)| whole == name) {
                check_whole(name, range, tensor.iter().copied())?;
            }
        }
        let values = self.session.run(&inputs, &self.outputs)?.concat();
        if values.len() != encoder.outputs.len() {
            bail!("the output `{}` has {} values where {} are expected", self.outputs.join("`, `"), values.len(), encoder.outputs.len();
                "list one entry under `outputs` for each of its columns");
        }
        Ok(values)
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

    /// `None` if there is no network.
    pub fn describe(&self) -> Option<String> {
        match &self.network {
            EncoderNetwork::Absent => None,
            EncoderNetwork::Native(_) => Some("native".to_owned()),
            EncoderNetwork::Runtime(runtime) => Some(runtime.session.describe()),
        }
    }

    /// A value for each of [`Encoding::outputs`].
    pub fn encode(&self, jet: &ListedJet) -> Result<Vec<f64>> {
        self.encode_changed(jet, |_| {})
    }

    /// Likewise, after `change` has been made to the tensors, which are by particle and column.
    pub fn encode_changed(&self, jet: &ListedJet, change: impl Fn(&mut [Array2<f32>])) -> Result<Vec<f64>> {
        let (mut values, mut tensors) = self.encoding.evaluate(jet)?;
        let Some(encoder) = &self.encoding.encoder else { return Ok(values) };
        change(&mut tensors);
        let outputs = match &self.network {
            EncoderNetwork::Absent => Vec::new(),
            EncoderNetwork::Native(network) => {
                network.run(&Cloud::of(tensors)).into_iter().map(f64::from).collect()
            }
            EncoderNetwork::Runtime(runtime) => runtime
                .run(encoder, tensors, self.encoding.jet_values(jet))
                .map_err(|error| error.at(&encoder.file.place))?,
        };
        if let Some((name, value)) =
            encoder.outputs.iter().zip(&outputs).find(|(_, value)| !value.is_finite())
        {
            bail!(at name.place, "the encoder gives {value} for `{name}`, for a jet of {:.1} GeV with {} particles",
                jet.attributes[0], jet.particles.len();
                "check the features and `pad_to` against the network's training");
        }
        values.extend(outputs);
        Ok(values)
    }
}
