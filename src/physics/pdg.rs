//! What a PDG Monte Carlo id says about a particle.

use std::sync::LazyLock;

pub(crate) const PROTON: i32 = 2212;
pub(crate) const BOTTOM: u32 = 5;
pub(crate) const TOP: u32 = 6;
pub(crate) const Z: u32 = 23;
pub(crate) const W: u32 = 24;
pub(crate) const HIGGS: u32 = 25;
pub(crate) const GLUON: u32 = 21;
pub(crate) const PHOTON: u32 = 22;
pub(crate) const ELECTRON: u32 = 11;
pub(crate) const MUON: u32 = 13;
pub(crate) const TAU: u32 = 15;

/// The quark digits of a Standard Model hadron; the first is 0 for a meson.
fn valence(id: i32) -> Option<[u32; 3]> {
    let id = id.unsigned_abs();
    if id < 100 {
        return None;
    }
    let quarks = [id / 1000 % 10, id / 100 % 10, id / 10 % 10];
    // Ids of the form 90xxxxx are mesons outside the quark model; other prefixes are new physics.
    let standard = id < 1_000_000 || id / 100_000 == 90;
    let has_spin = !id.is_multiple_of(10) || id == 130 || id == 310;
    (standard && has_spin && quarks[1] > 0 && quarks[2] > 0 && quarks.iter().all(|&q| q <= 5))
        .then_some(quarks)
}

/// The heaviest valence quark of a hadron; `None` for anything else.
#[inline]
pub(crate) fn heaviest_quark(id: i32) -> Option<u32> {
    Nature::of(id).heaviest_quark.map(u32::from)
}

pub(crate) fn is_quark(id: i32) -> bool {
    (1..=TOP).contains(&id.unsigned_abs())
}

pub(crate) fn is_parton(id: i32) -> bool {
    is_quark(id) || id.unsigned_abs() == GLUON
}

pub(crate) fn is_lepton(id: i32) -> bool {
    (11..=16).contains(&id.unsigned_abs())
}

pub(crate) fn is_top_or_boson(id: i32) -> bool {
    matches!(id.unsigned_abs(), TOP | Z | W | HIGGS)
}

/// A meson of u, d and s quarks, but for the K_S and K_L. Readers ask this of every particle, so it has no branches.
#[inline(always)]
pub(crate) fn is_light_meson(id: i32) -> bool {
    let code = id.unsigned_abs();
    (100..400).contains(&code) & (1..=3).contains(&(code / 10 % 10)) & (code % 2 == 1)
}

fn is_nucleus(id: i32) -> bool {
    id.unsigned_abs() / 100_000_000 == 10
}

/// The last seven digits of an id.
fn digits(code: u32) -> [u32; 7] {
    [1_000_000, 100_000, 10_000, 1000, 100, 10, 1].map(|place| code / place % 10)
}

/// What generators write on the way from partons to hadrons.
fn is_generator_state(code: u32) -> bool {
    if code >= 10_000_000 {
        return false;
    }
    match digits(code) {
        // Strings, clusters and beam remnants; the reggeon, pomeron and odderon.
        _ if matches!(code, 0 | 81..=100 | 110 | 990 | 9990) => true,
        // Diquarks.
        [0, 0, 0, 1..=5, 1..=5, 0, 1 | 3] => true,
        // Diffractive states, and the mass eigenstates of neutral B mesons.
        [0, 0, 0, 0..=5, 1..=5, 1..=5, 0] | [9, 9, 0, 0..=5, 0..=5, 1..=5, 0] => true,
        // Colour-octet quarkonia, in Pythia's two numberings.
        [9, 9, 4 | 5, 0..=2, 0..=2, _, _] | [9, 9, 0 | 1, 0, 4, 4, _] | [9, 9, 0 | 1, 0, 5, 5, _] => true,
        _ => false,
    }
}

/// What is asked of every particle of every event.
#[derive(Clone, Copy)]
struct Nature {
    is_new: bool,
    is_charged: bool,
    is_visible: bool,
    heaviest_quark: Option<u8>,
}

impl Nature {
    fn work_out(id: i32) -> Self {
        Self {
            is_new: is_left_over(id),
            is_charged: charge_in_thirds(id).is_some_and(|charge| charge != 0),
            is_visible: leaves_energy(id),
            heaviest_quark: valence(id).and_then(|quarks| quarks.into_iter().max()).map(|quark| quark as u8),
        }
    }

    /// The common ids are looked up, since their rules branch in ways that no CPU can foresee.
    #[inline]
    fn of(id: i32) -> Self {
        static COMMON: LazyLock<Vec<Nature>> = LazyLock::new(|| (0..6000).map(Nature::work_out).collect());
        COMMON.get(id.unsigned_abs() as usize).copied().unwrap_or_else(|| Self::work_out(id))
    }
}

#[inline]
pub(crate) fn is_new(id: i32) -> bool {
    Nature::of(id).is_new
}

/// Models number their particles as they like, so new is whatever the Standard Model and generators leave over.
fn is_left_over(id: i32) -> bool {
    let code = id.unsigned_abs();
    if is_light_meson(id) | is_quark(id) | is_lepton(id) | (GLUON..=HIGGS).contains(&code) {
        return false;
    }
    valence(id).is_none() && !is_nucleus(id) && !is_generator_state(code)
}

/// Whether every model that uses this id means a particle of the same charge.
pub(crate) fn has_fixed_charge(id: i32) -> bool {
    !is_new(id) || matches!(id.unsigned_abs(), 32..=37 | 1_000_000..1_100_000 | 2_000_000..2_000_100)
}

fn quark_charge(quark: u32) -> i32 {
    if quark.is_multiple_of(2) { 2 } else { -1 }
}

