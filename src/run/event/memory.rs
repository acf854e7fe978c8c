//! What an event keeps from one card, outcome and round to the next.

use std::collections::HashMap;
use std::rc::Rc;

use super::cache::Cache;
use super::random::RandomNumbers;
use super::tagged::Tagged;
use super::truth::TruthEvent;
use crate::base::error::{Error, Result};
use crate::events::event::Event;
use crate::expr::Cumulative;
use crate::run::graph::Graph;
use crate::run::settings::Settings;

/// The address of a smearing's density, and the object that it is for.
type DensityKey = (usize, Option<[u64; 2]>);

pub(in crate::run) struct EventMemory {
    pub truth: TruthEvent,
    pub cache: Cache,
    pub(super) random: RandomNumbers,
    pub tagged: Vec<Tagged>,
    pub(super) cumulatives: HashMap<DensityKey, Option<Rc<Cumulative>>>,
    pub(super) failure: Option<Error>,
}

impl EventMemory {
    pub fn new(event: Event, graph: &Graph, settings: &Settings) -> Self {
        Self {
            truth: TruthEvent::new(event, &graph.clusterings),
            cache: Cache::new(graph.nodes.len()),
            random: RandomNumbers::new(settings.seed, settings.draws),
            tagged: Vec::new(),
            cumulatives: HashMap::new(),
            failure: None,
        }
    }

    /// Expressions see a failure as a missing value, so it must be asked for afterwards.
    pub fn check(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), |error| Err(self.truth.event.blame(error)))
    }
}
