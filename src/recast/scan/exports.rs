//! What a scan leaves behind: scan.json and the table of limits.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::json;

use super::grid::Grid;
use super::points::Scan;
use super::spacing::Spacing;
use crate::base::text::{spreadsheet_text, to_csv};
use crate::recast::verdict::Verdict;

pub(crate) const FORMAT: u32 = 1;
pub(crate) const FILE_NAME: &str = "scan.json";
/// Stands in for a limit that is not finite, so that a contour can close around the point.
const NO_LIMIT: f64 = 1e3;
pub(crate) const CURVES: [&str; 6] = ["obs", "exp_m2", "exp_m1", "exp", "exp_p1", "exp_p2"];

#[derive(Serialize)]
pub(crate) struct PointResult {
    pub name: String,
    /// In the order of the scan's parameters.
    pub values: Vec<f64>,
    /// Null for a point that failed.
    pub limits: Option<Verdict>,
    pub error: Option<String>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct ScanResult {
    pub format: u32,
    pub card: String,
    pub parameters: Vec<String>,
    pub labels: Vec<String>,
    pub points: Vec<PointResult>,
    /// The one or two parameters that the contours are in.
    pub axes: Vec<usize>,
    /// By parameter, whether it is interpolated and drawn in its logarithm.
    pub logarithmic: Vec<bool>,
    /// About the scan as a whole.
    pub warnings: Vec<String>,
    /// By curve, where the limit on μ is one: points in one dimension, and segments in two.
    pub contours: IndexMap<&'static str, Vec<Vec<Vec<f64>>>>,
}

impl PointResult {
    /// The limits on μ, in the order of [`CURVES`].
    pub fn curves(&self) -> [Option<f64>; 6] {
        let curve = |index: usize| {
            let limits = &self.limits.as_ref()?.limits;
            index.checked_sub(1).map_or(limits.mu_up_obs, |band| limits.mu_up_exp[band])
        };
        std::array::from_fn(curve)
    }

    pub fn is_out_of_domain(&self) -> bool {
        self.limits.as_ref().is_some_and(Verdict::is_out_of_domain)
    }

    pub fn status(&self) -> String {
        self.limits
            .as_ref()
            .and_then(|verdict| json!(verdict.limits.status).as_str().map(str::to_owned))
            .unwrap_or("failed".into())
    }
}

impl ScanResult {
    pub fn new(card: &str, scan: &Scan, points: Vec<PointResult>) -> Self {
        let spacing = Spacing::of(&Vec::from_iter(points.iter().map(|point| &point.values[..])));
        let positions = Vec::from_iter(points.iter().map(|point| spacing.position(&point.values)));
        let (mut contours, mut axes, mut warnings) = (IndexMap::new(), Vec::new(), scan.warnings.clone());
        if let Some(grid) = Grid::new(&Vec::from_iter(positions.iter().map(Vec::as_slice))) {
            for (curve, name) in CURVES.into_iter().enumerate() {
                let height = |point: &PointResult| {
                    point.limits.as_ref().map(|_| point.curves()[curve].unwrap_or(NO_LIMIT).ln())
                };
                let mut contour = grid.contour(&Vec::from_iter(points.iter().map(height)));
                for crossing in contour.iter_mut().flatten() {
                    for (position, &axis) in crossing.iter_mut().zip(&grid.axes) {
                        *position = spacing.value(axis, *position);
                    }
                }
                contours.insert(name, contour);
            }
            axes = grid.axes;
            warnings.extend(spacing.warnings(&scan.parameters));
        }
        Self {
            format: FORMAT,
            card: card.to_owned(),
            parameters: scan.parameters.clone(),
            labels: scan.labels.clone(),
            points,
            axes,
            logarithmic: spacing.is_logarithmic,
            warnings,
            contours,
        }
    }

    /// A row for each point. A number that does not exist is an empty cell.
    pub fn table(&self) -> Vec<u8> {
        let fixed = [
            "status",
            "excluded",
            "cross_section_pb",
            "cls_obs",
            "cls_exp",
            "out_of_domain_share",
            "projected_mu_up_exp",
        ]
        .map(String::from);
        let limits = CURVES
            .map(|curve| format!("mu_up_{curve}"))
            .into_iter()
            .chain(CURVES.map(|curve| format!("cross_section_up_{curve}_pb")));
        let parameters = self.parameters.iter().map(|name| spreadsheet_text(name));
        let mut rows = vec![Vec::from_iter(
            ["name".into()]
                .into_iter()
                .chain(parameters)
                .chain(fixed)
                .chain(limits)
                .chain(["regions".into(), "error".into()]),
        )];
        for point in &self.points {
            let of = |number: fn(&Verdict) -> Option<f64>| point.limits.as_ref().and_then(number);
            let pb = of(|verdict| Some(verdict.cross_section_pb));
            let facts = [
                pb,
                of(|verdict| verdict.limits.cls_obs),
                of(|verdict| Some(verdict.limits.cls_exp[2])),
                of(|verdict| Some(verdict.out_of_domain_share)),
                of(|verdict| verdict.projection.as_ref()?.mu_up_exp[2]),
            ];
            let numbers =
                facts.into_iter().chain(point.curves()).chain(point.curves().map(|mu| Some(mu? * pb?)));
            let mut row = vec![point.name.clone()];
            row.extend(point.values.iter().map(f64::to_string));
            row.extend([
                point.status(),
                point
                    .limits
                    .as_ref()
                    .and_then(|verdict| Some(u8::from(verdict.limits.excluded?).to_string()))
                    .unwrap_or_default(),
            ]);
            row.extend(numbers.map(|number| number.map(|number| format!("{number:?}")).unwrap_or_default()));
            row.push(spreadsheet_text(
                &point.limits.as_ref().map(|verdict| verdict.regions.join(" ")).unwrap_or_default(),
            ));
            row.push(spreadsheet_text(point.error.as_deref().unwrap_or_default()));
            rows.push(row);
        }
        to_csv(&rows)
    }
}
