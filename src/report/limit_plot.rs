//! A scan's limits as SVG: against the parameter in one dimension, and as contours in two.

use plotters::style::{BLACK, RGBColor};

use super::axis::Axis;
use super::canvas::PALETTE;
use super::figure::{Layer, Line, Mark, figure};
use crate::base::error::Result;
use crate::recast::scan::exports::{PointResult, ScanResult, THEORY_CURVES};

// These are the colours of arXiv:2107.02270, which suit colour-blind readers.
pub(super) const INNER_BAND: RGBColor = RGBColor(133, 209, 251);
pub(super) const OUTER_BAND: RGBColor = RGBColor(255, 223, 127);
const THEORY: RGBColor = PALETTE[0];
const GREY: RGBColor = RGBColor(190, 190, 190);
/// Of the limit on μ, which has no bound where the couplings vanish.
const SHOWN_MU: std::ops::Range<f64> = 1e-2..1e2;
/// A finer scan is drawn without its points.
const MOST_DOTS: usize = 100;

fn layer(label: &str, mark: Mark, shapes: Vec<Line>) -> Layer {
    Layer { label: label.into(), mark, shapes }
}

/// A scan along one parameter. Its limits are on the cross-section, or for a reweighted sample on μ.
struct Along<'a> {
    points: Vec<&'a PointResult>,
    axis: usize,
    shows_mu: bool,
}

impl<'a> Along<'a> {
    fn new(scan: &'a ScanResult, axis: usize) -> Self {
        let mut points = Vec::from_iter(&scan.points);
        points.sort_by(|a, b| a.values[axis].total_cmp(&b.values[axis]));
        Self { points, axis, shows_mu: scan.is_reweighted }
    }

    /// Where this many times the point's signal is drawn.
    fn at(&self, point: &PointResult, mu: Option<f64>) -> Option<(f64, f64)> {
        let pb = point.limits.as_ref()?.cross_section_pb;
        Some((point.values[self.axis], if self.shows_mu { mu.unwrap_or(SHOWN_MU.end) } else { pb * mu? }))
    }

    /// A line breaks at a point without a limit; it is never drawn across one.
    fn lines(&self, mu: impl Fn(&PointResult) -> Option<f64>) -> Vec<Line> {
        let places = Vec::from_iter(self.points.iter().map(|point| self.at(point, mu(point))));
        places
            .split(Option::is_none)
            .filter(|run| !run.is_empty())
            .map(|run| run.iter().flatten().copied().collect())
            .collect()
    }

    fn curve(&self, curve: usize) -> Vec<Line> {
        self.lines(|point| point.curves()[curve])
    }

    fn band(&self, edges: impl Fn(&PointResult) -> [Option<f64>; 2]) -> Vec<Line> {
        let side =
            |side: usize| self.lines(|point| edges(point)[side].filter(|_| !edges(point).contains(&None)));
        side(0)
            .into_iter()
            .zip(side(1))
            .map(|(low, high)| low.into_iter().chain(high.into_iter().rev()).collect())
            .collect()
    }
}

fn against_parameter(scan: &ScanResult, axis: usize, others: Vec<Layer>) -> Vec<Layer> {
    let along = Along::new(scan, axis);
    let expected = |low: usize, high: usize| along.band(|point| [point.curves()[low], point.curves()[high]]);
    let signal = along.lines(|_| Some(1.0)).concat();
    let theory = |side: usize| along.lines(|point| Some(point.curves()[0]? / point.theory_curves()[side]?));
    let theory = if scan.has_theory_band() { [theory(0), theory(1)].concat() } else { Vec::new() };
    let outside = along.points.iter().filter(|point| point.is_out_of_domain());
    let outside = outside.filter_map(|point| along.at(point, point.curves()[0].or(Some(1.0))));
    let lowest = signal.iter().chain(&along.curve(1).concat()).map(|&(_, y)| y).fold(f64::MAX, f64::min);
    let failed =
        along.points.iter().filter(|point| point.limits.is_none()).map(|point| (point.values[axis], lowest));
    let mut layers = vec![
        layer("Expected ± 2σ", Mark::Band(OUTER_BAND), expected(1, 5)),
        layer("Expected ± 1σ", Mark::Band(INNER_BAND), expected(2, 4)),
    ];
    layers.extend(others);
    layers.extend([
        layer("Expected", Mark::Dashed(BLACK), along.curve(3)),
        layer("Observed", Mark::Solid(BLACK), along.curve(0)),
        layer("", Mark::Dot(BLACK), if scan.is_reweighted { Vec::new() } else { along.curve(0) }),
        layer("Signal ± 1σ theory", Mark::Dotted(THEORY), theory),
        layer("Signal", Mark::Solid(THEORY), vec![signal]),
        layer("Out of domain", Mark::Ring, vec![outside.collect()]),
        layer("Failed", Mark::Cross, vec![failed.collect()]),
    ]);
    layers
}

fn in_plane(lines: Option<&Vec<Vec<Vec<f64>>>>) -> Vec<Line> {
    lines
        .into_iter()
        .flatten()
        .map(|line| line.iter().map(|corner| (corner[0], corner[1])).collect())
        .collect()
}

