//! Translates the ONNX operators of dense networks and tree ensembles into a [`Program`].

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::activation::Activation;
use super::affine::{Affine, Builder};
use super::onnx::{BOOL, DOUBLE, FLOAT, Graph, INT32, INT64, Node};
use super::program::{Program, Stage};
use super::trees::{Forest, Link};

/// An input of shape [batch, width].
#[derive(Clone, Debug)]
pub(crate) struct Port {
    pub name: String,
    pub width: usize,
    pub stage: Stage,
}

#[derive(Debug)]
enum Tensor {
    Constant { dims: Vec<usize>, values: Vec<f64> },
    Batch(Vec<Affine>),
}

struct Lowering<'a> {
    builder: Builder,
    tensors: HashMap<&'a str, Rc<Tensor>>,
}

/// The error says what the native engine cannot do; ONNX Runtime may still run the graph.
pub(crate) fn lower(graph: &Graph, ports: &[Port], outputs: &[String]) -> Result<Program, String> {
    let too_large = || "a network of this size".to_owned();
    let mut lowering = Lowering { builder: Builder::new(), tensors: HashMap::new() };
    for tensor in &graph.initializers {
        if let Some((dims, values)) = tensor.values() {
            lowering.tensors.insert(&tensor.name, Rc::new(Tensor::Constant { dims, values }));
        }
    }
    let is_whole = |node: &Node| {
        node.op_type == "Cast" && [INT32, INT64].map(i64::from).contains(&node.integer("to", 0))
    };
    let nodes = graph.nodes_behind(outputs);
    let mut whole: HashSet<&String> =
        nodes.iter().filter(|node| is_whole(node)).flat_map(|node| &node.outputs).collect();
    whole.extend(graph.inputs.iter().filter(|input| input.whole_range().is_some()).map(|input| &input.name));
    let computes = |node: &Node| {
        !["Cast", "Equal", "Greater"].contains(&&*node.op_type)
            && node
                .inputs
                .iter()
                .any(|name| whole.contains(name) && !lowering.tensors.contains_key(name.as_str()))
    };
    if let Some(node) = nodes.iter().find(|node| computes(node)) {
        return Err(format!("the operator `{}` on whole numbers", node.op_type));
    }
    let mut inputs = Vec::new();
    for port in ports {
        let declared = graph.inputs.iter().find(|input| input.name == port.name);
        if declared.and_then(|input| input.shape()).is_some_and(|shape| shape.len() != 2) {
            return Err(format!("the input `{}`, whose shape is not [batch, width]", port.name));
        }
        let (features, values) = lowering.builder.input(port.width, port.stage).ok_or_else(too_large)?;
        inputs.push(features);
        lowering.tensors.insert(&port.name, Rc::new(Tensor::Batch(values)));
    }
    let used: HashSet<&String> = nodes.iter().flat_map(|node| &node.inputs).collect();
    for node in nodes {
        let is_last = !node.outputs.iter().any(|name| used.contains(name));
        match lowering.add(node, is_last) {
            Some(()) => {}
            None if lowering.builder.is_exhausted() => return Err(too_large()),
            None => return Err(format!("the operator `{}`, as this graph uses it", node.op_type)),
        }
    }
    let mut values = Vec::new();
    for output in outputs {
        let found = lowering.tensors.get(output.as_str()).and_then(|tensor| tensor.batch());
        values.push(found.ok_or_else(|| format!("the output `{output}`, as this graph makes it"))?);
    }
    lowering.builder.finish(inputs, &values).ok_or_else(too_large)
}

