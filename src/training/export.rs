//! A member's weights as a standard ONNX model, with the inputs t, x and c and the output v.

use prost::Message;

use super::perceptron::Perceptron;
use crate::network::onnx::{
    Attribute, Dimension, FLOAT, Graph, Model, Node, OperatorSet, Shape, Tensor, TensorType, Type, ValueInfo,
};

const IR_VERSION: i64 = 8;
const OPERATOR_SET: i64 = 17;
const INTEGER_ATTRIBUTE: i32 = 2;

fn port(name: &str, width: usize) -> ValueInfo {
    let dims = vec![
        Dimension { size: None, name: Some("batch".into()) },
        Dimension { size: Some(width as i64), name: None },
    ];
    ValueInfo {
        name: name.into(),
        kind: Some(Type { tensor: Some(TensorType { element: FLOAT, shape: Some(Shape { dims }) }) }),
    }
}

impl Graph {
    fn constant(&mut self, name: String, dims: &[usize], values: &[f32]) -> String {
        let (dims, raw) = (
            dims.iter().map(|&size| size as i64).collect(),
            values.iter().flat_map(|value| value.to_le_bytes()).collect(),
        );
        self.initializers.push(Tensor {
            dims,
            data_type: FLOAT,
            name: name.clone(),
            raw,
            ..Tensor::default()
        });
        name
    }

    fn operator(&mut self, op_type: &str, inputs: &[&str]) -> String {
        let output = format!("{}_{}", op_type.to_lowercase(), self.nodes.len());
        let axis = Attribute {
            name: "axis".into(),
            integer: Some(1),
            kind: INTEGER_ATTRIBUTE,
            ..Attribute::default()
        };
        let (inputs, attributes) = (
            inputs.iter().map(|&name| name.into()).collect(),
            Vec::from_iter((op_type == "Concat").then_some(axis)),
        );
        self.nodes.push(Node {
            inputs,
            outputs: vec![output.clone()],
            op_type: op_type.into(),
            attributes,
            domain: String::new(),
        });
        output
    }
}

pub(super) fn onnx(network: &Perceptron, weights: &[f32]) -> Vec<u8> {
    let (first, mut graph) = (network.linears[0], Graph { name: "vector_field".into(), ..Graph::default() });
    graph.inputs =
        vec![port("t", 1), port("x", first.inputs), port("c", first.context - 2 * network.frequencies)];
    graph.outputs = vec![port("v", first.inputs)];
    let frequencies: Vec<f32> = (1..=network.frequencies).map(|k| k as f32 * std::f32::consts::PI).collect();
    let frequencies = graph.constant("frequencies".into(), &[frequencies.len()], &frequencies);
    let angles = graph.operator("Mul", &["t", &frequencies]);
    let [cosines, sines] = ["Cos", "Sin"].map(|function| graph.operator(function, &[&angles]));
    let mut values = "x".to_owned();
    for (index, linear) in network.linears.iter().enumerate() {
        if linear.context > 0 {
            values = graph.operator("Concat", &[&values, &cosines, &sines, "c"]);
        }
        let (matrix, rest) = weights[linear.start..].split_at((linear.rows() - 1) * linear.outputs);
        let matrix = graph.constant(format!("weights_{index}"), &[linear.rows() - 1, linear.outputs], matrix);
        let biases = graph.constant(format!("biases_{index}"), &[linear.outputs], &rest[..linear.outputs]);
        values = graph.operator("Gemm", &[&values, &matrix, &biases]);
        if linear.has_activation {
            values = graph.operator("Elu", &[&values]);
        }
    }
    graph.nodes.last_mut().into_iter().for_each(|last| last.outputs = vec!["v".into()]);
    Model {
        ir_version: IR_VERSION,
        producer: "tagcast".into(),
        graph: Some(graph),
        operator_sets: vec![OperatorSet { version: OPERATOR_SET }],
    }
    .encode_to_vec()
}
