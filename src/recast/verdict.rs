//! Whether the signal is excluded, in the fit with the best expected limit.

use indexmap::IndexSet;
use serde::Serialize;

use super::model::{Purpose, SignalModel};
use super::prediction::Prediction;
use crate::base::error::Result;
use crate::base::yaml::Text;
use crate::card::likelihood::{Fit, Likelihood};
use crate::card::types::Status;
use crate::events::options::Shard;
use crate::run::tally::sums::Tallied;
use crate::stats::inference::{Counts, Curve, Inference, Limits, MEDIAN, Toys};
use crate::stats::model::StatisticalModel;
use crate::stats::workspace::Workspace;

/// Limits are at 95% confidence, and null where none is finite.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Verdict {
    /// Those of the fit with the best expected limit, which workspace.json holds.
    pub regions: Vec<String>,
    /// Where that fit's backgrounds come from.
    pub likelihood: LikelihoodKind,
    /// The published files that were not found, and for which the card's counts stand in.
    pub absent_files: Vec<String>,
    #[serde(flatten)]
    pub limits: Limits,
    /// The signal's cross-section, which μ multiplies.
    pub cross_section_pb: f64,
    pub cross_section_up_obs_pb: Option<f64>,
    pub cross_section_up_exp_pb: [Option<f64>; 5],
    /// The share of the signal in these regions that is out of domain.
    pub out_of_domain_share: f64,
    /// With the surrogates' nuisance parameters taken out; null if there are none.
    pub without_epistemic: Option<PlainLimits>,
    /// Every fit that the card allows, with its asymptotic limit.
    pub fits: Vec<Candidate>,
    /// The asymptotic limits of each signal region by itself.
    pub regions_alone: Vec<RegionLimit>,
    /// Null if no process has an uncertainty on its cross-section.
    pub theory: Option<TheoryBand>,
    pub projection: Option<Projection>,
    /// Channels and bins in which a simulated yield, or a variation of it, was raised to zero.
    pub clipped_bins: Vec<(String, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum LikelihoodKind {
    /// A published workspace.
    Workspace,
    /// Counts with their covariance.
    Covariance,
    /// Counts with the errors that the card gives or simulates.
    Counts,
}

impl LikelihoodKind {
    fn of(fit: &Fit, likelihood: &Likelihood) -> Self {
        let is_correlated =
            |name: &&Text| likelihood.covariance.iter().any(|covariance| covariance.regions.contains(name));
        match fit.published {
            Some(_) => Self::Workspace,
            None if fit.regions.iter().any(is_correlated) => Self::Covariance,
            None => Self::Counts,
        }
    }
}

impl Verdict {
    /// So much of the signal is, that the verdict and a scan's plot must show it.
    pub fn is_out_of_domain(&self) -> bool {
        self.out_of_domain_share > 0.1
    }

    /// Of the regions that give the verdict, the one with the best expected limit by itself.
    pub fn best_region(&self) -> Option<&str> {
        let fitted = self.regions_alone.iter().filter(|alone| self.regions.contains(&alone.region));
        let limits = fitted.filter_map(|alone| Some((alone.mu_up_exp_median?, &alone.region)));
        let best = limits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, region)| region);
        best.or(self.regions.first().filter(|_| self.limits.mu_up_exp[2].is_some())).map(String::as_str)
    }
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct PlainLimits {
    pub mu_up_obs: Option<f64>,
    pub mu_up_exp_median: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Candidate {
    pub regions: Vec<String>,
    pub mu_up_exp_median: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct RegionLimit {
    pub region: String,
    pub mu_up_obs: Option<f64>,
    pub mu_up_exp_median: Option<f64>,
}

/// The observed limit on μ with the cross-sections of all processes lowered, and raised, by their uncertainties.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct TheoryBand {
    pub mu_up_obs_down: Option<f64>,
    pub mu_up_obs_up: Option<f64>,
}

/// The expected limits at another luminosity, with the same relative uncertainties.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Projection {
    pub luminosity_per_fb: f64,
    pub regions: Vec<String>,
    pub status: crate::stats::inference::Status,
    pub mu_up_exp: [Option<f64>; 5],
    pub cross_section_up_exp_pb: [Option<f64>; 5],
}

fn infer<T>(
    workspace: &Workspace,
    toys: Option<Toys>,
    ask: impl FnOnce(&mut Inference) -> Result<T>,
) -> Result<T> {
    ask(&mut Inference::new(&StatisticalModel::new(workspace, None)?, toys)?)
}