fn activation(node: &Node) -> Option<Activation> {
    Some(match node.op_type.as_str() {
        "Elu" => Activation::Elu { alpha: node.float("alpha", 1.0), scale: 1.0 },
        "Selu" => {
            Activation::Elu { alpha: node.float("alpha", 1.673_263_2), scale: node.float("gamma", 1.050_701) }
        }
        "Relu" => Activation::LeakyRelu(0.0),
        "LeakyRelu" => Activation::LeakyRelu(node.float("alpha", 0.01)),
        "Gelu" if node.attribute("approximate").is_some_and(|way| way.text.as_deref() == Some(b"tanh")) => {
            Activation::GeluTanh
        }
        "Gelu" => Activation::Gelu,
        "Sigmoid" => Activation::Sigmoid,
        "Tanh" => Activation::Tanh,
        "Softplus" => Activation::Softplus,
        "Erf" => Activation::Erf,
        "Sin" => Activation::Sin,
        "Cos" => Activation::Cos,
        "Exp" => Activation::Exp,
        "Log" => Activation::Log,
        "Abs" => Activation::Abs,
        "Sqrt" => Activation::Power(0.5),
        "Reciprocal" => Activation::Power(-1.0),
        _ => return None,
    })
}

fn is_last_axis(axis: i64) -> bool {
    axis == 1 || axis == -1
}

impl Tensor {
    fn batch(&self) -> Option<&[Affine]> {
        if let Self::Batch(values) = self { Some(values) } else { None }
    }

    /// The values of a constant that is the same for every row.
    fn row(&self) -> Option<&[f64]> {
        match self {
            Self::Constant { dims, values } if matches!(dims[..], [] | [_] | [1, _]) => Some(values),
            _ => None,
        }
    }

    fn scalar(&self) -> Option<f64> {
        self.row().filter(|values| values.len() == 1).map(|values| values[0])
    }

    fn width(&self) -> Option<usize> {
        self.batch().map(<[_]>::len).or(self.row().map(<[_]>::len))
    }
}

impl<'a> Lowering<'a> {
    /// Makes the node's outputs known. The shape of a tensor that no other node reads does not matter.
    fn add(&mut self, node: &'a Node, is_last: bool) -> Option<()> {
        let (skipped, tensors) = match (node.domain.as_str(), node.op_type.as_str()) {
            ("" | "ai.onnx", "Split") => (0, self.split(node)?),
            ("" | "ai.onnx", "Squeeze") if is_last => (0, vec![self.input(node, 0)?]),
            ("" | "ai.onnx", _) => (0, vec![self.node(node)?]),
            ("ai.onnx.ml", "Scaler") => (0, vec![self.scaler(node)?]),
            ("ai.onnx.ml", "TreeEnsembleRegressor") => (0, vec![self.trees(node)?]),
            // Its first output is the likeliest label.
            ("ai.onnx.ml", "TreeEnsembleClassifier") => (1, vec![self.trees(node)?]),
            _ => return None,
        };
        self.tensors.extend(node.outputs.iter().skip(skipped).map(String::as_str).zip(tensors));
        Some(())
    }

    fn split(&mut self, node: &Node) -> Option<Vec<Rc<Tensor>>> {
        let input = self.input(node, 0).filter(|_| is_last_axis(node.integer("axis", 0)))?;
        let (mut rest, mut parts) = (input.batch()?, Vec::new());
        let mut widths = Vec::from_iter(node.integers("split").iter().map(|&width| width as usize));
        if let Some(given) = self.optional(node, 1)? {
            widths = given.row()?.iter().map(|&width| width as usize).collect();
        }
        let equal = rest.len().div_ceil(node.outputs.len());
        for part in 0..node.outputs.len() {
            let values;
            (values, rest) =
                rest.split_at_checked(widths.get(part).copied().unwrap_or(equal.min(rest.len())))?;
            parts
                .push(Rc::new(Tensor::Batch(self.builder.copy(values).filter(|values| !values.is_empty())?)));
        }
        Some(parts)
    }

    /// In two steps that round as ONNX Runtime's do, since a tree's threshold may lie exactly on a value.
    fn scaler(&mut self, node: &Node) -> Option<Rc<Tensor>> {
        let at = |name: &str, index: usize| match node.floats(name) {
            [for_all] => Some(f64::from(*for_all)),
            each => each.get(index).map(|&value| value.into()),
        };
        let centred =
            self.scale(self.input(node, 0)?.batch()?, |index| Some((1.0, -at("offset", index)?)))?;
        let centred = self.builder.activate(&centred, Activation::Identity)?;
        let scaled = self.scale(&centred, |index| Some((at("scale", index)?, 0.0)))?;
        Some(Rc::new(Tensor::Batch(self.builder.activate(&scaled, Activation::Identity)?)))
    }

