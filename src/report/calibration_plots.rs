//! The plots of a model card. All but the coverage are for its first table.

use plotters::style::{BLACK, RGBColor};

use super::axis::Axis;
use super::canvas::PALETTE;
use super::figure::{Layer, Line, Mark, figure};
use super::input_plot;
use crate::base::error::Result;
use crate::calibration::binned::Binned;
use crate::calibration::counts::Count;
use crate::calibration::model_card::{ModelCard, Tested};
use crate::calibration::offsets::Offset;
use crate::calibration::per_jet::{Accuracy, Roc};
use crate::run::tally::bundle_info::BundleInfo;
use crate::surrogate::bundle::store::Files;

/// A model card of many outputs would otherwise pass a bundle's limit on files.
const MAX_OUTPUTS: usize = 16;

fn colour(index: usize) -> RGBColor {
    PALETTE[index % PALETTE.len()]
}

fn zipped(x: &[f64], y: &[f64]) -> Line {
    x.iter().copied().zip(y.iter().copied()).collect()
}

/// Listed in the legend in this order; dashed once the colours run out.
fn curves(named: impl Iterator<Item = (String, Line)>) -> Vec<Layer> {
    let mark =
        |index| if index < PALETTE.len() { Mark::Solid(colour(index)) } else { Mark::Dashed(colour(index)) };
    let layers = named.enumerate().map(|(index, (label, line))| Layer {
        label,
        mark: mark(index),
        shapes: vec![line],
    });
    Vec::from_iter(layers).into_iter().rev().collect()
}

fn guide(line: Line) -> Layer {
    Layer { label: String::new(), mark: Mark::Dashed(BLACK), shapes: vec![line] }
}

fn coverage(card: &ModelCard, output: &str) -> Result<String> {
    let mut layers = curves(card.tables.iter().filter_map(|table| {
        let own = table.outputs[output].coverage.as_ref()?;
        Some((
            title(table),
            own.levels.iter().zip(&own.covered).map(|(level, share)| (*level, share - level)).collect(),
        ))
    }));
    layers.insert(0, guide(vec![(0.0, 0.0), (1.0, 0.0)]));
    figure(
        &format!("Per-jet coverage of {output}"),
        ["Nominal level", "Covered − nominal"].map(Axis::linear),
        &layers,
    )
}

/// Each cell's real efficiency against its predicted one, with the whole error as a bar.
fn efficiencies(card: &ModelCard, output: &str) -> Result<String> {
    let mut layers = Vec::new();
    for (index, class) in card.slices.classes.keys().enumerate().rev() {
        let is_shown = |count: &&Count| {
            count.output == output && count.class == *class && count.pt_bin.is_some() && count.is_populated
        };
        let point = |count: &Count, errors: f64| {
            (
                count.predicted / count.jets,
                (count.observed + errors * count.error(count.non_closure)) / count.predicted,
            )
        };
        let cells = || card.tables[0].counts.0.iter().filter(is_shown);
        let bars = cells().map(|count| vec![point(count, -1.0), point(count, 1.0)]).collect();
        layers.push(Layer { label: String::new(), mark: Mark::Solid(colour(index)), shapes: bars });
        layers.push(Layer {
            label: class.clone(),
            mark: Mark::Dot(colour(index)),
            shapes: vec![cells().map(|count| point(count, 0.0)).collect()],
        });
    }
    let least = layers
        .iter()
        .flat_map(|layer| layer.shapes.iter().flatten())
        .fold(0.1, |least, point| point.0.min(least));
    layers.insert(0, guide(vec![(least, 1.0), (1.0, 1.0)]));
    let axes = [Axis::log("Predicted efficiency"), Axis::linear("Real / predicted")];
    figure(&format!("{output}: each working point, class and pT bin"), axes, &layers)
}

fn roc(roc: &Roc, signal: &str, output: &str) -> Result<Option<String>> {
    let Some(passed) = roc.efficiencies.get(signal) else { return Ok(None) };
    let mut layers = Vec::new();
    for (index, (class, own)) in
        roc.efficiencies.iter().enumerate().rev().filter(|(_, (class, _))| *class != signal)
    {
        let (real, predicted) = (zipped(&passed.real, &own.real), zipped(&passed.predicted, &own.predicted));
        layers.push(Layer {
            label: format!("{class}, predicted"),
            mark: Mark::Solid(colour(index)),
            shapes: vec![predicted],
        });
        layers.push(Layer {
            label: format!("{class}, real"),
            mark: Mark::Dot(colour(index)),
            shapes: vec![real],
        });
    }
    let across = format!("Efficiency for {signal}");
    figure(&format!("ROC curves of {output}"), [Axis::linear(&across), Axis::log("Mistag rate")], &layers)
        .map(Some)
}