fn names(fit: &Fit) -> Vec<String> {
    fit.regions.iter().map(|name| name.value.clone()).collect()
}

/// The median expected limit of each model, and the position of the best.
fn rank(models: &[StatisticalModel]) -> Result<(Vec<Option<f64>>, usize)> {
    let medians = models.iter().map(|model| Inference::new(model, None)?.upper_limit(MEDIAN));
    let medians = medians.collect::<Result<Vec<_>>>()?;
    let size = |index: &usize| medians[*index].unwrap_or(f64::INFINITY);
    let best = (0..medians.len()).min_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(0);
    Ok((medians, best))
}

/// A model for each fit of a card.
pub(crate) struct Candidates<'a> {
    prediction: &'a Prediction<'a>,
    fits: Vec<Fit<'a>>,
    pub models: Vec<SignalModel>,
    produced: f64,
}

impl<'a> Candidates<'a> {
    /// `None` without yields or backgrounds, and for a shard, whose limit would mislead.
    pub fn new(prediction: &'a Prediction) -> Result<Option<Self>> {
        let (card, is_whole) = (&prediction.tallied.card, prediction.tallied.tally.shard == Shard::WHOLE);
        let fits = card.likelihood.fits(card);
        let Some(produced) = prediction.produced().filter(|_| is_whole && !fits.is_empty()) else {
            return Ok(None);
        };
        let models = fits
            .iter()
            .map(|fit| SignalModel::new(prediction, fit, produced, Purpose::Exclusion))
            .collect::<Result<_>>()?;
        Ok(Some(Self { prediction, fits, models, produced }))
    }

    fn counts(&self) -> Counts {
        let card = &self.prediction.tallied.card;
        if !card.has_observed() {
            Counts::Absent
        } else if card.status == Some(Status::Demonstration) {
            Counts::Invented
        } else {
            Counts::Real
        }
    }

    fn toys(&self, threads: usize) -> Option<Toys> {
        let Tallied { card, settings, .. } = self.prediction.tallied;
        let count = settings.toys.or(card.likelihood.toys.as_ref().map(|toys| toys.value))?;
        Some(Toys { count, seed: settings.seed, threads })
    }

    fn plain_limits(&self, workspace: &Workspace, toys: Option<Toys>) -> Result<PlainLimits> {
        infer(workspace, toys, |inference| {
            Ok(PlainLimits {
                mu_up_exp_median: inference.upper_limit(MEDIAN)?,
                mu_up_obs: if self.counts() == Counts::Absent {
                    None
                } else {
                    inference.upper_limit(Curve::Observed)?
                },
            })
        })
    }

    /// `limits` are those of the fit number `best`. A region is left out if it has no fit of its own.
    fn regions_alone(&self, best: usize, limits: &Limits) -> Vec<RegionLimit> {
        let mut all: Vec<RegionLimit> = Vec::new();
        for index in [best].into_iter().chain(0..self.models.len()) {
            let model = &self.models[index];
            for region in IndexSet::<&String>::from_iter(model.channels.iter().map(|(region, _)| region)) {
                if all.iter().any(|known| known.region == *region) {
                    continue;
                }
                let found = if index == best && self.fits[best].regions.len() == 1 && limits.toys.is_none() {
                    Some(PlainLimits { mu_up_obs: limits.mu_up_obs, mu_up_exp_median: limits.mu_up_exp[2] })
                } else {
                    model.of_region(region).and_then(|workspace| self.plain_limits(&workspace, None).ok())
                };
                if let Some(PlainLimits { mu_up_obs, mu_up_exp_median }) = found {
                    all.push(RegionLimit { region: region.clone(), mu_up_obs, mu_up_exp_median });
                }
            }
        }
        all
    }

    /// `nominal` is the observed limit of the fit number `best`.
    fn theory_band(
        &self,
        best: usize,
        nominal: Option<f64>,
        toys: Option<Toys>,
    ) -> Result<Option<TheoryBand>> {
        let processes = &self.prediction.signal.processes;
        if processes.iter().all(|process| process.theory_error.is_none()) || self.counts() == Counts::Absent {
            return Ok(None);
        }
        let limit = |side: usize, sign: f64| {
            let factors = Vec::from_iter(
                processes.iter().map(|process| 1.0 + sign * process.theory_error.unwrap_or_default()[side]),
            );
            if factors.iter().all(|&factor| factor == factors[0]) {
                return Ok(nominal.map(|mu| mu / factors[0]));
            }
            let mut tallied = self.prediction.tallied.clone();
            for (process, factor) in tallied.settings.processes.iter_mut().zip(factors) {
                process.k_factor *= factor;
            }
            let varied = Prediction::new(&tallied)?;
            let model = SignalModel::new(
                &varied,
                &self.fits[best],
                varied.produced().unwrap_or(0.0),
                Purpose::Exclusion,
            )?;
            infer(&model.workspace, toys, |inference| inference.upper_limit(Curve::Observed))
        };
        Ok(Some(TheoryBand { mu_up_obs_down: limit(0, -1.0)?, mu_up_obs_up: limit(1, 1.0)? }))
    }

