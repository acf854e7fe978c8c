//! Layers of lines, bands and points in panels that share an axis, with a legend beside them.

use plotters::prelude::*;

use super::axis::{Axis, Scale};
use super::canvas::{self, Anchor, Area, Drawn, FONT, WARNING, WIDTH, text_width, write};
use crate::base::error::Result;

const LEFT: i32 = 125;
const RIGHT: i32 = WIDTH - 305;
const TOP: i32 = 62;
const BOTTOM_MARGIN: i32 = 84;
const PANEL_GAP: i32 = 26;

pub(super) type Line = Vec<(f64, f64)>;

/// How something is drawn, in the plot and in its legend.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    Band(RGBColor),
    Solid(RGBColor),
    Thin(RGBColor),
    Dashed(RGBColor),
    Dotted(RGBColor),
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

pub(super) struct Panel<'a> {
    pub axis: Axis<'a>,
    pub layers: &'a [Layer],
    pub height: i32,
}

pub(super) fn draw(area: &Area, mark: Mark, points: Vec<(i32, i32)>) -> Drawn {
    let each = |draw: &dyn Fn((i32, i32)) -> Drawn| points.iter().copied().try_for_each(draw);
    match mark {
        Mark::Band(colour) => area.draw(&Polygon::new(points, colour.filled())),
        Mark::Solid(colour) => area.draw(&PathElement::new(points, colour.stroke_width(3))),
        Mark::Thin(colour) => area.draw(&PathElement::new(points, colour.stroke_width(2))),
        Mark::Dashed(colour) => {
            area.draw(&plotters::element::DashedPathElement::new(points, 8, 6, colour.stroke_width(2)))
        }
        Mark::Dotted(colour) => {
            area.draw(&plotters::element::DashedPathElement::new(points, 3, 4, colour.stroke_width(2)))
        }
        Mark::Dot(colour) => each(&|point| area.draw(&Circle::new(point, 5, colour.filled()))),
        Mark::Ring => each(&|point| area.draw(&Circle::new(point, 10, WARNING.stroke_width(3)))),
        Mark::Cross => each(&|point| area.draw(&Cross::new(point, 6, WARNING.stroke_width(2)))),
    }
}

fn legend(area: &Area, layers: &[Layer], up: &Scale) -> Drawn {
    let is_listed =
        |layer: &&Layer| !layer.label.is_empty() && layer.shapes.iter().any(|shape| !shape.is_empty());
    let listed = Vec::from_iter(layers.iter().rev().filter(is_listed));
    // Many entries move closer together, down to what can be read.
    let step = ((up.pixels.start - up.pixels.end - 14) / listed.len().max(1) as i32).clamp(16, 32);
    for (layer, y) in listed.into_iter().zip((up.pixels.end + 14..up.pixels.start).step_by(step as usize)) {
        let x = RIGHT + 24;
        let sample = match layer.mark {
            Mark::Band(_) => vec![(x, y - 9), (x + 36, y - 9), (x + 36, y + 9), (x, y + 9)],
            Mark::Solid(_) | Mark::Thin(_) | Mark::Dashed(_) | Mark::Dotted(_) => vec![(x, y), (x + 36, y)],
            _ => vec![(x + 18, y)],
        };
        draw(area, layer.mark, sample)?;
        write(area, &layer.label, (x + 46, y), Anchor::Start, FONT.min(step), WIDTH - x - 48)?;
    }
    Ok(())
}

/// Bands and lines stop at the edge of a range that is given. Otherwise what an axis cannot show is left out.
fn paint(area: &Area, layers: &[Layer], across: &Scale, up: &Scale) -> Drawn {
    for layer in layers {
        let is_clipped =
            up.axis.range.is_some() && !matches!(layer.mark, Mark::Dot(_) | Mark::Ring | Mark::Cross);
        let is_shown = |&&(x, y): &&(f64, f64)| across.holds(x) && (is_clipped || up.holds(y));
        for shape in &layer.shapes {
            let mut pixels =
                Vec::from_iter(shape.iter().filter(is_shown).map(|&(x, y)| (across.pixel(x), up.pixel(y))));
            pixels.dedup();
            draw(area, layer.mark, pixels)?;
        }
    }
    Ok(())
}

