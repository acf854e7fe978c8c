//! A member's ONNX file, with its tensors checked against the manifest.

use std::borrow::Cow;

use crate::base::error::{Error, Result, bail};
use crate::network::lower::Port;
use crate::network::onnx::{DOUBLE, FLOAT, Graph, ValueInfo, with_output};
use crate::network::program::Stage;
use crate::surrogate::bundle::manifest::Manifest;

pub(super) struct MemberFile<'a> {
    pub onnx: Cow<'a, [u8]>,
    pub graph: Graph,
    /// For a flow the time, the state and the inputs, and for a plain network only the last.
    pub ports: Vec<Port>,
    pub output: String,
}

pub(super) fn check_float32(input: &ValueInfo) -> Result<()> {
    match input.element() {
        None | Some(FLOAT) => Ok(()),
        Some(DOUBLE) => {
            bail!("the tensor `{}` is float64, and tagcast runs networks in float32", input.name;
                "export it in float32: in PyTorch after model.float(), in skl2onnx with a FloatTensorType")
        }
        _ => bail!("the tensor `{}` is not float32", input.name; "export the network in float32"),
    }
}

fn flow_signature(manifest: &Manifest, graph: &Graph) -> Result<(Vec<Port>, String)> {
    let (tensors, inputs) = (&manifest.tensors, Vec::from_iter(graph.free_inputs()));
    let ports = vec![
        Port { name: tensors.time.clone(), width: 1, stage: Stage::Varying },
        Port { name: tensors.state.clone(), width: manifest.outputs.len(), stage: Stage::Varying },
        Port { name: tensors.conditions.clone(), width: manifest.inputs.len(), stage: Stage::Fixed },
    ];
    for port in &ports {
        let Some(input) = inputs.iter().find(|input| input.name == port.name) else {
            let known = inputs.iter().map(|input| &input.name);
            return Err(Error::unknown("input tensor", &port.name, known).at(&tensors.place));
        };
        if let Some(&[_, Some(width)]) = input.shape().as_deref()
            && width != port.width as i64
        {
            bail!("the tensor `{}` has {width} columns, and the manifest describes {}", port.name, port.width;
                "list every input and output, in the network's order");
        }
        check_float32(input)?;
    }
    if let Some(extra) = inputs.iter().find(|input| !ports.iter().any(|port| port.name == input.name)) {
        bail!("nothing feeds the input tensor `{}`", extra.name;
            "a flow takes the time, the state and the conditions only");
    }
    if !graph.outputs.iter().any(|output| output.name == tensors.velocity) {
        let known = graph.outputs.iter().map(|output| &output.name);
        return Err(Error::unknown("output tensor", &tensors.velocity, known).at(&tensors.place));
    }
    Ok((ports, tensors.velocity.clone()))
}

fn network_signature(manifest: &Manifest, graph: &Graph) -> Result<(Vec<Port>, String)> {
    let (width, inputs) = (manifest.inputs.len(), Vec::from_iter(graph.free_inputs()));
    let [input] = inputs[..] else {
        bail!("the network has {} input tensors", inputs.len(); "export it with one, of shape [batch, inputs]")
    };
    check_float32(input)?;
    let fits = |shape: Vec<Option<i64>>| shape.len() == 2 && shape[1].is_none_or(|size| size == width as i64);
    if !input.shape().is_none_or(fits) {
        bail!("the tensor `{}` is not float32 of shape [batch, {width}]", input.name;
            "list every input, in the network's order");
    }
    let output = only_output(graph, manifest.tensors.output.as_deref(), "`tensors: {output: NAME}`")?;
    Ok((vec![Port { name: input.name.clone(), width, stage: Stage::Fixed }], output))
}

/// The output tensor that is `wanted`, or else the only one. `key` is how one is chosen.
pub(super) fn only_output(graph: &Graph, wanted: Option<&str>, key: &str) -> Result<String> {
    let names = || graph.outputs.iter().map(|output| output.name.as_str());
    let [output] = Vec::from_iter(names().filter(|name| wanted.is_none_or(|wanted| wanted == *name)))[..]
    else {
        bail!("the network's output tensors are {}", Vec::from_iter(names()).join(", "); "name one with {key}")
    };
    Ok(output.to_owned())
}

impl<'a> MemberFile<'a> {
    pub fn new(manifest: &Manifest, mut onnx: Cow<'a, [u8]>) -> Result<Self> {
        let graph = Graph::decode_model(&onnx)?;
        let (ports, mut output) = if manifest.is_flow() {
            flow_signature(manifest, &graph)?
        } else {
            network_signature(manifest, &graph)?
        };
        // scikit-learn's exporter ends in a map from class to probability. Its input has them as columns.
        if let Some(map) = graph.source(&output).filter(|node| node.op_type == "ZipMap") {
            output = map.inputs.concat();
            onnx = with_output(&onnx, &output).into();
        }
        Ok(Self { onnx, graph, ports, output })
    }

    /// The number of axes that the file declares for a port.
    pub fn rank(&self, port: &Port) -> usize {
        let declared = self.graph.inputs.iter().find(|input| input.name == port.name);
        declared.and_then(ValueInfo::shape).map_or(2, |shape| shape.len())
    }
}
