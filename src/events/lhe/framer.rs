//! Finds the documents of an LHE file and the events in them.

use memchr::{memchr_iter, memmem};

use super::init;
use super::tags::is_tag;
use crate::base::error::{Result, bail};
use crate::events::framing::{Frame, Framer, RawEvent, check_size};
use crate::events::header::Header;
use crate::events::lines::Lines;

const START: &str = "LesHouchesEvents";
const END: &str = "/LesHouchesEvents";

#[derive(Default)]
pub(in crate::events) struct LheFramer {
    /// The number of the `<eventgroup>` that is open.
    group: Option<i64>,
    groups: i64,
}

/// Moves text to `passed` until the next tag, outside comments, with one of `names`.
fn seek(lines: &mut Lines, names: &[&'static str], passed: &mut Vec<u8>) -> Result<Option<&'static str>> {
    let start = lines.place();
    let mut in_comment = false;
    while let Some(line) = lines.peek()? {
        let (mut length, mut found) = (line.len(), None);
        if in_comment {
            if let Some(end) = memmem::find(line, b"-->") {
                (length, in_comment) = (end + 3, false);
            }
        } else {
            for open in memchr_iter(b'<', line) {
                let rest = &line[open + 1..];
                found = names.iter().copied().find(|name| is_tag(rest, name));
                in_comment = rest.starts_with(b"!--");
                if found.is_some() || in_comment {
                    length = open + usize::from(in_comment);
                    break;
                }
            }
        }
        passed.extend_from_slice(&line[..length]);
        lines.consume(length);
        check_size(passed.len(), &start)?;
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// Moves the `<` and the name of the tag that [`seek`] found to `passed`.
fn enter(lines: &mut Lines, name: &str, passed: &mut Vec<u8>) {
    passed.push(b'<');
    passed.extend_from_slice(name.as_bytes());
    lines.consume(1 + name.len());
}

impl Framer for LheFramer {
    fn start_run(&mut self, lines: &mut Lines) -> Result<Option<Header>> {
        let (mut banner, mut block) = (Vec::new(), Vec::new());
        match seek(lines, &[START, "event"], &mut banner)? {
            None => return Ok(None),
            Some(START) => banner.clear(),
            Some(_) => {
                bail!(at lines.place(), "an event stands outside <{START}>"; "give each run its own header")
            }
        }
        self.group = None;
        let has_init = seek(lines, &["init"], &mut banner)?.is_some();
        let place = lines.place();
        if !has_init || seek(lines, &["/init"], &mut block)?.is_none() {
            bail!(at lines.place(), "the file has no complete <init> block";
                "it is truncated or damaged; regenerate it");
        }
        init::header(&banner, &block, &place).map(Some)
    }

    fn next(&mut self, lines: &mut Lines, position: u64) -> Result<Frame> {
        let mut text = Vec::new();
        loop {
            let found =
                seek(lines, &["event", "eventgroup", "/eventgroup", "/event", END, START], &mut text)?;
            let Some(name) = found.filter(|&name| name != START) else {
                return Ok(Frame::Truncated { inside_event: false, number: self.group });
            };
            text.clear();
            enter(lines, name, &mut text);
            match name {
                "event" => break,
                "eventgroup" => (self.group, self.groups) = (Some(self.groups), self.groups + 1),
                "/eventgroup" => self.group = None,
                END => return Ok(Frame::Closed),
                _ => {
                    bail!(at lines.place(), "an event ends that never began";
                        "the file is damaged; regenerate it")
                }
            }
        }
        let place = lines.place();
        match seek(lines, &["/event", "event", END, START], &mut text)? {
            Some("/event") => enter(lines, "/event", &mut Vec::new()),
            Some("event") => {
                bail!(at lines.place(), "event {} is not closed before the next", position + 1;
                    "regenerate the file")
            }
            _ => return Ok(Frame::Truncated { inside_event: true, number: self.group }),
        }
        Ok(Frame::Event(RawEvent { text, place, position, number: self.group }))
    }
}
