//! Which inputs go into each tensor of a network, and what its output tensors mean.

use serde::{Deserialize, Serialize};

use super::object_lists::entry_name;
use super::particles::Axes;
use crate::base::shorthand::Either;
use crate::base::yaml::{Located, Named, Text};

/// Among the names of an output tensor's columns, one that is not used.
pub(crate) const UNUSED: &str = "_";

/// The ONNX tensors. The first four are a flow's.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Tensors {
    pub time: String,
    pub state: String,
    pub conditions: String,
    pub velocity: String,
    /// What each input tensor holds. By default there is one, with all inputs.
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub inputs: InputTensors,
    /// For a `network` whose graph has several: the one whose columns are the outputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// In place of `output`: a name for each column of each tensor that is read, or `_`.
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub outputs: Named<Vec<Text>>,
}

/// By tensor: inputs in row-major order, or the features of a list.
pub(crate) type InputTensors = Named<Located<Either<Vec<String>, ListTensor>>>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct ListTensor {
    /// One of the manifest's `lists`.
    pub list: Text,
    pub features: Vec<String>,
    #[serde(default)]
    pub axes: Axes,
}

impl ListTensor {
    /// The tensor's shape for a list of this `length`, and its inputs in row-major order.
    pub fn spelled_out(&self, length: usize) -> (Vec<usize>, Vec<String>) {
        let is_turned = self.axes == Axes::FeaturesFirst;
        let shape = if is_turned { [self.features.len(), length] } else { [length, self.features.len()] };
        let names = ndarray::indices(shape).into_iter().map(|(outer, inner)| {
            let (entry, feature) = if is_turned { (inner, outer) } else { (outer, inner) };
            entry_name(&self.list, entry, &self.features[feature])
        });
        (shape.into(), names.collect())
    }
}

impl Tensors {
    pub(super) fn is_default(tensors: &Located<Self>) -> bool {
        serde_json::json!(tensors) == serde_json::json!(Self::default())
    }
}

impl Default for Tensors {
    fn default() -> Self {
        let (inputs, output, outputs) = Default::default();
        Self {
            time: "t".into(),
            state: "x".into(),
            conditions: "c".into(),
            velocity: "v".into(),
            inputs,
            output,
            outputs,
        }
    }
}

/// Where the members of a `mixture` give the parameters of its normal distributions.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct MixtureTensors {
    pub components: usize,
    pub weights: Parameter<WeightForm>,
    /// These two have a column for each output of each component.
    pub means: Columns,
    pub widths: Parameter<WidthForm>,
    /// The columns go through all components of one output first, and not through all outputs of one component.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub outputs_first: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Columns {
    pub tensor: Text,
    /// The first of them, counted from 0, if the tensor holds more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Parameter<Form> {
    pub tensor: Text,
    /// Its first column, counted from 0, if the tensor holds more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<usize>,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum WeightForm {
    /// Logarithms, up to a constant.
    Logits,
    Probabilities,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum WidthForm {
    Sigma,
    LogSigma,
    Variance,
    LogVariance,
    /// σ is ln(1 + exp(column)).
    Softplus,
}

/// Networks that give the chance of each combination of the discrete outputs' values.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Classifier {
    /// An ONNX file for each member. For `pack`, a name may hold `*` and `?`.
    pub members: Located<Vec<Text>>,
    pub form: WeightForm,
    /// As in `tensors`.
    #[serde(default, skip_serializing_if = "Named::is_empty")]
    pub inputs: InputTensors,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// The discrete outputs on which the continuous ones depend. Their networks take, after the inputs, a
    /// column of 0 or 1 for each value that is not `unmatched`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Text>,
}
