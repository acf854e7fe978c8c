//! Whether a particle comes from the collision, or from the decay of a tau or a hadron.

use super::pdg::{self, TAU};
use super::record::{MAX_GENERATIONS, Particle, Record};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Direct,
    Tau,
    Hadron,
}

impl Record {
    /// The walk ends at a parton, since all that came before it belongs to the collision.
    pub(super) fn origin(&self, particle: &Particle) -> Origin {
        let mut origin = Origin::Direct;
        let ancestors = std::iter::successors(self.mother(particle), |mother| self.mother(mother));
        for mother in ancestors.take(MAX_GENERATIONS).take_while(|mother| !pdg::is_parton(mother.id)) {
            if mother.status == 2 && pdg::heaviest_quark(mother.id).is_some() {
                return Origin::Hadron;
            }
            if mother.id.unsigned_abs() == TAU && self.is_last_copy(mother) {
                origin = Origin::Tau;
            }
        }
        origin
    }

    /// It does not come from a hadron's decay.
    pub(super) fn is_prompt(&self, particle: &Particle) -> bool {
        self.origin(particle) != Origin::Hadron
    }
}
