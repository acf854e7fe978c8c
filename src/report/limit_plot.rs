//! A scan's limits as SVG: against the parameter in one dimension, and as contours in two.

use plotters::style::{BLACK, RGBColor};

use super::axis::Axis;
use super::canvas::PALETTE;
use super::figure::{Layer, Line, Mark, figure};
use crate::base::error::Result;
use crate::recast::scan::exports::{CURVES, PointResult, ScanResult};

// These are the colours of arXiv:2107.02270, which suit colour-blind readers.
const INNER_BAND: RGBColor = RGBColor(133, 209, 251);
const OUTER_BAND: RGBColor = RGBColor(255, 223, 127);
const THEORY: RGBColor = PALETTE[0];

fn against_parameter(scan: &ScanResult, axis: usize) -> Vec<Layer> {
    let mut points: Vec<&PointResult> = scan.points.iter().collect();
    points.sort_by(|a, b| a.values[axis].total_cmp(&b.values[axis]));
    let theory = |point: &PointResult| Some((point.values[axis], point.limits.as_ref()?.cross_section_pb));
    let limit = |point: &PointResult, curve: usize| {
        theory(point).zip(point.curves()[curve]).map(|((x, pb), mu)| (x, pb * mu))
    };
    // A line breaks at a point without a limit; it is never drawn across one.
    let runs =
        |curve: usize| points.split(move |point| limit(point, curve).is_none()).filter(|run| !run.is_empty());
    let along = |run: &[&PointResult], curve: usize| -> Line {
        run.iter().filter_map(|point| limit(point, curve)).collect()
    };
    let line = |curve: usize| runs(curve).map(|run| along(run, curve)).collect();
    let band = |low: usize, high: usize| {
        runs(high)
            .map(|run| along(run, low).into_iter().chain(along(run, high).into_iter().rev()).collect())
            .collect()
    };
    let outside = points
        .iter()
        .filter(|point| point.is_out_of_domain())
        .filter_map(|point| limit(point, 0).or(theory(point)));
    let lowest = points
        .iter()
        .flat_map(|point| [theory(point), limit(point, 1)])
        .flatten()
        .map(|(_, y)| y)
        .fold(f64::MAX, f64::min);
    let failed =
        points.iter().filter(|point| point.limits.is_none()).map(|point| (point.values[axis], lowest));
    vec![
        Layer { label: "Expected ± 2σ".into(), mark: Mark::Band(OUTER_BAND), shapes: band(1, 5) },
        Layer { label: "Expected ± 1σ".into(), mark: Mark::Band(INNER_BAND), shapes: band(2, 4) },
        Layer { label: "Expected".into(), mark: Mark::Dashed(BLACK), shapes: line(3) },
        Layer { label: "Observed".into(), mark: Mark::Solid(BLACK), shapes: line(0) },
        Layer { label: "".into(), mark: Mark::Dot(BLACK), shapes: line(0) },
        Layer {
            label: "Signal".into(),
            mark: Mark::Solid(THEORY),
            shapes: vec![points.iter().filter_map(|point| theory(point)).collect()],
        },
        Layer { label: "Out of domain".into(), mark: Mark::Ring, shapes: vec![outside.collect()] },
        Layer { label: "Failed".into(), mark: Mark::Cross, shapes: vec![failed.collect()] },
    ]
}

fn contours(scan: &ScanResult, [x, y]: [usize; 2]) -> Vec<Layer> {
    let segments = |curves: &[usize]| {
        let all = curves.iter().flat_map(|&curve| &scan.contours[CURVES[curve]]);
        all.map(|ends| ends.iter().map(|end| (end[0], end[1])).collect()).collect()
    };
    let points = |keep: &dyn Fn(&PointResult) -> bool| {
        vec![
            scan.points
                .iter()
                .filter(|point| keep(point))
                .map(|point| (point.values[x], point.values[y]))
                .collect(),
        ]
    };
    let excluded = |point: &PointResult| point.limits.as_ref().and_then(|verdict| verdict.limits.excluded);
    vec![
        Layer {
            label: "Not excluded".into(),
            mark: Mark::Dot(RGBColor(190, 190, 190)),
            shapes: points(&|point| excluded(point) == Some(false)),
        },
        Layer {
            label: "Excluded".into(),
            mark: Mark::Dot(BLACK),
            shapes: points(&|point| excluded(point) == Some(true)),
        },
        Layer { label: "Expected ± 1σ".into(), mark: Mark::Dashed(INNER_BAND), shapes: segments(&[2, 4]) },
        Layer { label: "Expected".into(), mark: Mark::Dashed(THEORY), shapes: segments(&[3]) },
        Layer { label: "Observed".into(), mark: Mark::Solid(BLACK), shapes: segments(&[0]) },
        Layer {
            label: "Out of domain".into(),
            mark: Mark::Ring,
            shapes: points(&PointResult::is_out_of_domain),
        },
        Layer { label: "Failed".into(), mark: Mark::Cross, shapes: points(&|point| point.limits.is_none()) },
    ]
}

/// `None` unless the scan spans one or two parameters and some point succeeded.
pub(crate) fn plot(scan: &ScanResult) -> Result<Option<String>> {
    let title = format!("{}: limits at 95% CL", scan.card);
    let axis = |parameter: usize| {
        let label = &scan.labels[parameter];
        if scan.logarithmic[parameter] { Axis::log(label) } else { Axis::linear(label) }
    };
    match scan.axes[..] {
        _ if scan.points.iter().all(|point| point.limits.is_none()) => Ok(None),
        [x] => {
            figure(&title, [axis(x), Axis::log("Cross-section [pb]")], &against_parameter(scan, x)).map(Some)
        }
        [x, y] => figure(&title, [x, y].map(axis), &contours(scan, [x, y])).map(Some),
        _ => Ok(None),
    }
}
