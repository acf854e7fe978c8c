//! What a scan leaves behind: scan.json and the table of limits.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::json;

use super::contours::Line;
use super::grid::Grid;
use super::points::Scan;
use super::spacing::Spacing;
use crate::base::text::{spreadsheet_text, to_csv};
use crate::recast::combination::r_value;
use crate::recast::verdict::Verdict;

pub(crate) const FORMAT: u32 = 1;
pub(crate) const FILE_NAME: &str = "scan.json";
/// Stands in for a limit that is not finite, so that a contour can close around the point.
const NO_LIMIT: f64 = 1e3;
pub(crate) const CURVES: [&str; 6] = ["obs", "exp_m2", "exp_m1", "exp", "exp_p1", "exp_p2"];

/// The observed limit with the cross-sections lowered, and raised, by their uncertainties.
pub(crate) const THEORY_CURVES: [&str; 2] = ["obs_theory_down", "obs_theory_up"];
const SUGGESTED_POINTS: usize = 50;

/// Its two ends. One that lies beyond the scan is null.
pub(crate) type Interval = [Option<f64>; 2];

#[derive(Clone, Serialize)]
pub(crate) struct PointResult {
    pub name: String,
    /// In the order of the scan's parameters.
    pub values: Vec<f64>,
    /// In a scan of many cards, the one with the best expected limit here. The limits are its.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<String>,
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
    /// In two dimensions, the same as lines with their points in order.
    pub lines: IndexMap<&'static str, Vec<Line>>,
    /// And as closed outlines of what is excluded.
    pub outlines: IndexMap<&'static str, Vec<Line>>,
    /// For one morphed coupling, by curve: its allowed values.
    pub intervals: IndexMap<&'static str, Vec<Interval>>,
    /// The parameters of points that would improve the contours, the most useful first.
    pub suggested_points: Vec<Vec<f64>>,
    #[serde(skip)]
    pub comparisons: IndexMap<String, Vec<Vec<f64>>>,
    /// Its points are couplings of one sample, whose cross-section may be zero or negative.
    #[serde(skip)]
    pub is_reweighted: bool,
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

