//! Runs networks once on each row, whatever their tensors: plain networks, mixtures and classifiers.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;

use ndarray::{Array2, Array3, ArrayView2, Axis};
use pulp::Arch;

use super::choice::{EngineChoice, needs_runtime};
use super::feeds::{Feed, check_whole, output_tensors};
use super::native::{self, gather, scatter};
use super::runtime::{in_batches, max_rows};
use crate::base::error::{Place, Result, bail};
use crate::base::yaml::Named;
use crate::network::kernel::TILE;
use crate::network::lower::{Port, lower};
use crate::network::onnx::{DOUBLE, Graph};
use crate::network::program::{Program, Stage};
use crate::network::runtime::Runtime;
use crate::network::shared_session::SharedSession;
use crate::surrogate::bundle::object_lists::ObjectList;
use crate::surrogate::bundle::tensors::InputTensors;

/// What a manifest says of some networks' tensors.
pub(crate) struct Signature<'a> {
    /// The names of a row's columns.
    pub columns: Vec<String>,
    pub inputs: &'a InputTensors,
    pub lists: &'a Named<ObjectList>,
    /// The output tensors that are read. With none, it is the only one.
    pub outputs: Vec<String>,
    /// How the manifest would choose one.
    pub output_key: &'a str,
}

enum Runner {
    Native(Program),
    Runtime { session: SharedSession, outputs: Vec<String>, max_rows: AtomicUsize },
}

struct Network {
    place: Place,
    feeds: Vec<Feed>,
    runner: Runner,
    widths: Vec<usize>,
}

pub(crate) struct Networks {
    members: Vec<Network>,
    arch: Arch,
}

fn feed_session(
    session: &SharedSession,
    feeds: &[Feed],
    outputs: &[String],
    rows: ArrayView2<f64>,
) -> Result<Vec<Vec<f64>>> {
    session.run(&Vec::from_iter(feeds.iter().map(|feed| (feed.name.as_str(), feed.tensor(rows)))), outputs)
}

/// Gives the width of each output tensor, and whether the network takes batches. Published ones are often exported
/// for one row at a time, and given more they fail or mix them.
fn probe(
    session: &SharedSession,
    feeds: &[Feed],
    outputs: &[String],
    columns: usize,
) -> Result<(Vec<usize>, bool)> {
    let mut rows = Array2::from_shape_fn((3, columns), |(row, _)| [0.5, 2.0, -1.0][row]);
    for &column in feeds.iter().filter(|feed| feed.whole_range.is_some()).flat_map(|feed| &feed.columns) {
        rows.column_mut(column).assign(&ndarray::arr1(&[1.0, 0.0, 1.0]));
    }
    let one =
        |row: usize| feed_session(session, feeds, outputs, rows.slice_axis(Axis(0), (row..=row).into()));
    let (first, last) = (one(0)?, one(2).ok());
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-4 * (1.0 + a.abs());
    let agrees = |together: Vec<Vec<f64>>| {
        let ends = first.iter().zip(last.iter().flatten());
        ends.zip(together).all(|((first, last), together)| {
            together.len() == 3 * first.len()
                && first.iter().zip(&together).all(is_close)
                && last.iter().rev().zip(together.iter().rev()).all(is_close)
        })
    };
    let takes_batches = feeds.iter().all(|feed| feed.has_batch_axis)
        && last.is_some()
        && feed_session(session, feeds, outputs, rows.view()).is_ok_and(agrees);
    Ok((first.iter().map(Vec::len).collect(), takes_batches))
}

fn native_runner(
    graph: &Graph,
    feeds: &[Feed],
    outputs: &[String],
) -> std::result::Result<(Runner, Vec<usize>), String> {
    if let Some(feed) = feeds.iter().find(|feed| !feed.is_row()) {
        return Err(format!("the input `{}`, whose shape is not [batch, width]", feed.name));
    }
    let port = |feed: &Feed| Port { name: feed.name.clone(), width: feed.columns.len(), stage: Stage::Fixed };
    let program = lower(graph, &Vec::from_iter(feeds.iter().map(port)), outputs)?;
    let widths = program.output_widths.clone();
    Ok((Runner::Native(program), widths))
}

