//! The top quarks, heavy bosons and new particles that decay, as against the virtual ones that some generators write.

use super::origin::Origin;
use super::pdg::{self, GLUON, PHOTON, W, Z};
use super::record::{MAX_GENERATIONS, Particle, Record};

/// In GeV. No hadron or tau is this heavy, and so no boson in its decay.
const MAX_HADRON_MASS: f64 = 12.0;
/// In GeV. A heavier W or Z is more than ten widths off its shell.
const MAX_ON_SHELL_MASS: f64 = 120.0;

fn is_heavy(id: i32) -> bool {
    pdg::is_top_or_boson(id) || pdg::is_new(id)
}

impl Record {
    /// Only the last copy counts.
    pub(super) fn is_resonance(&self, particle: &Particle) -> bool {
        is_heavy(particle.id)
            && self.daughters(particle).next().is_some()
            && self.is_last_copy(particle)
            && !self.is_exchanged(particle)
            && !self.is_virtual_boson(particle)
    }

    /// Whether it enters the collision, or passes between its two sides.
    fn is_exchanged(&self, particle: &Particle) -> bool {
        // LHE gives incoming particles and spacelike propagators a negative status.
        let is_incoming = matches!(particle.status, -9 | -2 | -1 | 4);
        // This finds the propagators whose small virtuality could be rounding.
        let is_absorbed = self.daughters(particle).nth(1).is_none() && !self.ends_alone(particle);
        is_incoming || is_absorbed || particle.momentum.is_spacelike()
    }

    /// A W or Z in the decay of a tau or hadron, or one that only serves to produce heavier particles.
    fn is_virtual_boson(&self, particle: &Particle) -> bool {
        if !matches!(particle.id.unsigned_abs(), W | Z) {
            return false;
        }
        let mass = particle.momentum.mass();
        if mass < MAX_HADRON_MASS {
            return self.origin(particle) != Origin::Direct;
        }
        mass > MAX_ON_SHELL_MASS && self.daughters(particle).any(|daughter| is_heavy(daughter.id))
    }

    /// The largest unsigned id among its products. Photons do not count, nor do gluons beside two other products,
    /// since generators differ in whether they write radiation into the decay.
    pub(super) fn decay_mode(&self, particle: &Particle) -> u32 {
        let products = self.daughters(particle).map(|daughter| daughter.id.unsigned_abs());
        let products = products.filter(|&code| code != PHOTON);
        let others = products.clone().filter(|&code| code != GLUON);
        if others.clone().count() >= 2 { others.max() } else { products.max() }.unwrap_or(0)
    }

    /// In thirds of e. Models use one id for different particles, so a new particle's products come before its id.
    pub(super) fn charge(&self, particle: &Particle) -> Option<i32> {
        let listed = pdg::charge_in_thirds(particle.id);
        if pdg::has_fixed_charge(particle.id) || particle.status == 1 {
            return listed;
        }
        self.charge_of_products(particle).or(listed)
    }

    fn charge_of_products(&self, particle: &Particle) -> Option<i32> {
        let (mut charge, mut open) = (0, vec![particle]);
        for _ in 0..MAX_GENERATIONS {
            let Some(particle) = open.pop() else { return Some(charge) };
            if pdg::has_fixed_charge(particle.id) {
                charge += pdg::charge_in_thirds(particle.id)?;
            } else if particle.status == 1 {
                // A run warns of stable particles that it does not know.
                charge += pdg::charge_in_thirds(particle.id).unwrap_or(0);
            } else if let Some(copy) = self.next_copy(particle) {
                open.push(copy);
            } else if self.ends_alone(particle) && self.daughters(particle).nth(1).is_some() {
                open.extend(self.daughters(particle).take(MAX_GENERATIONS));
            } else {
                return None;
            }
        }
        None
    }
}
