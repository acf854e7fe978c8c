//! The particles and weights of an LHE event.

use super::tags::{Tag, tags};
use crate::base::error::{Result, bail, error};
use crate::base::limits;
use crate::events::event::{Content, Event};
use crate::events::fields::{Fields, lenient_weight, parse_float, quote};
use crate::events::framing::RawEvent;
use crate::events::header::{Header, Stated, WeightName};
use crate::physics::displacement::is_displaced;
use crate::physics::pdg;
use crate::physics::record::{NO_VERTEX, Particle, Record};

fn is_listed_weight(tag: &Tag) -> bool {
    tag.is("wgt")
}

/// Weights that the header does not declare are named as in the first event.
pub(in crate::events) fn complete_header(header: &mut Header, first: &RawEvent) -> Result<()> {
    let ids = tags(&first.text).filter(is_listed_weight).take(limits::WEIGHTS + 1);
    let ids: Vec<String> =
        ids.map(|tag| String::from_utf8_lossy(tag.attribute("id").unwrap_or_default()).into()).collect();
    let positional =
        tags(&first.text).find(|tag| tag.is("weights")).map_or(0, |tag| Fields(tag.content).count());
    if ids.len().max(positional) > limits::WEIGHTS {
        return Err(first
            .blame(0, error!("it has more weights than the limit of {}", limits::WEIGHTS; "write fewer")));
    }
    if header.weight_names.is_empty() {
        let names =
            if ids.is_empty() { (1..=positional).map(|number| number.to_string()).collect() } else { ids };
        header.weight_names =
            names.into_iter().map(|name| WeightName { name, ..WeightName::default() }).collect();
    } else if ids.len() + positional == 0 {
        header.run.warnings.push("the header declares weight variations that the events do not have".into());
        header.weight_names.clear();
    }
    header.weight_count = header.weight_names.len();
    if let Stated::Init { processes, placeholder, .. } = &mut header.run.cross_section {
        *placeholder |= processes.values().all(|&pb| pb == 1.0) && trials(first)?.is_some();
    }
    Ok(())
}

fn trials(raw: &RawEvent) -> Result<Option<f64>> {
    let Some(text) =
        tags(&raw.text).next().and_then(|tag| tag.attribute("trials").or(tag.attribute("ntries")))
    else {
        return Ok(None);
    };
    match parse_float(text.trim_ascii()) {
        Some(trials) if (0.0..1e18).contains(&trials) => Ok(Some(trials)),
        _ => Err(raw.blame(0, error!("trials is `{}`, not a count", quote(text); "regenerate the file"))),
    }
}

pub(in crate::events) fn parse(header: &Header, raw: &RawEvent) -> Result<Event> {
    let body = raw.text.iter().position(|&byte| byte == b'>').map_or(raw.text.len(), |end| end + 1);
    let mut lines = raw.lines().filter_map(|(offset, line)| {
        let line = if offset < body {
            raw.text[body..].split(|&byte| byte == b'\n').next()?.trim_ascii()
        } else {
            line
        };
        let holds_body = offset >= body || !raw.text[offset..body].contains(&b'\n');
        (holds_body && !line.is_empty() && line[0] != b'#' && !line.starts_with(b"<!--"))
            .then_some((offset, line))
    });
    let (start, first) = lines.next().unwrap_or((0, b""));
    let (count, process, xwgtup) = summary(header, Fields(first)).map_err(|error| raw.blame(start, error))?;

    let (mut particles, mut mothers) = (Vec::with_capacity(count), Vec::with_capacity(count));
    let mut displaced_ids = Vec::new();
    for number in 1..=count {
        let Some((offset, line)) = lines.next().filter(|(_, line)| line[0] != b'<') else {
            let fault =
                error!("it announces {count} particles and has {}", number - 1; "regenerate the file");
            return Err(raw.blame(start, fault));
        };
        let (particle, range) = particle(Fields(line), count)
            .map_err(|error| raw.blame(offset, error.during(format!("particle {number}"))))?;
        if particle.status == 2
            && pdg::is_new(particle.id)
            && flight(line, &particle).is_some_and(is_displaced)
        {
            displaced_ids.push(particle.id);
        }
        particles.push(particle);
        mothers.push(range);
    }
    // Daughters of the same mothers share a vertex, which is numbered after the first of them.
    for (daughter, [first, last]) in mothers.into_iter().enumerate().filter(|(_, range)| range[0] > 0) {
        let vertex = particles[first - 1].decay.min(first as u32);
        particles[daughter].production = vertex;
        particles[first - 1].decay = vertex;
        particles[last.max(first) - 1].decay = vertex;
    }

    let weights = weights(header, raw)?;
    let weight = header.nominal_of(&weights, xwgtup).map_err(|error| raw.blame(start, error))?;
    let record = Record::new(particles).with_displaced(displaced_ids);
    let event = Event::new(raw.position, raw.place.clone(), weight, Content::Particles(record));
    Ok(Event { weights, subprocess: process, trials: trials(raw)?, ..event })
}

