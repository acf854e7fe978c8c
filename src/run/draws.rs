//! The keys of random numbers. They are made of content and never of position, so that threads, shards, and
//! the order of files and cards cannot change them. Only an event that repeats another has a salt as well.

use rand::SeedableRng;
use sha2::{Digest, Sha256};

use crate::base::normal;
use crate::events::{Content, Event};
use crate::physics::momentum::Momentum;

fn add(key: &mut Sha256, p: Momentum) {
    [p.px, p.py, p.pz].iter().for_each(|component| key.update(component.to_le_bytes()));
}

fn with_content(mut key: Sha256, event: &Event) -> [u8; 32] {
    match &event.content {
        Content::Particles(record) => {
            record.final_state().for_each(|particle| add(&mut key, particle.momentum))
        }
        Content::Jets(rows) => rows.iter().for_each(|row| add(&mut key, row.momentum)),
    }
    if let Some(salt) = event.salt {
        key.update(salt.to_le_bytes());
    }
    key.finalize().into()
}

pub(super) fn digest(event: &Event) -> [u8; 32] {
    with_content(Sha256::new(), event)
}

/// For the draws of a jet from the flow with the digest `source`.
pub(super) fn key(seed: u64, source: &str, event: &Event, jet: Momentum) -> [u8; 32] {
    let mut key = Sha256::new_with_prefix(seed.to_le_bytes());
    key.update(source.as_bytes());
    add(&mut key, jet);
    with_content(key, event)
}

/// Tells the truth objects of an event apart. Single precision keeps the order of a jet's sum from mattering.
pub(super) fn fingerprint(p: &Momentum, is_jet: bool) -> u64 {
    let mix = |hash: u64, value: f64| {
        (hash ^ u64::from((value as f32).to_bits())).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
    };
    [p.px, p.py, p.pz].into_iter().fold(1 + u64::from(is_jet), mix)
}

/// `count` stratified uniform numbers of the efficiency or smearing `source`, for one object of an event.
pub(super) fn uniforms(seed: u64, source: &str, event: &[u8; 32], object: u64, count: usize) -> Vec<f64> {
    let key =
        Sha256::new_with_prefix(event).chain_update(seed.to_le_bytes()).chain_update(object.to_le_bytes());
    normal::stratified(
        count,
        &mut rand_chacha::ChaCha8Rng::from_seed(key.chain_update(source).finalize().into()),
    )
}
