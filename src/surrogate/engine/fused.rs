//! One ONNX graph for a whole solve: each member's graph becomes the body of a loop over the solver's stages.
//!
//! The members' nodes and weights are copied as bytes, so any operator survives. Each loop is a scope of its own,
//! so nothing needs renaming.

use prost::Message;

use super::solver::{STAGES, TimeSpan};
use crate::base::error::{Result, error};
use crate::network::onnx::{Attribute, BOOL, FLOAT, Graph, INT64, OnnxFile, ValueInfo};
use crate::surrogate::bundle::manifest::Manifest;
use crate::surrogate::bundle::tensors::Tensors;

pub(super) const START: &str = "tagcast/start";
pub(super) const CONDITIONS: &str = "tagcast/conditions";
/// One for each row.
pub(super) const ZEROS: &str = "tagcast/zeros";
/// The columns of [`schedule`].
pub(super) const SCHEDULE: [&str; 5] =
    ["tagcast/times", "tagcast/shares", "tagcast/reaches", "tagcast/stays", "tagcast/advances"];
/// By member and then row.
pub(super) const ENDS: &str = "tagcast/ends";
/// Before this, weights had to be listed as inputs too.
const MIN_IR_VERSION: i64 = 4;

#[derive(Clone, PartialEq, Message)]
struct Contents {
    #[prost(bytes = "vec", repeated, tag = "1")]
    nodes: Vec<Vec<u8>>,
    #[prost(bytes = "vec", repeated, tag = "5")]
    initializers: Vec<Vec<u8>>,
    #[prost(bytes = "vec", repeated, tag = "15")]
    sparse_initializers: Vec<Vec<u8>>,
}

/// What members must share to be in one model.
#[derive(Clone, PartialEq, Message)]
struct Dialect {
    #[prost(int64, tag = "1")]
    ir_version: i64,
    #[prost(bytes = "vec", repeated, tag = "8")]
    operator_sets: Vec<Vec<u8>>,
    #[prost(bytes = "vec", repeated, tag = "25")]
    functions: Vec<Vec<u8>>,
}

#[derive(Clone, PartialEq, Message)]
struct Envelope {
    #[prost(message, optional, tag = "7")]
    graph: Option<Contents>,
}

pub(super) struct Member {
    dialect: Dialect,
    contents: Contents,
    /// Of its time, state and conditions.
    ranks: [usize; 3],
}

impl Member {
    pub fn new(onnx: &[u8], ranks: [usize; 3]) -> Result<Self> {
        let unreadable = |cause| error!("it is not an ONNX model: {cause}"; "export it again");
        let mut dialect = Dialect::decode(onnx).map_err(unreadable)?;
        dialect.ir_version = dialect.ir_version.max(MIN_IR_VERSION);
        Ok(Self {
            dialect,
            contents: Envelope::decode(onnx).map_err(unreadable)?.graph.unwrap_or_default(),
            ranks,
        })
    }

