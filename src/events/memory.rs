//! Events that another program hands over, as a run of chunks.

use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::event::{Content, Event};
use super::fields::{check_momentum, check_weight};
use super::header::{Format, Header, RunInfo, Stated};
use super::listing::FINGERPRINTED_EVENTS;
use super::repeats::Repeats;
use super::source::Chunk;
use crate::base::error::{Place, Result, bail};
use crate::base::files;
use crate::physics::record::Record;

const NAME: &str = "events in memory";
const CHUNK_EVENTS: usize = 32;

pub(crate) struct Handed {
    pub number: i64,
    pub weight: f64,
    pub record: Record,
}

/// Calls `work` on each chunk in turn, and gives what is known of the run.
pub(crate) fn read(
    events: impl Iterator<Item = Result<Handed>>,
    mut work: impl FnMut(Chunk) -> Result<()>,
) -> Result<RunInfo> {
    let header = Arc::new(Header::new(NAME, Format::Memory, Stated::LastRecord));
    let (mut info, mut fingerprint, mut last, mut waiting) =
        (header.run.clone(), Sha256::new(), None, Vec::new());
    let mut repeats = Repeats::new();
    for event in events {
        let Handed { number, weight, record } = event?;
        if last.replace(number) == Some(number) {
            bail!("two events in a row have the number {number}"; "number them apart; NLO groups must go through a file");
        }
        let blame = |error: crate::base::error::Error| error.during(format!("event {number}"));
        record.particles.iter().try_for_each(|own| check_momentum(own.momentum).map(drop)).map_err(blame)?;
        if info.events_read < FINGERPRINTED_EVENTS {
            record.particles.iter().for_each(|own| fingerprint.update(own.momentum.px.to_le_bytes()));
        }
        let weight = check_weight(weight, "the weight").map_err(blame)?;
        waiting.push(Event {
            number,
            salt: repeats.salt_for_momenta(record.particles.iter().map(|particle| particle.momentum)),
            ..Event::new(info.events_read, Place::file(NAME), weight, Content::Particles(record))
        });
        info.events_read += 1;
        if waiting.len() == CHUNK_EVENTS {
            work(Chunk::of_parsed(header.clone(), std::mem::take(&mut waiting)))?;
        }
    }
    if info.events_read == 0 {
        bail!("there are no events"; "hand over at least one");
    }
    work(Chunk::of_parsed(header, waiting))?;
    Ok(RunInfo { fingerprint: files::hex(&fingerprint.finalize()), ..info })
}
