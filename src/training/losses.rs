//! The two losses of a flow, with their gradients: flow matching, and the exact likelihood.

use std::f32::consts::PI;

use nalgebra::DMatrix;
use rand::RngExt;

use super::dataset::Dataset;
use super::layers::{Adjoints, Layers, Pass};
use super::perceptron::Perceptron;
use super::random::{Random, normal};
use crate::surrogate::solver::STAGES;

/// The width that the path keeps at the data's end.
const FINAL_WIDTH: f32 = 1e-4;
/// Rows worked on together. A likelihood keeps every stage's values, so its tiles are smaller.
const MATCHING_TILE: usize = 48;
const LIKELIHOOD_TILE: usize = 24;
/// A solve whose Jacobian has a smaller determinant has folded over, and is charged as if it had this one.
const FOLDED: f64 = 1e-6;

/// What a fit or a sampler minimises.
pub(super) trait Loss {
    /// The sum over `rows`, each with its weight. If asked, `gradient` is set to that of the sum.
    fn sum(
        &mut self,
        weights: &[f32],
        rows: &[usize],
        random: &mut Random,
        gradient: Option<&mut [f32]>,
    ) -> f64;

    fn mean(
        &mut self,
        weights: &[f32],
        rows: &[usize],
        random: &mut Random,
        mut gradient: Option<&mut [f32]>,
    ) -> f64 {
        let sum = self.sum(weights, rows, random, gradient.as_deref_mut());
        gradient.into_iter().flatten().for_each(|slope| *slope /= rows.len() as f32);
        sum / rows.len() as f64
    }
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    FlowMatching,
    /// −ln p(x | c), with this many Runge-Kutta steps.
    Likelihood(usize),
}

pub(super) struct FlowLoss<'a> {
    pub kind: Kind,
    network: &'a Perceptron,
    data: &'a Dataset,
    passes: Vec<Pass>,
    adjoints: Adjoints,
}

/// cos(kπt) for k from 1, and then sin(kπt).
fn time_features(t: f32, features: &mut [f32]) {
    let (cosines, sines) = features.split_at_mut(features.len() / 2);
    let (turn, mut point) = ((PI * t).sin_cos(), (0.0, 1.0));
    for (cosine, sine) in cosines.iter_mut().zip(sines) {
        point = (point.0 * turn.1 + point.1 * turn.0, point.1 * turn.1 - point.0 * turn.0);
        (*sine, *cosine) = point;
    }
}

impl<'a> FlowLoss<'a> {
    pub fn new(kind: Kind, network: &'a Perceptron, data: &'a Dataset) -> Self {
        Self { kind, network, data, passes: vec![Pass::default()], adjoints: Adjoints::default() }
    }

    /// Empties a pass, and fills in its context.
    fn prepare(&mut self, pass: usize, rows: &[usize], times: &[f32]) -> &mut Pass {
        let (pass, mut features) = (&mut self.passes[pass], vec![0.0; 2 * self.network.frequencies]);
        pass.rows = rows.len();
        pass.context.clear();
        pass.input.clear();
        for (index, &row) in rows.iter().enumerate() {
            // One time may serve all rows.
            times.get(index).into_iter().for_each(|&t| time_features(t, &mut features));
            [&features, self.data.conditions_of(row), &[1.0]]
                .iter()
                .for_each(|part| pass.context.extend_from_slice(part));
        }
        pass
    }

    fn matching(
        &mut self,
        layers: &Layers,
        rows: &[usize],
        random: &mut Random,
        gradient: Option<&mut Layers>,
    ) -> f64 {
        let (data, times) = (self.data, Vec::from_iter(rows.iter().map(|_| random.random::<f32>())));
        let (pass, mut slopes) = (self.prepare(0, rows, &times), Vec::new());
        for (&row, t) in rows.iter().zip(times) {
            for end in data.state_of(row) {
                let start = normal(random);
                pass.input.push((1.0 - (1.0 - FINAL_WIDTH) * t) * start + t * end);
                slopes.push(end - (1.0 - FINAL_WIDTH) * start);
            }
        }
        layers.forward(pass);
        let mut loss = 0.0;
        for (index, (slope, velocity)) in slopes.iter_mut().zip(&pass.output).enumerate() {
            let (miss, weight) = (velocity - *slope, data.weights[rows[index / data.outputs.len()]]);
            loss += f64::from(weight * miss * miss);
            *slope = 2.0 * weight * miss;
        }
        gradient
            .into_iter()
            .for_each(|gradient| layers.backward(&self.passes[0], &slopes, &mut self.adjoints, gradient));
        loss
    }

