//! The measures of one output over single jets: coverage, spread, accuracy and the ROC curve.

use indexmap::IndexMap;
use ndarray::ArrayView1;
use serde::Serialize;
use statrs::statistics::Statistics;

use super::amplification::divergence;
use super::predict::{Predicted, Predictor};
use super::slices::{DECISION, Slices};
use crate::surrogate::bundle::variables::Transform;

const LEVELS: usize = 50;
const ACCURACY_BINS: usize = 20;
const ROC_EFFICIENCIES: [f64; 13] = [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99];

#[derive(Serialize)]
pub(crate) struct PerJet {
    /// A plain network has none.
    pub coverage: Option<Coverage>,
    /// The mean over latent points of the largest less the smallest member's output, in units of its scale.
    pub spread: f64,
    /// These two are for a score that has a signal class.
    pub accuracy: Option<Accuracy>,
    pub roc: Option<Roc>,
}

#[derive(Serialize)]
pub(crate) struct Coverage {
    pub levels: Vec<f64>,
    /// The share of real values within the central interval of each level.
    pub covered: Vec<f64>,
    pub mean_absolute_difference: f64,
}

/// Of the probability that a jet's score is on the right side of 0.5.
#[derive(Serialize)]
pub(crate) struct Accuracy {
    pub signal: String,
    pub mean: Compared<f64>,
    /// The shares of jets in equal bins from 0 to 1. The real tagger is only ever right or wrong.
    pub histogram: Compared<Vec<f64>>,
    /// Jensen-Shannon, between the histograms, in nats.
    pub divergence: f64,
}

#[derive(Serialize)]
pub(crate) struct Roc {
    pub thresholds: Vec<f64>,
    /// By class, the share above each threshold.
    pub efficiencies: IndexMap<String, Compared<Vec<f64>>>,
}

#[derive(Serialize)]
pub(crate) struct Compared<T> {
    pub real: T,
    pub predicted: T,
}

pub(super) fn weighted_mean<'a>(
    jets: impl IntoIterator<Item = &'a Predicted<'a>>,
    of: impl Fn(&Predicted) -> f64,
) -> f64 {
    let sums = jets.into_iter().fold((0.0, 0.0), |(sum, total), prediction| {
        (sum + prediction.jet.weight * of(prediction), total + prediction.jet.weight)
    });
    sums.0 / sums.1
}

/// One output of an ensemble.
pub(super) struct Score<'a> {
    pub predictor: &'a Predictor<'a>,
    pub output: usize,
    /// The class that it tags.
    pub signal: Option<usize>,
}

impl<'a> Score<'a> {
    /// A score's signal is the class in which the real tagger finds the largest share above 0.5.
    pub fn new(predictor: &'a Predictor, output: usize, jets: &[Predicted], classes: usize) -> Self {
        let of = |class: usize| jets.iter().filter(move |prediction| prediction.jet.class == class);
        let present: Vec<usize> = (0..classes).filter(|&class| of(class).next().is_some()).collect();
        let share = |class| {
            weighted_mean(of(class), |prediction| f64::from(prediction.jet.outputs[output] > DECISION))
        };
        let is_score = predictor.model.bundle().manifest.outputs[output].transform == Transform::Logit;
        let signal = present.iter().copied().max_by(|&a, &b| share(a).total_cmp(&share(b)));
        Self { predictor, output, signal: signal.filter(|_| is_score && present.len() > 1) }
    }

    pub fn spread(&self, jets: &[Predicted]) -> f64 {
        weighted_mean(jets, |prediction| {
            let range = |members: ArrayView1<f32>| {
                members.fold(f32::MIN, |a, &b| a.max(b)) - members.fold(f32::MAX, |a, &b| a.min(b))
            };
            prediction
                .draws
                .of_output(self.output)
                .columns()
                .into_iter()
                .map(|draw| f64::from(range(draw)))
                .mean()
        })
    }

