//! Evaluates one card's expressions on one event, under one outcome.
//!
//! It only joins the parts: truth, cache, random numbers, tagged objects and outcome. It never runs a model. Where
//! it lacks an answer, it notes the question and marks the outcome as waiting.

use std::ops::Range;

use super::cache::{Basis, Cache, Entry, Validity};
use super::gaps::Gap;
use super::outcome::{Outcome, Progress};
use super::random::{self, Distribution, RandomNumbers, Variable};
use super::tagged::Tagged;
use super::truth::TruthEvent;
use crate::base::error::{Error, Result, error};
use crate::base::text::shorten;
use crate::events::event::Event;
use crate::expr::{Context, Identity, List, Object, Value};
use crate::physics::attribute::Attribute;
use crate::physics::particles::ParticleDefinition;
use crate::run::graph::{Graph, LinkedCard};
use crate::run::settings::Settings;
use crate::surrogate::bundle::manifest::Manifest;
use crate::surrogate::model::Inputs;
use crate::surrogate::model::questions::{Above, AtLatents, InFold};

/// Fewer draws would not give a jet's width.
const MIN_DRAWS_FOR_WIDTH: usize = 8;

/// What an event keeps from one card, outcome and round to the next.
pub(in crate::run) struct EventMemory {
    pub truth: TruthEvent,
    pub cache: Cache,
    random: RandomNumbers,
    pub tagged: Vec<Tagged>,
    failure: Option<Error>,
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

pub(in crate::run) struct Evaluation<'a> {
    pub card: &'a LinkedCard<'a>,
    settings: &'a Settings,
    memory: &'a mut EventMemory,
    outcome: &'a mut Outcome,
    /// Of what is being evaluated, so far.
    pub(super) basis: Basis,
    /// The innermost definition that is being evaluated.
    definition: Option<usize>,
}

impl<'a> Evaluation<'a> {
    pub fn new(
        card: &'a LinkedCard,
        settings: &'a Settings,
        memory: &'a mut EventMemory,
        outcome: &'a mut Outcome,
    ) -> Self {
        if !std::mem::replace(&mut outcome.is_begun, true) {
            memory.cache.begin(outcome);
        }
        Self { card, settings, memory, outcome, basis: Basis::default(), definition: None }
    }

    fn limit(&mut self, validity: Validity) {
        self.basis.validity = self.basis.validity.max(validity);
    }

    fn stop<T>(&mut self, cause: Progress) -> Option<T> {
        self.outcome.stop(cause);
        self.limit(Validity::Outcome);
        None
    }