    /// Solves from the data at t = 1 back to the normal, and carries the Jacobian along. So the density is
    /// that of the discrete solve itself, and no gain can come from the solver's error.
    fn likelihood(
        &mut self,
        layers: &Layers,
        rows: &[usize],
        steps: usize,
        gradient: Option<&mut Layers>,
    ) -> f64 {
        let (data, states, step) = (self.data, self.data.outputs.len(), -1.0 / steps as f32);
        let size = rows.len() * states;
        let mut state: Vec<f32> = rows.iter().flat_map(|&row| data.state_of(row)).copied().collect();
        state.resize((1 + states) * size, 0.0);
        (0..size).for_each(|entry| state[(1 + entry % states) * size + entry] = 1.0);
        let (mut probe, mut next) = (state.clone(), state.clone());
        self.passes.resize_with(self.passes.len().max(steps * STAGES.len()), Pass::default);
        for index in 0..steps * STAGES.len() {
            let (offset, share, reach) = STAGES[index % STAGES.len()];
            let pass = self.prepare(index, rows, &[1.0 + ((index / STAGES.len()) as f32 + offset) * step]);
            pass.input.extend_from_slice(&probe);
            layers.forward(pass);
            for (((next, probe), x), v) in next.iter_mut().zip(&mut probe).zip(&state).zip(&pass.output) {
                *next += share * step * v;
                *probe = x + reach * step * v;
            }
            if reach == 0.0 {
                (state, probe) = (next.clone(), next.clone());
            }
        }
        let (mut loss, mut by_state) = (0.0, vec![0.0; state.len()]);
        for (position, &row) in rows.iter().enumerate() {
            let (first, weight) = (position * states, data.weights[row]);
            let at = |i: usize, j: usize| (1 + j) * size + first + i;
            for entry in first..first + states {
                loss += f64::from(weight * 0.5 * (state[entry].powi(2) + (2.0 * PI).ln()));
                by_state[entry] = weight * state[entry];
            }
            let jacobian = DMatrix::from_fn(states, states, |i, j| f64::from(state[at(i, j)])).lu();
            let determinant = jacobian.determinant();
            loss -= f64::from(weight) * determinant.max(FOLDED).ln();
            if let Some(inverse) = jacobian.try_inverse().filter(|_| determinant > FOLDED) {
                for (i, j) in (0..states).flat_map(|i| (0..states).map(move |j| (i, j))) {
                    by_state[at(i, j)] = -weight * inverse[(j, i)] as f32;
                }
            }
        }

        let Some(gradient) = gradient else { return loss };
        let mut by_output = by_state.clone();
        for passes in self.passes[..steps * STAGES.len()].chunks(STAGES.len()).rev() {
            let by_next = by_state.clone();
            self.adjoints.input = vec![0.0; by_state.len()];
            for (pass, (_, share, reach)) in passes.iter().zip(STAGES).rev() {
                for ((sum, by_next), by_probe) in by_output.iter_mut().zip(&by_next).zip(&self.adjoints.input)
                {
                    *sum = step * (share * by_next + reach * by_probe);
                }
                layers.backward(pass, &by_output, &mut self.adjoints, gradient);
                by_state.iter_mut().zip(&self.adjoints.input).for_each(|(sum, by_probe)| *sum += by_probe);
            }
        }
        loss
    }
}

