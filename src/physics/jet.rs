//! The jets of an event, with attributes computed on first use.

use std::cell::OnceCell;

use super::attribute::Attribute;
use super::cluster::Node;
use super::jet_definition::{JetDefinition, Particles, Without};
use super::labels::Truth;
use super::momentum::Momentum;
use super::pdg::{self, ELECTRON, MUON};
use super::record::{Particle, Record};
use super::{energy_correlation, soft_drop, subjettiness};
use crate::base::error::Result;

/// A hadron or tau gives its flavour to the nearest jet within this distance, or within a smaller radius.
const FLAVOUR_CONE: f64 = 0.3;
/// A softer jet does not take a flavour away from another.
pub(crate) const MIN_RIVAL_PT: f64 = 10.0;

pub(crate) struct Jet {
    pub momentum: Momentum,
    /// Positions in the event's record.
    pub constituents: Vec<usize>,
    /// The constituents, as the inputs of a reclustering.
    inputs: OnceCell<Vec<Node>>,
    soft_drop_mass: OnceCell<f64>,
    taus: OnceCell<[f64; 4]>,
    d2: OnceCell<f64>,
    flavour: OnceCell<u32>,
}

/// The inclusive jets of an event, by falling pT.
pub(crate) struct Jets {
    pub definition: JetDefinition,
    pub jets: Vec<Jet>,
}

fn input(record: &Record, index: usize) -> Node {
    Node { momentum: record.particles[index].momentum, direction: record.direction(index), parents: None }
}

impl Jet {
    pub fn new(momentum: Momentum, constituents: Vec<usize>) -> Self {
        let (inputs, soft_drop_mass, taus, d2, flavour) = Default::default();
        Self { momentum, constituents, inputs, soft_drop_mass, taus, d2, flavour }
    }
}

impl Jets {
    /// Jets that are softer than `min_pt` may be left out.
    pub fn new(record: &Record, definition: JetDefinition, min_pt: f64) -> Result<Self> {
        let max_slope2 = definition.max_eta.map_or(f64::INFINITY, |eta| eta.sinh().powi(2));
        let is_left_out = |p: &Particle| match (definition.without, p.id.unsigned_abs()) {
            (Some(Without::Muons), MUON) => true,
            (Some(_), MUON) | (Some(Without::PromptLeptons), ELECTRON) => record.is_prompt(p),
            _ => false,
        };
        let is_clustered = |p: &Particle| {
            let is_wanted = || match definition.of {
                Particles::Visible => pdg::is_visible(p.id),
                Particles::Charged => pdg::is_charged(p.id),
                Particles::All => true,
            };
            p.status == 1
                && p.momentum.pz * p.momentum.pz < max_slope2 * p.momentum.pt2()
                && is_wanted()
                && !is_left_out(p)
        };
        let mut positions = Vec::with_capacity(record.particles.len());
        positions.extend((0..record.particles.len()).filter(|&index| is_clustered(&record.particles[index])));
        // Each merger adds a node.
        let mut inputs = Vec::with_capacity(2 * positions.len());
        inputs.extend(positions.iter().map(|&index| input(record, index)));
        let jets = definition.cluster(inputs, min_pt)?.into_iter().map(|(momentum, mut constituents)| {
            constituents.iter_mut().for_each(|member| *member = positions[*member]);
            Jet::new(momentum, constituents)
        });
        Ok(Self { definition, jets: jets.collect() })
    }

    /// 5, 4 or 15, the first that the jet has, or 0.
    fn flavour(&self, jet: &Jet, truth: &Truth) -> u32 {
        let rivals = || self.jets.iter().take_while(|rival| rival.momentum.pt() > MIN_RIVAL_PT);
        let is_own = |carrier: &Momentum| {
            let distance = carrier.delta_r(&jet.momentum);
            distance < FLAVOUR_CONE.min(self.definition.radius)
                && rivals().all(|rival| carrier.delta_r(&rival.momentum) >= distance)
        };
        [5, 4, pdg::TAU].into_iter().find(|&flavour| truth.carriers(flavour).any(is_own)).unwrap_or(0)
    }

    pub fn attribute<'a>(
        &self,
        index: usize,
        attribute: Attribute,
        record: &Record,
        truth: impl FnOnce() -> &'a Truth,
    ) -> Option<f64> {
        let jet = &self.jets[index];
        let radius = self.definition.radius_at(jet.momentum.pt());
        let members = || jet.constituents.iter().map(|&member| &record.particles[member]);
        let inputs = || {
            jet.inputs.get_or_init(|| jet.constituents.iter().map(|&member| input(record, member)).collect())
        };
        let tau = |n: usize| jet.taus.get_or_init(|| subjettiness::subjettiness(inputs(), radius))[n - 1];
        let near = |truth: &Truth, quark| {
            truth.carriers(quark).filter(|own| own.delta_r(&jet.momentum) < radius).count() as f64
        };
        Some(match attribute {
            Attribute::Constituents => jet.constituents.len() as f64,
            Attribute::ChargedConstituents => {
                members().filter(|member| pdg::is_charged(member.id)).count() as f64
            }
            Attribute::BHadrons => near(truth(), 5),
            Attribute::CHadrons => near(truth(), 4),
            Attribute::Label => truth().label(&jet.momentum, radius).into(),
            Attribute::Flavour => (*jet.flavour.get_or_init(|| self.flavour(jet, truth()))).into(),
            Attribute::SoftDropMass => *jet
                .soft_drop_mass
                .get_or_init(|| soft_drop::groom(inputs(), self.definition.soft_drop, radius).mass()),
            Attribute::Tau1 => tau(1),
            Attribute::Tau2 => tau(2),
            Attribute::Tau3 => tau(3),
            Attribute::Tau4 => tau(4),
            Attribute::D2 => *jet
                .d2
                .get_or_init(|| energy_correlation::d2(members().map(|member| member.momentum).collect())),
            kinematic => return kinematic.of(&jet.momentum),
        })
    }
}
