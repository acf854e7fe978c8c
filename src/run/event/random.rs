//! Keyed random numbers. The keys are made of content and never of position, so that threads, shards, and
//! the order of files and cards cannot change them. Only an event that repeats another has a salt as well.

use foldhash::HashMap;
use rand::SeedableRng;
use sha2::{Digest, Sha256};

use crate::base::normal;
use crate::events::event::{Content, Event};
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
pub(super) fn flow_key(seed: u64, source: &str, event: &Event, jet: Momentum) -> [u8; 32] {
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

/// The random number of an efficiency or smearing, for one object or for the event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::run) struct Variable {
    /// Among the graph's sources.
    pub source: usize,
    /// Its fingerprint, or 0 for the event.
    pub object: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Distribution {
    Uniform,
    Normal,
}

/// One event's numbers. Each variable has a value for every draw, and these are stratified.
pub(in crate::run) struct RandomNumbers {
    seed: u64,
    draws: usize,
    values: HashMap<(Variable, Distribution), Vec<f64>>,
}

impl RandomNumbers {
    pub fn new(seed: u64, draws: usize) -> Self {
        Self { seed, draws, values: HashMap::default() }
    }

    /// By draw. `name` is that of the variable's source, and `event` is the event's digest.
    pub(super) fn of(
        &mut self,
        variable: Variable,
        distribution: Distribution,
        name: &str,
        event: &[u8; 32],
    ) -> &[f64] {
        self.values.entry((variable, distribution)).or_insert_with(|| {
            let key = Sha256::new_with_prefix(event).chain_update(self.seed.to_le_bytes());
            let key = key.chain_update(variable.object.to_le_bytes()).chain_update(name).finalize();
            let uniform = normal::stratified(self.draws, &mut rand_chacha::ChaCha8Rng::from_seed(key.into()));
            match distribution {
                Distribution::Uniform => uniform,
                Distribution::Normal => uniform.into_iter().map(normal::quantile).collect(),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn uniforms(seed: u64, source: usize, name: &str, object: u64, event: u8) -> Vec<f64> {
        RandomNumbers::new(seed, 8)
            .of(Variable { source, object }, Distribution::Uniform, name, &[event; 32])
            .to_vec()
    }

    #[test]
    fn numbers_follow_their_key_and_not_their_place_in_the_graph() {
        let usual = uniforms(0, 0, "tag", 5, 1);
        assert_eq!(usual, uniforms(0, 7, "tag", 5, 1));
        for other in [(1, "tag", 5, 1), (0, "veto", 5, 1), (0, "tag", 6, 1), (0, "tag", 5, 2)] {
            assert_ne!(usual, uniforms(other.0, 0, other.1, other.2, other.3));
        }
    }

    #[test]
    fn each_eighth_of_the_range_gets_one_of_eight_draws() {
        let mut eighths = Vec::from_iter(uniforms(3, 0, "tag", 5, 1).iter().map(|value| (8.0 * value) as u8));
        eighths.sort_unstable();
        assert_eq!(eighths, [0, 1, 2, 3, 4, 5, 6, 7]);
    }

    #[test]
    fn a_smearing_and_an_efficiency_of_one_name_keep_their_distributions() {
        let (mut numbers, variable) = (RandomNumbers::new(0, 8), Variable { source: 0, object: 0 });
        let uniform = numbers.of(variable, Distribution::Uniform, "x", &[0; 32])[0];
        assert_eq!(numbers.of(variable, Distribution::Normal, "x", &[0; 32])[0], normal::quantile(uniform));
    }
}