impl Loss for FlowLoss<'_> {
    fn sum(
        &mut self,
        weights: &[f32],
        rows: &[usize],
        random: &mut Random,
        gradient: Option<&mut [f32]>,
    ) -> f64 {
        let layers = self.network.fold(weights);
        let mut folded = gradient.is_some().then(|| layers.zeroed());
        let loss = match self.kind {
            Kind::FlowMatching => rows
                .chunks(MATCHING_TILE)
                .map(|tile| self.matching(&layers, tile, random, folded.as_mut()))
                .sum(),
            Kind::Likelihood(steps) => rows
                .chunks(LIKELIHOOD_TILE)
                .map(|tile| self.likelihood(&layers, tile, steps, folded.as_mut()))
                .sum(),
        };
        folded
            .zip(gradient)
            .into_iter()
            .for_each(|(folded, gradient)| self.network.unfold(weights, &folded, gradient));
        loss
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::surrogate::manifest::{Input, Output};
    use crate::training::random::{Purpose, keyed};

    fn dataset(states: Vec<f32>, dimensions: usize, random: &mut Random) -> Dataset {
        let (rows, name) = (states.len() / dimensions, || String::new().into());
        Dataset {
            inputs: vec![Input { name: name(), expression: None, mean: 0.0, scale: 1.0, nuisance: None }; 2],
            outputs: vec![
                Output { name: name(), transform: Default::default(), mean: 0.0, scale: 1.0 };
                dimensions
            ],
            conditions: (0..2 * rows).map(|_| normal(random)).collect(),
            weights: (0..rows).map(|_| random.random_range(0.5..1.5)).collect(),
            training: (0..rows).collect(),
            validation: Vec::new(),
            warnings: Vec::new(),
            states,
        }
    }

    #[test]
    fn gradients_match_finite_differences() {
        let mut random = keyed(1, Purpose::Weights, 0, 0);
        for (sizes, dimensions) in [([3, 3, 64, 3], 1), ([2, 2, 20, 1], 3)] {
            let data =
                dataset((0..59 * dimensions).map(|_| normal(&mut random)).collect(), dimensions, &mut random);
            let network = Perceptron::new(sizes, 2, dimensions);
            let weights: Vec<f32> =
                network.initial_weights(&mut random).iter().map(|weight| 1.8 * weight).collect();
            for kind in [Kind::FlowMatching, Kind::Likelihood(2)] {
                let (mut loss, mut gradient) =
                    (FlowLoss::new(kind, &network, &data), vec![0.0; network.size]);
                loss.mean(&weights, &data.training, &mut random.clone(), Some(&mut gradient));
                // Along the gradient's part in each layer's weights, context and biases, which gives the most signal.
                for linear in &network.linears {
                    let ends = [0, linear.inputs, linear.rows() - 1, linear.rows()]
                        .map(|row| linear.start + row * linear.outputs);
                    for part in ends.windows(2).map(|ends| ends[0]..ends[1]).filter(|part| !part.is_empty()) {
                        let norm =
                            gradient[part.clone()].iter().map(|slope| slope * slope).sum::<f32>().sqrt();
                        let [above, below] = [0.01, -0.01].map(|length: f32| {
                            let mut moved = weights.clone();
                            part.clone().for_each(|index| moved[index] += length * gradient[index] / norm);
                            loss.mean(&moved, &data.training, &mut random.clone(), None)
                        });
                        let ratio = (above - below) / 0.02 / f64::from(norm);
                        assert!((ratio - 1.0).abs() < 5e-3, "{linear:?} {part:?}: {ratio}");
                    }
                }
            }
        }
    }

    #[test]
    fn the_density_integrates_to_one() {
        let mut random = keyed(2, Purpose::Weights, 0, 0);
        let grid: Vec<f32> = (0..80 * 80)
            .flat_map(|index| [index % 80, index / 80])
            .map(|step| 0.2 * step as f32 - 8.0)
            .collect();
        let data = Dataset {
            conditions: vec![0.3; grid.len()],
            weights: vec![1.0; grid.len() / 2],
            ..dataset(grid, 2, &mut random)
        };
        let network = Perceptron::new([1, 3, 16, 2], 2, 2);
        let weights: Vec<f32> =
            network.initial_weights(&mut random).iter().map(|weight| 2.5 * weight).collect();
        let mut loss = FlowLoss::new(Kind::Likelihood(8), &network, &data);
        let total: f64 = data
            .training
            .iter()
            .map(|&row| 0.04 * (-loss.sum(&weights, &[row], &mut random, None)).exp())
            .sum();
        assert!((total - 1.0).abs() < 2e-3, "{total}");
    }

    #[test]
    fn the_published_network_has_its_published_size() {
        assert_eq!(Perceptron::new([3, 3, 64, 3], 6, 1).size, 31_617);
    }
}
