//! Options that several commands share.

use std::collections::HashSet;
use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;

use crate::base::error::{Place, Result, bail, error};
use crate::base::units::Number;
use crate::base::yaml::Located;
use crate::card::load::load;
use crate::card::plan::Plan;
use crate::card::types::Card;
use crate::events::options::{ReadOptions, TableDeclaration};
use crate::network::runtime::Device;
use crate::physics::cluster::Algorithm;
use crate::run::runner::Machine;
use crate::surrogate::bundle::manifest::Manifest;
use crate::surrogate::engine::choice::{EngineChoice, EngineKind};

const GPU_BATCH: u32 = 20_000;

#[derive(Args)]
#[command(next_help_heading = "Computing")]
pub(super) struct Threads {
    /// Worker threads; results do not depend on it [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Threads {
    pub fn count(&self) -> usize {
        self.threads.map_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get), usize::from)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Computing")]
pub(super) struct Computing {
    /// What runs the networks [default: native, or ort where native cannot]
    #[arg(long)]
    engine: Option<EngineKind>,
    /// cpu, cuda or cuda:N; a GPU that is not there is an error
    #[arg(long, default_value = "cpu")]
    device: Device,
    /// Gather N events for one solve, while the threads read on [default: 20000 on a GPU, otherwise off]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    batch: Option<u32>,
    #[command(flatten)]
    threads: Threads,
}

impl Computing {
    pub fn machine(&self) -> Machine {
        Machine {
            threads: self.threads.count(),
            batch: self
                .batch
                .or((self.device != Device::Cpu).then_some(GPU_BATCH))
                .map(|events| events as usize),
            engine: EngineChoice { kind: self.engine, device: self.device },
        }
    }
}

#[derive(Args)]
#[group(id = "data_folders")]
pub(super) struct Data {
    /// Another folder in which to look for samples, likelihoods and networks; may be repeated
    #[arg(long, value_name = "DIR")]
    pub data: Vec<PathBuf>,
}

#[derive(Args)]
pub(super) struct Parameters {
    /// Override one of the card's `parameters`; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
}

impl Parameters {
    pub fn cards(&self, names: &[&str]) -> Result<Vec<Card>> {
        let mut cards = names.iter().map(|name| load(name)).collect::<Result<Vec<_>>>()?;
        self.apply(&mut cards)?;
        Ok(cards)
    }

    /// A parameter is set in each of the cards that has it, and one must.
    pub fn apply(&self, cards: &mut [Card]) -> Result<()> {
        let mut seen = HashSet::new();
        for text in &self.set {
            let Some((name, value)) = text.split_once('=').filter(|(name, _)| seen.insert(name.trim()))
            else {
                bail!("--set {text} has no value, or is given twice"; "write --set NAME=VALUE, once for each parameter");
            };
            let (name, value) = (
                name.trim(),
                Located { value: value.trim().to_owned(), place: Place::file(format!("--set {text}")) },
            );
            let is_known = cards.iter().any(|card| card.parameters.contains_key(name));
            let mut chosen = cards.iter_mut().filter(|card| !is_known || card.parameters.contains_key(name));
            chosen.try_for_each(|card| card.set(name, value.clone()))?;
        }
        Ok(())
    }

    pub fn plan(&self, name: &str) -> Result<Plan> {
        Plan::compile(self.cards(&[name])?.remove(0))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading events")]
pub(super) struct Reading {
    /// Read only the first N events of each file
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_events: Option<u64>,
    /// Keep the complete events of a file that is cut off
    #[arg(long)]
    allow_truncated: bool,
    /// The HepMC weight to use as the nominal one [default: found by name]
    #[arg(long, value_name = "NAME")]
    nominal_weight: Option<String>,
    /// The total weight of each table's events, those without a row included
    #[arg(long, value_name = "W", allow_hyphen_values = true, help_heading = TABLES)]
    sum_weights: Option<f64>,
    /// The number of those events
    #[arg(long, value_name = "N", help_heading = TABLES)]
    total_events: Option<u64>,
    /// The table has every jet above this pT
    #[arg(long, value_name = "GEV", help_heading = TABLES)]
    min_pt: Option<Number>,
    /// The table has every jet below this |η|
    #[arg(long, value_name = "ETA", help_heading = TABLES)]
    max_abs_eta: Option<Number>,
    /// The algorithm of the table's jets
    #[arg(long, help_heading = TABLES)]
    jet_algorithm: Option<Algorithm>,
    /// Their radius
    #[arg(long, value_name = "R", help_heading = TABLES)]
    jet_radius: Option<Number>,
}

const TABLES: &str = "Jet tables (in place of their metadata)";

impl Reading {
    pub fn options(&self) -> ReadOptions {
        let limit = TableDeclaration::UNLIMITED;
        let number = |number: Option<Number>| number.map(|number| number.0.clamp(-limit, limit));
        let table = TableDeclaration {
            events: self.total_events,
            sum_weights: self.sum_weights,
            min_pt: number(self.min_pt),
            max_abs_eta: number(self.max_abs_eta),
            jet_algorithm: self.jet_algorithm,
            jet_radius: number(self.jet_radius),
        };
        let nominal_weight = self.nominal_weight.clone();
        ReadOptions {
            max_events: self.max_events,
            allow_truncated: self.allow_truncated,
            nominal_weight,
            table,
            ..ReadOptions::default()
        }
    }
}

/// Fewer than a hundred toys cannot resolve 5%.
pub(super) fn toy_count() -> clap::builder::RangedU64ValueParser {
    clap::value_parser!(u64).range(100..=crate::base::limits::TOYS)
}

/// The output and threshold that `--above OUTPUT=VALUE` names.
pub(super) fn working_point(text: &str, manifest: &Manifest) -> Result<(usize, f64)> {
    let parsed =
        text.split_once('=').and_then(|(name, value)| Some((name.trim(), value.parse::<Number>().ok()?.0)));
    let (name, threshold) = parsed
        .ok_or_else(|| error!("--above is `{text}`"; "write it as {}=0.99", manifest.outputs[0].name))?;
    Ok((manifest.output(name)?, threshold))
}
