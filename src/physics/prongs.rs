//! The prongs of a jet: its exclusive kt subjets, whose directions are also the axes of N-subjettiness.

use super::cluster::{Algorithm, Node, Tree, UNBOUNDED, cluster};
use super::momentum::Momentum;

/// What a particle can ask of the prong that holds it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum OfProng {
    Share,
    Mass,
    /// From the particle, in rapidity and φ.
    Distance,
    /// The mass of all other prongs together. For the b of a top, it is that of the W.
    RestMass,
}

impl OfProng {
    pub const ALL: [(Self, &str); 4] = [
        (Self::Share, "share"),
        (Self::Mass, "mass"),
        (Self::Distance, "distance"),
        (Self::RestMass, "rest_mass"),
    ];
}

pub(crate) struct Prongs {
    tree: Tree,
    /// For each node, the one that it was merged into.
    merged_into: Vec<usize>,
}

impl Prongs {
    pub fn of(particles: impl IntoIterator<Item = Momentum>) -> Self {
        let tree = cluster(particles.into_iter().map(Node::input), Algorithm::Kt, UNBOUNDED);
        let mut merged_into = vec![usize::MAX; tree.nodes.len()];
        for (position, node) in tree.nodes.iter().enumerate() {
            node.parents.into_iter().flatten().for_each(|parent| merged_into[parent] = position);
        }
        Self { tree, merged_into }
    }

    /// With the jet split into `count` prongs. If it has fewer particles, each is a prong.
    pub fn value(&self, particle: usize, count: usize, wanted: OfProng) -> f64 {
        let nodes = &self.tree.nodes;
        // The split undoes the last `count` − 1 mergers.
        let (first_undone, mut own) = ((nodes.len() + 1).saturating_sub(count), particle);
        while self.merged_into[own] < first_undone {
            own = self.merged_into[own];
        }
        let (prong, jet) = (&nodes[own], nodes[nodes.len() - 1].momentum);
        match wanted {
            OfProng::Share => prong.momentum.pt() / jet.pt(),
            OfProng::Mass => prong.momentum.mass(),
            OfProng::Distance => prong.direction.distance2(nodes[particle].direction).sqrt(),
            OfProng::RestMass => (jet - prong.momentum).mass(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_soft_particle_joins_the_nearest_of_three_hard_ones() {
        let particles = [(300.0, 0.0), (200.0, 0.3), (100.0, -0.4), (1.0, 0.01)];
        let prongs = Prongs::of(particles.map(|(pt, phi)| Momentum::from_pt_eta_phi_mass(pt, 0.0, phi, 0.0)));
        let pair_mass = |a: f64, b: f64, angle: f64| (2.0 * a * b * (1.0 - angle.cos())).sqrt();
        for (particle, count, wanted, expected) in [
            (3, 3, OfProng::RestMass, pair_mass(200.0, 100.0, 0.7)),
            (0, 3, OfProng::Mass, pair_mass(300.0, 1.0, 0.01)),
            (3, 3, OfProng::Distance, 0.01 * 300.0 / 301.0),
            (3, 4, OfProng::Distance, 0.0),
            (2, 9, OfProng::Mass, 0.0),
            (2, 1, OfProng::Share, 1.0),
        ] {
            let found = prongs.value(particle, count, wanted);
            assert!((found - expected).abs() < 1e-5, "{wanted:?} of {particle} among {count}: {found}");
        }
    }
}
