//! Writes ONNX graphs, node by node.

use super::onnx::{
    Attribute, Dimension, FLOAT, Graph, INT64, Node, OnnxFile, OperatorSet, Shape, Tensor, TensorType, Type,
    ValueInfo,
};

const FLOAT_ATTRIBUTE: i32 = 1;
const INTEGER_ATTRIBUTE: i32 = 2;
const GRAPH_ATTRIBUTE: i32 = 5;

const IR_VERSION: i64 = 8;
const OPERATOR_SET: i64 = 17;

impl OnnxFile {
    pub fn of(graph: Graph) -> Self {
        let operator_sets = vec![OperatorSet { version: OPERATOR_SET }];
        Self { ir_version: IR_VERSION, producer: "tagcast".into(), graph: Some(graph), operator_sets }
    }
}

impl Attribute {
    pub fn of_float(name: &str, value: f32) -> Self {
        Self { name: name.into(), float: Some(value), kind: FLOAT_ATTRIBUTE, ..Self::default() }
    }

    pub fn of_integer(name: &str, value: i64) -> Self {
        Self { name: name.into(), integer: Some(value), kind: INTEGER_ATTRIBUTE, ..Self::default() }
    }

    pub fn of_graph(name: &str, encoded: Vec<u8>) -> Self {
        Self { name: name.into(), graph: Some(encoded), kind: GRAPH_ATTRIBUTE, ..Self::default() }
    }
}

impl ValueInfo {
    fn new(name: &str, element: i32, dims: Option<Vec<Dimension>>) -> Self {
        let tensor = TensorType { element, shape: dims.map(|dims| Shape { dims }) };
        Self { name: name.into(), kind: Some(Type { tensor: Some(tensor) }) }
    }

    pub fn scalar(name: &str, element: i32) -> Self {
        Self::new(name, element, Some(Vec::new()))
    }

    pub fn of_any_shape(name: &str, element: i32) -> Self {
        Self::new(name, element, None)
    }

    /// Floats of shape [batch, `width`].
    pub fn rows(name: &str, width: usize) -> Self {
        let batch = Dimension { size: None, name: Some("batch".into()) };
        Self::new(name, FLOAT, Some(vec![batch, Dimension { size: Some(width as i64), name: None }]))
    }

    /// Floats of shape [batch, particles, `width`].
    pub fn lists(name: &str, width: usize) -> Self {
        let [batch, particles] =
            ["batch", "particles"].map(|axis| Dimension { size: None, name: Some(axis.into()) });
        Self::new(
            name,
            FLOAT,
            Some(vec![batch, particles, Dimension { size: Some(width as i64), name: None }]),
        )
    }
}

/// Each of these gives the name of what it adds. Made-up names start with the graph's.
impl Graph {
    pub fn constant(&mut self, name: String, dims: &[usize], values: &[f32]) -> String {
        let dims = dims.iter().map(|&size| size as i64).collect();
        let raw = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.initializers
            .push_mut(Tensor { dims, data_type: FLOAT, name, raw, ..Tensor::default() })
            .name
            .clone()
    }

    pub fn integers(&mut self, values: &[i64]) -> String {
        let (name, dims) =
            (format!("{}/integers_{}", self.name, self.initializers.len()), vec![values.len() as i64]);
        let tensor = Tensor { dims, data_type: INT64, name, int64s: values.into(), ..Tensor::default() };
        self.initializers.push_mut(tensor).name.clone()
    }

    pub fn operator(&mut self, op_type: &str, inputs: &[&str]) -> String {
        self.operator_with(op_type, inputs, [])
    }

    pub fn operator_with(
        &mut self,
        op_type: &str,
        inputs: &[&str],
        attributes: impl IntoIterator<Item = Attribute>,
    ) -> String {
        let output = format!("{}/{}_{}", self.name, op_type.to_lowercase(), self.nodes.len());
        self.nodes.push(Node {
            inputs: inputs.iter().map(|&name| name.into()).collect(),
            outputs: vec![output.clone()],
            op_type: op_type.into(),
            attributes: attributes.into_iter().collect(),
            domain: String::new(),
        });
        output
    }

    pub fn name_last_output(&mut self, name: &str) {
        self.nodes.last_mut().into_iter().for_each(|last| last.outputs = vec![name.into()]);
    }
}
