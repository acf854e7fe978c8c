//! The band for processes that a bundle has never seen: tag counts on some, and the non-closure that they call for.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::counts::Count;
use super::jets::Jet;
use super::predict::{Predicted, Predictor};
use super::scatter::{Shift, fitted_together, largest_allowed};
use super::slices::Slices;
use crate::base::error::{Result, bail};
use crate::base::yaml::{Named, Text};
use crate::surrogate::bundle::draft::Draft;
use crate::surrogate::bundle::jet_kinds::{JetKind, Sorter, interpolate};
use crate::surrogate::bundle::manifest::Manifest;
use crate::surrogate::model::Model;

/// Which counts of the unseen processes fix the non-closure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum BandFrom {
    /// Those of each class and kind of jet in a process. It is the wider band.
    #[default]
    Groups,
    /// Those of whole processes, with all kinds in one fit.
    Processes,
}

/// The jets of one process, class and kind that are in the domain, at one working point.
#[derive(Clone, Serialize, Deserialize)]
struct JetGroup {
    process: String,
    class: String,
    kind: usize,
    output: String,
    above: f64,
    #[serde(flatten)]
    shift: Shift,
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
    /// Of the jets that are in the domain.
    shift: Option<Shift>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Unseen {
    /// Conditions on the bundle's inputs. The last takes all other jets.
    jet_kinds: Named<Text>,
    band_from: BandFrom,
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

impl Unseen {
    pub fn new(mut jet_kinds: Named<Text>, band_from: BandFrom) -> Self {
        if jet_kinds.last().is_none_or(|(_, condition)| condition.value != "true") {
            let mut rest = if jet_kinds.is_empty() { "all" } else { "other" }.to_owned();
            while jet_kinds.contains_key(rest.as_str()) {
                rest.push('_');
            }
            jet_kinds.insert(rest.into(), "true".to_owned().into());
        }
        Self { jet_kinds, band_from, counts: Vec::new(), groups: Vec::new() }
    }

    pub fn kinds(&self) -> usize {
        self.jet_kinds.len()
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
        let in_domain = Vec::from_iter(&inside);
        for point in 0..slices.working_points.len() {
            let count = |jets: &[&Predicted]| Count::of(jets, point, &predictor);
            let Count { output, above, jets, observed, predicted, binomial, epistemic, .. } =
                count(&Vec::from_iter(inside.iter().chain(&outside)));
            for (kind, of_kind) in by_kind.iter().enumerate() {
                for (class, name) in slices.classes.keys().enumerate() {
                    let group = Vec::from_iter(
                        of_kind.iter().copied().filter(|predicted| predicted.jet.class == class),
                    );
                    if let Some(shift) = Shift::of(&count(&group), &group) {
                        let (process, class, output) = (process.to_owned(), name.clone(), output.clone());
                        self.groups.push(JetGroup { process, class, kind, output, above, shift });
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
                shift: Shift::of(&count(&in_domain), &in_domain),
            });
        }
        Ok(())
    }

    /// For each kind, the working points of `output` that are measured, with the non-closure at each.
    fn knots(&self, output: &str, without: Option<&str>) -> Vec<Vec<[f64; 2]>> {
        let counts =
            self.counts.iter().filter(|count| count.output == output && Some(&*count.process) != without);
        let mut points = Vec::from_iter(counts.clone().map(|count| count.above));
        points.sort_by(f64::total_cmp);
        points.dedup();
        let mut knots = vec![Vec::new(); self.jet_kinds.len()];
        for above in points {
            let of_kind = |kind: usize| {
                let is_here = |group: &&JetGroup| {
                    (group.kind, &*group.output, group.above) == (kind, output, above)
                        && Some(&*group.process) != without
                };
                largest_allowed(&Vec::from_iter(self.groups.iter().filter(is_here).map(|group| group.shift)))
            };
            let here = counts.clone().filter(|count| count.above == above);
            let processes = Vec::from_iter(here.filter_map(|count| Some((count.shift?, &count.slopes[..]))));
            let by_kind = match self.band_from {
                BandFrom::Groups => (0..knots.len()).map(of_kind).collect(),
                BandFrom::Processes => fitted_together(&processes, knots.len()),
            };
            for (knots, non_closure) in knots.iter_mut().zip(by_kind) {
                knots.extend(non_closure.map(|non_closure| [above, non_closure]));
            }
        }
        knots
    }

    /// Gives the bundle the band from all processes, and each count that from all others.
    pub fn set_band(&mut self, draft: Draft) -> Result<Draft> {
        let manifest = &draft.bundle.manifest;
        // A kind that is not measured gets the widest of the others.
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