    fn attempt<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.fail(error)).ok()
    }

    fn manifest(&self, tagger: usize) -> &'a Manifest {
        &self.card.plan.taggers[tagger].bundle.manifest
    }

    fn variable(&self, source: usize, object: Option<&Object>) -> Variable {
        let object = object.map_or(0, |object| self.memory.truth.fingerprint(object));
        Variable { source: self.card.sources[source], object }
    }

    fn random_number(
        &mut self,
        source: usize,
        object: Option<&Object>,
        distribution: Distribution,
    ) -> Option<f64> {
        let Some(draw) = self.outcome.draw else { return self.stop(Progress::Blocked) };
        let (variable, name) = (self.variable(source, object), &self.card.plan.sources[source]);
        Some(self.memory.random.of(variable, distribution, name, self.memory.truth.digest())[draw])
    }

    /// The member of a tagger that this outcome draws from.
    fn member(&mut self, tagger: usize) -> Option<usize> {
        let (Some(draw), Some(variant)) = (self.outcome.draw, self.outcome.variant) else {
            return self.stop(Progress::Blocked);
        };
        self.limit(Validity::Outcome);
        match variant.member {
            Some(member) if variant.tagger == tagger => Some(member),
            _ => Some(draw % self.manifest(tagger).member_count()),
        }
    }

    /// What a flow's model is to be told of `jet`. `None` if it lacks an attribute.
    fn tag(&mut self, jet: Identity, tagger: usize) -> Option<Tagged> {
        let source = &self.card.plan.taggers[tagger];
        let mut row = Vec::with_capacity(source.attributes.len());
        for (column, &attribute) in source.attributes.iter().enumerate() {
            let Some(value) = self.attribute(jet, attribute) else {
                self.missing_input(tagger, column);
                return None;
            };
            row.push(value);
        }
        let tagged = Tagged::of_jet(self.card.bundles[tagger], source, &self.memory.truth, jet, row);
        self.attempt(tagged)
    }

    /// Notes that an output of `jet` is read, and gives its position among the tagged objects.
    fn read_jet(&mut self, jet: Identity, tagger: usize) -> Option<usize> {
        let bundle = self.card.bundles[tagger];
        let known =
            self.memory.tagged.iter().position(|tagged| (tagged.bundle, tagged.jet) == (bundle, Some(jet)));
        if known.is_none() {
            let tagged = self.tag(jet, tagger)?;
            self.memory.tagged.push(tagged);
        }
        let position = known.unwrap_or(self.memory.tagged.len() - 1);
        if self.memory.tagged[position].is_off_convention {
            self.basis.gaps.push(Gap::Convention(bundle));
        }
        Some(*self.basis.reads.push_mut(position))
    }

    /// An output of a flow, encoded.
    fn drawn_output(&mut self, jet: Identity, output: usize) -> Option<f64> {
        let (tagger, output) = (self.card.plan.outputs[output].tagger, self.card.plan.outputs[output].index);
        let (member, position) = (self.member(tagger)?, self.read_jet(jet, tagger)?);
        let (bundle, manifest) = (&self.card.plan.taggers[tagger].bundle, self.manifest(tagger));
        let EventMemory { truth, tagged, .. } = &mut *self.memory;
        let question = || {
            let least = if manifest.non_closure.is_empty() { 1 } else { MIN_DRAWS_FOR_WIDTH };
            let momentum = truth.momentum(jet).unwrap_or_default();
            let key = random::flow_key(self.settings.seed, &bundle.digest, &truth.event, momentum);
            AtLatents::stratified(self.settings.draws.max(least), manifest.outputs.len(), key)
        };
        let kind = tagged[position].kind;
        let Some(reply) = tagged[position].draws.reply(question) else { return self.stop(Progress::Waiting) };
        let (draw, variant) = (self.outcome.draw?, self.outcome.variant?);
        let value = reply.as_ref().map_err(Error::clone).map(|draws| match variant.shift {
            Some((shifted, sign)) if (variant.tagger, shifted) == (tagger, output) => {
                let drawn = draws.get(member, draw, output);
                let widths = sign * manifest.non_closure_at(kind, output, drawn);
                drawn + widths * draws.width(manifest.member_count(), output)
            }
            _ => draws.get(member, draw, output),
        });
        self.attempt(value)
    }
}

