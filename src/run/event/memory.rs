//! What an event keeps from one card, outcome and round to the next.

use super::cache::Cache;
use super::random::RandomNumbers;
use super::tagged::Tagged;
use super::truth::TruthEvent;
use crate::base::error::{Error, Result};
use crate::events::event::Event;
use crate::run::graph::Graph;
use crate::run::settings::Settings;

pub(in crate::run) struct EventMemory {
    pub truth: TruthEvent,
    pub cache: Cache,
    pub(super) random: RandomNumbers,
    pub tagged: Vec<Tagged>,
    pub(super) failure: Option<Error>,
}

impl EventMemory {
    pub fn new(event: Event, graph: &Graph, settings: &Settings) -> Self {
        Self {
            truth: TruthEvent::new(event, graph.clusterings.len()),
            cache: Cache::new(graph.nodes.len()),
            random: RandomNumbers::new(settings.seed, settings.draws),
            tagged: Vec::new(),
            failure: None,
        }
    }

    /// Expressions see a failure as a missing value, so it must be asked for afterwards.
    pub fn check(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), |error| Err(self.truth.event.blame(error)))
    }
}
