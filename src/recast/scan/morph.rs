//! An event's weight at any couplings, from its named weights at a few.
//!
//! An amplitude is a polynomial in the couplings, and so is its square. A polynomial of N terms is fixed by its values at
//! N points, so the weight anywhere is a sum of N named weights, with factors that are the same for all events.

use std::sync::Arc;

use nalgebra::{DMatrix, DVector};
use serde::Deserialize;

use super::row::{Row, Source};
use crate::base::error::{Error, Result, bail};
use crate::base::limits;
use crate::base::text::percent;
use crate::base::yaml::{Located, Named};
use crate::card::layout::ALL_EVENTS;
use crate::run::tally::reweighting::NamedWeights;
use crate::run::tally::sums::Tallied;

/// Files have their weights to five digits or more, and a wrong degree misses by far more than this.
const TOLERANCE: f64 = 1e-3;
/// A point that adds less than this to those before it would blow up the rounding of the weights.
const INDEPENDENT: f64 = 1e-6;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenMorph {
    degree: u8,
    /// The couplings whose yields are in the backgrounds already.
    #[serde(default)]
    minus: Named<f64>,
}

/// A point's weight is the sum of the named ones times their `factors`.
pub(crate) struct Reweighting {
    pub weights: Arc<NamedWeights>,
    pub factors: Vec<f64>,
    pub label: String,
}

pub(crate) struct Morph {
    parameters: Vec<String>,
    /// By term and parameter.
    powers: Vec<Vec<i32>>,
    /// Each parameter is measured in its largest value, so that all terms have a like size.
    units: Vec<f64>,
    weights: Arc<NamedWeights>,
    /// By named weight.
    couplings: Vec<Vec<f64>>,
    /// It turns the values of the terms into the factors of the mixed weights.
    inverse: DMatrix<f64>,
    minus: Option<Vec<f64>>,
}

/// All terms up to `degree` in the parameters that vary. `None` if they are too many.
fn all_powers(varies: &[bool], degree: i32) -> Option<Vec<Vec<i32>>> {
    let mut terms = vec![Vec::new()];
    for &varies in varies {
        for term in std::mem::take(&mut terms) {
            let most = if varies { degree - term.iter().sum::<i32>() } else { 0 };
            terms.extend((0..=most).map(|power| [&term[..], &[power]].concat()));
        }
        if terms.len() > limits::MORPHED_TERMS {
            return None;
        }
    }
    Some(terms)
}

fn terms(powers: &[Vec<i32>], units: &[f64], values: &[f64]) -> DVector<f64> {
    let term = |powers: &Vec<i32>| {
        (0..values.len()).map(|axis| (values[axis] / units[axis]).powi(powers[axis])).product()
    };
    DVector::from_iterator(powers.len(), powers.iter().map(term))
}

/// The positions of vectors that span as much as all do. Each in turn is the one that adds most.
fn most_independent(mut vectors: Vec<DVector<f64>>) -> Vec<usize> {
    let mut chosen = Vec::new();
    while let Some(best) = (0..vectors.len()).max_by(|&a, &b| vectors[a].norm().total_cmp(&vectors[b].norm()))
        && vectors[best].norm() > INDEPENDENT
    {
        let direction = vectors[best].normalize();
        for vector in &mut vectors {
            *vector -= &direction * direction.dot(vector);
        }
        chosen.push(best);
    }
    chosen
}