impl Context for Evaluation<'_> {
    fn definition(&mut self, index: usize) -> Option<Value> {
        let node = self.card.nodes[index];
        if let Some(Entry { value, basis }) = self.memory.cache.get(node, self.outcome) {
            self.basis.add(basis);
            return value.clone();
        }
        if self.outcome.progress != Progress::Going || self.memory.failure.is_some() {
            self.limit(Validity::Outcome);
            return None;
        }
        let (outer_basis, outer_definition) =
            (std::mem::take(&mut self.basis), self.definition.replace(index));
        let value = self.card.plan.definitions[index].expr.evaluate(self);
        let basis = std::mem::replace(&mut self.basis, outer_basis).without_repeats();
        self.definition = outer_definition;
        self.basis.add(&basis);
        self.memory.cache.keep(node, Entry { value: value.clone(), basis }, self.outcome);
        value
    }

    fn jets(&mut self, collection: usize) -> Option<List> {
        let jets = self
            .memory
            .truth
            .jets(self.card.clusterings[collection], self.card.plan.collections[collection].1);
        self.attempt(jets)
    }

    fn particles(&mut self, definition: ParticleDefinition) -> Option<List> {
        let particles = self.memory.truth.particles(definition);
        self.attempt(particles)
    }

    fn constituents(&mut self, jet: Identity) -> Option<List> {
        self.attempt(self.memory.truth.constituents(jet))
    }

    fn attribute(&mut self, object: Identity, attribute: Attribute) -> Option<f64> {
        self.memory.truth.attribute(object, attribute)
    }

    fn output(&mut self, jet: Identity, output: usize) -> Option<f64> {
        if self.settings.true_outputs {
            return self.memory.truth.true_output(jet, self.card.columns[output]);
        }
        Some(self.card.plan.description(output).decode(self.drawn_output(jet, output)?))
    }

    fn exceeds(&mut self, jet: Identity, output: usize, threshold: f64, inclusive: bool) -> Option<bool> {
        let (encoded, tagger) =
            (self.card.plan.description(output).encode(threshold), self.card.plan.outputs[output].tagger);
        if encoded.abs() > 1e30 {
            return Some(encoded < 0.0);
        }
        if self.settings.true_outputs {
            return self
                .output(jet, output)
                .map(|value| value > threshold || inclusive && value == threshold);
        }
        if self.outcome.variant.is_some()
            || self.settings.sample
            || !self.manifest(tagger).has_exact_probabilities()
        {
            return Some(self.drawn_output(jet, output)? > encoded);
        }
        self.limit(Validity::Outcome);
        if self.outcome.progress != Progress::Going {
            return None;
        }
        let position = self.read_jet(jet, tagger)?;
        self.outcome.exceeds(position, encoded)
    }

    fn network(&mut self, tagger: usize, output: usize, columns: &[f64]) -> Option<f64> {
        if self.outcome.progress == Progress::Blocked {
            return self.stop(Progress::Blocked);
        }
        let (bundle, manifest) = (self.card.bundles[tagger], self.manifest(tagger));
        let member = if manifest.member_count() == 1 { 0 } else { self.member(tagger)? };
        let inputs = self.attempt(self.card.plan.taggers[tagger].bundle.input_values(columns))?;
        let tagged = &mut self.memory.tagged;
        let position =
            tagged.iter().position(|other| other.bundle == bundle && other.inputs.values == inputs);
        let position = position.unwrap_or_else(|| {
            tagged.push(Tagged::new(bundle, None, Inputs { values: inputs, unencoded: None }));
            tagged.len() - 1
        });
        self.basis.reads.push(position);
        let fold = self.memory.truth.event.number.rem_euclid(manifest.fold_count() as i64) as usize;
        let Some(reply) = tagged[position].values.reply(|| InFold(fold)) else {
            return self.stop(Progress::Waiting);
        };
        let value = reply.as_ref().map(|values| values.0[(member, output)]).map_err(Error::clone);
        self.attempt(value)
    }

    fn accepts(&mut self, source: usize, object: Option<&Object>, efficiency: f64) -> Option<bool> {
        if !(0.0..=1.0).contains(&efficiency) {
            let name = &self.card.plan.sources[source];
            let fault = error!("the efficiency `{name}`, or one that shares its random number, is {efficiency}";
                "keep it from 0 to 1, if need be with clamp(…)");
            return self.attempt(Err(fault.at(&name.place)));
        }
        if efficiency == 0.0 || efficiency == 1.0 {
            return Some(efficiency == 1.0);
        }
        if self.outcome.sums_efficiencies {
            self.limit(Validity::Outcome);
            return self.outcome.accepts(self.variable(source, object), efficiency);
        }
        self.limit(Validity::DrawnEfficiencies);
        Some(self.random_number(source, object, Distribution::Uniform)? < efficiency)
    }

    fn gaussian(&mut self, source: usize, object: Option<&Object>) -> Option<f64> {
        self.limit(Validity::Draw);
        self.random_number(source, object, Distribution::Normal)
    }

    fn undefined(&mut self) {
        if let Some(definition) = self.definition {
            self.basis.gaps.push(Gap::Undefined(self.card.nodes[definition]));
        }
    }

    fn missing_input(&mut self, tagger: usize, column: usize) {
        self.basis.gaps.push(Gap::Input { bundle: self.card.bundles[tagger], column });
    }

    fn is_waiting(&self) -> bool {
        self.outcome.progress == Progress::Waiting
    }

    fn reads(&self) -> usize {
        self.basis.reads.len()
    }

    fn has_left_domain_since(&mut self, read: usize) -> bool {
        let mut has_left = false;
        for read in read..self.basis.reads.len() {
            let tagged = &mut self.memory.tagged[self.basis.reads[read]];
            match tagged.flag {
                Some(flag) => has_left |= flag.is_some(),
                None => {
                    tagged.domain.reply(|| Above::thresholds(&[]));
                    self.stop::<()>(Progress::Waiting);
                }
            }
        }
        has_left
    }

    fn forget(&mut self, reads: Range<usize>) {
        if !reads.is_empty() {
            self.basis.reads.drain(reads);
        }
    }

    fn fail(&mut self, mut error: Error) {
        if self.outcome.progress != Progress::Going {
            return;
        }
        if let (Some(definition), None) = (self.definition, error.place()) {
            let written = &self.card.plan.definitions[definition].written;
            error = error.during(format!("`{}` ({})", shorten(written.trim(), 80), written.place));
        }
        self.memory.failure.get_or_insert(error);
    }
}
