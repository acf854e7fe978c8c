//! The encoder that tagcast trains: a network over a jet's particles, in which their order does not matter.
//!
//! Each particle's features become a *state*. In each *round*, a particle updates its state from its own, from the
//! mean of its neighbours', and from the whole jet's. At the end the states are pooled, and a head gives the outputs.

use ndarray::{Array2, Axis};

use super::matrix::{Matrix, ROW_MULTIPLE, accumulate, exponentiate, flat, flat_mut, product};

/// Sums over particles are divided by a typical number of them, so that they are of order one.
pub(super) const TYPICAL_PARTICLES: f32 = 32.0;
/// Added to every sum of weights, for a jet without particles.
pub(super) const LEAST_WEIGHT: f32 = 1e-9;
/// Smaller exponents would give subnormal numbers, which are very slow.
pub(super) const LEAST_EXPONENT: f32 = -30.0;

#[derive(Clone)]
pub(crate) struct Affine {
    /// By input and output.
    pub weights: Matrix,
    /// One row.
    pub biases: Matrix,
}

#[derive(Clone)]
pub(crate) struct Round {
    /// Of the Gaussian in η and φ that says who is a neighbour.
    pub radius: f32,
    pub own: Matrix,
    pub near: Matrix,
    pub whole: Affine,
}

#[derive(Clone)]
pub(crate) struct DeepSet {
    pub embedding: [Affine; 2],
    pub rounds: Vec<Round>,
    pub head: [Affine; 3],
    /// The last layer has more columns than this, to fill the SIMD registers.
    pub outputs: usize,
}

/// One jet, with a row for each particle. A row whose share is zero is padding.
#[derive(Clone)]
pub(crate) struct Cloud {
    pub features: Matrix,
    /// η and φ, from the jet's axis.
    pub points: Matrix,
    /// Of the jet's pT.
    pub shares: Matrix,
}

/// What one round computed.
pub(crate) struct RoundTrace {
    pub before: Matrix,
    /// By particle and neighbour.
    pub neighbours: Matrix,
    pub near: Matrix,
    pub whole: Matrix,
    pub change: Matrix,
}

/// All that was computed for one jet, which training follows backwards.
pub(crate) struct Trace {
    /// By particle: one row for the plain sum, and one for the weighted mean.
    pub pooling: Matrix,
    pub embedded: [Matrix; 2],
    pub rounds: Vec<RoundTrace>,
    /// The input of each layer of the head.
    pub head: [Matrix; 3],
    pub outputs: Matrix,
}

fn relu(mut values: Matrix) -> Matrix {
    flat_mut(&mut values).iter_mut().for_each(|value| *value = value.max(0.0));
    values
}

fn repeated(row: &Matrix, count: usize) -> Matrix {
    Array2::from_shape_vec((count, row.ncols()), flat(row).repeat(count)).expect("it has one row")
}

/// Both poolings of the states, side by side in one row.
fn pooled(pooling: &Matrix, states: &Matrix) -> Matrix {
    product(pooling, states).into_shape_with_order((1, 2 * states.ncols())).expect("it has two rows")
}

impl Affine {
    fn zeros(inputs: usize, outputs: usize) -> Self {
        Self { weights: Matrix::zeros((inputs, outputs)), biases: Matrix::zeros((1, outputs)) }
    }

    fn apply(&self, input: &Matrix) -> Matrix {
        let mut output = repeated(&self.biases, input.nrows());
        accumulate(&mut output, input, &self.weights);
        output
    }
}

impl Cloud {
    /// From its three parts, in order.
    pub fn of(tensors: Vec<Matrix>) -> Self {
        let [features, points, shares] = tensors.try_into().expect("a deep set has three inputs");
        Self { features, points, shares }
    }

    /// Hard particles count more in a mean, but not so much that one of them is all that is seen.
    fn weights(&self) -> Vec<f32> {
        self.shares.iter().map(|share| share.sqrt()).collect()
    }

