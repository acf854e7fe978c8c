//! A member's weights as a standard ONNX model.

use prost::Message;

use super::perceptron::{Linear, Perceptron};
use crate::network::onnx::{Attribute, Graph, OnnxFile, ValueInfo};

/// Adds a layer without its first `skipped` inputs, and gives the name of its output.
fn layer(
    graph: &mut Graph,
    input: &str,
    (index, linear): (usize, &Linear),
    weights: &[f32],
    skipped: usize,
) -> String {
    let inputs = linear.rows() - 1 - skipped;
    let (matrix, rest) = weights[linear.start + skipped * linear.outputs..].split_at(inputs * linear.outputs);
    let matrix = graph.constant(format!("weights_{index}"), &[inputs, linear.outputs], matrix);
    let biases = graph.constant(format!("biases_{index}"), &[linear.outputs], &rest[..linear.outputs]);
    let values = graph.operator("Gemm", &[input, &matrix, &biases]);
    if linear.has_activation { graph.operator("Elu", &[&values]) } else { values }
}

/// With the inputs t, x and c and the output v.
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
        values = layer(&mut graph, &values, (index, linear), weights, 0);
    }
    graph.name_last_output("v");
    OnnxFile::of(graph).encode_to_vec()
}

/// With the input c and the output logits. The first layer's weights for x are left out, since x is zero.
pub(super) fn classifier(network: &Perceptron, weights: &[f32]) -> Vec<u8> {
    let (first, mut graph) = (network.linears[0], Graph { name: "classifier".into(), ..Graph::default() });
    graph.inputs = vec![ValueInfo::rows("c", first.context)];
    graph.outputs = vec![ValueInfo::rows("logits", first.inputs)];
    let mut values = "c".to_owned();
    for (index, linear) in network.linears.iter().enumerate() {
        values =
            layer(&mut graph, &values, (index, linear), weights, if index == 0 { linear.inputs } else { 0 });
    }
    graph.name_last_output("logits");
    OnnxFile::of(graph).encode_to_vec()
}
