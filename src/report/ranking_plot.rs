//! The searches that a signal reaches, each with the signal over its limit.

use plotters::prelude::*;

use super::axis::Axis;
use super::canvas::{self, Anchor, FONT, WARNING, WIDTH, write};
use super::figure::{Mark, draw, label_across};
use super::limit_plot::{INNER_BAND, OUTER_BAND};
use crate::base::error::Result;
use crate::recast::combination::r_value;
use crate::recast::ranking::Ranking;
use crate::stats::inference::Limits;

const LEFT: i32 = 300;
const RIGHT: i32 = WIDTH - 40;
const TOP: i32 = 100;
const ROW: i32 = 34;
/// The axis reaches at most this far below the best search.
const SMALLEST_SHARE: f64 = 1e-4;

/// `None` if the signal reaches no search.
pub(super) fn plot(ranking: &Ranking) -> Result<Option<String>> {
    let combined = ranking.combination.iter().map(|combination| ("combination", &combination.limits));
    let searches = ranking
        .searches
        .iter()
        .filter_map(|search| Some((search.card.as_str(), &search.limits.as_ref()?.limits)));
    let rows: Vec<(&str, &Limits)> =
        combined.chain(searches).filter(|(_, limits)| limits.mu_up_exp[2].is_some()).collect();
    let Some((_, best)) = rows.first() else { return Ok(None) };
    let least = SMALLEST_SHARE * r_value(best.mu_up_exp[2]);
    let values =
        rows.iter().flat_map(|(_, limits)| [limits.mu_up_exp[0], limits.mu_up_exp[3], limits.mu_up_obs]);
    let axis = Axis::log("r = signal / upper limit");
    let across = axis.scale(values.flatten().map(|mu| mu.recip().max(least)).chain([0.9, 1.1]), LEFT..RIGHT);
    let bottom = TOP + ROW * rows.len() as i32;
    let bar = |from: i32, to: i32, y: i32| vec![(from, y - 10), (to, y - 10), (to, y + 10), (from, y + 10)];
    let paint = |area: &canvas::Area| {
        for ((name, limits), y) in rows.iter().zip((TOP + ROW / 2..).step_by(ROW as usize)) {
            let x = limits.mu_up_exp.map(|mu| across.pixel(r_value(mu)));
            write(area, name, (LEFT - 10, y), Anchor::End, FONT, LEFT - 20)?;
            draw(area, Mark::Band(OUTER_BAND), bar(x[4], x[0], y))?;
            draw(area, Mark::Band(INNER_BAND), bar(x[3], x[1], y))?;
            draw(area, Mark::Solid(BLACK), vec![(x[2], y - 10), (x[2], y + 10)])?;
            draw(
                area,
                Mark::Dot(BLACK),
                Vec::from_iter(limits.mu_up_obs.map(|mu| (across.pixel(mu.recip()), y))),
            )?;
        }
        let (one, y) = (across.pixel(1.0), TOP - 28);
        draw(area, Mark::Dashed(WARNING), vec![(one, TOP), (one, bottom)])?;
        for (label, x, mark, shape) in [
            ("Observed", 130, Mark::Dot(BLACK), vec![(115, y)]),
            ("Expected", 300, Mark::Solid(BLACK), vec![(285, y - 10), (285, y + 10)]),
            ("± 1σ", 490, Mark::Band(INNER_BAND), bar(444, 480, y)),
            ("± 2σ", 640, Mark::Band(OUTER_BAND), bar(594, 630, y)),
            ("Excluded beyond", 800, Mark::Dashed(WARNING), vec![(754, y), (790, y)]),
        ] {
            draw(area, mark, shape)?;
            write(area, label, (x, y), Anchor::Start, FONT, WIDTH - x)?;
        }
        let major = across.ticks().into_iter().map(|(value, _)| (across.pixel(value), 9));
        for (x, length) in major.chain(across.minor_ticks().into_iter().map(|x| (x, 5))) {
            area.draw(&PathElement::new([(x, bottom), (x, bottom - length)], BLACK))?;
        }
        area.draw(&Rectangle::new([(LEFT, TOP), (RIGHT, bottom)], BLACK))?;
        label_across(area, &across, bottom)
    };
    canvas::svg("Searches by expected sensitivity, at 95% CL", bottom + 84, paint).map(Some)
}
