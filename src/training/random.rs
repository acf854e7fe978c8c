//! Random numbers keyed by what they are for, so that a checkpoint need not hold a generator's state.

use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};

pub(super) type Random = rand_chacha::ChaCha8Rng;

#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Split,
    Saturated,
    Weights,
    Bootstrap,
    Fit,
    Validation,
    Chain,
    Refinement,
    Encoder,
}

pub(super) fn keyed(seed: u64, purpose: Purpose, chain: usize, step: u64) -> Random {
    let words = [seed, purpose as u64, chain as u64, step].map(u64::to_le_bytes);
    Random::from_seed(std::array::from_fn(|index| words[index / 8][index % 8]))
}

pub(super) fn normal(random: &mut Random) -> f32 {
    StandardNormal.sample(random)
}
