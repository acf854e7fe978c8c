//! Taus that decay to hadrons, and their prongs.

use super::pdg::{self, ELECTRON, MUON, PHOTON, TAU, W};
use super::record::{Particle, Record};

/// Prongs are counted before these decay or convert, as in the particle listings: the photon, pions and kaons.
const DIRECT_PRODUCTS: [u32; 7] = [PHOTON, 111, 211, 130, 310, 311, 321];

impl Record {
    /// The position of each, and those of its visible products. An undecayed tau is its own product.
    pub(super) fn hadronic_taus(&self) -> impl Iterator<Item = (usize, Vec<usize>)> {
        let taus = self.particles.iter().enumerate().filter(|(index, tau)| {
            tau.id.unsigned_abs() == TAU && self.is_last_copy(tau) && !self.decays_to_lepton(*index)
        });
        taus.map(|(index, _)| {
            let mut products = self.descendants(index, |particle| particle.status == 1);
            products.retain(|&product| pdg::is_visible(self.particles[product].id));
            (index, products)
        })
    }

    /// Any decay may radiate a pair of leptons, so a leptonic one has an odd number.
    fn decays_to_lepton(&self, tau: usize) -> bool {
        let products = self.descendants(tau, |particle| !matches!(particle.id.unsigned_abs(), TAU | W));
        let is_lepton = |index: &usize| matches!(self.particles[*index].id.unsigned_abs(), ELECTRON | MUON);
        products.into_iter().filter(is_lepton).count() % 2 == 1
    }

    /// Electrons are no prongs: among a hadronic tau's products, they come from a virtual photon.
    pub(super) fn prongs(&self, tau: usize) -> usize {
        let is_end = |particle: &Particle| {
            particle.status == 1 || DIRECT_PRODUCTS.contains(&particle.id.unsigned_abs())
        };
        let ids = self.descendants(tau, is_end).into_iter().map(|product| self.particles[product].id);
        ids.filter(|&id| pdg::is_charged(id) && id.unsigned_abs() != ELECTRON).count()
    }
}
