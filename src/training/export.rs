//! A member's weights as a standard ONNX model, with the inputs t, x and c and the output v.

use prost::Message;

use super::perceptron::Perceptron;
use crate::network::onnx::{Attribute, Graph, OnnxFile, ValueInfo};

pub(super) fn onnx(network: &Perceptron, weights: &[f32]) -> Vec<u8> {
    let (first, mut graph) = (network.linears[0], Graph { name: "vector_field".into(), ..Graph::default() });
    graph.inputs = vec![
        ValueInfo::rows("t", 1),
        ValueInfo::rows("x", first.inputs),
        ValueInfo::rows("c", first.context - 2 * network.frequencies),
    ];
    graph.outputs = vec![ValueInfo::rows("v", first.inputs)];
    let frequencies: Vec<f32> = (1..=network.frequencies).map(|k| k as f32 * std::f32::consts::PI).collect();
    let frequencies = graph.constant("frequencies".into(), &[frequencies.len()], &frequencies);
    let angles = graph.operator("Mul", &["t", &frequencies]);
    let [cosines, sines] = ["Cos", "Sin"].map(|function| graph.operator(function, &[&angles]));
    let mut values = "x".to_owned();
    for (index, linear) in network.linears.iter().enumerate() {
        if linear.context > 0 {
            values = graph.operator_with(
                "Concat",
                &[&values, &cosines, &sines, "c"],
                [Attribute::of_integer("axis", 1)],
            );
        }
        let (matrix, rest) = weights[linear.start..].split_at((linear.rows() - 1) * linear.outputs);
        let matrix = graph.constant(format!("weights_{index}"), &[linear.rows() - 1, linear.outputs], matrix);
        let biases = graph.constant(format!("biases_{index}"), &[linear.outputs], &rest[..linear.outputs]);
        values = graph.operator("Gemm", &[&values, &matrix, &biases]);
        if linear.has_activation {
            values = graph.operator("Elu", &[&values]);
        }
    }
    graph.name_last_output("v");
    OnnxFile::of(graph).encode_to_vec()
}
