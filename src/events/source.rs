//! Any input as a sequence of chunks of whole NLO groups.
//!
//! Where a chunk ends depends on the file's content alone, so sums never depend on the threads.

use std::path::PathBuf;
use std::sync::Arc;

use super::event::{Content, Event, Positions};
use super::framing::RawEvent;
use super::header::{Header, RunInfo};
use super::jet_table::JetTable;
use super::listing::{Listing, Step};
use super::options::Shard;
use super::repeats::Repeats;
use super::request::Request;
use crate::base::error::Result;
use crate::base::limits::MIB;
use crate::base::open_file::{FileKind, OpenFile};
use crate::base::parallel::map_in_order;

const CHUNK_GROUPS: usize = 256;
const CHUNK_BYTES: usize = 8 * MIB;
/// So many of a run's first events are looked at, to learn whether it has vertex positions.
const PROBED_EVENTS: usize = 20;

#[expect(clippy::large_enum_variant, reason = "a box would cost an allocation for each event of a table")]
#[derive(Clone)]
enum Group {
    /// With the salt of its events.
    Text(Arc<[RawEvent]>, Option<u64>),
    Parsed(Event),
}

#[derive(Clone)]
pub(crate) struct Chunk {
    pub header: Arc<Header>,
    groups: Vec<Group>,
    /// Whether each particle's production point is read, which takes time.
    pub with_vertices: bool,
    run_has_positions: bool,
}

impl Chunk {
    /// Each event is a group of its own.
    pub(super) fn of_parsed(header: Arc<Header>, events: Vec<Event>) -> Self {
        Self {
            header,
            groups: events.into_iter().map(Group::Parsed).collect(),
            with_vertices: false,
            run_has_positions: false,
        }
    }

    /// Parses the groups one at a time, since only one needs to be in memory.
    pub fn groups(self) -> impl Iterator<Item = Result<Vec<Event>>> {
        let positions = match (self.with_vertices, self.run_has_positions) {
            (false, _) => Positions::Skipped,
            (true, false) => Positions::InDoubt,
            (true, true) => Positions::Present,
        };
        self.groups.into_iter().map(move |group| match group {
            Group::Text(events, salt) => {
                events.iter().map(|raw| Ok(Event { salt, ..self.header.parse(raw, positions)? })).collect()
            }
            Group::Parsed(event) => Ok(vec![event]),
        })
    }
}

/// Chunks, or what was made of them, and after the last one of each run what is known of that run.
pub(crate) enum Piece<T> {
    Chunk(T),
    RunEnd(Box<RunInfo>),
}

impl<T> Piece<T> {
    pub fn try_map<U>(self, work: impl FnOnce(T) -> Result<U>) -> Result<Piece<U>> {
        match self {
            Self::Chunk(chunk) => work(chunk).map(Piece::Chunk),
            Self::RunEnd(run) => Ok(Piece::RunEnd(run)),
        }
    }
}

impl Request<'_> {
    /// Calls `work` on every chunk of `paths`, on several threads, and `reduce` in the files' order.
    pub fn read<T: Send>(
        &self,
        paths: &[PathBuf],
        work: impl Fn(Chunk) -> Result<T> + Sync,
        reduce: impl FnMut(Piece<T>) -> Result<()> + Send,
    ) -> Result<()> {
        let (mut paths, mut source) = (paths.iter(), None::<Source>);
        let produce = || loop {
            if let Some(piece) = source.as_mut().map(Source::next).transpose()?.flatten() {
                return Ok(Some(piece));
            }
            let Some(path) = paths.next() else { return Ok(None) };
            source = Some(Source::new(OpenFile::open(path, self.progress)?, self)?);
        };
        map_in_order(self.threads, produce, |piece| piece.try_map(&work), reduce)
    }
}

enum Reader {
    Listing(Box<Listing>),
    Table(Box<JetTable>),
}

#[derive(Default)]
struct PositionProbe {
    events: usize,
    has_found: bool,
}

impl PositionProbe {
    /// A fault of the event is reported when its chunk is parsed.
    fn look_at(&mut self, header: &Header, raw: &RawEvent) {
        if !self.has_found && self.events < PROBED_EVENTS {
            let content = header.parse(raw, Positions::InDoubt).map(|event| event.content);
            self.has_found = matches!(content, Ok(Content::Particles(record)) if record.points.is_some());
            self.events += 1;
        }
    }
}

struct Source {
    reader: Reader,
    shard: Shard,
    groups: u64,
    repeats: Repeats,
    probe: PositionProbe,
    /// What stopped the last chunk. An error waits here too, so that earlier events' errors come first.
    pending: Option<Result<Box<RunInfo>>>,
}

impl Source {
    fn new(input: OpenFile, request: &Request) -> Result<Self> {
        let Request { options, shard, .. } = *request;
        let reader = match input.kind {
            FileKind::HepMC | FileKind::Lhe => Reader::Listing(Box::new(Listing::new(input, options))),
            FileKind::Parquet | FileKind::Text => Reader::Table(Box::new(JetTable::open(input, request)?)),
        };
        Ok(Self {
            reader,
            shard,
            groups: 0,
            repeats: Repeats::new(),
            probe: PositionProbe::default(),
            pending: None,
        })
    }

    fn next(&mut self) -> Result<Option<Piece<Chunk>>> {
        let (mut header, mut groups, mut bytes) = (None, Vec::new(), 0);
        while self.pending.is_none() && groups.len() < CHUNK_GROUPS && bytes < CHUNK_BYTES {
            match &mut self.reader {
                Reader::Listing(listing) => match listing.next().transpose() {
                    Some(Ok(Step::Group(of_run, events))) => {
                        let salt = self.repeats.salt_for_group(of_run.run.format, &events);
                        self.probe.look_at(&of_run, &events[0]);
                        header = Some(of_run);
                        if self.shard.takes(self.groups) {
                            bytes += events.iter().map(|raw| raw.text.len()).sum::<usize>();
                            groups.push(Group::Text(events.into(), salt));
                        }
                        self.groups += 1;
                    }
                    Some(Ok(Step::RunEnd(run))) => {
                        (self.pending, self.repeats) = (Some(Ok(run)), Repeats::new())
                    }
                    Some(Err(error)) => self.pending = Some(Err(error)),
                    None => break,
                },
                Reader::Table(table) if table.is_finished() => break,
                Reader::Table(table) => match table.next(&mut self.repeats)? {
                    Some(event) => {
                        header = Some(table.header.clone());
                        groups.push(Group::Parsed(event));
                    }
                    None => self.pending = Some(Ok(Box::new(table.header.run.clone()))),
                },
            }
        }
        let run_has_positions = self.probe.has_found;
        match header {
            Some(header) => {
                Ok(Some(Piece::Chunk(Chunk { header, groups, with_vertices: false, run_has_positions })))
            }
            None => {
                self.probe = PositionProbe::default();
                Ok(self.pending.take().transpose()?.map(Piece::RunEnd))
            }
        }
    }
}
