//! Signal, background and data in bins, above their ratio and the signal's uncertainties.

use plotters::style::{BLACK, RGBColor};
use statrs::distribution::{ContinuousCDF, Gamma};

use super::axis::{Axis, number};
use super::canvas::{PALETTE, WARNING};
use super::figure::{Layer, Line, Mark, Panel, characters_under, stacked};
use crate::base::error::Result;
use crate::base::normal;
use crate::base::text::shorten;
use crate::recast::distribution::{Bins, Distribution, EPISTEMIC, MONTE_CARLO, NON_CLOSURE};

const SIGNAL: RGBColor = PALETTE[0];
const BACKGROUND: RGBColor = RGBColor(222, 222, 222);
/// Drawn over the signal's bands, which may hide the fill.
const BACKGROUND_EDGE: RGBColor = RGBColor(110, 110, 110);
const BACKGROUND_ERROR: RGBColor = RGBColor(165, 165, 165);
/// Each is drawn over a narrower part of the bin than the one before, so that none can hide another.
const BANDS: [(&str, &str, RGBColor, f64); 3] = [
    (MONTE_CARLO, "Monte Carlo error", RGBColor(171, 217, 244), 1.0),
    (NON_CLOSURE, "Non-closure", PALETTE[3], 0.55),
    (EPISTEMIC, "Epistemic error", PALETTE[4], 0.25),
];
/// Beyond this ratio of widths the narrowest bin could not be seen, and all are drawn alike.
const MAX_WIDTH_RATIO: f64 = 25.0;
/// Of the largest bin's signal. The relative errors of a smaller one are huge, and would dwarf those that matter.
const NEGLIGIBLE: f64 = 1e-4;
const MAX_DECADES: f64 = 6.0;

/// One bin of a distribution, and where it is drawn.
#[derive(Clone, Copy)]
struct Bin<'a> {
    of: &'a Distribution,
    index: usize,
    sides: [f64; 2],
}

impl Bin<'_> {
    fn signal(&self) -> f64 {
        self.of.signal[self.index]
    }

    fn background(&self) -> Option<f64> {
        Some(self.of.background.as_ref()?.values[self.index])
    }

    fn background_band(&self) -> Option<[f64; 2]> {
        let background = self.of.background.as_ref()?;
        Some(background.errors.as_ref()?[self.index].map(|shift| background.values[self.index] + shift))
    }

    /// The count, and Garwood's 68% interval.
    fn observed(&self) -> Option<[f64; 3]> {
        let count = self.of.observed.as_ref()?[self.index];
        let end = |shape: f64, z: f64| match Gamma::new(shape, 1.0) {
            _ if count > 1e4 => count + z * count.sqrt(),
            Ok(gamma) if shape > 0.1 => gamma.inverse_cdf(normal::above(-z)),
            _ => 0.0,
        };
        Some([count, end(count, -1.0), end(count + 1.0, 1.0)])
    }

    fn x(&self, offset: f64) -> f64 {
        0.5 * (self.sides[0] + self.sides[1] + offset * (self.sides[1] - self.sides[0]))
    }
}

fn boxes(
    bins: &[Bin],
    label: &str,
    colour: RGBColor,
    width: f64,
    ends: impl Fn(&Bin) -> Option<[f64; 2]>,
) -> Layer {
    let corners = |bin: &Bin| {
        ends(bin)
            .map(|[a, b]| vec![(bin.x(-width), a), (bin.x(width), a), (bin.x(width), b), (bin.x(-width), b)])
    };
    Layer { label: label.into(), mark: Mark::Band(colour), shapes: bins.iter().filter_map(corners).collect() }
}

fn steps(bins: &[Bin], label: &str, mark: Mark, height: impl Fn(&Bin) -> Option<f64>) -> Layer {
    let line = |run: &[Bin]| -> Line {
        run.iter().flat_map(|bin| bin.sides.map(|x| (x, height(bin).unwrap_or(0.0)))).collect()
    };
    Layer { label: label.into(), mark, shapes: bins.split(|bin| height(bin).is_none()).map(line).collect() }
}

