//! What one tagger says of an object, under one outcome.
//!
//! Discrete outputs are settled one after the other, and the continuous ones come last. For each step there is a
//! tagged object with the values so far.

use super::cache::{Basis, Validity};
use super::gaps::Gap;
use super::memory::EventMemory;
use super::outcome::{Outcome, Progress};
use super::random::{self, Distribution, Variable};
use super::tagged::Tagged;
use crate::base::error::{Error, error};
use crate::base::normal;
use crate::card::plan::Tagger;
use crate::expr::{Identity, Object, Subject};
use crate::run::graph::LinkedCard;
use crate::run::settings::Settings;
use crate::surrogate::bundle::manifest::Manifest;
use crate::surrogate::model::Inputs;
use crate::surrogate::model::questions::{Above, AtLatents, InFold, QuickDraws};

/// Fewer draws would not give a jet's width.
const MIN_DRAWS_FOR_WIDTH: usize = 8;

pub(super) enum NoAnswer {
    Missing,
    /// The object with this fingerprint is not reconstructed.
    Unmatched(u64),
    Stopped(Progress),
    Failed(Error),
}

pub(super) type Asked<T> = Result<T, NoAnswer>;

const WAITING: NoAnswer = NoAnswer::Stopped(Progress::Waiting);

impl From<Error> for NoAnswer {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub(super) struct Asking<'a> {
    pub card: &'a LinkedCard<'a>,
    pub tagger: usize,
    pub settings: &'a Settings,
    pub memory: &'a mut EventMemory,
    pub outcome: &'a mut Outcome,
    /// Of what is being evaluated.
    pub basis: &'a mut Basis,
}

