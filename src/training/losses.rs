//! What a fit or a sampler minimises: a flow's loss over rows of the table, by its flat list of weights.

use super::dataset::Dataset;
use super::field::Gradient;
use super::flow::Flow;
use super::perceptron::Perceptron;
use super::random::Random;

/// Rows worked on together. A likelihood keeps every stage's values, so its tiles are smaller.
const MATCHING_TILE: usize = 48;
const LIKELIHOOD_TILE: usize = 24;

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
        for slope in gradient.unwrap_or_default() {
            *slope /= rows.len() as f32;
        }
        sum / rows.len() as f64
    }
}

#[derive(Clone, Copy)]
pub(super) enum LossKind {
    FlowMatching,
    /// −ln p(x | c), with this many Runge-Kutta steps.
    Likelihood(usize),
    /// −ln p of a row's discrete outputs.
    Classes,
}

pub(super) struct FlowLoss<'a> {
    pub kind: LossKind,
    network: &'a Perceptron,
    data: &'a Dataset,
    flow: Flow,
}

impl<'a> FlowLoss<'a> {
    pub fn new(kind: LossKind, network: &'a Perceptron, data: &'a Dataset) -> Self {
        Self { kind, network, data, flow: Flow::new(network.frequencies) }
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
        let (field, mut loss) = (self.network.fold(weights), 0.0);
        let mut folded = gradient.is_some().then(|| Gradient::zeros(&field));
        for rows in rows.chunks(if matches!(self.kind, LossKind::Likelihood(_)) {
            LIKELIHOOD_TILE
        } else {
            MATCHING_TILE
        }) {
            let tile = self.data.tile(rows);
            loss += match self.kind {
                LossKind::FlowMatching => self.flow.matching(&field, &tile, random, folded.as_mut()),
                LossKind::Likelihood(steps) => self.flow.likelihood(&field, &tile, steps, folded.as_mut()),
                LossKind::Classes => self.flow.classes(&field, &tile, folded.as_mut()),
            };
        }
        if let (Some(folded), Some(gradient)) = (folded, gradient) {
            self.network.unfold(weights, &folded.by_weights, gradient);
        }
        loss
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::network::matrix::Matrix;
    use crate::surrogate::bundle::variables::{Input, Output};
    use crate::training::random::{Purpose, keyed, normal};

    fn dataset(states: Vec<f32>, dimensions: usize, random: &mut Random) -> Dataset {
        let (rows, name) = (states.len() / dimensions, || String::new().into());
        Dataset {
            inputs: vec![Input::plain(name(), None); 2],
            outputs: vec![Output::plain(name(), Default::default()); dimensions],
            discrete: Default::default(),
            conditions: Matrix::from_shape_simple_fn((rows, 2), || normal(random)),
            weights: (0..rows).map(|_| random.random_range(0.5..1.5)).collect(),
            training: (0..rows).collect(),
            validation: Vec::new(),
            warnings: Vec::new(),
            states: Matrix::from_shape_vec((rows, dimensions), states).unwrap(),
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
            for kind in [LossKind::FlowMatching, LossKind::Likelihood(2)] {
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
            conditions: Matrix::from_elem((grid.len() / 2, 2), 0.3),
            weights: vec![1.0; grid.len() / 2],
            ..dataset(grid, 2, &mut random)
        };
        let network = Perceptron::new([1, 3, 16, 2], 2, 2);
        let weights: Vec<f32> =
            network.initial_weights(&mut random).iter().map(|weight| 2.5 * weight).collect();
        let mut loss = FlowLoss::new(LossKind::Likelihood(8), &network, &data);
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
