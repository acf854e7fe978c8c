//! The statistical model of a signal in one fit of a card's regions.

mod samples;

use serde_json::{Value, json};

use super::prediction::Prediction;
use crate::base::error::{Result, bail};
use crate::base::yaml::Text;
use crate::card::data::Mapping;
use crate::card::layout::Kind;
use crate::card::likelihood::Fit;
use crate::run::yields::Share;
use crate::stats::workspace::{
    self, Channel, Config, Effect, Measurement, Observation, ParameterSettings, Sample, Workspace,
};
use samples::{Bin, OutOfDomain, SURROGATE, Samples};

const SIGNAL: &str = "signal";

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
}

struct Builder<'a> {
    prediction: &'a Prediction<'a>,
    samples: Samples,
}

impl Builder<'_> {
    fn slots(&self, region: &Text) -> Result<std::ops::Range<usize>> {
        Ok(self.prediction.layout.get(Kind::Region, region)?.bins.clone())
    }

    fn fate(&self, is_safe_to_drop: bool) -> OutOfDomain {
        match (self.prediction.tallied.settings.extrapolate, is_safe_to_drop) {
            (true, _) => OutOfDomain::Trusted,
            (_, true) => OutOfDomain::Dropped,
            _ => OutOfDomain::Doubted,
        }
    }

    /// The background-only workspace from what the card gives, with a channel for each region.
    fn counted<'a>(&mut self, regions: &[&'a Text]) -> Result<(Workspace, Vec<Mapping<'a>>)> {
        let (tallied, card) = (self.prediction.tallied, &self.prediction.tallied.card);
        let directions = card
            .likelihood
            .covariance
            .as_ref()
            .map(|covariance| covariance.shifts(&card.regions))
            .transpose()?;
        let (mut channels, mut observations, mut mappings) = (Vec::new(), Vec::new(), Vec::new());
        for &name in regions {
            let region = &card.regions[name];
            let mut samples: Vec<Sample> = region
                .background
                .iter()
                .flat_map(|(sample, counts)| self.samples.published(sample, name, counts))
                .collect();
            if let Some(first) =
                card.likelihood.covariance.as_ref().and_then(|own| own.first_row(name, &card.regions))
            {
                let Sample { data, modifiers, .. } = &mut samples[0];
                modifiers.extend(directions.iter().flatten().enumerate().map(|(index, shifts)| {
                    let [hi_data, lo_data] = [1.0, -1.0].map(|sign| {
                        data.iter().zip(&shifts[first..]).map(|(count, shift)| count + sign * shift).collect()
                    });
                    Effect::Histosys { hi_data, lo_data }.named(format!("covariance_{index}"))
                }));
            }
            for ((sample, simulated), (produced, shares)) in
                card.likelihood.simulated.iter().zip(self.prediction.backgrounds())
            {
                let bins: Vec<Bin> = shares[self.slots(name)?]
                    .iter()
                    .map(|share| Bin::new(share, produced, self.fate(false)))
                    .collect();
                let mut sample = self.samples.simulated(sample, name, &bins, tallied);
                sample.modifiers.extend(
                    simulated.normalisation_error.map(|error| samples::normalisation(&sample.name, error.0)),
                );
                samples.push(sample);
            }
            channels.push(Channel { name: name.value.clone(), samples });
            observations.push(Observation {
                name: name.value.clone(),
                data: region.observed.iter().flat_map(|counts| counts.to_vec()).collect(),
            });
            mappings.push(Mapping { region: name, channel: name, bins: (0..region.bin_count()).collect() });
        }
        let config = Config { poi: "mu".into(), parameters: std::mem::take(&mut self.samples.parameters) };
        let measurements = vec![Measurement { name: card.name.clone(), config }];
        Ok((Workspace { channels, observations, measurements, version: workspace::VERSION.into() }, mappings))
    }

    fn signal(
        &mut self,
        channel: &str,
        size: usize,
        mappings: &[Mapping],
        produced: f64,
        purpose: Purpose,
    ) -> Result<Sample> {
        let Prediction { tallied, signal, interpolation, .. } = self.prediction;
        let mut slots = vec![None; size];
        for mapping in mappings.iter().filter(|mapping| mapping.channel == channel) {
            let fate =
                self.fate(purpose == Purpose::Exclusion && !tallied.card.regions[mapping.region].control);
            mapping
                .bins
                .iter()
                .zip(self.slots(mapping.region)?)
                .for_each(|(&bin, slot)| slots[bin] = Some((slot, fate)));
        }
        let empty: Share = tallied.empty_share();
        let bin = |slot: &Option<(usize, OutOfDomain)>| match *slot {
            Some((slot, fate)) => Bin::new(&signal.shares[slot], produced, fate),
            None => Bin::new(&empty, produced, OutOfDomain::Trusted),
        };
        let mut sample =
            self.samples.simulated(SIGNAL, channel, &slots.iter().map(bin).collect::<Vec<_>>(), tallied);
        for (name, residuals) in interpolation {
            let shifts: Vec<_> = slots
                .iter()
                .map(|slot| [slot.map_or(0.0, |(slot, _)| produced * residuals[slot]); 2])
                .collect();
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
        let mut builder = Builder { prediction, samples: Samples::default() };
        let (mut workspace, mappings) = match fit.published {
            Some(published) => published.resolve(&prediction.tallied.card.regions)?,
            None => builder.counted(&fit.regions)?,
        };
        let config = workspace.measurements[0].config.clone();
        let has_luminosity = config.parameters.iter().any(|settings| settings.name == "lumi");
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
                    builder.signal(&channel.name, observed.data.len(), &mappings, produced, purpose)?;
                signal.modifiers.insert(0, Effect::Normfactor(None).named(&config.poi));
                signal.modifiers.extend(has_luminosity.then(|| Effect::Lumi(None).named("lumi")));
                channel.samples.insert(0, signal);
            }
        }
        let published = fit.published.and_then(|published| published.content.clone());
        let mut model = Self { workspace, published, clipped: builder.samples.clipped };
        model.allow_mu_up_to(10.0);
        Ok(model)
    }

    /// Other tools search for the limit only within the bounds of μ.
    pub(super) fn allow_mu_up_to(&mut self, most: f64) {
        let Config { poi, parameters } = &mut self.workspace.measurements[0].config;
        parameters.retain(|settings| settings.name != *poi);
        parameters.insert(0, ParameterSettings::bounded(poi, vec![[0.0, most]]));
    }

    /// The workspace as if the ensembles' means were exact.
    pub(super) fn without_epistemic(&self) -> Workspace {
        let mut workspace = self.workspace.clone();
        workspace
            .samples_mut()
            .for_each(|sample| sample.modifiers.retain(|modifier| !modifier.name.starts_with(SURROGATE)));
        workspace
    }

    pub fn background_only(&self) -> Value {
        self.published.clone().unwrap_or_else(|| {
            let mut workspace = self.workspace.clone();
            workspace
                .channels
                .iter_mut()
                .for_each(|channel| channel.samples.retain(|sample| sample.name != SIGNAL));
            json!(workspace)
        })
    }

    /// The JSON patch that turns `base` into this workspace. It only adds the signal and drops channels
    /// if `base` is the model's own background.
    pub fn patch_from(&self, base: &Value) -> Value {
        let replace =
            |key: &str, value: Value| json!({"op": "replace", "path": format!("/{key}"), "value": value});
        let Workspace { channels, observations, measurements, .. } = &self.workspace;
        let mut operations = vec![replace("measurements", json!(measurements))];
        if *base != self.background_only() {
            operations
                .extend([replace("channels", json!(channels)), replace("observations", json!(observations))]);
            return operations.into();
        }
        for key in ["channels", "observations"] {
            for (index, entry) in base[key].as_array().map_or(&[][..], Vec::as_slice).iter().enumerate().rev()
            {
                let Some(channel) = channels.iter().find(|channel| entry["name"] == channel.name) else {
                    operations.push(json!({"op": "remove", "path": format!("/{key}/{index}")}));
                    continue;
                };
                let signal =
                    channel.samples.first().filter(|sample| key == "channels" && sample.name == SIGNAL);
                operations.extend(signal.map(|signal| json!({"op": "add", "path": format!("/channels/{index}/samples/0"), "value": signal})));
            }
        }
        operations.into()
    }
}
