//! A bundle on an engine: exact probabilities from thresholds, and draws from latent points.

use std::ops::Range;
use std::sync::Arc;

use rand::SeedableRng;
use sha2::{Digest, Sha256};
use statrs::statistics::Statistics;

use super::bundle::Bundle;
use super::engine::{self, Engine, EngineChoice, Solve};
use super::manifest::Time;
use super::solver::Path;
use super::test_vectors::Responds;
use crate::base::error::{Result, bail};
use crate::base::normal;

/// For a probability of a flow with several outputs, which has no exact one.
const PROBABILITY_DRAWS: usize = 240;

pub(crate) struct Ensemble {
    pub bundle: Arc<Bundle>,
    engine: Box<dyn Engine>,
    /// The solver's.
    pub(super) steps: usize,
    /// For each nuisance at +1σ and −1σ, if they are varied: the input and its value.
    shifts: Vec<(usize, f64)>,
}

/// Rows for one solve: a point in the flow's space and the jet's inputs for each.
#[derive(Clone, Default)]
pub(crate) struct Batch {
    points: Vec<f32>,
    inputs: Vec<f64>,
    rows: usize,
}

impl Batch {
    /// Gives the number of the new row.
    pub fn push(&mut self, point: &[f64], inputs: &[f64]) -> usize {
        self.points.extend(point.iter().map(|&value| value as f32));
        self.inputs.extend_from_slice(inputs);
        self.rows += 1;
        self.rows - 1
    }

    pub fn rows(&self) -> usize {
        self.rows
    }
}

/// Where each member, or each variant, carries each row.
#[derive(Default)]
pub(crate) struct Solved {
    values: Vec<f32>,
    rows: usize,
    width: usize,
}

impl Solved {
    pub fn get(&self, member: usize, row: usize, output: usize) -> f64 {
        self.values[(member * self.rows + row) * self.width + output].into()
    }

    /// The width of one jet's draws, which are these rows: their interquartile range, scaled to a normal's σ.
    pub fn width(&self, members: usize, rows: Range<usize>, output: usize) -> f64 {
        let mean =
            |row| (0..members).map(|member| self.get(member, row, output)).sum::<f64>() / members as f64;
        let mut draws: Vec<f64> = rows.map(mean).collect();
        draws.sort_by(f64::total_cmp);
        let quartile = |share: f64| {
            let position = (share * draws.len() as f64 - 0.5).clamp(0.0, draws.len() as f64 - 1.0);
            let (below, above) = (draws[position as usize], draws[position.ceil() as usize]);
            below + position.fract() * (above - below)
        };
        (quartile(0.75) - quartile(0.25)) / (2.0 * normal::quantile(0.75))
    }
}

impl Ensemble {
    /// Also runs the bundle's test vectors, which guards against a faulty engine or an edited manifest.
    pub fn open(bundle: Arc<Bundle>, choice: EngineChoice) -> Result<Self> {
        if !bundle.manifest.is_flow() {
            bail!("{} is a plain network, and has no probabilities", bundle.manifest.name; "use it in a card");
        }
        let steps = bundle.manifest.solver.as_ref().map_or(1, |solver| solver.steps);
        let ensemble = Self { engine: engine::open(&bundle, choice)?, bundle, steps, shifts: Vec::new() };
        ensemble.test_vector_deviation()?;
        Ok(ensemble)
    }

    /// Makes every solve give all [`variants`](Self::variants).
    pub fn varying_nuisances(self) -> Self {
        let shifts = self
            .bundle
            .manifest
            .nuisances()
            .flat_map(|(input, _, own)| [(input, own.up), (input, own.down)])
            .collect();
        Self { shifts, ..self }
    }

    /// The members at the nominal settings, and then all of them again at each shift of a nuisance.
    pub fn variants(&self) -> usize {
        self.members() * (1 + self.shifts.len())
    }

    pub fn members(&self) -> usize {
        self.bundle.members.len()
    }

    /// Only a one-dimensional flow is monotone, so that a threshold maps to a probability.
    pub fn has_exact_probabilities(&self) -> bool {
        self.bundle.manifest.outputs.len() == 1
    }

    /// By jet and member, the probability that `output` is above `threshold`.
    pub fn probabilities_above(
        &self,
        jets: &[Vec<f64>],
        output: usize,
        threshold: f64,
    ) -> Result<Vec<Vec<f64>>> {
        let encoded = self.bundle.manifest.outputs[output].encode(threshold);
        if encoded.abs() > 1e30 {
            return Ok(vec![vec![normal::above(encoded); self.members()]; jets.len()]);
        }
        if !self.has_exact_probabilities() {
            return jets.iter().map(|inputs| self.share_above(inputs, output, encoded)).collect();
        }
        let mut batch = Batch::default();
        for inputs in jets {
            batch.push(&[encoded], inputs);
        }
        let latents = self.to_latent(&batch)?;
        let members =
            |row| (0..self.members()).map(|member| normal::above(latents.get(member, row, 0))).collect();
        Ok((0..jets.len()).map(members).collect())
    }

