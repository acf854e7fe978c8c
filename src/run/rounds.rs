//! Follows a chunk's events in rounds. Each round gives every model all that the events have asked, as one batch.

use super::event::following::{Course, FollowedEvent, OpenEvent};
use super::event::tagged::{Inquiry, Tagged};
use super::tally::sums::{Blocks, merge_blocks};
use crate::base::error::{Error, Result};
use crate::events::source::Chunk;
use crate::surrogate::model::Model;
use crate::surrogate::model::questions::{Question, Request};

/// Waiting events keep the values of all their draws. With this many draws among them, the rounds start early.
const WAITING_DRAWS: usize = 1024;

/// Events whose outcomes are known. Only the probabilities of thresholds on flows are still to be asked.
#[derive(Default)]
pub(super) struct FollowedChunk {
    /// With only their ledgers.
    pub blocks: Blocks,
    pub events: Vec<FollowedEvent>,
    /// For each NLO group in turn, its subprocess and its number of events.
    pub groups: Vec<(i64, usize)>,
    /// The cards that have dropped out at these events, each with the reason.
    pub failures: Vec<(usize, Error)>,
}

impl FollowedChunk {
    pub fn append(&mut self, more: Self) {
        merge_blocks(&mut self.blocks, &more.blocks);
        self.events.extend(more.events);
        self.groups.extend(more.groups);
        self.failures.extend(more.failures);
    }

    /// The number of events. Each counts more if it has many weights, so that this bounds the memory.
    pub fn size(&self) -> usize {
        self.events.len() * (1 + self.events.first().map_or(0, |event| event.streams.len() / 256))
    }
}

/// Gives `model` the questions of one kind about its `objects`, and each object its answer.
fn ask<Q: Question>(
    model: &Model,
    objects: &mut [&mut Tagged],
    inquiry: fn(&mut Tagged) -> &mut Inquiry<Q>,
) -> Result<()> {
    let (mut asking, mut questions) = (Vec::new(), Vec::new());
    for object in objects {
        if let Some(question) = inquiry(object).take_question() {
            model.encode(&mut object.inputs)?;
            asking.push(object);
            questions.push(question);
        }
    }
    let requests = asking
        .iter()
        .zip(questions)
        .map(|(object, question)| Request { inputs: &object.inputs.values, question });
    let answers = model.answer(&Vec::from_iter(requests))?;
    for (object, answer) in asking.into_iter().zip(answers) {
        (object.flag, object.kind) = (Some(answer.flag), answer.kind);
        *inquiry(object) = Inquiry::Answered(answer.reply);
    }
    Ok(())
}

struct Rounds<'a> {
    course: &'a Course<'a>,
    /// One for each of the graph's bundles.
    models: &'a [Model],
    /// The positions of the weight variations among an event's weights.
    tracked: &'a [usize],
    /// In the chunk's order. An event that waits leaves a gap.
    followed: Vec<Option<FollowedEvent>>,
    /// Each with its position.
    waiting: Vec<(usize, OpenEvent)>,
}

impl Rounds<'_> {
    fn advance(&mut self, position: usize, mut event: OpenEvent) -> Result<()> {
        if self.course.advance(&mut event)? {
            self.followed[position] = Some(self.course.close(event, self.tracked));
        } else {
            self.waiting.push((position, event));
        }
        Ok(())
    }

    /// This ends, since an event waits only for a question that it has not had answered.
    fn settle(&mut self) -> Result<()> {
        while !self.waiting.is_empty() {
            for (bundle, model) in self.models.iter().enumerate() {
                let tagged = self.waiting.iter_mut().flat_map(|(_, event)| &mut event.memory.tagged);
                let mut objects = Vec::from_iter(tagged.filter(|object| object.bundle == bundle));
                ask(model, &mut objects, |object| &mut object.draws)?;
                ask(model, &mut objects, |object| &mut object.values)?;
                ask(model, &mut objects, |object| &mut object.steps)?;
                ask(model, &mut objects, |object| &mut object.domain)?;
            }
            for (position, event) in std::mem::take(&mut self.waiting) {
                self.advance(position, event)?;
            }
        }
        Ok(())
    }
}

/// `running` says, for each of the run's cards, whether the events go through it.
pub(super) fn follow(
    course: &Course,
    models: &[Model],
    draws: usize,
    mut chunk: Chunk,
    running: &[bool],
) -> Result<FollowedChunk> {
    chunk.with_vertices =
        course.graph.running_cards(running).any(|card| card.plan.reads_vertices(!models.is_empty()));
    let (header, mut followed) = (chunk.header.clone(), FollowedChunk::default());
    let mut rounds =
        Rounds { course, models, tracked: &header.tracked, followed: Vec::new(), waiting: Vec::new() };
    for group in chunk.groups() {
        let group = group?;
        followed.blocks.entry(group[0].subprocess).or_default().ledger.add_group(&header, &group);
        followed.groups.push((group[0].subprocess, group.len()));
        for event in group {
            rounds.followed.push(None);
            rounds.advance(rounds.followed.len() - 1, course.open(event, running))?;
            if rounds.waiting.len() * draws >= WAITING_DRAWS {
                rounds.settle()?;
            }
        }
    }
    rounds.settle()?;
    followed.events.extend(rounds.followed.into_iter().flatten());
    // Now, so that events that wait for the last round hold no particles.
    for object in followed.events.iter_mut().flat_map(|event| &mut event.objects) {
        models[object.bundle].encode(&mut object.inputs)?;
    }
    Ok(followed)
}
