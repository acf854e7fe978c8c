//! Truth flavour: the heavy hadrons and the hadronic top and boson decays near a jet.

use std::collections::{HashMap, HashSet};

use super::momentum::Momentum;
use super::pdg::{self, HIGGS, TOP, W, Z};
use super::record::{NO_VERTEX, Particle, Record};

const MIN_HADRON_PT: f64 = 5.0;
/// No real decay has more products or more copies of one boson, and a cyclic record must not hang.
const MAX_PRODUCTS: usize = 8;
const MAX_COPIES: usize = 200;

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
        let taus = record.hadronic_taus().filter(|tau| {
            tau.momentum.pt() > MIN_HADRON_PT && record.is_prompt(&record.particles[tau.index])
        });
        let carriers = heavy()
            .filter(|&(quark, p)| p.momentum.pt() > MIN_HADRON_PT && !produced.contains(&(quark, p.decay)))
            .map(|(quark, p)| (quark, p.momentum))
            .chain(taus.map(|tau| (pdg::TAU, tau.momentum)))
            .collect();

        let resonances = Vec::from_iter(
            record.particles.iter().filter(|p| matches!(p.id.unsigned_abs(), TOP | HIGGS | W | Z)),
        );
        let resonances = || resonances.iter().copied();
        let copies: Copies =
            resonances().filter(|p| p.production != NO_VERTEX).map(|p| ((p.id, p.production), p)).collect();
        let decays = resonances()
            .filter(|p| !copies.contains_key(&(p.id, p.decay)))
            .filter_map(|p| Some((p.id.unsigned_abs(), quarks(record, &copies, p)?)))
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

/// Tops and bosons by their id and production vertex.
type Copies<'a> = HashMap<(i32, u32), &'a Particle>;

/// The products of `mother` if all are quarks, following a top through its W.
fn quarks(record: &Record, copies: &Copies, mother: &Particle) -> Option<Vec<Momentum>> {
    let mut found = Vec::new();
    for daughter in record.daughters(mother) {
        if mother.id.unsigned_abs() == TOP && daughter.id.unsigned_abs() == W {
            let chain = std::iter::successors(Some(daughter), |w| copies.get(&(w.id, w.decay)).copied());
            found.extend(quarks(record, copies, chain.take(MAX_COPIES).last()?)?);
        } else if pdg::is_quark(daughter.id) {
            found.push(daughter.momentum);
        } else {
            return None;
        }
        if found.len() > MAX_PRODUCTS {
            return None;
        }
    }
    (found.len() >= 2).then_some(found)
}