/// What the stronger expected limit excludes and the weaker does not, as one polygon. The weaker one's outlines run
/// backwards, so they cut holes, and each outline is reached from the first corner by a bridge of no width.
fn expected_band(scan: &ScanResult) -> Vec<Line> {
    let mut outlines = in_plane(scan.outlines.get("exp_m1"));
    outlines.extend(
        in_plane(scan.outlines.get("exp_p1")).into_iter().map(|outline| outline.into_iter().rev().collect()),
    );
    let Some(start) = outlines.first().map(|outline| outline[0]) else { return Vec::new() };
    vec![outlines.into_iter().flat_map(|outline| outline.into_iter().chain([start])).collect()]
}

fn points_where(scan: &ScanResult, is_kept: impl Fn(&PointResult) -> bool) -> Vec<Line> {
    let kept = scan.points.iter().filter(|point| is_kept(point));
    vec![kept.map(|point| (point.values[scan.axes[0]], point.values[scan.axes[1]])).collect()]
}

fn contours(scan: &ScanResult, [x, y]: [usize; 2], others: Vec<Layer>) -> Vec<Layer> {
    let lines = |curve: &str| in_plane(scan.lines.get(curve));
    let mut layers = vec![layer("Expected ± 1σ", Mark::Band(OUTER_BAND), expected_band(scan))];
    if others.is_empty() && scan.points.len() <= MOST_DOTS {
        let excluded =
            |point: &PointResult| point.limits.as_ref().and_then(|verdict| verdict.limits.excluded);
        layers.push(layer(
            "Not excluded",
            Mark::Dot(GREY),
            points_where(scan, |point| excluded(point) == Some(false)),
        ));
        layers.push(layer(
            "Excluded",
            Mark::Dot(BLACK),
            points_where(scan, |point| excluded(point) == Some(true)),
        ));
    }
    layers.extend(others);
    for ((label, line), &colour) in scan.comparisons.iter().zip(PALETTE[1..].iter().cycle()) {
        layers.push(layer(
            label,
            Mark::Solid(colour),
            vec![line.iter().map(|values| (values[x], values[y])).collect()],
        ));
    }
    layers.extend([
        layer("Expected", Mark::Dashed(BLACK), lines("exp")),
        layer("± 1σ theory", Mark::Dotted(BLACK), THEORY_CURVES.map(lines).concat()),
        layer("Observed", Mark::Solid(BLACK), lines("obs")),
        layer("Out of domain", Mark::Ring, points_where(scan, PointResult::is_out_of_domain)),
        layer("Failed", Mark::Cross, points_where(scan, |point| point.limits.is_none())),
    ]);
    layers
}

/// The observed limit of each search that excludes a point or is the most sensitive at one. In a plane, those points have its colour.
fn of_searches(envelope: &ScanResult, searches: &[ScanResult]) -> Vec<Layer> {
    let leads = |search: &ScanResult, point: &PointResult| point.search.as_ref() == Some(&search.card);
    let led = |search: &ScanResult| envelope.points.iter().filter(|point| leads(search, point)).count();
    let excludes =
        |search: &ScanResult| search.points.iter().any(|point| point.curves()[0].is_some_and(|mu| mu < 1.0));
    let mut shown = Vec::from_iter(searches.iter().filter(|search| led(search) > 0 || excludes(search)));
    shown.sort_by_key(|search| std::cmp::Reverse(led(search)));
    // The first comparison has the second colour, and the signal the first.
    let (colours, mut layers) = ([2, 3, 5, 4, 0, 1].map(|index| PALETTE[index]), Vec::new());
    for (position, search) in shown.into_iter().enumerate() {
        let colour = colours[position % colours.len()];
        let mark =
            [Mark::Thin, Mark::Dashed, Mark::Dotted, Mark::Solid][position / colours.len() % 4](colour);
        if let [axis] = envelope.axes[..] {
            layers.push(layer(&search.card, mark, Along::new(search, axis).curve(0)));
        } else {
            let lines = in_plane(search.lines.get("obs"));
            let dots_label = if lines.is_empty() { search.card.as_str() } else { "" };
            layers.push(layer(
                dots_label,
                Mark::Dot(colour),
                points_where(envelope, |point| leads(search, point)),
            ));
            layers.push(layer(&search.card, mark, lines));
        }
    }
    layers.reverse();
    layers
}

/// `None` unless the scan spans one or two parameters and some point succeeded. `searches` are those of an envelope.
pub(crate) fn plot(scan: &ScanResult, searches: &[ScanResult]) -> Result<Option<String>> {
    let title = format!("{}: limits at 95% CL", scan.card);
    let axis = |parameter: usize| {
        let label = &scan.labels[parameter];
        let values = || scan.points.iter().map(|point| point.values[parameter]);
        let range = values().fold(f64::MAX, f64::min)..values().fold(f64::MIN, f64::max);
        match (scan.logarithmic[parameter], scan.is_reweighted) {
            (true, _) => Axis::log(label),
            (false, true) => Axis::linear(label).over(range),
            (false, false) => Axis::linear(label),
        }
    };
    let limit = if scan.is_reweighted {
        Axis::log("Upper limit on μ").over(SHOWN_MU)
    } else {
        Axis::log("Cross-section [pb]")
    };
    match scan.axes[..] {
        _ if scan.points.iter().all(|point| point.limits.is_none()) => Ok(None),
        [x] => figure(&title, [axis(x), limit], &against_parameter(scan, x, of_searches(scan, searches)))
            .map(Some),
        [x, y] => {
            figure(&title, [x, y].map(axis), &contours(scan, [x, y], of_searches(scan, searches))).map(Some)
        }
        _ => Ok(None),
    }
}
