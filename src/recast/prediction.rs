//! Expected events in each slot of a card, with their uncertainties as results show them.

use indexmap::IndexMap;
use serde::Serialize;

use crate::base::error::{Result, bail};
use crate::base::units::Number;
use crate::base::yaml::Text;
use crate::card::layout::{Layout, Selection, SelectionKind};
use crate::events::options::Shard;
use crate::run::settings::Process;
use crate::run::tally::sums::Tallied;
use crate::run::tally::yields::{Efficiencies, Estimate, Share};

pub(crate) struct Prediction<'a> {
    pub tallied: &'a Tallied,
    pub layout: Layout,
    pub signal: Efficiencies,
    /// Of each simulated background of the card.
    pub simulated: Vec<Efficiencies>,
    /// For a signal between scanned points: each named error of interpolating, by slot, as an efficiency.
    pub interpolation: Vec<(String, Vec<f64>)>,
}

/// A cut-flow row, or the total of some bins. Yields are null without a cross-section or luminosity.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Count {
    /// Generated events, each counted with its probability to get here.
    pub events: f64,
    pub sum_weights: f64,
    /// Of all generated events.
    pub efficiency: f64,
    pub efficiency_mc_stat: f64,
    pub efficiency_epistemic: f64,
    pub efficiency_non_closure: f64,
    #[serde(rename = "yield")]
    pub yields: Option<f64>,
    pub poisson: Option<f64>,
    pub mc_stat: Option<f64>,
    pub epistemic: Option<f64>,
    pub non_closure: Option<f64>,
    pub out_of_domain: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Row {
    pub cut: String,
    #[serde(flatten)]
    pub count: Count,
}

/// A region or histogram. Lists have an entry for each bin, and yields are in events.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Binned {
    /// Empty for a region of one bin. An open end is "inf" or "-inf".
    pub edges: Vec<Number>,
    /// Of bins in several variables. `edges` then counts them from 0.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bin_names: Vec<String>,
    /// The ensemble's mean, with the part that is out of domain.
    #[serde(rename = "yield")]
    pub yields: Option<Vec<f64>>,
    /// The square root of the yield.
    pub poisson: Option<Vec<f64>>,
    /// From the finite number of generated events.
    pub mc_stat: Option<Vec<f64>>,
    /// The standard deviation of the members' yields.
    pub epistemic: Option<Vec<f64>>,
    /// What the surrogates missed on held-out jets, beyond that spread.
    pub non_closure: Option<Vec<f64>>,
    /// The part of the yield that rests on jets outside a surrogate's domain.
    pub out_of_domain: Option<Vec<f64>>,
    pub efficiency: Vec<f64>,
    /// By bundle and then member.
    pub members: IndexMap<String, Vec<Vec<f64>>>,
    pub members_in_domain: IndexMap<String, Vec<Vec<f64>>>,
    /// The yields at the two ends of each weight variation.
    pub variations: IndexMap<String, Band>,
    /// The yields with each nuisance input of a surrogate at +1σ and −1σ.
    pub nuisances: IndexMap<String, Band>,
    /// The yields with each of the card's systematics at +1σ and −1σ.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub systematics: IndexMap<String, Band>,
    /// By sample: those that the card gives, and those simulated. A published workspace's are not listed.
    pub backgrounds: IndexMap<String, Vec<f64>>,
    pub observed: Option<Vec<f64>>,
    pub total: Count,
    /// Of the events that read a surrogate's output, the weighted share that read one out of its domain.
    pub out_of_domain_event_share: f64,
    pub cutflow: Vec<Row>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Band {
    pub up: Vec<f64>,
    pub down: Vec<f64>,
}

