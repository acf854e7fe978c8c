//! The keys of the draws for the selections whose outcomes cannot be summed.

use sha2::{Digest, Sha256};

use crate::events::{Content, Event};
use crate::physics::momentum::Momentum;

/// Made of content and never of position, so threads, shards and the order of files cannot change it.
pub(super) fn key(seed: u64, source: &str, event: &Event, jet: Momentum) -> [u8; 32] {
    let mut key = Sha256::new_with_prefix(seed.to_le_bytes());
    key.update(source.as_bytes());
    let mut add =
        |p: Momentum| [p.px, p.py, p.pz].iter().for_each(|component| key.update(component.to_le_bytes()));
    add(jet);
    match &event.content {
        Content::Particles(record) => record.final_state().for_each(|particle| add(particle.momentum)),
        Content::Jets(rows) => rows.iter().for_each(|row| add(row.momentum)),
    }
    key.finalize().into()
}
