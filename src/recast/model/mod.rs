//! The statistical model of a signal in one fit of a card's regions.

mod mc_errors;
mod patches;
mod samples;

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::prediction::Prediction;
use crate::base::error::{Result, bail};
use crate::base::files;
use crate::base::yaml::Text;
use crate::card::data::Mapping;
use crate::card::layout::SelectionKind;
use crate::card::likelihood::Fit;
use crate::card::types::Card;
use crate::stats::workspace::{self, Channel, Config, Effect, Measurement, Observation, Sample, Workspace};
use samples::{OutOfDomain, SIGNAL, SURROGATE, Samples, Simulated};

const LUMINOSITY: &str = "lumi";
/// A Monte Carlo error below this cannot move a limit, however the bins share it.
const SMALL_MC_ERROR: f64 = 0.05;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Exclusion,
    /// Leaving signal out is not the safe side here.
    Discovery,
}

#[derive(Clone, Debug)]
pub(crate) struct SignalModel {
    pub workspace: Workspace,
    /// The background-only workspace as it was published, if the card uses one.
    pub published: Option<Value>,
    /// Channels and bins in which a simulated yield, or a variation of it, was raised to zero.
    pub clipped: Vec<(String, usize)>,
    pub warnings: Vec<String>,
    /// Each signal region with a channel that holds some of its bins.
    pub channels: Vec<(String, String)>,
}

struct Builder<'a> {
    prediction: &'a Prediction<'a>,
    samples: Samples,
    warnings: Vec<String>,
}

/// The value around which `lumi` varies, if the workspace has that parameter. It is 1, or the luminosity itself.
fn central_luminosity(workspace: &Workspace) -> Option<f64> {
    let mut modifiers =
        workspace.channels.iter().flat_map(|channel| &channel.samples).flat_map(|sample| &sample.modifiers);
    if modifiers.any(|modifier| modifier.name == LUMINOSITY && !matches!(modifier.effect, Effect::Lumi(_))) {
        return None;
    }
    let settings =
        workspace.measurements[0].config.parameters.iter().find(|settings| settings.name == LUMINOSITY)?;
    let centre = if settings.fixed == Some(true) { &settings.inits } else { &settings.auxdata };
    Some(centre.iter().flatten().copied().next().unwrap_or(1.0))
}

/// A systematic shares its parameter with all others of its name, which must be of a kind that can.
fn check_systematics(card: &Card, workspace: &Workspace) -> Result<()> {
    for sample in workspace.channels.iter().flat_map(|channel| &channel.samples) {
        for (position, modifier) in sample.modifiers.iter().enumerate() {
            let Some((name, _)) = card.systematics.get_key_value(modifier.name.as_str()) else { continue };
            let is_twice = sample.name == SIGNAL
                && sample.modifiers[..position].iter().any(|other| other.name == modifier.name);
            if is_twice || !matches!(modifier.effect, Effect::Normsys { .. } | Effect::Histosys { .. }) {
                bail!(at name.place, "the likelihood has a parameter `{name}` already, which a systematic cannot share";
                    "give the systematic another name");
            }
        }
    }
    Ok(())
}

impl<'a> Builder<'a> {
    fn slots(&self, region: &Text) -> Result<std::ops::Range<usize>> {
        Ok(self.prediction.layout.get(SelectionKind::Region, region)?.bins.clone())
    }

    fn fate(&self, is_safe_to_drop: bool) -> OutOfDomain {
        match (self.prediction.tallied.settings.extrapolate, is_safe_to_drop) {
            (true, _) => OutOfDomain::Trusted,
            (_, true) => OutOfDomain::Dropped,
            _ => OutOfDomain::Doubted,
        }
    }

