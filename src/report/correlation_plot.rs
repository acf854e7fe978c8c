//! How the ensembles' members move the regions' bins together.

use plotters::prelude::*;

use super::axis::number;
use super::canvas::{self, Anchor, FONT, PALETTE, write};
use crate::base::error::Result;
use crate::recast::result::RunResult;
use crate::run::tally::yields::member_shifts;

/// More could not be labelled.
const MAX_BINS: usize = 40;
const LEFT: i32 = 330;
const TOP: i32 = 62;
const SIDE: i32 = 600;
const LABEL_ROOM: i32 = 300;

/// Each bin that varies, with its members' deviations scaled so that their dot products are correlations.
fn directions(result: &RunResult) -> Vec<(String, Vec<f64>)> {
    let mut all = Vec::new();
    for (name, region) in &result.regions {
        for (bin, nominal) in region.yields.iter().flatten().enumerate() {
            let in_bin =
                |members: &Vec<Vec<f64>>| member_shifts(&Vec::from_iter(members.iter().map(|own| own[bin])));
            let shifts = Vec::from_iter(region.members.values().flat_map(in_bin));
            let spread = shifts.iter().map(|shift| shift * shift).sum::<f64>().sqrt();
            let ends = region
                .edges
                .get(bin..bin + 2)
                .map(|ends| format!(" {}–{}", number(ends[0].0), number(ends[1].0)));
            if spread > 1e-9 * nominal.abs() {
                all.push((
                    format!("{name}{}", ends.unwrap_or_default()),
                    shifts.iter().map(|shift| shift / spread).collect(),
                ));
            }
        }
    }
    all
}

fn colour(correlation: f64) -> RGBColor {
    let RGBColor(red, green, blue) = PALETTE[usize::from(correlation < 0.0)];
    let [red, green, blue] =
        [red, green, blue].map(|full| (255.0 - 0.7 * correlation.abs() * f64::from(255 - full)) as u8);
    RGBColor(red, green, blue)
}

/// `None` unless two bins or more have an epistemic uncertainty.
pub(super) fn plot(result: &RunResult) -> Option<Result<String>> {
    let mut bins = Some(directions(result)).filter(|bins| bins.len() > 1)?;
    let part = if bins.len() > MAX_BINS {
        format!(", first {MAX_BINS} of {} bins", bins.len())
    } else {
        String::new()
    };
    bins.truncate(MAX_BINS);
    let cell = SIDE / bins.len() as i32;
    let (size, side) = ((cell + 2).min(FONT), cell * bins.len() as i32);
    let longest = bins.iter().map(|(label, _)| canvas::text_width(label, size)).max()?.min(LABEL_ROOM);
    Some(canvas::svg(
        &format!("{}: epistemic correlation{part}", result.name),
        TOP + side + longest + 36,
        |area| {
            for ((label, own), row) in bins.iter().zip(0..) {
                let middle = row * cell + cell / 2;
                write(area, label, (LEFT - 10, TOP + middle), Anchor::End, size, LABEL_ROOM)?;
                write(area, label, (LEFT + middle, TOP + side + 10), Anchor::UprightEnd, size, LABEL_ROOM)?;
                for ((_, other), column) in bins.iter().zip(0..) {
                    let correlation: f64 = own.iter().zip(other).map(|(a, b)| a * b).sum();
                    let (x, y) = (LEFT + column * cell, TOP + row * cell);
                    area.draw(&Rectangle::new([(x, y), (x + cell, y + cell)], colour(correlation).filled()))?;
                    if cell >= 48 {
                        let text = format!("{correlation:.2}").replace('-', "−");
                        write(area, &text, (x + cell / 2, y + cell / 2), Anchor::Middle, 18, cell)?;
                    }
                }
            }
            for step in 0..=20 {
                let (value, x, y) = (1.0 - 0.1 * f64::from(step), LEFT + side + 30, TOP + step * 20);
                area.draw(&Rectangle::new([(x, y), (x + 28, y + 20)], colour(value).filled()))?;
                if step % 5 == 0 {
                    write(area, &number(value), (x + 38, y + 10), Anchor::Start, FONT, 100)?;
                }
            }
            area.draw(&Rectangle::new([(LEFT, TOP), (LEFT + side, TOP + side)], BLACK))
        },
    ))
}
