//! The samples of a statistical model, and the modifiers that carry their uncertainties.

use crate::card::backgrounds::Background;
use crate::run::tally::Tallied;
use crate::run::yields::{Estimate, Share, member_shifts};
use crate::stats::workspace::{Effect, Modifier, ParameterSettings, Sample};

/// What becomes of the yield that rests on jets outside a surrogate's domain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum OutOfDomain {
    Dropped,
    Trusted,
    /// Kept, with a 100% uncertainty.
    Doubted,
}

/// The events of a simulated sample in one bin.
pub(super) struct Bin {
    modelled: Estimate,
    /// The part of them that is uncertain by 100%.
    doubted: f64,
}

impl Bin {
    /// `produced` is the number of events before any cut.
    pub fn new(share: &Share, produced: f64, fate: OutOfDomain) -> Self {
        let modelled = if fate == OutOfDomain::Dropped { &share.in_domain } else { &share.all };
        let doubted =
            if fate == OutOfDomain::Doubted { share.all.value - share.in_domain.value } else { 0.0 };
        Self { modelled: modelled.scaled(produced), doubted: produced * doubted }
    }
}

/// Collects, beside the samples that it makes, what the measurement and the result must say of them.
#[derive(Default)]
pub(super) struct Samples {
    pub parameters: Vec<ParameterSettings>,
    /// The channels and bins in which a yield or a variation of it was raised to zero.
    pub clipped: Vec<(String, usize)>,
}

impl Samples {
    fn clip(&mut self, channel: &str, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let clip = |(bin, value): (usize, f64)| {
            if value < 0.0 && !self.clipped.iter().any(|(name, known)| name == channel && *known == bin) {
                self.clipped.push((channel.to_owned(), bin));
            }
            value.max(0.0)
        };
        values.enumerate().map(clip).collect()
    }

    /// `shifts` are up and down for each bin. An empty bin stays empty.
    pub fn shape(
        &mut self,
        name: String,
        channel: &str,
        data: &[f64],
        shifts: &[[f64; 2]],
    ) -> Option<Modifier> {
        let [hi_data, lo_data] = [(0, 1.0), (1, -1.0)].map(|(side, sign)| {
            self.clip(
                channel,
                data.iter().zip(shifts).map(|(&y, shift)| if y > 0.0 { y + sign * shift[side] } else { 0.0 }),
            )
        });
        (hi_data != data || lo_data != data).then(|| Effect::Histosys { hi_data, lo_data }.named(name))
    }

    /// A sample from events that went through the card.
    pub fn simulated(&mut self, name: &str, channel: &str, bins: &[Bin], tallied: &Tallied) -> Sample {
        let yields: Vec<&Estimate> = bins.iter().map(|bin| &bin.modelled).collect();
        let data = self.clip(channel, yields.iter().map(|bin| bin.value));
        let errors: Vec<f64> = yields
            .iter()
            .zip(&data)
            .map(|(bin, &y)| if y > 0.0 { bin.variance.sqrt() } else { 0.0 })
            .collect();
        let mut modifiers = vec![Effect::Staterror(errors).named(format!("{name}_mc_stat_{channel}"))];

        let shifts: Vec<Vec<f64>> = yields
            .iter()
            .map(|bin| {
                tallied
                    .tally
                    .by_bundle(&bin.members)
                    .flat_map(|(_, members)| member_shifts(members))
                    .collect()
            })
            .collect();
        let members = tallied
            .tally
            .bundles
            .iter()
            .flat_map(|bundle| (0..bundle.members).map(move |member| (bundle, member)));
        for (index, (bundle, member)) in members.enumerate() {
            let shifts: Vec<_> = shifts.iter().map(|bin| [bin[index]; 2]).collect();
            modifiers.extend(self.shape(
                format!("{SURROGATE}{}_member_{member}", bundle.label()),
                channel,
                &data,
                &shifts,
            ));
        }
        for (index, variation) in tallied.settings.read.variations.iter().enumerate() {
            let shifts: Vec<_> =
                yields.iter().map(|bin| bin.variations.get(index).copied().unwrap_or_default()).collect();
            modifiers.extend(self.shape(
                format!("{name}_variation_{}", variation.name),
                channel,
                &data,
                &shifts,
            ));
        }
        for (index, nuisance) in tallied.tally.nuisance_names().iter().enumerate() {
            let shifts: Vec<_> =
                yields.iter().map(|bin| tallied.tally.nuisance_shifts(&bin.members)[index]).collect();
            modifiers.extend(self.shape(format!("nuisance_{nuisance}"), channel, &data, &shifts));
        }
        for (index, output) in tallied.tally.non_closure_names().iter().enumerate() {
            let shifts: Vec<_> =
                yields.iter().map(|bin| [tallied.tally.non_closure_shifts(&bin.members)[index]; 2]).collect();
            modifiers.extend(self.shape(format!("non_closure_{output}"), channel, &data, &shifts));
        }
        let doubts: Vec<_> = bins.iter().map(|bin| [bin.doubted; 2]).collect();
        modifiers.extend(self.shape("out_of_domain".into(), channel, &data, &doubts));
        Sample { name: name.to_owned(), data, modifiers }
    }

