//! A scan's limits as SVG: against the parameter in one dimension, and as contours in two.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::base::error::{Result, error};
use crate::base::text::printable;
use crate::recast::scan::exports::{CURVES, Outcome, ScanResult};

// The bands' colours are those of arXiv:2107.02270, and the rest Okabe and Ito's: both suit colour-blind readers.
const INNER_BAND: RGBColor = RGBColor(133, 209, 251);
const OUTER_BAND: RGBColor = RGBColor(255, 223, 127);
const THEORY: RGBColor = RGBColor(0, 114, 178);
const WARNING: RGBColor = RGBColor(213, 94, 0);
const FONT: (&str, u32) = ("sans-serif", 19);
const SIZE: (u32, u32) = (1020, 620);
const LEGEND_WIDTH: u32 = 220;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;
type Line = Vec<(f64, f64)>;

/// How something is drawn, in the plot and in its legend.
#[derive(Clone, Copy)]
enum Mark {
    Band(RGBColor),
    Solid(RGBColor),
    Dashed(RGBColor),
    Dot(RGBColor),
    Ring,
    Cross,
}

struct Layer {
    label: &'static str,
    mark: Mark,
    shapes: Vec<Line>,
}

/// Everything is drawn in pixels, so that one function serves the plot and the legend.
fn draw(area: &Area, mark: Mark, points: Vec<(i32, i32)>) -> Drawn {
    match mark {
        Mark::Band(colour) => area.draw(&Polygon::new(points, colour.filled())),
        Mark::Solid(colour) => area.draw(&PathElement::new(points, colour.stroke_width(3))),
        Mark::Dashed(colour) => {
            area.draw(&plotters::element::DashedPathElement::new(points, 8, 6, colour.stroke_width(2)))
        }
        Mark::Dot(colour) => {
            points.into_iter().try_for_each(|point| area.draw(&Circle::new(point, 4, colour.filled())))
        }
        Mark::Ring => points
            .into_iter()
            .try_for_each(|point| area.draw(&Circle::new(point, 9, WARNING.stroke_width(3)))),
        Mark::Cross => {
            points.into_iter().try_for_each(|point| area.draw(&Cross::new(point, 6, WARNING.stroke_width(2))))
        }
    }
}

fn legend(area: &Area, layers: &[Layer]) -> Drawn {
    let shown = layers
        .iter()
        .rev()
        .filter(|layer| !layer.label.is_empty() && layer.shapes.iter().any(|shape| !shape.is_empty()));
    for (layer, y) in shown.zip((70..).step_by(32)) {
        let x = (SIZE.0 - LEGEND_WIDTH) as i32;
        let sample = match layer.mark {
            Mark::Band(_) => vec![(x, y - 9), (x + 36, y - 9), (x + 36, y + 9), (x, y + 9)],
            Mark::Solid(_) | Mark::Dashed(_) => vec![(x, y), (x + 36, y)],
            _ => vec![(x + 18, y)],
        };
        draw(area, layer.mark, sample)?;
        area.draw(&Text::new(layer.label, (x + 46, y - 7), FONT))?;
    }
    Ok(())
}

fn padded(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) = values
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)));
    let margin = if high > low { 0.05 * (high - low) } else { 0.5 };
    low - margin..high + margin
}

