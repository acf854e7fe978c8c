//! The ways in which an event can go through each selection.
//!
//! A selection is followed once for every combination of sides of the thresholds that it reads. That
//! needs no probabilities, so a chunk's solves can wait and be done together.

use std::collections::BTreeMap;

use super::event_state::{Cell, EventState, Outcome, Shift, TaggedJet};
use crate::base::error::{Result, error};
use crate::expr::{Context, Expr, Value};

/// With more combinations than this, a selection is sampled.
const MAX_COMBINATIONS: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Path {
    /// The number of cuts passed.
    pub passed: usize,
    pub bin: Option<usize>,
    /// Each tagged jet that is read, after the step at which it first is. The steps are the cuts and then the binning.
    pub reads: Vec<(usize, usize)>,
}

pub(super) enum Chance {
    /// That each of these jets falls in its cell.
    Cells(Vec<Cell>),
    /// The share of draws, for the ensembles' mean and then each member.
    Counted(Vec<f64>),
}

pub(super) struct EventOutcomes {
    /// By selection.
    pub paths: Vec<Vec<(Path, Chance)>>,
    pub tagged: Vec<TaggedJet>,
    pub has_undefined: bool,
}

impl EventState<'_> {
    pub fn outcomes(mut self) -> Result<EventOutcomes> {
        let selections = 0..self.plan.steps.len();
        let paths: Vec<_> =
            selections.map(|selection| self.explore(|state| state.follow(selection))).collect();
        self.check()?;
        for group in &self.plan.exclusive {
            let reachable = |&selection: &usize| paths[selection].iter().any(|(path, _)| path.bin.is_some());
            self.check_exclusive(&group.iter().copied().filter(reachable).collect::<Vec<_>>())?;
        }
        Ok(EventOutcomes { paths, tagged: self.tagged, has_undefined: self.has_undefined })
    }

    /// Multiplying the likelihoods of regions that share events would give too strong a limit.
    fn check_exclusive(&mut self, regions: &[usize]) -> Result<()> {
        if regions.len() < 2 {
            return Ok(());
        }
        let entered = |state: &mut Self| {
            regions.iter().copied().filter(|&region| state.follow(region).bin.is_some()).collect()
        };
        let outcomes: Vec<(Vec<usize>, _)> = self.explore(entered);
        match outcomes.iter().find(|(entered, _)| entered.len() > 1) {
            None => self.check(),
            Some((entered, _)) => {
                let [a, b] = [0, 1].map(|index| &self.plan.layout.selections[entered[index]].name);
                let overlap = error!("it can enter both `{a}` and `{b}`, which the card declares exclusive ({})",
                    b.place;
                    "make their cuts exclude each other, or take them out of one `exclusive` group");
                Err(self.blame(overlap))
            }
        }
    }

    fn follow(&mut self, selection: usize) -> Path {
        let plan = self.plan;
        let steps = &plan.steps[selection];
        let mut path = Path::default();
        for step in 0..=steps.cuts.len() {
            match (steps.cuts.get(step), &steps.binned) {
                (Some(cut), _) => path.passed += usize::from(cut.passes(self)),
                (None, Some(value)) => path.bin = self.bin(value, &plan.layout.selections[selection].edges),
                (None, None) => path.bin = Some(0),
            }
            path.reads.extend(self.jets_read[path.reads.len()..].iter().map(|&jet| (step, jet)));
            if path.passed == step {
                break;
            }
        }
        path
    }

    fn bin(&mut self, value: &Expr, edges: &[f64]) -> Option<usize> {
        let reached = match value {
            // An output is binned by thresholds alone, so its histogram needs no draws.
            Expr::Output(object, output) => {
                let Value::Object(object) = object.evaluate(self)? else { return None };
                let (mut low, mut high) = (0, edges.len());
                while low < high {
                    let middle = (low + high) / 2;
                    if self.exceeds(object, *output, edges[middle], true)? {
                        low = middle + 1
                    } else {
                        high = middle
                    }
                }
                low
            }
            _ => {
                let Value::Number(value) = value.evaluate(self)? else { return None };
                edges.partition_point(|&edge| edge <= value && edge < f64::INFINITY)
            }
        };
        (1..edges.len()).contains(&reached).then(|| reached - 1)
    }

    fn explore<T: Ord>(&mut self, follow: impl Fn(&mut Self) -> T) -> Vec<(T, Chance)> {
        let had_undefined = self.has_undefined;
        self.enumerate(&follow).unwrap_or_else(|| {
            self.has_undefined = had_undefined;
            self.sample(&follow)
        })
    }

    /// A depth-first walk over the sides of the thresholds; `None` if the selection must be sampled.
    fn enumerate<T>(&mut self, follow: impl Fn(&mut Self) -> T) -> Option<Vec<(T, Chance)>> {
        let (mut found, mut script) = (Vec::new(), Vec::new());
        while found.len() < MAX_COMBINATIONS {
            self.begin(Outcome::following(script));
            let result = follow(self);
            let Outcome::Summed { script: taken, cells, needs_draws: false, .. } = &mut self.outcome else {
                return None;
            };
            found.push((result, Chance::Cells(std::mem::take(cells))));
            let Some(last_open) = taken.iter().rposition(|&above| above) else { return Some(found) };
            script = std::mem::take(taken);
            script.truncate(last_open);
            script.push(false);
        }
        None
    }

    /// While one bundle's member is varied, the other bundles cycle through theirs from draw to draw.
    fn sample<T: Ord>(&mut self, follow: impl Fn(&mut Self) -> T) -> Vec<(T, Chance)> {
        let ensembles = self.ensembles;
        let sizes: Vec<usize> = ensembles.iter().map(|ensemble| ensemble.members()).collect();
        let variants = ensembles.iter().enumerate().flat_map(|(tagger, own)| {
            let manifest = &own.bundle.manifest;
            let shifts = manifest.non_closure.iter().flat_map(move |(name, &widths)| {
                let output = manifest.output(name).unwrap_or_default();
                [widths, -widths].map(|widths| (tagger, None, Some(Shift { tagger, output, widths })))
            });
            (0..own.variants()).map(move |member| (tagger, Some(member), None)).chain(shifts)
        });
        let (draws, width) = (self.settings.draws, 1 + variants.clone().count());
        let mut shares: BTreeMap<T, Vec<f64>> = BTreeMap::new();
        for (variant, (tagger, member, shift)) in variants.enumerate() {
            for draw in 0..draws {
                let mut members: Vec<usize> = sizes.iter().map(|size| draw % size).collect();
                members[tagger] = member.unwrap_or(members[tagger]);
                self.begin(Outcome::Drawn { draw, members, shift });
                let share = shares.entry(follow(self)).or_insert_with(|| vec![0.0; width]);
                let is_nominal = member.is_some_and(|member| member < sizes[tagger]);
                share[0] += f64::from(is_nominal) / (draws * sizes[tagger] * sizes.len()) as f64;
                share[1 + variant] += 1.0 / draws as f64;
            }
        }
        shares.into_iter().map(|(result, shares)| (result, Chance::Counted(shares))).collect()
    }
}
