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
/// The tau and the commonest hadrons that fly before they decay.
const FLYING: [u32; 11] = [pdg::TAU, 310, 3122, 411, 421, 431, 4122, 511, 521, 531, 5122];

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

    /// Some files move the collision and leave the beams' ends behind. Then no stable particle starts there, and the
    /// collision is the vertex where most of them do.
    fn collision(&self, points: &[Point], beams_end: Point) -> Point {
        let stable = || self.particles.iter().zip(points).filter(|(particle, _)| particle.status == 1);
        if stable().any(|(_, &point)| is_within(SAME_VERTEX, point, beams_end)) {
            return beams_end;
        }
        let mut vertices = BTreeMap::new();
        for (_, &point) in stable() {
            vertices
                .entry(point.map(|length| (length / SAME_VERTEX).round() as i64))
                .or_insert((0, point))
                .0 += 1;
        }
        vertices.into_values().max_by_key(|(count, _)| *count).map_or(beams_end, |(_, point)| point)
    }

    /// Sets [`Record::points`] from those that are `written` for each particle, unless the event lacks positions.
    pub fn locate(&mut self, written: Vec<Option<Point>>, beams_end: Point) {
        let points = self.inherited(written, beams_end);
        let collision = self.collision(&points, beams_end);
        if points.iter().all(|&point| is_within(LEAST_FLIGHT, point, collision)) {
            // That is believable only if decays are recorded, and none is of a particle that flies.
            let mut decayed = self.particles.iter().filter(|particle| particle.status == 2).peekable();
            if decayed.peek().is_none()
                || decayed.any(|particle| FLYING.contains(&particle.id.unsigned_abs()))
            {
                return;
            }
        }
        let from_collision = |point: Point| [0, 1, 2].map(|axis| point[axis] - collision[axis]);
        self.points = Some(points.into_iter().map(from_collision).collect());
    }
}
