//! Cards with their models open, ready for any number of sessions.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::event::following::Course;
use super::event_table::EventRow;
use super::failures::Failures;
use super::graph::Graph;
use super::rounds::{self, FollowedChunk};
use super::settings::Settings;
use super::tally::bundle_info::BundleInfo;
use super::tally::chances;
use super::tally::counter::Counter;
use super::tally::reweighting::NamedWeights;
use super::tally::sums::{Blocks, RunTally, add_variation};
use crate::base::error::{Error, Result, bail};
use crate::base::folder::find_data;
use crate::base::limits;
use crate::base::text::significant;
use crate::card::plan::Plan;
use crate::events::folders::expand;
use crate::events::header::Header;
use crate::events::options::{Shard, TableDeclaration};
use crate::events::request::Columns;
use crate::events::source::Chunk;
use crate::network::runtime::Device;
use crate::surrogate::engine::choice::EngineChoice;
use crate::surrogate::model::Model;

/// How to compute. The numbers do not depend on the threads, and on the rest only through rounding.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Machine {
    pub threads: usize,
    /// The events to gather for the last round. Without it, each thread solves its own chunks.
    pub batch: Option<usize>,
    pub engine: EngineChoice,
}

/// A card's simulated backgrounds.
#[derive(Default)]
pub(super) struct Backgrounds {
    /// By sample.
    pub files: Vec<Vec<PathBuf>>,
    /// They are run once, however many points a scan has.
    pub tallies: OnceLock<Vec<Vec<RunTally>>>,
}

/// What some events have come to.
pub(super) struct Counted {
    /// By card.
    pub sums: Vec<Blocks>,
    /// The cards that have dropped out at these events.
    pub failures: Vec<(usize, Error)>,
    pub rows: Vec<EventRow>,
}

pub(crate) struct Runner<'a> {
    pub settings: Settings,
    pub machine: Machine,
    pub shard: Shard,
    /// The weights under which the events are summed as well.
    pub named_weights: Option<Arc<NamedWeights>>,
    /// The first card's slots for which each event's share is kept. Usually there are none.
    pub kept_slots: Vec<usize>,
    /// `None` if one card's failure stops the run.
    pub(super) failures: Option<Failures>,
    /// Folders in which to look for the files that cards and bundles only name.
    pub(super) data: &'a [PathBuf],
    pub(super) course: Course<'a>,
    /// One for each of the graph's bundles, and none with true outputs.
    pub(super) models: Vec<Model>,
    /// These two are by card, and the counters go on with the variations.
    pub(super) counters: Vec<Counter>,
    pub(super) backgrounds: Vec<Backgrounds>,
}

impl<'a> Runner<'a> {
    pub fn new(
        plans: &[&'a Plan],
        settings: Settings,
        machine: Machine,
        data: &'a [PathBuf],
    ) -> Result<Self> {
        if let Some(plan) = plans.iter().find(|plan| plan.layout.selections.is_empty()) {
            bail!("the card {} has no cut flow, region or histogram", plan.card.name;
                "add one, or write its jets with `tagcast objects`");
        }
        let (graph, mut models, mut counters) = (Graph::new(plans, &settings)?, Vec::new(), Vec::new());
        for bundle in &graph.bundles {
            if !settings.true_outputs {
                models.push(Model::open(bundle.clone(), machine.engine, data)?.varying_nuisances());
            } else if !bundle.manifest.reads_jets() {
                let what = if bundle.manifest.is_plain() { "a plain network" } else { "for other objects" };
                bail!("--true-outputs stands in for surrogates of jets, and {} is {what}", bundle.manifest.name; "leave it out");
            } else if bundle.manifest.outputs.iter().any(|output| output.unmatched.is_some()) {
                bail!("--true-outputs cannot stand in for {}, whose jets may be unmatched", bundle.manifest.name;
                    "leave it out, and compare with the table by `tagcast surrogate calibrate`");
            }
        }
        for (position, card) in graph.cards.iter().enumerate() {
            let opened = card.bundles.iter().filter_map(|&bundle| models.get(bundle));
            counters.push(Counter::new(
                position,
                card,
                opened.map(|model| BundleInfo::of(model.bundle())).collect(),
            ));
        }
        let (course, backgrounds) =
            (Course::new(graph, &settings), plans.iter().map(|_| Backgrounds::default()).collect());
        let (named_weights, kept_slots, failures) = Default::default();
        Ok(Self {
            settings,
            machine,
            shard: Shard::WHOLE,
            named_weights,
            kept_slots,
            failures,
            data,
            course,
            models,
            counters,
            backgrounds,
        })
    }

    /// Lets a card drop out if it fails, or is for another energy than the events.
    pub fn outliving_its_cards(self) -> Self {
        Self { failures: Some(Failures::new(self.plans().count())), ..self }
    }

    /// Makes sessions take in the cards' simulated backgrounds.
    pub fn with_backgrounds(mut self, warnings: &mut Vec<String>) -> Result<Self> {
        for (card, backgrounds) in self.course.graph.cards.iter().zip(&mut self.backgrounds) {
            for simulated in card.plan.card.likelihood.simulated.values() {
                let paths =
                    simulated.events.iter().map(|name| find_data(name, &simulated.events.place, self.data));
                backgrounds.files.push(expand(&paths.collect::<Result<Vec<_>>>()?, warnings)?);
            }
        }
        Ok(self)
    }

    pub fn plans(&self) -> impl Iterator<Item = &'a Plan> {
        self.course.graph.nominal_cards().map(|card| card.plan)
    }

