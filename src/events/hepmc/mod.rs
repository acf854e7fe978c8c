//! HepMC text listings: what versions 2 (`IO_GenEvent`) and 3 (`Asciiv3`) share.

mod framer;
mod positions;
mod version2;
mod version3;

pub(super) use framer::HepMCFramer;

use super::fields::{Fields, quote};
use super::framing::RawEvent;
use super::header::{Beams, Format, Header, WeightName};
use super::{Content, Event};
use crate::base::error::{Error, Result, bail, error};
use crate::base::limits;
use crate::physics::record::{Particle, Record};

/// An event as its lines give it, before the run's header has a say.
#[derive(Default)]
struct Parsed<'a> {
    weights: Vec<f64>,
    /// Where the weights stand in the event's text.
    weights_offset: usize,
    names_line: Option<&'a [u8]>,
    in_mev: Option<bool>,
    in_cm: bool,
    cross_sections: Vec<f64>,
    particles: Vec<Particle>,
    beams: Vec<usize>,
    /// Each written vertex, and the text that holds its position.
    vertices: Vec<(u32, &'a [u8])>,
    /// The text that may hold the position of the whole event.
    event_position: &'a [u8],
    /// What the event announces and does not deliver.
    shortfall: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    /// The lines before the first vertex or particle.
    Head,
    Whole,
}

impl Parsed<'_> {
    fn read_units(&mut self, mut fields: Fields) -> Result<()> {
        self.in_mev = Some(match &fields.token("the momentum unit")?.to_ascii_uppercase()[..] {
            b"GEV" => false,
            b"MEV" => true,
            other => bail!("the momentum unit is `{}`", quote(other); "HepMC knows only GEV and MEV"),
        });
        self.in_cm = fields.next().is_some_and(|unit| unit.eq_ignore_ascii_case(b"CM"));
        Ok(())
    }

    #[inline(always)]
    fn push(&mut self, particle: Particle) -> Result<()> {
        if self.particles.len() == limits::PARTICLES {
            bail!("it has more particles than the limit of {}", limits::PARTICLES;
                "check that the file is sound");
        }
        self.particles.push(particle);
        Ok(())
    }
}

fn unknown_line() -> Error {
    error!("this is not a HepMC line"; "the file is damaged, or other output was mixed into it")
}

fn read(format: Format, raw: &RawEvent, extent: Extent) -> Result<Parsed<'_>> {
    let mut parsed =
        if format == Format::Hepmc2 { version2::read(raw, extent)? } else { version3::read(raw, extent)? };
    if parsed.in_mev == Some(true) {
        for Particle { momentum, .. } in &mut parsed.particles {
            for component in [&mut momentum.px, &mut momentum.py, &mut momentum.pz, &mut momentum.energy] {
                *component /= 1e3;
            }
        }
    }
    Ok(parsed)
}

pub(super) fn complete_header(header: &mut Header, first: &RawEvent) -> Result<()> {
    let parsed = read(header.run.format, first, Extent::Whole)?;
    let names = match parsed.names_line {
        Some(line) => {
            header.names_line = line.to_vec();
            version2::weight_names(line)
        }
        None => version3::weight_names(&header.names_line, parsed.weights.len()),
    };
    if names.len() > limits::WEIGHTS {
        bail!(at first.place, "the run names {} weights, past the limit of {}", names.len(), limits::WEIGHTS);
    }
    if parsed.names_line.is_none() && !parsed.weights.is_empty() && names.len() > parsed.weights.len() {
        let fault = error!("it has {} weights where the run has {} names", parsed.weights.len(), names.len();
            "HepMC 3 writes a line break in a weight's name as the `\\|` that separates names; \
            if that is the cause, join the parts in the `W` line before the first event");
        return Err(first.blame(parsed.weights_offset, fault));
    }
    header.weight_count = if names.is_empty() { parsed.weights.len() } else { names.len() };
    header.weight_names =
        names.into_iter().map(|name| WeightName { name, ..WeightName::default() }).collect();
    match parsed.in_mev {
        Some(true) => header.momentum_unit = "MeV",
        Some(false) => {}
        None => header.run.warnings.push("the events have no units line, so GeV is assumed".into()),
    }
    if let [a, b] = parsed.beams[..] {
        let beams = [parsed.particles[a], parsed.particles[b]];
        header.run.beams =
            Some(Beams { ids: beams.map(|p| p.id), energies_gev: beams.map(|p| p.momentum.energy) });
    }
    Ok(())
}

/// The nominal weight alone, at a small part of the cost of [`parse`].
pub(super) fn nominal_weight(header: &Header, raw: &RawEvent) -> Result<f64> {
    checked_weight(header, raw, &read(header.run.format, raw, Extent::Head)?)
}

fn checked_weight(header: &Header, raw: &RawEvent, parsed: &Parsed) -> Result<f64> {
    header.nominal_of(&parsed.weights, 1.0).map_err(|error| raw.blame(parsed.weights_offset, error))
}

pub(super) fn parse(header: &Header, raw: &RawEvent) -> Result<Event> {
    let parsed = read(header.run.format, raw, Extent::Whole)?;
    let weight = checked_weight(header, raw, &parsed)?;
    let fault = if let Some(shortfall) = &parsed.shortfall {
        Some(error!("{shortfall}"; "the event is truncated or damaged; regenerate the file"))
    } else if parsed.names_line.is_some_and(|line| line != header.names_line) {
        Some(error!("its weight names differ from the first event's";
                "give each run a file or header of its own"))
    } else if parsed.in_mev.is_none() && header.momentum_unit == "MeV" {
        Some(error!("it has no units line, though the first event is in MeV"; "add its `U` line"))
    } else {
        None
    };
    if let Some(fault) = fault {
        return Err(raw.blame(0, fault));
    }
    let displaced_ids = positions::displaced_ids(&parsed, header.run.format);
    let record = Record::new(parsed.particles).with_displaced(displaced_ids);
    let event = Event::new(raw.position, raw.place.clone(), weight, Content::Particles(record));
    let number = raw.number.unwrap_or(event.number);
    Ok(Event { number, weights: parsed.weights, cross_sections: parsed.cross_sections, ..event })
}
