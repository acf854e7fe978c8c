//! Tensors of shape [batch, width] as affine functions of features already computed.
//!
//! Linear operators only rewrite these, and a step is emitted when a nonlinear one needs the values.
//! So adjacent linear layers, concatenations and normalisations fold into one dense layer.

use std::collections::BTreeMap;
use std::ops::Range;

use super::activation::Activation;
use super::kernel::{BLOCK, Dense};
use super::program::{Operation, Program, Stage, Step};
use super::trees::Forest;

/// One value of a tensor: a constant, and the coefficient of each feature that it uses.
#[derive(Clone, Debug, Default)]
pub(super) struct Affine {
    pub constant: f64,
    pub terms: BTreeMap<usize, f64>,
}

impl Affine {
    pub fn constant(constant: f64) -> Self {
        Self { constant, terms: BTreeMap::new() }
    }

    fn feature(index: usize) -> Self {
        Self { constant: 0.0, terms: BTreeMap::from([(index, 1.0)]) }
    }

    /// The feature that it is, if nothing has been done to that.
    pub fn as_feature(&self) -> Option<usize> {
        let (&feature, &coefficient) = self.terms.first_key_value()?;
        (self.constant == 0.0 && self.terms.len() == 1 && coefficient == 1.0).then_some(feature)
    }
}

pub(super) struct Builder {
    steps: Vec<Step>,
    /// Of each feature.
    stages: Vec<Stage>,
    /// What may still be spent, in coefficients handled and kept. Larger networks go to ONNX Runtime.
    work: usize,
    memory: usize,
}

impl Builder {
    pub fn new() -> Self {
        Self { steps: Vec::new(), stages: Vec::new(), work: 2_000_000_000, memory: 8_000_000 }
    }

    pub fn is_exhausted(&self) -> bool {
        self.work == 0 || self.memory == 0
    }

    fn keep(&mut self, coefficients: usize) -> Option<()> {
        self.memory = self.memory.saturating_sub(coefficients);
        (!self.is_exhausted()).then_some(())
    }

    pub fn copy(&mut self, values: &[Affine]) -> Option<Vec<Affine>> {
        self.keep(values.iter().map(|value| 2 + value.terms.len()).sum())?;
        Some(values.to_vec())
    }

    /// `constant + Σ factor · value`
    pub fn combine<'a>(
        &mut self,
        mut constant: f64,
        parts: impl Iterator<Item = (f64, &'a Affine)>,
    ) -> Option<Affine> {
        let mut sums = vec![0.0; self.stages.len()];
        self.work = self.work.saturating_sub(sums.len());
        for (factor, value) in parts {
            self.work = self.work.saturating_sub(1 + value.terms.len());
            constant += factor * value.constant;
            value.terms.iter().for_each(|(&feature, coefficient)| sums[feature] += factor * coefficient);
        }
        let terms: BTreeMap<_, _> = sums.into_iter().enumerate().filter(|&(_, sum)| sum != 0.0).collect();
        self.keep(2 + terms.len())?;
        Some(Affine { constant, terms })
    }

    fn allocate(&mut self, width: usize, stage: Stage) -> Option<Range<usize>> {
        // A feature takes the room of some 24 coefficients in each thread.
        self.keep(24 * width)?;
        let start = self.stages.len();
        self.stages.resize(start + width, stage);
        Some(start..start + width)
    }

    pub fn input(&mut self, width: usize, stage: Stage) -> Option<(Range<usize>, Vec<Affine>)> {
        let features = self.allocate(width, stage)?;
        Some((features.clone(), features.map(Affine::feature).collect()))
    }

    fn dense(
        &mut self,
        values: &[Affine],
        used: &[usize],
        partial: Option<usize>,
        activation: Activation,
    ) -> Option<usize> {
        let width = values.len().next_multiple_of(BLOCK);
        self.keep(width.checked_mul(used.len() + 1)? / 4)?;
        let mut weights = Vec::new();
        for block in values.chunks(BLOCK) {
            let gather = |of: &dyn Fn(&Affine) -> f64| {
                std::array::from_fn(|index| block.get(index).map_or(0.0, of) as f32)
            };
            weights.push(gather(&|value| value.constant));
            weights.extend(
                used.iter().map(|feature| gather(&|value| value.terms.get(feature).copied().unwrap_or(0.0))),
            );
        }
        let inputs = used.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len()).collect();
        let varies = used.iter().any(|&feature| self.stages[feature] == Stage::Varying);
        let stage = if varies { Stage::Varying } else { Stage::Fixed };
        let outputs = self.allocate(width, stage)?;
        let operation = Operation::Dense(Dense { inputs, weights, partial }, activation, values.len());
        self.steps.push(Step { outputs: outputs.clone(), operation, stage });
        Some(outputs.start)
    }

    /// Emits a dense layer and gives its first output. What depends only on the fixed inputs becomes a
    /// step of its own, which a solver runs once.
    fn emit(&mut self, values: &[Affine], activation: Activation) -> Option<usize> {
        let used: std::collections::BTreeSet<usize> =
            values.iter().flat_map(|value| value.terms.keys().copied()).collect();
        let (fixed, varying): (Vec<usize>, Vec<usize>) =
            used.iter().partition(|&&feature| self.stages[feature] == Stage::Fixed);
        if fixed.is_empty() || varying.is_empty() {
            return self.dense(values, &[fixed, varying].concat(), None, activation);
        }
        let partial = self.dense(values, &fixed, None, Activation::Identity)?;
        self.dense(values, &varying, Some(partial), activation)
    }

    pub fn activate(&mut self, values: &[Affine], activation: Activation) -> Option<Vec<Affine>> {
        let first = self.emit(values, activation)?;
        Some((first..first + values.len()).map(Affine::feature).collect())
    }

    /// Adds a step that reads the features `used`.
    fn step(&mut self, operation: Operation, used: &[usize], width: usize) -> Option<Vec<Affine>> {
        let varies = used.iter().any(|&feature| self.stages[feature] == Stage::Varying);
        let stage = if varies { Stage::Varying } else { Stage::Fixed };
        let outputs = self.allocate(width, stage)?;
        self.steps.push(Step { outputs: outputs.clone(), operation, stage });
        Some(outputs.map(Affine::feature).collect())
    }

    /// The two must be equally wide.
    pub fn multiply(&mut self, a: &[Affine], b: &[Affine]) -> Option<Vec<Affine>> {
        let factors = [self.emit(a, Activation::Identity)?, self.emit(b, Activation::Identity)?];
        self.step(Operation::Multiply(factors), &factors, a.len())
    }

    /// The three must be equally wide.
    pub fn select(&mut self, parts: [&[Affine]; 3]) -> Option<Vec<Affine>> {
        let [condition, a, b] = parts.map(|part| self.emit(part, Activation::Identity));
        let starts = [condition?, a?, b?];
        self.step(Operation::Select(starts), &starts, parts[0].len())
    }

    pub fn forest(&mut self, forest: Forest, features: &[usize]) -> Option<Vec<Affine>> {
        let scores = forest.scores();
        self.step(Operation::Trees(forest), features, scores)
    }

    pub fn finish(&mut self, inputs: Vec<Range<usize>>, outputs: &[&[Affine]]) -> Option<Program> {
        let joined = outputs.concat();
        let first = self.emit(&joined, Activation::Identity)?;
        Some(Program {
            steps: std::mem::take(&mut self.steps),
            features: self.stages.len(),
            inputs,
            output: first..first + joined.len(),
            output_widths: outputs.iter().map(|output| output.len()).collect(),
        })
    }
}