    fn trees(&mut self, node: &Node) -> Option<Rc<Tensor>> {
        // Folded arithmetic would round in another way, and so take another branch now and then.
        let features: Vec<usize> =
            self.input(node, 0)?.batch()?.iter().map(Affine::as_feature).collect::<Option<_>>()?;
        let (forest, link) = Forest::read(node, &features)?;
        let mut scores = self.builder.forest(forest, &features)?;
        if matches!(link, Link::Complement | Link::Opposite | Link::OppositeLogistic) {
            let other = self.scale(&scores, |_| Some((-1.0, f64::from(link == Link::Complement))))?;
            scores = [other, scores].concat();
        }
        Some(Rc::new(Tensor::Batch(match link {
            Link::Logistic | Link::OppositeLogistic => self.builder.activate(&scores, Activation::Sigmoid)?,
            Link::Softmax => self.softmax(&scores)?,
            Link::Identity | Link::Complement | Link::Opposite => scores,
        })))
    }

    fn input(&self, node: &Node, index: usize) -> Option<Rc<Tensor>> {
        self.tensors.get(node.inputs.get(index)?.as_str()).cloned()
    }

    /// `Some(None)` for an input that is left out, and `None` for one that cannot be used.
    fn optional(&self, node: &Node, index: usize) -> Option<Option<Rc<Tensor>>> {
        if node.inputs.get(index).is_none_or(String::is_empty) {
            Some(None)
        } else {
            self.input(node, index).map(Some)
        }
    }

    fn optional_scalar(&self, node: &Node, index: usize, default: f64) -> Option<f64> {
        self.optional(node, index)?.map_or(Some(default), |tensor| tensor.scalar())
    }

    fn node(&mut self, node: &Node) -> Option<Rc<Tensor>> {
        if node.op_type == "Constant" {
            let (dims, values) = node.attribute("value")?.tensor.as_ref()?.values()?;
            return Some(Rc::new(Tensor::Constant { dims, values }));
        }
        let first = self.input(node, 0)?;
        let unchanged = match node.op_type.as_str() {
            "Identity" => true,
            "Dropout" => node.inputs.len() < 3,
            "Cast" => [FLOAT, DOUBLE].map(i64::from).contains(&node.integer("to", 0)),
            "Flatten" => first.batch().is_some() && is_last_axis(node.integer("axis", 1)),
            "Reshape" => {
                matches!(self.input(node, 1)?.row()?, &[-1.0 | 0.0, width] if width == first.batch()?.len() as f64)
            }
            _ => false,
        };
        if unchanged {
            return Some(first);
        }
        let values = match node.op_type.as_str() {
            "Gemm" | "MatMul" => self.product(node, first.batch()?)?,
            operator @ ("Add" | "Sub" | "Mul" | "Div") => {
                self.elementwise(operator, &first, &*self.input(node, 1)?)?
            }
            "Concat" if is_last_axis(node.integer("axis", 0)) => {
                let mut joined = Vec::new();
                for index in 0..node.inputs.len() {
                    joined.extend(self.builder.copy(self.input(node, index)?.batch()?)?);
                }
                joined
            }
            "Slice" => self.slice(node, first.batch()?)?,
            "BatchNormalization" if node.integer("training_mode", 0) == 0 => {
                self.batch_normalisation(node, first.batch()?)?
            }
            "LayerNormalization" if is_last_axis(node.integer("axis", -1)) => {
                self.layer_normalisation(node, first.batch()?)?
            }
            // Whole numbers and truth values are kept as floats, which is how Keras's masking layers need them.
            "Cast" if [INT32, INT64].map(i64::from).contains(&node.integer("to", 0)) => {
                self.builder.activate(first.batch()?, Activation::Truncate)?
            }
            "Cast" if node.integer("to", 0) == i64::from(BOOL) => {
                let sizes = self.builder.activate(first.batch()?, Activation::Abs)?;
                self.builder.activate(&sizes, Activation::IsPositive)?
            }
            operator @ ("Equal" | "Greater") => {
                let differences = self.elementwise("Sub", &first, &*self.input(node, 1)?)?;
                self.builder.activate(
                    &differences,
                    if operator == "Equal" { Activation::IsZero } else { Activation::IsPositive },
                )?
            }
            "Not" => self.scale(first.batch()?, |_| Some((-1.0, 1.0)))?,
            "ReduceSum" if node.integer("keepdims", 1) == 1 => {
                let axis = match node.attribute("axes").map(|axes| &axes.integers[..]) {
                    Some(&[axis]) => axis,
                    _ => self.input(node, 1)?.scalar()? as i64,
                };
                vec![self.builder.combine(
                    0.0,
                    first.batch().filter(|_| is_last_axis(axis))?.iter().map(|value| (1.0, value)),
                )?]
            }
            "Softmax" if is_last_axis(node.integer("axis", -1)) => self.softmax(first.batch()?)?,
            "Where" => {
                let parts = [first, self.input(node, 1)?, self.input(node, 2)?];
                let width = parts.iter().filter_map(|part| part.batch().and(part.width())).max()?;
                let [condition, a, b] = parts.map(|part| self.broadcast(&part, width));
                self.builder.select([&condition?, &a?, &b?])?
            }
            "Neg" => self.scale(first.batch()?, |_| Some((-1.0, 0.0)))?,
            "Pow" => {
                let exponent = self.input(node, 1)?.scalar()? as f32;
                self.builder.activate(first.batch()?, Activation::Power(exponent))?
            }
            "Clip" => {
                let low = self.optional_scalar(node, 1, node.float("min", f32::MIN).into())?;
                let high = self.optional_scalar(node, 2, node.float("max", f32::MAX).into())?;
                self.builder.activate(first.batch()?, Activation::Clip(low as f32, high as f32))?
            }
            _ => self.builder.activate(first.batch()?, activation(node)?)?,
        };
        (!values.is_empty()).then(|| Rc::new(Tensor::Batch(values)))
    }

