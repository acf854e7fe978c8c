//! Four-momenta in GeV, and the distances between them.

use std::f64::consts::{PI, TAU};
use std::ops::{Add, Mul, Sub};

/// The rapidity given to a massless particle along the beam.
const BEAM_RAPIDITY: f64 = 1e5;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Momentum {
    pub px: f64,
    pub py: f64,
    pub pz: f64,
    pub energy: f64,
}

impl Momentum {
    pub fn from_pt_eta_phi_energy(pt: f64, eta: f64, phi: f64, energy: f64) -> Self {
        Self { px: pt * phi.cos(), py: pt * phi.sin(), pz: pt * eta.sinh(), energy }
    }

    pub fn from_pt_eta_phi_mass(pt: f64, eta: f64, phi: f64, mass: f64) -> Self {
        Self::from_pt_eta_phi_energy(pt, eta, phi, (pt * eta.cosh()).hypot(mass))
    }

    pub fn pt2(&self) -> f64 {
        self.px * self.px + self.py * self.py
    }

    pub fn pt(&self) -> f64 {
        self.pt2().sqrt()
    }

    /// Rounding can make a light particle space-like; that counts as massless.
    #[inline]
    fn mass2(&self) -> f64 {
        ((self.energy + self.pz) * (self.energy - self.pz) - self.pt2()).max(0.0)
    }

    /// By more than the rounding of a file with five digits.
    pub fn is_spacelike(&self) -> bool {
        self.energy * self.energy < (1.0 - 3e-4) * (self.pt2() + self.pz * self.pz)
    }

    pub fn mass(&self) -> f64 {
        self.mass2().sqrt()
    }

    /// √(m² + pT²)
    pub fn transverse_energy(&self) -> f64 {
        (self.mass2() + self.pt2()).sqrt()
    }

    /// With its three-momentum times `factor`, and the same mass.
    #[inline]
    pub fn stretched(&self, factor: f64) -> Self {
        let scaled = *self * factor;
        Self { energy: (self.mass2() + scaled.pt2() + scaled.pz * scaled.pz).sqrt(), ..scaled }
    }

    /// `frame` must have a mass.
    pub fn in_rest_frame_of(&self, frame: &Self) -> Self {
        let mass = frame.mass();
        let energy =
            (frame.energy * self.energy - frame.px * self.px - frame.py * self.py - frame.pz * self.pz)
                / mass;
        Self { energy, ..*self - *frame * ((self.energy + energy) / (frame.energy + mass)) }
    }

    #[inline]
    pub fn eta(&self) -> f64 {
        (((self.pt2() + self.pz * self.pz).sqrt() + self.pz.abs()) / self.pt()).ln().copysign(self.pz)
    }

    /// Written with the transverse mass, which does not cancel in the forward region.
    #[inline]
    pub fn rapidity(&self) -> f64 {
        let forward = self.energy.abs() + self.pz.abs();
        let size = 0.5 * (forward * forward / (self.pt2() + self.mass2())).ln();
        size.min(BEAM_RAPIDITY).copysign(self.pz)
    }

    /// In (−π, π].
    #[inline]
    pub fn phi(&self) -> f64 {
        let phi = self.py.atan2(self.px);
        if phi == -PI { PI } else { phi }
    }

    /// The distance in pseudorapidity and azimuth.
    #[inline]
    pub fn delta_r(&self, other: &Self) -> f64 {
        (self.eta() - other.eta()).hypot(delta_phi(self.phi(), other.phi()))
    }

    #[inline]
    pub fn direction(&self) -> Direction {
        Direction { rapidity: self.rapidity(), phi: self.phi() }
    }
}

/// In [0, π], for angles in [−π, π].
#[inline]
pub(crate) fn delta_phi(a: f64, b: f64) -> f64 {
    let difference = (a - b).abs();
    let around = TAU - difference;
    if around < difference { around } else { difference }
}

/// A point on the cylinder on which jet algorithms measure distances.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Direction {
    pub rapidity: f64,
    pub phi: f64,
}

impl Direction {
    #[inline]
    pub fn distance2(self, other: Self) -> f64 {
        let (dy, dphi) = (self.rapidity - other.rapidity, delta_phi(self.phi, other.phi));
        dy * dy + dphi * dphi
    }
}

impl Add for Momentum {
    type Output = Self;
    fn add(self, b: Self) -> Self {
        Self { px: self.px + b.px, py: self.py + b.py, pz: self.pz + b.pz, energy: self.energy + b.energy }
    }
}

impl Sub for Momentum {
    type Output = Self;
    fn sub(self, b: Self) -> Self {
        Self { px: self.px - b.px, py: self.py - b.py, pz: self.pz - b.pz, energy: self.energy - b.energy }
    }
}

impl Mul<f64> for Momentum {
    type Output = Self;
    fn mul(self, factor: f64) -> Self {
        Self {
            px: factor * self.px,
            py: factor * self.py,
            pz: factor * self.pz,
            energy: factor * self.energy,
        }
    }
}
