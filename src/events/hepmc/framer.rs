//! Finds the listings of a HepMC file and the events in them.

use super::event::read;
use super::parsed::Extent;
use crate::base::error::{Result, bail};
use crate::events::fields::{Fields, parse_integer, quote};
use crate::events::framing::{Frame, Framer, RawEvent, check_size};
use crate::events::header::{Format, Header, Stated};
use crate::events::lines::Lines;

const MARKER: &[u8] = b"HepMC::";

pub(in crate::events) struct HepMCFramer {
    format: Format,
    /// Among recent events. Those of a run are alike in size, so this saves growing each one's text.
    largest: usize,
}

impl HepMCFramer {
    pub fn new() -> Self {
        Self { format: Format::Hepmc3, largest: 0 }
    }
}

fn starts_event(line: &[u8]) -> bool {
    matches!(line, [b'E'] | [b'E', b' ' | b'\t', ..])
}

fn is_footer(line: &[u8]) -> bool {
    line.starts_with(MARKER) && line.trim_ascii_end().ends_with(b"END_EVENT_LISTING")
}

/// A marker line, or the stump of one at the end of the file.
fn is_marker(line: &[u8]) -> bool {
    line.starts_with(MARKER) || MARKER.starts_with(line)
}

impl Framer for HepMCFramer {
    fn start_run(&mut self, lines: &mut Lines) -> Result<Option<Header>> {
        let (start, mut bytes) = (lines.place(), 0);
        let mut header: Option<Header> = None;
        while let Some(line) = lines.peek()? {
            let length = line.len();
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
            match (&mut header, text) {
                (Some(_), _) if starts_event(line) || is_marker(line) => break,
                (Some(header), [b'W', b' ', names @ ..]) => header.names_line = names.to_vec(),
                (None, [b'E', b' ', b'0'..=b'9' | b'-', ..]) => {
                    bail!(at lines.place(), "an event stands outside a listing";
                        "restore the HepMC::…START_EVENT_LISTING line")
                }
                (None, _) if text.starts_with(MARKER) && text.ends_with(b"-START_EVENT_LISTING") => {
                    self.format = match &text[MARKER.len()..] {
                        b"Asciiv3-START_EVENT_LISTING" => Format::Hepmc3,
                        b"IO_GenEvent-START_EVENT_LISTING" => Format::Hepmc2,
                        other => {
                            let other = quote(other);
                            bail!(at lines.place(), "`{other}` is not a listing that tagcast reads";
                                "convert the file to Asciiv3 or IO_GenEvent")
                        }
                    };
                    header = Some(Header::new(&start.file, self.format, Stated::LastRecord));
                }
                (Some(_), [b'P' | b'V', b' ', ..]) => {
                    bail!(at lines.place(), "a particle or vertex stands before the first event";
                        "the file is damaged")
                }
                // Generators print their banners into the stream of events.
                _ => {}
            }
            lines.consume(length);
            bytes += length;
            check_size(bytes, &start)?;
        }
        Ok(header)
    }

    fn next(&mut self, lines: &mut Lines, position: u64) -> Result<Frame> {
        let place = lines.place();
        let first = match lines.peek()? {
            Some(line) if is_footer(line) => {
                let length = line.len();
                lines.consume(length);
                return Ok(Frame::Closed);
            }
            Some(line) if !is_marker(line) => line,
            _ => return Ok(Frame::Unclosed),
        };
        // A number at the very end of the file may have lost digits.
        let mut fields = Fields(first);
        let number = fields.nth(1).filter(|_| !fields.0.is_empty()).and_then(parse_integer);
        let mut raw = RawEvent { text: Vec::with_capacity(self.largest), place, position, number };
        let followed = loop {
            match lines.peek()? {
                Some(line) if raw.text.is_empty() || !(starts_event(line) || is_marker(line)) => {
                    let length = line.len();
                    raw.text.extend_from_slice(line);
                    lines.consume(length);
                    lines.take_until([b'E', MARKER[0]], &mut raw.text);
                    check_size(raw.text.len(), &raw.place)?;
                }
                next => break next.is_some_and(|line| starts_event(line) || is_footer(line)),
            }
        };
        self.largest = raw.text.len().max(self.largest - self.largest / 64).min(1 << 20);
        if !followed
            && (!raw.text.ends_with(b"\n") || read(self.format, &raw, Extent::Whole)?.shortfall.is_some())
        {
            return Ok(Frame::Truncated { inside_event: true, number });
        }
        Ok(Frame::Event(raw))
    }
}
