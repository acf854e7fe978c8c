//! What cards and bundles can ask of an object.

use super::momentum::Momentum;

/// A new one goes last: those up to `Rapidity` are the columns of jet tables, which must not change.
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
    Px,
    Py,
    Pz,
    Flavour,
    D2,
    Id,
    Charge,
    Prompt,
    FromTau,
    Decay,
    DecayRadius,
    DecayZ,
    DecayTracks,
    DecayMass,
    Et,
    DecayPhi,
    DecayLength,
    ProductionRadius,
    ProductionZ,
    ProductionPhi,
    D0,
    Z0,
}

impl Attribute {
    /// Every attribute with its name in cards and tables, in the order of the variants.
    pub const ALL: [(Self, &str); 38] = [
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
        (Self::Px, "px"),
        (Self::Py, "py"),
        (Self::Pz, "pz"),
        (Self::Flavour, "flavour"),
        (Self::D2, "d2"),
        (Self::Id, "id"),
        (Self::Charge, "charge"),
        (Self::Prompt, "prompt"),
        (Self::FromTau, "from_tau"),
        (Self::Decay, "decay"),
        (Self::DecayRadius, "decay_radius"),
        (Self::DecayZ, "decay_z"),
        (Self::DecayTracks, "decay_tracks"),
        (Self::DecayMass, "decay_mass"),
        (Self::Et, "et"),
        (Self::DecayPhi, "decay_phi"),
        (Self::DecayLength, "decay_length"),
        (Self::ProductionRadius, "production_radius"),
        (Self::ProductionZ, "production_z"),
        (Self::ProductionPhi, "production_phi"),
        (Self::D0, "d0"),
        (Self::Z0, "z0"),
    ];

    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Self::ALL.into_iter().map(|(attribute, _)| attribute)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|attribute| attribute.name() == name)
    }

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// A column of an ordinary jet table. These hide a card's own names, and the others give way to them,
    /// so that a new attribute never changes what a card means.
    pub fn is_standard(self) -> bool {
        self <= Self::Rapidity
    }

    /// An encoder's output may not have its name. Later ones are free, so that no bundle becomes invalid.
    pub fn is_reserved(self) -> bool {
        self <= Self::Decay
    }

    pub fn is_energy(self) -> bool {
        matches!(
            self,
            Self::Pt
                | Self::Energy
                | Self::Mass
                | Self::SoftDropMass
                | Self::Px
                | Self::Py
                | Self::Pz
                | Self::DecayMass
                | Self::Et
        )
    }

    pub fn is_length(self) -> bool {
        matches!(self, Self::DecayRadius | Self::DecayZ | Self::DecayLength)
            || matches!(self, Self::ProductionRadius | Self::ProductionZ | Self::D0 | Self::Z0)
    }

    pub fn is_condition(self) -> bool {
        matches!(self, Self::Prompt | Self::FromTau)
    }

    /// The value, if the four-momentum alone gives it.
    #[inline]
    pub fn of(self, momentum: &Momentum) -> Option<f64> {
        Some(match self {
            Self::Pt => momentum.pt(),
            Self::Eta => momentum.eta(),
            Self::Phi => momentum.phi(),
            Self::Energy => momentum.energy,
            Self::Mass => momentum.mass(),
            Self::Rapidity => momentum.rapidity(),
            Self::Px => momentum.px,
            Self::Py => momentum.py,
            Self::Pz => momentum.pz,
            Self::Et => momentum.energy * momentum.pt() / momentum.pt().hypot(momentum.pz),
            _ => return None,
        })
    }

    #[inline]
    pub fn is_kinematic(self) -> bool {
        matches!(self, Self::Pt | Self::Eta | Self::Phi | Self::Energy | Self::Mass)
            || matches!(self, Self::Rapidity | Self::Px | Self::Py | Self::Pz | Self::Et)
    }

    pub fn is_of_jets(self) -> bool {
        !matches!(self, Self::Id | Self::Charge | Self::Prompt | Self::FromTau | Self::Decay)
            && !self.is_of_vertices()
    }

    pub fn is_of_vertices(self) -> bool {
        self.needs_vertices() || matches!(self, Self::DecayTracks | Self::DecayMass)
    }

    pub fn needs_vertices(self) -> bool {
        self.is_length() || matches!(self, Self::DecayPhi | Self::ProductionPhi)
    }

    pub fn is_of_particles(self) -> bool {
        self.is_kinematic() || !self.is_of_jets() || self == Self::ChargedConstituents
    }

    /// Whether the value is read from particles that have decayed.
    pub fn needs_decays(self) -> bool {
        matches!(
            self,
            Self::BHadrons
                | Self::CHadrons
                | Self::Label
                | Self::Flavour
                | Self::Prompt
                | Self::FromTau
                | Self::Decay
        )
    }

    /// Whether the value means nothing before the parton shower and hadronisation.
    pub fn needs_hadrons(self) -> bool {
        self.is_of_jets() && !self.is_kinematic() && self != Self::Label
            || matches!(self, Self::DecayTracks | Self::DecayMass)
    }
}

/// A number for each attribute.
#[derive(Clone, Debug)]
pub(crate) struct ByAttribute([f64; Attribute::ALL.len()]);

impl ByAttribute {
    pub fn new(value: impl Fn(Attribute) -> f64) -> Self {
        Self(Attribute::ALL.map(|(attribute, _)| value(attribute)))
    }
}

impl std::ops::Index<Attribute> for ByAttribute {
    type Output = f64;

    fn index(&self, attribute: Attribute) -> &f64 {
        &self.0[attribute as usize]
    }
}

impl std::ops::IndexMut<Attribute> for ByAttribute {
    fn index_mut(&mut self, attribute: Attribute) -> &mut f64 {
        &mut self.0[attribute as usize]
    }
}
