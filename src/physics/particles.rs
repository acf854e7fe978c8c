//! The lists of single particles that a card can start from, and what it can ask of each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::attribute::Attribute;
use super::momentum::Momentum;
use super::pdg::{self, ELECTRON, MUON, PHOTON, TAU};
use super::record::{Particle, Record};

/// No real chain of copies and decays is longer, and a cyclic record must not hang.
const MAX_GENERATIONS: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Species {
    Electrons,
    Muons,
    Photons,
    /// Those that decay to hadrons, with their visible momentum.
    Taus,
    /// Every stable charged particle.
    Tracks,
    Visible,
    /// Neutrinos and neutral new particles.
    Invisible,
    /// The last copy of each top quark, heavy boson and new particle that decays.
    Resonances,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ParticleDefinition {
    pub species: Species,
    /// The cone in which prompt leptons collect prompt photons.
    pub dress: Option<f64>,
}

/// A particle of the record, with its dressed or visible momentum.
pub(crate) struct Selected {
    pub index: usize,
    pub momentum: Momentum,
    /// The photons that dress it, or the visible products of a tau.
    pub parts: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Direct,
    Tau,
    Hadron,
}

impl Record {
    /// The walk ends at a parton, since all that came before it belongs to the collision.
    fn origin(&self, particle: &Particle) -> Origin {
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

    fn is_last_copy(&self, particle: &Particle) -> bool {
        self.daughters(particle).all(|daughter| daughter.id != particle.id)
    }

    fn stable_descendants(&self, index: usize) -> Vec<usize> {
        let (mut found, mut open) = (Vec::new(), vec![index]);
        for _ in 0..MAX_GENERATIONS {
            let Some(index) = open.pop() else { break };
            match self.particles[index].status {
                1 => found.push(index),
                _ => open.extend(self.daughter_indices(&self.particles[index]).take(MAX_GENERATIONS)),
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// An undecayed tau counts as hadronic, with its whole momentum.
    pub(super) fn hadronic_taus(&self) -> impl Iterator<Item = Selected> {
        let is_lepton = |particle: &Particle| matches!(particle.id.unsigned_abs(), ELECTRON | MUON);
        let taus = self.particles.iter().enumerate().filter(move |(_, tau)| {
            let is_virtual_w = |own: &&Particle| own.id.unsigned_abs() == pdg::W;
            let products = || {
                self.daughters(tau)
                    .chain(self.daughters(tau).filter(is_virtual_w).flat_map(|w| self.daughters(w)))
            };
            tau.id.unsigned_abs() == TAU && self.is_last_copy(tau) && !products().any(is_lepton)
        });
        taus.filter_map(|(index, _)| {
            let mut parts = self.stable_descendants(index);
            parts.retain(|&part| pdg::is_visible(self.particles[part].id));
            let momentum = parts.iter().map(|&part| self.particles[part].momentum).reduce(|a, b| a + b)?;
            Some(Selected { index, momentum, parts })
        })
    }

    fn stable(&self, is_wanted: impl Fn(i32) -> bool) -> Vec<Selected> {
        let wanted =
            self.particles.iter().enumerate().filter(|(_, own)| own.status == 1 && is_wanted(own.id));
        wanted.map(|(index, own)| Selected { index, momentum: own.momentum, parts: Vec::new() }).collect()
    }

    /// Each prompt photon goes to the nearest bare prompt lepton, of either flavour, within `radius`.
    fn dressed_leptons(&self, radius: f64) -> Vec<Selected> {
        let mut leptons = self.stable(|id| matches!(id.unsigned_abs(), ELECTRON | MUON));
        let bare = |lepton: &Selected| &self.particles[lepton.index];
        let prompt: Vec<usize> =
            (0..leptons.len()).filter(|&own| self.is_prompt(bare(&leptons[own]))).collect();
        for photon in self.stable(|id| !prompt.is_empty() && id.unsigned_abs() == PHOTON) {
            let distances =
                prompt.iter().map(|&own| (bare(&leptons[own]).momentum.delta_r(&photon.momentum), own));
            let nearest =
                distances.filter(|(distance, _)| *distance < radius).min_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((_, own)) = nearest.filter(|_| self.is_prompt(&self.particles[photon.index])) {
                leptons[own].momentum = leptons[own].momentum + photon.momentum;
                leptons[own].parts.push(photon.index);
            }
        }
        leptons
    }

    /// By falling pT.
    pub fn select(&self, definition: ParticleDefinition) -> Vec<Selected> {
        let leptons = |flavour: u32| match definition.dress {
            None => self.stable(|id| id.unsigned_abs() == flavour),
            Some(radius) => {
                let is_wanted = |lepton: &Selected| self.particles[lepton.index].id.unsigned_abs() == flavour;
                self.dressed_leptons(radius).into_iter().filter(is_wanted).collect()
            }
        };
        let mut selected = match definition.species {
            Species::Electrons => leptons(ELECTRON),
            Species::Muons => leptons(MUON),
            Species::Photons => self.stable(|id| id.unsigned_abs() == PHOTON),
            Species::Taus => self.hadronic_taus().collect(),
            Species::Tracks => self.stable(pdg::is_charged),
            Species::Visible => self.stable(pdg::is_visible),
            Species::Invisible => self.stable(|id| !pdg::is_visible(id)),
            Species::Resonances => {
                let decays = |own: &Particle| self.daughters(own).next().is_some() && self.is_last_copy(own);
                let wanted = self
                    .particles
                    .iter()
                    .enumerate()
                    .filter(|(_, own)| pdg::is_resonance(own.id) && decays(own));
                wanted
                    .map(|(index, own)| Selected { index, momentum: own.momentum, parts: Vec::new() })
                    .collect()
            }
        };
        selected.sort_by(|a, b| b.momentum.pt2().total_cmp(&a.momentum.pt2()));
        selected
    }

    /// A condition gives 0 or 1.
    pub fn attribute(&self, index: usize, attribute: Attribute) -> Option<f64> {
        let particle = &self.particles[index];
        Some(match attribute {
            Attribute::Id => particle.id.into(),
            Attribute::Charge => f64::from(pdg::charge_in_thirds(particle.id)) / 3.0,
            Attribute::Prompt => self.is_prompt(particle).into(),
            Attribute::FromTau => (self.origin(particle) == Origin::Tau).into(),
            Attribute::Decay => self
                .daughters(particle)
                .map(|own| own.id.unsigned_abs())
                .filter(|&id| id != PHOTON)
                .max()
                .unwrap_or(0)
                .into(),
            Attribute::ChargedConstituents if particle.status == 1 || particle.id.unsigned_abs() == TAU => {
                self.stable_descendants(index)
                    .iter()
                    .filter(|&&part| pdg::is_charged(self.particles[part].id))
                    .count() as f64
            }
            _ => return attribute.of(&particle.momentum),
        })
    }
}
