//! What a PDG Monte Carlo id says about a particle.

pub(crate) const PROTON: i32 = 2212;
pub(crate) const TOP: u32 = 6;
pub(crate) const Z: u32 = 23;
pub(crate) const W: u32 = 24;
pub(crate) const HIGGS: u32 = 25;
const GLUON: u32 = 21;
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
pub(crate) fn heaviest_quark(id: i32) -> Option<u32> {
    valence(id)?.into_iter().max()
}

pub(crate) fn is_quark(id: i32) -> bool {
    (1..=TOP).contains(&id.unsigned_abs())
}

pub(crate) fn is_parton(id: i32) -> bool {
    is_quark(id) || id.unsigned_abs() == GLUON
}

pub(crate) fn is_neutrino(id: i32) -> bool {
    matches!(id.unsigned_abs(), 12 | 14 | 16)
}

fn is_nucleus(id: i32) -> bool {
    id.unsigned_abs() / 100_000_000 == 10
}

pub(crate) fn charge_in_thirds(id: i32) -> i32 {
    let quark = |quark: u32| if quark.is_multiple_of(2) { 2_i32 } else { -1 };
    let elementary = |id: u32| match id {
        1..=8 => quark(id),
        11 | 13 | 15 | 17 => -3,
        24 | 34 | 37 => 3,
        _ => 0,
    };
    let charge = match (valence(id), id.unsigned_abs()) {
        // A meson with a positive id has its heavier quark if that is up-type, and otherwise its antiquark.
        (Some([0, a, b]), _) => (quark(a) - quark(b)).abs(),
        (Some(quarks), _) => quarks.map(quark).iter().sum(),
        (None, code) if is_nucleus(id) => 3 * (code / 10_000 % 1000) as i32,
        (None, code @ (1_000_000..1_000_100 | 2_000_000..2_000_100)) => elementary(code % 100),
        (None, code) => elementary(code),
    };
    charge * id.signum()
}

pub(crate) fn is_charged(id: i32) -> bool {
    charge_in_thirds(id) != 0
}

/// A top quark, a heavy boson or a new particle. Generators keep 81 to 100 for their own use.
pub(crate) fn is_resonance(id: i32) -> bool {
    let code = id.unsigned_abs();
    let is_octet_onium = code / 100_000 == 99 && code % 100_000 > 100;
    matches!(code, TOP..=8 | 17 | 18 | Z..=80)
        || code >= 1_000_000 && valence(id).is_none() && !is_nucleus(id) && !is_octet_onium
}

/// Whether a stable particle leaves energy in a detector. Neutrinos and neutral new particles do not.
/// The Z and Higgs bosons are stable only in files that leave their decays to a later step.
pub(crate) fn is_visible(id: i32) -> bool {
    matches!(id.unsigned_abs(), PHOTON | GLUON | Z | HIGGS)
        || valence(id).is_some()
        || is_charged(id)
        || is_nucleus(id)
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
        assert_eq!(ids.map(charge_in_thirds), [-3, 3, 3, -3, 3, 3, 3, -3, -3, 6, 3, -3, 2, 6]);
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