/// The number of particles, the process if it has its own normalisation, and XWGTUP.
fn summary(header: &Header, mut fields: Fields) -> Result<(usize, i64, f64)> {
    let count = fields.bounded("the number of particles", limits::PARTICLES)?;
    let (process, weight) = (fields.integer("the process id")?, fields.float("the weight XWGTUP")?);
    match &header.run.cross_section {
        Stated::Init { strategy: -2..=2, processes, .. } if processes.len() > 1 => {
            if !processes.contains_key(&process) {
                bail!("its process {process} is not in the <init> block"; "restore the file's own header");
            }
            Ok((count, process, weight))
        }
        _ => Ok((count, 0, weight)),
    }
}

fn particle(mut fields: Fields, count: usize) -> Result<(Particle, [usize; 2])> {
    let (id, status) = (fields.integer("its PDG id")?, fields.integer("its status")?);
    let mothers: [usize; 2] = [fields.integer("its first mother")?, fields.integer("its last mother")?];
    if mothers.iter().any(|&mother| mother > count) {
        bail!("it names a mother that the event does not have"; "regenerate the file");
    }
    fields.pass(2, "its momentum")?;
    let momentum = fields.momentum()?;
    fields.pass(1, "its mass")?;
    Ok((Particle { id, status, momentum, production: NO_VERTEX, decay: NO_VERTEX }, mothers))
}

/// How far a particle flies in x, y and z. After ten other numbers, its line has its mass and its cτ in mm.
fn flight(line: &[u8], particle: &Particle) -> Option<[f64; 3]> {
    let mut numbers = Fields(line).skip(10).map(parse_float);
    let (mass, lifetime) = (numbers.next()??, numbers.next()??);
    let momentum = particle.momentum;
    Some([momentum.px, momentum.py, momentum.pz].map(|component| lifetime * component / mass))
}

/// `<wgt>` entries by their ids, or failing those `<weights>` by position.
fn weights(header: &Header, raw: &RawEvent) -> Result<Vec<f64>> {
    let names = &header.weight_names;
    let (mut listed, mut found, mut positional) = (vec![None; names.len()], 0, &[][..]);
    for tag in tags(&raw.text) {
        if is_listed_weight(&tag) {
            let id = tag.attribute("id").unwrap_or_default().trim_ascii();
            let has_id = |&index: &usize| names[index].name.as_bytes().trim_ascii() == id;
            // Events nearly always keep the header's order, so the search starts where that points.
            match (found.min(names.len())..names.len()).chain(0..names.len()).find(has_id) {
                Some(index) if listed[index].is_none() => {
                    listed[index] = Some(lenient_weight(tag.content.trim_ascii()))
                }
                _ => {
                    let fault = error!("the weight `{}` is repeated, or is not among the run's {} weights",
                        quote(id), names.len();
                        "regenerate the file; runs with different weights need a header each");
                    return Err(raw.blame(tag.offset, fault));
                }
            }
            found += 1;
        } else if tag.is("weights") {
            positional = tag.content;
        }
    }
    if found > 0 {
        return Ok(listed.into_iter().flatten().collect());
    }
    Ok(Fields(positional).take(limits::WEIGHTS + 1).map(lenient_weight).collect())
}