    /// In the order of [`THEORY_CURVES`]. Without an uncertainty, both are the observed limit.
    pub fn theory_curves(&self) -> [Option<f64>; 2] {
        let band = self.limits.as_ref().and_then(|verdict| verdict.theory.as_ref());
        band.map_or([self.curves()[0]; 2], |band| [band.mu_up_obs_down, band.mu_up_obs_up])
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

/// To a thousandth of the `range` or better, so that it makes a short name.
fn rounded(value: f64, range: f64) -> f64 {
    let digits = (value.abs().log10().floor() - range.log10().floor() + 3.0).max(0.0) as usize;
    format!("{value:.digits$e}").parse().unwrap_or(value)
}

impl ScanResult {
    pub fn new(card: &str, scan: &Scan, points: Vec<PointResult>) -> Self {
        let spacing = Spacing::of(&Vec::from_iter(points.iter().map(|point| &point.values[..])));
        let positions = Vec::from_iter(points.iter().map(|point| spacing.position(&point.values)));
        let (contours, lines, outlines, intervals) = Default::default();
        let mut result = Self {
            format: FORMAT,
            card: card.to_owned(),
            parameters: scan.parameters.clone(),
            labels: scan.labels.clone(),
            points,
            axes: Vec::new(),
            logarithmic: spacing.is_logarithmic.clone(),
            warnings: scan.warnings.clone(),
            contours,
            lines,
            outlines,
            intervals,
            suggested_points: Vec::new(),
            comparisons: scan.comparisons.clone(),
            is_reweighted: scan.points.iter().any(|point| point.reweighting.is_some()),
        };
        if let Some(grid) = Grid::new(&Vec::from_iter(positions.iter().map(Vec::as_slice))) {
            result.axes.clone_from(&grid.axes);
            result.add_contours(&grid, &spacing);
            result.warnings.extend(spacing.warnings(&scan.parameters));
        }
        result
    }

    /// At each point, the limits of the search that expects most there. Picking the best observed limit would exclude
    /// too much. There must be at least one search.
    pub fn envelope(scan: &Scan, searches: &[Self]) -> Self {
        let best = |position: usize| {
            let sensitivity = |search: &Self| {
                let point = &search.points[position];
                point.limits.as_ref().map_or(-1.0, |_| r_value(point.curves()[3]))
            };
            let best = searches
                .iter()
                .rev()
                .max_by(|a, b| sensitivity(a).total_cmp(&sensitivity(b)))
                .unwrap_or(&searches[0]);
            PointResult {
                search: (sensitivity(best) > 0.0).then(|| best.card.clone()),
                ..best.points[position].clone()
            }
        };
        let mut envelope =
            Self::new("most sensitive search", scan, (0..scan.points.len()).map(best).collect());
        for search in searches {
            let mut failed =
                search.points.iter().filter_map(|point| Some((&point.name, point.error.as_ref()?)));
            if let Some((name, error)) = failed.next() {
                let count = 1 + failed.count();
                envelope.warnings.push(format!(
                    "{} is left out at {count} of {} points, such as {name}: {error}",
                    search.card,
                    scan.points.len()
                ));
            }
        }
        envelope
    }

    pub fn has_theory_band(&self) -> bool {
        self.points.iter().any(|point| point.limits.as_ref().is_some_and(|verdict| verdict.theory.is_some()))
    }

    /// ln μ at each point, for a curve's position in [`CURVES`] and then [`THEORY_CURVES`].
    fn heights(&self, curve: usize) -> Vec<Option<f64>> {
        let height = |point: &PointResult| {
            let limits = [&point.curves()[..], &point.theory_curves()].concat();
            point.limits.as_ref().map(|_| limits[curve].unwrap_or(NO_LIMIT).ln())
        };
        self.points.iter().map(height).collect()
    }

    fn add_contours(&mut self, grid: &Grid, spacing: &Spacing) {
        let in_parameters = |mut lines: Vec<Line>| {
            for corner in lines.iter_mut().flatten() {
                for (position, &axis) in corner.iter_mut().zip(&grid.axes) {
                    *position = spacing.value(axis, *position);
                }
            }
            lines
        };
        let of_theory = if self.has_theory_band() { &THEORY_CURVES[..] } else { &[] };
        for (curve, &name) in CURVES.iter().chain(of_theory).enumerate() {
            let heights = self.heights(curve);
            self.contours.insert(name, in_parameters(grid.contour(&heights)));
            self.lines.insert(name, in_parameters(grid.lines(&heights)));
            self.outlines.insert(name, in_parameters(grid.outlines(&heights)));
        }
        let along = |axis: usize| self.points.iter().map(move |point| point.values[axis]);
        let range = |axis: usize| along(axis).fold(f64::MIN, f64::max) - along(axis).fold(f64::MAX, f64::min);
        // Along a diagonal, a parameter that is no axis would need a value too.
        if (0..self.parameters.len()).any(|axis| !grid.axes.contains(&axis) && range(axis) > 0.0) {
            return;
        }
        let places =
            in_parameters(vec![grid.least_known(&[self.heights(0), self.heights(3)], SUGGESTED_POINTS)])
                .concat();
        let suggest = |place: Vec<f64>| {
            let mut values = self.points[0].values.clone();
            for (&axis, value) in grid.axes.iter().zip(place) {
                values[axis] = rounded(value, if self.logarithmic[axis] { value } else { range(axis) });
            }
            values
        };
        self.suggested_points = places.into_iter().map(suggest).collect();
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
        let (has_theory_band, has_searches) =
            (self.has_theory_band(), self.points.iter().any(|point| point.search.is_some()));
        if has_theory_band {
            rows[0].extend(THEORY_CURVES.map(|curve| format!("mu_up_{curve}")));
        }
        if has_searches {
            rows[0].push("search".into());
        }
        let cell = |number: Option<f64>| number.map(|number| format!("{number:?}")).unwrap_or_default();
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
            row.extend(numbers.map(cell));
            row.push(spreadsheet_text(
                &point.limits.as_ref().map(|verdict| verdict.regions.join(" ")).unwrap_or_default(),
            ));
            row.push(spreadsheet_text(point.error.as_deref().unwrap_or_default()));
            if has_theory_band {
                row.extend(point.theory_curves().map(cell));
            }
            if has_searches {
                row.push(spreadsheet_text(point.search.as_deref().unwrap_or_default()));
            }
            rows.push(row);
        }
        to_csv(&rows)
    }
}
