//! Gathers many chunks for one solve, as a GPU needs, while the other threads read on.

use std::path::PathBuf;
use std::sync::mpsc;

use super::chunk::{Unsolved, find_outcomes};
use super::runner::Runner;
use super::tally::Blocks;
use crate::base::error::{Result, error};
use crate::base::parallel::map_in_order;
use crate::events::source::{Piece, Request};

/// While one waits for the GPU, the others add up what it gave before.
const MAX_SOLVING_THREADS: usize = 4;

/// Batches are made of whole chunks in the files' order, so they do not depend on the threads.
pub(super) fn read_in_batches(
    request: &Request,
    files: &[PathBuf],
    runners: &[&Runner],
    batch: usize,
    reduce: impl FnMut(Piece<Vec<Blocks>>) -> Result<()> + Send,
) -> Result<()> {
    let (sender, receiver) = mpsc::sync_channel::<Piece<Unsolved>>(1);
    let mut open: Option<Unsolved> = None;
    let gather = move |piece| {
        let send = |piece| sender.send(piece).map_err(|_| error!("the solver has stopped"));
        let end = match (piece, &mut open) {
            (Piece::RunEnd(info), _) => Some(Piece::RunEnd(info)),
            (Piece::Chunk(more), Some(open)) => {
                open.append(more);
                None
            }
            (Piece::Chunk(first), None) => {
                open = Some(first);
                None
            }
        };
        open.take_if(|open| end.is_some() || open.size >= batch)
            .map(Piece::Chunk)
            .into_iter()
            .chain(end)
            .try_for_each(send)
    };
    let solve = |piece: Piece<Unsolved>| piece.try_map(|unsolved| unsolved.tally(runners));
    let threads = request.threads.min(MAX_SOLVING_THREADS);
    std::thread::scope(|scope| {
        let solver = std::thread::Builder::new()
            .spawn_scoped(scope, || map_in_order(threads, move || Ok(receiver.recv().ok()), solve, reduce))
            .map_err(|cause| error!("cannot start a thread: {cause}"; "lower --threads"))?;
        let read = request.read(files, |chunk| find_outcomes(runners, chunk), gather);
        // The solver's events come first in the files, and so does its error.
        solver.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(read)
    })
}
