//! How far an event gets through one selection, under one outcome.

use smallvec::SmallVec;

use super::evaluation::Evaluation;
use super::gaps::Gap;
use crate::base::error::error;
use crate::expr::{Context, Expr, Value};

/// A selection's *steps* are its cuts, and then its binning.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::run) struct CutPath {
    /// The number of cuts passed.
    pub passed: usize,
    pub bin: Option<usize>,
    /// Each tagged object that is read, after the step at which it first is.
    pub reads: Vec<(usize, usize)>,
    /// The steps that are weights, each with the bits of its value.
    pub weights: SmallVec<[(usize, u64); 2]>,
    pub gaps: Vec<Gap>,
}

impl CutPath {
    pub(super) fn follow(evaluation: &mut Evaluation, selection: usize) -> Self {
        let plan = evaluation.card.plan;
        let (steps, layout) = (&plan.steps[selection], &plan.layout.selections[selection]);
        let mut path = Self::default();
        for (step, cut) in steps.cuts.iter().enumerate() {
            let passes = match evaluation.value_of(cut) {
                Some(Value::Number(weight)) if (0.0..1e30).contains(&weight) => {
                    path.weights.push((step, weight.to_bits()));
                    weight > 0.0
                }
                Some(Value::Number(weight)) => {
                    let (label, text) = &layout.cuts[step];
                    let fault =
                        error!("the weight `{label}` is {weight}"; "keep it finite, and not negative");
                    evaluation.fail(fault.at(&text.place));
                    false
                }
                Some(value) => value == Value::Bool(true),
                None => {
                    // Another gap is the likelier cause, and has a warning of its own.
                    if let Expr::Definition(cut) = *cut
                        && plan.definitions[cut].reads_as_veto
                        && evaluation.basis.gaps.is_empty()
                    {
                        evaluation.basis.gaps.push(Gap::Cut(cut));
                    }
                    false
                }
            };
            path.take_basis(evaluation, step);
            if !passes {
                return path;
            }
            path.passed += 1;
        }
        path.bin = steps.binned.as_ref().map_or(Some(0), |value| bin(evaluation, value, &layout.edges));
        path.take_basis(evaluation, steps.cuts.len());
        path
    }

    fn take_basis(&mut self, evaluation: &mut Evaluation, step: usize) {
        if evaluation.basis.is_plain() {
            return;
        }
        self.gaps.append(&mut evaluation.basis.gaps);
        for object in evaluation.basis.reads.drain(..) {
            if self.reads.iter().all(|(_, known)| *known != object) {
                self.reads.push((step, object));
            }
        }
    }

    pub fn weight_after(&self, step: usize) -> f64 {
        let so_far = self.weights.iter().take_while(|(weighted, _)| *weighted <= step);
        so_far.map(|&(_, bits)| f64::from_bits(bits)).product()
    }
}

fn bin(evaluation: &mut Evaluation, value: &Expr, edges: &[f64]) -> Option<usize> {
    let edges_reached = if let Expr::Output(object, output) = value {
        // An output is binned by thresholds alone, so its histogram needs no draws.
        let subject = object.evaluate(evaluation)?.subject()?;
        let (mut low, mut high) = (0, edges.len());
        while low < high {
            let middle = (low + high) / 2;
            if evaluation.exceeds(subject, *output, edges[middle], true)? {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    } else {
        let value = value.evaluate(evaluation)?.number()?;
        edges.partition_point(|&edge| edge <= value && edge < f64::INFINITY)
    };
    if (1..edges.len()).contains(&edges_reached) { Some(edges_reached - 1) } else { None }
}
