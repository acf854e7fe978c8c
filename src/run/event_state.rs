//! One event as expressions see it: its jets and definitions, each computed on first use, and the
//! surrogates' outputs under the outcome that is being followed.

use std::cell::OnceCell;
use std::rc::Rc;

use super::draws;
use super::settings::Settings;
use crate::base::error::{Error, Result};
use crate::card::plan::Plan;
use crate::events::{Content, Event};
use crate::expr::{Context, Object, Value};
use crate::physics::jet::{Attribute, Jets};
use crate::physics::labels::Truth;
use crate::physics::momentum::Momentum;
use crate::surrogate::ensemble::{Ensemble, Solved};
use crate::surrogate::manifest::Output;

/// A jet whose surrogate outputs have been asked for.
pub(super) struct TaggedJet {
    pub tagger: usize,
    object: Object,
    pub inputs: Vec<f64>,
    draws: Option<Solved>,
}

/// The interval, in the flow's space, to which an outcome confines a tagged jet's output.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub jet: usize,
    pub bounds: [f64; 2],
}

/// How outputs are decided.
pub(super) enum Outcome {
    /// By `script`, which says for each threshold met whether the output is above it, and grows as needed.
    Summed { script: Vec<bool>, followed: usize, cells: Vec<Cell>, needs_draws: bool },
    /// By this draw of these members, one for each tagger.
    Drawn { draw: usize, members: Vec<usize>, shift: Option<Shift> },
}

/// Moves one output of one tagger by this many widths of each jet's draws.
#[derive(Clone, Copy)]
pub(super) struct Shift {
    pub tagger: usize,
    pub output: usize,
    pub widths: f64,
}

/// Fewer draws would not give a jet's width.
const MIN_DRAWS_FOR_WIDTH: usize = 8;

impl Outcome {
    pub fn following(script: Vec<bool>) -> Self {
        Self::Summed { script, followed: 0, cells: Vec::new(), needs_draws: false }
    }
}

pub(super) struct EventState<'a> {
    pub plan: &'a Plan,
    /// One for each of the plan's taggers, or none if outputs come from the table.
    pub ensembles: &'a [Ensemble],
    pub settings: &'a Settings,
    event: &'a Event,
    jets: Vec<Option<Jets>>,
    truth: OnceCell<Truth>,
    values: Vec<Option<Option<Value>>>,
    /// The definitions in `values` that hold for the current outcome only.
    transient: Vec<usize>,
    pub tagged: Vec<TaggedJet>,
    pub outcome: Outcome,
    /// The tagged jets whose outputs the current outcome has read, in that order.
    pub jets_read: Vec<usize>,
    pub has_undefined: bool,
    failure: Option<Error>,
}

impl<'a> EventState<'a> {
    pub fn new(plan: &'a Plan, ensembles: &'a [Ensemble], settings: &'a Settings, event: &'a Event) -> Self {
        Self {
            plan,
            ensembles,
            settings,
            event,
            jets: plan.collections.iter().map(|_| None).collect(),
            truth: OnceCell::new(),
            values: vec![None; plan.definitions.len()],
            transient: Vec::new(),
            tagged: Vec::new(),
            outcome: Outcome::following(Vec::new()),
            jets_read: Vec::new(),
            has_undefined: false,
            failure: None,
        }
    }

    pub fn begin(&mut self, outcome: Outcome) {
        self.transient.drain(..).for_each(|index| self.values[index] = None);
        self.outcome = outcome;
        self.jets_read.clear();
    }

