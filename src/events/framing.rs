//! What the text formats have in common: runs made of events, cut apart before they are parsed.

use super::header::Header;
use super::lines::Lines;
use crate::base::error::{Error, Place, Result, bail};
use crate::base::limits;

/// The text of one event.
#[derive(Debug, Default)]
pub(super) struct RawEvent {
    pub text: Vec<u8>,
    /// Where the text starts.
    pub place: Place,
    /// In the file, from 0.
    pub position: u64,
    /// Consecutive events with the same number form an NLO group.
    pub number: Option<i64>,
}

impl RawEvent {
    /// The lines that are not blank, each with its offset in the text.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let mut start = 0;
        let ends = memchr::memchr_iter(b'\n', &self.text).chain([self.text.len()]);
        ends.map(move |end| (std::mem::replace(&mut start, end + 1), end))
            .map(|(start, end)| (start, self.text[start..end].trim_ascii()))
            .filter(|(_, line)| !line.is_empty())
    }

    /// Places `error` in this event, on the line that holds byte `offset`.
    #[cold]
    pub fn blame(&self, offset: usize, error: Error) -> Error {
        let (before, after) = self.text.split_at(offset.min(self.text.len()));
        let line = self.place.line + memchr::memchr_iter(b'\n', before).count() as u64;
        let text = after.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let place = self.place.at_line(line).showing(&String::from_utf8_lossy(&text[..text.len().min(400)]));
        error.during(format!("event {}", self.position + 1)).at(&place)
    }
}

pub(super) enum Frame {
    Event(RawEvent),
    /// The run's closing line.
    Closed,
    /// The run stops between events, with no closing line, which is common and harmless.
    Unclosed,
    /// The run stops too early. An event that was begun gives its number, if it has one.
    Truncated {
        inside_event: bool,
        number: Option<i64>,
    },
}

pub(super) trait Framer: Send {
    /// Reads up to the first event of the next run.
    fn start_run(&mut self, lines: &mut Lines) -> Result<Option<Header>>;
    fn next(&mut self, lines: &mut Lines, position: u64) -> Result<Frame>;
}

pub(super) fn check_size(bytes: usize, start: &Place) -> Result<()> {
    if bytes > limits::EVENT_BYTES {
        bail!(at start, "what starts here is larger than the limit of {} MiB for an event, group or header",
            limits::EVENT_BYTES / limits::MIB; "check that the file is sound");
    }
    Ok(())
}
