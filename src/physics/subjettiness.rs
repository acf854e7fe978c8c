//! N-subjettiness (Thaler and Van Tilburg, arXiv:1011.2268) with exclusive kt axes and β = 1.

use super::cluster::{Algorithm, Node, UNBOUNDED, cluster};
use super::momentum::Direction;

/// τ₁ to τ₄. τ_N is 0 for a jet of N constituents or fewer.
pub(super) fn subjettiness(constituents: &[Node], radius: f64) -> [f64; 4] {
    let tree = cluster(constituents.iter().copied(), Algorithm::Kt, UNBOUNDED);
    let particles: Vec<(f64, Direction)> =
        constituents.iter().map(|p| (p.momentum.pt(), p.direction)).collect();
    let norm = radius * particles.iter().map(|(pt, _)| pt).sum::<f64>();
    let mut taus = [0.0; 4];
    let mut subjets = tree.jets.clone();
    // Undoing the mergers from the last one gives the exclusive subjets for N = 1, 2, …
    for (tau, (last, node)) in taus.iter_mut().zip(tree.nodes.iter().enumerate().rev()) {
        let Some(parents) = node.parents else { break };
        let axes: Vec<Direction> = subjets.iter().map(|&subjet| tree.nodes[subjet].direction).collect();
        let nearest =
            |to: Direction| axes.iter().map(|axis| axis.distance2(to)).fold(f64::INFINITY, f64::min);
        *tau = particles.iter().map(|&(pt, direction)| pt * nearest(direction).sqrt()).sum::<f64>() / norm;
        subjets.retain(|&subjet| subjet != last);
        subjets.extend(parents);
    }
    taus
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::physics::momentum::Momentum;

    #[test]
    fn two_equal_prongs() {
        let jet = [-0.2, 0.2].map(|phi| Node::input(Momentum::from_pt_eta_phi_mass(100.0, 0.0, phi, 0.0)));
        let taus = subjettiness(&jet, 0.8);
        assert!((taus[0] - 0.25).abs() < 1e-12 && taus[1..] == [0.0; 3], "{taus:?}");
    }
}
