//! Which of a bundle's inputs go where in a network's tensors, checked against what its file declares.

use std::ops::RangeInclusive;

use ndarray::{ArrayD, ArrayView2};

use crate::base::error::{Error, Result, bail};
use crate::base::shorthand::Either;
use crate::base::yaml::Named;
use crate::network::onnx::{Graph, ValueInfo, with_output};
use crate::surrogate::bundle::object_lists::ObjectList;
use crate::surrogate::bundle::tensors::InputTensors;

/// One input tensor.
pub(super) struct Feed {
    pub name: String,
    /// In row-major order, among the columns of a row.
    pub columns: Vec<usize>,
    /// Of one row.
    shape: Vec<usize>,
    pub has_batch_axis: bool,
    /// If it holds whole numbers.
    pub whole_range: Option<RangeInclusive<f64>>,
}

/// The shape in which `count` values fill the `declared` axes, of which one may be free. They must keep the shape
/// that is `given` for a list, but for axes of length one.
fn fitted(declared: &[Option<i64>], count: usize, given: Option<&[usize]>) -> Option<Vec<usize>> {
    let fits = |shape: &[usize]| {
        let is_as_declared =
            |(&size, declared): (&usize, &Option<i64>)| declared.is_none_or(|fixed| fixed == size as i64);
        shape.len() == declared.len() && shape.iter().zip(declared).all(is_as_declared)
    };
    if let Some(given) = given.filter(|given| !given.contains(&1)) {
        return fits(given).then(|| given.to_vec());
    }
    if let Some(given) = given.filter(|given| fits(given)) {
        return Some(given.to_vec());
    }
    let fixed =
        declared.iter().flatten().try_fold(1usize, |size, &more| size.checked_mul(more.try_into().ok()?))?;
    let free = count.checked_div(fixed)?;
    let shape = Vec::from_iter(declared.iter().map(|size| size.map_or(free, |size| size as usize)));
    (shape.iter().try_fold(1usize, |size, &more| size.checked_mul(more)) == Some(count)).then_some(shape)
}

impl Feed {
    fn new(input: &ValueInfo, columns: Vec<usize>, given: Option<&[usize]>) -> Result<Self> {
        // Some exporters write a free axis as -1 or 0.
        let sizes = |shape: Vec<Option<i64>>| {
            Vec::from_iter(shape.into_iter().map(|size| size.filter(|&size| size > 0)))
        };
        let declared = input.shape().map_or(vec![None; 1 + given.map_or(1, <[_]>::len)], sizes);
        let with_batch = declared.split_first().and_then(|(_, rest)| fitted(rest, columns.len(), given));
        let has_batch_axis = with_batch.is_some();
        let Some(shape) = with_batch.or_else(|| fitted(&declared, columns.len(), given)) else {
            let declared = Vec::from_iter(
                declared.iter().map(|size| size.map_or("any".into(), |size| size.to_string())),
            );
            bail!("the tensor `{}` has the shape [{}], and is given {:?} for each row",
                input.name, declared.join(", "), given.unwrap_or(&[columns.len()]);
                "list every input, in the network's order, and for a list check its `length` and `axes`");
        };
        Ok(Self {
            name: input.name.clone(),
            columns,
            shape,
            has_batch_axis,
            whole_range: input.whole_range(),
        })
    }

    /// One for each of the graph's inputs. `names` are those of a row's columns.
    pub fn all(
        graph: &Graph,
        described: &InputTensors,
        lists: &Named<ObjectList>,
        names: &[String],
    ) -> Result<Vec<Self>> {
        let inputs = Vec::from_iter(graph.free_inputs());
        if let ([only], true) = (&inputs[..], described.is_empty()) {
            return Ok(vec![Self::new(only, (0..names.len()).collect(), None)?]);
        }
        let tensor_names = || inputs.iter().map(|input| input.name.as_str());
        let mut feeds = Vec::new();
        for (tensor, content) in described {
            let Some(input) = inputs.iter().find(|input| input.name == tensor.value) else {
                return Err(Error::unknown("input tensor", tensor, tensor_names()).at(&tensor.place));
            };
            let (shape, listed) = match &content.value {
                Either::Short(listed) => (None, listed.clone()),
                Either::Long(of_list) => {
                    let unknown = || Error::unknown("list", &of_list.list, lists.keys()).at(&tensor.place);
                    let (shape, listed) =
                        of_list.spelled_out(lists.get(&of_list.list).ok_or_else(unknown)?.length);
                    (Some(shape), listed)
                }
            };
            let position = |name: &String| {
                names
                    .iter()
                    .position(|known| known == name)
                    .ok_or_else(|| Error::unknown("input", name, names))
            };
            let feed = listed
                .iter()
                .map(position)
                .collect::<Result<_>>()
                .and_then(|columns| Self::new(input, columns, shape.as_deref()));
            feeds.push(feed.map_err(|error| error.at(&tensor.place))?);
        }
        if feeds.len() < inputs.len() || feeds.is_empty() {
            bail!("the network has {} input tensors, and {} are described", inputs.len(), feeds.len();
                "under `tensors: inputs`, list what goes into each of: {}", Vec::from_iter(tensor_names()).join(", "));
        }
        Ok(feeds)
    }

    /// Whether the tensor is [batch, width].
    pub fn is_row(&self) -> bool {
        self.has_batch_axis && self.shape.len() == 1
    }

    /// Row after row.
    pub fn tensor_values(&self, rows: ArrayView2<f64>) -> impl Iterator<Item = f64> {
        (0..rows.nrows()).flat_map(move |row| self.columns.iter().map(move |&column| rows[(row, column)]))
    }

    /// Without a batch axis, there must be one row.
    pub fn tensor(&self, rows: ArrayView2<f64>) -> ArrayD<f64> {
        let batch = self.has_batch_axis.then_some(rows.nrows());
        let shape = Vec::from_iter(batch.into_iter().chain(self.shape.iter().copied()));
        ArrayD::from_shape_vec(shape, self.tensor_values(rows).collect())
            .expect("the shape was fitted to the columns")
    }
}

/// A cast would silently cut such a value off.
pub(super) fn check_whole(
    tensor: &str,
    range: &RangeInclusive<f64>,
    mut values: impl Iterator<Item = f64>,
) -> Result<()> {
    match values.find(|value| value.fract() != 0.0 || !range.contains(value)) {
        Some(value) => {
            bail!("the tensor `{tensor}` holds whole numbers from {} to {}, and is given {value}", range.start(), range.end();
                "give its inputs no `mean` or `scale`, and round them with floor(…) if the training did")
        }
        None => Ok(()),
    }
}

/// The output tensors that are `wanted`, or else the only one. `key` is how one is chosen.
///
/// scikit-learn's exporter ends in a map from class to probability. Its input has them as columns, and is made an
/// output of `onnx` in its place.
pub(super) fn output_tensors(
    graph: &Graph,
    onnx: &mut Vec<u8>,
    wanted: &[String],
    key: &str,
) -> Result<Vec<String>> {
    let names = Vec::from_iter(graph.outputs.iter().map(|output| output.name.clone()));
    let mut chosen = if wanted.is_empty() { names.clone() } else { wanted.to_vec() };
    if wanted.is_empty() && names.len() != 1 || !chosen.iter().all(|name| names.contains(name)) {
        bail!("the network's output tensors are {}", names.join(", "); "name one with {key}");
    }
    for name in &mut chosen {
        if let Some(map) = graph.source(name).filter(|node| node.op_type == "ZipMap") {
            *name = map.inputs.concat();
            *onnx = with_output(onnx, name);
        }
    }
    Ok(chosen)
}
