//! Walks through the runs of a HepMC or LHE file, forming NLO groups and noticing truncation.

use std::collections::VecDeque;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::framing::{Frame, Framer, RawEvent, check_size};
use super::header::{Format, Header, RunInfo, Stated};
use super::hepmc::{self, HepMCFramer};
use super::lhe::LheFramer;
use super::lines::Lines;
use super::options::ReadOptions;
use crate::base::error::{Result, bail};
use crate::base::open_file::{FileKind, OpenFile};
use crate::base::{files, limits};

pub(super) const FINGERPRINTED_EVENTS: u64 = 16;
/// A first group of this many events shows that the writer never set the event number.
const UNNUMBERED_EVENTS: usize = 100;

pub(super) enum Step {
    Group(Arc<Header>, Vec<RawEvent>),
    RunEnd(Box<RunInfo>),
}

struct Run {
    header: Arc<Header>,
    info: RunInfo,
    fingerprint: Sha256,
    numbered: bool,
    has_groups: bool,
}

pub(super) struct Listing {
    lines: Lines,
    framer: Box<dyn Framer>,
    options: ReadOptions,
    run: Option<Run>,
    /// The group that the next event may still join, and its size in bytes.
    open: (Vec<RawEvent>, usize),
    ready: VecDeque<Step>,
    /// The complete events met, and those handed on.
    framed: u64,
    kept: u64,
    finished: bool,
}

impl Listing {
    pub fn new(input: OpenFile, options: &ReadOptions) -> Self {
        let framer: Box<dyn Framer> = if input.kind == FileKind::Lhe {
            Box::<LheFramer>::default()
        } else {
            Box::new(HepMCFramer::new())
        };
        let lines = Lines::new(input.stream, input.place);
        let (open, ready) = Default::default();
        Self {
            lines,
            framer,
            options: options.clone(),
            run: None,
            open,
            ready,
            framed: 0,
            kept: 0,
            finished: false,
        }
    }

    pub fn next(&mut self) -> Result<Option<Step>> {
        while self.ready.is_empty() && !self.finished {
            match self.run.take() {
                Some(run) => {
                    let frame = self.framer.next(&mut self.lines, self.framed)?;
                    self.take(run, frame)?;
                }
                None => self.start_run()?,
            }
        }
        Ok(self.ready.pop_front())
    }

    fn is_full(&self) -> bool {
        self.options.max_events.is_some_and(|most| self.kept >= most)
    }

    fn start_run(&mut self) -> Result<()> {
        let header = if self.is_full() { None } else { self.framer.start_run(&mut self.lines)? };
        let Some(mut header) = header else {
            self.finished = true;
            if self.framed == 0 {
                bail!(at self.lines.place(), "the file holds no complete event";
                    "if this is the event file, and not the run's banner or log, it is truncated or the generator failed");
            }
            if self.lines.cut_off && !self.options.allow_truncated && !self.is_full() {
                bail!(at self.lines.place(), "the file is truncated after {} complete events", self.framed;
                    "copy it again, or keep the complete events with --allow-truncated");
            }
            return Ok(());
        };
        let frame = self.framer.next(&mut self.lines, self.framed)?;
        if let Frame::Event(first) = &frame {
            header.complete(first, &self.options)?;
        }
        if let Some(flag) = self.options.table.flag_for_total() {
            header.run.warnings.push(format!(
                "{flag} is for jet tables, and is not used for this file; if its events were filtered, give their cross-section after the filter"
            ));
        }
        let info = header.run.clone();
        let run = Run {
            header: Arc::new(header),
            info,
            fingerprint: Sha256::new(),
            numbered: true,
            has_groups: false,
        };
        self.take(run, frame)
    }