    fn pooling(&self, weights: &[f32]) -> Matrix {
        let total = weights.iter().sum::<f32>() + LEAST_WEIGHT;
        Matrix::from_shape_fn((2, weights.len()), |(row, particle)| match row {
            0 => f32::from(weights[particle] > 0.0) / TYPICAL_PARTICLES,
            _ => weights[particle] / total,
        })
    }

    fn neighbours(&self, weights: &[f32], radius: f32) -> Matrix {
        let [etas, phis] = [0, 1].map(|axis| self.points.index_axis(Axis(1), axis).to_vec());
        let (count, steepness) = (weights.len(), -0.5 / (radius * radius));
        let mut values = Vec::with_capacity(count * count + ROW_MULTIPLE);
        for (eta, phi) in etas.iter().zip(&phis) {
            let distances =
                etas.iter().zip(&phis).map(|(x, y)| (x - eta) * (x - eta) + (y - phi) * (y - phi));
            values.extend(distances.map(|squared| (steepness * squared).max(LEAST_EXPONENT)));
        }
        exponentiate(&mut values);
        for row in values.chunks_mut(count) {
            row.iter_mut().zip(weights).for_each(|(value, weight)| *value *= weight);
            let scale = 1.0 / (ndarray::aview1(row).sum() + LEAST_WEIGHT);
            row.iter_mut().for_each(|value| *value *= scale);
        }
        Matrix::from_shape_vec((count, count), values).expect("there is one for each pair")
    }
}

impl DeepSet {
    /// `width` must be a multiple of [`ROW_MULTIPLE`].
    pub fn zeros(features: usize, width: usize, radii: &[f32], outputs: usize) -> Self {
        let round = |&radius: &f32| Round {
            radius,
            own: Matrix::zeros((width, width)),
            near: Matrix::zeros((width, width)),
            whole: Affine::zeros(2 * width, width),
        };
        let wide = 2 * width;
        Self {
            embedding: [Affine::zeros(features, width), Affine::zeros(width, width)],
            rounds: radii.iter().map(round).collect(),
            head: [wide, wide, outputs.next_multiple_of(ROW_MULTIPLE)].map(|size| Affine::zeros(wide, size)),
            outputs,
        }
    }

    /// All weights and biases, from the first layer to the last.
    pub fn matrices(&mut self) -> Vec<&mut Matrix> {
        let mut all = Vec::new();
        for Affine { weights, biases } in &mut self.embedding {
            all.extend([weights, biases]);
        }
        for Round { own, near, whole, .. } in &mut self.rounds {
            all.extend([own, near, &mut whole.weights, &mut whole.biases]);
        }
        for Affine { weights, biases } in &mut self.head {
            all.extend([weights, biases]);
        }
        all
    }

    pub fn trace(&self, jet: &Cloud) -> Trace {
        let weights = jet.weights();
        let pooling = jet.pooling(&weights);
        let first = relu(self.embedding[0].apply(&jet.features));
        let second = relu(self.embedding[1].apply(&first));
        let (mut states, mut rounds) = (second.clone(), Vec::new());
        for round in &self.rounds {
            let neighbours = jet.neighbours(&weights, round.radius);
            let (near, whole) = (product(&neighbours, &states), pooled(&pooling, &states));
            let mut change = repeated(&round.whole.apply(&whole), states.nrows());
            accumulate(&mut change, &states, &round.own);
            accumulate(&mut change, &near, &round.near);
            let change = relu(change);
            let after = &states + &change;
            rounds.push(RoundTrace {
                before: std::mem::replace(&mut states, after),
                neighbours,
                near,
                whole,
                change,
            });
        }
        let whole = pooled(&pooling, &states);
        let hidden = relu(self.head[0].apply(&whole));
        let last = relu(self.head[1].apply(&hidden));
        let outputs = self.head[2].apply(&last);
        Trace { pooling, embedded: [first, second], rounds, head: [whole, hidden, last], outputs }
    }

    pub fn run(&self, jet: &Cloud) -> Vec<f32> {
        flat(&self.trace(jet).outputs)[..self.outputs].to_vec()
    }
}
