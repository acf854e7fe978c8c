//! What an ensemble says of each jet, in the forms that the measures need.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};

use super::jets::Jet;
use crate::base::error::{Result, bail};
use crate::base::parallel::map_in_order;
use crate::base::{limits, normal};
use crate::surrogate::ensemble::{Batch, Ensemble};
use crate::surrogate::guard::FlagCounts;

const CHUNK_JETS: usize = 256;
/// In widths. Draws give a probability's slope from shifts of this size either way.
const SLOPE_STEP: f64 = 0.25;

pub(crate) struct Predictor<'a> {
    pub ensemble: &'a Ensemble,
    /// An output's position and a threshold.
    pub working_points: &'a [(usize, f64)],
    /// Independent latent points for each jet, the same for every member.
    pub draws: usize,
    pub threads: usize,
}

/// That a jet passes a working point.
pub(super) struct Chance {
    pub members: Vec<f64>,
    /// Of the mean, by a shift of the output in units of the jet's width.
    pub slope: f64,
}

pub(crate) struct Predicted<'a> {
    pub(super) jet: &'a Jet,
    /// By output, where the real value lies in the ensemble's distribution: uniform if that is right.
    pub(super) ranks: Vec<f64>,
    /// By working point.
    pub(super) chances: Vec<Chance>,
    /// Encoded, by member, draw and output.
    draws: Vec<f32>,
}

impl Chance {
    pub fn mean(&self) -> f64 {
        self.members.iter().sum::<f64>() / self.members.len() as f64
    }
}