fn data(bins: &[Bin], label: &str, divisor: impl Fn(&Bin) -> Option<f64>) -> [Layer; 2] {
    let points = || bins.iter().filter_map(|bin| Some((bin.x(0.0), bin.observed()?, divisor(bin)?)));
    let bars = points().map(|(x, [_, low, high], by)| vec![(x, low / by), (x, high / by)]).collect();
    let dots = vec![points().map(|(x, [count, ..], by)| (x, count / by)).collect()];
    [
        Layer { label: String::new(), mark: Mark::Thin(BLACK), shapes: bars },
        Layer { label: label.into(), mark: Mark::Dot(BLACK), shapes: dots },
    ]
}

fn signal_bands(bins: &[Bin], is_relative: bool) -> [Layer; 3] {
    let least = NEGLIGIBLE * bins.iter().map(Bin::signal).fold(0.0, f64::max);
    BANDS.map(|(source, label, colour, width)| {
        boxes(bins, if is_relative { label } else { "" }, colour, width, |bin| {
            let divisor = if is_relative { Some(bin.signal()).filter(|own| *own > least)? } else { 1.0 };
            Some(bin.of.error(source)?[bin.index].map(|shift| (bin.signal() + shift) / divisor))
        })
    })
}

fn heights(layers: &[Layer]) -> impl Iterator<Item = f64> + Clone {
    layers
        .iter()
        .flat_map(|layer| layer.shapes.iter().flatten())
        .map(|point| point.1)
        .filter(|y| y.is_finite())
}

/// It is logarithmic if the contents span more than a factor of 30, and none is negative.
fn yield_axis<'a>(label: &'a str, bins: &[Bin], layers: &[Layer]) -> Axis<'a> {
    let contents = || {
        bins.iter()
            .flat_map(|bin| [Some(bin.signal()), bin.background(), bin.observed().map(|own| own[0])])
            .flatten()
    };
    let (most, least) =
        (heights(layers).fold(0.0, f64::max), contents().filter(|own| *own > 0.0).fold(f64::MAX, f64::min));
    let lowest = contents().fold(0.0, f64::min);
    if most > 30.0 * least && lowest == 0.0 {
        Axis::log(label).over((least / 3.0).max(most / 10f64.powf(MAX_DECADES))..2.0 * most)
    } else {
        Axis::linear(label).over(1.1 * lowest..if most > lowest { 1.1 * most } else { 1.0 })
    }
}

