//! Writes the programs of all members as one ONNX graph, in which each layer is one batched matrix product.
//!
//! A GPU then starts one kernel for a layer, and not one for each member. Tensors are by member, row and feature.
//! What is the same for all members or all rows has the length one there, and is broadcast.

use std::ops::Range;

use ndarray::{Array3, Axis};

use super::activation::Activation;
use super::kernel::{BLOCK, Dense};
use super::onnx::{Attribute, Graph};
use super::program::{Operation, Program, Stage};

pub(crate) struct Stack<'a> {
    programs: &'a [Program],
    /// The features that have been written so far, and the tensor that has them.
    tensors: Vec<(Range<usize>, String)>,
}

fn constant(graph: &mut Graph, values: &Array3<f32>) -> String {
    let name = format!("{}/weights_{}", graph.name, graph.initializers.len());
    graph.constant(name, values.shape(), &Vec::from_iter(values.iter().copied()))
}

fn activate(graph: &mut Graph, activation: Activation, sum: &str) -> Option<String> {
    let name = match activation {
        Activation::Identity => return Some(sum.into()),
        Activation::Elu { alpha, scale: 1.0 } => {
            return Some(graph.operator_with("Elu", &[sum], [Attribute::of_float("alpha", alpha)]));
        }
        Activation::Elu { alpha, scale } => {
            let attributes = [Attribute::of_float("alpha", alpha), Attribute::of_float("gamma", scale)];
            return Some(graph.operator_with("Selu", &[sum], attributes));
        }
        Activation::LeakyRelu(slope) => {
            return Some(graph.operator_with("LeakyRelu", &[sum], [Attribute::of_float("alpha", slope)]));
        }
        Activation::Sigmoid => "Sigmoid",
        Activation::Tanh => "Tanh",
        Activation::Softplus => "Softplus",
        Activation::Erf => "Erf",
        Activation::Sin => "Sin",
        Activation::Cos => "Cos",
        Activation::Exp => "Exp",
        _ => return None,
    };
    Some(graph.operator(name, &[sum]))
}

impl<'a> Stack<'a> {
    /// `None` unless the programs differ only in their weights.
    pub fn new(programs: &'a [Program]) -> Option<Self> {
        let first = programs.first()?;
        let is_alike = |program: &Program| {
            let mut steps = program.steps.iter().zip(&first.steps);
            program.steps.len() == first.steps.len()
                && steps.all(|(step, model)| {
                    let is_same_operation = match (&step.operation, &model.operation) {
                        (Operation::Dense(a, of_a, width), Operation::Dense(b, of_b, other_width)) => {
                            (a.partial, of_a, width) == (b.partial, of_b, other_width)
                        }
                        (Operation::Multiply(a), Operation::Multiply(b)) => a == b,
                        _ => false,
                    };
                    is_same_operation && (&step.outputs, step.stage) == (&model.outputs, model.stage)
                })
        };
        programs.iter().all(is_alike).then_some(Self { programs, tensors: Vec::new() })
    }

    /// Says which tensor has the programs' input at this position.
    pub fn feed(&mut self, input: usize, tensor: String) {
        self.tensors.push((self.programs[0].inputs[input].clone(), tensor));
    }

    fn starting_at(&self, feature: usize) -> Option<&str> {
        self.tensors.iter().find(|(features, _)| features.start == feature).map(|(_, tensor)| tensor.as_str())
    }

    /// The sum of a product for each tensor that the layer reads, so that nothing has to be joined or cut.
    fn dense(&self, graph: &mut Graph, layers: &[&Dense], width: usize) -> Option<String> {
        let read = |layer: &Dense| Vec::from_iter(layer.inputs.iter().cloned().flatten());
        let read = Vec::from_iter(layers.iter().map(|layer| read(layer)));
        // Row 0 has the biases, and then comes one for each feature that is read.
        let row = |member: usize, row: usize| {
            let at = |output: usize| {
                layers[member].weights[output / BLOCK * (read[member].len() + 1) + row][output % BLOCK]
            };
            ndarray::Array1::from_iter((0..width).map(at))
        };
        let mut sum = match layers[0].partial {
            Some(first) => self.starting_at(first)?.to_owned(),
            None => {
                let mut biases = Array3::zeros((layers.len(), 1, width));
                (0..layers.len()).for_each(|member| {
                    biases.index_axis_mut(Axis(0), member).row_mut(0).assign(&row(member, 0))
                });
                constant(graph, &biases)
            }
        };
        for (features, tensor) in &self.tensors {
            if read.iter().flatten().all(|feature| !features.contains(feature)) {
                continue;
            }
            let mut weights = Array3::zeros((layers.len(), features.len(), width));
            for (member, read) in read.iter().enumerate() {
                for (position, feature) in
                    read.iter().enumerate().filter(|(_, feature)| features.contains(feature))
                {
                    weights
                        .index_axis_mut(Axis(0), member)
                        .row_mut(feature - features.start)
                        .assign(&row(member, 1 + position));
                }
            }
            let weights = constant(graph, &weights);
            let product = graph.operator("MatMul", &[tensor, &weights]);
            sum = graph.operator("Add", &[&sum, &product]);
        }
        Some(sum)
    }

    /// Adds the steps of `stage`, whose inputs have been fed. `None` if one of them has no batched form here.
    pub fn write(&mut self, graph: &mut Graph, stage: Stage) -> Option<()> {
        let programs = self.programs;
        for (index, step) in programs[0].steps.iter().enumerate().filter(|(_, step)| step.stage == stage) {
            let (width, tensor) = match step.operation {
                Operation::Dense(_, activation, width) => {
                    let layer = |program: &'a Program| match &program.steps[index].operation {
                        Operation::Dense(layer, ..) => Some(layer),
                        _ => None,
                    };
                    let sum =
                        self.dense(graph, &programs.iter().map(layer).collect::<Option<Vec<_>>>()?, width)?;
                    (width, activate(graph, activation, &sum)?)
                }
                Operation::Multiply([a, b]) => {
                    (step.outputs.len(), graph.operator("Mul", &[self.starting_at(a)?, self.starting_at(b)?]))
                }
                _ => return None,
            };
            self.tensors.push((step.outputs.start..step.outputs.start + width, tensor));
        }
        Some(())
    }

    /// Once all steps are written.
    pub fn output(&self) -> Option<&str> {
        self.starting_at(self.programs[0].output.start)
    }
}
