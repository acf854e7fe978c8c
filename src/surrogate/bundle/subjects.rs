//! What a bundle is for, if that is not clustered jets.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::physics::pdg::{ELECTRON, MUON, PHOTON, TAU};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Subjects {
    Electrons,
    Muons,
    /// Electrons and muons.
    Leptons,
    Photons,
    Taus,
    /// The decays of `resonances`, or groups of particles that a card makes.
    Vertices,
    /// Any other list, such as tracks or reclustered jets.
    Objects,
    Events,
}

impl Subjects {
    /// The unsigned ids of such particles, if they are particles of given kinds.
    pub fn ids(self) -> Option<&'static [u32]> {
        match self {
            Self::Electrons => Some(&[ELECTRON]),
            Self::Muons => Some(&[MUON]),
            Self::Leptons => Some(&[ELECTRON, MUON]),
            Self::Photons => Some(&[PHOTON]),
            Self::Taus => Some(&[TAU]),
            Self::Vertices | Self::Objects | Self::Events => None,
        }
    }
}

impl fmt::Display for Subjects {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