impl<'a> Prediction<'a> {
    pub fn new(tallied: &'a Tallied) -> Result<Self> {
        let layout = Layout::of(&tallied.card)?;
        let simulated = tallied.card.likelihood.simulated.iter().zip(&tallied.tally.backgrounds).map(
            |((name, sample), runs)| {
                let own = tallied.efficiencies(
                    &Process { cross_section: sample.cross_section, ..Process::named(name) },
                    runs,
                    layout.slots,
                )?;
                if own.cross_section_pb.is_none() && tallied.tally.shard == Shard::WHOLE {
                    bail!(at name.place, "the background `{name}` has no cross-section ({})",
                    own.processes[0].cross_section_origin;
                    "give it a `cross_section`");
                }
                Ok(own)
            },
        );
        let simulated = simulated.collect::<Result<_>>()?;
        Ok(Self {
            signal: tallied.signal(layout.slots)?,
            tallied,
            layout,
            simulated,
            interpolation: Vec::new(),
        })
    }

    /// For each simulated background, the events produced and their shares.
    pub fn backgrounds(&self) -> impl Iterator<Item = (f64, &[Share])> {
        let per_pb = self.tallied.card.luminosity.map_or(0.0, |luminosity| luminosity.per_pb());
        self.simulated
            .iter()
            .map(move |own| (per_pb * own.cross_section_pb.unwrap_or_default(), &own.shares[..]))
    }

    pub fn out_of_domain_share_of(&self, regions: &[&Text]) -> Result<f64> {
        let totals = regions.iter().map(|name| Ok(self.layout.get(SelectionKind::Region, name)?.total));
        Ok(self.signal.out_of_domain_share(&totals.collect::<Result<Vec<_>>>()?))
    }

    /// The signal events produced at the card's luminosity. Interference can make it negative.
    pub fn produced(&self) -> Option<f64> {
        Some(self.tallied.card.luminosity?.per_pb() * self.signal.reference_pb()?)
    }

    /// For each of the card's systematics, how far +1σ raises an `estimate` of this slot, and how far −1σ lowers it.
    /// Sizes are the signal's alone, but a varied detector acts on simulated backgrounds too.
    pub fn systematic_shifts(&self, slot: usize, estimate: &Estimate, is_signal: bool) -> Vec<[f64; 2]> {
        let (nominal, mut varied, mut all) = (estimate.value, &estimate.systematics[..], Vec::new());
        for written in self.tallied.card.systematics.values() {
            let (systematic, sides);
            systematic = written.in_full();
            (sides, varied) = varied.split_at(systematic.varied_sides());
            let in_region = || {
                let selection = self.layout.binned().find(|selection| selection.bins.contains(&slot))?;
                let sizes = systematic.regions.get(&selection.name)?;
                Some([sizes.get(slot - selection.bins.start).or(sizes.first())?.0; 2])
            };
            all.push(match *sides {
                [up, down] => [up - nominal, nominal - down],
                [up] => [up - nominal; 2],
                _ if is_signal => {
                    systematic.flat().or_else(in_region).unwrap_or_default().map(|size| size * nominal)
                }
                _ => [0.0; 2],
            });
        }
        all
    }

    pub fn count(&self, slot: usize) -> Count {
        let share = &self.signal.shares[slot];
        let scaled = |efficiency: f64| self.produced().map(|produced| produced * efficiency);
        let size = |error: f64| scaled(error).map(f64::abs);
        let (mc_stat, epistemic) = (share.all.variance.sqrt(), self.tallied.epistemic(&share.all));
        let non_closure = self.tallied.non_closure(&share.all);
        Count {
            events: share.events,
            sum_weights: share.sum_weights,
            efficiency: share.all.value,
            efficiency_mc_stat: mc_stat,
            efficiency_epistemic: epistemic,
            efficiency_non_closure: non_closure,
            yields: scaled(share.all.value),
            poisson: scaled(share.all.value).map(|events| events.max(0.0).sqrt()),
            mc_stat: size(mc_stat),
            epistemic: size(epistemic),
            non_closure: size(non_closure),
            out_of_domain: scaled(share.all.value - share.in_domain.value),
        }
    }

    pub fn cutflow(&self, selection: &Selection) -> Vec<Row> {
        selection
            .labelled_rows()
            .map(|(cut, slot)| Row { cut: cut.to_owned(), count: self.count(slot) })
            .collect()
    }