    /// The model of each fit, its median expected limit, and the position of the best.
    fn ranked(&self) -> Result<(Vec<StatisticalModel>, Vec<Option<f64>>, usize)> {
        let built = self.models.iter().map(|model| StatisticalModel::new(&model.workspace, None));
        let built = built.collect::<Result<Vec<_>>>()?;
        let (medians, best) = rank(&built)?;
        Ok((built, medians, best))
    }

    /// CLs at μ = 1 in the best fit, without the search for its limits.
    pub fn cls(&self, threads: usize) -> Result<Limits> {
        let (built, _, best) = self.ranked()?;
        Inference::new(&built[best], self.toys(threads))?.limits(false, self.counts())
    }

    pub fn verdict(&self, threads: usize) -> Result<(Verdict, SignalModel)> {
        let (prediction, settings) = (self.prediction, &self.prediction.tallied.settings);
        let (likelihood, toys) = (&prediction.tallied.card.likelihood, self.toys(threads));
        let (built, medians, best) = self.ranked()?;
        let (fit, mut model) = (&self.fits[best], self.models[best].clone());
        let counts = self.counts();
        let mut limits = Inference::new(&built[best], toys)?.limits(true, counts)?;
        limits.warnings.extend(model.warnings.iter().cloned());
        let out_of_domain_share = prediction.out_of_domain_share_of(&fit.regions)?;
        if out_of_domain_share != 0.0 && counts != Counts::Absent {
            let whole = SignalModel::new(prediction, fit, self.produced, Purpose::Discovery)?;
            (limits.mu_hat, limits.significance) =
                infer(&whole.workspace, None, |inference| Ok(inference.discovery()))?;
        }
        let has_spread = prediction.tallied.tally.bundles.iter().any(|bundle| bundle.members > 1);
        let without_epistemic =
            has_spread.then(|| self.plain_limits(&model.without_epistemic(), toys)).transpose()?;
        model.workspace.bound_mu(limits.largest(), limits.mu_up_exp[2].unwrap_or(1.0));

        let cross_section_pb = prediction.signal.cross_section_pb.unwrap_or_default();
        let in_pb = |mu: Option<f64>| mu.map(|mu| mu * cross_section_pb);
        let projection = settings.luminosity.zip(prediction.tallied.card.luminosity).map(|(wanted, own)| {
            let project = |model| Ok(Inference::new(model, None)?.projected(wanted.0 / own.0));
            let projected = built.iter().map(project).collect::<Result<Vec<_>>>()?;
            let (_, best) = rank(&projected)?;
            let Limits { status, mu_up_exp, warnings, .. } =
                Inference::new(&projected[best], toys)?.limits(true, Counts::Absent)?;
            limits.warnings.extend(warnings.iter().map(|warning| format!("in the projection, {warning}")));
            let regions = names(&self.fits[best]);
            Ok(Projection {
                luminosity_per_fb: wanted.0,
                regions,
                status,
                mu_up_exp,
                cross_section_up_exp_pb: mu_up_exp.map(in_pb),
            })
        });
        let verdict = Verdict {
            regions: names(fit),
            likelihood: LikelihoodKind::of(fit, likelihood),
            absent_files: likelihood.absent_files.clone(),
            cross_section_pb,
            cross_section_up_obs_pb: in_pb(limits.mu_up_obs),
            cross_section_up_exp_pb: limits.mu_up_exp.map(in_pb),
            regions_alone: self.regions_alone(best, &limits),
            theory: self.theory_band(best, limits.mu_up_obs, toys)?,
            limits,
            out_of_domain_share,
            without_epistemic,
            fits: self
                .fits
                .iter()
                .zip(medians)
                .map(|(fit, mu_up_exp_median)| Candidate { regions: names(fit), mu_up_exp_median })
                .collect(),
            projection: projection.transpose()?,
            clipped_bins: model.clipped.clone(),
        };
        Ok((verdict, model))
    }
}
