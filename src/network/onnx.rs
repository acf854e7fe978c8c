//! The parts of the ONNX protobuf schema that tagcast uses. The tags are those of the standard.

use std::ops::RangeInclusive;

use prost::Message;

use crate::base::error::{Result, bail};

pub(crate) const FLOAT: i32 = 1;
const UINT8: i32 = 2;
const INT8: i32 = 3;
const UINT16: i32 = 4;
const INT16: i32 = 5;
pub(crate) const INT32: i32 = 6;
pub(crate) const INT64: i32 = 7;
pub(crate) const BOOL: i32 = 9;
pub(crate) const DOUBLE: i32 = 11;
const UINT32: i32 = 12;
const UINT64: i32 = 13;
/// Decoding a node takes some hundred bytes however short it is in the file, so they are counted first.
const MAX_MESSAGES: usize = 200_000;
/// A message counts as this many numbers of an attribute, in which tree ensembles list their nodes.
const NUMBERS_PER_MESSAGE: usize = 64;

#[derive(Clone, PartialEq, Message)]
pub(crate) struct OnnxFile {
    #[prost(int64, tag = "1")]
    pub ir_version: i64,
    #[prost(string, tag = "2")]
    pub producer: String,
    #[prost(message, optional, tag = "7")]
    pub graph: Option<Graph>,
    #[prost(message, repeated, tag = "8")]
    pub operator_sets: Vec<OperatorSet>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct OperatorSet {
    #[prost(int64, tag = "2")]
    pub version: i64,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub nodes: Vec<Node>,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, repeated, tag = "5")]
    pub initializers: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub inputs: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    pub outputs: Vec<ValueInfo>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Node {
    #[prost(string, repeated, tag = "1")]
    pub inputs: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub outputs: Vec<String>,
    #[prost(string, tag = "4")]
    pub op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub attributes: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(float, optional, tag = "2")]
    pub float: Option<f32>,
    #[prost(int64, optional, tag = "3")]
    pub integer: Option<i64>,
    #[prost(bytes = "vec", optional, tag = "4")]
    pub text: Option<Vec<u8>>,
    #[prost(message, optional, tag = "5")]
    pub tensor: Option<Tensor>,
    /// Encoded.
    #[prost(bytes = "vec", optional, tag = "6")]
    pub graph: Option<Vec<u8>>,
    #[prost(float, repeated, packed = "false", tag = "7")]
    pub floats: Vec<f32>,
    #[prost(int64, repeated, packed = "false", tag = "8")]
    pub integers: Vec<i64>,
    #[prost(bytes = "vec", repeated, tag = "9")]
    pub texts: Vec<Vec<u8>>,
    #[prost(int32, tag = "20")]
    pub kind: i32,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Tensor {
    #[prost(int64, repeated, packed = "false", tag = "1")]
    pub dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    pub data_type: i32,
    #[prost(float, repeated, tag = "4")]
    pub floats: Vec<f32>,
    #[prost(int32, repeated, tag = "5")]
    pub int32s: Vec<i32>,
    #[prost(int64, repeated, tag = "7")]
    pub int64s: Vec<i64>,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(bytes = "vec", tag = "9")]
    pub raw: Vec<u8>,
    #[prost(double, repeated, tag = "10")]
    pub doubles: Vec<f64>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct ValueInfo {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub kind: Option<Type>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Type {
    #[prost(message, optional, tag = "1")]
    pub tensor: Option<TensorType>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct TensorType {
    #[prost(int32, tag = "1")]
    pub element: i32,
    #[prost(message, optional, tag = "2")]
    pub shape: Option<Shape>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Shape {
    #[prost(message, repeated, tag = "1")]
    pub dims: Vec<Dimension>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Dimension {
    #[prost(int64, optional, tag = "1")]
    pub size: Option<i64>,
    #[prost(string, optional, tag = "2")]
    pub name: Option<String>,
}

/// The kinds of message that can hold a tensor or many others, whether or not they are decoded above.
#[derive(Clone, Copy, PartialEq)]
enum Nested {
    Model,
    Training,
    Function,
    Graph,
    Node,
    Attribute,
    Sparse,
    Tensor,
    /// A value's declaration, this many levels above its dimensions.
    Declaration(u8),
}

impl Nested {
    fn child(self, tag: u32) -> Option<Self> {
        Some(match (self, tag) {
            (Self::Model, 7) | (Self::Attribute, 6 | 11) | (Self::Training, 1 | 2) => Self::Graph,
            (Self::Model, 20) => Self::Training,
            (Self::Model, 25) => Self::Function,
            (Self::Graph, 1) | (Self::Function, 7) => Self::Node,
            (Self::Node, 5) | (Self::Function, 11) => Self::Attribute,
            (Self::Graph, 15) | (Self::Attribute, 22 | 23) => Self::Sparse,
            (Self::Graph, 5) | (Self::Attribute, 5 | 10) | (Self::Sparse, 1 | 2) => Self::Tensor,
            (Self::Graph, 11 | 12) => Self::Declaration(4),
            (Self::Declaration(level @ (2 | 4)), 2) | (Self::Declaration(level @ (1 | 3)), 1) => {
                Self::Declaration(level - 1)
            }
            _ => return None,
        })
    }
}

/// Refuses tensors kept in other files, through which a bundle could read outside its folder.
fn inspect(mut bytes: &[u8], kind: Nested, depth: usize, budget: &mut usize) -> Result<()> {
    use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
    while let Ok((tag, wire)) = decode_key(&mut bytes) {
        let before = bytes;
        if skip_field(wire, tag, &mut bytes, DecodeContext::default()).is_err() {
            break;
        }
        let mut field = &before[..before.len() - bytes.len()];
        let prefix = decode_varint(&mut field).unwrap_or(0);
        if kind == Nested::Tensor && (tag == 13 || tag == 14 && prefix != 0) {
            bail!("it keeps weights in another file";
                "export it as one file (in PyTorch, external_data=False)");
        }
        // Lists of small integers take eight times their size once decoded.
        let cost = match (kind, tag) {
            (Nested::Tensor, 1 | 5 | 7) => NUMBERS_PER_MESSAGE * (1 + field.len() / 32),
            (Nested::Attribute, 8) => 1 + 2 * field.len(),
            (Nested::Attribute, 9) => 4,
            _ if wire == WireType::LengthDelimited => NUMBERS_PER_MESSAGE,
            _ => 0,
        };
        *budget = budget.saturating_sub(cost);
        if *budget == 0 || depth > 32 {
            bail!("its graph is larger or deeper than the limit of {MAX_MESSAGES} entries";
                "export a simpler graph");
        }
        if let Some(child) = kind.child(tag).filter(|_| wire == WireType::LengthDelimited) {
            inspect(field, child, depth + 1, budget)?;
        }
    }
    Ok(())
}

impl Graph {
    pub fn decode_model(bytes: &[u8]) -> Result<Self> {
        inspect(bytes, Nested::Model, 0, &mut (MAX_MESSAGES * NUMBERS_PER_MESSAGE))?;
        match OnnxFile::decode(bytes) {
            Ok(OnnxFile { graph: Some(graph), .. }) => {
                if let Some(node) = graph.nodes.iter().find(|node| graph.is_training(node)) {
                    bail!("its {} is in training mode, so it does not compute what was trained", node.op_type;
                        "export it for inference: in PyTorch after model.eval(), in Keras with training=False");
                }
                Ok(graph)
            }
            _ => {
                bail!("it is not an ONNX model";
                    "export it again; with Git LFS, fetch the file and not its pointer")
            }
        }
    }

    /// In training, a jet is normalised by the others of its batch, and units are dropped at random.
    fn is_training(&self, node: &Node) -> bool {
        match node.op_type.as_str() {
            // Before version 14 of the operator, its further outputs were the only sign.
            "BatchNormalization" => {
                node.integer("training_mode", 0) != 0
                    || node.outputs.iter().skip(1).any(|name| !name.is_empty())
            }
            "Dropout" => {
                let is_set = |input: usize| {
                    let tensor = node.inputs.get(input).and_then(|name| self.stored_value(name))?;
                    let is_zero = tensor.raw.iter().all(|&byte| byte == 0)
                        && tensor.int32s.iter().all(|&value| value == 0)
                        && tensor.floats.iter().all(|&value| value == 0.0);
                    Some(!is_zero)
                };
                let (has_ratio, is_on) = (is_set(1).unwrap_or(true), is_set(2).unwrap_or(false));
                has_ratio && is_on
            }
            _ => false,
        }
    }

    /// The node that gives the tensor called `name`.
    pub fn source(&self, name: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.outputs.iter().any(|output| output == name))
    }

    fn stored_value(&self, name: &str) -> Option<&Tensor> {
        let stored = self.initializers.iter().find(|tensor| tensor.name == name);
        stored.or_else(|| self.source(name)?.attribute("value")?.tensor.as_ref())
    }

    /// The nodes that these tensors depend on, in the graph's order.
    pub fn nodes_behind(&self, tensors: &[String]) -> Vec<&Node> {
        let mut needed: std::collections::HashSet<&String> = tensors.iter().collect();
        let mut nodes = Vec::new();
        for node in self.nodes.iter().rev() {
            if node.outputs.iter().any(|output| needed.contains(output)) {
                needed.extend(node.inputs.iter().filter(|input| !input.is_empty()));
                nodes.push(node);
            }
        }
        nodes.reverse();
        nodes
    }

    /// The inputs that have no stored value.
    pub fn free_inputs(&self) -> impl Iterator<Item = &ValueInfo> {
        let stored: std::collections::HashSet<&str> =
            self.initializers.iter().map(|tensor| &*tensor.name).collect();
        self.inputs.iter().filter(move |input| !stored.contains(&*input.name))
    }
}

/// The model, with an inner float32 tensor as one more output. Protobuf merges messages that follow each other.
pub(crate) fn with_output(model: &[u8], name: &str) -> Vec<u8> {
    let kind = Some(Type { tensor: Some(TensorType { element: FLOAT, shape: None }) });
    let graph = Graph { outputs: vec![ValueInfo { name: name.to_owned(), kind }], ..Graph::default() };
    [model, &OnnxFile { graph: Some(graph), ..OnnxFile::default() }.encode_to_vec()].concat()
}

impl ValueInfo {
    /// The declared sizes, with `None` for a free one.
    pub fn shape(&self) -> Option<Vec<Option<i64>>> {
        Some(self.kind.as_ref()?.tensor.as_ref()?.shape.as_ref()?.dims.iter().map(|dim| dim.size).collect())
    }

    pub fn element(&self) -> Option<i32> {
        Some(self.kind.as_ref()?.tensor.as_ref()?.element)
    }

    /// The values that it can hold, if those are whole numbers or truth values.
    pub fn whole_range(&self) -> Option<RangeInclusive<f64>> {
        let signed = |bits: i32| -2f64.powi(bits - 1)..=2f64.powi(bits - 1) - 1.0;
        let unsigned = |bits: i32| 0.0..=2f64.powi(bits) - 1.0;
        Some(match self.element()? {
            BOOL => unsigned(1),
            UINT8 => unsigned(8),
            UINT16 => unsigned(16),
            UINT32 => unsigned(32),
            UINT64 => unsigned(64),
            INT8 => signed(8),
            INT16 => signed(16),
            INT32 => signed(32),
            INT64 => signed(64),
            _ => return None,
        })
    }
}

impl Node {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn float(&self, name: &str, default: f32) -> f32 {
        self.attribute(name).map_or(default, |attribute| attribute.float.unwrap_or(0.0))
    }

    pub fn floats(&self, name: &str) -> &[f32] {
        self.attribute(name).map_or(&[], |attribute| &attribute.floats)
    }

    pub fn integers(&self, name: &str) -> &[i64] {
        self.attribute(name).map_or(&[], |attribute| &attribute.integers)
    }

    pub fn text(&self, name: &str) -> Option<&[u8]> {
        self.attribute(name)?.text.as_deref()
    }

    pub fn integer(&self, name: &str, default: i64) -> i64 {
        self.attribute(name).map_or(default, |attribute| attribute.integer.unwrap_or(0))
    }
}

impl Tensor {
    /// The sizes and values; `None` for other types, or if the two do not agree.
    pub fn values(&self) -> Option<(Vec<usize>, Vec<f64>)> {
        fn read<T: Copy, const N: usize>(
            listed: &[T],
            raw: &[u8],
            decode: fn([u8; N]) -> T,
            widen: fn(T) -> f64,
        ) -> Vec<f64> {
            listed.iter().copied().chain(raw.as_chunks().0.iter().copied().map(decode)).map(widen).collect()
        }
        let values = match self.data_type {
            FLOAT => read(&self.floats, &self.raw, f32::from_le_bytes, f64::from),
            DOUBLE => read(&self.doubles, &self.raw, f64::from_le_bytes, f64::from),
            INT32 => read(&self.int32s, &self.raw, i32::from_le_bytes, f64::from),
            INT64 => read(&self.int64s, &self.raw, i64::from_le_bytes, |value| value as f64),
            _ => return None,
        };
        let dims: Vec<usize> = self.dims.iter().map(|&size| size.try_into().ok()).collect::<Option<_>>()?;
        let count = dims.iter().try_fold(1usize, |count, &size| count.checked_mul(size))?;
        (count == values.len() && count > 0).then_some((dims, values))
    }
}
