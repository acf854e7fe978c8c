//! The engine that runs a whole solve in ONNX Runtime, so that the data stay on the device from start to end.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::bundle::Bundle;
use super::engine::{Engine, Solve};
use super::fused::{self, Member};
use crate::base::error::Result;
use crate::base::parallel::lock;
use crate::network::runtime::{Device, Runtime, Session, is_out_of_memory};

/// Rows in one call: few enough for a CPU's cache, and enough to fill a GPU.
const CPU_ROWS: usize = 1 << 10;
const GPU_ROWS: usize = 1 << 18;

pub(super) struct RuntimeEngine {
    runtime: &'static Runtime,
    device: Device,
    /// Each with its number of members.
    models: Vec<(Vec<u8>, usize)>,
    /// A session for each model, for every thread that has needed its own.
    idle: Mutex<Vec<Vec<Session>>>,
    /// Threads take turns on a GPU, so that it holds one batch.
    turn: Mutex<()>,
    max_rows: AtomicUsize,
}

/// In a fused graph, a fault could not be traced to its member.
fn try_alone(runtime: &Runtime, bundle: &Bundle, onnx: &[u8], ranks: [usize; 3]) -> Result<()> {
    const ROWS: usize = 2;
    let (manifest, tensors) = (&bundle.manifest, &bundle.manifest.tensors);
    let zeros = vec![0.0; ROWS * manifest.inputs.len().max(manifest.outputs.len())];
    let input = |name, width: usize, rank: usize| {
        (name, [ROWS, width][..rank.min(2)].to_vec(), &zeros[..if rank == 0 { 1 } else { ROWS * width }])
    };
    let inputs = [
        input(&*tensors.time, 1, ranks[0]),
        input(&*tensors.state, manifest.outputs.len(), ranks[1]),
        input(&*tensors.conditions, manifest.inputs.len(), ranks[2]),
    ];
    runtime.session(onnx, Device::Cpu)?.run(
        &inputs,
        &tensors.velocity,
        &mut vec![0.0; ROWS * manifest.outputs.len()],
    )
}

/// Calls `solve` on runs of at most `max_rows`, which is halved for good whenever memory runs out.
fn in_batches(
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
    /// `ranks` are those of each member's time, state and conditions.
    pub fn new(
        runtime: &'static Runtime,
        bundle: &Bundle,
        ranks: Vec<[usize; 3]>,
        device: Device,
    ) -> Result<Self> {
        let members = bundle.members.iter().zip(ranks).map(|(member, ranks)| {
            let tried = try_alone(runtime, bundle, &member.onnx, ranks);
            tried.and_then(|()| Member::new(&member.onnx, ranks)).map_err(|error| error.at(&member.place))
        });
        let models = fused::models(&members.collect::<Result<Vec<_>>>()?, &bundle.manifest);
        let max_rows = AtomicUsize::new(if device == Device::Cpu { CPU_ROWS } else { GPU_ROWS });
        let engine =
            Self { runtime, device, models, idle: Mutex::default(), turn: Mutex::default(), max_rows };
        let sessions = engine.open_sessions()?;
        lock(&engine.idle).push(sessions);
        Ok(engine)
    }

    fn open_sessions(&self) -> Result<Vec<Session>> {
        self.models.iter().map(|(model, _)| self.runtime.session(model, self.device)).collect()
    }

    /// Fills in these rows of every member's `ends`.
    fn solve_rows(
        &self,
        sessions: &mut [Session],
        job: &Solve,
        rows: Range<usize>,
        ends: &mut [f32],
    ) -> Result<()> {
        let columns = |values: &[f32]| values.len() / job.rows;
        let part = |values: &[f32]| rows.start * columns(values)..rows.end * columns(values);
        let (zeros, schedule) = (vec![0.0; rows.len()], fused::schedule(job.path));
        let mut inputs = vec![(fused::ZEROS, vec![rows.len()], &zeros[..])];
        for (name, values) in [(fused::START, job.start), (fused::CONDITIONS, job.conditions)] {
            inputs.push((name, vec![rows.len(), columns(values)], &values[part(values)]));
        }
        inputs.extend(
            fused::SCHEDULE.into_iter().zip(&schedule).map(|(name, own)| (name, vec![own.len()], &own[..])),
        );
        let (place, mut members) = (part(job.start), ends.chunks_mut(job.start.len()));
        for (session, (_, count)) in sessions.iter_mut().zip(&self.models) {
            let mut found = vec![0.0; count * place.len()];
            session.run(&inputs, fused::ENDS, &mut found)?;
            found
                .chunks(place.len())
                .zip(&mut members)
                .for_each(|(own, ends)| ends[place.clone()].copy_from_slice(own));
        }
        Ok(())
    }
}

impl Engine for RuntimeEngine {
    fn solve(&self, job: &Solve) -> Result<Vec<f32>> {
        let _turn = (self.device != Device::Cpu).then(|| lock(&self.turn));
        let idle = lock(&self.idle).pop();
        let mut sessions = idle.map_or_else(|| self.open_sessions(), Ok)?;
        let mut ends = job.start.repeat(self.models.iter().map(|(_, members)| members).sum());
        in_batches(job.rows, &self.max_rows, |rows| self.solve_rows(&mut sessions, job, rows, &mut ends))?;
        lock(&self.idle).push(sessions);
        Ok(ends)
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
