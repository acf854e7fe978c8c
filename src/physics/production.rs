//! Where each particle of an event was produced, measured from the collision.

use std::collections::BTreeMap;

use super::pdg;
use super::record::{MAX_GENERATIONS, Record};

/// x, y and z in mm.
pub(crate) type Point = [f64; 3];

/// In mm. Points this close count as the same vertex.
const SAME_VERTEX: f64 = 1e-3;
/// In mm. Some generators give positions within the proton, and those say nothing of decays.
const LEAST_FLIGHT: f64 = 1e-6;
/// The commonest b and c hadrons that fly before they decay.
const HEAVY: [u32; 8] = [411, 421, 431, 4122, 511, 521, 531, 5122];
/// Rounding may hide the flight of one of them, but not of this many.
const MANY_HEAVY: usize = 3;
/// The beams' end is the collision unless another vertex has this many times as many stable particles.
const OUTVOTED: usize = 4;

fn is_within(distance: f64, a: Point, b: Point) -> bool {
    (0..3).all(|axis| (a[axis] - b[axis]).abs() < distance)
}

impl Record {
    /// As in HepMC, a particle without a point of its own is produced where its mother was.
    fn inherited(&self, mut points: Vec<Option<Point>>, of_event: Point) -> Vec<Point> {
        let mut line = Vec::new();
        for start in 0..points.len() {
            let mut current = Some(start);
            while let Some(index) = current
                && points[index].is_none()
                && line.len() < MAX_GENERATIONS
            {
                line.push(index);
                current = self.first_mother(index);
            }
            let point = current.and_then(|index| points[index]).unwrap_or(of_event);
            for index in line.drain(..) {
                points[index] = Some(point);
            }
        }
        points.into_iter().flatten().collect()
    }

    /// Whether it comes from a new particle that started somewhere else.
    fn follows_a_new_flight(&self, index: usize, points: &[Point]) -> bool {
        let ancestors = std::iter::successors(Some(index), |&daughter| self.first_mother(daughter));
        ancestors.take(MAX_GENERATIONS).any(|ancestor| {
            pdg::is_new(self.particles[ancestor].id)
                && !is_within(SAME_VERTEX, points[ancestor], points[index])
        })
    }

    /// Some files move the collision and leave the beams' ends behind, with at most their remnants. The collision is
    /// then the vertex where most stable particles start. The products of a long-lived new particle may outnumber all
    /// others, so they have no vote.
    fn collision(&self, points: &[Point], beams_end: Point) -> Point {
        let stable = || (0..points.len()).filter(|&index| self.particles[index].status == 1);
        let at_beams = stable().filter(|&index| is_within(SAME_VERTEX, points[index], beams_end)).count();
        if OUTVOTED * at_beams >= stable().count() {
            return beams_end;
        }
        let mut vertices = BTreeMap::new();
        for index in stable().filter(|&index| !self.follows_a_new_flight(index, points)) {
            let rounded = points[index].map(|length| (length / SAME_VERTEX).round() as i64);
            vertices.entry(rounded).or_insert((0, points[index])).0 += 1;
        }
        let fullest = vertices.into_values().max_by_key(|(count, _)| *count);
        fullest.filter(|(count, _)| *count > OUTVOTED * at_beams).map_or(beams_end, |(_, point)| point)
    }

    /// For each decay of a particle with one of these ids, whether it lies away from where the particle started.
    fn flights(&self, points: &[Point], codes: &[u32]) -> Vec<bool> {
        let mut flights = Vec::new();
        for (particle, &start) in self.particles.iter().zip(points) {
            if particle.status == 2
                && codes.contains(&particle.id.unsigned_abs())
                && self.is_last_copy(particle)
                && let Some(daughter) = self.daughter_indices(particle).next()
            {
                flights.push(!is_within(LEAST_FLIGHT, start, points[daughter]));
            }
        }
        flights
    }

    /// Sets [`Record::points`] from those that are `written` for each particle, unless the event lacks positions.
    ///
    /// A few events have nothing displaced by chance. That is believed if `others_have_positions`, and nothing in the
    /// event has decayed that should have flown.
    pub fn locate(&mut self, written: Vec<Option<Point>>, beams_end: Point, others_have_positions: bool) {
        let points = self.inherited(written, beams_end);
        let stable = self.particles.iter().zip(&points).filter(|(particle, _)| particle.status == 1);
        let stable = Vec::from_iter(stable.map(|(_, &point)| point));
        let (collision, heavy) = (self.collision(&points, beams_end), self.flights(&points, &HEAVY));
        let is_all_prompt = stable
            .iter()
            .all(|&point| [collision, beams_end].iter().any(|&start| is_within(LEAST_FLIGHT, point, start)));
        let should_have_flown =
            || !heavy.is_empty() || !self.flights(&points, &[pdg::TAU, 310, 3122]).is_empty();
        if is_all_prompt && (!others_have_positions || should_have_flown())
            || heavy.len() >= MANY_HEAVY && !heavy.contains(&true)
        {
            return;
        }
        let from_collision = |point: Point| [0, 1, 2].map(|axis| point[axis] - collision[axis]);
        self.points = Some(points.into_iter().map(from_collision).collect());
    }
}