    fn share_above(&self, inputs: &[f64], output: usize, encoded: f64) -> Result<Vec<f64>> {
        let key = Sha256::digest(inputs.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>());
        let drawn = self.draw(inputs, PROBABILITY_DRAWS, key.into())?;
        let above =
            |member| (0..PROBABILITY_DRAWS).filter(|&draw| drawn.get(member, draw, output) > encoded).count();
        Ok((0..self.members()).map(|member| above(member) as f64 / PROBABILITY_DRAWS as f64).collect())
    }

    /// `count` draws of a jet's encoded outputs. The latent points are stratified, and the same for every
    /// member, so that the members' spread holds little sampling noise.
    pub fn draw(&self, inputs: &[f64], count: usize, key: [u8; 32]) -> Result<Solved> {
        let mut random = rand_chacha::ChaCha8Rng::from_seed(key);
        let mut points = vec![Vec::new(); count];
        for _ in self.bundle.manifest.outputs.iter() {
            let shares = normal::stratified(count, &mut random);
            points.iter_mut().zip(shares).for_each(|(point, share)| point.push(normal::quantile(share)));
        }
        let mut batch = Batch::default();
        for point in &points {
            batch.push(point, inputs);
        }
        self.to_outputs(&batch)
    }

    /// From encoded outputs to the standard normal.
    pub fn to_latent(&self, batch: &Batch) -> Result<Solved> {
        self.solve(batch, Time::DataToNormal)
    }

    /// From the standard normal to encoded outputs.
    pub fn to_outputs(&self, batch: &Batch) -> Result<Solved> {
        self.solve(batch, Time::NormalToData)
    }

    /// For each jet, the standard deviation of where the members carry the latent origin, as a root mean
    /// square over outputs. One solver step is enough to see them disagree, and keeps this cheap.
    pub(super) fn spreads(&self, jets: &[&[f64]]) -> Result<Vec<f64>> {
        let (width, members, mut batch) =
            (self.bundle.manifest.outputs.len(), self.members(), Batch::default());
        for jet in jets {
            batch.push(&vec![0.0; width], jet);
        }
        let ends =
            Solved { values: self.carry(&batch, Time::NormalToData, 1, None)?, rows: batch.rows, width };
        let variance =
            |row, output| (0..members).map(|member| ends.get(member, row, output)).population_variance();
        let spread = |row| (0..width).map(|output| variance(row, output)).mean().sqrt().min(f64::MAX);
        Ok((0..jets.len()).map(spread).collect())
    }

    /// `shift` is an input, and the value that it takes for every jet.
    fn carry(
        &self,
        batch: &Batch,
        direction: Time,
        steps: usize,
        shift: Option<(usize, f64)>,
    ) -> Result<Vec<f32>> {
        let manifest = &self.bundle.manifest;
        if batch.rows == 0 {
            return Ok(Vec::new());
        }
        let (from, to) = if manifest.time.as_deref() == Some(&direction) { (0.0, 1.0) } else { (1.0, 0.0) };
        let inputs = batch.inputs.iter().zip(manifest.inputs.iter().enumerate().cycle());
        let standardised = inputs.map(|(&value, (position, input))| {
            let value = shift.filter(|(shifted, _)| *shifted == position).map_or(value, |(_, value)| value);
            ((value - input.mean) / input.scale) as f32
        });
        let (conditions, path) = (Vec::from_iter(standardised), Path { from, to, steps });
        self.engine.solve(&Solve { start: &batch.points, conditions: &conditions, rows: batch.rows, path })
    }

    fn solve(&self, batch: &Batch, direction: Time) -> Result<Solved> {
        let (manifest, mut values) = (&self.bundle.manifest, Vec::new());
        for shift in [None].into_iter().chain(self.shifts.iter().copied().map(Some)) {
            values.extend(self.carry(batch, direction, self.steps, shift)?);
        }
        if let Some(index) = values.iter().position(|value| !value.is_finite()) {
            let (row, width) = (index / manifest.outputs.len() % batch.rows, manifest.inputs.len());
            bail!("the flow of {} diverges for a jet with the inputs {:?}",
                manifest.name, &batch.inputs[row * width..][..width];
                "cut away jets this far from the training data, or check the bundle with `tagcast surrogate verify`");
        }
        Ok(Solved { values, rows: batch.rows, width: manifest.outputs.len() })
    }
}

impl Responds for Ensemble {
    fn bundle(&self) -> &Arc<Bundle> {
        &self.bundle
    }

    fn engine(&self) -> String {
        self.engine.describe()
    }

    fn respond(&self, rows: &[(&[f64], Vec<f64>)]) -> Result<Vec<Vec<Vec<f64>>>> {
        let mut batch = Batch::default();
        rows.iter().for_each(|(latent, inputs)| _ = batch.push(latent, inputs));
        let (solved, outputs) = (self.to_outputs(&batch)?, &self.bundle.manifest.outputs);
        let decoded = |row, member| {
            outputs.iter().zip(0..).map(|(own, index)| own.decode(solved.get(member, row, index))).collect()
        };
        Ok((0..rows.len())
            .map(|row| (0..self.members()).map(|member| decoded(row, member)).collect())
            .collect())
    }
}
