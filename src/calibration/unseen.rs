//! The band for processes that a bundle has never seen: tag counts on some, and the non-closure that they call for.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::counts::Count;
use super::jets::Jet;
use super::predict::{Predicted, Predictor};
use super::slices::Slices;
use crate::base::error::{Result, bail};
use crate::base::yaml::{Named, Text};
use crate::surrogate::bundle::draft::Draft;
use crate::surrogate::bundle::jet_kinds::{JetKind, Sorter, interpolate};
use crate::surrogate::bundle::manifest::Manifest;
use crate::surrogate::model::Model;

/// A group measures a shift if this many of its jets pass, and this many fail, in the prediction or really.
const MIN_JETS: f64 = 5.0;
/// In widths: the largest non-closure that is tried, and the steps.
const SCAN: (f64, f64) = (5.0, 0.002);

/// The jets of one process, class and kind that are in the domain, at one working point.
#[derive(Clone, Serialize, Deserialize)]
struct JetGroup {
    process: String,
    class: String,
    kind: usize,
    output: String,
    above: f64,
    /// How far the output would have to move for the prediction to give the real count, in widths, and its error.
    shift: f64,
    error: f64,
}

/// All jets of a process that pass one working point.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ProcessCount {
    pub process: String,
    pub output: String,
    pub above: f64,
    pub jets: f64,
    pub observed: f64,
    pub predicted: f64,
    pub binomial: f64,
    pub epistemic: f64,
    /// From a band that was fixed without this process.
    pub non_closure: f64,
    /// The part of `predicted` that is out of domain.
    pub flagged: f64,
    /// By kind of jet, the change in `predicted` for a non-closure of one.
    slopes: Vec<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Unseen {
    /// Conditions on the bundle's inputs. The last takes all other jets.
    jet_kinds: Named<Text>,
    pub counts: Vec<ProcessCount>,
    groups: Vec<JetGroup>,
}

impl ProcessCount {
    pub fn band(&self) -> f64 {
        self.epistemic.hypot(self.non_closure)
    }

    pub fn pull(&self) -> f64 {
        (self.predicted - self.observed) / self.band().hypot(self.binomial)
    }
}

/// The shift and its error. A count in the tail changes by a factor with each width, hence the logarithm.
fn shift_of(count: &Count) -> Option<(f64, f64)> {
    let sides =
        [(count.predicted, count.observed), (count.jets - count.predicted, count.jets - count.observed)];
    if sides.iter().any(|(predicted, observed)| predicted.max(*observed) < MIN_JETS) || count.slope <= 0.0 {
        return None;
    }
    let (sign, (predicted, observed)) =
        if sides[0].0 < sides[1].0 { (1.0, sides[0]) } else { (-1.0, sides[1]) };
    let widths_per_factor = predicted / count.slope;
    let relative_error = count.binomial / (predicted * predicted.max(observed)).sqrt();
    Some((
        sign * widths_per_factor * (observed.max(0.5) / predicted).ln(),
        widths_per_factor * relative_error,
    ))
}

/// Takes the groups' true shifts for draws from a normal around zero, and gives the largest width of it that they
/// allow at one standard deviation. The best fit would often be zero, and would vouch for more than they can test.
fn allowed_width(groups: &[&JetGroup]) -> f64 {
    let deviance = |width: f64| -> f64 {
        let each = groups.iter().map(|group| (group.shift, group.error.hypot(width)));
        each.map(|(shift, error)| (shift / error).powi(2) + 2.0 * error.ln()).sum()
    };
    let widths = || (0..=(SCAN.0 / SCAN.1) as u32).map(|step| f64::from(step) / SCAN.1.recip());
    let allowed = widths().map(deviance).fold(f64::INFINITY, f64::min) + 1.0;
    widths().rfind(|&width| deviance(width) <= allowed).unwrap_or(SCAN.0)
}

impl Unseen {
    pub fn new(mut jet_kinds: Named<Text>) -> Self {
        if jet_kinds.last().is_none_or(|(_, condition)| condition.value != "true") {
            let mut rest = if jet_kinds.is_empty() { "all" } else { "other" }.to_owned();
            while jet_kinds.contains_key(rest.as_str()) {
                rest.push('_');
            }
            jet_kinds.insert(rest.into(), "true".to_owned().into());
        }
        Self { jet_kinds, counts: Vec::new(), groups: Vec::new() }
    }

    pub fn sorter(&self, manifest: &Manifest) -> Result<Sorter> {
        Sorter::new(
            self.jet_kinds.values(),
            manifest.inputs.iter().map(|input| input.name.value.clone()).collect(),
        )
    }