    /// The samples for counts that a card gives: one, and one more for each bin that a `shapesys` cannot describe.
    pub fn published(&mut self, name: &str, channel: &str, background: &Background) -> Vec<Sample> {
        let shared = Vec::from_iter(background.normalisation_error.map(|error| normalisation(name, error.0)));
        let mut main =
            Sample { name: name.to_owned(), data: background.yields.to_vec(), modifiers: shared.clone() };
        let errors = background
            .error_up
            .as_ref()
            .or(background.error.as_ref())
            .zip(background.error_down.as_ref().or(background.error.as_ref()));
        let Some((ups, downs)) = errors else { return vec![main] };
        let (mut samples, mut symmetric) = (Vec::new(), vec![0.0; main.data.len()]);
        for (bin, (&up, &down)) in ups.iter().zip(downs.iter()).enumerate() {
            let (count, parameter) = (main.data[bin], format!("{name}_error_{channel}_{bin}"));
            let only =
                |value: f64| (0..ups.len()).map(|other| if other == bin { value } else { 0.0 }).collect();
            let effect = if count == 0.0 && up > 0.0 {
                // No factor can raise a zero, so this is a shift, and only upwards.
                self.parameters.push(ParameterSettings::bounded(&parameter, vec![[0.0, 10.0]]));
                Effect::Histosys { hi_data: only(up), lo_data: only(-up) }
            } else if count > 0.0 && up != down {
                Effect::Normsys { hi: 1.0 + up / count, lo: lower_factor(down / count) }
            } else {
                symmetric[bin] = up;
                continue;
            };
            main.data[bin] = 0.0;
            let modifiers = shared.iter().cloned().chain([effect.named(parameter)]).collect();
            samples.push(Sample { name: format!("{name}_bin_{bin}"), data: only(count), modifiers });
        }
        if symmetric.iter().any(|&error| error > 0.0) {
            let parameter = format!("{name}_error_{channel}");
            // pyhf stops these factors at 10, which an error larger than its yield would reach.
            let reach = |(count, error): (&f64, &f64)| {
                [1e-10, if *count > 0.0 { 10.0 + 10.0 * error / count } else { 10.0 }]
            };
            self.parameters.push(ParameterSettings::bounded(
                &parameter,
                main.data.iter().zip(&symmetric).map(reach).collect(),
            ));
            main.modifiers.push(Effect::Shapesys(symmetric).named(parameter));
        }
        [main].into_iter().chain(samples).collect()
    }
}

/// Starts the name of every nuisance parameter that stands for an ensemble's spread.
pub(super) const SURROGATE: &str = "surrogate_";

/// The factor for a relative error downwards. It must stay positive, even for errors of 100% or more.
fn lower_factor(error: f64) -> f64 {
    (1.0 - error).max(0.05)
}

pub(super) fn normalisation(sample: &str, error: f64) -> Modifier {
    Effect::Normsys { hi: 1.0 + error, lo: lower_factor(error) }.named(format!("{sample}_normalisation"))
}
