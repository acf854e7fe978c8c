//! Soft-drop grooming (Larkoski, Marzani, Soyez and Thaler, arXiv:1402.2657).

use super::cluster::{Algorithm, Node, UNBOUNDED, cluster};
use super::jet_definition::SoftDrop;
use super::momentum::Momentum;

/// Follows the harder branch of the Cambridge/Aachen tree to the first splitting that is hard enough.
pub(super) fn groom(constituents: &[Node], settings: SoftDrop, radius: f64) -> Momentum {
    let tree = cluster(constituents.iter().copied(), Algorithm::Cambridge, UNBOUNDED);
    let Some(mut node) = tree.nodes.last() else { return Momentum::default() };
    while let Some(parents) = node.parents {
        let [a, b] = parents.map(|parent| &tree.nodes[parent]);
        let (pt_a, pt_b) = (a.momentum.pt(), b.momentum.pt());
        let angle = a.direction.distance2(b.direction).sqrt() / radius;
        if pt_a.min(pt_b) > settings.z_cut * angle.powf(settings.beta) * (pt_a + pt_b) {
            break;
        }
        node = if pt_a >= pt_b { a } else { b };
    }
    node.momentum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drops_the_soft_wide_particle_only() {
        let particle = |pt, eta| Node::input(Momentum::from_pt_eta_phi_mass(pt, eta, 0.0, 0.0));
        let jet = [particle(300.0, 0.0), particle(200.0, 0.2), particle(20.0, 0.7)];
        let two_prongs = (2.0 * 300.0 * 200.0 * (0.2f64.cosh() - 1.0)).sqrt();
        assert!((groom(&jet, SoftDrop::default(), 0.8).mass() / two_prongs - 1.0).abs() < 1e-10);
        let gentle = SoftDrop { z_cut: 0.05, beta: 2.0 };
        assert!((groom(&jet, gentle, 0.8).pt() - 520.0).abs() < 1e-9);
    }
}
