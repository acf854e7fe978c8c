//! Layers of lines, bands and points on two axes, with a legend beside them, as SVG.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::base::error::{Result, error};
use crate::base::text::{printable, shorten};

/// Okabe and Ito's, which suit colour-blind readers.
pub(super) const PALETTE: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    BLACK,
];
const WARNING: RGBColor = PALETTE[1];
const FONT: (&str, u32) = ("sans-serif", 19);
const SIZE: (u32, u32) = (1070, 620);
const LEGEND_WIDTH: u32 = 270;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;
pub(super) type Line = Vec<(f64, f64)>;

/// How something is drawn, in the plot and in its legend.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    Band(RGBColor),
    Solid(RGBColor),
    Dashed(RGBColor),
    Dot(RGBColor),
    Ring,
    Cross,
}

pub(super) struct Layer {
    /// Empty for a layer that stays out of the legend, which lists the last layer first.
    pub label: String,
    pub mark: Mark,
    pub shapes: Vec<Line>,
}

#[derive(Clone, Copy)]
pub(super) struct Axis<'a> {
    label: &'a str,
    is_log: bool,
}

impl<'a> Axis<'a> {
    pub fn linear(label: &'a str) -> Self {
        Self { label, is_log: false }
    }

    pub fn log(label: &'a str) -> Self {
        Self { label, is_log: true }
    }

    fn can_show(self, value: f64) -> bool {
        value.abs() < 1e100 && (value > 1e-100 || !self.is_log)
    }

    fn range(self, values: impl Iterator<Item = f64>) -> Range<f64> {
        if !self.is_log {
            return padded(values);
        }
        let decades = bounds(values.map(f64::log10));
        10f64.powf(decades.start.floor())..10f64.powf(decades.end.ceil()) * 1.001
    }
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
    for (layer, y) in shown.zip((70..SIZE.1 as i32).step_by(32)) {
        let x = (SIZE.0 - LEGEND_WIDTH) as i32;
        let sample = match layer.mark {
            Mark::Band(_) => vec![(x, y - 9), (x + 36, y - 9), (x + 36, y + 9), (x, y + 9)],
            Mark::Solid(_) | Mark::Dashed(_) => vec![(x, y), (x + 36, y)],
            _ => vec![(x + 18, y)],
        };
        draw(area, layer.mark, sample)?;
        area.draw(&Text::new(printable(&shorten(&layer.label, 22)), (x + 46, y - 7), FONT))?;
    }
    Ok(())
}

/// Never empty.
fn bounds(values: impl Iterator<Item = f64>) -> Range<f64> {
    match values
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
    {
        (low, high) if low < high => low..high,
        (only, _) if only.is_finite() => only - 0.5..only + 0.5,
        _ => 0.0..1.0,
    }
}

fn padded(values: impl Iterator<Item = f64>) -> Range<f64> {
    let Range { start, end } = bounds(values);
    start - 0.05 * (end - start)..end + 0.05 * (end - start)
}

/// `resolution` is the size below which a value is only the rounding of a zero.
fn tick(value: f64, resolution: f64) -> String {
    let value = if value.abs() < resolution { 0.0 } else { value };
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-3..1e5).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// Points that an axis cannot show are left out.
pub(super) fn figure(title: &str, [x, y]: [Axis; 2], layers: &[Layer]) -> Result<String> {
    let is_shown = |point: &&(f64, f64)| x.can_show(point.0) && y.can_show(point.1);
    let points = || layers.iter().flat_map(|layer| layer.shapes.iter().flatten()).filter(is_shown);
    let (across, up) = (x.range(points().map(|point| point.0)), y.range(points().map(|point| point.1)));
    let [x_tick, y_tick] = [(x, &across), (y, &up)].map(|(axis, range)| {
        let resolution = if axis.is_log { 0.0 } else { 1e-9 * (range.end - range.start) };
        move |value: &f64| tick(*value, resolution)
    });
    // The two kinds of axis have different types, so a function cannot take either.
    macro_rules! paint {
        ($area:expr, $x:expr, $y:expr) => {{
            let mut builder = ChartBuilder::on($area);
            builder.caption(printable(title), ("sans-serif", 24)).margin(18).margin_right(LEGEND_WIDTH + 24);
            let mut chart =
                builder.x_label_area_size(60).y_label_area_size(100).build_cartesian_2d($x, $y)?;
            let mut mesh = chart.configure_mesh();
            mesh.light_line_style(TRANSPARENT).bold_line_style(BLACK.mix(0.1)).label_style(FONT).x_labels(8);
            mesh.x_label_formatter(&x_tick).y_label_formatter(&y_tick);
            mesh.x_desc(printable(x.label)).y_desc(printable(y.label)).draw()?;
            for layer in layers {
                let pixels = |shape: &Line| {
                    shape.iter().filter(is_shown).map(|point| chart.backend_coord(point)).collect()
                };
                layer.shapes.iter().try_for_each(|shape| draw($area, layer.mark, pixels(shape)))?;
            }
        }};
    }
    let render = |area: Area| -> Drawn {
        area.fill(&WHITE)?;
        match (x.is_log, y.is_log) {
            (false, false) => paint!(&area, across, up),
            (false, true) => paint!(&area, across, up.log_scale()),
            (true, false) => paint!(&area, across.log_scale(), up),
            (true, true) => paint!(&area, across.log_scale(), up.log_scale()),
        }
        legend(&area, layers)?;
        area.present()
    };
    let mut svg = String::new();
    render(SVGBackend::with_string(&mut svg, SIZE).into_drawing_area())
        .map_err(|cause| error!("cannot draw `{title}`: {cause}"))?;
    Ok(svg)
}
