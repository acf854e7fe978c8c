//! Signs of the W, Z and Higgs bosons that decayed in the matrix element, and so are missing from the record.
//!
//! A pair at a boson's mass may be chance, so it gives no jet a label. Only a run with many such pairs is telling.

use super::pdg;
use super::record::{Particle, Record};

/// Of the W, Z and Higgs: the charge in thirds of e, the mass in GeV, and how far from it most decays lie.
const POLES: [(i32, f64, f64); 3] = [(3, 80.4, 5.0), (0, 91.2, 5.0), (0, 125.0, 1.5)];
/// No matrix element has more legs.
const MAX_FERMIONS: usize = 24;

#[derive(Clone, Copy, Default)]
pub(crate) struct UnwrittenBosons {
    pub to_quarks: bool,
    pub to_leptons: bool,
}

impl UnwrittenBosons {
    /// `candidates` must hold the record's quarks, leptons and resonances.
    pub fn find(record: &Record, candidates: &[&Particle]) -> Self {
        // Sherpa and Pythia 6 give the hard process the status 3, and Pythia 8 its outgoing particles 23.
        let is_lhe = record.particles.first().is_some_and(|first| first.status < 0);
        let is_hard = |status: i32| matches!(status, 3 | 23) || is_lhe && status == 1;
        let is_fermion = |id: i32| pdg::is_quark(id) || pdg::is_lepton(id);
        let fermions =
            candidates.iter().filter(|particle| is_hard(particle.status) && is_fermion(particle.id));
        let fermions = Vec::from_iter(fermions.take(MAX_FERMIONS));
        let comes_from_resonance = |fermion: &Particle| {
            let mut mothers = candidates.iter().filter(|mother| mother.decay == fermion.production);
            mothers.any(|mother| pdg::is_top_or_boson(mother.id) || pdg::is_new(mother.id))
        };
        let mut found = Self::default();
        for (index, a) in fermions.iter().enumerate() {
            for b in &fermions[..index] {
                if a.production == b.production && is_at_pole(a, b) && !comes_from_resonance(a) {
                    found.to_quarks |= pdg::is_quark(a.id);
                    found.to_leptons |= pdg::is_lepton(a.id);
                }
            }
        }
        found
    }
}

/// Whether they are a fermion and an antifermion with the flavours and the mass of a boson's decay.
fn is_at_pole(a: &Particle, b: &Particle) -> bool {
    // Incoming partons have the status 3 too, and fly along the beams.
    let is_outgoing = a.momentum.pt2() > 0.0 && b.momentum.pt2() > 0.0;
    if !is_outgoing || a.id.signum() == b.id.signum() || pdg::is_quark(a.id) != pdg::is_quark(b.id) {
        return false;
    }
    let charge: i32 = [a.id, b.id].into_iter().filter_map(pdg::charge_in_thirds).sum();
    let mass = (a.momentum + b.momentum).mass();
    (charge != 0 || a.id == -b.id)
        && POLES.iter().any(|&(thirds, pole, reach)| charge.abs() == thirds && (mass - pole).abs() < reach)
}