impl Network {
    fn open(place: &Place, mut onnx: Vec<u8>, signature: &Signature, choice: EngineChoice) -> Result<Self> {
        let graph = Graph::decode_model(&onnx)?;
        let feeds = Feed::all(&graph, signature.inputs, signature.lists, &signature.columns)?;
        let outputs = output_tensors(&graph, &mut onnx, &signature.outputs, signature.output_key)?;
        let on_runtime = |runtime| -> Result<_> {
            let session = SharedSession::open(runtime, onnx, choice.device)?;
            let (widths, takes_batches) = probe(&session, &feeds, &outputs, signature.columns.len())?;
            let max_rows = if takes_batches { max_rows(choice.device) } else { 1 }.into();
            Ok((Runner::Runtime { session, outputs: outputs.clone(), max_rows }, widths))
        };
        let is_double = graph.free_inputs().any(|input| input.element() == Some(DOUBLE));
        let (runner, widths) = if choice.wants_runtime()? {
            on_runtime(Runtime::get()?)?
        } else {
            match native_runner(&graph, &feeds, &outputs) {
                // The native engine computes in single precision. ONNX Runtime lacks some operators in double.
                Ok(native) if is_double && choice.kind.is_none() => {
                    Runtime::get().and_then(on_runtime).unwrap_or(native)
                }
                Ok(native) => native,
                Err(what) => on_runtime(Runtime::get().map_err(|_| needs_runtime(&what))?)?,
            }
        };
        Ok(Self { place: place.clone(), feeds, runner, widths })
    }

    /// The output tensors side by side, row after row.
    fn run(&self, arch: Arch, rows: ArrayView2<f64>) -> Result<Vec<f64>> {
        for feed in &self.feeds {
            if let Some(range) = &feed.whole_range {
                check_whole(&feed.name, range, feed.tensor_values(rows))?;
            }
        }
        let mut results = Vec::new();
        match &self.runner {
            Runner::Native(program) => {
                let mut features = program.features();
                for tile in rows.axis_chunks_iter(Axis(0), TILE) {
                    for (feed, place) in self.feeds.iter().zip(&program.inputs) {
                        let values = Vec::from_iter(feed.tensor_values(tile).map(|value| value as f32));
                        scatter(&values, &mut features[place.clone()]);
                    }
                    program.run(arch, Stage::Fixed, &mut features, tile.nrows());
                    let mut values = vec![0.0; tile.nrows() * program.output.len()];
                    gather(&features[program.output.clone()], &mut values);
                    results.extend(values.into_iter().map(f64::from));
                }
            }
            Runner::Runtime { session, outputs, max_rows } => in_batches(rows.nrows(), max_rows, |part| {
                let tensors = feed_session(
                    session,
                    &self.feeds,
                    outputs,
                    rows.slice_axis(Axis(0), part.clone().into()),
                )?;
                if tensors.iter().zip(&self.widths).any(|(values, width)| values.len() != part.len() * width)
                {
                    bail!("the size of the network's output changes with its inputs"; "pad the output to one size");
                }
                for row in 0..part.len() {
                    for (values, &width) in tensors.iter().zip(&self.widths) {
                        results.extend(&values[row * width..][..width]);
                    }
                }
                Ok(())
            })?,
        }
        Ok(results)
    }
}

impl Networks {
    /// `files` must not be empty.
    pub fn open(files: Vec<(&Place, Vec<u8>)>, signature: &Signature, choice: EngineChoice) -> Result<Self> {
        let mut members: Vec<Network> = Vec::new();
        for (place, onnx) in files {
            let network = Network::open(place, onnx, signature, choice).map_err(|error| error.at(place))?;
            if let Some(first) = members.first().filter(|first| first.widths != network.widths) {
                bail!(at place, "the network gives {:?} columns, and {} gives {:?}", network.widths, first.place, first.widths;
                    "export all members alike");
            }
            members.push(network);
        }
        Ok(Self { members, arch: Arch::new() })
    }

    /// Of each output tensor that is read.
    pub fn widths(&self) -> &[usize] {
        &self.members[0].widths
    }

    /// Of the first member's file.
    pub fn place(&self) -> &Place {
        &self.members[0].place
    }

    /// The columns of a row that some tensor takes as whole numbers.
    pub fn whole_columns(&self) -> impl Iterator<Item = usize> {
        let feeds = self.members[0].feeds.iter().filter(|feed| feed.whole_range.is_some());
        feeds.flat_map(|feed| feed.columns.iter().copied())
    }

    /// By member, row and column, with the output tensors side by side.
    pub fn run(&self, members: Range<usize>, rows: ArrayView2<f64>) -> Result<Array3<f64>> {
        let (shape, mut values) = ((members.len(), rows.nrows(), self.widths().iter().sum()), Vec::new());
        for network in &self.members[members] {
            values.extend(network.run(self.arch, rows).map_err(|error| error.at(&network.place))?);
        }
        Ok(Array3::from_shape_vec(shape, values).expect("all members have these widths"))
    }

    pub fn describe(&self) -> String {
        let on_runtime = self.members.iter().find_map(|network| match &network.runner {
            Runner::Runtime { session, .. } => Some(session.describe()),
            Runner::Native(_) => None,
        });
        on_runtime.unwrap_or_else(|| native::describe(self.arch))
    }
}
