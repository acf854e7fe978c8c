//! The signal between scanned points: the logarithm of the cross-section, and each member's
//! efficiencies, are interpolated linearly.

use std::path::Path;

use serde::Deserialize;

use super::exports;
use super::grid::Grid;
use super::scanner::point_folder;
use super::spacing::Spacing;
use crate::base::error::{Error, Place, Result, bail, error};
use crate::base::files;
use crate::base::text::percent;
use crate::card::layout::{Layout, SelectionKind};
use crate::recast::prediction::Prediction;
use crate::recast::result;
use crate::run::tally::merge::check_same_analysis;
use crate::run::tally::sums::Tallied;
use crate::run::tally::yields::{Efficiencies, Share};

/// The average of two equal Gaussian peaks has two maxima once they share less than 32% of their area.
const MIN_OVERLAP: f64 = 1.0 / 3.0;
/// Where the share that is out of domain changes by more, the domain's edge lies somewhere between.
const MAX_DOMAIN_STEP: f64 = 0.25;
/// A shape is judged only if it rests on this many effective events.
const MIN_EVENTS: f64 = 20.0;

struct Scanned {
    name: String,
    /// With the logarithm of a parameter that is spaced so.
    values: Vec<f64>,
    signal: Efficiencies,
    pb: f64,
    warnings: Vec<String>,
}

pub(crate) struct Interpolator {
    pub parameters: Vec<String>,
    spacing: Spacing,
    points: Vec<Scanned>,
    /// That of the first point, for the card, the bundles and the backgrounds.
    tallied: Tallied,
    layout: Layout,
}

impl Interpolator {
    /// Reads the points of a scan that did not fail.
    pub fn read(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Listed {
            name: String,
            values: Vec<f64>,
            error: Option<String>,
            search: Option<String>,
            #[serde(default)]
            warnings: Vec<String>,
        }
        #[derive(Deserialize)]
        struct Index {
            format: u32,
            parameters: Vec<String>,
            points: Vec<Listed>,
        }
        let path = folder.join(exports::FILE_NAME);
        let index: Index = files::read_json(&path)?;
        if index.format != exports::FORMAT
            || index.points.iter().any(|point| point.values.len() != index.parameters.len())
        {
            bail!(at Place::file(&path), "this is not a scan of format {}", exports::FORMAT;
                "upgrade tagcast, or scan again");
        }
        if let Some(search) = index.points.iter().find_map(|point| point.search.as_ref()) {
            bail!(at Place::file(&path), "this is a scan of many cards"; "name one card's folder in it, such as {search}");
        }
        let spacing = Spacing::of(&Vec::from_iter(index.points.iter().map(|point| &point.values[..])));
        let (mut points, mut first) = (Vec::new(), None);
        for Listed { name, values, warnings, .. } in
            index.points.into_iter().filter(|point| point.error.is_none())
        {
            let own = result::read(&point_folder(folder, &name))?;
            check_same_analysis(&own, first.get_or_insert_with(|| own.clone()))?;
            let signal = Prediction::new(&own.1)?.signal;
            let values = spacing.position(&values);
            points.extend(signal.cross_section_pb.map(|pb| Scanned { name, values, signal, pb, warnings }));
        }
        let (_, tallied) = first.ok_or_else(|| {
            error!("no point of the scan succeeded"; "see the errors in its limits.csv")
                .at(&Place::file(&path))
        })?;
        Ok(Self {
            parameters: index.parameters,
            spacing,
            points,
            layout: Layout::of(&tallied.card)?,
            tallied,
        })
    }

    /// The grid of all points but `without`, and the weights in it of the points around `values`.
    fn around(&self, values: &[f64], without: Option<usize>) -> Option<Vec<(usize, f64)>> {
        let kept: Vec<usize> = (0..self.points.len()).filter(|&index| Some(index) != without).collect();
        let grid = Grid::new(&Vec::from_iter(kept.iter().map(|&index| &self.points[index].values[..])))?;
        let weights: Vec<_> =
            grid.weights(values)?.into_iter().map(|(index, weight)| (kept[index], weight)).collect();
        // A parameter that is no axis must have the value that the points give it there.
        let is_reproduced = |(axis, value): (usize, &f64)| {
            let own: f64 =
                weights.iter().map(|&(index, weight)| weight * self.points[index].values[axis]).sum();
            value.is_nan() || (own - value).abs() <= 1e-6 * own.abs().max(value.abs()) + 1e-12
        };
        values.iter().enumerate().all(is_reproduced).then_some(weights)
    }

