//! A flow's ONNX file, with its tensors checked against the manifest.

use crate::base::error::{Error, Result, bail};
use crate::network::lower::Port;
use crate::network::onnx::{FLOAT, Graph, ValueInfo};
use crate::network::program::Stage;
use crate::surrogate::bundle::manifest::Manifest;

pub(super) struct MemberFile<'a> {
    pub onnx: &'a [u8],
    pub graph: Graph,
    /// The time, the state and the inputs.
    pub ports: Vec<Port>,
    pub output: String,
}

fn flow_signature(manifest: &Manifest, graph: &Graph) -> Result<(Vec<Port>, String)> {
    let (tensors, inputs) = (&manifest.tensors, Vec::from_iter(graph.free_inputs()));
    let ports = vec![
        Port { name: tensors.time.clone(), width: 1, stage: Stage::Varying },
        Port { name: tensors.state.clone(), width: manifest.continuous().len(), stage: Stage::Varying },
        Port {
            name: tensors.conditions.clone(),
            width: manifest.inputs.len() + manifest.indicators().len(),
            stage: Stage::Fixed,
        },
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
        if input.whole_range().is_some() {
            bail!("the tensor `{}` holds whole numbers", port.name; "export the flow in float32");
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
    Ok((ports, tensors.velocity.clone()))
}

impl<'a> MemberFile<'a> {
    pub fn new(manifest: &Manifest, onnx: &'a [u8]) -> Result<Self> {
        let graph = Graph::decode_model(onnx)?;
        let (ports, output) = flow_signature(manifest, &graph)?;
        Ok(Self { onnx, graph, ports, output })
    }

    /// The solver that is built around it for ONNX Runtime has no other type.
    pub fn check_float32(&self) -> Result<()> {
        match self.graph.free_inputs().find(|input| input.element().is_some_and(|element| element != FLOAT)) {
            Some(input) => bail!("the tensor `{}` is not float32, in which `ort` solves flows", input.name;
                "export it in float32, in PyTorch after model.float()"),
            None => Ok(()),
        }
    }

    /// The number of axes that the file declares for a port.
    pub fn rank(&self, port: &Port) -> usize {
        let declared = self.graph.inputs.iter().find(|input| input.name == port.name);
        declared.and_then(ValueInfo::shape).map_or(2, |shape| shape.len())
    }
}