    fn take(&mut self, mut run: Run, frame: Frame) -> Result<()> {
        match frame {
            Frame::Event(raw) => {
                self.framed += 1;
                self.add(&mut run, raw)?;
                // A merged sample's cross-section needs every weight of the run.
                if !self.is_full() || matches!(run.info.cross_section, Stated::MergingWeights { .. }) {
                    self.run = Some(run);
                    return Ok(());
                }
                run.info.stopped_early = true;
                self.open = Default::default();
            }
            Frame::Closed | Frame::Unclosed if self.lines.peek()?.is_none() && self.lines.cut_off => {
                self.truncate(&mut run, false, None)?;
            }
            Frame::Closed => {}
            Frame::Unclosed => run.info.warnings.push(
                "the end-of-listing line is missing; the last event is complete, but check that the job finished".into(),
            ),
            Frame::Truncated { inside_event, number } => self.truncate(&mut run, inside_event, number)?,
        }
        if run.info.events_read == 0 && self.open.0.len() > 1 && run.info.format != Format::Lhe {
            self.ignore_numbers(&mut run)?;
        }
        self.close_group(&mut run)?;
        run.info.fingerprint = files::hex(&run.fingerprint.finalize());
        self.ready.push_back(Step::RunEnd(Box::new(run.info)));
        Ok(())
    }

    fn add(&mut self, run: &mut Run, raw: RawEvent) -> Result<()> {
        let joins = run.numbered && raw.number.is_some();
        if self.open.0.last().is_some_and(|last| last.number != raw.number) {
            self.close_group(run)?;
        }
        self.open.1 += raw.text.len();
        self.open.0.push(raw);
        let size = self.open.0.len();
        if !joins {
            return self.close_group(run);
        }
        let too_large = size >= UNNUMBERED_EVENTS || size > 1 && self.open.1 > limits::EVENT_BYTES / 2;
        if too_large && run.info.events_read == 0 && run.info.format != Format::Lhe {
            return self.ignore_numbers(run);
        }
        if size > limits::GROUP_EVENTS {
            bail!(at self.open.0[0].place, "an NLO group has more events than the limit of {}",
                limits::GROUP_EVENTS;
                "give independent events different numbers");
        }
        check_size(self.open.1, &self.open.0[0].place)
    }

    fn ignore_numbers(&mut self, run: &mut Run) -> Result<()> {
        run.numbered = false;
        run.info.warnings.push(
            "the events all have one event number; they are taken as independent, and not as one NLO group"
                .into(),
        );
        std::mem::take(&mut self.open).0.into_iter().try_for_each(|raw| self.hand_on(run, vec![raw]))
    }

    fn close_group(&mut self, run: &mut Run) -> Result<()> {
        let (group, _) = std::mem::take(&mut self.open);
        if group.is_empty() { Ok(()) } else { self.hand_on(run, group) }
    }

    fn hand_on(&mut self, run: &mut Run, group: Vec<RawEvent>) -> Result<()> {
        if let Stated::MergingWeights { sum: Some(sum) } = &mut run.info.cross_section {
            for raw in &group {
                *sum += hepmc::nominal_weight(&run.header, raw)?;
            }
        }
        if self.is_full() {
            run.info.stopped_early = true;
            return Ok(());
        }
        for raw in &group {
            if run.info.events_read < FINGERPRINTED_EVENTS {
                raw.lines().for_each(|(_, line)| run.fingerprint.update(line));
            }
            run.info.events_read += 1;
        }
        self.kept += group.len() as u64;
        run.has_groups |= group.len() > 1;
        self.ready.push_back(Step::Group(run.header.clone(), group));
        Ok(())
    }

    fn truncate(&mut self, run: &mut Run, inside_event: bool, number: Option<i64>) -> Result<()> {
        let complete = self.framed;
        let plural = if complete == 1 { "" } else { "s" };
        let inside = if inside_event { format!(" inside event {}", complete + 1) } else { String::new() };
        let fault = format!("the file is truncated{inside}, after {complete} complete event{plural}");
        // Counter-events cancel each other, so a group that may lack one is dropped whole.
        let may_continue = |last: &RawEvent| match number {
            Some(_) => last.number == number,
            None => run.has_groups && run.info.format != Format::Lhe,
        };
        if self.open.0.last().is_some_and(may_continue) {
            self.open = Default::default();
        }
        if !self.options.allow_truncated && !self.is_full() {
            bail!(at self.lines.place(), "{fault}";
                "regenerate or copy it again, or keep the complete events with --allow-truncated");
        }
        run.info.truncated = true;
        run.info.warnings.push(format!("{fault}; only those are used"));
        if let Stated::MergingWeights { sum } = &mut run.info.cross_section {
            *sum = None;
        }
        Ok(())
    }
}
