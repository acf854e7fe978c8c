//! The lines of a HepMC 2 event.

use super::parsed::{Extent, Parsed, unknown_line};
use crate::base::error::{Result, bail};
use crate::base::limits;
use crate::events::fields::{Fields, lenient_weight, parse_integer};
use crate::events::framing::RawEvent;
use crate::physics::record::{NO_VERTEX, Particle};

/// The quoted names of an `N` line.
pub(super) fn weight_names(line: &[u8]) -> Vec<String> {
    let names = line.split(|&byte| byte == b'"').skip(1).step_by(2);
    names.map(|name| String::from_utf8_lossy(name).into_owned()).collect()
}

/// The `N` line at the start of `text`. A name may hold line breaks, so the line goes on while a name is open.
fn whole_names_line(text: &[u8]) -> Option<&[u8]> {
    let announced = Fields(text).nth(1).and_then(parse_integer).unwrap_or(0).unsigned_abs();
    let (mut start, mut quotes) = (0, 0);
    for end in memchr::memchr_iter(b'\n', text) {
        quotes += memchr::memchr_iter(b'"', &text[start..end]).count() as u64;
        if quotes % 2 == 0 || quotes / 2 >= announced {
            return Some(&text[..end]);
        }
        start = end;
    }
    None
}

#[derive(Default)]
struct Reader<'a> {
    parsed: Parsed<'a>,
    beam_barcodes: [i64; 2],
    vertices_due: usize,
    vertex: u32,
    /// The particles that the current vertex still has to list: first orphans that enter it.
    incoming_due: usize,
    outgoing_due: usize,
}

pub(super) fn read(raw: &RawEvent, extent: Extent) -> Result<Parsed<'_>> {
    let mut reader = Reader::default();
    let mut names_end = 0;
    for (offset, mut line) in raw.lines() {
        if offset < names_end {
            continue;
        }
        if line[0] == b'N' {
            let Some(whole) = whole_names_line(&raw.text[offset..]) else {
                reader.parsed.shortfall = Some("a weight's name has no closing quote".into());
                return Ok(reader.parsed);
            };
            (line, names_end) = (whole, offset + whole.len());
        }
        if extent == Extent::Head && line[0] == b'V' {
            break;
        }
        reader.line(line).map_err(|error| raw.blame(offset, error))?;
    }
    let (vertices, particles) = (reader.vertices_due, reader.incoming_due + reader.outgoing_due);
    if vertices + particles > 0 {
        reader.parsed.shortfall =
            Some(format!("it lacks {vertices} vertices, and {particles} particles of its last one"));
    }
    Ok(reader.parsed)
}

impl<'a> Reader<'a> {
    fn line(&mut self, line: &'a [u8]) -> Result<()> {
        let mut fields = Fields(line);
        match fields.token("its kind")? {
            b"P" => {
                let barcode = fields.integer("the particle's barcode")?;
                self.particle(barcode, fields)
                    .map_err(|error| error.during(format!("particle {barcode}")))?;
            }
            b"V" => self.vertex(fields)?,
            b"E" => self.event(fields)?,
            b"N" => self.parsed.names_line = Some(fields.rest()),
            b"U" => self.parsed.read_units(fields)?,
            b"C" => self.parsed.cross_sections = vec![fields.float("the cross-section")?],
            [b'H' | b'F'] | [b'#', ..] => {}
            _ => return Err(unknown_line()),
        }
        Ok(())
    }

    fn event(&mut self, mut fields: Fields) -> Result<()> {
        fields.integer::<i64>("the event number")?;
        fields.pass(6, "the number of vertices")?;
        self.vertices_due = fields.bounded("the number of vertices", limits::PARTICLES)?;
        self.beam_barcodes = [fields.integer("the first beam")?, fields.integer("the second beam")?];
        let states = fields.integer("the number of random states")?;
        fields.pass(states, "its random states")?;
        let announced = fields.bounded("the number of weights", limits::WEIGHTS)?;
        self.parsed.weights = fields.take(limits::WEIGHTS + 1).map(lenient_weight).collect();
        if self.parsed.weights.len() != announced {
            bail!("it announces {announced} weights and has {}", self.parsed.weights.len();
                "regenerate the file");
        }
        Ok(())
    }

    fn vertex(&mut self, mut fields: Fields<'a>) -> Result<()> {
        if self.vertices_due == 0 || self.incoming_due + self.outgoing_due > 0 {
            bail!("this vertex does not fit the counts before it";
                "lines are missing or repeated; regenerate the file");
        }
        self.vertices_due -= 1;
        self.vertex = fields.integer::<i32>("the vertex's barcode")?.unsigned_abs();
        self.parsed.vertices.push((self.vertex, fields.0));
        fields.pass(5, "the vertex's particle counts")?;
        self.incoming_due = fields.bounded("the number of incoming particles", limits::PARTICLES)?;
        self.outgoing_due = fields.bounded("the number of outgoing particles", limits::PARTICLES)?;
        Ok(())
    }

    fn particle(&mut self, barcode: i64, mut fields: Fields) -> Result<()> {
        let production = if self.incoming_due > 0 {
            self.incoming_due -= 1;
            NO_VERTEX
        } else if self.outgoing_due > 0 {
            self.outgoing_due -= 1;
            self.vertex
        } else {
            bail!("its vertex does not announce it"; "lines are missing or repeated; regenerate the file")
        };
        let (id, momentum) = (fields.integer("its PDG id")?, fields.momentum()?);
        fields.pass(1, "its mass")?;
        let status = fields.integer("its status")?;
        fields.pass(2, "its end vertex")?;
        let end: i32 = fields.integer("its end vertex")?;
        if status == 4 || production == NO_VERTEX && self.beam_barcodes.contains(&barcode) {
            self.parsed.beams.push(self.parsed.particles.len());
        }
        let decay = if end == 0 { NO_VERTEX } else { end.unsigned_abs() };
        self.parsed.push(Particle { id, status, momentum, production, decay })
    }
}
