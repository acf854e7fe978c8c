//! The lines of a HepMC 3 event.

use super::{Extent, Parsed, unknown_line};
use crate::base::error::{Result, bail, error};
use crate::base::limits;
use crate::events::fields::{Fields, lenient_weight, parse_float, parse_integer};
use crate::events::framing::RawEvent;
use crate::physics::record::{NO_VERTEX, Particle};

/// Writers separate names with `\|`, or with blanks; the number of weights tells which.
pub(super) fn weight_names(line: &[u8], weights: usize) -> Vec<String> {
    let line = String::from_utf8_lossy(line);
    let separated: Vec<String> = line.split("\\|").map(|name| name.replace("\\\\", "\\")).collect();
    if !line.is_empty() && separated.len() == weights {
        return separated;
    }
    separated.iter().flat_map(|names| names.split_whitespace()).map(str::to_owned).collect()
}

#[derive(Default)]
struct Reader<'a> {
    parsed: Parsed<'a>,
    announced: usize,
    /// The particle, from 1, that each particle names as its only mother, or 0.
    mothers: Vec<usize>,
    /// Particles, from 1, and the vertices that they enter.
    entering: Vec<(usize, u32)>,
}

/// Written vertices get odd numbers, and those implied by a mother even ones.
fn written_vertex(id: i32) -> u32 {
    (id.unsigned_abs() & 0x3fff_ffff) * 2 + 1
}

pub(super) fn read(raw: &RawEvent, extent: Extent) -> Result<Parsed<'_>> {
    let mut reader = Reader::default();
    for (offset, line) in raw.lines() {
        if extent == Extent::Head && matches!(line[0], b'P' | b'V') {
            return Ok(reader.parsed);
        }
        reader.line(offset, line).map_err(|error| raw.blame(offset, error))?;
    }
    reader.finish().map_err(|error| raw.blame(0, error))
}

impl<'a> Reader<'a> {
    #[inline]
    fn line(&mut self, offset: usize, line: &[u8]) -> Result<()> {
        let mut fields = Fields(line);
        match fields.token("its kind")? {
            b"P" => {
                let number: usize = fields.integer("the particle's number")?;
                self.particle(number, fields).map_err(|error| error.during(format!("particle {number}")))?;
            }
            b"V" => self.vertex(fields)?,
            b"E" => {
                fields.integer::<i64>("the event number")?;
                fields.pass(1, "the number of vertices")?;
                self.announced = fields.bounded("the number of particles", limits::PARTICLES)?;
                self.parsed.particles.reserve(self.announced);
            }
            b"U" => self.parsed.read_units(fields)?,
            b"W" => {
                self.parsed.weights = fields.take(limits::WEIGHTS + 1).map(lenient_weight).collect();
                self.parsed.weights_offset = offset;
                if self.parsed.weights.len() > limits::WEIGHTS {
                    bail!("it has more weights than the limit of {}", limits::WEIGHTS;
                        "write fewer variations");
                }
            }
            b"A" if fields.next() == Some(b"0") && fields.next() == Some(b"GenCrossSection") => {
                // After the first pair and two event counts come pairs for the other weights.
                let first = fields.float("the cross-section")?;
                let others = fields.skip(3).step_by(2).take(limits::WEIGHTS);
                let others: Option<Vec<f64>> =
                    others.map(|token| parse_float(token).filter(|pb| pb.is_finite())).collect();
                let others =
                    others.ok_or_else(|| error!("a weight's cross-section is not a finite number"))?;
                self.parsed.cross_sections = [first].into_iter().chain(others).collect();
            }
            [b'A' | b'T'] | [b'#', ..] => {}
            _ => return Err(unknown_line()),
        }
        Ok(())
    }

    #[inline]
    fn particle(&mut self, number: usize, mut fields: Fields) -> Result<()> {
        if number != self.mothers.len() + 1 {
            bail!("it follows particle {}", self.mothers.len();
                "lines are missing or repeated; regenerate the file");
        }
        let (origin, id): (i32, i32) = (fields.integer("its origin")?, fields.integer("its PDG id")?);
        let momentum = fields.momentum()?;
        fields.pass(1, "its mass")?;
        let status = fields.integer("its status")?;
        if status == 4 {
            self.parsed.beams.push(number - 1);
        }
        self.mothers.push(origin.max(0) as usize);
        let production = if origin < 0 { written_vertex(origin) } else { NO_VERTEX };
        self.parsed.push(Particle { id, status, momentum, production, decay: NO_VERTEX })
    }

    fn vertex(&mut self, mut fields: Fields) -> Result<()> {
        let vertex = written_vertex(fields.integer("the vertex number")?);
        let list = fields.0.split(|byte| matches!(byte, b'[' | b']')).nth(1).unwrap_or_default();
        for token in
            list.split(|&byte| byte == b',').map(<[u8]>::trim_ascii).filter(|token| !token.is_empty())
        {
            match parse_integer(token).and_then(|number| usize::try_from(number).ok()) {
                Some(0) => {}
                Some(number) if self.entering.len() < limits::PARTICLES => {
                    self.entering.push((number, vertex))
                }
                _ => bail!("the vertex's list of incoming particles is malformed"; "regenerate the file"),
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Parsed<'a>> {
        let particles = &mut self.parsed.particles;
        if particles.len() != self.announced {
            self.parsed.shortfall =
                Some(format!("it announces {} particles and has {}", self.announced, particles.len()));
            return Ok(self.parsed);
        }
        let absent = |number: usize| {
            error!("it refers to particle {number}, which it does not have";
            "regenerate the file")
        };
        for (number, vertex) in self.entering {
            particles.get_mut(number - 1).ok_or_else(|| absent(number))?.decay = vertex;
        }
        for (daughter, number) in self.mothers.into_iter().enumerate().filter(|&(_, number)| number > 0) {
            let mother = particles.get_mut(number - 1).ok_or_else(|| absent(number))?;
            if mother.decay == NO_VERTEX {
                mother.decay = 2 * number as u32;
            }
            particles[daughter].production = mother.decay;
        }
        Ok(self.parsed)
    }
}
