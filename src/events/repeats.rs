//! Tells apart events that have the same content.
//!
//! Random numbers are keyed by an event's content. Equal events, as from a particle gun or a table with rounded
//! numbers, would all get the same ones, and their noise would add up where it should average out. So each repeat
//! gets a salt for its key. This happens in the serial step and before a shard is chosen, so neither threads nor
//! shards can change it.

use memchr::{memchr2, memmem};

use super::framing::RawEvent;
use super::header::Format;
use crate::physics::momentum::Momentum;

/// Only so many contents are remembered. A content that is frequent enough to matter is nearly always among them.
const REMEMBERED: usize = 1 << 16;
/// Real events differ in every line, so the end of a long record is enough to know it by.
const COMPARED_BYTES: usize = 2048;

fn mix(hash: u64, word: u64) -> u64 {
    (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

/// The lines with the particles, without the event's number and weights.
fn particle_text(format: Format, text: &[u8]) -> &[u8] {
    if format == Format::Lhe {
        // The tag and the line with the weight come first.
        let particles = text.splitn(3, |&byte| byte == b'\n').nth(2).unwrap_or(text);
        return &particles[..memchr2(b'<', b'#', particles).unwrap_or(particles.len())];
    }
    let end = &text[text.len().saturating_sub(COMPARED_BYTES)..];
    &end[memmem::find(end, b"\nP").unwrap_or(end.len())..]
}

/// The contents met so far in one run.
pub(super) struct Repeats {
    seen: Vec<u64>,
    /// A hash of all of them, in their order.
    history: u64,
}

impl Repeats {
    pub fn new() -> Self {
        Self { seen: vec![0; REMEMBERED], history: 1 }
    }

    /// A salt that no other event has.
    pub fn fresh_salt(&mut self) -> u64 {
        self.history = mix(self.history, 1);
        self.history
    }

    /// `None` if this content is new.
    fn salt_for(&mut self, words: impl Iterator<Item = u64>) -> Option<u64> {
        let content = words.fold(1, mix);
        self.history = mix(self.history, content);
        let slot = &mut self.seen[content as usize % REMEMBERED];
        if std::mem::replace(slot, content) == content { Some(self.fresh_salt()) } else { None }
    }

    /// The events of an NLO group share one salt, so that equal ones among them still cancel.
    pub fn salt_for_group(&mut self, format: Format, group: &[RawEvent]) -> Option<u64> {
        self.salt_for(group.iter().flat_map(|raw| {
            let (words, rest) = particle_text(format, &raw.text).as_chunks();
            words.iter().map(|&word| u64::from_le_bytes(word)).chain(rest.iter().map(|&byte| byte.into()))
        }))
    }

    pub fn salt_for_momenta(&mut self, momenta: impl Iterator<Item = Momentum>) -> Option<u64> {
        let components = momenta.flat_map(|momentum| [momentum.px, momentum.py, momentum.pz]);
        self.salt_for(components.map(f64::to_bits))
    }
}