impl<'a> Asking<'a> {
    fn tagger(&self) -> &'a Tagger {
        &self.card.plan.taggers[self.tagger]
    }

    fn manifest(&self) -> &'a Manifest {
        &self.tagger().bundle.manifest
    }

    /// The position of the tagged object for which `is_it` holds, if there is one for this tagger.
    fn known(&self, is_it: impl Fn(&Tagged) -> bool) -> Option<usize> {
        self.memory
            .tagged
            .iter()
            .position(|tagged| tagged.bundle == self.card.bundles[self.tagger] && is_it(tagged))
    }

    fn add(&mut self, tagged: Tagged) -> usize {
        self.memory.tagged.push(tagged);
        self.memory.tagged.len() - 1
    }

    /// The draw in hand, and the member that it is from.
    fn draw_and_member(&mut self) -> Asked<(usize, usize)> {
        let (Some(draw), Some(variant)) = (self.outcome.draw, self.outcome.variant) else {
            return Err(NoAnswer::Stopped(Progress::Blocked));
        };
        self.basis.validity = Validity::Outcome;
        let varied = variant.member.filter(|_| variant.tagger == self.tagger);
        Ok((draw, varied.unwrap_or(draw % self.manifest().member_count())))
    }

    /// Which way the variant in hand moves `output` by its non-closure, if it does.
    fn shift_sign(&self, output: usize) -> Option<f64> {
        let variant = self.outcome.variant.filter(|variant| variant.tagger == self.tagger)?;
        variant.shift.filter(|&(shifted, _)| shifted == output).map(|(_, sign)| sign)
    }

    /// Whether thresholds are summed over, with their probabilities left to the last round.
    fn sums_thresholds(&self) -> bool {
        self.outcome.variant.is_none() && !self.settings.sample
    }

    fn tag(&mut self, jet: Identity) -> Asked<Tagged> {
        let (bundle, truth, mut row) = (self.card.bundles[self.tagger], &self.memory.truth, Vec::new());
        for (column, &attribute) in self.tagger().attributes.iter().enumerate() {
            let Some(value) = truth.attribute(jet, attribute) else {
                self.basis.gaps.push(Gap::Input { bundle, column });
                return Err(NoAnswer::Missing);
            };
            row.push(value);
        }
        let momentum = truth.momentum(jet).unwrap_or_default();
        let tagged = Tagged::of_jet(bundle, self.tagger(), truth, jet, row)?;
        Ok(Tagged { fingerprint: random::fingerprint(&momentum, true), momentum, ..tagged })
    }

    /// The position of an object, or of the event, whose inputs are computed from `columns`.
    pub fn describe(&mut self, key: u64, object: Option<&Object>, columns: &[f64]) -> Asked<usize> {
        let (manifest, truth) = (self.manifest(), &self.memory.truth);
        if let Some((subjects, object)) = manifest.objects.zip(object)
            && let Some(ids) = subjects.ids()
            && !truth.particle_id(object).is_some_and(|id| ids.contains(&id))
        {
            let fault = error!("{} is for {subjects}, and is asked about another object", manifest.name;
                "read its outputs only of those, as in if(abs(id) == 11, …, …)");
            return Err(fault.into());
        }
        let (values, fingerprint) = (
            self.tagger().bundle.input_values(columns)?,
            object.map_or(0, |object| truth.fingerprint(object)),
        );
        if let Some(position) =
            self.known(|tagged| tagged.fingerprint == fingerprint && tagged.inputs.values == values)
        {
            return Ok(position);
        }
        let tagged = Tagged::new(self.card.bundles[self.tagger], None, Inputs { values, unencoded: None });
        let momentum = object.map(|object| *object.momentum()).unwrap_or_default();
        Ok(self.add(Tagged { fingerprint, momentum, key, ..tagged }))
    }

    /// Notes that an output of `subject` is read, and gives its position.
    fn read(&mut self, subject: Subject) -> Asked<usize> {
        let position = match subject {
            Subject::Described(position) => position,
            Subject::Jet(jet) => match self.known(|tagged| tagged.jet == Some(jet)) {
                Some(position) => position,
                None => self.tag(jet).map(|tagged| self.add(tagged))?,
            },
        };
        if self.memory.tagged[position].is_off_convention {
            self.basis.gaps.push(Gap::Convention(self.card.bundles[self.tagger]));
        }
        Ok(*self.basis.reads.push_mut(position))
    }

    /// Whether the next output of the object at `position` is above an encoded threshold.
    fn decide(&mut self, position: usize, threshold: f64) -> Asked<bool> {
        self.basis.validity = Validity::Outcome;
        if self.outcome.progress != Progress::Going {
            return Err(NoAnswer::Missing);
        }
        self.outcome.exceeds(position, threshold).ok_or(NoAnswer::Missing)
    }

    /// The chance of each value of a discrete output or of a lower one, but for the last, under the variant in hand.
    fn cumulative(&mut self, position: usize, output: usize) -> Asked<Vec<f64>> {
        let (manifest, (_, member), sign) =
            (self.manifest(), self.draw_and_member()?, self.shift_sign(output));
        let (steps, tagged) = (manifest.outputs[output].steps(), &mut self.memory.tagged[position]);
        let probabilities = tagged
            .steps
            .reply(|| Above::thresholds(&steps))
            .ok_or(WAITING)?
            .as_ref()
            .map_err(Error::clone)?;
        let below = |(index, &step): (usize, &f64)| {
            let shift = sign.map_or(0.0, |sign| sign * manifest.non_closure_at(tagged.kind, output, step));
            normal::above(shift - probabilities.latent(member, index))
        };
        Ok(steps.iter().enumerate().map(below).collect())
    }

    /// The value of the discrete output at `stage`, for an object that has those before it settled.
    fn class(&mut self, position: usize, stage: usize) -> Asked<i64> {
        let output = self.manifest().output_after(stage);
        let values = &self.manifest().outputs[output].values;
        let (mut low, mut high) = (0, values.len() - 1);
        if self.sums_thresholds() {
            while low < high {
                let middle = (low + high) / 2;
                if self.decide(position, values[middle] as f64 + 0.5)? {
                    low = middle + 1
                } else {
                    high = middle
                }
            }
            return Ok(values[low]);
        }
        let (cumulative, source) = (self.cumulative(position, output)?, self.tagger().sources[stage]);
        let Tagged { fingerprint, key, .. } = self.memory.tagged[position];
        let variable = Variable { source: self.card.sources[source], object: fingerprint ^ key };
        if self.outcome.progress != Progress::Going {
            return Err(NoAnswer::Missing);
        }
        if self.outcome.sums_class(variable, values.len()) {
            let first =
                cumulative.iter().position(|&below| self.outcome.accepts(variable, below) == Some(true));
            return Ok(values[first.unwrap_or(high)]);
        }
        let (draw, _) = self.draw_and_member()?;
        let EventMemory { random, truth, .. } = &mut *self.memory;
        let uniform =
            random.of(variable, Distribution::Uniform, &self.card.plan.sources[source], truth.digest())[draw];
        Ok(values[cumulative.iter().position(|&below| uniform < below).unwrap_or(high)])
    }

    /// The position of `subject` once this many of its discrete outputs are settled.
    fn settle(&mut self, subject: Subject, count: usize) -> Asked<usize> {
        let mut position = self.read(subject)?;
        for (stage, output) in self.manifest().discrete()[..count].iter().enumerate() {
            let value = self.class(position, stage)?;
            if output.unmatched == Some(value) {
                return Err(NoAnswer::Unmatched(self.memory.tagged[position].fingerprint));
            }
            position = match self.known(|tagged| tagged.settles == Some((position, value))) {
                Some(known) => known,
                None => self.add(self.memory.tagged[position].settled(position, value)),
            };
        }
        Ok(position)
    }

    /// A continuous output, encoded.
    fn drawn(&mut self, subject: Subject, output: usize) -> Asked<f64> {
        let (manifest, (draw, member), sign) =
            (self.manifest(), self.draw_and_member()?, self.shift_sign(output));
        let (position, digest) =
            (self.settle(subject, manifest.discrete().len())?, self.tagger().bundle.random_key());
        let (event, tagged) = (&self.memory.truth.event, &mut self.memory.tagged[position]);
        let question = || {
            let least = if manifest.non_closure.is_empty() { 1 } else { MIN_DRAWS_FOR_WIDTH };
            let key = random::flow_key(self.settings.seed ^ tagged.key, digest, event, tagged.momentum);
            QuickDraws(AtLatents::stratified(
                self.settings.draws.max(least),
                manifest.continuous().len(),
                key,
            ))
        };
        let draws = tagged.draws.reply(question).ok_or(WAITING)?.as_ref().map_err(Error::clone)?;
        let drawn = draws.get(member, draw, output);
        let Some(sign) = sign else { return Ok(drawn) };
        tagged.widths.resize(manifest.continuous().len(), None);
        let width =
            *tagged.widths[output].get_or_insert_with(|| draws.width(manifest.member_count(), output));
        Ok(drawn + sign * manifest.non_closure_at(tagged.kind, output, drawn) * width)
    }

    /// A plain network's output for the object that `subject` gives.
    fn plain(&mut self, output: usize, subject: impl FnOnce(&mut Self) -> Asked<Subject>) -> Asked<f64> {
        let manifest = self.manifest();
        if self.outcome.progress == Progress::Blocked {
            return Err(NoAnswer::Stopped(Progress::Blocked));
        }
        let is_certain = manifest.member_count() == 1 && manifest.non_closure.is_empty();
        let member = if is_certain { 0 } else { self.draw_and_member()?.1 };
        let (subject, sign) = (subject(self)?, self.shift_sign(output));
        let (position, fold) = (self.read(subject)?, manifest.fold_of(self.memory.truth.event.number));
        let tagged = &mut self.memory.tagged[position];
        let values = tagged.values.reply(|| InFold(fold)).ok_or(WAITING)?.as_ref().map_err(Error::clone)?;
        let (value, described) = (values.0[(member, output)], &manifest.outputs[output]);
        let Some(sign) = sign else { return Ok(value) };
        let encoded = described.encode(value);
        let widths = sign * manifest.non_closure_at(tagged.kind, output, encoded);
        Ok(described.decode(encoded + widths * described.width.unwrap_or(1.0)))
    }

    /// Equal inputs give equal outputs, so it does not matter which object they are of.
    pub fn network(&mut self, output: usize, columns: &[f64]) -> Asked<f64> {
        self.plain(output, |asking| asking.describe(0, None, columns).map(Subject::Described))
    }

    pub fn output(&mut self, subject: Subject, output: usize) -> Asked<f64> {
        let manifest = self.manifest();
        if manifest.is_plain() {
            return self.plain(output, |_| Ok(subject));
        }
        let Some(stage) = output.checked_sub(manifest.continuous().len()) else {
            return Ok(manifest.outputs[output].decode(self.drawn(subject, output)?));
        };
        let position = self.settle(subject, stage)?;
        Ok(self.class(position, stage)? as f64)
    }

    /// Whether a continuous output is above an `encoded` threshold.
    pub fn exceeds(&mut self, subject: Subject, output: usize, encoded: f64) -> Asked<bool> {
        let (manifest, is_beyond_range) = (self.manifest(), encoded.abs() > 1e30);
        let is_summed = self.sums_thresholds() && manifest.has_exact_probabilities();
        if !is_beyond_range && !is_summed {
            return Ok(self.drawn(subject, output)? > encoded);
        }
        self.basis.validity = Validity::Outcome;
        if self.outcome.progress != Progress::Going {
            return Err(NoAnswer::Missing);
        }
        let position = self.settle(subject, manifest.discrete().len())?;
        if is_beyond_range { Ok(encoded < 0.0) } else { self.decide(position, encoded) }
    }
}
