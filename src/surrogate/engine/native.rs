//! The built-in engine. Each tile of rows stays in the cache through a member's whole solve.

use ndarray::{Array3, Axis};
use pulp::Arch;

use super::batch::{Batch, Engine};
use super::solver::SolverStage;
use crate::base::error::Result;
use crate::network::kernel::{Lanes, TILE};
use crate::network::program::{Program, Stage};

pub(super) struct NativeEngine {
    /// One for each member. It takes the time, the state and the inputs.
    pub programs: Vec<Program>,
    pub arch: Arch,
}

/// A program keeps each feature for all rows of a tile together.
pub(super) fn scatter(rows: &[f32], features: &mut [Lanes]) {
    for (row, values) in rows.chunks(features.len()).enumerate() {
        features.iter_mut().zip(values).for_each(|(lanes, &value)| lanes.0[row] = value);
    }
}

pub(super) fn gather(features: &[Lanes], rows: &mut [f32]) {
    for (row, values) in rows.chunks_mut(features.len()).enumerate() {
        values.iter_mut().zip(features).for_each(|(value, lanes)| *value = lanes.0[row]);
    }
}

impl NativeEngine {
    /// `features` hold what follows from the tile's inputs alone.
    fn solve(&self, program: &Program, features: &mut [Lanes], states: &mut [f32], stages: &[SolverStage]) {
        let (time, probe) = (program.inputs[0].start, program.inputs[1].clone());
        let rows = states.len() / probe.len();
        scatter(states, &mut features[probe.clone()]);
        let mut kept = Vec::from_iter(features[probe.clone()].iter().map(|&start| [start; 2]));
        for stage in stages {
            features[time].0.fill(stage.time);
            program.run(self.arch, Stage::Varying, features, rows);
            for (output, [first, second]) in kept.iter_mut().enumerate() {
                let velocity = features[program.output.start + output];
                let probe = &mut features[probe.start + output];
                for row in 0..TILE {
                    [first.0[row], second.0[row], probe.0[row]] =
                        stage.advance([first.0[row], second.0[row]], velocity.0[row]);
                }
            }
        }
        gather(&features[probe], states);
    }
}

impl Engine for NativeEngine {
    fn run(&self, batch: &Batch) -> Result<Array3<f32>> {
        const IN_ORDER: &str = "whole rows lie together";
        let (programs, stages) = (&self.programs, batch.span.stages());
        let mut results = Array3::zeros((programs.len(), batch.inputs.nrows(), programs[0].output.len()));
        for (program, mut results) in programs.iter().zip(results.outer_iter_mut()) {
            results.assign(&batch.start);
            let mut features = program.features();
            let input_features = &program.inputs[program.inputs.len() - 1];
            let tiles = batch.inputs.axis_chunks_iter(Axis(0), TILE);
            for (inputs, mut results) in tiles.zip(results.axis_chunks_iter_mut(Axis(0), TILE)) {
                scatter(inputs.as_slice().expect(IN_ORDER), &mut features[input_features.clone()]);
                program.run(self.arch, Stage::Fixed, &mut features, inputs.nrows());
                self.solve(program, &mut features, results.as_slice_mut().expect(IN_ORDER), &stages);
            }
        }
        Ok(results)
    }

    fn describe(&self) -> String {
        describe(self.arch)
    }
}

pub(super) fn describe(arch: Arch) -> String {
    let lanes = match format!("{arch:?}").get(..2) {
        Some("V4") => "AVX-512",
        Some("V3") => "AVX2",
        Some("Ne") => "NEON",
        _ => "scalar",
    };
    format!("native ({lanes})")
}