    /// The background-only workspace from what the card gives, with a channel for each region.
    fn counted<'r>(&mut self, regions: &[&'r Text]) -> Result<(Workspace, Vec<Mapping<'r>>)> {
        let (tallied, card) = (self.prediction.tallied, &self.prediction.tallied.card);
        let directions = card
            .likelihood
            .covariance
            .as_ref()
            .map(|covariance| covariance.shifts(&card.regions))
            .transpose()?;
        // Two searches may have cards of one name, and their workspaces may be joined.
        let covariance =
            format!("covariance_{}_{}", card.name, &files::sha256_of_value(&card.likelihood.covariance)[..8]);
        let mut fates = BTreeMap::new();
        for name in regions {
            fates.extend(self.slots(name)?.map(|slot| (slot, self.fate(false))));
        }
        let mut simulated = Vec::new();
        for ((name, source), (produced, shares)) in
            card.likelihood.simulated.iter().zip(self.prediction.backgrounds())
        {
            simulated.push((
                Simulated::new(name, shares, &fates, produced, self.prediction),
                source.normalisation_error,
            ));
        }
        let (mut channels, mut observations, mut mappings) = (Vec::new(), Vec::new(), Vec::new());
        for &name in regions {
            let region = &card.regions[name];
            let mut samples: Vec<Sample> = region
                .background
                .iter()
                .flat_map(|(sample, counts)| self.samples.published(&card.name, sample, name, counts))
                .collect();
            if let Some(first) =
                card.likelihood.covariance.as_ref().and_then(|own| own.first_row(name, &card.regions))
            {
                let Sample { data, modifiers, .. } = &mut samples[0];
                modifiers.extend(directions.iter().flatten().enumerate().map(|(index, shifts)| {
                    let [hi_data, lo_data] = [1.0, -1.0].map(|sign| {
                        data.iter().zip(&shifts[first..]).map(|(count, shift)| count + sign * shift).collect()
                    });
                    Effect::Histosys { hi_data, lo_data }.named(format!("{covariance}_{index}"))
                }));
            }
            let slots = Vec::from_iter(self.slots(name)?.map(Some));
            for (background, normalisation_error) in &simulated {
                let mut sample = self.samples.simulated(background, name, &slots, tallied);
                if let Some(error) = normalisation_error {
                    sample.modifiers.push(samples::normalisation(&card.name, &sample.name, error.0));
                }
                samples.push(sample);
            }
            let mut names = HashSet::new();
            for sample in &mut samples {
                while !names.insert(sample.name.clone()) {
                    sample.name.push('_');
                }
            }
            let data = match &region.observed {
                Some(counts) => counts.to_vec(),
                None => {
                    (0..slots.len()).map(|bin| samples.iter().map(|sample| sample.data[bin]).sum()).collect()
                }
            };
            channels.push(Channel { name: name.value.clone(), samples });
            observations.push(Observation { name: name.value.clone(), data });
            mappings.push(Mapping {
                region: name,
                first: 0,
                channel: name.value.clone(),
                bins: (0..region.bin_count()).collect(),
            });
        }
        let config = Config { poi: "mu".into(), parameters: std::mem::take(&mut self.samples.parameters) };
        let measurements = vec![Measurement { name: card.name.clone(), config }];
        Ok((Workspace { channels, observations, measurements, version: workspace::VERSION.into() }, mappings))
    }

    fn signal(&mut self, mappings: &[Mapping], produced: f64, purpose: Purpose) -> Result<Simulated<'a>> {
        let Prediction { tallied, signal, .. } = self.prediction;
        let mut fates = BTreeMap::new();
        for mapping in mappings {
            let fate =
                self.fate(purpose == Purpose::Exclusion && !tallied.card.regions[mapping.region].control);
            fates.extend(self.slots(mapping.region)?.map(|slot| (slot, fate)));
        }
        let simulated = Simulated::new(SIGNAL, &signal.shares, &fates, produced, self.prediction);
        let has_partial_events = fates.keys().any(|&slot| signal.shares[slot].events.fract() != 0.0);
        if tallied.tally.blocks().any(|block| block.lacks_products)
            && fates.len() > 1
            && has_partial_events
            && simulated.largest_mc_error() > SMALL_MC_ERROR
        {
            self.warnings.push(
                "the bins' Monte Carlo errors are taken as independent, so the limit may be too strong; run the events again, in a fit of at most 500 bins".into(),
            );
        }
        Ok(simulated)
    }

    fn signal_in(
        &mut self,
        signal: &Simulated,
        channel: &str,
        size: usize,
        mappings: &[Mapping],
        produced: f64,
    ) -> Result<Sample> {
        let Prediction { tallied, interpolation, .. } = self.prediction;
        let mut slots = vec![None; size];
        for mapping in mappings.iter().filter(|mapping| mapping.channel == channel) {
            for (&bin, slot) in mapping.bins.iter().zip(self.slots(mapping.region)?.skip(mapping.first)) {
                slots[bin] = Some(slot);
            }
        }
        let mut sample = self.samples.simulated(signal, channel, &slots, tallied);
        for (name, residuals) in interpolation {
            let shifts: Vec<_> =
                slots.iter().map(|slot| [slot.map_or(0.0, |slot| produced * residuals[slot]); 2]).collect();
            sample.modifiers.extend(self.samples.shape(
                format!("interpolation_{name}"),
                channel,
                &sample.data,
                &shifts,
            ));
        }
        Ok(sample)
    }
}

