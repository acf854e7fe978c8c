//! Hands an event's text to the parser of its run's format.

use super::event::{Event, Positions};
use super::fields::{Fields, parse_float};
use super::framing::RawEvent;
use super::header::{Format, Header};
use super::options::ReadOptions;
use super::{hepmc, lhe, weights};
use crate::base::error::Result;

/// The error that follows the cross-section in a HepMC event. Only warnings depend on it, so it need not be readable.
fn recorded_error(raw: &RawEvent) -> Option<f64> {
    let mut head = raw.lines().map(|(_, line)| line).take_while(|line| !matches!(line[0], b'P' | b'V'));
    let numbers =
        head.find_map(|line| line.strip_prefix(b"C ").or(line.strip_prefix(b"A 0 GenCrossSection")))?;
    Fields(numbers).nth(1).and_then(parse_float).filter(|error| error.is_finite())
}

impl Header {
    /// Takes from the first event what the lines before it do not say, and chooses the weights.
    pub(super) fn complete(&mut self, first: &RawEvent, options: &ReadOptions) -> Result<()> {
        match self.run.format {
            Format::Lhe => lhe::complete_header(self, first)?,
            _ => hepmc::complete_header(self, first)?,
        }
        weights::choose(self, options).map_err(|error| error.at(&first.place.at_line(0)))
    }

    pub(super) fn parse(&self, raw: &RawEvent, positions: Positions) -> Result<Event> {
        match self.run.format {
            Format::Lhe => lhe::parse(self, raw),
            _ => Ok(Event {
                cross_section_error: recorded_error(raw).unwrap_or(0.0),
                ..hepmc::parse(self, raw, positions)?
            }),
        }
    }
}