fn frame(area: &Area, across: &Scale, up: &Scale) -> Drawn {
    let (bottom, top) = (up.pixels.start, up.pixels.end);
    for (value, label) in up.ticks() {
        let y = up.pixel(value);
        area.draw(&PathElement::new([(LEFT, y), (LEFT + 9, y)], BLACK))?;
        area.draw(&PathElement::new([(RIGHT - 9, y), (RIGHT, y)], BLACK))?;
        write(area, &label, (LEFT - 8, y), Anchor::End, FONT, LEFT - 35)?;
    }
    for x in across.ticks().iter().map(|(value, _)| across.pixel(*value)) {
        area.draw(&PathElement::new([(x, bottom), (x, bottom - 9)], BLACK))?;
        area.draw(&PathElement::new([(x, top), (x, top + 9)], BLACK))?;
    }
    for y in up.minor_ticks() {
        area.draw(&PathElement::new([(LEFT, y), (LEFT + 5, y)], BLACK))?;
        area.draw(&PathElement::new([(RIGHT - 5, y), (RIGHT, y)], BLACK))?;
    }
    for x in across.minor_ticks() {
        area.draw(&PathElement::new([(x, bottom), (x, bottom - 5)], BLACK))?;
        area.draw(&PathElement::new([(x, top), (x, top + 5)], BLACK))?;
    }
    write(
        area,
        up.axis.label,
        (22, (top + bottom) / 2),
        Anchor::UprightMiddle,
        FONT,
        bottom - top + PANEL_GAP,
    )?;
    area.draw(&Rectangle::new([(LEFT, top), (RIGHT, bottom)], BLACK))
}

/// A tick's label that would touch the one before is left out.
pub(super) fn label_across(area: &Area, across: &Scale, bottom: i32) -> Drawn {
    let mut free_from = 0;
    for (value, label) in across.ticks() {
        let (x, half) = (across.pixel(value), text_width(&label, FONT) / 2);
        if x - half >= free_from {
            write(area, &label, (x, bottom + 20), Anchor::Middle, FONT, WIDTH)?;
            free_from = x + half + 8;
        }
    }
    let middle = (across.pixels.start + across.pixels.end) / 2;
    write(
        area,
        across.axis.label,
        (middle, bottom + 56),
        Anchor::Middle,
        FONT,
        2 * middle.min(WIDTH - middle),
    )
}

/// The characters that fit under each of `count` equal bins.
pub(super) fn characters_under(count: usize) -> usize {
    ((RIGHT - LEFT) as usize / count).saturating_sub(10) / (FONT as usize / 2)
}

fn points<'a>(layers: impl IntoIterator<Item = &'a Layer>) -> impl Iterator<Item = &'a (f64, f64)> {
    layers.into_iter().flat_map(|layer| layer.shapes.iter().flatten())
}

pub(super) fn stacked(title: &str, x: &Axis, panels: &[Panel]) -> Result<String> {
    let across =
        x.scale(points(panels.iter().flat_map(|panel| panel.layers)).map(|point| point.0), LEFT..RIGHT);
    let bottom = TOP - PANEL_GAP + panels.iter().map(|panel| panel.height + PANEL_GAP).sum::<i32>();
    canvas::svg(title, bottom + BOTTOM_MARGIN, |area| {
        let mut top = TOP;
        for Panel { axis, layers, height } in panels {
            let up = axis.scale(points(*layers).map(|point| point.1), top + height..top);
            paint(area, layers, &across, &up)?;
            frame(area, &across, &up)?;
            legend(area, layers, &up)?;
            top += height + PANEL_GAP;
        }
        label_across(area, &across, bottom)
    })
}

pub(super) fn figure(title: &str, [x, y]: [Axis; 2], layers: &[Layer]) -> Result<String> {
    stacked(title, &x, &[Panel { axis: y, layers, height: 490 }])
}
