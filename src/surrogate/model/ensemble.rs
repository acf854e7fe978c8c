//! A bundle's members on an engine: from physical inputs to a batch.

use std::path::PathBuf;
use std::sync::Arc;

use ndarray::{Array2, Array3};

use crate::base::error::Result;
use crate::surrogate::bundle::Bundle;
use crate::surrogate::bundle::manifest::Time;
use crate::surrogate::engine::batch::{Batch, Engine, Flow};
use crate::surrogate::engine::choice::EngineChoice;
use crate::surrogate::engine::encoder::Encoder;
use crate::surrogate::engine::solver::TimeSpan;

pub(crate) struct Ensemble {
    pub bundle: Arc<Bundle>,
    pub engine: Box<dyn Engine>,
    /// If the bundle reads particles.
    pub encoder: Option<Encoder>,
    /// The solver's.
    pub steps: usize,
    /// For each nuisance at +1σ and −1σ, if they are varied: the input and its value.
    pub shifts: Vec<(usize, f64)>,
}

impl Ensemble {
    pub fn open(bundle: Arc<Bundle>, choice: EngineChoice, data: &[PathBuf]) -> Result<Self> {
        let steps = bundle.manifest.solver.as_ref().map_or(1, |solver| solver.steps);
        let encoder = bundle.encoding.clone().map(|encoding| Encoder::open(encoding, choice)).transpose()?;
        Ok(Self { engine: choice.open(&bundle, data)?, encoder, bundle, steps, shifts: Vec::new() })
    }

    /// By member of the fold, row and output. `shift` is an input, and the value that it takes in every row.
    pub fn run(
        &self,
        rows: &[&[f64]],
        fold: usize,
        shift: Option<(usize, f64)>,
        flow: Option<Flow>,
    ) -> Result<Array3<f32>> {
        let (manifest, count) = (&self.bundle.manifest, self.bundle.manifest.member_count());
        if rows.is_empty() {
            return Ok(Array3::zeros((count, 0, manifest.outputs.len())));
        }
        let scales =
            Vec::from_iter((0..manifest.inputs.len()).map(|input| manifest.standardisation(fold, input)));
        let inputs = Array2::from_shape_fn((rows.len(), scales.len()), |(row, input)| {
            let value = match shift {
                Some((shifted, value)) if shifted == input => value,
                _ => rows[row][input],
            };
            let [mean, scale] = scales[input];
            ((value - mean) / scale) as f32
        });
        self.engine.run(&Batch { inputs, members: fold * count..(fold + 1) * count, flow })
    }

    pub fn span(&self, direction: Time, steps: usize) -> TimeSpan {
        let is_forward = self.bundle.manifest.time.as_deref() == Some(&direction);
        let (from, to) = if is_forward { (0.0, 1.0) } else { (1.0, 0.0) };
        TimeSpan { from, to, steps }
    }
}
