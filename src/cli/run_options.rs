//! The options that `tagcast run` and `tagcast scan` share, and the plan and runner that they make.

use clap::Args;

use super::options::{Computing, Data, Parameters, Reading, toy_count};
use super::output;
use crate::base::error::{Result, bail};
use crate::base::limits;
use crate::base::units::Luminosity;
use crate::card::plan::Plan;
use crate::card::types::Card;
use crate::events::options::ReadOptions;
use crate::events::variations::Variation;
use crate::run::runner::Runner;
use crate::run::settings::{DEFAULT_DRAWS, Process, Settings};

#[derive(Args)]
pub(super) struct RunOptions {
    /// An uncertainty from weights, as NAME=envelope|replicas|hessian|symmhessian:PATTERN[,PATTERN…]; may be repeated
    #[arg(long, value_name = "SET")]
    variation: Vec<Variation>,
    /// The variation that repeats the nominal setting, if they are on another scale
    #[arg(long, value_name = "NAME")]
    central_weight: Option<String>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    pub parameters: Parameters,
    /// Also project the expected limits to this luminosity, such as 3000/fb
    #[arg(long, value_name = "VALUE", help_heading = "Limits")]
    luminosity: Option<Luminosity>,
    /// Use N pseudo-experiments for each hypothesis, in place of the asymptotic formulae
    #[arg(long, value_name = "N", value_parser = toy_count(), help_heading = "Limits")]
    toys: Option<u64>,
    /// Trust the surrogates outside their domain, and keep that signal in limits
    #[arg(long, help_heading = "Surrogates")]
    extrapolate: bool,
    /// Take the outputs from the table's columns, as when making reference yields
    #[arg(long, help_heading = "Surrogates")]
    true_outputs: bool,
    /// Sample outcomes even where they can be summed exactly
    #[arg(long, help_heading = "Surrogates")]
    sample: bool,
    /// Draws for each event, where outcomes are sampled
    #[arg(long, value_name = "N", default_value_t = DEFAULT_DRAWS, help_heading = "Surrogates")]
    draws: usize,
    /// Seeds the draws and the pseudo-experiments
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Surrogates")]
    seed: u64,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    computing: Computing,
}

impl RunOptions {
    pub fn plan(&self, card: &str) -> Result<Plan> {
        self.compile(self.parameters.cards(&[card])?.remove(0))
    }

    pub fn compile(&self, card: Card) -> Result<Plan> {
        let mut plan = Plan::compile(card)?;
        plan.read_data(&self.data.data)?;
        Ok(plan)
    }

    pub fn threads(&self) -> usize {
        self.computing.machine().threads
    }

    /// Finds out whether the card's networks and simulated backgrounds are there.
    pub fn try_out(&self, plan: &Plan) -> Result<()> {
        let runner =
            Runner::new(&[plan], self.settings(Vec::new())?, self.computing.machine(), &self.data.data)?;
        runner.with_backgrounds(&mut Vec::new()).map(drop)
    }

    pub fn runner<'a>(&'a self, plans: &[&'a Plan], processes: Vec<Process>) -> Result<Runner<'a>> {
        let mut warnings = Vec::new();
        let runner =
            Runner::new(plans, self.settings(processes)?, self.computing.machine(), &self.data.data)?;
        runner.with_backgrounds(&mut warnings).inspect(|_| output::warn(&warnings))
    }

    fn settings(&self, processes: Vec<Process>) -> Result<Settings> {
        if !(1..=limits::DRAWS).contains(&self.draws) {
            bail!("--draws is {}", self.draws; "give from 1 to {}", limits::DRAWS);
        }
        let variations = self.variation.clone();
        if let Some(twice) = (1..variations.len())
            .find(|&index| variations[..index].iter().any(|other| other.name == variations[index].name))
        {
            bail!("two variations are called `{}`", variations[twice].name;
                "join their patterns with commas, or rename one");
        }
        let read =
            ReadOptions { variations, central_weight: self.central_weight.clone(), ..self.reading.options() };
        let Self { seed, draws, sample, true_outputs, extrapolate, toys, luminosity, .. } = *self;
        Ok(Settings {
            seed,
            draws,
            sample,
            true_outputs,
            extrapolate,
            toys,
            luminosity,
            processes,
            read,
            reweighted_to: None,
        })
    }
}
