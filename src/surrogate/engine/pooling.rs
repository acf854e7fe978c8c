//! Joins the batches that threads bring while an engine is busy, so that a GPU gets few and full ones.

use std::sync::{Mutex, mpsc};

use ndarray::{Array2, Array3, Axis};

use super::batch::{Batch, Engine};
use crate::base::error::{Result, error};
use crate::base::parallel::lock;

type Reply = mpsc::Sender<Result<Array3<f32>>>;

pub(super) struct Pool<E> {
    engine: Mutex<E>,
    waiting: Mutex<Vec<(Batch, Reply)>>,
}

impl<E: Engine> Pool<E> {
    pub fn new(engine: E) -> Self {
        Self { engine: engine.into(), waiting: Mutex::default() }
    }
}

/// The batches have the same span.
fn run_together(engine: &impl Engine, batches: Vec<(Batch, Reply)>) {
    let join = |part: fn(&Batch) -> &Array2<f32>| {
        let parts = Vec::from_iter(batches.iter().map(|(batch, _)| part(batch).view()));
        ndarray::concatenate(Axis(0), &parts).expect("all are for one bundle")
    };
    let all = Batch {
        inputs: join(|batch| &batch.inputs),
        start: join(|batch| &batch.start),
        span: batches[0].0.span,
    };
    let (ends, mut first) = (engine.run(&all), 0);
    for (batch, reply) in batches {
        let rows = first..first + batch.inputs.nrows();
        first = rows.end;
        // Its thread waits for this, so it cannot fail.
        _ = reply.send(
            ends.as_ref().map(|ends| ends.slice_axis(Axis(1), rows.into()).to_owned()).map_err(Clone::clone),
        );
    }
}

impl<E: Engine> Engine for Pool<E> {
    fn run(&self, batch: &Batch) -> Result<Array3<f32>> {
        let (reply, answer) = mpsc::channel();
        lock(&self.waiting).push((batch.clone(), reply));
        let engine = lock(&self.engine);
        // The thread before may have taken it along.
        if let Ok(ends) = answer.try_recv() {
            return ends;
        }
        let alike = Vec::from_iter(lock(&self.waiting).extract_if(.., |(other, _)| other.span == batch.span));
        if !alike.is_empty() {
            run_together(&*engine, alike);
        }
        answer
            .recv()
            .map_err(|_| error!("a worker thread failed"; "this is a bug in tagcast; please report it"))?
    }

    fn describe(&self) -> String {
        lock(&self.engine).describe()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::surrogate::engine::solver::{Steps, TimeSpan};

    /// It adds the span's end to each start, and notes the rows of each batch.
    struct Adding(Mutex<Vec<usize>>);

    impl Engine for Adding {
        fn run(&self, batch: &Batch) -> Result<Array3<f32>> {
            lock(&self.0).push(batch.start.nrows());
            Ok((&batch.start + batch.span.to).insert_axis(Axis(0)))
        }
        fn describe(&self) -> String {
            String::new()
        }
    }

    #[test]
    fn batches_that_wait_are_joined_by_span_and_each_gets_its_own_rows() {
        let pool = &Pool::new(Adding(Mutex::default()));
        std::thread::scope(|scope| {
            let busy = lock(&pool.engine);
            for rows in 1..=4 {
                scope.spawn(move || {
                    let start = Array2::from_shape_fn((rows, 1), |(row, _)| (10 * rows + row) as f32);
                    let span = TimeSpan { from: 0.5, to: (rows % 2) as f32, steps: Steps::Adams(1) };
                    let ends =
                        pool.run(&Batch { inputs: start.clone(), start: start.clone(), span }).unwrap();
                    assert_eq!(ends.index_axis(Axis(0), 0), start + span.to);
                });
            }
            while lock(&pool.waiting).len() < 4 {
                std::thread::yield_now();
            }
            drop(busy);
        });
        let mut sizes = lock(&lock(&pool.engine).0).clone();
        sizes.sort_unstable();
        assert_eq!(sizes, [1 + 3, 2 + 4]);
    }
}
