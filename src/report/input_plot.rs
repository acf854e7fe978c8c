//! The inputs that a surrogate was given, each against its range in training.

use indexmap::IndexMap;
use plotters::prelude::*;

use super::canvas::{self, Anchor, PALETTE, WARNING, WIDTH, write};
use crate::base::error::Result;
use crate::base::text::{percent, significant};
use crate::run::tally::bundle_info::{BundleInfo, INPUT_BINS, InputAxis};

const COLUMNS: usize = 4;
const MAX_INPUTS: usize = 64;
const CELL: (i32, i32) = (WIDTH / COLUMNS as i32, 160);
const BAR: i32 = 10;
const BAR_HEIGHT: i32 = 80;
const TOP: i32 = 96;
const DOMAIN: RGBColor = RGBColor(232, 232, 232);

/// `counts` has, by input, the jets below its range, in each of its bins, and above it. `None` if no jet was read.
pub(super) fn plot(bundle: &BundleInfo, counts: &IndexMap<String, Vec<f64>>) -> Option<Result<String>> {
    let total = Some(counts.values().next()?.iter().sum::<f64>()).filter(|total| *total > 0.0)?;
    // An input that is constant, as in training, has nothing to show.
    let varies = |(input, counts): &(&InputAxis, &Vec<f64>)| {
        input.range[0] < input.range[1] || counts[0] + counts[INPUT_BINS + 1] > 0.0
    };
    let mut inputs = Vec::from_iter(bundle.inputs.iter().zip(counts.values()).filter(varies));
    let which = if inputs.len() > MAX_INPUTS { format!("the first {MAX_INPUTS}") } else { "the".into() };
    inputs.truncate(MAX_INPUTS);
    let title = format!("{}: {which} inputs of {total} evaluations", bundle.name);
    Some(canvas::svg(&title, TOP + inputs.len().div_ceil(COLUMNS) as i32 * CELL.1, |area| {
        let key = if bundle.has_domain {
            "Grey: the range in training. Orange: beyond it."
        } else {
            "The range in training is not known."
        };
        write(area, key, (WIDTH / 2, 62), Anchor::Middle, 20, WIDTH)?;
        for (index, (input, counts)) in inputs.iter().enumerate() {
            let (left, top) =
                (38 + (index % COLUMNS) as i32 * CELL.0, TOP + (index / COLUMNS) as i32 * CELL.1);
            let (right, base) = (left + BAR * INPUT_BINS as i32, top + 30 + BAR_HEIGHT);
            write(area, &input.name, ((left + right) / 2, top + 12), Anchor::Middle, 20, CELL.0 - 20)?;
            if input.is_domain {
                area.draw(&Rectangle::new([(left, base - BAR_HEIGHT), (right, base)], DOMAIN.filled()))?;
            }
            let most = counts.iter().copied().fold(1.0, f64::max);
            for (&count, bin) in counts.iter().zip(-1..).filter(|(count, _)| **count > 0.0) {
                let is_outside = input.is_domain && !(0..INPUT_BINS as i32).contains(&bin);
                let (x, height) = (left + bin * BAR, ((count / most * f64::from(BAR_HEIGHT)) as i32).max(2));
                let colour = if is_outside { WARNING } else { PALETTE[0] };
                area.draw(&Rectangle::new([(x, base - height), (x + BAR, base)], colour.filled()))?;
            }
            area.draw(&PathElement::new([(left - BAR, base), (right + BAR, base)], BLACK))?;
            let outside = (counts[0] + counts[INPUT_BINS + 1]) / total;
            let note = if outside > 0.0 && input.is_domain {
                format!("{} out", percent(outside))
            } else {
                String::new()
            };
            let [low, high] = input.range.map(|end| significant(end, 3).replace('-', "−"));
            for (text, x, room) in [(low, left, 74), (note, (left + right) / 2, 120), (high, right, 74)] {
                write(area, &text, (x, base + 14), Anchor::Middle, 16, room)?;
            }
        }
        Ok(())
    }))
}