fn plot(title: &str, across: &Axis, bins: &[Bin], quantity: &str) -> Result<String> {
    let outside =
        |bin: &Bin| Some(bin.of.out_of_domain[bin.index]).filter(|part| *part > 0.01 * bin.signal().abs());
    let mut main = vec![
        boxes(bins, "Background", BACKGROUND, 1.0, |bin| Some([0.0, bin.background()?])),
        boxes(bins, "Background error", BACKGROUND_ERROR, 1.0, |bin| bin.background_band()),
    ];
    main.extend(signal_bands(bins, false));
    main.push(steps(bins, "", Mark::Thin(BACKGROUND_EDGE), |bin| bin.background()));
    main.push(steps(bins, "Signal out of domain", Mark::Dashed(WARNING), outside));
    // On a logarithmic axis, a line along the floor would read as a signal.
    let has_signal = bins.iter().any(|bin| bin.signal() != 0.0);
    main.push(steps(bins, "Signal", Mark::Solid(SIGNAL), |bin| has_signal.then(|| bin.signal())));
    main.extend(data(bins, "Data", |_| Some(1.0)));
    let mut panels = vec![Panel { axis: yield_axis(quantity, bins, &main), layers: &main, height: 360 }];

    let background = |bin: &Bin| bin.background().filter(|own| *own > 0.0);
    let mut ratio = vec![
        boxes(bins, "", BACKGROUND_ERROR, 1.0, |bin| {
            background(bin).zip(bin.background_band()).map(|(by, band)| band.map(|end| end / by))
        }),
        steps(bins, "", Mark::Dashed(BLACK), |_| Some(1.0)),
        steps(bins, "Signal + background", Mark::Solid(SIGNAL), |bin| {
            has_signal.then_some(1.0 + bin.signal() / background(bin)?)
        }),
    ];
    ratio.extend(data(bins, "Data", background));
    if bins.iter().any(|bin| background(bin).is_some()) {
        let most = heights(&ratio).fold(1.0, f64::max);
        let axis = if most > 12.0 {
            Axis::log("Over bkg.").over(0.2..2.0 * most)
        } else {
            Axis::linear("Over bkg.").over(0.0..1.1 * most.max(1.9))
        };
        panels.push(Panel { axis, layers: &ratio, height: 140 });
    }

    if !has_signal {
        return stacked(&format!("{title}, no signal"), across, &panels);
    }
    let mut errors = vec![steps(bins, "", Mark::Thin(SIGNAL), |_| Some(1.0))];
    errors.extend(signal_bands(bins, true));
    let reach = (1.2 * heights(&errors).map(|end| (end - 1.0).abs()).fold(0.0, f64::max)).clamp(0.01, 1.1);
    panels.push(Panel {
        axis: Axis::linear("Over signal").over(1.0 - reach..1.0 + reach),
        layers: &errors,
        height: 140,
    });
    stacked(title, across, &panels)
}

/// Where the edges are drawn. An open bin is as wide as its neighbour.
fn positions(edges: &[f64]) -> Vec<f64> {
    let widths =
        Vec::from_iter(edges.windows(2).map(|ends| ends[1] - ends[0]).filter(|width| width.abs() < 1e90));
    let (least, most) =
        (widths.iter().copied().fold(f64::MAX, f64::min), widths.iter().copied().fold(0.0, f64::max));
    let finite = Vec::from_iter(edges.iter().copied().filter(|edge| edge.is_finite()));
    if finite.len() != widths.len() + 1 || widths.is_empty() || most > MAX_WIDTH_RATIO * least {
        return (0..edges.len()).map(|edge| edge as f64).collect();
    }
    let (first, last) = (finite[0] - widths[0], finite[widths.len()] + widths[widths.len() - 1]);
    edges.iter().map(|edge| edge.clamp(first, last)).collect()
}

pub(super) fn binned(title: &str, of: &Distribution) -> Option<Result<String>> {
    let Bins::Edges(edges) = &of.bins else { return None };
    let (places, label) = (positions(edges), of.axis_label());
    let bins = Vec::from_iter(places.windows(2).enumerate().map(|(index, ends)| Bin {
        of,
        index,
        sides: [ends[0], ends[1]],
    }));
    let ticks = places
        .iter()
        .zip(edges)
        .map(|(&place, &edge)| (place, number(edge)))
        .step_by(edges.len().div_ceil(40));
    let across =
        Axis { ticks: Some(ticks.collect()), ..Axis::linear(&label).over(places[0]..places[bins.len()]) };
    Some(plot(title, &across, &bins, &format!("{} / bin", of.quantity())))
}

/// Regions of one bin each, side by side.
pub(super) fn counted(title: &str, regions: &[&Distribution]) -> Result<String> {
    let bins = Vec::from_iter(regions.iter().zip(0..).map(|(&of, place)| Bin {
        of,
        index: 0,
        sides: [place, place + 1].map(f64::from),
    }));
    let ticks = bins.iter().map(|bin| (bin.x(0.0), shorten(&bin.of.name, characters_under(bins.len()) - 1)));
    let across = Axis { ticks: Some(ticks.collect()), ..Axis::linear("Region").over(0.0..bins.len() as f64) };
    plot(title, &across, &bins, regions[0].quantity())
}
