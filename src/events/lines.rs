//! A line reader that never copies more than it must, and knows how its input ended.

use std::io::{ErrorKind, Read};

use crate::base::compression::Stream;
use crate::base::error::{Place, Result, bail};
use crate::base::limits;

const BLOCK_BYTES: usize = 256 << 10;

pub(super) struct Lines {
    stream: Stream,
    file: Place,
    buffer: Vec<u8>,
    /// The unread part of `buffer`.
    start: usize,
    end: usize,
    /// Where the current line stops, once found.
    line_end: Option<usize>,
    exhausted: bool,
    /// Of the current line, from 1.
    number: u64,
    /// The decompressor ran out of data before the end of its stream.
    pub cut_off: bool,
}

impl Lines {
    pub fn new(stream: Stream, file: Place) -> Self {
        let buffer = vec![0; BLOCK_BYTES];
        Self {
            stream,
            file,
            buffer,
            start: 0,
            end: 0,
            line_end: None,
            exhausted: false,
            number: 1,
            cut_off: false,
        }
    }

    pub fn place(&self) -> Place {
        self.file.at_line(self.number)
    }

    /// The unread part of the current line with its line feed, which only the last line can lack.
    #[inline]
    pub fn peek(&mut self) -> Result<Option<&[u8]>> {
        let end = match self.line_end {
            Some(end) => end,
            None => self.find_line_end()?,
        };
        Ok(Some(&self.buffer[self.start..end]).filter(|line| !line.is_empty()))
    }

    /// Moves past `count` bytes of what [`peek`](Self::peek) gave.
    #[inline]
    pub fn consume(&mut self, count: usize) {
        self.start += count;
        if count > 0 && self.line_end == Some(self.start) {
            self.number += u64::from(self.buffer[self.start - 1] == b'\n');
            self.line_end = None;
        }
    }

    /// From the start of a line, moves the whole lines that are at hand to `text`, up to one with either initial.
    pub fn take_until(&mut self, [a, b]: [u8; 2], text: &mut Vec<u8>) {
        let unread = &self.buffer[self.start..self.end];
        let stop = memchr::memchr2_iter(a, b, unread).find(|&found| found == 0 || unread[found - 1] == b'\n');
        let taken = &unread[..stop.or_else(|| Some(memchr::memrchr(b'\n', unread)? + 1)).unwrap_or(0)];
        text.extend_from_slice(taken);
        self.number += memchr::memchr_iter(b'\n', taken).count() as u64;
        (self.start, self.line_end) = (self.start + taken.len(), None);
    }

    fn find_line_end(&mut self) -> Result<usize> {
        let mut searched = 0;
        loop {
            let unread = &self.buffer[self.start..self.end];
            let found = memchr::memchr(b'\n', &unread[searched..]).map(|feed| searched + feed + 1);
            searched = found.unwrap_or(unread.len());
            if searched > limits::LINE_BYTES {
                bail!(at self.place(), "a line is longer than the limit of {} MiB",
                    limits::LINE_BYTES / limits::MIB;
                    "the file is damaged, or its line ends are not line feeds");
            }
            if found.is_some() || self.exhausted {
                return Ok(*self.line_end.insert(self.start + searched));
            }
            self.refill()?;
        }
    }

    fn refill(&mut self) -> Result<()> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        if self.end == self.buffer.len() {
            self.buffer.resize(2 * self.end, 0);
        }
        match self.stream.read(&mut self.buffer[self.end..]) {
            Ok(count) => (self.end, self.exhausted) = (self.end + count, count == 0),
            Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
            Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
                (self.exhausted, self.cut_off) = (true, true)
            }
            Err(cause) => {
                bail!(at self.place(), "cannot read on: {cause}"; "the file is damaged; copy it again")
            }
        }
        Ok(())
    }
}