impl Morph {
    pub(super) fn new(
        written: &Located<WrittenMorph>,
        parameters: &[String],
        rows: &[(Row, Vec<Source>)],
    ) -> Result<Self> {
        let first = &rows[0].0;
        if let Some((row, _)) = rows.iter().find(|(_, sources)| *sources != [first.source.clone()]) {
            bail!(at row.place, "the points of a morphed scan differ in their events, processes or cross-section";
                "give those of the one reweighted sample under `defaults`");
        }
        let axes = 0..parameters.len();
        let varies = Vec::from_iter(
            axes.clone().map(|axis| rows.iter().any(|(row, _)| row.values[axis] != first.values[axis])),
        );
        let Some(powers) = all_powers(&varies, written.degree.into()) else {
            bail!(at written.place, "the polynomial has more terms than the limit of {}", limits::MORPHED_TERMS; "scan fewer couplings at once");
        };
        let named = Vec::from_iter(
            rows.iter().filter_map(|(row, _)| Some((row.weight_name.clone()?, row.values.clone()))),
        );
        let units = Vec::from_iter(
            axes.map(|axis| named.iter().map(|(_, values)| values[axis].abs()).fold(1e-100, f64::max)),
        );
        let vectors = Vec::from_iter(named.iter().map(|(_, values)| terms(&powers, &units, values)));
        let basis = most_independent(vectors.clone());
        let matrix = (basis.len() == powers.len())
            .then(|| DMatrix::from_fn(basis.len(), basis.len(), |term, weight| vectors[basis[weight]][term]));
        let Some(inverse) = matrix.and_then(DMatrix::try_inverse) else {
            bail!(at written.place, "the polynomial has {} terms, and the points with a `weight_name` fix only {}", powers.len(), basis.len();
                "reweight the sample to more values of the couplings");
        };
        let order = basis.iter().copied().chain((0..named.len()).filter(|index| !basis.contains(index)));
        let (names, couplings): (Vec<_>, _) = order.map(|index| named[index].clone()).unzip();
        if let Some(twice) =
            names.iter().find(|&name| names.iter().filter(|other| *other == name).count() > 1)
        {
            bail!(at written.place, "two points have the weight `{twice}`"; "give each its own `weight_name`");
        }

        let mut minus = None;
        for (name, &value) in &written.minus {
            let Some(axis) = parameters.iter().position(|other| *other == name.value) else {
                return Err(Error::unknown("parameter", name, parameters).at(&name.place));
            };
            minus.get_or_insert(vec![0.0; parameters.len()])[axis] = value;
        }
        let weights = Arc::new(NamedWeights { names, mixed: basis.len() });
        Ok(Self { parameters: parameters.to_vec(), powers, units, weights, couplings, inverse, minus })
    }

    /// By named weight.
    fn factors(&self, values: &[f64], minus: Option<&[f64]>) -> Vec<f64> {
        let mut wanted = terms(&self.powers, &self.units, values);
        if let Some(minus) = minus {
            wanted -= terms(&self.powers, &self.units, minus);
        }
        let mut factors = Vec::from((&self.inverse * wanted).as_slice());
        factors.resize(self.weights.names.len(), 0.0);
        factors
    }

    pub fn at(&self, values: &[f64]) -> Reweighting {
        let settings = self.parameters.iter().zip(values).map(|(name, value)| format!("{name} = {value}"));
        Reweighting {
            weights: self.weights.clone(),
            factors: self.factors(values, self.minus.as_deref()),
            label: Vec::from_iter(settings).join(", "),
        }
    }

    /// Tests the polynomial on the weights that it does not need, in every slot of a `pass`. Gives warnings.
    pub(super) fn check(&self, pass: &Tallied) -> Result<Vec<String>> {
        let (count, mut sums) = (self.weights.names.len(), Vec::new());
        for weight in 0..count {
            let alone = Vec::from_iter((0..count).map(|other| f64::from(other == weight)));
            let mut of_weight = Vec::new();
            for block in self
                .weights
                .mix(pass, &alone, String::new())?
                .tally
                .processes
                .iter()
                .flatten()
                .flat_map(|run| run.blocks.values())
            {
                crate::events::ledger::add_to(&mut of_weight, block.slots.iter().map(|slot| slot.all.sum));
            }
            sums.push(of_weight);
        }
        let predicted = |factors: &[f64], slot: usize| {
            factors.iter().zip(&sums).map(|(factor, sums)| factor * sums[slot]).sum::<f64>()
        };
        let size = |slot: usize| sums.iter().map(|sums| sums[slot].abs()).fold(0.0, f64::max);
        for spare in self.weights.mixed..count {
            let factors = self.factors(&self.couplings[spare], None);
            let misses = (0..sums[0].len())
                .map(|slot| (predicted(&factors, slot) - sums[spare][slot]).abs() / size(slot));
            let worst = misses.fold(0.0, f64::max);
            if worst > TOLERANCE {
                bail!("the polynomial misses the yields of the weight `{}` by up to {} of the largest", self.weights.names[spare], percent(worst);
                    "check each weight's couplings, or raise the `degree`; a width that changes with the couplings is no polynomial");
            }
        }
        let mut warnings = Vec::new();
        if self.weights.mixed == count {
            warnings.push(
                "no weight is left over to test the polynomial's degree; reweight to one more point".into(),
            );
        }
        let uncoupled = self.factors(&vec![0.0; self.parameters.len()], None);
        if self.minus.is_none()
            && !sums[0].is_empty()
            && predicted(&uncoupled, ALL_EVENTS).abs() > TOLERANCE * size(ALL_EVENTS)
        {
            warnings.push(format!(
                "the signal is not zero with all couplings zero; if that part is in the backgrounds, add `minus: {{{}: 0}}` to `morph`",
                self.parameters[0]
            ));
        }
        Ok(warnings)
    }
}