    /// For a jet, the predicted probability that its score is on the right side.
    pub fn rightness(&self) -> Option<impl Fn(&Predicted) -> f64 + Copy> {
        let point =
            self.predictor.working_points.iter().position(|&point| point == (self.output, DECISION))?;
        let signal = self.signal?;
        Some(move |prediction: &Predicted| {
            let above = prediction.chances[point].mean();
            if prediction.jet.class == signal { above } else { 1.0 - above }
        })
    }

    fn coverage(&self, jets: &[Predicted]) -> Coverage {
        let levels: Vec<f64> = (0..LEVELS).map(|level| (level as f64 + 0.5) / LEVELS as f64).collect();
        let covered = |level: &f64| {
            weighted_mean(jets, |prediction| {
                f64::from((prediction.ranks[self.output] - 0.5).abs() < level / 2.0)
            })
        };
        let covered: Vec<f64> = levels.iter().map(covered).collect();
        let mean_absolute_difference =
            levels.iter().zip(&covered).map(|(level, share)| (level - share).abs()).mean();
        Coverage { levels, covered, mean_absolute_difference }
    }

    fn accuracy(&self, jets: &[Predicted], slices: &Slices) -> Option<Accuracy> {
        let (predicted, signal) = (self.rightness()?, self.signal?);
        let real = |prediction: &Predicted| {
            f64::from((prediction.jet.outputs[self.output] > DECISION) == (prediction.jet.class == signal))
        };
        let histogram = |of: &dyn Fn(&Predicted) -> f64| {
            let bin = |prediction: &Predicted| {
                ((of(prediction) * ACCURACY_BINS as f64) as usize).min(ACCURACY_BINS - 1)
            };
            Vec::from_iter(
                (0..ACCURACY_BINS)
                    .map(|wanted| weighted_mean(jets, |prediction| f64::from(bin(prediction) == wanted))),
            )
        };
        let histogram = Compared { real: histogram(&real), predicted: histogram(&predicted) };
        Some(Accuracy {
            signal: slices.classes.get_index(signal)?.0.clone(),
            mean: Compared { real: weighted_mean(jets, real), predicted: weighted_mean(jets, predicted) },
            divergence: divergence(&histogram.real, &histogram.predicted),
            histogram,
        })
    }

    fn roc(&self, jets: &[Predicted], slices: &Slices) -> Option<Roc> {
        let (model, of) = (self.predictor.model, |class: usize| {
            jets.iter().filter(move |prediction| prediction.jet.class == class)
        });
        let mut scores: Vec<f64> =
            of(self.signal?).map(|prediction| prediction.jet.outputs[self.output]).collect();
        scores.sort_by(|a, b| b.total_cmp(a));
        let threshold = |efficiency: &f64| scores.get((efficiency * scores.len() as f64) as usize).copied();
        let thresholds: Vec<f64> = ROC_EFFICIENCIES.iter().map(threshold).collect::<Option<_>>()?;
        let real = |prediction: &Predicted, threshold: f64| {
            f64::from(prediction.jet.outputs[self.output] > threshold)
        };
        let predicted = |prediction: &Predicted, threshold: f64| {
            let encoded = model.bundle().manifest.outputs[self.output].encode(threshold) as f32;
            let draws = prediction.draws.of_output(self.output);
            draws.iter().filter(|&&draw| draw > encoded).count() as f64 / draws.len() as f64
        };
        let curve = |class, share: &dyn Fn(&Predicted, f64) -> f64| {
            thresholds
                .iter()
                .map(|&threshold| weighted_mean(of(class), |prediction| share(prediction, threshold)))
                .collect()
        };
        let present = slices.classes.keys().enumerate().filter(|&(class, _)| of(class).next().is_some());
        let curves = present.map(|(class, name)| {
            (name.clone(), Compared { real: curve(class, &real), predicted: curve(class, &predicted) })
        });
        Some(Roc { efficiencies: curves.collect(), thresholds })
    }

    pub fn measure(&self, jets: &[Predicted], slices: &Slices) -> PerJet {
        PerJet {
            coverage: (!self.predictor.model.bundle().manifest.is_plain()).then(|| self.coverage(jets)),
            spread: self.spread(jets),
            accuracy: self.accuracy(jets, slices),
            roc: self.roc(jets, slices),
        }
    }
}