    /// Expressions see a failure as a missing value, so it must be asked for afterwards.
    pub fn check(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), |error| Err(self.blame(error)))
    }

    pub fn blame(&self, error: Error) -> Error {
        self.event.blame(error)
    }

    fn attempt<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.failure = self.failure.take().or(Some(error))).ok()
    }

    fn description(&self, output: usize) -> &'a Output {
        let output = &self.plan.outputs[output];
        &self.plan.taggers[output.tagger].bundle.manifest.outputs[output.index]
    }

    fn true_output(&self, object: Object, output: usize) -> Option<f64> {
        let Content::Jets(rows) = &self.event.content else { return None };
        rows[object.index].outputs.get(output).copied()
    }

    /// Notes that an output of `object` is read, and gives its position among the tagged jets.
    fn read(&mut self, object: Object, tagger: usize) -> Option<usize> {
        let known = self.tagged.iter().position(|jet| jet.tagger == tagger && jet.object == object);
        if known.is_none() {
            let source = &self.plan.taggers[tagger];
            let row: Vec<f64> = source
                .attributes
                .iter()
                .map(|&attribute| self.attribute(object, attribute))
                .collect::<Option<_>>()?;
            let inputs = self.attempt(source.bundle.input_values(&row))?;
            self.tagged.push(TaggedJet { tagger, object, inputs, draws: None });
        }
        let jet = known.unwrap_or(self.tagged.len() - 1);
        if !self.jets_read.contains(&jet) {
            self.jets_read.push(jet);
        }
        Some(jet)
    }

    /// The output in the flow's space, under a drawn outcome.
    fn drawn(&mut self, object: Object, output: usize) -> Option<f64> {
        let (tagger, index) = (self.plan.outputs[output].tagger, self.plan.outputs[output].index);
        let (draw, member, shift) = match &mut self.outcome {
            Outcome::Drawn { draw, members, shift } => (*draw, members[tagger], *shift),
            Outcome::Summed { needs_draws, .. } => {
                *needs_draws = true;
                return None;
            }
        };
        let jet = self.read(object, tagger)?;
        let ensemble = &self.ensembles[tagger];
        let least = if ensemble.bundle.manifest.non_closure.is_empty() { 1 } else { MIN_DRAWS_FOR_WIDTH };
        let count = self.settings.draws.max(least);
        if self.tagged[jet].draws.is_none() {
            let key =
                draws::key(self.settings.seed, &ensemble.bundle.digest, self.event, self.momentum(object)?);
            let draws = ensemble.draw(&self.tagged[jet].inputs, count, key);
            self.tagged[jet].draws = self.attempt(draws);
        }
        let draws = self.tagged[jet].draws.as_ref()?;
        let shift = shift.filter(|shift| (shift.tagger, shift.output) == (tagger, index));
        let moved =
            shift.map_or(0.0, |shift| shift.widths * draws.width(ensemble.members(), 0..count, index));
        Some(draws.get(member, draw, index) + moved)
    }
}

impl Context for EventState<'_> {
    fn definition(&mut self, index: usize) -> Option<Value> {
        if self.values[index].is_none() {
            let definition = &self.plan.definitions[index];
            self.values[index] = Some(definition.expr.evaluate(self));
            self.transient.extend(definition.random.then_some(index));
        }
        self.values[index].clone().flatten()
    }

    fn collection(&mut self, collection: usize) -> Option<Rc<[Object]>> {
        let count = match &self.event.content {
            Content::Jets(rows) => rows.len(),
            Content::Particles(record) => {
                if self.jets[collection].is_none() {
                    self.jets[collection] =
                        self.attempt(Jets::new(record, self.plan.collections[collection].1));
                }
                self.jets[collection].as_ref()?.count()
            }
        };
        Some((0..count).map(|index| Object { collection, index }).collect())
    }

    fn momentum(&mut self, object: Object) -> Option<Momentum> {
        Some(match &self.event.content {
            Content::Jets(rows) => rows[object.index].momentum,
            Content::Particles(_) => self.jets[object.collection].as_ref()?.momentum(object.index),
        })
    }

    fn attribute(&mut self, object: Object, attribute: Attribute) -> Option<f64> {
        Some(match &self.event.content {
            Content::Jets(rows) => rows[object.index].attributes[attribute as usize],
            Content::Particles(record) => {
                let truth = || self.truth.get_or_init(|| Truth::new(record));
                self.jets[object.collection].as_ref()?.attribute(object.index, attribute, truth)
            }
        })
    }

    fn output(&mut self, object: Object, output: usize) -> Option<f64> {
        if self.settings.true_outputs {
            return self.true_output(object, output);
        }
        Some(self.description(output).decode(self.drawn(object, output)?))
    }

    fn exceeds(&mut self, object: Object, output: usize, threshold: f64, inclusive: bool) -> Option<bool> {
        let (encoded, tagger) =
            (self.description(output).encode(threshold), self.plan.outputs[output].tagger);
        if encoded.abs() > 1e30 {
            return Some(encoded < 0.0);
        }
        if self.settings.true_outputs {
            return self
                .true_output(object, output)
                .map(|value| value > threshold || inclusive && value == threshold);
        }
        if matches!(self.outcome, Outcome::Drawn { .. })
            || self.settings.sample
            || !self.ensembles[tagger].has_exact_probabilities()
        {
            return Some(self.drawn(object, output)? > encoded);
        }
        let jet = self.read(object, tagger)?;
        let Outcome::Summed { script, followed, cells, .. } = &mut self.outcome else { return None };
        let position = cells.iter().position(|cell| cell.jet == jet).unwrap_or_else(|| {
            cells.push(Cell { jet, bounds: [f64::NEG_INFINITY, f64::INFINITY] });
            cells.len() - 1
        });
        let [low, high] = &mut cells[position].bounds;
        if encoded <= *low || encoded >= *high {
            return Some(encoded <= *low);
        }
        if *followed == script.len() {
            script.push(true);
        }
        let above = script[*followed];
        *followed += 1;
        *(if above { low } else { high }) = encoded;
        Some(above)
    }

    fn undefined(&mut self) {
        self.has_undefined = true;
    }
}