fn tick(value: &f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(*value);
    if rounded == 0.0 || (1e-3..1e5).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

fn figure(title: &str, labels: [&str; 2], logarithmic: bool, layers: &[Layer]) -> Result<String> {
    // The two kinds of axis have different types, so a function cannot take either.
    macro_rules! paint {
        ($area:expr, $x:expr, $y:expr) => {{
            let mut builder = ChartBuilder::on($area);
            builder.caption(printable(title), ("sans-serif", 24)).margin(18).margin_right(LEGEND_WIDTH + 24);
            let mut chart = builder.x_label_area_size(60).y_label_area_size(90).build_cartesian_2d($x, $y)?;
            let mut mesh = chart.configure_mesh();
            mesh.light_line_style(TRANSPARENT).bold_line_style(BLACK.mix(0.1)).label_style(FONT).x_labels(8);
            mesh.x_label_formatter(&tick)
                .y_label_formatter(&tick)
                .x_desc(printable(labels[0]))
                .y_desc(printable(labels[1]))
                .draw()?;
            for layer in layers {
                let pixels = |shape: &Line| shape.iter().map(|point| chart.backend_coord(point)).collect();
                layer.shapes.iter().try_for_each(|shape| draw($area, layer.mark, pixels(shape)))?;
            }
        }};
    }
    let points = || layers.iter().flat_map(|layer| layer.shapes.iter().flatten());
    let render = |area: Area| -> Drawn {
        area.fill(&WHITE)?;
        let x = padded(points().map(|point| point.0));
        if logarithmic {
            let decades = padded(points().map(|point| point.1.log10()));
            paint!(
                &area,
                x,
                (10f64.powf(decades.start.floor())..10f64.powf(decades.end.ceil()) * 1.001).log_scale()
            );
        } else {
            paint!(&area, x, padded(points().map(|point| point.1)));
        }
        legend(&area, layers)?;
        area.present()
    };
    let mut svg = String::new();
    render(SVGBackend::with_string(&mut svg, SIZE).into_drawing_area())
        .map_err(|cause| error!("cannot draw the limits: {cause}"))?;
    Ok(svg)
}

fn against_parameter(scan: &ScanResult, axis: usize) -> Vec<Layer> {
    let mut points: Vec<&Outcome> = scan.points.iter().collect();
    points.sort_by(|a, b| a.values[axis].total_cmp(&b.values[axis]));
    let theory = |point: &Outcome| Some((point.values[axis], point.limits.as_ref()?.cross_section_pb));
    let limit = |point: &Outcome, curve: usize| {
        theory(point).zip(point.curves()[curve]).map(|((x, pb), mu)| (x, pb * mu))
    };
    // A line breaks at a point without a limit; it is never drawn across one.
    let runs =
        |curve: usize| points.split(move |point| limit(point, curve).is_none()).filter(|run| !run.is_empty());
    let along = |run: &[&Outcome], curve: usize| -> Line {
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
        Layer { label: "Expected ± 2σ", mark: Mark::Band(OUTER_BAND), shapes: band(1, 5) },
        Layer { label: "Expected ± 1σ", mark: Mark::Band(INNER_BAND), shapes: band(2, 4) },
        Layer { label: "Expected", mark: Mark::Dashed(BLACK), shapes: line(3) },
        Layer { label: "Observed", mark: Mark::Solid(BLACK), shapes: line(0) },
        Layer { label: "", mark: Mark::Dot(BLACK), shapes: line(0) },
        Layer {
            label: "Signal",
            mark: Mark::Solid(THEORY),
            shapes: vec![points.iter().filter_map(|point| theory(point)).collect()],
        },
        Layer { label: "Out of domain", mark: Mark::Ring, shapes: vec![outside.collect()] },
        Layer { label: "Failed", mark: Mark::Cross, shapes: vec![failed.collect()] },
    ]
}

fn contours(scan: &ScanResult, [x, y]: [usize; 2]) -> Vec<Layer> {
    let segments = |curves: &[usize]| {
        let all = curves.iter().flat_map(|&curve| &scan.contours[CURVES[curve]]);
        all.map(|ends| ends.iter().map(|end| (end[0], end[1])).collect()).collect()
    };
    let points = |keep: &dyn Fn(&Outcome) -> bool| {
        vec![
            scan.points
                .iter()
                .filter(|point| keep(point))
                .map(|point| (point.values[x], point.values[y]))
                .collect(),
        ]
    };
    let excluded = |point: &Outcome| point.limits.as_ref().map(|verdict| verdict.limits.excluded);
    vec![
        Layer {
            label: "Not excluded",
            mark: Mark::Dot(RGBColor(190, 190, 190)),
            shapes: points(&|point| excluded(point) == Some(false)),
        },
        Layer {
            label: "Excluded",
            mark: Mark::Dot(BLACK),
            shapes: points(&|point| excluded(point) == Some(true)),
        },
        Layer { label: "Expected ± 1σ", mark: Mark::Dashed(INNER_BAND), shapes: segments(&[2, 4]) },
        Layer { label: "Expected", mark: Mark::Dashed(THEORY), shapes: segments(&[3]) },
        Layer { label: "Observed", mark: Mark::Solid(BLACK), shapes: segments(&[0]) },
        Layer { label: "Out of domain", mark: Mark::Ring, shapes: points(&Outcome::is_out_of_domain) },
        Layer { label: "Failed", mark: Mark::Cross, shapes: points(&|point| point.limits.is_none()) },
    ]
}

/// `None` unless the scan spans one or two parameters and some point succeeded.
pub(crate) fn plot(scan: &ScanResult) -> Result<Option<String>> {
    let title = format!("{}: limits at 95% CL", scan.card);
    match scan.axes[..] {
        _ if scan.points.iter().all(|point| point.limits.is_none()) => Ok(None),
        [x] => figure(&title, [&scan.labels[x], "Cross-section [pb]"], true, &against_parameter(scan, x))
            .map(Some),
        [x, y] => {
            figure(&title, [&scan.labels[x], &scan.labels[y]], false, &contours(scan, [x, y])).map(Some)
        }
        _ => Ok(None),
    }
}