    pub fn binned(&self, selection: &Selection) -> Binned {
        let counts: Vec<Count> = selection.bins.clone().map(|slot| self.count(slot)).collect();
        let column = |of: fn(&Count) -> Option<f64>| counts.iter().map(of).collect();
        let shares = &self.signal.shares[selection.bins.clone()];
        let scaled = |estimates: &mut dyn Iterator<Item = &Estimate>| -> Vec<Estimate> {
            estimates.filter_map(|estimate| Some(estimate.scaled(self.produced()?))).collect()
        };
        let all = scaled(&mut shares.iter().map(|share| &share.all));
        let in_domain = scaled(&mut shares.iter().map(|share| &share.in_domain));
        let positions: Vec<usize> = (0..self.tallied.tally.variants()).collect();
        let members = |bins: &[Estimate]| {
            let bundles = self.tallied.tally.by_bundle(&positions).filter(|_| !bins.is_empty());
            let yields = |&member: &usize| bins.iter().map(|bin| bin.members[member]).collect();
            bundles.map(|(bundle, members)| (bundle.label(), members.iter().map(yields).collect())).collect()
        };
        let bands = |names: Vec<String>, shifts: &dyn Fn(usize, &Estimate) -> Vec<[f64; 2]>| {
            let shifts =
                Vec::from_iter(selection.bins.clone().zip(&all).map(|(slot, bin)| shifts(slot, bin)));
            let end = |index: usize, side: usize, sign: f64| {
                all.iter().zip(&shifts).map(|(bin, shifts)| bin.value + sign * shifts[index][side]).collect()
            };
            let named = names.into_iter().enumerate().filter(|_| !all.is_empty());
            named
                .map(|(index, name)| (name, Band { up: end(index, 0, 1.0), down: end(index, 1, -1.0) }))
                .collect()
        };
        let (tally, variations) = (&self.tallied.tally, &self.tallied.settings.read.variations);
        let [reading, outside] = selection.reading.map(|slot| self.signal.shares[slot].all.value);
        let card = &self.tallied.card;
        let region = card.regions.get(&selection.name).filter(|_| selection.kind == SelectionKind::Region);
        let given = region
            .iter()
            .flat_map(|region| &region.background)
            .map(|(name, own)| (name.value.clone(), own.yields.to_vec()));
        let simulated = card
            .likelihood
            .simulated
            .keys()
            .zip(self.backgrounds())
            .filter(|_| region.is_none() || !card.likelihood.is_published(&selection.name))
            .map(|(name, (produced, shares))| {
                (
                    name.value.clone(),
                    shares[selection.bins.clone()].iter().map(|share| produced * share.all.value).collect(),
                )
            });
        Binned {
            backgrounds: given.chain(simulated).collect(),
            observed: region.and_then(|region| Some(region.observed.as_ref()?.to_vec())),
            edges: selection.edges.iter().copied().map(Number).collect(),
            bin_names: selection.cells.iter().flat_map(|cells| cells.names.clone()).collect(),
            yields: column(|count| count.yields),
            poisson: column(|count| count.poisson),
            mc_stat: column(|count| count.mc_stat),
            epistemic: column(|count| count.epistemic),
            non_closure: column(|count| count.non_closure),
            out_of_domain: column(|count| count.out_of_domain),
            efficiency: counts.iter().map(|count| count.efficiency).collect(),
            members: members(&all),
            members_in_domain: members(&in_domain),
            variations: bands(variations.iter().map(|own| own.name.clone()).collect(), &|_, bin| {
                bin.variations.clone()
            }),
            nuisances: bands(tally.nuisance_names(), &|_, bin| tally.nuisance_shifts(&bin.members)),
            systematics: bands(
                card.systematics.keys().map(|name| name.value.clone()).collect(),
                &|slot, bin| self.systematic_shifts(slot, bin, true),
            ),
            total: self.count(selection.total),
            out_of_domain_event_share: if reading == 0.0 { 0.0 } else { outside / reading },
            cutflow: self.cutflow(selection),
        }
    }
}
