//! What a bundle says of each jet, in the forms that the measures need.

use ndarray::{Array2, Array3, Axis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};

use super::jets::Jet;
use crate::base::error::{Result, bail};
use crate::base::parallel::map_in_order;
use crate::base::{limits, normal};
use crate::surrogate::bundle::variables::Output;
use crate::surrogate::domain::flag::FlagCounts;
use crate::surrogate::model::Model;
use crate::surrogate::model::questions::{Above, AtLatents, Draws, InFold, Probabilities, Request};

const CHUNK_JETS: usize = 256;
/// In widths. Draws give a probability's slope from shifts of this size either way.
const SLOPE_STEP: f64 = 0.25;

pub(crate) struct Predictor<'a> {
    pub model: &'a Model,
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
    pub(super) draws: Draws,
}

impl Chance {
    pub fn mean(&self) -> f64 {
        self.members.iter().sum::<f64>() / self.members.len() as f64
    }
}

impl Predictor<'_> {
    /// Exact probabilities need draws only for the plots.
    pub fn usual_draws(model: &Model) -> usize {
        if model.bundle().manifest.has_exact_probabilities() { 4 } else { 16 }
    }

    fn outputs(&self) -> &[Output] {
        self.model.bundle().manifest.continuous()
    }

    /// They come before those of the discrete outputs.
    fn continuous_points(&self) -> &[(usize, f64)] {
        &self.working_points
            [..self.working_points.partition_point(|&(output, _)| output < self.outputs().len())]
    }

    fn mean(&self, of_member: impl Fn(usize) -> f64) -> f64 {
        (0..self.model.members()).map(of_member).sum::<f64>() / self.model.members() as f64
    }

    /// For the jets that are in the domain, and why the others are not.
    pub fn predict_in_domain<'a>(&self, jets: &'a [Jet]) -> Result<(Vec<Predicted<'a>>, FlagCounts)> {
        let (mut inside, mut counts) = (Vec::new(), FlagCounts::new());
        for (jet, flag) in jets.iter().zip(self.model.flags(jets.iter().map(|jet| &jet.inputs))?) {
            match flag {
                Some(flag) => flag.count(&self.model.bundle().manifest.inputs[flag.input].name, &mut counts),
                None => inside.push(jet),
            }
        }
        Ok((self.predict(&inside)?, counts))
    }

    pub(super) fn predict<'a>(&self, jets: &[&'a Jet]) -> Result<Vec<Predicted<'a>>> {
        let outputs = self.outputs();
        let each = self.model.members() * (self.draws * outputs.len() + 2 * self.working_points.len());
        if jets.len() * each > limits::CALIBRATION_VALUES {
            bail!("jets times members, draws and outputs are past the limit of {}", limits::CALIBRATION_VALUES;
                "use fewer rows or draws");
        }
        let first = &self.model.bundle().manifest.outputs[0];
        let finite = || jets.iter().map(|jet| first.encode(jet.outputs[0])).filter(|value| value.is_finite());
        let ends = [finite().reduce(f64::min), finite().reduce(f64::max)].map(|end| end.unwrap_or(0.0));
        let (mut chunks, mut all) = (jets.chunks(CHUNK_JETS).zip(0..), Vec::new());
        let work = |(chunk, seed)| {
            if self.model.bundle().manifest.is_plain() {
                return self.predict_plain(chunk);
            }
            let mut predicted = self.predict_chunk(chunk, ends, &mut ChaCha8Rng::seed_from_u64(seed))?;
            self.add_discrete(&mut predicted)?;
            Ok(predicted)
        };
        let keep = |more| {
            all.extend(more);
            Ok(())
        };
        map_in_order(self.threads, || Ok(chunks.next()), work, keep)?;
        Ok(all)
    }

    /// A plain network's outputs stand as its one draw.
    fn predict_plain<'a>(&self, jets: &[&'a Jet]) -> Result<Vec<Predicted<'a>>> {
        let (outputs, mut predicted) = (self.outputs(), Vec::new());
        let requests = jets.iter().map(|jet| Request { inputs: &jet.inputs, question: InFold(jet.fold) });
        for (&jet, answer) in jets.iter().zip(self.model.answer(&Vec::from_iter(requests))?) {
            let mut values = answer.reply?.0;
            for ((_, output), value) in values.indexed_iter_mut() {
                *value = outputs[output].encode(*value).clamp(-1e30, 1e30);
            }
            let draws = Draws(values.mapv(|value| value as f32).insert_axis(Axis(1)));
            let chances = self.counted_chances(&draws, |output| outputs[output].width.unwrap_or(1.0));
            predicted.push(Predicted { jet, ranks: Vec::new(), chances, draws });
        }
        Ok(predicted)
    }

    /// Adds the chances of each discrete output's working points, given the real values of those before it.
    fn add_discrete(&self, predicted: &mut [Predicted]) -> Result<()> {
        let manifest = &self.model.bundle().manifest;
        for stage in 0..manifest.discrete().len() {
            let points =
                self.working_points.iter().filter(|&&(output, _)| output == manifest.output_after(stage));
            let thresholds = Vec::from_iter(points.map(|&(_, threshold)| threshold));
            let requests = predicted.iter().map(|own| Request {
                inputs: &own.jet.inputs[..manifest.inputs.len() + stage],
                question: Above::thresholds(&thresholds),
            });
            let answers = self.model.answer(&Vec::from_iter(requests))?;
            for (own, answer) in predicted.iter_mut().zip(answers) {
                let solved = answer.reply?;
                own.chances
                    .extend((0..thresholds.len()).map(|threshold| self.exact_chance(&solved, threshold)));
            }
        }
        Ok(())
    }

    fn exact_chance(&self, solved: &Probabilities, threshold: usize) -> Chance {
        Chance {
            members: (0..self.model.members()).map(|member| solved.above(member, threshold)).collect(),
            slope: self.mean(|member| normal::density(solved.latent(member, threshold))),
        }
    }

    /// For each working point of a continuous output. `width` gives an output's.
    fn counted_chances(&self, draws: &Draws, width: impl Fn(usize) -> f64) -> Vec<Chance> {
        let chance = |&(output, threshold): &(usize, f64)| {
            let (threshold, step) = (self.outputs()[output].encode(threshold), SLOPE_STEP * width(output));
            let share = |member, shift: f64| draws.share_above(member, output, threshold + shift);
            Chance {
                members: (0..self.model.members()).map(|member| share(member, 0.0)).collect(),
                slope: self.mean(|member| share(member, -step) - share(member, step)) / (2.0 * SLOPE_STEP),
            }
        };
        self.continuous_points().iter().map(chance).collect()
    }

    /// For the continuous outputs. `ends` are the most extreme finite values of the first output, encoded.
    fn predict_chunk<'a>(
        &self,
        jets: &[&'a Jet],
        ends: [f64; 2],
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<Predicted<'a>>> {
        let outputs = self.outputs();
        if outputs.is_empty() {
            let none = |&jet| Predicted {
                jet,
                ranks: Vec::new(),
                chances: Vec::new(),
                draws: Draws(Array3::default((0, 0, 0))),
            };
            return Ok(jets.iter().map(none).collect());
        }
        let drawn = self.model.ask(jets.iter().map(|jet| &jet.inputs), |_| {
            let latent = || Distribution::<f64>::sample(&StandardNormal, random) as f32;
            AtLatents(Array2::from_shape_simple_fn((self.draws, outputs.len()), latent))
        })?;
        // The real value comes first, and then the working points.
        let mut requests = Vec::new();
        if self.model.bundle().manifest.has_exact_probabilities() {
            for jet in jets {
                // An unmatched object has none, and gets one end.
                let mut thresholds = vec![outputs[0].encode(jet.outputs[0]).max(ends[0]).min(ends[1])];
                thresholds.extend(
                    self.continuous_points().iter().map(|&(_, threshold)| outputs[0].encode(threshold)),
                );
                requests.push(Request { inputs: &jet.inputs, question: Above::thresholds(&thresholds) });
            }
        }
        let (mut exact, mut predicted) = (self.model.answer(&requests)?.into_iter(), Vec::new());
        for (&jet, answer) in jets.iter().zip(drawn) {
            predicted.push(match exact.next() {
                Some(solved) => self.exactly(jet, answer.reply?, &solved.reply?, random),
                None => self.by_counting(jet, predicted.len(), answer.reply?, random),
            });
        }
        Ok(predicted)
    }

    fn exactly<'a>(
        &self,
        jet: &'a Jet,
        draws: Draws,
        solved: &Probabilities,
        random: &mut ChaCha8Rng,
    ) -> Predicted<'a> {
        let above = self.mean(|member| solved.above(member, 0));
        // A score of exactly 0 or 1 stands for anything beyond the others.
        let rank = match self.outputs()[0].encode(jet.outputs[0]) {
            f64::INFINITY => 1.0 - above * random.random::<f64>(),
            f64::NEG_INFINITY => (1.0 - above) * random.random::<f64>(),
            _ => 1.0 - above,
        };
        let chances =
            (1..=self.continuous_points().len()).map(|threshold| self.exact_chance(solved, threshold));
        Predicted { jet, ranks: vec![rank], chances: chances.collect(), draws }
    }

    /// The jet is the one at `position` of its chunk.
    fn by_counting<'a>(
        &self,
        jet: &'a Jet,
        position: usize,
        draws: Draws,
        random: &mut ChaCha8Rng,
    ) -> Predicted<'a> {
        let (outputs, members, mut ranks) = (self.outputs(), self.model.members(), Vec::new());
        for (output, &real) in jet.outputs[..outputs.len()].iter().enumerate() {
            // With the members taking turns, the draws are independent ones from the whole ensemble.
            let drawn =
                (0..self.draws).map(|draw| draws.get((position * self.draws + draw) % members, draw, output));
            let below = drawn.filter(|&value| value < outputs[output].encode(real)).count();
            ranks.push((below as f64 + random.random::<f64>()) / (self.draws + 1) as f64);
        }
        Predicted {
            jet,
            ranks,
            chances: self.counted_chances(&draws, |output| draws.width(members, output)),
            draws,
        }
    }
}
