//! Which hadrons count as stable. Generators differ in this, so a jet is brought to the convention of its reader.

use serde::{Deserialize, Serialize};

use super::attribute::Attribute;
use super::jet::Jet;
use super::pdg;
use super::production::Point;
use super::record::{MAX_GENERATIONS, Record};
use crate::base::error::{Error, Result, bail, error};

const K_SHORT: u32 = 310;
const K_LONG: u32 = 130;
/// π±, K±, K0L, p and n, which no generator decays unless it is told to.
const ALWAYS_STABLE: [u32; 5] = [211, 321, K_LONG, 2212, 2112];
/// K0S, Λ, Σ−, Σ+, Ξ−, Ξ0 and Ω−: the others with cτ above 10 mm.
const LONG_LIVED: [u32; 7] = [K_SHORT, 3122, 3112, 3222, 3312, 3322, 3334];
/// K0S and K0L are equally common, so this many K0L come without a K0S less than once in a million events.
const MANY_K_LONGS: usize = 20;

/// The PDG ids of the long-lived strange hadrons that count as stable, among 310, 3122, 3112, 3222, 3312, 3322 and 3334.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(transparent)]
pub(crate) struct StableHadrons(Vec<u32>);

/// One particle of a jet. Energies are in GeV.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct JetParticle {
    pub id: i32,
    pub pt: f64,
    pub eta: f64,
    pub phi: f64,
    pub energy: f64,
    /// Where it was produced, from the collision.
    pub point: Point,
}

/// The particles of a jet, as near to a convention as they can be brought.
pub(crate) struct Constituents {
    /// In the event's record.
    positions: Vec<usize>,
    /// Why they are not at the convention.
    pub obstacle: Option<Error>,
}

impl StableHadrons {
    pub fn check(&self) -> Result<()> {
        if let Some(id) = self.0.iter().find(|id| !LONG_LIVED.contains(id)) {
            bail!("`stable` has the PDG id {id}";
                "choose from {LONG_LIVED:?}; pions, kaons and nucleons are always stable, and other hadrons never");
        }
        Ok(())
    }

    /// The same for every order in which they are written.
    pub fn label(&self) -> String {
        format!("{:?}", Vec::from_iter(LONG_LIVED.into_iter().filter(|id| self.0.contains(id))))
    }

    /// Fails for a particle that should have decayed.
    pub fn admit(&self, id: i32) -> Result<()> {
        let code = id.unsigned_abs();
        let decays = pdg::heaviest_quark(id).is_some() || code == pdg::TAU || pdg::is_top_or_boson(id);
        if pdg::is_parton(id) {
            bail!("a jet holds a quark or gluon"; "shower and hadronise the events");
        }
        if decays && !ALWAYS_STABLE.contains(&code) && !self.0.contains(&code) {
            bail!("a jet holds a stable particle with the PDG id {id}, which must have decayed";
                "let the generator decay it, since tagcast can undo a decay and cannot make one");
        }
        Ok(())
    }

    /// The particle itself, or the earliest of its ancestors that counts as stable.
    fn origin(&self, record: &Record, index: usize) -> Result<usize> {
        let ancestors =
            std::iter::successors(record.first_mother(index), |&mother| record.first_mother(mother));
        let mut origin = index;
        for position in ancestors.take(MAX_GENERATIONS) {
            let ancestor = &record.particles[position];
            let code = ancestor.id.unsigned_abs();
            if pdg::heaviest_quark(ancestor.id).is_none() {
                break;
            } else if self.0.contains(&code) {
                origin = position;
            } else if ALWAYS_STABLE[..3].contains(&code)
                && ancestor.status == 2
                && record.is_last_copy(ancestor)
            {
                bail!("a jet holds what a particle with the PDG id {code} decayed to, and that must be stable";
                    "keep charged pions and kaons, and K0L, stable in the generator");
            }
        }
        Ok(origin)
    }

    fn lacks_decays(&self, record: &Record) -> bool {
        let count =
            |code: u32| record.particles.iter().filter(|particle| particle.id.unsigned_abs() == code).count();
        self.0.contains(&K_SHORT) && count(K_SHORT) == 0 && count(K_LONG) >= MANY_K_LONGS
    }

    /// Each stable hadron that the generator decayed takes the place of its products, if it points into the jet.
    pub fn constituents(&self, record: &Record, jet: &Jet, radius: f64) -> Constituents {
        let (mut positions, mut obstacle) = (Vec::with_capacity(jet.constituents.len()), None);
        for &index in &jet.constituents {
            let origin = self.origin(record, index).map_err(|error| obstacle = Some(error)).unwrap_or(index);
            if origin == index || record.particles[origin].momentum.delta_r(&jet.momentum) < radius {
                positions.push(origin);
            }
        }
        positions.sort_unstable();
        positions.dedup();
        obstacle =
            positions.iter().find_map(|&index| self.admit(record.particles[index].id).err()).or(obstacle);
        if self.lacks_decays(record) {
            obstacle = Some(
                error!("the K0S have decayed and are not in the record, so they cannot be put together again";
                "keep the decayed hadrons in the file, or generate the events with K0S and Λ stable"),
            );
        }
        Constituents { positions, obstacle }
    }
}

impl Constituents {
    /// The value, if it is one that depends on the convention.
    pub fn attribute(&self, record: &Record, attribute: Attribute) -> Option<f64> {
        let is_charged = |&&index: &&usize| pdg::is_charged(record.particles[index].id);
        match attribute {
            Attribute::Constituents => Some(self.positions.len() as f64),
            Attribute::ChargedConstituents => Some(self.positions.iter().filter(is_charged).count() as f64),
            _ => None,
        }
    }

    /// By falling pT.
    pub fn list(&self, record: &Record, needs_vertices: bool) -> Result<Vec<JetParticle>> {
        if needs_vertices && record.points.is_none() {
            bail!("the event has no vertex positions, and the displaced tracks cannot be found without them";
                "give HepMC events that keep the position of each decay, as Pythia, Herwig and Sherpa write them, or use a bundle that reads none");
        }
        if let Some(obstacle) = &self.obstacle {
            return Err(obstacle.clone());
        }
        let mut list = Vec::with_capacity(self.positions.len());
        for &index in &self.positions {
            let (id, momentum) = (record.particles[index].id, record.particles[index].momentum);
            let point = record.points.as_ref().map_or([0.0; 3], |points| points[index]);
            let (pt, eta, phi) = (momentum.pt(), momentum.eta(), momentum.phi());
            list.push(JetParticle { id, pt, eta, phi, energy: momentum.energy, point });
        }
        list.sort_by(|a, b| b.pt.total_cmp(&a.pt));
        Ok(list)
    }
}