    pub fn background_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.backgrounds.iter().flat_map(|backgrounds| backgrounds.files.iter().flatten())
    }

    pub(super) fn check_device(&self) -> Result<()> {
        if self.models.is_empty() && self.machine.engine.device != Device::Cpu {
            bail!("this run has no surrogate, so nothing of it would use the GPU"; "leave out --device");
        }
        Ok(())
    }

    /// What the cards need of a jet table that makes this declaration, or why it will not do.
    pub(super) fn columns(&self, table: &TableDeclaration) -> Result<Columns> {
        let mut all =
            Columns { outputs: self.course.graph.columns.iter().cloned().collect(), ..Columns::default() };
        for (position, card) in self.course.graph.cards.iter().enumerate() {
            let needed = match (card.plan.table_columns(table, self.settings.true_outputs), &self.failures) {
                (Err(error), Some(failures)) => {
                    failures.note(card.varies.unwrap_or(position), error)?;
                    continue;
                }
                (needed, _) => needed?,
            };
            all.edges.extend(needed.edges);
            all.has_draws |= needed.has_draws;
            all.attributes.extend(needed.attributes);
        }
        all.attributes.sort();
        all.attributes.dedup();
        Ok(all)
    }

    /// The first half of the work on a chunk, for which its particles are needed.
    pub(super) fn follow(&self, chunk: Chunk) -> Result<FollowedChunk> {
        match &self.failures {
            Some(failures) => {
                failures.follow_survivors(&chunk, |chunk, running| self.follow_cards(chunk, running))
            }
            None => self.follow_cards(chunk, &vec![true; self.backgrounds.len()]),
        }
    }

    /// Beside the one that stands for the named weights.
    fn has_variations(&self) -> bool {
        self.settings.read.variations.len() > usize::from(self.named_weights.is_some())
    }

    fn check_card(&self, plan: &Plan, counter: &Counter, header: &Header) -> Result<()> {
        let weightings = 1 + self.named_weights.as_ref().map_or(0, |weights| weights.sum_count());
        let streams = if self.has_variations() { header.tracked.len() } else { 0 };
        let sums = counter.certain.len() + streams + plan.variations.len();
        if plan.layout.slots * sums * weightings > limits::TALLY_SUMS {
            bail!("bins times members and weight variations are past the limit of {}", limits::TALLY_SUMS;
                "use fewer bins or variations");
        }
        if self.failures.is_some()
            && let Some((beams, sqrt_s)) = header.run.beams.zip(plan.card.sqrt_s)
            && !beams.collide_at(sqrt_s.0)
        {
            let [found, wanted] = [beams.sqrt_s(), sqrt_s.0].map(|gev| significant(gev / 1e3, 3));
            bail!("{} is for {wanted} TeV, and the events are at {found} TeV", plan.card.name;
                "generate them at {wanted} TeV, or run the card by itself");
        }
        Ok(())
    }

    fn follow_cards(&self, chunk: Chunk, running: &[bool]) -> Result<FollowedChunk> {
        let header = chunk.header.clone();
        if self.settings.true_outputs && !header.run.format.is_table() {
            bail!("{} has no real tagger outputs", header.run.file;
                "--true-outputs needs a jet table with a column for each");
        }
        for (card, plan) in self.plans().enumerate().filter(|&(card, _)| running[card]) {
            self.check_card(plan, &self.counters[card], &header)?;
        }
        let mut followed = rounds::follow(&self.course, &self.models, self.settings.draws, chunk, running)?;
        if let Some(weights) = &self.named_weights {
            let streams = weights.streams_in(&header.run)?;
            for event in &mut followed.events {
                event.reweights =
                    weights.of_event(&Vec::from_iter(streams.iter().map(|&stream| event.streams[stream])));
                if !self.has_variations() {
                    event.streams.clear();
                }
            }
        }
        Ok(followed)
    }

    /// The second half, which gives each card's sums.
    pub(super) fn count(&self, chunk: FollowedChunk) -> Result<Counted> {
        let (solved, mut sums, mut rows) =
            (chances::solve(&chunk.events, &self.models)?, Vec::<Blocks>::new(), Vec::new());
        for (card, counter) in self.course.graph.cards.iter().zip(&self.counters) {
            let (mut blocks, mut first) = (chunk.blocks.clone(), 0);
            for &(subprocess, size) in &chunk.groups {
                let (block, group) = (blocks.entry(subprocess).or_default(), first..first + size);
                counter.add_group(card, block, &chunk.events[group.clone()], &solved[group.clone()]);
                if sums.is_empty() && !self.kept_slots.is_empty() {
                    for (event, solved) in chunk.events[group.clone()].iter().zip(&solved[group]) {
                        let shares = counter.shares(card, event, solved, &self.kept_slots);
                        let (position, weight) = (event.position, event.copies * event.weight);
                        rows.push(EventRow { run: 0, subprocess, position, weight, shares });
                    }
                }
                first += size;
            }
            match card.varies {
                Some(nominal) => add_variation(&mut sums[nominal], &blocks),
                None => sums.push(blocks),
            }
        }
        Ok(Counted { sums, failures: chunk.failures, rows })
    }
}
