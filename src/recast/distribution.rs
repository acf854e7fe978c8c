//! A result's cut flows, regions and histograms in one shape, from which plots and exports are made.

use std::collections::HashSet;

use super::prediction::{Band, Count, Prediction};
use crate::base::text::file_stem;
use crate::card::layout::{Kind, Selection};
use crate::card::types::Card;

pub(crate) const MONTE_CARLO: &str = "mc_stat";
pub(crate) const EPISTEMIC: &str = "epistemic";
pub(crate) const NON_CLOSURE: &str = "non_closure";

#[derive(Debug)]
pub(crate) enum Bins {
    Edges(Vec<f64>),
    /// The steps of a cut flow, or the name of a region of one bin.
    Named(Vec<String>),
}

#[derive(Debug)]
pub(crate) struct Background {
    pub values: Vec<f64>,
    /// Up and down, where the card states them.
    pub errors: Option<Vec<[f64; 2]>>,
}

#[derive(Debug)]
pub(crate) struct Distribution {
    pub kind: Kind,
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
    pub out_of_domain: Option<Vec<f64>>,
    pub background: Option<Background>,
    pub observed: Option<Vec<f64>>,
}

/// The stated errors of a region's backgrounds, in quadrature. Simulated ones state none.
fn background_errors(card: &Card, region: &Selection) -> Option<Vec<[f64; 2]>> {
    let samples =
        &card.regions.get(&region.name).filter(|_| card.likelihood.simulated.is_empty())?.background;
    let correlated = card.likelihood.covariance.as_ref().and_then(|covariance| {
        let before =
            &covariance.regions[..covariance.regions.iter().position(|name| *name == region.name)?];
        let first: usize = before.iter().filter_map(|name| Some(card.regions.get(name)?.bin_count())).sum();
        Some((covariance.matrix.as_ref()?, first))
    });
    let variance = |bin: usize, is_up: bool| {
        let own = samples.values().map(|sample| {
            let one_sided = if is_up { &sample.error_up } else { &sample.error_down };
            let error = sample.error.as_ref().or(one_sided.as_ref()).map_or(0.0, |errors| errors[bin]);
            error.powi(2)
                + sample.normalisation_error.map_or(0.0, |share| share.0 * sample.yields[bin]).powi(2)
        });
        let shared =
            correlated.and_then(|(matrix, first)| matrix.get(first + bin)?.get(first + bin).copied());
        own.sum::<f64>() + shared.unwrap_or(0.0)
    };
    let errors = Vec::from_iter(
        (0..region.bins.len()).map(|bin| [variance(bin, true).sqrt(), -variance(bin, false).sqrt()]),
    );
    errors.iter().flatten().any(|error| *error != 0.0).then_some(errors)
}

/// The background before any fit, and the observed counts, where a published workspace has them.
fn published(card: &Card, region: &Selection) -> Option<(Background, Vec<f64>)> {
    let fits = card.likelihood.fits(card);
    let fit = fits.iter().find(|fit| fit.regions.contains(&&region.name))?;
    let (workspace, mappings) = fit.published?.resolve(&card.regions).ok()?;
    let mapping = mappings.iter().find(|mapping| *mapping.region == region.name)?;
    let channel = workspace.channels.iter().find(|channel| channel.name == *mapping.channel)?;
    let observed = &workspace.observations.iter().find(|own| own.name == channel.name)?.data;
    let sum = |&bin: &usize| channel.samples.iter().filter_map(|sample| sample.data.get(bin)).sum();
    let background = Background { values: mapping.bins.iter().map(sum).collect(), errors: None };
    Some((background, mapping.bins.iter().map(|&bin| observed.get(bin).copied()).collect::<Option<_>>()?))
}

impl Distribution {
    fn of_signal(prediction: &Prediction, kind: Kind, name: &str, bins: Bins, counts: &[Count]) -> Self {
        let scale = prediction.produced().unwrap_or(1.0);
        let symmetric = |name: &str, of: fn(&Count) -> f64| {
            (
                name.to_owned(),
                Vec::from_iter(counts.iter().map(|count| [scale * of(count), -scale * of(count)])),
            )
        };
        let mut errors = vec![
            symmetric(MONTE_CARLO, |count| count.efficiency_mc_stat),
            symmetric(EPISTEMIC, |count| count.efficiency_epistemic),
            symmetric(NON_CLOSURE, |count| count.efficiency_non_closure),
        ];
        errors.retain(|(name, shifts)| name == MONTE_CARLO || shifts.iter().any(|[up, _]| *up != 0.0));
        Self {
            kind,
            name: name.to_owned(),
            stem: String::new(),
            variable: if kind == Kind::Cutflow { "Cut" } else { "Region" }.into(),
            unit: None,
            bins,
            has_yields: prediction.produced().is_some(),
            signal: counts.iter().map(|count| scale * count.efficiency).collect(),
            errors,
            out_of_domain: counts.iter().map(|count| count.out_of_domain).collect(),
            background: None,
            observed: None,
        }
    }

    fn of_cuts(prediction: &Prediction, selection: &Selection) -> Self {
        let (cuts, counts): (_, Vec<_>) =
            prediction.cutflow(selection).into_iter().map(|row| (row.cut, row.count)).unzip();
        Self::of_signal(prediction, Kind::Cutflow, &selection.name, Bins::Named(cuts), &counts)
    }

    fn of_bins(prediction: &Prediction, selection: &Selection) -> Self {
        let (card, binned, name) = (&prediction.tallied.card, prediction.binned(selection), &selection.name);
        let bins = if selection.of.is_some() {
            Bins::Edges(selection.edges.clone())
        } else {
            Bins::Named(vec![name.to_string()])
        };
        let counts = Vec::from_iter(selection.bins.clone().map(|slot| prediction.count(slot)));
        let mut own = Self::of_signal(prediction, selection.kind, name, bins, &counts);
        for (prefix, bands) in [("variation", &binned.variations), ("nuisance", &binned.nuisances)] {
            for (name, Band { up, down }) in bands {
                let shifts = own
                    .signal
                    .iter()
                    .zip(up)
                    .zip(down)
                    .map(|((nominal, up), down)| [up - nominal, down - nominal]);
                own.errors.push((format!("{prefix}_{name}"), shifts.collect()));
            }
        }
        if let Some(of) = &selection.of {
            own.variable = selection.label.clone().unwrap_or_else(|| of.to_string());
            own.unit = prediction.tallied.tally.units.get(of.as_str()).cloned();
        }
        if own.has_yields {
            let sum = |bin: usize| binned.backgrounds.values().map(|sample| sample[bin]).sum();
            let errors = background_errors(card, selection).filter(|_| selection.kind == Kind::Region);
            let given = Background { values: (0..counts.len()).map(sum).collect(), errors };
            (own.background, own.observed) =
                match published(card, selection).filter(|_| selection.kind == Kind::Region) {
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
            .filter(|own| own.kind != Kind::Histogram)
            .map(|own| Self::of_cuts(prediction, own));
        let bins = selections
            .iter()
            .filter(|own| own.kind != Kind::Cutflow)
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

    pub fn error(&self, source: &str) -> Option<&[[f64; 2]]> {
        self.errors.iter().find(|(name, _)| name == source).map(|(_, shifts)| &shifts[..])
    }
}