    /// Multiplies each value by a factor and adds a constant; `of` gives the two by position.
    fn scale(&mut self, values: &[Affine], of: impl Fn(usize) -> Option<(f64, f64)>) -> Option<Vec<Affine>> {
        let scaled = values.iter().enumerate().map(|(index, value)| {
            let (factor, constant) = of(index)?;
            self.builder.combine(constant, [(factor, value)].into_iter())
        });
        scaled.collect()
    }

    fn broadcast(&mut self, tensor: &Tensor, width: usize) -> Option<Vec<Affine>> {
        let values = match tensor {
            Tensor::Batch(values) => self.builder.copy(values)?,
            constant => constant.row()?.iter().map(|&value| Affine::constant(value)).collect(),
        };
        match values.len() {
            1 => (0..width).map(|_| self.builder.copy(&values)?.pop()).collect(),
            own => (own == width).then_some(values),
        }
    }

    fn elementwise(&mut self, operator: &str, a: &Tensor, b: &Tensor) -> Option<Vec<Affine>> {
        a.batch().or(b.batch())?;
        let width = a.width()?.max(b.width()?);
        let (left, right) = (self.broadcast(a, width)?, self.broadcast(b, width)?);
        match (operator, a.batch().is_some(), b.batch().is_some()) {
            ("Add" | "Sub", ..) => {
                let sign = if operator == "Add" { 1.0 } else { -1.0 };
                left.iter()
                    .zip(&right)
                    .map(|(a, b)| self.builder.combine(0.0, [(1.0, a), (sign, b)].into_iter()))
                    .collect()
            }
            ("Mul", _, false) => self.scale(&left, |index| Some((right[index].constant, 0.0))),
            ("Mul", false, _) => self.scale(&right, |index| Some((left[index].constant, 0.0))),
            ("Mul", ..) => self.builder.multiply(&left, &right),
            (_, _, false) => self.scale(&left, |index| Some((right[index].constant.recip(), 0.0))),
            _ => {
                let reciprocal = self.builder.activate(&right, Activation::Power(-1.0))?;
                self.builder.multiply(&left, &reciprocal)
            }
        }
    }

