//! A mixture of normal distributions as a map from the standard normal, in closed form.
//!
//! Each output goes through its cumulative distribution, given the outputs before it (Rosenblatt's transformation).

use indexmap::IndexSet;
use ndarray::ArrayView1;

use super::classes::{latent, normalised};
use crate::base::error::{Result, bail};
use crate::base::normal;
use crate::base::yaml::{Located, Text};
use crate::surrogate::bundle::manifest::Time;
use crate::surrogate::bundle::tensors::{MixtureTensors, WidthForm};

/// Each halves the interval in which a quantile lies. This many reach the end of single precision.
const BISECTIONS: usize = 36;

/// Where the parameters lie among a network's columns.
pub(super) struct MixtureLayout {
    described: Located<MixtureTensors>,
    outputs: usize,
    /// Of the weights, the means and the widths.
    starts: [usize; 3],
}

/// The distribution of one output.
struct Components {
    weights: Vec<f64>,
    means: Vec<f64>,
    widths: Vec<f64>,
}

impl Components {
    fn pulls(&self, value: f64) -> impl Iterator<Item = f64> {
        self.means.iter().zip(&self.widths).map(move |(mean, width)| (value - mean) / width)
    }

    /// The probability above `value`, or below it if `side` is −1.
    fn tail(&self, value: f64, side: f64) -> f64 {
        self.pulls(value).zip(&self.weights).map(|(pull, weight)| weight * normal::above(side * pull)).sum()
    }

    /// It lies between the components' own quantiles.
    fn quantile(&self, latent: f64) -> f64 {
        let ends = || self.means.iter().zip(&self.widths).map(|(mean, width)| mean + width * latent);
        let (mut low, mut high) = (ends().fold(f64::MAX, f64::min), ends().fold(f64::MIN, f64::max));
        let (side, wanted) = (latent.signum(), normal::above(latent.abs()));
        for _ in 0..BISECTIONS {
            let middle = (low + high) / 2.0;
            if side * (self.tail(middle, side) - wanted) > 0.0 {
                low = middle;
            } else {
                high = middle;
            }
        }
        (low + high) / 2.0
    }

    /// The weights once the output is known to be `value`.
    fn weights_given(&self, value: f64) -> Vec<f64> {
        let logs = self.pulls(value).zip(&self.widths).zip(&self.weights);
        let logs =
            Vec::from_iter(logs.map(|((pull, width), weight)| (weight / width).ln() - pull * pull / 2.0));
        let largest = logs.iter().copied().fold(f64::MIN, f64::max);
        let total: f64 = logs.iter().map(|log| (log - largest).exp()).sum();
        logs.iter().map(|log| (log - largest).exp() / total).collect()
    }
}

fn parts(described: &MixtureTensors) -> [(&Text, Option<usize>); 3] {
    let MixtureTensors { weights, means, widths, .. } = described;
    [(&weights.tensor, weights.start), (&means.tensor, means.start), (&widths.tensor, widths.start)]
}

impl MixtureLayout {
    /// The output tensors that are read.
    pub fn tensors(described: &MixtureTensors) -> Vec<String> {
        Vec::from_iter(IndexSet::<String>::from_iter(
            parts(described).map(|(tensor, _)| tensor.value.clone()),
        ))
    }

    /// `widths` are those of the [`tensors`](Self::tensors).
    pub fn new(described: &Located<MixtureTensors>, outputs: usize, widths: &[usize]) -> Result<Self> {
        let (tensors, components) = (Self::tensors(described), described.components);
        let (mut starts, mut taken) = ([0; 3], IndexSet::new());
        for (part, (tensor, start)) in parts(described).into_iter().enumerate() {
            let position = tensors.iter().position(|name| *name == tensor.value).unwrap_or(0);
            let (size, width) = (if part == 0 { components } else { components * outputs }, widths[position]);
            let is_shared = parts(described).iter().filter(|(other, _)| *other == tensor).count() > 1;
            let start = start.or(is_shared.then_some(0));
            if start.map_or(size != width, |start| start.saturating_add(size) > width) {
                bail!(at tensor.place, "the tensor `{tensor}` has {width} columns, which does not fit {size} from column {} on", start.unwrap_or(0);
                    "check `components`, and give each part its `start` if a tensor holds several");
            }
            starts[part] = widths[..position].iter().sum::<usize>() + start.unwrap_or(0);
            if !(starts[part]..starts[part] + size).all(|column| taken.insert(column)) {
                bail!(at tensor.place, "two parts of the mixture share columns of `{tensor}`"; "correct each `tensor` and `start`");
            }
        }
        Ok(Self { described: described.clone(), outputs, starts })
    }

    fn width(&self, column: f64) -> Result<f64> {
        let form = self.described.widths.form;
        if column < 0.0 && matches!(form, WidthForm::Sigma | WidthForm::Variance) {
            bail!("the network gives the width {column:.3}"; "check the tensor, and the `form` of the widths");
        }
        let width = match form {
            WidthForm::Sigma => column,
            WidthForm::LogSigma => column.exp(),
            WidthForm::Variance => column.sqrt(),
            WidthForm::LogVariance => (column / 2.0).exp(),
            WidthForm::Softplus => column.max(0.0) + (-column.abs()).exp().ln_1p(),
        };
        // A component that is switched off may have none left.
        Ok(width.max(1e-30))
    }

    /// Where `point` ends. It is NaN if a parameter is not finite.
    pub fn carry(&self, columns: &[f64], point: ArrayView1<f32>, direction: Time) -> Result<Vec<f64>> {
        if columns.iter().any(|column| column.is_nan() || *column == f64::INFINITY) {
            return Ok(vec![f64::NAN; self.outputs]);
        }
        let (count, blame) = (self.described.components, &self.described.place);
        let mut weights = normalised(&columns[self.starts[0]..][..count], self.described.weights.form)
            .map_err(|error| error.at(blame))?;
        let mut ends = Vec::new();
        for (output, &start) in point.iter().enumerate() {
            let of_part = |part: usize| {
                let (first, step) =
                    if self.described.outputs_first { (output * count, 1) } else { (output, self.outputs) };
                columns[self.starts[part] + first..].iter().step_by(step).take(count).copied()
            };
            let widths = of_part(2).map(|column| self.width(column)).collect::<Result<_>>();
            let components = Components {
                weights,
                means: of_part(1).collect(),
                widths: widths.map_err(|error| error.at(blame))?,
            };
            let start = f64::from(start);
            let (value, end) = match direction {
                Time::NormalToData => [components.quantile(start); 2].into(),
                Time::DataToNormal => {
                    (start, latent(components.tail(start, -1.0), components.tail(start, 1.0)))
                }
            };
            ends.push(end);
            weights = components.weights_given(value);
        }
        Ok(ends)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::seeded(200))]

        #[test]
        fn a_quantile_has_the_tail_of_its_latent_point(z in -6.0..6.0, gap in 0.0..30.0, width in 0.05..5.0, share in 0.01..0.99) {
            let mixture = Components { weights: vec![share, 1.0 - share], means: vec![0.0, gap], widths: vec![1.0, width] };
            let value = mixture.quantile(z);
            prop_assert!((latent(mixture.tail(value, -1.0), mixture.tail(value, 1.0)) - z).abs() < 1e-6);
        }
    }
}
