//! Evaluates one card's expressions on one event, under one outcome.
//!
//! It only joins the parts: truth, cache, random numbers, tagged objects and outcome. It never runs a model. Where
//! it lacks an answer, it notes the question and marks the outcome as waiting.

use std::ops::Range;
use std::rc::Rc;

use super::asking::{Asked, Asking, NoAnswer};
use super::cache::{Basis, Entry, Validity};
use super::gaps::Gap;
use super::memory::EventMemory;
use super::outcome::{Outcome, Progress};
use super::random::{Distribution, Variable};
use crate::base::error::{Error, Result, error};
use crate::base::text::shorten;
use crate::expr::{Context, Cumulative, Expr, Identity, List, Object, Subject, Value};
use crate::physics::attribute::Attribute;
use crate::physics::family::Relation;
use crate::physics::particles::ParticleDefinition;
use crate::run::graph::LinkedCard;
use crate::run::settings::Settings;
use crate::surrogate::model::questions::Above;

pub(in crate::run) struct Evaluation<'a> {
    pub card: &'a LinkedCard<'a>,
    settings: &'a Settings,
    memory: &'a mut EventMemory,
    outcome: &'a mut Outcome,
    /// Of what is being evaluated, so far.
    pub(super) basis: Basis,
    /// The innermost definition that is being evaluated.
    definition: Option<usize>,
    /// The fingerprint of the object that has last lacked an output for being unmatched.
    unmatched: Option<u64>,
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
        Self { card, settings, memory, outcome, basis: Basis::default(), definition: None, unmatched: None }
    }

    /// A cut is nearly always a definition, for which no evaluator needs to be set up.
    #[inline]
    pub(super) fn value_of(&mut self, expr: &Expr) -> Option<Value> {
        if let Expr::Definition(index) = *expr { self.definition(index) } else { expr.evaluate(self) }
    }

    /// Puts a question to one of the card's taggers. `None` if there is no answer, or none yet.
    fn ask<T>(&mut self, tagger: usize, question: impl FnOnce(&mut Asking) -> Asked<T>) -> Option<T> {
        let Self { card, settings, memory, outcome, basis, .. } = self;
        match question(&mut Asking { card, tagger, settings, memory, outcome, basis }) {
            Ok(answer) => return Some(answer),
            Err(NoAnswer::Missing) => {}
            Err(NoAnswer::Unmatched(object)) => self.unmatched = Some(object),
            Err(NoAnswer::Stopped(cause)) => return self.stop(cause),
            Err(NoAnswer::Failed(error)) => self.fail(error),
        }
        None
    }

    /// Evaluates a definition that is not in the cache, and puts it there.
    #[inline(never)]
    fn compute(&mut self, index: usize) -> Option<Value> {
        if self.outcome.progress != Progress::Going || self.memory.failure.is_some() {
            self.limit(Validity::Outcome);
            return None;
        }
        let (outer_basis, outer_definition) =
            (std::mem::take(&mut self.basis), self.definition.replace(index));
        let value = self.card.plan.definitions[index].expr.evaluate(self);
        self.unmatched = None;
        let basis = std::mem::replace(&mut self.basis, outer_basis).without_repeats();
        self.definition = outer_definition;
        self.basis.add(&basis);
        self.memory.cache.keep(self.card.nodes[index], Entry { value: value.clone(), basis }, self.outcome);
        value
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
}

impl Context for Evaluation<'_> {
    #[inline]
    fn definition(&mut self, index: usize) -> Option<Value> {
        let node = self.card.nodes[index];
        if let Some(Entry { value, basis }) = self.memory.cache.get(node, self.outcome) {
            self.basis.add(basis);
            return value.clone();
        }
        self.compute(index)
    }

    fn jets(&mut self, collection: usize) -> Option<List> {
        let position = self.card.clusterings[collection];
        let jets = self.memory.truth.jets(position);
        self.attempt(jets)
    }

    fn particles(&mut self, definition: ParticleDefinition) -> Option<List> {
        let particles = self.memory.truth.particles(definition);
        self.attempt(particles)
    }

    fn constituents(&mut self, jet: Identity) -> Option<List> {
        let constituents = self.memory.truth.constituents(jet);
        self.attempt(constituents)
    }

    fn relatives(&mut self, particle: Identity, relation: Relation) -> Option<List> {
        self.attempt(self.memory.truth.relatives(particle, relation))
    }

    fn cumulative(&mut self, density: &Expr, object: Option<&Object>) -> Option<&mut Option<Rc<Cumulative>>> {
        // The momentum tells a smeared object from the truth object behind it.
        let object =
            object.map(|object| [self.memory.truth.fingerprint(object), object.momentum().pt2().to_bits()]);
        Some(self.memory.cumulatives.entry((std::ptr::from_ref(density).addr(), object)).or_default())
    }

    fn attribute(&mut self, object: Identity, attribute: Attribute) -> Option<f64> {
        if attribute.needs_vertices() && !self.memory.truth.has_vertices() {
            self.fail(error!("the event has no vertex positions, so `{}` is not known", attribute.name();
                "give HepMC events that keep the position of each decay, as Pythia, Herwig and Sherpa write them"));
        }
        self.memory.truth.attribute(object, attribute)
    }

    fn describe(
        &mut self,
        tagger: usize,
        key: u64,
        object: Option<&Object>,
        columns: &[f64],
    ) -> Option<usize> {
        self.ask(tagger, |asking| asking.describe(key, object, columns))
    }

    fn is_unmatched(&mut self, object: &Object) -> bool {
        self.unmatched.take().is_some_and(|unmatched| unmatched == self.memory.truth.fingerprint(object))
    }

    fn output(&mut self, subject: Subject, output: usize) -> Option<f64> {
        if let (Subject::Jet(jet), true) = (subject, self.settings.true_outputs) {
            return self.memory.truth.true_output(jet, self.card.columns[output]);
        }
        let output = &self.card.plan.outputs[output];
        self.ask(output.tagger, |asking| asking.output(subject, output.index))
    }

    fn exceeds(&mut self, subject: Subject, output: usize, threshold: f64, inclusive: bool) -> Option<bool> {
        let (described, of_plan) = (self.card.plan.description(output), &self.card.plan.outputs[output]);
        let (manifest, encoded) =
            (&self.card.plan.taggers[of_plan.tagger].bundle.manifest, described.encode(threshold));
        // An object that may be unmatched may have no value to be beyond the threshold.
        if encoded.abs() > 1e30 && manifest.discrete().is_empty() {
            return Some(encoded < 0.0);
        }
        if self.settings.true_outputs || manifest.is_plain() || described.is_discrete() {
            return self
                .output(subject, output)
                .map(|value| value > threshold || inclusive && value == threshold);
        }
        self.ask(of_plan.tagger, |asking| asking.exceeds(subject, of_plan.index, encoded))
    }

    fn network(&mut self, tagger: usize, output: usize, columns: &[f64]) -> Option<f64> {
        self.ask(tagger, |asking| asking.network(output, columns))
    }

    fn accepts(&mut self, source: usize, object: Option<&Object>, mut efficiency: f64) -> Option<bool> {
        if self.card.varies.is_some() {
            // A map near one may be scaled past it.
            efficiency = efficiency.min(1.0);
        }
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