    fn product(&mut self, node: &Node, inputs: &[Affine]) -> Option<Vec<Affine>> {
        let matrix = self.input(node, 1)?;
        let Tensor::Constant { dims, values } = &*matrix else { return None };
        let (width, per_input, per_output) =
            match (&dims[..], node.integer("transB", 0), node.integer("transA", 0)) {
                (&[rows, columns], 0, 0) if rows == inputs.len() => (columns, columns, 1),
                (&[rows, columns], 1, 0) if columns == inputs.len() => (rows, 1, columns),
                _ => return None,
            };
        let (alpha, beta) = (f64::from(node.float("alpha", 1.0)), f64::from(node.float("beta", 1.0)));
        let bias = match self.optional(node, 2)? {
            Some(bias) => self.broadcast(&bias, width)?,
            None => Vec::new(),
        };
        let outputs = (0..width).map(|output| {
            let weight = |input: usize| alpha * values[input * per_input + output * per_output];
            let weighted = inputs.iter().enumerate().map(|(input, value)| (weight(input), value));
            self.builder.combine(0.0, weighted.chain(bias.get(output).map(|bias| (beta, bias))))
        });
        outputs.collect()
    }

    fn slice(&mut self, node: &Node, values: &[Affine]) -> Option<Vec<Affine>> {
        let along_features = is_last_axis(self.optional_scalar(node, 3, 0.0)? as i64);
        let width = values.len() as f64;
        let bound = |index| {
            let bound = self.input(node, index)?.scalar()?;
            Some(if bound < 0.0 { bound + width } else { bound }.clamp(0.0, width) as usize)
        };
        let part = values.get(bound(1)?..bound(2)?)?;
        if along_features && self.optional_scalar(node, 4, 1.0)? == 1.0 {
            self.builder.copy(part)
        } else {
            None
        }
    }

    /// As 1 / Σⱼ exp(xⱼ − xᵢ), which needs no maximum to stay finite.
    fn softmax(&mut self, values: &[Affine]) -> Option<Vec<Affine>> {
        let mut sums = Vec::new();
        for own in values {
            let gaps =
                values.iter().map(|other| self.builder.combine(0.0, [(1.0, other), (-1.0, own)].into_iter()));
            let gaps = gaps.collect::<Option<Vec<_>>>()?;
            let bounded = self.builder.activate(&gaps, Activation::Clip(-80.0, 80.0))?;
            let terms = self.builder.activate(&bounded, Activation::Exp)?;
            sums.push(self.builder.combine(0.0, terms.iter().map(|term| (1.0, term)))?);
        }
        self.builder.activate(&sums, Activation::Power(-1.0))
    }

    fn batch_normalisation(&mut self, node: &Node, values: &[Affine]) -> Option<Vec<Affine>> {
        let [scale, bias, mean, variance] = [1, 2, 3, 4].map(|index| self.input(node, index));
        let epsilon = f64::from(node.float("epsilon", 1e-5));
        self.scale(values, |index| {
            let at = |tensor: &Option<Rc<Tensor>>| tensor.as_ref()?.row()?.get(index).copied();
            let factor = at(&scale)? / (at(&variance)? + epsilon).sqrt();
            Some((factor, at(&bias)? - factor * at(&mean)?))
        })
    }

    fn layer_normalisation(&mut self, node: &Node, values: &[Affine]) -> Option<Vec<Affine>> {
        let share = 1.0 / values.len() as f64;
        let mean = self.builder.combine(0.0, values.iter().map(|value| (share, value)))?;
        let centred = self.elementwise("Sub", &Tensor::Batch(values.to_vec()), &Tensor::Batch(vec![mean]))?;
        let squares = self.builder.multiply(&centred, &centred)?;
        let variance = self
            .builder
            .combine(node.float("epsilon", 1e-5).into(), squares.iter().map(|square| (share, square)))?;
        let factor = self.builder.activate(&[variance], Activation::Power(-0.5))?;
        let normalised = self.elementwise("Mul", &Tensor::Batch(centred), &Tensor::Batch(factor))?;
        let scaled = self.elementwise("Mul", &Tensor::Batch(normalised), &*self.input(node, 1)?)?;
        match self.optional(node, 2)? {
            Some(bias) => self.elementwise("Add", &Tensor::Batch(scaled), &bias),
            None => Some(scaled),
        }
    }
}