    fn blend(&self, weights: &[(usize, f64)]) -> (f64, Vec<Share>) {
        let mut shares = vec![self.tallied.empty_share(); self.layout.slots];
        for &(index, weight) in weights {
            for (share, own) in shares.iter_mut().zip(&self.points[index].signal.shares) {
                share.all.add(weight, &own.all);
                share.in_domain.add(weight, &own.in_domain);
            }
        }
        // Interference can make all cross-sections negative. If their signs differ, this is NaN.
        let sign = weights.first().map_or(1.0, |&(index, _)| self.points[index].pb.signum());
        let logarithm: f64 =
            weights.iter().map(|&(index, weight)| weight * (sign * self.points[index].pb).ln()).sum();
        (sign * logarithm.exp(), shares)
    }

    /// By slot, what the other points miss this one's yield by, as a share of its cross-section.
    fn leave_one_out(&self, index: usize) -> Option<Vec<f64>> {
        let point = &self.points[index];
        let (pb, shares) = self.blend(&self.around(&point.values, Some(index))?);
        if !(pb / point.pb).is_normal() {
            return None;
        }
        Some(
            shares
                .iter()
                .zip(&point.signal.shares)
                .map(|(predicted, own)| pb / point.pb * predicted.all.value - own.all.value)
                .collect(),
        )
    }

    /// Refuses to average two points whose signals lie in different bins, of one region or of all.
    fn check_overlap(&self, a: &Scanned, b: &Scanned) -> Result<()> {
        let regions = || {
            self.layout
                .of_kind(SelectionKind::Region)
                .filter(|region| self.tallied.card.regions[&region.name].has_counts())
        };
        let each = regions().map(|region| (format!("`{}`", region.name), region.bins.clone().collect()));
        for (name, slots) in each.chain([(
            "the regions".to_owned(),
            regions().flat_map(|region| region.bins.clone()).collect::<Vec<_>>(),
        )]) {
            let outside = [a, b].map(|point| point.signal.out_of_domain_share(&slots));
            if !self.tallied.settings.extrapolate && (outside[0] - outside[1]).abs() > MAX_DOMAIN_STEP {
                bail!("the grid is too coarse: in {name}, {} of {} is out of domain, and {} of {}",
                    percent(outside[0]), a.name, percent(outside[1]), b.name;
                    "scan a point between them");
            }
            let shape = |point: &Scanned| {
                let bins = || slots.iter().map(|&slot| &point.signal.shares[slot].all);
                let (total, variance): (f64, f64) =
                    (bins().map(|bin| bin.value).sum(), bins().map(|bin| bin.variance).sum());
                (total * total > MIN_EVENTS * variance)
                    .then(|| bins().map(|bin| bin.value / total).collect::<Vec<f64>>())
            };
            let overlap =
                shape(a).zip(shape(b)).map_or(1.0, |(a, b)| a.iter().zip(b).map(|(a, b)| a.min(b)).sum());
            if overlap < MIN_OVERLAP {
                bail!("the grid is too coarse: in {name}, the signals of {} and {} overlap by only {}, so their average would have two peaks",
                    a.name, b.name, percent(overlap);
                    "scan a point between them");
            }
        }
        Ok(())
    }

