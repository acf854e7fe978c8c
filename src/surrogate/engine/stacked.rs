//! The engine for GPUs. All members are in one loop, and every call has the same number of rows.
//!
//! One shape bounds the device's memory. It also gives every row the same kernels, whatever rows share its call.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{Array2, Array3, ArrayD, ArrayView3, Axis};
use prost::Message;

use super::batch::{Batch, Engine};
use super::runtime::in_batches;
use super::stage_loop::{self, CONDITIONS, ENDS, START, ZEROS};
use crate::base::error::Result;
use crate::base::parallel::lock;
use crate::network::onnx::{Graph, OnnxFile};
use crate::network::program::{Program, Stage};
use crate::network::runtime::{Device, Runtime, Session};
use crate::network::stacking::Stack;

/// Members times rows in one call. With 128 features, a tensor then takes 32 MiB on a GPU.
const GPU_POINTS: usize = 1 << 16;
const CPU_POINTS: usize = 1 << 9;

pub(super) struct StackedEngine {
    session: Mutex<Session>,
    members: usize,
    rows: AtomicUsize,
    description: String,
}

/// The graph of a whole solve. `None` if the programs cannot be stacked.
fn solve(programs: &[Program]) -> Option<Graph> {
    let (mut stack, mut solve) = (Stack::new(programs)?, stage_loop::begin_solve());
    let feed = |stack: &mut Stack, graph: &mut Graph, input: usize, tensor: &str, members: usize| {
        let shape = graph.integers(&[members as i64, -1, programs[0].inputs[input].len() as i64]);
        stack.feed(input, graph.operator("Reshape", &[tensor, &shape]));
    };
    feed(&mut stack, &mut solve, 2, CONDITIONS, 1);
    stack.write(&mut solve, Stage::Fixed)?;

    let (mut body, [time, probe]) = stage_loop::begin_stage();
    feed(&mut stack, &mut body, 0, &time, 1);
    feed(&mut stack, &mut body, 1, &probe, programs.len());
    stack.write(&mut body, Stage::Varying)?;
    // A velocity that depends on the time alone has one row so far.
    let shape = body.integers(&[programs.len() as i64, -1, programs[0].output.len() as i64]);
    let state = body.operator("Reshape", &[&probe, &shape]);
    let full_shape = body.operator("Shape", &[&state]);
    let velocity = body.operator("Expand", &[stack.output()?, &full_shape]);
    stage_loop::end_stage(&mut body, &velocity);
    stage_loop::run(&mut solve, body.encode_to_vec());
    stage_loop::end_solve(&mut solve);
    Some(solve)
}

impl StackedEngine {
    /// `None` if the members differ in more than their weights, or have layers that cannot be batched.
    pub fn new(runtime: &Runtime, programs: &[Program], device: Device) -> Result<Option<Self>> {
        let Some(graph) = solve(programs) else { return Ok(None) };
        let points = if device == Device::Cpu { CPU_POINTS } else { GPU_POINTS };
        Ok(Some(Self {
            session: runtime.session(&OnnxFile::of(graph).encode_to_vec(), device)?.into(),
            members: programs.len(),
            rows: points.div_ceil(programs.len()).next_multiple_of(32).into(),
            description: format!("ort ({}, {device}, stacked)", runtime.name()),
        }))
    }
}

impl Engine for StackedEngine {
    fn run(&self, batch: &Batch) -> Result<Array3<f32>> {
        let (mut session, outputs) = (lock(&self.session), batch.start.ncols());
        let mut results = Array3::zeros((self.members, batch.inputs.nrows(), outputs));
        in_batches(batch.inputs.nrows(), &self.rows, |rows| {
            let size = self.rows.load(Ordering::Relaxed);
            let padded = |all: &Array2<f32>| {
                Array2::from_shape_fn((size, all.ncols()), |(row, column)| {
                    all[((rows.start + row).min(rows.end - 1), column)]
                })
            };
            let start = padded(&batch.start).into_raw_vec_and_offset().0.repeat(3 * self.members);
            let start =
                ArrayD::from_shape_vec(vec![3, start.len() / 3], start).expect("it has three equal rows");
            let mut inputs = vec![
                (CONDITIONS, padded(&batch.inputs).into_dyn()),
                (START, start),
                (ZEROS, ArrayD::zeros(vec![1])),
            ];
            inputs.extend(stage_loop::schedule(batch.span));
            let ends = session.run(inputs, ENDS, self.members * size * outputs)?;
            let ends = ArrayView3::from_shape((self.members, size, outputs), &ends)
                .expect("the session counted them");
            let ends = ends.slice_axis(Axis(1), (..rows.len()).into());
            results.slice_axis_mut(Axis(1), rows.into()).assign(&ends);
            Ok(())
        })?;
        Ok(results)
    }

    fn describe(&self) -> String {
        self.description.clone()
    }
}
