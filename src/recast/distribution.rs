//! A result's cut flows, regions and histograms in one shape, from which plots and exports are made.

use std::collections::HashSet;

use super::prediction::Prediction;
use crate::base::text::file_stem;
use crate::base::units::Fraction;
use crate::card::layout::{Selection, SelectionKind};
use crate::card::types::Card;
use crate::run::tally::yields::Estimate;

pub(crate) const MONTE_CARLO: &str = "mc_stat";
pub(crate) const EPISTEMIC: &str = "epistemic";
pub(crate) const NON_CLOSURE: &str = "non_closure";

#[derive(Clone, Debug)]
pub(crate) enum Bins {
    Edges(Vec<f64>),
    /// The steps of a cut flow, or the name of a region of one bin.
    Named(Vec<String>),
}

#[derive(Debug)]
pub(crate) struct Background {
    pub values: Vec<f64>,
    /// Up and down, where they are known.
    pub errors: Option<Vec<[f64; 2]>>,
}

#[derive(Debug)]
pub(crate) struct Distribution {
    pub kind: SelectionKind,
    pub name: String,
    /// Unique in its result, and fit for a file's name.
    pub stem: String,
    pub variable: String,
    pub unit: Option<String>,
    pub bins: Bins,
    /// Without a cross-section or luminosity, the signal's numbers are efficiencies.
    pub has_yields: bool,
    pub signal: Vec<f64>,
    /// By source and then bin, the signed shifts up and down. The first is the Monte Carlo error.
    pub errors: Vec<(String, Vec<[f64; 2]>)>,
    pub out_of_domain: Vec<f64>,
    pub background: Option<Background>,
    pub observed: Option<Vec<f64>>,
}

/// In quadrature: what the card states for a region, and the simulated samples' normalisation and Monte Carlo errors.
fn background_errors(prediction: &Prediction, selection: &Selection) -> Option<Vec<[f64; 2]>> {
    let (card, name) = (&prediction.tallied.card, &selection.name);
    let region = card.regions.get(name).filter(|_| selection.kind == SelectionKind::Region);
    let covariance = card.likelihood.covariance.as_ref().filter(|_| region.is_some());
    let correlated = covariance.and_then(|own| own.matrix.as_ref().zip(own.first_row(name, &card.regions)));
    let normalisation =
        |share: Option<Fraction>, events: f64| share.map_or(0.0, |share| share.0 * events).powi(2);
    let variance = |bin: usize, is_up: bool| {
        let given = region.iter().flat_map(|region| region.background.values()).map(|sample| {
            let one_sided = if is_up { &sample.error_up } else { &sample.error_down };
            let error = sample.error.as_ref().or(one_sided.as_ref()).map_or(0.0, |errors| errors[bin]);
            let shifts: f64 = sample.shifts.values().map(|shifts| shifts[bin].powi(2)).sum();
            error.powi(2) + shifts + normalisation(sample.normalisation_error, sample.yields[bin])
        });
        let simulated = card.likelihood.simulated.values().zip(prediction.backgrounds()).map(
            |(sample, (produced, shares))| {
                let events = shares[selection.bins.start + bin].all.scaled(produced);
                events.variance + normalisation(sample.normalisation_error, events.value)
            },
        );
        let shared =
            correlated.and_then(|(matrix, first)| matrix.get(first + bin)?.get(first + bin).copied());
        given.chain(simulated).chain(shared).sum::<f64>()
    };
    let errors = Vec::from_iter(
        (0..selection.bins.len()).map(|bin| [variance(bin, true).sqrt(), -variance(bin, false).sqrt()]),
    );
    errors.iter().flatten().any(|error| *error != 0.0).then_some(errors)
}

/// The background before any fit, and the observed counts, where a published workspace has them.
fn published(card: &Card, region: &Selection) -> Option<(Background, Vec<f64>)> {
    let fits = card.likelihood.fits(card);
    let fit = fits.iter().find(|fit| fit.regions.contains(&&region.name))?;
    let (workspace, mappings) = fit.published?.resolve(&card.regions).ok()?;
    let (mut values, mut counts) = (Vec::new(), Vec::new());
    for mapping in mappings.iter().filter(|mapping| *mapping.region == region.name) {
        let channel = workspace.channels.iter().find(|channel| channel.name == mapping.channel)?;
        let observed = workspace.observed(&channel.name).ok()?;
        for &bin in &mapping.bins {
            values.push(channel.samples.iter().filter_map(|sample| sample.data.get(bin)).sum());
            counts.push(*observed.get(bin)?);
        }
    }
    Some((Background { values, errors: None }, counts))
}

impl Background {
    /// As a list of sources, like the signal's.
    pub fn sources(&self) -> Vec<(&str, &[[f64; 2]])> {
        self.errors.iter().map(|shifts| ("total", &shifts[..])).collect()
    }
}