    /// The leave-one-out errors of the points around `values`, or of the nearest point that has one.
    fn errors(
        &self,
        grid: &Grid,
        values: &[f64],
        weights: &[(usize, f64)],
    ) -> Result<Vec<(String, Vec<f64>)>> {
        let known = |&(index, weight): &(usize, f64)| Some((index, weight, self.leave_one_out(index)?));
        let mut residuals: Vec<_> = weights.iter().filter_map(known).collect();
        if residuals.is_empty() {
            let mut by_distance: Vec<_> = (0..self.points.len()).map(|index| (index, 1.0)).collect();
            by_distance.sort_by(|a, b| grid.distance(a.0, values).total_cmp(&grid.distance(b.0, values)));
            residuals.extend(by_distance.iter().find_map(known));
        }
        if residuals.is_empty() {
            bail!("the grid is too coarse: no point lies between others, so the error of interpolating is unknown";
                "scan more points");
        }
        // A linear interpolation's error is largest halfway, and vanishes at a scanned point.
        let taper = (2.0 * (1.0 - weights.iter().map(|(_, weight)| weight * weight).sum::<f64>())).min(1.0);
        let total: f64 = residuals.iter().map(|(_, weight, _)| weight).sum();
        let scaled = |(index, weight, residual): (usize, f64, Vec<f64>)| {
            let point = &self.points[index];
            // The error grows with the squared spacing, so in a gap it can exceed that of the points beside it.
            let spacing = |values: &[f64], weights: &[(usize, f64)]| {
                weights
                    .iter()
                    .map(|&(other, weight)| weight * grid.distance(other, values).powi(2))
                    .sum::<f64>()
            };
            let gap = self
                .around(&point.values, Some(index))
                .map_or(0.0, |own| spacing(values, weights) / spacing(&point.values, &own));
            (
                point.name.clone(),
                residual.iter().map(|miss| miss * taper.max(gap) * (weight / total).sqrt()).collect(),
            )
        };
        Ok(residuals.into_iter().map(scaled).collect())
    }

    /// The prediction at the `requested` parameters, and the weight of each point that it is made from.
    pub fn at(&self, requested: &[(String, f64)]) -> Result<(Prediction<'_>, Vec<(String, f64)>)> {
        let mut values = vec![f64::NAN; self.parameters.len()];
        for (name, value) in requested {
            let unknown = || Error::unknown("parameter", name, &self.parameters);
            let given =
                &mut values[self.parameters.iter().position(|own| own == name).ok_or_else(unknown)?];
            if !given.is_nan() && given != value {
                bail!("`{name}` is given twice, as {given} and {value}"; "run the command once for each point");
            }
            *given = *value;
        }
        let values = self.spacing.position(&values);
        let grid = Grid::new(&Vec::from_iter(self.points.iter().map(|point| &point.values[..])));
        let grid = grid.ok_or_else(|| {
            error!("the scan's points do not span one or two parameters";
            "interpolate in a scan that does")
        })?;
        if let Some(&axis) = grid.axes.iter().find(|&&axis| values[axis].is_nan()) {
            bail!("the parameter `{}` has no value", self.parameters[axis];
                "add --at {}=VALUE", self.parameters[axis]);
        }
        let outside = || {
            error!("this lies outside the scanned points, and tagcast does not extrapolate";
            "scan points on every side of it")
        };
        let weights = self.around(&values, None).ok_or_else(outside)?;
        for (position, &(a, _)) in weights.iter().enumerate() {
            weights[..position]
                .iter()
                .try_for_each(|&(b, _)| self.check_overlap(&self.points[b], &self.points[a]))?;
        }
        let mut prediction = Prediction::new(&self.tallied)?;
        let (pb, shares) = self.blend(&weights);
        if !pb.is_normal() {
            bail!("the cross-section is zero or changes sign here, so its logarithm cannot be interpolated";
                "scan this point itself");
        }
        let used = weights.iter().map(|&(index, _)| &self.points[index]);
        let warnings = used
            .flat_map(|point| point.warnings.iter().map(|own| format!("{}: {own}", point.name)))
            .chain(self.spacing.warnings(&self.parameters))
            .collect();
        prediction.signal =
            Efficiencies { processes: Vec::new(), cross_section_pb: Some(pb), shares, warnings };
        if weights.len() > 1 {
            prediction.interpolation = self.errors(&grid, &values, &weights)?;
        }
        Ok((
            prediction,
            weights.iter().map(|&(index, weight)| (self.points[index].name.clone(), weight)).collect(),
        ))
    }
}
