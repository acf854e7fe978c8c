//! Follows one event through all selections of all cards, as far as the answers that it has allow.

use super::cut_path::CutPath;
use super::evaluation::Evaluation;
use super::exploration::{Chance, Explorer, Task};
use super::kinship;
use super::memory::EventMemory;
use super::outcome::{Outcome, Variant};
use super::walks::Tasks;
use crate::base::error::{Result, error};
use crate::events::event::Event;
use crate::expr::Expr;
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
    /// Those of all cards.
    selections: Vec<Selection>,
    /// For each group of selections, their card and the counts through which they depend on efficiencies.
    groups: Vec<(usize, Vec<&'a Expr>)>,
}

struct Selection {
    card: usize,
    /// Within the card.
    position: usize,
    twin: Option<(usize, usize)>,
    group: Option<usize>,
}

/// The course's selections, as the tasks of one event.
struct Selections<'a> {
    course: &'a Course<'a>,
    memory: &'a mut EventMemory,
}

impl Tasks<CutPath> for Selections<'_> {
    fn follow(&mut self, task: usize, outcome: &mut Outcome) -> CutPath {
        self.course.path(task, self.memory, outcome)
    }

    fn twin(&self, task: usize) -> Option<(usize, usize)> {
        self.course.selections[task].twin
    }

    fn steps_passed(&self, path: &CutPath) -> usize {
        path.passed
    }

    fn group(&self, task: usize) -> Option<usize> {
        self.course.selections[task].group
    }

    fn counts(&mut self, group: usize, outcome: &mut Outcome) -> Option<Vec<u64>> {
        let ((card, counts), Course { graph, settings, .. }) = (&self.course.groups[group], self.course);
        if self.memory.failure.is_some() {
            return None;
        }
        let mut evaluation = Evaluation::new(&graph.cards[*card], settings, self.memory, outcome);
        let value = |count: &&Expr| Some(evaluation.value_of(count)?.as_column()?.to_bits());
        let values: Option<Vec<u64>> = counts.iter().map(value).collect();
        let has_gaps = !evaluation.basis.is_plain();
        // An earlier cut may guard against what has failed here. If not, the selection will meet it again.
        if self.memory.failure.take().is_some() {
            self.memory.cache.clear();
            return None;
        }
        values.filter(|_| !has_gaps)
    }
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
        let mut groups: Vec<(usize, Vec<&Expr>)> = Vec::new();
        for (index, card) in graph.cards.iter().enumerate() {
            let (first, twins) = (selections.len(), kinship::twins(card));
            for (position, counts) in kinship::counts(card.plan).into_iter().enumerate() {
                let group = counts.map(|counts| {
                    let is_same = |(card, known): &(usize, Vec<&Expr>)| {
                        *card == index
                            && known.len() == counts.len()
                            && known.iter().all(|count| counts.contains(count))
                    };
                    groups.iter().position(is_same).unwrap_or_else(|| {
                        groups.push((index, counts));
                        groups.len() - 1
                    })
                });
                let twin = twins[position].map(|(twin, cuts)| (first + twin, cuts));
                selections.push(Selection { card: index, position, twin, group });
            }
            variants.push(Variant::all(
                &Vec::from_iter(card.plan.taggers.iter().map(|tagger| &tagger.bundle.manifest)),
                settings.sample,
            ));
        }
        Self { graph, settings: settings.clone(), variants, selections, groups }
    }

    pub fn open(&self, event: Event, running: &[bool]) -> OpenEvent {
        let task = |&Selection { card, .. }: &Selection| {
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
        let Selection { card, position, .. } = self.selections[selection];
        CutPath::follow(
            &mut Evaluation::new(&self.graph.cards[card], &self.settings, memory, outcome),
            position,
        )
    }

    /// Tells whether the event is done. If not, its tagged objects hold questions for the next round.
    pub fn advance(&self, event: &mut OpenEvent) -> Result<bool> {
        let tasks = Selections { course: self, memory: &mut event.memory };
        let is_settled =
            Explorer { settings: &self.settings, variants: &self.variants, tasks }.explore(&mut event.tasks);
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
            Explorer { settings: &self.settings, variants: &self.variants, tasks: follow }.explore(overlaps);
        for (entered, _) in overlaps.iter().flat_map(|task| task.results.iter().flatten()) {
            if let [a, b, ..] = entered[..] {
                let [a, b] = [a, b].map(|region| {
                    let Selection { card, position, .. } = self.selections[region];
                    &self.graph.cards[card].plan.layout.selections[position].name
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
