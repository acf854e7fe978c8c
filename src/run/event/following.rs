//! Follows one event through all selections of all cards, as far as the answers that it has allow.

use super::cut_path::CutPath;
use super::evaluation::Evaluation;
use super::exploration::{Chance, Explorer, Task};
use super::memory::EventMemory;
use super::outcome::{Outcome, Variant};
use crate::base::error::{Result, error};
use crate::events::event::Event;
use crate::run::graph::Graph;
use crate::run::settings::Settings;
use crate::surrogate::domain::flag::Flag;
use crate::surrogate::model::Inputs;

/// What all events of a run are followed through.
pub(in crate::run) struct Course<'a> {
    pub graph: Graph<'a>,
    settings: Settings,
    /// By card, in the order of the tally's sums.
    variants: Vec<Vec<Variant>>,
    /// The card and the number within it of every selection.
    selections: Vec<(usize, usize)>,
}

/// An event that is being followed.
pub(in crate::run) struct OpenEvent {
    pub memory: EventMemory,
    /// One for each of the course's selections.
    tasks: Vec<Task<CutPath>>,
    /// For each exclusive group of which it can reach several regions: those, and which it can enter at once.
    rivals: Vec<Vec<usize>>,
    overlaps: Option<Vec<Task<Vec<usize>>>>,
}

/// An event after its particles have been dropped.
pub(in crate::run) struct FollowedEvent {
    /// In its file, from 0.
    pub position: u64,
    pub weight: f64,
    /// Its weight variations.
    pub streams: Vec<f64>,
    /// One for each of the sums that a reweighted sample has beside the nominal ones.
    pub reweights: Vec<f64>,
    pub copies: f64,
    pub cards: Vec<CardPaths>,
    pub objects: Vec<TaggedObject>,
}

#[derive(Default)]
pub(in crate::run) struct CardPaths {
    /// By selection.
    pub paths: Vec<Vec<(CutPath, Chance)>>,
    pub is_sampled: bool,
}

pub(in crate::run) struct TaggedObject {
    pub bundle: usize,
    pub inputs: Inputs,
    /// `None` until a model has answered anything about it.
    pub flag: Option<Option<Flag>>,
    /// It is another of the event's, with a discrete output settled.
    pub is_repeat: bool,
}

impl<'a> Course<'a> {
    pub fn new(graph: Graph<'a>, settings: &Settings) -> Self {
        let (mut variants, mut selections) = (Vec::new(), Vec::new());
        for (position, card) in graph.cards.iter().enumerate() {
            selections.extend((0..card.plan.steps.len()).map(|selection| (position, selection)));
            variants.push(Variant::all(
                &Vec::from_iter(card.plan.taggers.iter().map(|tagger| &tagger.bundle.manifest)),
                settings.sample,
            ));
        }
        Self { graph, settings: settings.clone(), variants, selections }
    }

    pub fn open(&self, event: Event, running: &[bool]) -> OpenEvent {
        let task = |&(card, _): &(usize, usize)| {
            let mut task = Task::new(card);
            if !self.graph.is_running(card, running) {
                task.results = Some(Vec::new());
            }
            task
        };
        OpenEvent {
            memory: EventMemory::new(event, &self.graph, &self.settings),
            tasks: self.selections.iter().map(task).collect(),
            rivals: Vec::new(),
            overlaps: None,
        }
    }

    fn path(&self, selection: usize, memory: &mut EventMemory, outcome: &mut Outcome) -> CutPath {
        let (card, selection) = self.selections[selection];
        CutPath::follow(
            &mut Evaluation::new(&self.graph.cards[card], &self.settings, memory, outcome),
            selection,
        )
    }

    /// Tells whether the event is done. If not, its tagged objects hold questions for the next round.
    pub fn advance(&self, event: &mut OpenEvent) -> Result<bool> {
        let follow =
            |selection: usize, outcome: &mut Outcome| self.path(selection, &mut event.memory, outcome);
        let is_settled =
            Explorer { settings: &self.settings, variants: &self.variants, follow }.explore(&mut event.tasks);
        event.memory.check()?;
        Ok(is_settled && self.check_exclusive(event)?)
    }

    /// Multiplying the likelihoods of regions that share events would give too strong a limit.
    fn check_exclusive(&self, event: &mut OpenEvent) -> Result<bool> {
        let OpenEvent { memory, tasks, rivals, overlaps } = event;
        let overlaps = overlaps.get_or_insert_with(|| {
            let is_reachable =
                |&region: &usize| tasks[region].results.iter().flatten().any(|(path, _)| path.bin.is_some());
            let mut first = 0;
            for card in &self.graph.cards {
                for group in &card.plan.exclusive {
                    rivals.push(group.iter().map(|region| first + region).filter(is_reachable).collect());
                }
                first += card.plan.steps.len();
            }
            rivals.retain(|regions| regions.len() > 1);
            rivals.iter().map(|regions| Task::new(tasks[regions[0]].card)).collect()
        });
        let follow = |group: usize, outcome: &mut Outcome| {
            let is_entered = |&region: &usize| self.path(region, memory, outcome).bin.is_some();
            Vec::from_iter(rivals[group].iter().copied().filter(is_entered))
        };
        let is_settled =
            Explorer { settings: &self.settings, variants: &self.variants, follow }.explore(overlaps);
        for (entered, _) in overlaps.iter().flat_map(|task| task.results.iter().flatten()) {
            if let [a, b, ..] = entered[..] {
                let [a, b] = [a, b].map(|region| {
                    let (card, selection) = self.selections[region];
                    &self.graph.cards[card].plan.layout.selections[selection].name
                });
                let overlap = error!("it can enter both `{a}` and `{b}`, which the card declares exclusive ({})", b.place;
                    "make their cuts exclude each other, or take them out of one `exclusive` group");
                return Err(memory.truth.event.blame(overlap));
            }
        }
        memory.check().map(|()| is_settled)
    }

    /// `tracked` are the positions of the weight variations among the event's weights.
    pub fn close(&self, event: OpenEvent, tracked: &[usize]) -> FollowedEvent {
        let mut cards = Vec::from_iter(self.graph.cards.iter().map(|_| CardPaths::default()));
        for task in event.tasks {
            let card = &mut cards[task.card];
            card.is_sampled |= task.is_sampled();
            card.paths.push(task.results.unwrap_or_default());
        }
        let (source, tagged) = (&event.memory.truth.event, event.memory.tagged.into_iter());
        FollowedEvent {
            position: source.position,
            weight: source.weight,
            reweights: Vec::new(),
            streams: tracked.iter().map(|&index| source.weights[index]).collect(),
            copies: source.copies as f64,
            cards,
            objects: tagged
                .map(|object| TaggedObject {
                    bundle: object.bundle,
                    inputs: object.inputs,
                    flag: object.flag,
                    is_repeat: object.settles.is_some(),
                })
                .collect(),
        }
    }
}
