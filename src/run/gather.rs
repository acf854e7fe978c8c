//! Gathers many chunks for one last round, as a GPU needs, while the other threads read on.

use std::path::PathBuf;
use std::sync::mpsc;

use super::rounds::FollowedChunk;
use super::runner::{Counted, Runner};
use crate::base::error::{Result, error};
use crate::base::parallel::map_in_order;
use crate::events::request::Request;
use crate::events::source::Piece;

/// While one waits for the GPU, the others add up what it gave before.
const MAX_SOLVING_THREADS: usize = 4;

/// Batches are made of whole chunks in the files' order, so they do not depend on the threads.
pub(super) fn read_in_batches(
    request: &Request,
    files: &[PathBuf],
    runner: &Runner,
    batch: usize,
    reduce: impl FnMut(Piece<Counted>) -> Result<()> + Send,
) -> Result<()> {
    let (sender, receiver) = mpsc::sync_channel::<Piece<FollowedChunk>>(1);
    let mut gathered = FollowedChunk::default();
    let gather = move |piece: Piece<FollowedChunk>| {
        let send = |piece| sender.send(piece).map_err(|_| error!("the solver has stopped"));
        match piece {
            Piece::Chunk(chunk) => {
                gathered.append(chunk);
                if gathered.size() >= batch {
                    send(Piece::Chunk(std::mem::take(&mut gathered)))?;
                }
                Ok(())
            }
            end => {
                send(Piece::Chunk(std::mem::take(&mut gathered)))?;
                send(end)
            }
        }
    };
    let solve = |piece: Piece<FollowedChunk>| piece.try_map(|chunk| runner.count(chunk));
    let threads = request.threads.min(MAX_SOLVING_THREADS);
    std::thread::scope(|scope| {
        let solver = std::thread::Builder::new()
            .spawn_scoped(scope, || map_in_order(threads, move || Ok(receiver.recv().ok()), solve, reduce))
            .map_err(|cause| error!("cannot start a thread: {cause}"; "lower --threads"))?;
        let read = request.read(files, |chunk| runner.follow(chunk), gather);
        // The solver's events come first in the files, and so does its error.
        solver.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(read)
    })
}
