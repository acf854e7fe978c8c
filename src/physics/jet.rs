//! Jet definitions, and the jets of an event with attributes computed on first use.

use std::cell::OnceCell;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cluster::{Algorithm, Tree, cluster};
use super::labels::Truth;
use super::momentum::Momentum;
use super::record::Record;
use super::{pdg, soft_drop, subjettiness};
use crate::base::error::{Result, bail};
use crate::base::limits;

/// The final-state particles that are clustered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Particles {
    /// All but neutrinos and neutral new particles.
    #[default]
    Visible,
    Charged,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SoftDrop {
    pub z_cut: f64,
    pub beta: f64,
}

impl Default for SoftDrop {
    fn default() -> Self {
        Self { z_cut: 0.1, beta: 0.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct JetDefinition {
    pub algorithm: Algorithm,
    pub radius: f64,
    #[serde(default)]
    pub of: Particles,
    /// Only particles with a smaller |η| are clustered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_eta: Option<f64>,
    /// The grooming behind `sd_mass`.
    #[serde(default)]
    pub soft_drop: SoftDrop,
}

impl JetDefinition {
    pub fn check(&self) -> Result<()> {
        let SoftDrop { z_cut, beta } = self.soft_drop;
        if !(self.radius > 0.0 && self.radius <= 10.0) {
            bail!("the jet radius is {}", self.radius; "give one above 0 and up to 10, such as 0.8");
        }
        if self.max_eta.is_some_and(|eta| !(eta > 0.0 && eta.is_finite())) {
            bail!("max_eta must be positive and finite"; "leave it out to cluster particles at any η");
        }
        if !(0.0..=0.5).contains(&z_cut) || !beta.is_finite() {
            bail!("soft drop has z_cut = {z_cut} and beta = {beta}";
                "give a z_cut from 0 to 0.5 and a finite beta");
        }
        Ok(())
    }
}

impl fmt::Display for JetDefinition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let of = format!("{:?}", self.of).to_lowercase();
        write!(f, "{{algorithm: {}, radius: {}, of: {of}", self.algorithm.name(), self.radius)?;
        if let Some(eta) = self.max_eta {
            write!(f, ", max_eta: {eta}")?;
        }
        if self.soft_drop != SoftDrop::default() {
            write!(f, ", soft_drop: {{z_cut: {}, beta: {}}}", self.soft_drop.z_cut, self.soft_drop.beta)?;
        }
        write!(f, "}}")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Attribute {
    Constituents,
    ChargedConstituents,
    BHadrons,
    CHadrons,
    Label,
    Pt,
    Eta,
    Phi,
    Energy,
    Mass,
    SoftDropMass,
    Tau1,
    Tau2,
    Tau3,
    Tau4,
    Rapidity,
}

impl Attribute {
    /// Every attribute with its name in cards and tables, in the order of the variants.
    pub const ALL: [(Self, &str); 16] = [
        (Self::Constituents, "n_const"),
        (Self::ChargedConstituents, "n_charged"),
        (Self::BHadrons, "n_b"),
        (Self::CHadrons, "n_c"),
        (Self::Label, "label"),
        (Self::Pt, "pt"),
        (Self::Eta, "eta"),
        (Self::Phi, "phi"),
        (Self::Energy, "energy"),
        (Self::Mass, "mass"),
        (Self::SoftDropMass, "sd_mass"),
        (Self::Tau1, "tau1"),
        (Self::Tau2, "tau2"),
        (Self::Tau3, "tau3"),
        (Self::Tau4, "tau4"),
        (Self::Rapidity, "rapidity"),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|(_, known)| *known == name).map(|&(attribute, _)| attribute)
    }

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn is_energy(self) -> bool {
        matches!(self, Self::Pt | Self::Energy | Self::Mass | Self::SoftDropMass)
    }

    /// The value, if the four-momentum alone gives it.
    pub fn of(self, momentum: &Momentum) -> Option<f64> {
        Some(match self {
            Self::Pt => momentum.pt(),
            Self::Eta => momentum.eta(),
            Self::Phi => momentum.phi(),
            Self::Energy => momentum.energy,
            Self::Mass => momentum.mass(),
            Self::Rapidity => momentum.rapidity(),
            _ => return None,
        })
    }

    pub fn is_kinematic(self) -> bool {
        self.of(&Momentum::default()).is_some()
    }

    /// Whether the value means nothing before the parton shower and hadronisation.
    pub fn needs_hadrons(self) -> bool {
        !self.is_kinematic() && self != Self::Label
    }
}

struct Jet {
    node: usize,
    soft_drop_mass: OnceCell<f64>,
    taus: OnceCell<[f64; 4]>,
}

/// All inclusive jets of an event, by falling pT.
pub(crate) struct Jets {
    definition: JetDefinition,
    tree: Tree,
    /// The PDG id of each clustered particle.
    ids: Vec<i32>,
    jets: Vec<Jet>,
}

impl Jets {
    pub fn new(record: &Record, definition: JetDefinition) -> Result<Self> {
        let max_slope2 = definition.max_eta.map_or(f64::INFINITY, |eta| eta.sinh().powi(2));
        let (momenta, ids): (Vec<Momentum>, Vec<i32>) = record
            .final_state()
            .filter(|p| p.momentum.pz * p.momentum.pz < max_slope2 * p.momentum.pt2())
            .filter(|p| match definition.of {
                Particles::Visible => pdg::is_visible(p.id),
                Particles::Charged => pdg::is_charged(p.id),
                Particles::All => true,
            })
            .map(|p| (p.momentum, p.id))
            .unzip();
        if momenta.len() > limits::CLUSTERED_PARTICLES {
            bail!("{} particles to cluster, past the limit of {}", momenta.len(), limits::CLUSTERED_PARTICLES;
                "remove pile-up from the events");
        }
        let mut tree = cluster(&momenta, definition.algorithm, definition.radius);
        tree.jets.sort_by(|&a, &b| tree.nodes[b].momentum.pt2().total_cmp(&tree.nodes[a].momentum.pt2()));
        let jet = |&node| Jet { node, soft_drop_mass: OnceCell::new(), taus: OnceCell::new() };
        Ok(Self { definition, jets: tree.jets.iter().map(jet).collect(), tree, ids })
    }

    pub fn count(&self) -> usize {
        self.jets.len()
    }

    pub fn momentum(&self, jet: usize) -> Momentum {
        self.tree.nodes[self.jets[jet].node].momentum
    }

    pub fn attribute<'a>(
        &self,
        index: usize,
        attribute: Attribute,
        truth: impl FnOnce() -> &'a Truth,
    ) -> f64 {
        let (jet, momentum, radius) = (&self.jets[index], self.momentum(index), self.definition.radius);
        let members = || self.tree.constituents(jet.node);
        let momenta = || members().iter().map(|&member| self.tree.nodes[member].momentum).collect::<Vec<_>>();
        let tau = |n: usize| jet.taus.get_or_init(|| subjettiness::subjettiness(&momenta(), radius))[n - 1];
        match attribute {
            Attribute::Constituents => members().len() as f64,
            Attribute::ChargedConstituents => {
                members().iter().filter(|&&member| pdg::is_charged(self.ids[member])).count() as f64
            }
            Attribute::BHadrons => truth().hadrons_near(5, &momentum, radius) as f64,
            Attribute::CHadrons => truth().hadrons_near(4, &momentum, radius) as f64,
            Attribute::Label => f64::from(truth().label(&momentum, radius)),
            Attribute::SoftDropMass => *jet
                .soft_drop_mass
                .get_or_init(|| soft_drop::groom(&momenta(), self.definition.soft_drop, radius).mass()),
            Attribute::Tau1 => tau(1),
            Attribute::Tau2 => tau(2),
            Attribute::Tau3 => tau(3),
            Attribute::Tau4 => tau(4),
            kinematic => kinematic.of(&momentum).unwrap_or(f64::NAN),
        }
    }
}
