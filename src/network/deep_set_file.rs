//! A [`DeepSet`] as a standard ONNX model, and back.

use prost::Message;

use super::deep_set::{Affine, DeepSet, LEAST_EXPONENT, LEAST_WEIGHT, TYPICAL_PARTICLES};
use super::matrix::{Matrix, ROW_MULTIPLE, flat};
use super::onnx::{Attribute, Graph, OnnxFile, ValueInfo};

/// Each is of shape [jets, particles, columns], and is one part of a [`Cloud`](super::deep_set::Cloud).
pub(crate) const INPUTS: [&str; 3] = ["features", "points", "shares"];
pub(crate) const OUTPUT: &str = "encoded";

struct Writer {
    graph: Graph,
    matrices: usize,
}

impl Writer {
    fn apply(&mut self, operator: &str, inputs: &[&str]) -> String {
        self.graph.operator(operator, inputs)
    }

    fn with_number(&mut self, operator: &str, input: &str, number: f32) -> String {
        let number = self.graph.constant(format!("number_{}", self.graph.initializers.len()), &[], &[number]);
        self.apply(operator, &[input, &number])
    }

    fn with_integers(&mut self, operator: &str, input: &str, integers: &[i64]) -> String {
        let integers = self.graph.integers(integers);
        self.apply(operator, &[input, &integers])
    }

    /// They are numbered as [`DeepSet::matrices`] lists them, so they must be written in that order.
    fn with_matrix(&mut self, operator: &str, input: &str, matrix: &Matrix) -> String {
        let matrix = self.graph.constant(format!("matrix_{}", self.matrices), matrix.shape(), flat(matrix));
        self.matrices += 1;
        self.apply(operator, &[input, &matrix])
    }

    fn affine(&mut self, input: &str, layer: &Affine) -> String {
        let product = self.with_matrix("MatMul", input, &layer.weights);
        self.with_matrix("Add", &product, &layer.biases)
    }

    fn activated(&mut self, input: &str, layer: &Affine) -> String {
        let linear = self.affine(input, layer);
        self.apply("Relu", &[&linear])
    }

    /// Makes the last axis add up to one.
    fn normalised(&mut self, weights: &str) -> String {
        let total = self.with_integers("ReduceSum", weights, &[2]);
        let total = self.with_number("Add", &total, LEAST_WEIGHT);
        self.apply("Div", &[weights, &total])
    }

    fn pooled(&mut self, pooling: &str, states: &str) -> String {
        let rows = self.apply("MatMul", &[pooling, states]);
        self.with_integers("Reshape", &rows, &[0, 1, -1])
    }

    fn squared_distances(&mut self) -> String {
        let [from, to] = [2, 1].map(|axis| self.with_integers("Unsqueeze", INPUTS[1], &[axis]));
        let offsets = self.apply("Sub", &[&from, &to]);
        let (squares, axes) = (self.apply("Mul", &[&offsets, &offsets]), self.graph.integers(&[3]));
        self.graph.operator_with("ReduceSum", &[&squares, &axes], [Attribute::of_integer("keepdims", 0)])
    }

    fn neighbours(&mut self, distances: &str, weights: &str, radius: &str) -> String {
        let variance = self.apply("Mul", &[radius, radius]);
        let scaled = self.apply("Div", &[distances, &variance]);
        let exponents = self.with_number("Mul", &scaled, -0.5);
        let exponents = self.with_number("Max", &exponents, LEAST_EXPONENT);
        let gaussian = self.apply("Exp", &[&exponents]);
        let weighted = self.apply("Mul", &[&gaussian, weights]);
        self.normalised(&weighted)
    }
}

fn graph(network: &DeepSet) -> Graph {
    let widths = [network.embedding[0].weights.nrows(), 2, 1];
    let graph = Graph {
        name: "deep_set".into(),
        inputs: INPUTS.iter().zip(widths).map(|(name, width)| ValueInfo::lists(name, width)).collect(),
        outputs: vec![ValueInfo::rows(OUTPUT, network.outputs)],
        ..Graph::default()
    };
    let mut writer = Writer { graph, matrices: 0 };
    let shares = writer.with_integers("Reshape", INPUTS[2], &[0, 1, -1]);
    let (weights, present) = (writer.apply("Sqrt", &[&shares]), writer.apply("Sign", &[&shares]));
    let (sum, mean) = (writer.with_number("Div", &present, TYPICAL_PARTICLES), writer.normalised(&weights));
    let pooling = writer.graph.operator_with("Concat", &[&sum, &mean], [Attribute::of_integer("axis", 1)]);
    let distances = writer.squared_distances();

    let first = writer.activated(INPUTS[0], &network.embedding[0]);
    let mut states = writer.activated(&first, &network.embedding[1]);
    for (number, round) in network.rounds.iter().enumerate() {
        let radius = writer.graph.constant(format!("radius_{number}"), &[], &[round.radius]);
        let neighbours = writer.neighbours(&distances, &weights, &radius);
        let (near, whole) =
            (writer.apply("MatMul", &[&neighbours, &states]), writer.pooled(&pooling, &states));
        let own = writer.with_matrix("MatMul", &states, &round.own);
        let near = writer.with_matrix("MatMul", &near, &round.near);
        let whole = writer.affine(&whole, &round.whole);
        let change = writer.apply("Sum", &[&whole, &own, &near]);
        let change = writer.apply("Relu", &[&change]);
        states = writer.apply("Add", &[&states, &change]);
    }
    let whole = writer.pooled(&pooling, &states);
    let hidden = writer.activated(&whole, &network.head[0]);
    let last = writer.activated(&hidden, &network.head[1]);
    let padded = writer.affine(&last, &network.head[2]);
    let padded = writer.with_integers("Squeeze", &padded, &[1]);
    let [start, end, axis] = [0, network.outputs as i64, 1].map(|value| writer.graph.integers(&[value]));
    writer.apply("Slice", &[&padded, &start, &end, &axis]);
    writer.graph.name_last_output(OUTPUT);
    writer.graph
}

pub(crate) fn write(network: &DeepSet) -> Vec<u8> {
    OnnxFile::of(graph(network)).encode_to_vec()
}

/// `None` unless writing the network again gives the same graph, which proves that both compute the same.
pub(crate) fn read(stored: &Graph) -> Option<DeepSet> {
    let tensor = |name: String| stored.initializers.iter().find(|tensor| tensor.name == name)?.values();
    let radii = Vec::from_iter((0..).map_while(|round| Some(tensor(format!("radius_{round}"))?.1[0] as f32)));
    let &[features, width] = &tensor("matrix_0".into())?.0[..] else { return None };
    let outputs = usize::try_from((*stored.outputs.first()?.shape()?.get(1)?)?).ok()?;
    // Before the network is made, so that a file cannot ask for more memory than it has weights.
    let stored_bytes: usize = stored.initializers.iter().map(|tensor| tensor.raw.len()).sum();
    let least_weights = width.checked_mul(width.checked_mul(1 + radii.len())?.checked_add(outputs)?)?;
    if !width.is_multiple_of(ROW_MULTIPLE) || least_weights > stored_bytes {
        return None;
    }
    let mut network = DeepSet::zeros(features, width, &radii, outputs);
    for (number, matrix) in network.matrices().into_iter().enumerate() {
        let values = tensor(format!("matrix_{number}"))?.1.into_iter().map(|value| value as f32);
        *matrix = Matrix::from_shape_vec(matrix.dim(), values.collect()).ok()?;
    }
    (graph(&network) == *stored).then_some(network)
}
