//! The samples of a statistical model, and the modifiers that carry their uncertainties.

use std::collections::{BTreeMap, HashSet};

use super::mc_errors::McErrors;
use crate::card::backgrounds::Background;
use crate::recast::prediction::Prediction;
use crate::run::tally::sums::Tallied;
use crate::run::tally::yields::{Estimate, Share, member_shifts};
use crate::stats::workspace::{Effect, MC_ERROR, Modifier, ParameterSettings, Sample};

pub(super) const SIGNAL: &str = "signal";
/// A signal this many Monte Carlo errors below zero is interference, and not a fluctuation of negative weights.
const SIGNIFICANT: f64 = 3.0;

/// What becomes of the yield that rests on jets outside a surrogate's domain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum OutOfDomain {
    Dropped,
    Trusted,
    /// Kept, with a 100% uncertainty.
    Doubted,
}

/// The events of a simulated sample in one bin.
struct Bin {
    /// What the model has: the estimate, or zero in place of a negative one.
    events: f64,
    modelled: Estimate,
    /// The part of them that is uncertain by 100%.
    doubted: f64,
    /// The shifts up and down of each of the card's systematics.
    systematics: Vec<[f64; 2]>,
}

/// A sample from events that went through the card, in all the bins of one fit.
pub(super) struct Simulated<'a> {
    name: &'a str,
    /// Tells its shared Monte Carlo errors from those of another card.
    card: &'a str,
    /// By slot.
    bins: BTreeMap<usize, Bin>,
    /// For a channel's bin to which no region is mapped.
    empty: Bin,
    errors: McErrors,
}

impl<'a> Simulated<'a> {
    /// `fates` are by slot, and `produced` is the number of events before any cut.
    pub fn new(
        name: &'a str,
        shares: &[Share],
        fates: &BTreeMap<usize, OutOfDomain>,
        produced: f64,
        prediction: &'a Prediction,
    ) -> Self {
        let tallied = prediction.tallied;
        let drops_some = fates.values().any(|&fate| fate == OutOfDomain::Dropped);
        let (mut bins, mut variances, mut covariances) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        for (&slot, &fate) in fates {
            let Share { all, in_domain, .. } = &shares[slot];
            let modelled = if fate == OutOfDomain::Dropped { in_domain } else { all }.scaled(produced);
            let doubted = if fate == OutOfDomain::Doubted { all.value - in_domain.value } else { 0.0 };
            let is_deficit = name == SIGNAL && modelled.value < -SIGNIFICANT * modelled.variance.sqrt();
            let events = if is_deficit { modelled.value } else { modelled.value.max(0.0) };
            variances.insert(slot, if events == 0.0 { 0.0 } else { modelled.variance });
            for (&earlier, covariance) in &if drops_some { in_domain } else { all }.covariances {
                if *covariance != 0.0 {
                    covariances.insert([earlier, slot], produced * produced * covariance);
                }
            }
            let systematics = prediction.systematic_shifts(slot, &modelled, name == SIGNAL);
            bins.insert(slot, Bin { events, modelled, doubted: produced * doubted, systematics });
        }
        let mut errors = McErrors::new(&variances, &covariances);
        // A `staterror` acts only on positive yields.
        for (&slot, bin) in &bins {
            if bin.events < 0.0 {
                errors.shared.push(BTreeMap::from_iter(errors.independent.remove_entry(&slot)));
            }
        }
        let systematics = vec![[0.0; 2]; tallied.card.systematics.len()];
        let empty = Bin { events: 0.0, modelled: tallied.empty_share().all, doubted: 0.0, systematics };
        Self { name, card: &tallied.card.name, bins, empty, errors }
    }

    /// The relative Monte Carlo error of the total, if all bins shared theirs.
    pub fn largest_mc_error(&self) -> f64 {
        let errors: f64 = self.bins.values().map(|bin| bin.modelled.variance.sqrt()).sum();
        errors / self.bins.values().map(|bin| bin.events.abs()).sum::<f64>()
    }
}

/// Collects, beside the samples that it makes, what the measurement and the result must say of them.
#[derive(Default)]
pub(super) struct Samples {
    pub parameters: Vec<ParameterSettings>,
    /// The channels and bins in which a yield or a variation of it was raised to zero.
    pub clipped: Vec<(String, usize)>,
    /// The names that are in use.
    pub taken: HashSet<String>,
}

