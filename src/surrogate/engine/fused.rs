//! One ONNX graph for a whole solve, with a loop over the solver's stages for each member, whose graph is its body.
//!
//! The members' nodes and weights are copied as bytes, so any operator survives. Each loop is a scope of its own,
//! so nothing needs renaming.

use prost::Message;

use super::stage_loop::{self, CONDITIONS, ZEROS};
use crate::base::error::{Result, error};
use crate::network::onnx::{Attribute, Graph, OnnxFile};
use crate::surrogate::bundle::manifest::Manifest;
use crate::surrogate::bundle::tensors::Tensors;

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

    /// The body of its loop.
    fn stage(&self, manifest: &Manifest) -> Vec<u8> {
        let Tensors { time, state, conditions, velocity, .. } = &*manifest.tensors;
        let (mut head, [now, probe]) = stage_loop::begin_stage();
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
        stage_loop::end_stage(&mut tail, velocity);
        // Protobuf messages that follow one another are read as one, with their lists joined.
        [head.encode_to_vec(), self.contents.encode_to_vec(), tail.encode_to_vec()].concat()
    }
}

/// The models, each with its number of members. There is one, unless members were exported in different ways.
pub(super) fn models(members: &[Member], manifest: &Manifest) -> Vec<(Vec<u8>, usize)> {
    let fuse = |members: &[Member]| {
        let mut graph = stage_loop::begin_solve();
        let ends =
            Vec::from_iter(members.iter().map(|member| stage_loop::run(&mut graph, member.stage(manifest))));
        graph.operator_with(
            "Concat",
            &Vec::from_iter(ends.iter().map(String::as_str)),
            [Attribute::of_integer("axis", 0)],
        );
        stage_loop::end_solve(&mut graph);
        let model = OnnxFile { producer: "tagcast".into(), graph: Some(graph), ..OnnxFile::default() };
        ([model.encode_to_vec(), members[0].dialect.encode_to_vec()].concat(), members.len())
    };
    members.chunk_by(|a, b| a.dialect == b.dialect).map(fuse).collect()
}