impl SignalModel {
    /// `produced` is the number of signal events before any cut.
    pub(super) fn new(prediction: &Prediction, fit: &Fit, produced: f64, purpose: Purpose) -> Result<Self> {
        let mut builder = Builder { prediction, samples: Samples::default(), warnings: Vec::new() };
        let (mut workspace, mappings) = match fit.published {
            Some(published) => published.resolve(&prediction.tallied.card.regions)?,
            None => builder.counted(&fit.regions)?,
        };
        let config = workspace.measurements[0].config.clone();
        for sample in workspace.samples_mut() {
            builder.samples.taken.extend(sample.modifiers.iter().map(|modifier| modifier.name.clone()));
        }
        // The signal's yield has the luminosity in it already, so `lumi` may only vary it.
        let luminosity = central_luminosity(&workspace);
        let produced = produced / luminosity.unwrap_or(1.0);
        let simulated = builder.signal(&mappings, produced, purpose)?;
        for channel in &mut workspace.channels {
            if channel.samples.iter().any(|sample| sample.name == SIGNAL) {
                bail!("a background in `{}` is called `{SIGNAL}`", channel.name; "rename it");
            }
            let Some(observed) = workspace.observations.iter().find(|observed| observed.name == channel.name)
            else {
                continue;
            };
            if mappings.iter().any(|mapping| mapping.channel == channel.name) {
                let mut signal =
                    builder.signal_in(&simulated, &channel.name, observed.data.len(), &mappings, produced)?;
                signal.modifiers.insert(0, Effect::Normfactor(None).named(&config.poi));
                if luminosity.is_some() {
                    signal.modifiers.push(Effect::Lumi(None).named(LUMINOSITY));
                }
                channel.samples.insert(0, signal);
            }
        }
        check_systematics(&prediction.tallied.card, &workspace)?;
        let published = fit.published.and_then(|published| published.content.clone());
        let of_signal =
            mappings.iter().filter(|mapping| !prediction.tallied.card.regions[mapping.region].control);
        let channels =
            of_signal.map(|mapping| (mapping.region.value.clone(), mapping.channel.clone())).collect();
        workspace.bound_mu(1.0, 1.0);
        Ok(Self {
            workspace,
            published,
            clipped: builder.samples.clipped,
            warnings: builder.warnings,
            channels,
        })
    }

    /// The workspace without the other signal regions. `None` if one of them shares a channel with this one.
    pub(super) fn of_region(&self, region: &str) -> Option<Workspace> {
        let is_foreign =
            |channel: &str| self.channels.iter().any(|(other, held)| other != region && held == channel);
        if self.channels.iter().any(|(other, channel)| other == region && is_foreign(channel)) {
            return None;
        }
        let mut workspace = self.workspace.clone();
        workspace.keep_channels(|channel| !is_foreign(channel));
        Some(workspace)
    }

    /// Whether a parameter of this name means the same in every card that has it.
    pub(super) fn is_shared(name: &str, card: &Card) -> bool {
        let of_surrogates_and_weights = [SURROGATE, "non_closure_", "nuisance_", "signal_variation_"];
        of_surrogates_and_weights.iter().any(|start| name.starts_with(start))
            || card.systematics.contains_key(name)
    }

    /// The workspace as if the ensembles' means were exact.
    pub(super) fn without_epistemic(&self) -> Workspace {
        let mut workspace = self.workspace.clone();
        workspace
            .samples_mut()
            .for_each(|sample| sample.modifiers.retain(|modifier| !modifier.name.starts_with(SURROGATE)));
        workspace
    }
}
