//! The built-in engine. Each tile of rows stays in the cache through a member's whole solve.

use pulp::Arch;

use super::engine::{Engine, Solve};
use crate::base::error::Result;
use crate::network::kernel::{Lanes, TILE};
use crate::network::program::{Program, Stage};

pub(super) struct NativeEngine {
    /// One for each member, with the time, the state and the conditions as inputs.
    programs: Vec<Program>,
    arch: Arch,
}

impl NativeEngine {
    pub fn new(programs: Vec<Program>) -> Self {
        Self { programs, arch: Arch::new() }
    }
}

fn scatter(rows: &[f32], features: &mut [Lanes]) {
    for (row, values) in rows.chunks(features.len()).enumerate() {
        features.iter_mut().zip(values).for_each(|(lanes, &value)| lanes.0[row] = value);
    }
}

impl Engine for NativeEngine {
    fn solve(&self, job: &Solve) -> Result<Vec<f32>> {
        let mut ends = job.start.repeat(self.programs.len());
        for (program, ends) in self.programs.iter().zip(ends.chunks_mut(job.start.len())) {
            let [time, state, conditions] = [0, 1, 2].map(|input| program.inputs[input].clone());
            let mut features = program.features();
            for (tile, fixed) in
                ends.chunks_mut(TILE * state.len()).zip(job.conditions.chunks(TILE * conditions.len()))
            {
                let rows = tile.len() / state.len();
                scatter(fixed, &mut features[conditions.clone()]);
                program.run(self.arch, Stage::Fixed, &mut features, rows);
                job.path.follow(tile, |t, x, velocity| {
                    features[time.start].0.fill(t);
                    scatter(x, &mut features[state.clone()]);
                    program.run(self.arch, Stage::Varying, &mut features, rows);
                    for (row, values) in velocity.chunks_mut(state.len()).enumerate() {
                        values
                            .iter_mut()
                            .zip(&features[program.output.clone()])
                            .for_each(|(v, lanes)| *v = lanes.0[row]);
                    }
                    Ok(())
                })?;
            }
        }
        Ok(ends)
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
