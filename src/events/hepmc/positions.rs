//! The positions of vertices. Those of new particles' decays are always parsed, and the others only on request.

use foldhash::HashMap;

use super::parsed::Parsed;
use crate::events::fields::{Fields, parse_float};
use crate::events::header::Format;
use crate::physics::displacement::is_displaced;
use crate::physics::pdg;
use crate::physics::production::Point;
use crate::physics::record::NO_VERTEX;

const MM_PER_CM: f64 = 10.0;

pub(super) fn displaced_ids(parsed: &Parsed, format: Format) -> Vec<i32> {
    let decaying =
        parsed.particles.iter().filter(|particle| pdg::is_new(particle.id) && particle.decay != NO_VERTEX);
    let mut decays = Vec::from_iter(decaying.map(|particle| (particle.decay, particle.id)));
    if decays.is_empty() {
        return Vec::new();
    }
    decays.sort_unstable();
    let unit = if parsed.in_cm { MM_PER_CM } else { 1.0 };
    let collision = collision(parsed, format);
    let mut ids = Vec::new();
    for &(vertex, text) in &parsed.vertices {
        if let Ok(found) = decays.binary_search_by_key(&vertex, |&(vertex, _)| vertex)
            && let Some(place) = position(text, format)
        {
            // Some files move the collision and not the beams' ends, or the reverse, so it must be far from both.
            let flight = [0, 1, 2].map(|axis| place[axis] - collision[axis]);
            if [flight, place].iter().all(|offset| is_displaced(offset.map(|length| length * unit))) {
                ids.push(decays[found].1);
            }
        }
    }
    ids
}

/// In mm: the production point of each particle whose vertex has a position, and where the beams end.
pub(super) fn written_points(parsed: &Parsed, format: Format) -> (Vec<Option<Point>>, Point) {
    let in_mm = |point: Point| point.map(|length| if parsed.in_cm { length * MM_PER_CM } else { length });
    // In HepMC, a position of zero is one that was never set.
    let is_set = |point: &Point| *point != [0.0; 3] && point.iter().all(|length| length.is_finite());
    let written = parsed
        .vertices
        .iter()
        .filter_map(|&(vertex, text)| Some((vertex, position(text, format).filter(is_set)?)));
    let by_vertex: HashMap<u32, Point> = written.collect();
    let points =
        parsed.particles.iter().map(|particle| by_vertex.get(&particle.production).copied().map(in_mm));
    (points.collect(), in_mm(collision(parsed, format)))
}

/// Where a beam ends, or else where the event says that it lies.
fn collision(parsed: &Parsed, format: Format) -> [f64; 3] {
    let end = parsed.beams.first().map(|&beam| parsed.particles[beam].decay);
    let written = parsed.vertices.iter().find(|(vertex, _)| Some(*vertex) == end);
    let of_beam = written.and_then(|(_, text)| position(text, format));
    of_beam.or(position(parsed.event_position, format)).unwrap_or_default()
}

/// `text` starts after a vertex's barcode in HepMC 2. In HepMC 3 it starts anywhere before the `@`, if the line has one.
fn position(text: &[u8], format: Format) -> Option<[f64; 3]> {
    let line = &text[..memchr::memchr(b'\n', text).unwrap_or(text.len())];
    let mut fields = Fields(line);
    if format == Format::Hepmc2 {
        fields.next()?;
    } else {
        fields.find(|&field| field == b"@")?;
    }
    let mut coordinate = || {
        let mut ahead = Fields(fields.0);
        let Some(value) = ahead.printed().and_then(|printed| printed.value()) else {
            return parse_float(fields.next()?);
        };
        fields = ahead;
        Some(value)
    };
    Some([coordinate()?, coordinate()?, coordinate()?])
}
