//! The lines of a HepMC 3 event.

use super::parsed::{Extent, Parsed, unknown_line};
use super::particle_line::ParticleLine;
use crate::base::error::{Result, bail, error};
use crate::base::limits;
use crate::events::fields::{Fields, lenient_weight, parse_float, parse_integer, printed_momentum};
use crate::events::framing::RawEvent;
use crate::physics::momentum::Momentum;
use crate::physics::record::{NO_VERTEX, Particle};

/// Writers separate names with `\|`, or with blanks; the number of weights tells which.
pub(super) fn weight_names(line: &[u8], weights: usize) -> Vec<String> {
    let line = String::from_utf8_lossy(line);
    let mut separated: Vec<String> = line.split("\\|").map(|name| name.replace("\\\\", "\\")).collect();
    if !line.is_empty() && separated.len() == weights {
        return separated;
    }
    // A line break at the end of a name is written as one more separator.
    separated.retain(|name| !name.is_empty());
    if separated.len() == weights {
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

#[inline(always)]
fn next_line(text: &[u8]) -> &[u8] {
    // Most lines that are skipped end within sixteen bytes, sooner than a call would pay off.
    let ones = u128::from_le_bytes([1; 16]);
    let others =
        text.first_chunk().map_or(ones, |&bytes| u128::from_le_bytes(bytes) ^ (ones * u128::from(b'\n')));
    match others.wrapping_sub(ones) & !others & (ones << 7) {
        0 => &text[memchr::memchr(b'\n', text).map_or(text.len(), |feed| feed + 1)..],
        feeds => &text[feeds.trailing_zeros() as usize / 8 + 1..],
    }
}

pub(super) fn read(raw: &RawEvent, extent: Extent) -> Result<Parsed<'_>> {
    let mut reader = Reader::default();
    let mut rest = &raw.text[..];
    while let Some(&initial) = rest.first() {
        let shortcut = match initial {
            b'A' => reader.plain_attribute(rest),
            b'P' if extent != Extent::Head => reader.plain_particle(rest, extent),
            b'V' if extent != Extent::Head => reader.plain_vertex(rest),
            _ => None,
        };
        if let Some(next) = shortcut {
            rest = next;
            continue;
        }
        let (offset, next) = (raw.text.len() - rest.len(), next_line(rest));
        match rest[..rest.len() - next.len()].trim_ascii() {
            [] => {}
            [b'P' | b'V', ..] if extent == Extent::Head => return Ok(reader.parsed),
            line => reader.line(offset, line).map_err(|error| raw.blame(offset, error))?,
        }
        rest = next;
    }
    reader.finish().map_err(|error| raw.blame(0, error))
}

/// Shortcuts for the lines that the HepMC library writes. Each gives the text after its line, or changes nothing and
/// leaves the line to [`Reader::line`], which takes any spacing and says what is wrong.
impl<'a> Reader<'a> {
    /// Only those of the event itself, which have the number 0, are read.
    #[inline(always)]
    fn plain_attribute<'t>(&self, text: &'t [u8]) -> Option<&'t [u8]> {
        matches!(text, [_, b' ', b'1'..=b'9' | b'-', ..]).then(|| next_line(&text[3..]))
    }

    #[inline(always)]
    fn plain_particle<'t>(&mut self, text: &'t [u8], extent: Extent) -> Option<&'t [u8]> {
        let ParticleLine { number, origin, id, components, status, length } = ParticleLine::read(text)?;
        let momentum = if Particle::needs_momentum(id, status) || extent == Extent::WithAllMomenta {
            printed_momentum(components)?
        } else {
            Particle::UNREAD
        };
        let rest = text.get(length..).filter(|_| number as usize == self.mothers.len() + 1)?;
        self.add(origin, id, momentum, status).ok().map(|()| rest)
    }

    /// One with a single incoming particle.
    #[inline(always)]
    fn plain_vertex(&mut self, text: &'a [u8]) -> Option<&'a [u8]> {
        let mut fields = Fields(&text[1..]);
        let (vertex, _status) = (fields.plain_integer()?, fields.plain_integer()?);
        let list = fields.0.strip_prefix(b" [")?;
        let length = list.iter().position(|byte| !byte.is_ascii_digit())?;
        let number = parse_integer(&list[..length]).filter(|&number| number > 0 && list[length] == b']')?;
        (self.entering.len() < limits::PARTICLES)
            .then(|| self.entering.push((number as usize, written_vertex(vertex))))?;
        self.parsed.vertices.push((written_vertex(vertex), list));
        Some(next_line(&list[length..]))
    }
}

impl<'a> Reader<'a> {
    fn line(&mut self, offset: usize, line: &'a [u8]) -> Result<()> {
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
                self.parsed.event_position = fields.0;
                self.parsed.particles.reserve(self.announced);
                self.mothers.reserve(self.announced);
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

    fn particle(&mut self, number: usize, mut fields: Fields) -> Result<()> {
        if number != self.mothers.len() + 1 {
            bail!("it follows particle {}", self.mothers.len();
                "lines are missing or repeated; regenerate the file");
        }
        let (origin, id): (i32, i32) = (fields.integer("its origin")?, fields.integer("its PDG id")?);
        let momentum = fields.momentum()?;
        fields.pass(1, "its mass")?;
        let status = fields.integer("its status")?;
        self.add(origin, id, momentum, status)
    }

    #[inline(always)]
    fn add(&mut self, origin: i32, id: i32, momentum: Momentum, status: i32) -> Result<()> {
        let production = if origin < 0 { written_vertex(origin) } else { NO_VERTEX };
        self.parsed.push(Particle { id, status, momentum, production, decay: NO_VERTEX })?;
        if status == 4 {
            self.parsed.beams.push(self.mothers.len());
        }
        self.mothers.push(origin.max(0) as usize);
        Ok(())
    }

    fn vertex(&mut self, mut fields: Fields<'a>) -> Result<()> {
        let vertex = written_vertex(fields.integer("the vertex number")?);
        self.parsed.vertices.push((vertex, fields.0));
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