/// A meson with a positive id has its heavier quark if that is up-type, and otherwise its antiquark.
fn meson_charge(heavier: u32, lighter: u32) -> i32 {
    (quark_charge(heavier) - quark_charge(lighter)).abs()
}

fn elementary_charge(code: u32) -> Option<i32> {
    match code {
        1..=8 => Some(quark_charge(code)),
        11 | 13 | 15 | 17 => Some(-3),
        24 | 34 | 37 => Some(3),
        42 => Some(-1),
        12 | 14 | 16 | 18 | 21..=23 | 25 | 32 | 33 | 35 | 36 | 39 | 45 | 46 | 51..=55 => Some(0),
        _ => None,
    }
}

/// `None` for anything but a hadron of a squark or a gluino.
fn r_hadron_charge(code: u32) -> Option<i32> {
    if !(1_000_100..1_100_000).contains(&code) {
        return None;
    }
    match digits(code) {
        [_, _, 0, 0, 9, 9, _] => Some(0),
        [_, _, 0, 0, squark, antiquark, _] => Some(quark_charge(squark) - quark_charge(antiquark)),
        [_, _, 0, 9, a @ 1..=9, b, _] => Some(meson_charge(a, b)),
        [_, _, 0 | 9, a @ 1..=6, b, c, _] => Some([a, b, c].map(quark_charge).iter().sum()),
        _ => None,
    }
}

/// In thirds of e. `None` if neither the PDG's numbering scheme nor Pythia's use of it says.
pub(crate) fn charge_in_thirds(id: i32) -> Option<i32> {
    let charge = match (valence(id), id.unsigned_abs()) {
        (Some([0, a, b]), _) => meson_charge(a, b),
        (Some(quarks), _) => quarks.map(quark_charge).iter().sum(),
        (None, code @ ..100) => elementary_charge(code)?,
        (None, code) if is_nucleus(id) => 3 * (code / 10_000 % 1000) as i32,
        // Superpartners, excited fermions, and partners in a hidden valley or in extra dimensions.
        (None, code) if matches!(code / 100, 10_000 | 20_000 | 40_000 | 49_000 | 51_000 | 61_000) => {
            elementary_charge(code % 100)?
        }
        // The right-handed W, and doubly charged Higgs bosons.
        (None, 9_900_024) => 3,
        (None, 9_900_041 | 9_900_042) => 6,
        // Hidden-valley hadrons, the graviton, and the right-handed neutrinos and Z.
        (None, 4_900_100..4_910_000 | 5_000_039 | 9_900_012 | 9_900_014 | 9_900_016 | 9_900_023) => 0,
        (None, code) => r_hadron_charge(code)?,
    };
    Some(charge * id.signum())
}

#[inline]
pub(crate) fn is_charged(id: i32) -> bool {
    Nature::of(id).is_charged
}

#[inline]
pub(crate) fn is_visible(id: i32) -> bool {
    Nature::of(id).is_visible
}

/// Whether a stable particle leaves energy in a detector. Neutrinos, neutral new particles and R-hadrons do not.
/// The Z and Higgs bosons are stable only in files that leave their decays to a later step.
fn leaves_energy(id: i32) -> bool {
    matches!(id.unsigned_abs(), PHOTON | GLUON | Z | HIGGS)
        || valence(id).is_some()
        || charge_in_thirds(id).is_some_and(|charge| charge != 0)
            && r_hadron_charge(id.unsigned_abs()).is_none()
        || is_nucleus(id)
}

/// Whether a particle is known to be stable and to escape unseen. The heavier neutralinos are not among these,
/// since they are mostly stable because their decays were forgotten.
pub(crate) fn is_known_invisible(code: u32) -> bool {
    let is_neutrino = matches!(code, 12 | 14 | 16 | 18);
    let is_sneutrino = matches!(code, 1_000_012 | 1_000_014 | 1_000_016 | 2_000_012 | 2_000_014 | 2_000_016);
    let is_graviton = matches!(code, 39 | 1_000_039 | 5_000_039);
    // The PDG's own ids for it, the lightest neutralino, and the lightest Kaluza-Klein photon.
    let is_dark_matter = matches!(code, 51..=53 | 1_000_022 | 5_100_022);
    is_neutrino || is_sneutrino || is_graviton || is_dark_matter
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn charges_follow_the_particle_listings() {
        for id in
            [11, -13, 211, -321, 411, 431, 521, 541, 2212, 3112, 3222, 3312, 3334, 4122, 1000024, 1000020040]
        {
            assert!(is_charged(id), "{id}");
        }
        for id in [12, 22, 111, 130, 310, 421, 443, 511, 531, 2112, 3122, 3322, 5122, 1000022, 9000006, 52] {
            assert!(!is_charged(id), "{id}");
        }
    }

    #[test]
    fn charges_have_their_signs() {
        let ids = [11, -13, 211, -321, 411, 521, 541, 3112, -2212, 2224, 1000024, 1000015, 2, 1000020040];
        assert_eq!(ids.map(charge_in_thirds), [-3, 3, 3, -3, 3, 3, 3, -3, -3, 6, 3, -3, 2, 6].map(Some));
    }

    #[test]
    fn new_neutral_particles_are_invisible() {
        assert!(
            [14, 1000022, 1000039, 52, 9000006, 4900111, 5000521, 9900012].iter().all(|&id| !is_visible(id))
        );
        assert!([22, 130, 2112, 21, 9010221].iter().all(|&id| is_visible(id)));
    }

    #[test]
    fn diquarks_are_not_hadrons() {
        assert_eq!(
            [5122, 541, 443, 5101, 5, 130].map(heaviest_quark),
            [Some(5), Some(5), Some(4), None, None, Some(3)]
        );
    }
}
