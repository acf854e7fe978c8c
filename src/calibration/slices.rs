//! The classes of jet, bins of pT and working points in which tags are counted.

use serde::Serialize;

use super::jets::{Classes, Jet};
use crate::base::error::{Result, bail};
use crate::base::limits;
use crate::surrogate::bundle::manifest::Manifest;
use crate::surrogate::bundle::variables::Transform;
use crate::table::Table;

/// The threshold on whose right side an accurate score falls.
pub(super) const DECISION: f64 = 0.5;
const SCORE_WORKING_POINTS: [f64; 3] = [DECISION, 0.9, 0.99];
/// For an output that is no score.
const QUANTILE_WORKING_POINTS: [f64; 3] = [0.1, 0.5, 0.9];

#[derive(Clone, Serialize)]
pub(crate) struct Slices {
    pub classes: Classes,
    /// Between the bins, whose first and last are open.
    pub pt_edges: Vec<f64>,
    /// An output's position and a threshold.
    #[serde(skip)]
    pub working_points: Vec<(usize, f64)>,
}

/// `given` with a last class for the rest, or by default what the table's truth labels tell apart.
pub(crate) fn classes(given: &Classes, table: &Table) -> Result<Classes> {
    if given.len() > limits::CALIBRATION_SLICES {
        bail!("there are more classes than the limit of {}", limits::CALIBRATION_SLICES; "join some");
    }
    let labelled = [("top", "label == 6"), ("W/Z", "label == 23 or label == 24"), ("H", "label == 25")];
    let defaults = labelled
        .into_iter()
        .filter(|_| table.has("label"))
        .chain(table.has("n_b").then_some(("b", "n_b > 0")));
    let mut classes = given.clone();
    if given.is_empty() {
        classes.extend(defaults.map(|(name, condition)| (name.to_owned(), condition.to_owned().into())));
    }
    let mut rest = match (classes.is_empty(), given.is_empty() && classes.contains_key("b")) {
        (true, _) => "all",
        (_, true) => "light",
        _ => "other",
    }
    .to_owned();
    while classes.contains_key(&rest) {
        rest.push('_');
    }
    classes.insert(rest, "true".to_owned().into());
    Ok(classes)
}

/// To three digits, so that they can be quoted.
fn quantiles(values: impl Iterator<Item = f64>, shares: &[f64]) -> Vec<f64> {
    let mut values = Vec::from_iter(values.filter(|value| !value.is_nan()));
    values.sort_by(f64::total_cmp);
    let rounded =
        |share: &f64| format!("{:.2e}", values.get((share * values.len() as f64) as usize)?).parse().ok();
    let mut found: Vec<f64> = shares.iter().filter_map(rounded).collect();
    found.dedup();
    found
}

impl Slices {
    /// What is not given is taken from the quantiles of `jets`.
    pub fn new(
        manifest: &Manifest,
        classes: Classes,
        given: &[(usize, f64)],
        pt_edges: &[f64],
        jets: &[Jet],
    ) -> Result<Self> {
        if given.len().max(pt_edges.len()) > limits::CALIBRATION_SLICES {
            bail!("there are more working points or pT edges than the limit of {}", limits::CALIBRATION_SLICES; "use fewer");
        }
        if !pt_edges.is_sorted_by(|a, b| a < b) || pt_edges.iter().any(|edge| !edge.is_finite()) {
            bail!("the pT edges are {pt_edges:?}"; "give finite numbers that rise; the first and last bins are open");
        }
        if !pt_edges.is_empty() && jets.iter().any(|jet| jet.pt.is_none()) {
            bail!("there are pT edges, and the table has no column `pt`"; "add it, or leave the edges out");
        }
        let mut working_points = Vec::new();
        for (index, output) in manifest.outputs.iter().enumerate() {
            let mut own: Vec<f64> =
                given.iter().filter(|point| point.0 == index).map(|point| point.1).collect();
            if let Some(threshold) =
                own.iter().find(|&&threshold| !(-1e30..1e30).contains(&output.encode(threshold)))
            {
                bail!("the working point {threshold} is at or past an end of `{}`", output.name; "choose one within its range");
            }
            match (output.transform, own.is_empty()) {
                _ if output.is_discrete() => {
                    own = output.steps().into_iter().take(limits::CALIBRATION_SLICES).collect()
                }
                (Transform::Logit, true) => own.extend(SCORE_WORKING_POINTS),
                (Transform::Logit, false) => own.push(DECISION),
                (_, true) => {
                    own = quantiles(jets.iter().map(|jet| jet.outputs[index]), &QUANTILE_WORKING_POINTS)
                }
                _ => {}
            }
            own.retain(|&threshold| output.encode(threshold).is_finite());
            own.sort_by(f64::total_cmp);
            own.dedup();
            working_points.extend(own.into_iter().map(|threshold| (index, threshold)));
        }
        let quartiles = || quantiles(jets.iter().filter_map(|jet| jet.pt), &[0.25, 0.5, 0.75]);
        Ok(Self {
            classes,
            working_points,
            pt_edges: if pt_edges.is_empty() { quartiles() } else { pt_edges.to_vec() },
        })
    }

    pub(super) fn pt_bin(&self, jet: &Jet) -> usize {
        self.pt_edges.partition_point(|&edge| jet.pt.is_some_and(|pt| edge <= pt))
    }
}