fn accuracy(accuracy: &Accuracy, output: &str) -> Result<String> {
    let (real, predicted) = (&accuracy.histogram.real, &accuracy.histogram.predicted);
    let at = |bins: f64| bins / real.len() as f64;
    let steps = predicted
        .iter()
        .enumerate()
        .flat_map(|(bin, &share)| [0.0, 1.0].map(|side| (at(bin as f64 + side), share)));
    let dots = real.iter().enumerate().map(|(bin, &share)| (at(bin as f64 + 0.5), share));
    let layers = [
        Layer { label: "Surrogate".into(), mark: Mark::Solid(colour(0)), shapes: vec![steps.collect()] },
        Layer { label: "Tagger".into(), mark: Mark::Dot(BLACK), shapes: vec![dots.collect()] },
    ];
    let axes = [Axis::linear("Probability of the right side of 0.5"), Axis::log("Share of jets")];
    figure(&format!("Accuracy of {output}"), axes, &layers)
}

fn offsets(card: &ModelCard, heading: &str, up: Axis, of: impl Fn(&Offset) -> Option<f64>) -> Result<String> {
    let line = |steps: &[Offset]| {
        steps.iter().filter_map(|step| Some((step.standard_deviations, of(step)?))).collect()
    };
    let layers = curves(card.offsets.iter().map(|(name, steps)| (name.clone(), line(steps))));
    figure(heading, [Axis::linear("Offset, in standard deviations of the attribute"), up], &layers)
}

fn bin_coverage(binned: &[Binned]) -> Result<String> {
    let label = |own: &Binned| match &own.axes[..] {
        [axis] => format!("{} in {axis}", own.bins),
        _ => format!("{} bins", own.bins),
    };
    let mut layers = curves(
        binned.iter().filter(|own| own.bins >= 16).map(|own| (label(own), zipped(&own.levels, &own.covered))),
    );
    layers.insert(0, guide(vec![(0.0, 0.0), (1.0, 1.0)]));
    figure(
        "Per-bin coverage by the members",
        ["Nominal level", "Share of bins covered"].map(Axis::linear),
        &layers,
    )
}

fn amplification(binned: &[Binned]) -> Result<String> {
    let joint = || binned.iter().filter(|own| own.axes.len() == binned[0].axes.len());
    let line = |of: fn(&Binned) -> Option<f64>| {
        joint().filter_map(|own| Some((own.bins as f64, of(own)?))).collect::<Line>()
    };
    let named = [
        ("From the spread", line(|own| own.equivalent_events)),
        ("Direct", line(|own| own.direct.equivalent_events)),
    ];
    let mut layers = curves(named.into_iter().map(|(label, line)| (label.to_owned(), line)));
    let dots = layers.iter().flat_map(|layer| layer.shapes.clone()).collect();
    layers.push(Layer { label: String::new(), mark: Mark::Dot(BLACK), shapes: dots });
    figure("What the surrogate is worth", ["Bins", "Equivalent true jets"].map(Axis::log), &layers)
}

pub(super) fn plots(card: &ModelCard) -> Result<Files> {
    let (first, mut plots) = (&card.tables[0], Vec::new());
    let manifest = &card.subject.manifest;
    let mut described = BundleInfo::of(&card.subject);
    for (axis, input) in
        described.inputs.iter_mut().zip(manifest.inputs.iter()).filter(|(_, input)| !input.unit.is_empty())
    {
        axis.name = format!("{} [{}]", input.name, input.unit);
    }
    plots.extend(
        input_plot::plot(&described, &card.inputs).transpose()?.map(|svg| ("inputs".to_owned(), svg)),
    );
    for output in manifest.outputs.iter().take(MAX_OUTPUTS).map(|output| output.name.as_str()) {
        let mut add = |kind: &str, svg: String| plots.push((format!("{output}_{kind}"), svg));
        let own = first.outputs.get(output);
        if own.is_some_and(|own| own.coverage.is_some()) {
            add("coverage", coverage(card, output)?);
        }
        add("efficiencies", efficiencies(card, output)?);
        let Some(own) = own else { continue };
        if let Some((measured, curves)) = own.accuracy.as_ref().zip(own.roc.as_ref()) {
            roc(curves, &measured.signal, output)?.into_iter().for_each(|svg| add("roc", svg));
            add("accuracy", accuracy(measured, output)?);
            let (heading, up) =
                (format!("Accuracy of {output} under offsets"), Axis::linear("Predicted accuracy"));
            add("offset_accuracy", offsets(card, &heading, up, |step| step.accuracy.get(output).copied())?);
        }
        let (heading, up) =
            (format!("Spread of {output} under offsets"), Axis::log("Largest − smallest member, in scales"));
        add("offset_spread", offsets(card, &heading, up, |step| step.spread.get(output).copied())?);
    }
    let flagged = offsets(card, "The guard under offsets", Axis::linear("Share out of domain"), |step| {
        Some(step.flagged)
    })?;
    plots.push(("guard".into(), flagged));
    if card.members > 1 && !first.binned.is_empty() {
        plots.extend([
            ("bins".into(), bin_coverage(&first.binned)?),
            ("amplification".into(), amplification(&first.binned)?),
        ]);
    }
    Ok(plots.into_iter().map(|(name, svg)| (format!("plot_{name}.svg"), svg.into_bytes())).collect())
}

pub(super) fn title(table: &Tested) -> String {
    if table.held_out { "held-out rows".into() } else { table.name.trim_end_matches(".parquet").into() }
}
