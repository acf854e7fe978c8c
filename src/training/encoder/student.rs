//! The fit of one encoder to its targets, by least squares.

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::gradient::Gradient;
use super::lessons::Lessons;
use super::muon::Muon;
use super::settings::EncoderSettings;
use crate::base::error::{Result, bail};
use crate::base::yaml::Located;
use crate::network::deep_set::DeepSet;
use crate::network::matrix::{Matrix, flat, flat_mut};
use crate::training::adam::{Adam, cosine};
use crate::training::checkpoint::Job;
use crate::training::random::{Purpose, keyed, normal};

const WARM_UP_STEPS: f64 = 100.0;
/// Per unit of the rate. Muon's steps do not shrink by themselves, so without it the weights would only grow.
const WEIGHT_DECAY: f64 = 0.05;

#[derive(Clone, Serialize, Deserialize)]
enum Optimiser {
    /// For the hidden layers' weights.
    Muon(Muon),
    Adam(Adam),
}

#[derive(Serialize, Deserialize)]
pub(in crate::training) struct EncoderFit {
    steps: u64,
    /// For each of the network's matrices.
    weights: Vec<Vec<f32>>,
    optimisers: Vec<Optimiser>,
}

#[derive(Clone)]
pub(in crate::training) struct Student<'a> {
    pub settings: &'a Located<EncoderSettings>,
    pub lessons: &'a Lessons,
    /// The jets that it may see.
    pub jets: Vec<usize>,
    pub seed: u64,
}

impl Student<'_> {
    fn zeros(&self) -> DeepSet {
        let (features, settings) = (self.lessons.jets[0].features.ncols(), self.settings);
        DeepSet::zeros(features, settings.width, &settings.radii, settings.targets.len())
    }

    pub fn network(&self, fit: &EncoderFit) -> DeepSet {
        let mut network = self.zeros();
        for (matrix, weights) in network.matrices().into_iter().zip(&fit.weights) {
            flat_mut(matrix).iter_mut().zip(weights).for_each(|(weight, &stored)| *weight = stored);
        }
        network
    }

    /// By target, the root mean square miss on `jets`, in units of the target's spread. `None` if none has it.
    pub fn misses(&self, network: &DeepSet, jets: &[usize]) -> Vec<Option<f64>> {
        let mut sums = vec![(0.0, 0.0); network.outputs];
        for &jet in jets {
            let outputs = network.run(&self.lessons.jets[jet]);
            for (((squares, count), output), target) in
                sums.iter_mut().zip(outputs).zip(self.lessons.targets.row(jet))
            {
                if !target.is_nan() {
                    (*squares, *count) = (*squares + f64::from(output - target).powi(2), *count + 1.0);
                }
            }
        }
        sums.into_iter()
            .map(|(squares, count): (f64, f64)| (count > 0.0).then(|| (squares / count).sqrt()))
            .collect()
    }

    fn gradient(&self, network: &DeepSet, step: u64) -> DeepSet {
        let (mut random, mut gradient) = (keyed(self.seed, Purpose::Encoder, 1, step), Gradient::at(network));
        let weights = Vec::from_iter(
            self.settings.targets().map(|(_, weight)| weight as f32 / self.settings.batch as f32),
        );
        for &jet in (0..self.settings.batch).filter_map(|_| self.jets.choose(&mut random)) {
            let trace = network.trace(&self.lessons.jets[jet]);
            let mut by_outputs = Matrix::zeros(trace.outputs.dim());
            for (column, (target, weight)) in self.lessons.targets.row(jet).iter().zip(&weights).enumerate() {
                if !target.is_nan() {
                    by_outputs[(0, column)] = weight * (trace.outputs[(0, column)] - target);
                }
            }
            gradient.add(&self.lessons.jets[jet], &trace, by_outputs);
        }
        gradient.sum
    }
}

impl Job for Student<'_> {
    type State = EncoderFit;

    fn start(&self) -> EncoderFit {
        let (mut network, mut random) = (self.zeros(), keyed(self.seed, Purpose::Encoder, 0, 0));
        let (matrices, mut fit) =
            (network.matrices(), EncoderFit { steps: 0, weights: Vec::new(), optimisers: Vec::new() });
        let readout = matrices.len() - 2;
        for (number, matrix) in matrices.into_iter().enumerate() {
            let is_bias = number > 0 && matrix.nrows() == 1;
            let size =
                if is_bias || number == readout { 0.0 } else { (matrix.nrows() as f32).sqrt().recip() };
            fit.weights.push(matrix.iter().map(|_| size * normal(&mut random)).collect());
            fit.optimisers.push(if is_bias || number == 0 || number == readout {
                Optimiser::Adam(Adam::new(matrix.len(), [0.9, 0.99]))
            } else {
                Optimiser::Muon(Muon::new(matrix.len()))
            });
        }
        fit
    }

    fn step(&mut self, fit: &mut EncoderFit) -> Result<()> {
        let settings = self.settings;
        let mut gradient = self.gradient(&self.network(fit), fit.steps);
        let rate = settings.rate
            * ((fit.steps + 1) as f64 / WARM_UP_STEPS).min(1.0)
            * cosine(fit.steps, settings.steps);
        for ((step, weights), optimiser) in
            gradient.matrices().into_iter().zip(&mut fit.weights).zip(&mut fit.optimisers)
        {
            let mut kept = 1.0;
            match optimiser {
                Optimiser::Adam(adam) => adam.step(flat_mut(step), rate),
                Optimiser::Muon(muon) => {
                    muon.step(step, rate);
                    kept -= (rate * WEIGHT_DECAY) as f32;
                }
            }
            weights.iter_mut().zip(flat(step)).for_each(|(weight, step)| *weight = kept * *weight - step);
        }
        fit.steps += 1;
        if !fit.weights.iter().flatten().all(|weight| weight.abs() < 1e4) {
            bail!(at settings.place, "the encoder diverged at step {}", fit.steps;
                "lower its `rate` from {}, and clamp features with long tails", settings.rate);
        }
        Ok(())
    }

    fn steps_left(&self, fit: &EncoderFit) -> u64 {
        self.settings.steps - fit.steps
    }
}
