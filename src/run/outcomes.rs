//! The ways in which an event can go through each selection.
//!
//! Following a selection needs no probabilities from flows, so a chunk's solves can wait and be done together.

use std::collections::BTreeSet;

use super::event_state::EventState;
use super::exploration::Chance;
use super::gaps::Gap;
use super::tagging::Tagged;
use crate::base::error::{Result, error};
use crate::expr::{Context, Expr, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Path {
    /// The number of cuts passed.
    pub passed: usize,
    pub bin: Option<usize>,
    /// Each tagged object that is read, after the step at which it first is. The steps are the cuts and then the binning.
    pub reads: Vec<(usize, usize)>,
    /// The steps that are weights, each with the bits of its value.
    weights: Vec<(usize, u64)>,
}

impl Path {
    pub fn first_weighted_step(&self) -> Option<usize> {
        self.weights.first().map(|(step, _)| *step)
    }

    pub fn weight_after(&self, step: usize) -> f64 {
        self.weights
            .iter()
            .take_while(|(own, _)| *own <= step)
            .map(|&(_, bits)| f64::from_bits(bits))
            .product()
    }
}

pub(super) struct EventOutcomes {
    /// By selection.
    pub paths: Vec<Vec<(Path, Chance)>>,
    pub tagged: Vec<Tagged>,
    pub is_sampled: bool,
    pub gaps: BTreeSet<Gap>,
}

impl EventState<'_> {
    pub fn outcomes(mut self) -> Result<EventOutcomes> {
        let (paths, is_sampled) = self.explore(self.plan.steps.len(), Self::follow);
        self.check()?;
        for group in &self.plan.exclusive {
            let reachable = |&selection: &usize| paths[selection].iter().any(|(path, _)| path.bin.is_some());
            self.check_exclusive(&group.iter().copied().filter(reachable).collect::<Vec<_>>())?;
        }
        Ok(EventOutcomes { paths, tagged: self.randomness.tagged, is_sampled, gaps: self.gaps })
    }

    /// Multiplying the likelihoods of regions that share events would give too strong a limit.
    fn check_exclusive(&mut self, regions: &[usize]) -> Result<()> {
        if regions.len() < 2 {
            return Ok(());
        }
        let entered = |state: &mut Self, _| {
            Vec::from_iter(regions.iter().copied().filter(|&region| state.follow(region).bin.is_some()))
        };
        match self.explore(1, entered).0[0].iter().find(|(entered, _)| entered.len() > 1) {
            None => self.check(),
            Some((entered, _)) => {
                let [a, b] = [0, 1].map(|index| &self.plan.layout.selections[entered[index]].name);
                let overlap = error!("it can enter both `{a}` and `{b}`, which the card declares exclusive ({})",
                    b.place;
                    "make their cuts exclude each other, or take them out of one `exclusive` group");
                Err(self.truth.event.blame(overlap))
            }
        }
    }

    fn follow(&mut self, selection: usize) -> Path {
        let (steps, layout) = (&self.plan.steps[selection], &self.plan.layout.selections[selection]);
        let mut path = Path::default();
        for step in 0..=steps.cuts.len() {
            self.reads.clear();
            match (steps.cuts.get(step).map(|cut| cut.evaluate(self)), &steps.binned) {
                (Some(Some(Value::Number(weight))), _) if !(0.0..1e30).contains(&weight) => {
                    let (label, text) = &layout.cuts[step];
                    self.fail(
                        error!("the weight `{label}` is {weight}"; "keep it finite, and not negative")
                            .at(&text.place),
                    );
                }
                (Some(Some(Value::Number(weight))), _) => {
                    path.weights.push((step, weight.to_bits()));
                    path.passed += usize::from(weight > 0.0);
                }
                (Some(Some(cut)), _) => path.passed += usize::from(cut == Value::Bool(true)),
                (Some(None), _) => self.note_missing_cut(&steps.cuts[step]),
                (None, Some(value)) => path.bin = self.bin(value, &layout.edges),
                (None, None) => path.bin = Some(0),
            }
            for &object in &self.reads {
                if path.reads.iter().all(|(_, known)| *known != object) {
                    path.reads.push((step, object));
                }
            }
            if path.passed == step {
                break;
            }
        }
        path
    }

    fn note_missing_cut(&mut self, cut: &Expr) {
        // Another gap is the likelier cause, and has a warning of its own.
        if let Expr::Definition(cut) = *cut
            && self.plan.definitions[cut].reads_as_veto
            && self.gaps.iter().all(|gap| matches!(gap, Gap::Cut(_)))
        {
            self.note(Gap::Cut(cut));
        }
    }

    fn bin(&mut self, value: &Expr, edges: &[f64]) -> Option<usize> {
        let reached = match value {
            // An output is binned by thresholds alone, so its histogram needs no draws.
            Expr::Output(object, output) => {
                let Value::Object(object) = object.evaluate(self)? else { return None };
                let (mut low, mut high) = (0, edges.len());
                while low < high {
                    let middle = (low + high) / 2;
                    if self.exceeds(object.identity()?, *output, edges[middle], true)? {
                        low = middle + 1
                    } else {
                        high = middle
                    }
                }
                low
            }
            _ => {
                let value = value.evaluate(self)?.number()?;
                edges.partition_point(|&edge| edge <= value && edge < f64::INFINITY)
            }
        };
        (1..edges.len()).contains(&reached).then(|| reached - 1)
    }
}
