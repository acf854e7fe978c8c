//! Where a particle starts and decays, and the tracks that a search for displaced vertices would find there.

use super::attribute::Attribute;
use super::family::Relation;
use super::momentum::Momentum;
use super::pdg;
use super::production::Point;
use super::record::Record;

/// In GeV.
const MIN_TRACK_PT: f64 = 1.0;
/// In GeV. A tracker does not know what it has seen, and takes it for a pion.
const PION_MASS: f64 = 0.139_57;

impl Record {
    /// Impact parameters are those of a straight line, since the events know of no magnetic field.
    pub(super) fn vertex_attribute(&self, index: usize, attribute: Attribute) -> Option<f64> {
        let (start, end) = (|| Some(self.points.as_ref()?[index]), || self.decay_point(index));
        let (radius, phi) = (|[x, y, _]: Point| x.hypot(y), |[x, y, _]: Point| y.atan2(x));
        let momentum @ Momentum { px, py, pz, .. } = self.particles[index].momentum;
        match attribute {
            Attribute::ProductionRadius => start().map(radius),
            Attribute::ProductionPhi => start().map(phi),
            Attribute::ProductionZ => start().map(|[.., z]| z),
            Attribute::DecayRadius => end().map(radius),
            Attribute::DecayPhi => end().map(phi),
            Attribute::DecayZ => end().map(|[.., z]| z),
            Attribute::DecayLength => {
                start().zip(end()).map(|(a, b)| (b[0] - a[0]).hypot(b[1] - a[1]).hypot(b[2] - a[2]))
            }
            Attribute::D0 => start().map(|[x, y, _]| (y * px - x * py) / momentum.pt()),
            Attribute::Z0 => start().map(|[x, y, z]| z - (x * px + y * py) * pz / momentum.pt2()),
            Attribute::DecayTracks => Some(self.decay_tracks(index)?.len() as f64),
            Attribute::DecayMass => {
                Some(self.decay_tracks(index)?.into_iter().fold(Momentum::default(), |a, b| a + b).mass())
            }
            _ => None,
        }
    }

    /// From the collision. `None` for a particle that does not decay, and in an event without positions.
    fn decay_point(&self, index: usize) -> Option<Point> {
        Some(self.points.as_ref()?[self.daughter_indices(&self.particles[index]).next()?])
    }

    /// Its stable charged descendants above [`MIN_TRACK_PT`], as pions. `None` if it does not decay.
    fn decay_tracks(&self, index: usize) -> Option<Vec<Momentum>> {
        self.daughter_indices(&self.particles[index]).next()?;
        let products =
            self.relatives(index, Relation::Descendants).into_iter().map(|product| &self.particles[product]);
        let tracks =
            products.filter(|product| pdg::is_charged(product.id) && product.momentum.pt() > MIN_TRACK_PT);
        let as_pion = |p: Momentum| Momentum { energy: p.pt().hypot(p.pz).hypot(PION_MASS), ..p };
        Some(tracks.map(|track| as_pion(track.momentum)).collect())
    }
}