impl Distribution {
    fn of_signal(
        prediction: &Prediction,
        kind: SelectionKind,
        name: &str,
        bins: Bins,
        slots: &[usize],
    ) -> Self {
        let (scale, tallied) = (prediction.produced().unwrap_or(1.0), prediction.tallied);
        let shares = || slots.iter().map(|&slot| &prediction.signal.shares[slot]);
        // `sizes` are how far the signal goes up, and how far down.
        let source = |name: String, sizes: &dyn Fn(&Estimate) -> [f64; 2]| {
            (
                name,
                Vec::from_iter(
                    shares().map(|own| sizes(&own.all)).map(|[up, down]| [scale * up, -scale * down]),
                ),
            )
        };
        // A standard deviation stays positive when the cross-section is negative.
        let symmetric = |error: f64| [error.copysign(scale); 2];
        let mut errors = vec![
            source(MONTE_CARLO.into(), &|estimate| symmetric(estimate.variance.sqrt())),
            source(EPISTEMIC.into(), &|estimate| symmetric(tallied.epistemic(estimate))),
            source(NON_CLOSURE.into(), &|estimate| symmetric(tallied.non_closure(estimate))),
        ];
        errors.retain(|(name, shifts)| name == MONTE_CARLO || shifts.iter().any(|[up, _]| *up != 0.0));
        for (index, variation) in tallied.settings.read.variations.iter().enumerate() {
            errors.push(source(format!("variation_{}", variation.name), &|own| own.variations[index]));
        }
        for (index, name) in tallied.tally.nuisance_names().iter().enumerate() {
            errors.push(source(format!("nuisance_{name}"), &|own| {
                tallied.tally.nuisance_shifts(&own.members)[index]
            }));
        }
        let of_slot =
            |&slot: &usize| prediction.systematic_shifts(slot, &prediction.signal.shares[slot].all, true);
        let systematics = Vec::from_iter(slots.iter().map(of_slot));
        for (index, name) in tallied.card.systematics.keys().enumerate() {
            let signed =
                systematics.iter().map(|shifts| [scale * shifts[index][0], -scale * shifts[index][1]]);
            errors.push((format!("systematic_{name}"), signed.collect()));
        }
        Self {
            kind,
            name: name.to_owned(),
            stem: String::new(),
            variable: if kind == SelectionKind::Cutflow { "Cut" } else { "Region" }.into(),
            unit: None,
            bins,
            has_yields: prediction.produced().is_some(),
            signal: shares().map(|own| scale * own.all.value).collect(),
            errors,
            out_of_domain: shares().map(|own| scale * (own.all.value - own.in_domain.value)).collect(),
            background: None,
            observed: None,
        }
    }

    fn of_cuts(prediction: &Prediction, selection: &Selection) -> Self {
        let (cuts, slots): (_, Vec<_>) =
            selection.labelled_rows().map(|(cut, slot)| (cut.to_owned(), slot)).unzip();
        Self::of_signal(prediction, SelectionKind::Cutflow, &selection.name, Bins::Named(cuts), &slots)
    }

    fn of_bins(prediction: &Prediction, selection: &Selection) -> Self {
        let (card, binned, name) = (&prediction.tallied.card, prediction.binned(selection), &selection.name);
        let bins = if selection.of.is_some() {
            Bins::Edges(selection.edges.clone())
        } else {
            Bins::Named(vec![name.to_string()])
        };
        let mut own =
            Self::of_signal(prediction, selection.kind, name, bins, &Vec::from_iter(selection.bins.clone()));
        if let Some(of) = &selection.of {
            own.variable = selection.label.clone().unwrap_or_else(|| of.to_string());
            own.unit = prediction.tallied.tally.units.get(of.as_str()).cloned();
        }
        if own.has_yields {
            let sum = |bin: usize| binned.backgrounds.values().map(|sample| sample[bin]).sum();
            let errors = background_errors(prediction, selection);
            let given = Background { values: (0..own.signal.len()).map(sum).collect(), errors };
            (own.background, own.observed) =
                match published(card, selection).filter(|_| selection.kind == SelectionKind::Region) {
                    Some((background, observed)) => (Some(background), Some(observed)),
                    None => (Some(given).filter(|_| !binned.backgrounds.is_empty()), binned.observed),
                };
        }
        own
    }

    /// Every cut flow, the cuts of every region, and the bins of every region and histogram.
    pub fn all(prediction: &Prediction) -> Vec<Self> {
        let selections = &prediction.layout.selections;
        let cuts = selections
            .iter()
            .filter(|own| own.kind != SelectionKind::Histogram)
            .map(|own| Self::of_cuts(prediction, own));
        let bins = selections
            .iter()
            .filter(|own| own.kind != SelectionKind::Cutflow)
            .map(|own| Self::of_bins(prediction, own));
        let (mut all, mut taken) = (Vec::from_iter(cuts.chain(bins)), HashSet::new());
        for (index, own) in all.iter_mut().enumerate() {
            // A file system may not tell capitals apart, and only a made-up stem has a dot.
            own.stem = format!("{}_{}", own.kind.name(), file_stem(&own.name));
            if !taken.insert(own.stem.to_lowercase()) {
                own.stem += &format!(".{index}");
            }
        }
        all
    }

    pub fn quantity(&self) -> &'static str {
        if self.has_yields { "Events" } else { "Efficiency" }
    }

    /// With its unit.
    pub fn axis_label(&self) -> String {
        self.unit.as_ref().map_or(self.variable.clone(), |unit| format!("{} [{unit}]", self.variable))
    }

    /// `None` if it is zero in every bin.
    pub fn any_out_of_domain(&self) -> Option<&[f64]> {
        self.out_of_domain.iter().any(|part| *part != 0.0).then_some(&self.out_of_domain)
    }

    pub fn sources(&self) -> Vec<(&str, &[[f64; 2]])> {
        self.errors.iter().map(|(name, shifts)| (name.as_str(), &shifts[..])).collect()
    }

    pub fn error(&self, source: &str) -> Option<&[[f64; 2]]> {
        self.errors.iter().find(|(name, _)| name == source).map(|(_, shifts)| &shifts[..])
    }
}
