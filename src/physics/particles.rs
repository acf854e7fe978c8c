//! The lists of single particles that a card can start from, and what it can ask of each.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::attribute::Attribute;
use super::momentum::Momentum;
use super::origin::Origin;
use super::pdg::{self, ELECTRON, MUON, PHOTON, TAU};
use super::record::Record;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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

impl Record {
    pub(super) fn visible_taus(&self) -> impl Iterator<Item = Selected> {
        self.hadronic_taus().filter_map(|(index, parts)| {
            let momentum = parts.iter().map(|&part| self.particles[part].momentum).reduce(|a, b| a + b)?;
            Some(Selected { index, momentum, parts })
        })
    }

    fn stable(&self, is_wanted: impl Fn(i32) -> bool) -> Vec<Selected> {
        let wanted =
            self.particles.iter().enumerate().filter(|(_, own)| own.status == 1 && is_wanted(own.id));
        // Pythia's tau decays leave a rare photon without energy, which has no direction either.
        let wanted = wanted.filter(|(_, particle)| particle.momentum != Momentum::default());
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
            Species::Taus => self.visible_taus().collect(),
            Species::Tracks => self.stable(pdg::is_charged),
            Species::Visible => self.stable(pdg::is_visible),
            Species::Invisible => self.stable(|id| !pdg::is_visible(id)),
            Species::Resonances => {
                let found =
                    self.particles.iter().enumerate().filter(|(_, particle)| self.is_resonance(particle));
                found
                    .map(|(index, particle)| Selected {
                        index,
                        momentum: particle.momentum,
                        parts: Vec::new(),
                    })
                    .collect()
            }
        };
        // The bits of a number that is not negative are in its order, and sort much faster.
        selected.sort_by_cached_key(|particle| Reverse(particle.momentum.pt2().to_bits()));
        selected
    }

    /// A condition gives 0 or 1.
    pub fn attribute(&self, index: usize, attribute: Attribute) -> Option<f64> {
        let particle = &self.particles[index];
        Some(match attribute {
            Attribute::Id => particle.id.into(),
            Attribute::Charge => f64::from(self.charge(particle)?) / 3.0,
            Attribute::Prompt => self.is_prompt(particle).into(),
            Attribute::FromTau => (self.origin(particle) == Origin::Tau).into(),
            Attribute::Decay => self.decay_mode(particle).into(),
            _ if attribute.is_of_vertices() => self.vertex_attribute(index, attribute)?,
            Attribute::ChargedConstituents if particle.status == 1 => pdg::is_charged(particle.id).into(),
            Attribute::ChargedConstituents if particle.id.unsigned_abs() == TAU => self.prongs(index) as f64,
            _ => return attribute.of(&particle.momentum),
        })
    }
}
