//! From the text of a HepMC event to an [`Event`], and from the first event to the run's header.

use super::parsed::{Extent, Parsed};
use super::{positions, version2, version3};
use crate::base::error::{Result, bail, error};
use crate::base::limits;
use crate::events::event::{Content, Event, Positions};
use crate::events::framing::RawEvent;
use crate::events::header::{Beams, Format, Header, WeightName};
use crate::physics::record::{Particle, Record};

pub(super) fn read(format: Format, raw: &RawEvent, extent: Extent) -> Result<Parsed<'_>> {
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

pub(crate) fn complete_header(header: &mut Header, first: &RawEvent) -> Result<()> {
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
pub(crate) fn nominal_weight(header: &Header, raw: &RawEvent) -> Result<f64> {
    checked_weight(header, raw, &read(header.run.format, raw, Extent::Head)?)
}

fn checked_weight(header: &Header, raw: &RawEvent, parsed: &Parsed) -> Result<f64> {
    header.nominal_of(&parsed.weights, 1.0).map_err(|error| raw.blame(parsed.weights_offset, error))
}

pub(in crate::events) fn parse(header: &Header, raw: &RawEvent, wanted: Positions) -> Result<Event> {
    // A card that follows the decays may ask for any particle's momentum.
    let extent = if wanted == Positions::Skipped { Extent::Whole } else { Extent::WithAllMomenta };
    let parsed = read(header.run.format, raw, extent)?;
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
    let written =
        (wanted != Positions::Skipped).then(|| positions::written_points(&parsed, header.run.format));
    let mut record = Record::new(parsed.particles).with_displaced(displaced_ids);
    if let Some((points, beams_end)) = written {
        record.locate(points, beams_end, wanted == Positions::Present);
    }
    let event = Event::new(raw.position, raw.place.clone(), weight, Content::Particles(record));
    let number = raw.number.unwrap_or(event.number);
    Ok(Event { number, weights: parsed.weights, cross_sections: parsed.cross_sections, ..event })
}
