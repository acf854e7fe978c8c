//! Predicted against real tag counts, and the non-closure that their differences call for.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::Serialize;
use statrs::statistics::Statistics;

use super::predict::{Predicted, Predictor};
use super::slices::Slices;

/// A count is taken as normal if this many jets are expected to pass, and to fail.
const MIN_EXPECTED: f64 = 10.0;

/// The jets of one class that pass one working point. Counts are weighted.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Count {
    pub output: String,
    pub above: f64,
    pub class: String,
    /// Null for all bins together.
    pub pt_bin: Option<usize>,
    pub jets: f64,
    pub observed: f64,
    pub predicted: f64,
    /// With the noise of the draws, where probabilities are not exact. For a plain network, from the jets that it gets wrong.
    pub binomial: f64,
    pub epistemic: f64,
    pub non_closure: f64,
    /// The change in `predicted` for a non-closure of one.
    #[serde(skip)]
    pub(super) slope: f64,
    /// Whether enough jets are expected on either side for a pull to mean something.
    pub is_populated: bool,
}

impl Count {
    pub(super) fn of(jets: &[&Predicted], point: usize, predictor: &Predictor) -> Self {
        let ((output, above), model) = (predictor.working_points[point], predictor.model);
        let mut count = Self {
            output: model.bundle().manifest.outputs[output].name.value.clone(),
            above,
            ..Self::default()
        };
        let (mut members, mut expected) = (vec![0.0; model.members()], 0.0);
        let bundle = model.bundle();
        let encoded = bundle.manifest.outputs[output].encode(above);
        let jets = Vec::from_iter(jets.iter().filter(|own| !own.jet.outputs[output].is_nan()));
        for own in &jets {
            let (chance, weight) = (&own.chances[point], own.jet.weight);
            let mean = chance.mean();
            count.jets += weight;
            let real = f64::from(own.jet.outputs[output] > above);
            count.observed += weight * real;
            count.predicted += weight * mean;
            // A plain network is taken to be wrong once more than it was, so that the error is never zero.
            let variance = if bundle.manifest.is_plain() {
                (real - mean).powi(2) + 1.0 / jets.len() as f64
            } else {
                mean * (1.0 - mean)
            };
            count.binomial += weight * weight * variance;
            count.slope += weight * chance.slope;
            let shift =
                bundle.manifest.non_closure_at(bundle.jet_kinds.kind(&own.jet.inputs), output, encoded);
            count.non_closure += weight * chance.slope * shift;
            expected += mean;
            members.iter_mut().zip(&chance.members).for_each(|(sum, chance)| *sum += weight * chance);
        }
        // D draws underestimate p(1 − p) by (D − 1)/D, and add a share 1/D of their own.
        let draws = predictor.draws as f64;
        let manifest = &bundle.manifest;
        let is_drawn = !(manifest.has_exact_probabilities()
            || manifest.is_plain()
            || manifest.outputs[output].is_discrete());
        let sampling = if is_drawn { (draws + 1.0) / (draws - 1.0) } else { 1.0 };
        Self {
            binomial: (sampling * count.binomial).sqrt(),
            epistemic: if members.len() > 1 { members.std_dev() } else { 0.0 },
            is_populated: expected.min(jets.len() as f64 - expected) >= MIN_EXPECTED && count.binomial > 0.0,
            ..count
        }
    }

    pub fn error(&self, non_closure: f64) -> f64 {
        self.binomial.hypot(self.epistemic).hypot(non_closure)
    }

    pub fn pull(&self) -> f64 {
        (self.predicted - self.observed) / self.error(self.non_closure)
    }

    /// −2 ln of the observed count's probability, up to a constant.
    fn deviance(&self, shift: f64) -> f64 {
        let error = self.error(shift * self.slope);
        ((self.predicted - self.observed) / error).powi(2) + 2.0 * error.ln()
    }
}

#[derive(Clone, Default, Serialize)]
pub(crate) struct Counts(pub Vec<Count>);

impl Counts {
    pub fn of(predicted: &[&Predicted], predictor: &Predictor, slices: &Slices) -> Self {
        let bins = [None].into_iter().chain((0..=slices.pt_edges.len()).map(Some));
        let mut counts = Vec::new();
        for (class, name) in slices.classes.keys().enumerate() {
            for pt_bin in bins.clone() {
                let is_here = |own: &&Predicted| {
                    own.jet.class == class && pt_bin.is_none_or(|bin| bin == slices.pt_bin(own.jet))
                };
                let jets: Vec<&Predicted> = predicted.iter().copied().filter(is_here).collect();
                let points = (0..predictor.working_points.len()).filter(|_| !jets.is_empty());
                counts.extend(points.map(|point| Count {
                    class: name.clone(),
                    pt_bin,
                    ..Count::of(&jets, point, predictor)
                }));
            }
        }
        Self(counts)
    }

