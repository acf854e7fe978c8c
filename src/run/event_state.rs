//! One event as a card's expressions see it, with each definition computed on first use and kept for as long
//! as it holds.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use super::gaps::Gap;
use super::randomness::{Outcome, Randomness};
use super::settings::Settings;
use super::truth::{self, TruthEvent};
use crate::base::error::{Error, Result, error};
use crate::base::text::shorten;
use crate::card::plan::Plan;
use crate::events::Content;
use crate::expr::{Context, Identity, List, Object, PARTICLES, Value, sort_by_pt};
use crate::physics::attribute::Attribute;
use crate::physics::jet::Jets;
use crate::physics::momentum::Momentum;
use crate::physics::particles::ParticleDefinition;
use crate::surrogate::model::Model;

/// What a value holds for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Validity {
    Event,
    Draw,
    Outcome,
}

#[derive(Clone)]
struct Kept {
    value: Option<Value>,
    validity: Validity,
    /// The tagged objects that it read.
    reads: Vec<usize>,
}

pub(super) struct EventState<'a> {
    pub plan: &'a Plan,
    /// One for each of the plan's taggers, or none if outputs come from the table.
    pub models: &'a [Model],
    pub settings: &'a Settings,
    pub truth: &'a TruthEvent<'a>,
    jets: Vec<Option<Rc<Jets>>>,
    kept: Vec<Option<Kept>>,
    /// The definitions in `kept` that hold for one draw, and for one outcome.
    transient: [Vec<usize>; 2],
    /// Of what is being evaluated, so far.
    validity: Validity,
    pub randomness: Randomness,
    pub outcome: Outcome,
    /// The tagged objects whose outputs have been read, in that order and perhaps repeatedly.
    pub reads: Vec<usize>,
    pub gaps: BTreeSet<Gap>,
    /// The innermost definition that is being evaluated.
    current: Option<usize>,
    failure: Option<Error>,
}

impl<'a> EventState<'a> {
    pub fn new(
        plan: &'a Plan,
        models: &'a [Model],
        settings: &'a Settings,
        truth: &'a TruthEvent<'a>,
    ) -> Self {
        let (transient, randomness, outcome, reads, gaps, failure) = Default::default();
        let (jets, kept, validity) =
            (vec![None; plan.collections.len()], vec![None; plan.definitions.len()], Validity::Event);
        Self {
            plan,
            models,
            settings,
            truth,
            jets,
            kept,
            transient,
            validity,
            randomness,
            outcome,
            reads,
            gaps,
            current: None,
            failure,
        }
    }

    /// Forgets what held only for the outcome before, and if need be only for its draw.
    pub fn begin(&mut self, outcome: Outcome) {
        let is_same_draw =
            self.outcome.draw == outcome.draw && self.outcome.sums_efficiencies == outcome.sums_efficiencies;
        let stale = self.transient[usize::from(is_same_draw)..].iter_mut().flat_map(|own| own.drain(..));
        stale.for_each(|index| self.kept[index] = None);
        self.outcome = outcome;
    }

    /// Notes that what is being evaluated holds no longer than this.
    pub fn limit(&mut self, validity: Validity) {
        self.validity = self.validity.max(validity);
    }

    /// Expressions see a failure as a missing value, so it must be asked for afterwards.
    pub fn check(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), |error| Err(self.truth.event.blame(error)))
    }

    /// What a blocked outcome evaluates is nonsense, and is thrown away.
    pub fn note(&mut self, gap: Gap) {
        if !self.outcome.is_blocked {
            self.gaps.insert(gap);
        }
    }

    pub fn attempt<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.fail(error)).ok()
    }

    pub fn truth_momentum(&self, object: Identity) -> Option<Momentum> {
        Some(match &self.truth.event.content {
            Content::Jets(rows) => rows[object.index].momentum,
            Content::Particles(record) if object.collection == PARTICLES => {
                record.particles[object.index].momentum
            }
            Content::Particles(_) => self.jets[object.collection].as_ref()?.jets[object.index].momentum,
        })
    }

    fn needs_particles<T>(&mut self) -> Option<T> {
        self.attempt(Err(
            error!("the card needs particles, and a jet table has none"; "run it on HepMC events"),
        ))
    }
}

