//! Truth flavour: the heavy hadrons and the hadronic top and boson decays near a jet.

use std::collections::HashSet;

use super::momentum::Momentum;
use super::pdg::{self, GLUON, HIGGS, PHOTON, TOP, W, Z};
use super::record::{MAX_GENERATIONS, NO_VERTEX, Particle, Record};

const MIN_HADRON_PT: f64 = 5.0;
/// No real decay has more quarks.
const MAX_PRODUCTS: usize = 8;

/// What jets of one event are matched to.
pub(crate) struct Truth {
    /// The heaviest quark and the momentum of each weakly decaying b and c hadron, and 15 and the visible
    /// momentum of each prompt hadronic tau.
    carriers: Vec<(u32, Momentum)>,
    /// The id of each top or boson that decays to quarks, and those quarks.
    decays: Vec<(u32, Vec<Momentum>)>,
}

impl Truth {
    pub fn new(record: &Record) -> Self {
        // Most particles are ruled out at a glance, and one pass keeps the others.
        let candidates = record.particles.iter().filter(|p| p.id.unsigned_abs() > 400);
        let flavoured = candidates.filter_map(|p| Some((pdg::heaviest_quark(p.id)?, p)));
        let heavy = Vec::from_iter(flavoured.filter(|&(quark, _)| quark >= 4));
        let heavy = || heavy.iter().copied();
        let produced: HashSet<_> = heavy()
            .filter(|(_, p)| p.production != NO_VERTEX)
            .map(|(quark, p)| (quark, p.production))
            .collect();
        let taus = record.visible_taus().filter(|tau| {
            tau.momentum.pt() > MIN_HADRON_PT && record.is_prompt(&record.particles[tau.index])
        });
        let carriers = heavy()
            .filter(|&(quark, p)| p.momentum.pt() > MIN_HADRON_PT && !produced.contains(&(quark, p.decay)))
            .map(|(quark, p)| (quark, p.momentum))
            .chain(taus.map(|tau| (pdg::TAU, tau.momentum)))
            .collect();

        let decays = record
            .particles
            .iter()
            .filter(|p| pdg::is_top_or_boson(p.id) && record.is_resonance(p))
            .filter_map(|p| Some((p.id.unsigned_abs(), quarks(record, p)?)))
            .collect();
        Self { carriers, decays }
    }

    pub fn carriers(&self, flavour: u32) -> impl Iterator<Item = &Momentum> {
        self.carriers.iter().filter(move |(own, _)| *own == flavour).map(|(_, momentum)| momentum)
    }

    /// The id of the first of top, Higgs, W and Z whose quarks all lie in the jet, or 0.
    pub fn label(&self, jet: &Momentum, radius: f64) -> u32 {
        let contained = |quarks: &[Momentum]| quarks.iter().all(|quark| quark.delta_r(jet) < radius);
        [TOP, HIGGS, W, Z]
            .into_iter()
            .find(|&wanted| self.decays.iter().any(|(id, quarks)| *id == wanted && contained(quarks)))
            .unwrap_or(0)
    }
}

/// The products of `mother` if all but radiation are quarks, following a top through its W.
fn quarks(record: &Record, mother: &Particle) -> Option<Vec<Momentum>> {
    let mut found = Vec::new();
    for daughter in record.daughters(mother).take(MAX_GENERATIONS) {
        if mother.id.unsigned_abs() == TOP && daughter.id.unsigned_abs() == W {
            let copies = std::iter::successors(Some(daughter), |w| record.next_copy(w));
            found.extend(quarks(record, copies.take(MAX_GENERATIONS).last()?)?);
        } else if pdg::is_quark(daughter.id) {
            found.push(daughter.momentum);
        } else if !matches!(daughter.id.unsigned_abs(), GLUON | PHOTON) {
            return None;
        }
        if found.len() > MAX_PRODUCTS {
            return None;
        }
    }
    (found.len() >= 2).then_some(found)
}
