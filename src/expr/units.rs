//! The units that expressions know, and the one number that stands for a value's dimension.

use crate::base::units::energy_unit;

/// A dimension is the power of energy, plus this for each power of length. Products then add dimensions, as they do
/// powers, and no sensible power of energy is large enough to pass for a length.
pub(super) const LENGTH: i8 = 32;

#[derive(Clone, Copy, Debug)]
pub(super) struct Unit {
    /// In GeV or mm.
    pub size: f64,
    pub dimension: i8,
}

impl Unit {
    pub fn named(name: &str) -> Option<Self> {
        let size = match name {
            "um" => 1e-3,
            "mm" => 1.0,
            "cm" => 10.0,
            "m" => 1e3,
            _ => return energy_unit(name).map(|size| Self { size, dimension: 1 }),
        };
        Some(Self { size, dimension: LENGTH })
    }
}

/// Such as `GeV^2` or `mm`. Empty for a pure number.
pub(crate) fn unit_name(dimension: i8) -> String {
    let length = (f64::from(dimension) / f64::from(LENGTH)).round() as i32;
    let energy = i32::from(dimension) - length * i32::from(LENGTH);
    let mut factors = Vec::new();
    for (unit, power) in [("GeV", energy), ("mm", length)] {
        match power {
            0 => {}
            1 => factors.push(unit.to_owned()),
            _ => factors.push(format!("{unit}^{power}")),
        }
    }
    factors.join(" ")
}