impl Context for EventState<'_> {
    fn definition(&mut self, index: usize) -> Option<Value> {
        if self.outcome.is_blocked || self.failure.is_some() {
            self.limit(Validity::Outcome);
            return None;
        }
        if self.kept[index].is_none() {
            let (outer, first_read) =
                (std::mem::replace(&mut self.validity, Validity::Event), self.reads.len());
            let outer_definition = self.current.replace(index);
            let value = self.plan.definitions[index].expr.evaluate(self);
            self.current = outer_definition;
            let (validity, mut reads) =
                (std::mem::replace(&mut self.validity, outer), self.reads.split_off(first_read));
            reads.sort_unstable();
            reads.dedup();
            if validity != Validity::Event {
                self.transient[usize::from(validity == Validity::Outcome)].push(index);
            }
            self.kept[index] = Some(Kept { value, validity, reads });
        }
        let kept = self.kept[index].as_ref()?;
        self.reads.extend(&kept.reads);
        self.validity = self.validity.max(kept.validity);
        kept.value.clone()
    }

    fn jets(&mut self, collection: usize) -> Option<List> {
        let object = |(index, momentum)| Object::new(Identity { collection, index }, momentum, None);
        match &self.truth.event.content {
            Content::Jets(rows) => {
                Some(rows.iter().map(|row| row.momentum).enumerate().map(object).collect())
            }
            Content::Particles(record) => {
                let jets = self.attempt(self.truth.jets(record, self.plan.collections[collection].1))?;
                Some(
                    self.jets[collection]
                        .insert(jets)
                        .jets
                        .iter()
                        .map(|jet| jet.momentum)
                        .enumerate()
                        .map(object)
                        .collect(),
                )
            }
        }
    }

    fn particles(&mut self, definition: ParticleDefinition) -> Option<List> {
        self.truth
            .record()
            .map(|record| self.truth.particles(record, definition))
            .or_else(|| self.needs_particles())
    }

    fn constituents(&mut self, jet: Identity) -> Option<List> {
        let Some(record) = self.truth.record() else { return self.needs_particles() };
        let Some(jets) = self.jets.get(jet.collection) else { return Some([].into()) };
        let mut constituents = truth::objects(record, &jets.as_ref()?.jets[jet.index].constituents);
        sort_by_pt(&mut constituents);
        Some(constituents.into())
    }

    fn attribute(&mut self, object: Identity, attribute: Attribute) -> Option<f64> {
        match &self.truth.event.content {
            Content::Jets(rows) => Some(rows[object.index].attributes[attribute as usize]),
            Content::Particles(record) if object.collection == PARTICLES => {
                record.attribute(object.index, attribute)
            }
            Content::Particles(record) => {
                self.jets[object.collection]
                    .as_ref()?
                    .attribute(object.index, attribute, record, || self.truth.labels(record))
            }
        }
    }

    fn output(&mut self, jet: Identity, output: usize) -> Option<f64> {
        self.flow_output(jet, output)
    }

    fn exceeds(&mut self, jet: Identity, output: usize, threshold: f64, inclusive: bool) -> Option<bool> {
        self.flow_exceeds(jet, output, threshold, inclusive)
    }

    fn network(&mut self, tagger: usize, output: usize, columns: &[f64]) -> Option<f64> {
        self.network_output(tagger, output, columns)
    }

    fn accepts(&mut self, source: usize, object: Option<&Object>, efficiency: f64) -> Option<bool> {
        self.decide(source, object, efficiency)
    }

    fn gaussian(&mut self, source: usize, object: Option<&Object>) -> Option<f64> {
        self.drawn_number(source, object, crate::base::normal::quantile)
    }

    fn undefined(&mut self) {
        if let Some(definition) = self.current {
            self.note(Gap::Undefined(definition));
        }
    }

    fn missing_input(&mut self, tagger: usize, column: usize) {
        self.note(Gap::Input { tagger, column });
    }

    fn reads(&self) -> usize {
        self.reads.len()
    }

    fn has_left_domain_since(&mut self, read: usize) -> bool {
        (read..self.reads.len()).any(|read| self.is_out_of_domain(self.reads[read]))
    }

    fn forget(&mut self, reads: Range<usize>) {
        if !reads.is_empty() {
            self.reads.drain(reads);
        }
    }

    fn fail(&mut self, mut error: Error) {
        if self.outcome.is_blocked {
            return;
        }
        if let (Some(definition), None) = (self.current, error.place()) {
            let written = &self.plan.definitions[definition].written;
            error = error.during(format!("`{}` ({})", shorten(written.trim(), 80), written.place));
        }
        self.failure.get_or_insert(error);
    }
}
