//! The outputs of flows and networks under the outcome that is being followed.

use super::draws;
use super::event_state::{EventState, Validity};
use crate::events::Content;
use crate::expr::{Context, Identity};
use crate::surrogate::ensemble::Solved;
use crate::surrogate::manifest::Output;
use crate::surrogate::model::Model;

/// Fewer draws would not give a jet's width.
const MIN_DRAWS_FOR_WIDTH: usize = 8;

/// A jet whose flow outputs have been asked for, or one set of a network's inputs.
pub(super) struct Tagged {
    pub tagger: usize,
    jet: Option<Identity>,
    pub inputs: Vec<f64>,
    draws: Option<Solved>,
    /// A network's, by member.
    outputs: Vec<Vec<f64>>,
    /// Known only if an expression had to ask.
    is_out_of_domain: Option<bool>,
}

/// The interval, in the flow's space, to which an outcome confines a tagged jet's output.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub jet: usize,
    pub bounds: [f64; 2],
}

/// The member of each tagger that an outcome is drawn from.
pub(super) struct Members {
    pub each: Vec<usize>,
    pub shift: Option<Shift>,
}

/// Moves one output of one tagger by this many widths of each jet's draws.
#[derive(Clone, Copy)]
pub(super) struct Shift {
    pub tagger: usize,
    pub output: usize,
    pub widths: f64,
}

impl<'a> EventState<'a> {
    fn description(&self, output: usize) -> &'a Output {
        let output = &self.plan.outputs[output];
        &self.plan.taggers[output.tagger].bundle.manifest.outputs[output.index]
    }

    fn true_output(&self, jet: Identity, output: usize) -> Option<f64> {
        let Content::Jets(rows) = &self.truth.event.content else { return None };
        rows[jet.index].outputs.get(output).copied()
    }

    pub(super) fn is_out_of_domain(&mut self, position: usize) -> bool {
        let tagged = &self.randomness.tagged[position];
        if tagged.is_out_of_domain.is_none() {
            let flags = self.models[tagged.tagger].flags(&[&tagged.inputs]);
            self.randomness.tagged[position].is_out_of_domain =
                self.attempt(flags).map(|flags| flags[0].is_some());
        }
        self.randomness.tagged[position].is_out_of_domain == Some(true)
    }

    /// Notes that an output of `jet` is read, and gives its position among the tagged objects.
    fn read(&mut self, jet: Identity, tagger: usize) -> Option<usize> {
        let known =
            self.randomness.tagged.iter().position(|own| own.tagger == tagger && own.jet == Some(jet));
        if known.is_none() {
            let source = &self.plan.taggers[tagger];
            let mut row = Vec::with_capacity(source.attributes.len());
            for (column, &attribute) in source.attributes.iter().enumerate() {
                let Some(value) = self.attribute(jet, attribute) else {
                    self.missing_input(tagger, column);
                    return None;
                };
                row.push(value);
            }
            let inputs = self.attempt(source.bundle.input_values(&row))?;
            self.randomness.tagged.push(Tagged {
                tagger,
                jet: Some(jet),
                inputs,
                draws: None,
                outputs: Vec::new(),
                is_out_of_domain: None,
            });
        }
        Some(*self.reads.push_mut(known.unwrap_or(self.randomness.tagged.len() - 1)))
    }

    /// The output in the flow's space, under a drawn outcome.
    fn drawn(&mut self, jet: Identity, output: usize) -> Option<f64> {
        let (tagger, index) = (self.plan.outputs[output].tagger, self.plan.outputs[output].index);
        let Some((draw, members)) = self.outcome.draw.zip(self.outcome.members.as_ref()) else {
            return self.block();
        };
        let (member, shift, ensemble) = (members.each[tagger], members.shift, self.models[tagger].flow()?);
        self.limit(Validity::Outcome);
        let position = self.read(jet, tagger)?;
        let least = if ensemble.bundle.manifest.non_closure.is_empty() { 1 } else { MIN_DRAWS_FOR_WIDTH };
        let count = self.settings.draws.max(least);
        if self.randomness.tagged[position].draws.is_none() {
            let key = draws::key(
                self.settings.seed,
                &ensemble.bundle.digest,
                self.truth.event,
                self.truth_momentum(jet)?,
            );
            let draws = ensemble.draw(&self.randomness.tagged[position].inputs, count, key);
            self.randomness.tagged[position].draws = self.attempt(draws);
        }
        let draws = self.randomness.tagged[position].draws.as_ref()?;
        let shift = shift.filter(|shift| (shift.tagger, shift.output) == (tagger, index));
        let moved =
            shift.map_or(0.0, |shift| shift.widths * draws.width(ensemble.members(), 0..count, index));
        Some(draws.get(member, draw, index) + moved)
    }

    pub(super) fn flow_output(&mut self, jet: Identity, output: usize) -> Option<f64> {
        if self.settings.true_outputs {
            return self.true_output(jet, output);
        }
        Some(self.description(output).decode(self.drawn(jet, output)?))
    }

    pub(super) fn flow_exceeds(
        &mut self,
        jet: Identity,
        output: usize,
        threshold: f64,
        inclusive: bool,
    ) -> Option<bool> {
        let (encoded, tagger) =
            (self.description(output).encode(threshold), self.plan.outputs[output].tagger);
        if encoded.abs() > 1e30 {
            return Some(encoded < 0.0);
        }
        if self.settings.true_outputs {
            return self
                .true_output(jet, output)
                .map(|value| value > threshold || inclusive && value == threshold);
        }
        if self.outcome.members.is_some()
            || self.settings.sample
            || !self.models[tagger].flow()?.has_exact_probabilities()
        {
            return Some(self.drawn(jet, output)? > encoded);
        }
        self.limit(Validity::Outcome);
        if self.outcome.is_blocked {
            return None;
        }
        let (jet, cells) = (self.read(jet, tagger)?, &mut self.outcome.cells);
        let position = cells.iter().position(|cell| cell.jet == jet).unwrap_or(cells.len());
        cells.extend(
            (position == cells.len()).then_some(Cell { jet, bounds: [f64::NEG_INFINITY, f64::INFINITY] }),
        );
        let Some((above, bounds)) = self.outcome.split(self.outcome.cells[position].bounds, encoded) else {
            return self.block();
        };
        self.outcome.cells[position].bounds = bounds;
        Some(above)
    }

    pub(super) fn network_output(&mut self, tagger: usize, output: usize, columns: &[f64]) -> Option<f64> {
        let Model::Network(networks) = &self.models[tagger] else { return None };
        let member = match &self.outcome.members {
            _ if self.outcome.is_blocked => return self.block(),
            _ if networks.bundle.manifest.member_count() == 1 => 0,
            Some(members) => members.each[tagger],
            None => return self.block(),
        };
        if networks.bundle.manifest.member_count() > 1 {
            self.limit(Validity::Outcome);
        }
        let inputs = self.attempt(networks.bundle.input_values(columns))?;
        let known =
            self.randomness.tagged.iter().position(|own| own.tagger == tagger && own.inputs == inputs);
        if known.is_none() {
            let outputs = self.attempt(networks.evaluate(self.truth.event.number, &inputs))?;
            self.randomness.tagged.push(Tagged {
                tagger,
                jet: None,
                inputs,
                draws: None,
                outputs,
                is_out_of_domain: None,
            });
        }
        let position = *self.reads.push_mut(known.unwrap_or(self.randomness.tagged.len() - 1));
        Some(self.randomness.tagged[position].outputs[member][output])
    }
}