impl Predictor<'_> {
    /// Exact probabilities need draws only for the plots.
    pub fn usual_draws(ensemble: &Ensemble) -> usize {
        if ensemble.has_exact_probabilities() { 4 } else { 16 }
    }

    /// The draws of one member for a jet, each with all encoded outputs.
    pub(super) fn drawn<'a>(&self, predicted: &'a Predicted, member: usize) -> std::slice::Chunks<'a, f32> {
        let width = predicted.jet.outputs.len();
        predicted.draws[member * self.draws * width..][..self.draws * width].chunks(width)
    }

    /// For the jets that are in the domain, and why the others are not.
    pub fn predict_in_domain<'a>(&self, jets: &'a [Jet]) -> Result<(Vec<Predicted<'a>>, FlagCounts)> {
        let flags = self.ensemble.flags(&Vec::from_iter(jets.iter().map(|jet| &jet.inputs[..])))?;
        let mut counts = FlagCounts::new();
        flags.iter().flatten().for_each(|&flag| self.ensemble.bundle.count_flag(&mut counts, flag));
        let inside = jets.iter().zip(flags).filter(|(_, flag)| flag.is_none()).map(|(jet, _)| jet);
        Ok((self.predict(&Vec::from_iter(inside))?, counts))
    }

    pub(super) fn predict<'a>(&self, jets: &[&'a Jet]) -> Result<Vec<Predicted<'a>>> {
        let outputs = &self.ensemble.bundle.manifest.outputs;
        let each = self.ensemble.members() * (self.draws * outputs.len() + 2 * self.working_points.len());
        if jets.len() * each > limits::CALIBRATION_VALUES {
            bail!("jets times members, draws and outputs are past the limit of {}", limits::CALIBRATION_VALUES;
                "use fewer rows or draws");
        }
        let finite =
            || jets.iter().map(|jet| outputs[0].encode(jet.outputs[0])).filter(|value| value.is_finite());
        let ends = [finite().reduce(f64::min), finite().reduce(f64::max)].map(|end| end.unwrap_or(0.0));
        let (mut chunks, mut all) = (jets.chunks(CHUNK_JETS).zip(0..), Vec::new());
        let work = |(chunk, seed)| self.predict_chunk(chunk, ends, &mut ChaCha8Rng::seed_from_u64(seed));
        let keep = |more| {
            all.extend(more);
            Ok(())
        };
        map_in_order(self.threads, || Ok(chunks.next()), work, keep)?;
        Ok(all)
    }

    /// `ends` are the most extreme finite values of the first output, encoded.
    fn predict_chunk<'a>(
        &self,
        jets: &[&'a Jet],
        ends: [f64; 2],
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<Predicted<'a>>> {
        let (outputs, members) = (&self.ensemble.bundle.manifest.outputs, self.ensemble.members());
        let thresholds = || {
            self.working_points.iter().map(|&(output, threshold)| (output, outputs[output].encode(threshold)))
        };
        let (mut latents, mut values) = (Batch::default(), Batch::default());
        for jet in jets {
            for _ in 0..self.draws {
                latents.push(
                    &Vec::from_iter(outputs.iter().map(|_| StandardNormal.sample(random))),
                    &jet.inputs,
                );
            }
            if self.ensemble.has_exact_probabilities() {
                values.push(&[outputs[0].encode(jet.outputs[0]).clamp(ends[0], ends[1])], &jet.inputs);
                thresholds().for_each(|(_, threshold)| _ = values.push(&[threshold], &jet.inputs));
            }
        }
        let (drawn, solved) = (self.ensemble.to_outputs(&latents)?, self.ensemble.to_latent(&values)?);
        let mean = |of: &dyn Fn(usize) -> f64| (0..members).map(of).sum::<f64>() / members as f64;
        let predict = |(index, &jet): (usize, &&'a Jet)| {
            let (rows, first) =
                (index * self.draws..(index + 1) * self.draws, index * (1 + self.working_points.len()));
            let real = outputs.iter().zip(&jet.outputs).map(|(output, &value)| output.encode(value));
            let (ranks, chances) = if self.ensemble.has_exact_probabilities() {
                let above = mean(&|member| normal::above(solved.get(member, first, 0)));
                // A score of exactly 0 or 1 stands for anything beyond the others.
                let rank = |real: f64| match real {
                    f64::INFINITY => 1.0 - above * random.random::<f64>(),
                    f64::NEG_INFINITY => (1.0 - above) * random.random::<f64>(),
                    _ => 1.0 - above,
                };
                let chance = |row| Chance {
                    members: (0..members).map(|member| normal::above(solved.get(member, row, 0))).collect(),
                    slope: mean(&|member| normal::density(solved.get(member, row, 0))),
                };
                (
                    real.map(rank).collect(),
                    (first + 1..).take(self.working_points.len()).map(chance).collect(),
                )
            } else {
                // With one member for each draw, the draws are independent ones from the whole ensemble.
                let rank = |(output, real): (usize, f64)| {
                    let below =
                        rows.clone().filter(|&row| drawn.get(row % members, row, output) < real).count();
                    (below as f64 + random.random::<f64>()) / (self.draws + 1) as f64
                };
                let chance = |(output, threshold): (usize, f64)| {
                    let share = |member, threshold: f64| {
                        rows.clone().filter(|&row| drawn.get(member, row, output) > threshold).count() as f64
                            / self.draws as f64
                    };
                    let step = SLOPE_STEP * drawn.width(members, rows.clone(), output);
                    Chance {
                        members: (0..members).map(|member| share(member, threshold)).collect(),
                        slope: mean(&|member| {
                            share(member, threshold - step) - share(member, threshold + step)
                        }) / (2.0 * SLOPE_STEP),
                    }
                };
                (real.enumerate().map(rank).collect(), thresholds().map(chance).collect())
            };
            let entries = (0..members).flat_map(|member| rows.clone().map(move |row| (member, row)));
            let drawn = &drawn;
            let draws = entries.flat_map(|(member, row)| {
                (0..outputs.len()).map(move |output| drawn.get(member, row, output) as f32)
            });
            Predicted { jet, ranks, chances, draws: draws.collect() }
        };
        Ok(jets.iter().enumerate().map(predict).collect())
    }
}
