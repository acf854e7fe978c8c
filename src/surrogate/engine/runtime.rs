//! The engine that solves flows on ONNX Runtime. A whole solve is one graph, so that the data stay on the device.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{Array2, Array3, ArrayD, ArrayView3, Axis};

use super::batch::{Batch, Engine};
use super::fused;
use super::signature::MemberFile;
use super::stage_loop::{self, CONDITIONS, ENDS, START, ZEROS};
use crate::base::error::Result;
use crate::base::parallel::lock;
use crate::network::lower::Port;
use crate::network::runtime::{Device, Runtime, Session, is_out_of_memory};
use crate::surrogate::bundle::Bundle;

/// Rows in one call: few enough for a CPU's cache, and enough to fill a GPU.
const CPU_ROWS: usize = 1 << 10;
const GPU_ROWS: usize = 1 << 18;

pub(super) fn max_rows(device: Device) -> usize {
    if device == Device::Cpu { CPU_ROWS } else { GPU_ROWS }
}

/// The members that one session runs.
struct Part {
    onnx: Vec<u8>,
    members: Range<usize>,
}

pub(super) struct RuntimeEngine {
    runtime: &'static Runtime,
    device: Device,
    parts: Vec<Part>,
    outputs: usize,
    /// A session for each part, for every thread that has needed its own.
    idle: Mutex<Vec<Vec<Session>>>,
    /// Threads take turns on a GPU, so that it holds one batch.
    turn: Mutex<()>,
    max_rows: AtomicUsize,
}

/// Runs a file as it stands, on two rows of zeros.
fn try_alone(session: &mut Session, file: &MemberFile, outputs: usize) -> Result<Vec<f32>> {
    let zeros = |port: &Port| ArrayD::zeros(&[2, port.width][..file.rank(port).min(2)]);
    session.run(
        file.ports.iter().map(|port| (port.name.as_str(), zeros(port))).collect(),
        &file.output,
        2 * outputs,
    )
}

/// Calls `solve` on runs of at most `max_rows`, which is halved for good whenever memory runs out.
pub(super) fn in_batches(
    rows: usize,
    max_rows: &AtomicUsize,
    mut solve: impl FnMut(Range<usize>) -> Result<()>,
) -> Result<()> {
    let mut done = 0;
    while done < rows {
        let count = max_rows.load(Ordering::Relaxed).min(rows - done);
        match solve(done..done + count) {
            Ok(()) => done += count,
            Err(error) if count > 1 && is_out_of_memory(&error) => {
                _ = max_rows.fetch_min(count / 2, Ordering::Relaxed)
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

impl RuntimeEngine {
    pub fn new(
        runtime: &'static Runtime,
        bundle: &Bundle,
        files: &[MemberFile],
        device: Device,
    ) -> Result<Self> {
        let (manifest, outputs) = (&bundle.manifest, bundle.manifest.continuous().len());
        let (mut parts, mut flows) = (Vec::<Part>::new(), Vec::new());
        for (file, member) in files.iter().zip(&bundle.members) {
            // In a fused graph, a fault could not be traced to its member.
            let checked = || {
                file.check_float32()?;
                try_alone(&mut runtime.session(file.onnx, Device::Cpu)?, file, outputs)?;
                fused::Member::new(file.onnx, [0, 1, 2].map(|port| file.rank(&file.ports[port])))
            };
            flows.push(checked().map_err(|error| error.at(&member.place))?);
        }
        for (onnx, count) in fused::models(&flows, manifest) {
            let first = parts.last().map_or(0, |part| part.members.end);
            parts.push(Part { onnx, members: first..first + count });
        }
        let (idle, turn) = Default::default();
        let engine = Self { runtime, device, parts, outputs, idle, turn, max_rows: max_rows(device).into() };
        let sessions = engine.open_sessions()?;
        lock(&engine.idle).push(sessions);
        Ok(engine)
    }

    fn open_sessions(&self) -> Result<Vec<Session>> {
        self.parts.iter().map(|part| self.runtime.session(&part.onnx, self.device)).collect()
    }

    /// By member of the part, then row and output.
    fn run_part(
        &self,
        part: &Part,
        session: &mut Session,
        batch: &Batch,
        rows: Range<usize>,
    ) -> Result<Vec<f32>> {
        let of_rows = |all: &Array2<f32>| all.slice_axis(Axis(0), rows.clone().into()).to_owned().into_dyn();
        let start = Vec::from_iter(of_rows(&batch.start)).repeat(3);
        let mut inputs = vec![
            (CONDITIONS, of_rows(&batch.inputs)),
            (
                START,
                ArrayD::from_shape_vec(vec![3, start.len() / 3], start).expect("it has three equal rows"),
            ),
            (ZEROS, ArrayD::zeros(vec![rows.len()])),
        ];
        inputs.extend(stage_loop::schedule(batch.span));
        session.run(inputs, ENDS, part.members.len() * rows.len() * self.outputs)
    }
}

impl Engine for RuntimeEngine {
    fn run(&self, batch: &Batch) -> Result<Array3<f32>> {
        let _turn = (self.device != Device::Cpu).then(|| lock(&self.turn));
        let idle = lock(&self.idle).pop();
        let mut sessions = idle.map_or_else(|| self.open_sessions(), Ok)?;
        let members = self.parts.last().map_or(0, |part| part.members.end);
        let mut results = Array3::zeros((members, batch.inputs.nrows(), self.outputs));
        for (part, session) in self.parts.iter().zip(&mut sessions) {
            in_batches(batch.inputs.nrows(), &self.max_rows, |rows| {
                let values = self.run_part(part, session, batch, rows.clone())?;
                let mut place = results.slice_axis_mut(Axis(0), part.members.clone().into());
                place.slice_axis_inplace(Axis(1), rows.into());
                let values = ArrayView3::from_shape(place.dim(), &values).expect("the session counted them");
                place.assign(&values);
                Ok(())
            })?;
        }
        lock(&self.idle).push(sessions);
        Ok(results)
    }

    fn describe(&self) -> String {
        format!("ort ({}, {})", self.runtime.name(), self.device)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::error::Error;

    #[test]
    fn batches_shrink_until_they_fit_and_no_row_is_lost() {
        let full = || Error::new("Failed to allocate memory for requested buffer of size 1024");
        let (max_rows, mut solved) = (AtomicUsize::new(1 << 18), Vec::new());
        let solve = |rows: Range<usize>| (rows.len() <= 100).then(|| solved.extend(rows)).ok_or_else(full);
        in_batches(1000, &max_rows, solve).unwrap();
        assert_eq!((solved, max_rows.load(Ordering::Relaxed)), (Vec::from_iter(0..1000), 62));
        assert!(in_batches(10, &max_rows, |_| Err(full())).is_err());
        let max_rows = AtomicUsize::new(8);
        assert!(in_batches(10, &max_rows, |_| Err(Error::new("another fault"))).is_err());
        assert_eq!(max_rows.into_inner(), 8);
    }
}