    /// With each flavour as a class, and all pT together.
    pub fn by_flavour(predicted: &[&Predicted], predictor: &Predictor) -> Self {
        let mut counts = Vec::new();
        for flavour in BTreeSet::from_iter(predicted.iter().filter_map(|own| own.jet.flavour)) {
            let jets =
                Vec::from_iter(predicted.iter().copied().filter(|own| own.jet.flavour == Some(flavour)));
            let count = |point| Count { class: flavour.to_owned(), ..Count::of(&jets, point, predictor) };
            counts.extend((0..predictor.working_points.len()).map(count));
        }
        Self(counts)
    }

    /// The cells that share no jets, except between working points.
    fn populated(&self) -> impl Iterator<Item = &Count> {
        self.0.iter().filter(|count| count.pt_bin.is_some() && count.is_populated)
    }

    pub fn set_non_closure(&mut self, shifts: &IndexMap<String, f64>) {
        self.0
            .iter_mut()
            .for_each(|count| count.non_closure = count.slope * shifts.get(&count.output).unwrap_or(&0.0));
    }

    /// The root mean square of the pulls, if any cell is populated.
    pub fn pull_width(&self) -> Option<f64> {
        Some(self.populated().map(Count::pull).quadratic_mean()).filter(|width| width.is_finite())
    }

    /// The share of the cells whose real count lies within one standard deviation.
    pub fn covered(&self) -> Option<f64> {
        Some(self.populated().map(|count| f64::from(count.pull().abs() < 1.0)).mean())
            .filter(|share| share.is_finite())
    }

    /// Of the binomial and epistemic band, for each cell: lower is better. A band that is too narrow loses, and
    /// so does one that is wide because its members are poor. Only the cells that `judge` finds populated count.
    pub fn deviance(&self, judge: &Self) -> Option<f64> {
        let cells = self.0.iter().zip(&judge.0).filter(|(_, own)| own.pt_bin.is_some() && own.is_populated);
        Some(cells.map(|(count, own)| count.deviance(0.0) - 2.0 * own.binomial.ln()).mean())
            .filter(|mean| mean.is_finite())
    }

    /// By output, the largest shift that the counts allow at one standard deviation. The best fit would often
    /// be zero, and would then vouch for more than these jets can test.
    pub fn non_closure(&self) -> IndexMap<String, f64> {
        let mut cells: IndexMap<&str, Vec<&Count>> = IndexMap::new();
        self.populated().for_each(|count| cells.entry(&count.output).or_default().push(count));
        let shift = |cells: Vec<&Count>| {
            let shifts = || (0..=5000).map(|step| f64::from(step) / 1000.0);
            let deviance = |shift: f64| cells.iter().map(|count| count.deviance(shift)).sum::<f64>();
            // The working points count the same jets, so together they may say no more than one does.
            let points =
                std::collections::HashSet::<u64>::from_iter(cells.iter().map(|count| count.above.to_bits()));
            let allowed = shifts().map(deviance).fold(f64::INFINITY, f64::min) + points.len() as f64;
            shifts().rfind(|&shift| deviance(shift) <= allowed).unwrap_or(0.0)
        };
        cells.into_iter().map(|(output, cells)| (output.to_owned(), shift(cells))).collect()
    }
}

/// Pulls on rows that fixed nothing, for a table that has set the non-closure. Each half of its rows is judged with
/// the non-closure that the other half gives.
#[derive(Serialize)]
pub(crate) struct CrossedHalves {
    pub pull_width: Option<f64>,
    /// These two are by half.
    pub non_closures: [IndexMap<String, f64>; 2],
    pub counts: [Counts; 2],
}

impl CrossedHalves {
    pub fn of(predicted: &[&Predicted], predictor: &Predictor, slices: &Slices) -> Self {
        let half = |first: usize| Vec::from_iter(predicted.iter().copied().skip(first).step_by(2));
        let mut counts = [0, 1].map(|first| Counts::of(&half(first), predictor, slices));
        let non_closures = [1, 0].map(|other| counts[other].non_closure());
        for (counts, shifts) in counts.iter_mut().zip(&non_closures) {
            counts.set_non_closure(shifts);
        }
        let both = Counts(counts.iter().flat_map(|counts| counts.0.clone()).collect());
        for counts in &mut counts {
            counts.0.retain(|count| count.pt_bin.is_none());
        }
        Self { pull_width: both.pull_width(), non_closures, counts }
    }
}
