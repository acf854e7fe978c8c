//! In a run of many searches, one that fails drops out and the others go on.

use std::sync::Mutex;

use super::rounds::FollowedChunk;
use crate::base::error::{Error, Result};
use crate::base::parallel::lock;
use crate::events::source::Chunk;

/// By card, why it has dropped out.
pub(super) struct Failures(Mutex<Vec<Option<Error>>>);

impl Failures {
    pub fn new(cards: usize) -> Self {
        Self(Mutex::new(vec![None; cards]))
    }

    pub fn clear(&self) {
        lock(&self.0).fill(None);
    }

    pub fn of(&self, card: usize) -> Option<Error> {
        lock(&self.0)[card].clone()
    }

    pub fn running(&self) -> Vec<bool> {
        lock(&self.0).iter().map(Option::is_none).collect()
    }

    /// A card's first failure stands. With no card left, there is no point in reading on.
    pub fn note(&self, card: usize, error: Error) -> Result<()> {
        let mut failures = lock(&self.0);
        failures[card].get_or_insert(error);
        match &failures[0] {
            Some(first) if failures.iter().all(Option::is_some) => {
                Err(first.clone().during("no card can run"))
            }
            _ => Ok(()),
        }
    }

    /// `follow` takes a chunk through the cards that are marked. Cards share their work, so an error does not tell
    /// whose it is. Each then has the chunk alone, and those that fail are listed in the result.
    pub fn follow_survivors(
        &self,
        chunk: &Chunk,
        follow: impl Fn(Chunk, &[bool]) -> Result<FollowedChunk>,
    ) -> Result<FollowedChunk> {
        let mut running = self.running();
        if let Ok(followed) = follow(chunk.clone(), &running) {
            return Ok(followed);
        }
        // A fault of the file itself stops the run.
        follow(chunk.clone(), &vec![false; running.len()])?;
        let mut failures = Vec::new();
        for card in 0..running.len() {
            let alone = Vec::from_iter((0..running.len()).map(|other| other == card));
            if running[card]
                && let Err(error) = follow(chunk.clone(), &alone)
            {
                running[card] = false;
                failures.push((card, error));
            }
        }
        Ok(FollowedChunk { failures, ..follow(chunk.clone(), &running)? })
    }
}