    /// One stage. It carries the state at the step's start, the sum for its end, and the point to probe.
    fn stage(&self, manifest: &Manifest) -> Vec<u8> {
        let Tensors { time, state, conditions, velocity, .. } = &*manifest.tensors;
        let [index, going, start, sum, probe] =
            ["index", "going", "x", "sum", "probe"].map(|name| format!("tagcast/{name}"));
        let mut head = Graph { name: "tagcast/before".into(), ..Graph::default() };
        head.inputs = vec![ValueInfo::scalar(&index, INT64), ValueInfo::scalar(&going, BOOL)];
        head.inputs.extend([&start, &sum, &probe].map(|name| ValueInfo::of_any_shape(name, FLOAT)));
        let [now, share, reach, stays, advances] =
            SCHEDULE.map(|column| head.operator("Gather", &[column, &index]));
        let times = if self.ranks[0] == 0 { now } else { head.operator("Add", &[ZEROS, &now]) };
        let ports = [
            (time, &*times, 1),
            (state, &probe, manifest.continuous().len()),
            (conditions, CONDITIONS, manifest.inputs.len() + manifest.indicators().len()),
        ];
        for ((name, source, width), rank) in ports.into_iter().zip(self.ranks) {
            if rank == 0 {
                head.operator("Identity", &[source]);
            } else {
                let shape = head.integers(&[-1, width as i64][..rank.min(2)]);
                head.operator("Reshape", &[source, &shape]);
            }
            head.name_last_output(name);
        }

        let mut tail = Graph { name: "tagcast/after".into(), ..Graph::default() };
        let shape = tail.integers(&[-1, manifest.continuous().len() as i64]);
        let velocity = tail.operator("Reshape", &[velocity, &shape]);
        let [added, ahead, kept] = [(&share, &velocity), (&reach, &velocity), (&stays, &start)]
            .map(|(a, b)| tail.operator("Mul", &[a, b]));
        let sum = tail.operator("Add", &[&sum, &added]);
        let reached = tail.operator("Mul", &[&advances, &sum]);
        let start = tail.operator("Add", &[&kept, &reached]);
        let probe = tail.operator("Add", &[&start, &ahead]);
        let going = tail.operator("Identity", &[&going]);
        tail.outputs = vec![ValueInfo::scalar(&going, BOOL)];
        tail.outputs.extend([&start, &sum, &probe].map(|name| ValueInfo::of_any_shape(name, FLOAT)));
        // Protobuf messages that follow one another are read as one, with their lists joined.
        [head.encode_to_vec(), self.contents.encode_to_vec(), tail.encode_to_vec()].concat()
    }
}

/// For each stage: its time, the factors of the velocity in the sum and in the next probe, and whether the step
/// goes on or ends.
pub(super) fn schedule(span: TimeSpan) -> [Vec<f32>; 5] {
    let step = (span.to - span.from) / span.steps as f32;
    let stages = (0..span.steps).flat_map(|index| {
        STAGES.map(|(offset, share, reach)| {
            let ends = f32::from(reach == 0.0);
            [span.from + (index as f32 + offset) * step, share * step, reach * step, 1.0 - ends, ends]
        })
    });
    std::array::from_fn(|column| stages.clone().map(|stage| stage[column]).collect())
}

/// The models, each with its number of members. There is one, unless members were exported in different ways.
pub(super) fn models(members: &[Member], manifest: &Manifest) -> Vec<(Vec<u8>, usize)> {
    let fuse = |members: &[Member]| {
        let mut graph = Graph { name: "tagcast/solve".into(), ..Graph::default() };
        let inputs = [START, CONDITIONS, ZEROS].into_iter().chain(SCHEDULE);
        graph.inputs = inputs.map(|name| ValueInfo::of_any_shape(name, FLOAT)).collect();
        let stages = graph.operator("Size", &[SCHEDULE[0]]);
        let mut ends = Vec::new();
        for member in members {
            let end = graph.operator_with(
                "Loop",
                &[&stages, "", START, START, START],
                [Attribute::of_graph("body", member.stage(manifest))],
            );
            graph
                .nodes
                .last_mut()
                .into_iter()
                .for_each(|node| node.outputs.extend([format!("{end}/sum"), format!("{end}/probe")]));
            ends.push(end);
        }
        graph.operator_with(
            "Concat",
            &Vec::from_iter(ends.iter().map(String::as_str)),
            [Attribute::of_integer("axis", 0)],
        );
        graph.name_last_output(ENDS);
        graph.outputs = vec![ValueInfo::of_any_shape(ENDS, FLOAT)];
        let model = OnnxFile { producer: "tagcast".into(), graph: Some(graph), ..OnnxFile::default() };
        ([model.encode_to_vec(), members[0].dialect.encode_to_vec()].concat(), members.len())
    };
    members.chunk_by(|a, b| a.dialect == b.dialect).map(fuse).collect()
}