impl Samples {
    /// Names are joined from the user's, so that bin 1 of `SR` and the region `SR_1` could get the same.
    fn unused(&mut self, mut name: String) -> String {
        while !self.taken.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    fn note_clipped(&mut self, channel: &str, bin: usize) {
        if !self.clipped.iter().any(|(name, known)| name == channel && *known == bin) {
            self.clipped.push((channel.to_owned(), bin));
        }
    }

    /// `shifts` are up and down for each bin. An empty bin stays empty, and a positive one stays at zero or above.
    pub fn shape(
        &mut self,
        name: String,
        channel: &str,
        data: &[f64],
        shifts: &[[f64; 2]],
    ) -> Option<Modifier> {
        let (mut hi_data, mut lo_data) = (Vec::new(), Vec::new());
        for (bin, (&events, &[up, down])) in data.iter().zip(shifts).enumerate() {
            let mut ends = if events == 0.0 { [0.0; 2] } else { [events + up, events - down] };
            if events > 0.0 {
                // An error of exactly 100% can end below zero by rounding alone.
                if ends[0].min(ends[1]) < -1e-9 * events {
                    self.note_clipped(channel, bin);
                }
                ends = ends.map(|end| end.max(0.0));
            }
            hi_data.push(ends[0]);
            lo_data.push(ends[1]);
        }
        (hi_data != data || lo_data != data).then(|| Effect::Histosys { hi_data, lo_data }.named(name))
    }

    /// The part of a simulated sample in one channel, whose bins have these `slots`.
    pub fn simulated(
        &mut self,
        sample: &Simulated,
        channel: &str,
        slots: &[Option<usize>],
        tallied: &Tallied,
    ) -> Sample {
        let name = sample.name;
        let bins =
            Vec::from_iter(slots.iter().map(|slot| slot.map_or(&sample.empty, |slot| &sample.bins[&slot])));
        let yields: Vec<&Estimate> = bins.iter().map(|bin| &bin.modelled).collect();
        let data: Vec<f64> = bins.iter().map(|bin| bin.events).collect();
        for (index, bin) in bins.iter().enumerate() {
            if bin.events != bin.modelled.value {
                self.note_clipped(channel, index);
            }
        }

        let in_channel = |errors: &BTreeMap<usize, f64>| -> Vec<f64> {
            slots.iter().map(|slot| slot.and_then(|slot| errors.get(&slot).copied()).unwrap_or(0.0)).collect()
        };
        let own_errors = Effect::Staterror(in_channel(&sample.errors.independent));
        let mut modifiers = vec![own_errors.named(self.unused(format!("{name}{MC_ERROR}{channel}")))];
        for (index, errors) in sample.errors.shared.iter().enumerate() {
            let shifts: Vec<_> = in_channel(errors).into_iter().map(|shift| [shift; 2]).collect();
            let parameter = format!("{name}{MC_ERROR}shared_{}_{index}", sample.card);
            modifiers.extend(self.shape(parameter, channel, &data, &shifts));
        }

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
        for (index, (systematic, written)) in tallied.card.systematics.iter().enumerate() {
            let shifts: Vec<_> = bins.iter().map(|bin| bin.systematics[index]).collect();
            match written.in_full().flat().filter(|_| name == SIGNAL) {
                Some([up, down]) => {
                    modifiers.push(
                        Effect::Normsys { hi: lower_factor(-up), lo: lower_factor(down) }
                            .named(systematic.as_str()),
                    );
                }
                None => modifiers.extend(self.shape(systematic.value.clone(), channel, &data, &shifts)),
            }
        }
        let doubts: Vec<_> = bins.iter().map(|bin| [bin.doubted; 2]).collect();
        modifiers.extend(self.shape("out_of_domain".into(), channel, &data, &doubts));
        Sample { name: name.to_owned(), data, modifiers }
    }

    /// The samples for counts that a card gives: one, and one more for each bin that a `shapesys` cannot describe.
    pub fn published(
        &mut self,
        card: &str,
        name: &str,
        channel: &str,
        background: &Background,
    ) -> Vec<Sample> {
        let shared =
            Vec::from_iter(background.normalisation_error.map(|error| normalisation(card, name, error.0)));
        let mut main =
            Sample { name: name.to_owned(), data: background.yields.to_vec(), modifiers: shared.clone() };
        for (source, shifts) in &background.shifts {
            let shifts = Vec::from_iter(shifts.iter().map(|&shift| [shift; 2]));
            main.modifiers.extend(self.shape(
                format!("{name}_shift_{source}_{card}"),
                channel,
                &main.data,
                &shifts,
            ));
        }
        let errors = background
            .error_up
            .as_ref()
            .or(background.error.as_ref())
            .zip(background.error_down.as_ref().or(background.error.as_ref()));
        let Some((ups, downs)) = errors else { return vec![main] };
        let (mut samples, mut symmetric) = (Vec::new(), vec![0.0; main.data.len()]);
        for (bin, (&up, &down)) in ups.iter().zip(downs.iter()).enumerate() {
            let count = main.data[bin];
            if (count == 0.0 && up == 0.0) || (count > 0.0 && up == down) {
                symmetric[bin] = up;
                continue;
            }
            let parameter = self.unused(format!("{name}_error_{channel}_{bin}"));
            let only =
                |value: f64| (0..ups.len()).map(|other| if other == bin { value } else { 0.0 }).collect();
            let effect = if count == 0.0 {
                // No factor can raise a zero, so this is a shift, and only upwards.
                self.parameters.push(ParameterSettings::bounded(&parameter, vec![[0.0, 10.0]]));
                Effect::Histosys { hi_data: only(up), lo_data: only(-up) }
            } else {
                Effect::Normsys { hi: 1.0 + up / count, lo: lower_factor(down / count) }
            };
            main.data[bin] = 0.0;
            let modifiers = shared.iter().cloned().chain([effect.named(parameter)]).collect();
            samples.push(Sample { name: format!("{name}_bin_{bin}"), data: only(count), modifiers });
        }
        if symmetric.iter().any(|&error| error > 0.0) {
            let parameter = self.unused(format!("{name}_error_{channel}"));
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

/// The card's name keeps it apart from another search's, when their workspaces are joined.
pub(super) fn normalisation(card: &str, sample: &str, error: f64) -> Modifier {
    Effect::Normsys { hi: 1.0 + error, lo: lower_factor(error) }
        .named(format!("{sample}_normalisation_{card}"))
}
