//! Where a particle decays, and the tracks that a search for displaced vertices would find there.

use super::momentum::Momentum;
use super::pdg;
use super::production::Point;
use super::record::Record;

/// In GeV.
const MIN_TRACK_PT: f64 = 1.0;
/// In GeV. A tracker does not know what it has seen, and takes it for a pion.
const PION_MASS: f64 = 0.139_57;

impl Record {
    /// From the collision. `None` for a particle that does not decay, and in an event without positions.
    pub(super) fn decay_point(&self, index: usize) -> Option<Point> {
        Some(self.points.as_ref()?[self.daughter_indices(&self.particles[index]).next()?])
    }

    /// Its stable charged descendants above [`MIN_TRACK_PT`], as pions. `None` if it does not decay.
    pub(super) fn decay_tracks(&self, index: usize) -> Option<Vec<Momentum>> {
        self.daughter_indices(&self.particles[index]).next()?;
        let products = self
            .descendants(index, |particle| particle.status == 1)
            .into_iter()
            .map(|product| &self.particles[product]);
        let tracks =
            products.filter(|product| pdg::is_charged(product.id) && product.momentum.pt() > MIN_TRACK_PT);
        let as_pion = |p: Momentum| Momentum { energy: p.pt().hypot(p.pz).hypot(PION_MASS), ..p };
        Some(tracks.map(|track| as_pion(track.momentum)).collect())
    }
}