    /// Adds the tags among `jets`, all of a process that `model` has not seen.
    pub fn count(
        &mut self,
        process: &str,
        jets: &[Jet],
        model: &Model,
        slices: &Slices,
        draws: Option<usize>,
        threads: usize,
    ) -> Result<()> {
        let sorter = self.sorter(&model.bundle().manifest)?;
        let needed =
            if model.bundle().manifest.has_exact_probabilities() { 0 } else { Predictor::usual_draws(model) };
        let predictor = Predictor {
            model,
            working_points: &slices.working_points,
            draws: draws.unwrap_or(needed),
            threads,
        };
        let flags = model.flags(jets.iter().map(|jet| &jet.inputs))?;
        let part = |is_flagged: bool| {
            Vec::from_iter(
                jets.iter().zip(&flags).filter(|(_, flag)| flag.is_some() == is_flagged).map(|(jet, _)| jet),
            )
        };
        // A flow may diverge outside its domain. Those jets are then left out of both counts.
        let (inside, outside) =
            (predictor.predict(&part(false))?, predictor.predict(&part(true)).unwrap_or_default());
        let mut by_kind = vec![Vec::<&Predicted>::new(); self.jet_kinds.len()];
        for predicted in &inside {
            by_kind[sorter.kind(&predicted.jet.inputs).unwrap_or(0)].push(predicted);
        }
        for point in 0..slices.working_points.len() {
            let count = |jets: &[&Predicted]| Count::of(jets, point, &predictor);
            let Count { output, above, jets, observed, predicted, binomial, epistemic, .. } =
                count(&Vec::from_iter(inside.iter().chain(&outside)));
            for (kind, of_kind) in by_kind.iter().enumerate() {
                for (class, name) in slices.classes.keys().enumerate() {
                    let group = Vec::from_iter(
                        of_kind.iter().copied().filter(|predicted| predicted.jet.class == class),
                    );
                    if let Some((shift, error)) = shift_of(&count(&group)).filter(|(_, error)| *error > 0.0) {
                        let (process, class, output) = (process.to_owned(), name.clone(), output.clone());
                        self.groups.push(JetGroup { process, class, kind, output, above, shift, error });
                    }
                }
            }
            self.counts.push(ProcessCount {
                process: process.to_owned(),
                output,
                above,
                jets,
                observed,
                predicted,
                binomial,
                epistemic,
                non_closure: 0.0,
                flagged: count(&Vec::from_iter(&outside)).predicted,
                slopes: by_kind.iter().map(|jets| count(jets).slope).collect(),
            });
        }
        Ok(())
    }

    /// For each kind, the working points of `output` that groups measure, with the non-closure at each.
    fn knots(&self, output: &str, without: Option<&str>) -> Vec<Vec<[f64; 2]>> {
        let mut by_kind = vec![IndexMap::<u64, Vec<&JetGroup>>::new(); self.jet_kinds.len()];
        for group in
            self.groups.iter().filter(|group| group.output == output && Some(&*group.process) != without)
        {
            by_kind[group.kind].entry(group.above.to_bits()).or_default().push(group);
        }
        let knots = |points: IndexMap<u64, Vec<&JetGroup>>| {
            let mut knots =
                Vec::from_iter(points.values().map(|groups| [groups[0].above, allowed_width(groups)]));
            knots.sort_by(|a, b| a[0].total_cmp(&b[0]));
            knots
        };
        by_kind.into_iter().map(knots).collect()
    }

    /// Gives the bundle the band from all processes, and each count that from all others.
    pub fn set_band(&mut self, draft: Draft) -> Result<Draft> {
        let manifest = &draft.bundle.manifest;
        // A kind that no group measures gets the widest of the others.
        let widest =
            |knots: &[Vec<[f64; 2]>]| knots.iter().flatten().map(|[_, shift]| *shift).reduce(f64::max);
        for position in 0..self.counts.len() {
            let count = &self.counts[position];
            let (knots, output) = (
                self.knots(&count.output, Some(&count.process)),
                &manifest.outputs[manifest.output(&count.output)?],
            );
            let shifts = knots.iter().map(|of_kind| match of_kind.is_empty() {
                true => widest(&knots).unwrap_or(0.0),
                false => interpolate(of_kind, output.encode(count.above), |value| output.encode(value)),
            });
            self.counts[position].non_closure =
                shifts.zip(&count.slopes).map(|(shift, slope)| shift * slope).sum();
        }

        let unmeasured =
            |condition: &Text| JetKind { condition: condition.clone(), non_closure: Named::new() };
        let mut kinds = Named::from_iter(
            self.jet_kinds.iter().map(|(name, condition)| (name.clone(), unmeasured(condition))),
        );
        let mut non_closure = IndexMap::new();
        for output in manifest.outputs.iter() {
            let knots = self.knots(&output.name, None);
            let Some(widest) = widest(&knots) else {
                bail!("too few jets of the unseen processes pass and fail the working points of `{}` to measure its non-closure", output.name;
                    "give more jets, or other working points");
            };
            non_closure.insert(output.name.value.clone(), widest);
            for (kind, knots) in kinds.values_mut().zip(knots).filter(|(_, knots)| !knots.is_empty()) {
                kind.non_closure.insert(output.name.clone(), knots);
            }
        }
        draft.with_non_closure(&non_closure, kinds)
    }
}
