//! `tagcast run`

use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;

use super::options::{Computing, Data, Parameters, Reading, toy_count};
use super::{Exit, output};
use crate::base::error::{Error, Result, bail};
use crate::base::units::{CrossSection, Luminosity};
use crate::base::{files, limits};
use crate::card::plan::Plan;
use crate::card::types::Card;
use crate::events::input::expand;
use crate::events::options::{ReadOptions, Shard};
use crate::events::variations::Variation;
use crate::recast::result::RunResult;
use crate::report::{summary, verdict};
use crate::run::runner::{Runner, run_together};
use crate::run::settings::{DEFAULT_DRAWS, Process, SIGNAL, Settings};

/// Run a card on events: yields, their uncertainties, the statistical model and the limits
#[derive(Args)]
#[command(after_help = "Example: tagcast run boosted_ttbar events.hepmc.gz -o out")]
pub(super) struct Run {
    /// The card: a path, or a name on TAGCAST_PATH or built in
    card: String,
    /// Event files, jet tables or folders of one process; - is standard input
    #[arg(required_unless_present = "process")]
    events: Vec<PathBuf>,
    /// The folder for the results
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Another card to run in the same pass; each card's results then go to DIR/NAME. May be repeated
    #[arg(long = "card", value_name = "CARD")]
    others: Vec<String>,
    /// Give yields and no limits, so that no likelihood file is needed
    #[arg(long)]
    yields_only: bool,
    /// Files of another process, whose yields add; may be repeated
    #[arg(long, value_name = "NAME=PATH")]
    process: Vec<For<PathBuf>>,
    /// In place of the files' own, with a unit: 1.2pb, or NAME=1.2pb for one process
    #[arg(long, value_name = "VALUE")]
    cross_section: Vec<For<CrossSection>>,
    /// Multiplies the cross-section: 1.3, or NAME=1.3 for one process
    #[arg(long, value_name = "K")]
    k_factor: Vec<For<f64>>,
    /// Take every n-th event, starting with the i-th; `tagcast merge` joins the shards
    #[arg(long, value_name = "i/n")]
    shard: Option<Shard>,
    #[command(flatten)]
    analysis: Analysis,
}

/// The options that scans share.
#[derive(Args)]
pub(super) struct Analysis {
    /// An uncertainty from weights, as NAME=envelope|replicas|hessian|symmhessian:PATTERN[,PATTERN…]; may be repeated
    #[arg(long, value_name = "SET")]
    variation: Vec<Variation>,
    /// The variation that repeats the nominal setting, if they are on another scale
    #[arg(long, value_name = "NAME")]
    central_weight: Option<String>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    parameters: Parameters,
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

/// A value, perhaps after the name of the process that it is for.
#[derive(Clone)]
struct For<T>(Option<String>, T);

impl<T: FromStr<Err: ToString>> FromStr for For<T> {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let (name, value) =
            text.split_once('=').map_or((None, text), |(name, value)| (Some(name.to_owned()), value));
        Ok(Self(name, value.parse().map_err(|cause: T::Err| cause.to_string())?))
    }
}

impl Analysis {
    pub fn plan(&self, card: &str) -> Result<Plan> {
        self.compile(self.parameters.cards(&[card])?.remove(0))
    }

    fn compile(&self, card: Card) -> Result<Plan> {
        let mut plan = Plan::compile(card)?;
        plan.card.read_data(&self.data.data)?;
        Ok(plan)
    }

    pub fn runner<'a>(&self, plan: &'a Plan, processes: Vec<Process>) -> Result<Runner<'a>> {
        let (data, mut warnings) = (&self.data.data, Vec::new());
        let runner = Runner::new(plan, self.settings(processes)?, self.computing.machine(), data)?;
        runner.with_backgrounds(data, &mut warnings).inspect(|_| output::warn(&warnings))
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
        Ok(Settings { seed, draws, sample, true_outputs, extrapolate, toys, luminosity, processes, read })
    }
}

/// The value for the process `name`: its own, or else the one without a name.
fn value_for<T: Copy>(values: &[For<T>], name: &str, names: &[&str], flag: &str) -> Result<Option<T>> {
    if let Some(unknown) =
        values.iter().filter_map(|value| value.0.as_deref()).find(|own| !names.contains(own))
    {
        return Err(Error::unknown("process", unknown, names).during(flag));
    }
    let given = |wanted: Option<&str>| match values
        .iter()
        .filter(|value| value.0.as_deref() == wanted)
        .collect::<Vec<_>>()[..]
    {
        [] => Ok(None),
        [value] => Ok(Some(value.1)),
        _ => bail!("{flag} is given twice for `{name}`"; "give it once, or for each process as NAME=VALUE"),
    };
    Ok(given(Some(name))?.or(given(None)?))
}

impl Run {
    fn processes(&self) -> Result<(Vec<Process>, Vec<Vec<PathBuf>>)> {
        let mut paths = indexmap::IndexMap::<&str, Vec<PathBuf>>::new();
        self.events.iter().for_each(|path| paths.entry(SIGNAL).or_default().push(path.clone()));
        for For(name, path) in &self.process {
            let Some(name) = name else {
                bail!("--process {} has no name", path.display(); "write --process NAME=PATH")
            };
            paths.entry(name).or_default().push(path.clone());
        }
        let names: Vec<&str> = paths.keys().copied().collect();
        if names.len() > 1 && self.cross_section.iter().any(|value| value.0.is_none()) {
            bail!("there are several processes, and --cross-section names none";
                "write --cross-section {}=VALUE", names[0]);
        }
        let (mut processes, mut files, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        for (name, paths) in &paths {
            let cross_section = value_for(&self.cross_section, name, &names, "--cross-section")?;
            let k_factor = value_for(&self.k_factor, name, &names, "--k-factor")?.unwrap_or(1.0);
            if !(k_factor > 0.0 && k_factor < 1e30) {
                bail!("--k-factor is {k_factor}"; "give a positive number");
            }
            processes.push(Process { cross_section, k_factor, ..Process::named(name) });
            files.push(expand(paths, &mut warnings)?);
        }
        output::warn(&warnings);
        Ok((processes, files))
    }

    /// Several cards get a subfolder each.
    fn folders(&self, plans: &[Plan]) -> Result<Vec<PathBuf>> {
        if plans.len() == 1 {
            return Ok(vec![self.output.clone()]);
        }
        let safe = |c: char| if c.is_alphanumeric() || c == '-' { c } else { '_' };
        let names: Vec<String> =
            plans.iter().map(|plan| plan.card.name.chars().take(100).map(safe).collect()).collect();
        match (1..names.len())
            .find(|&index| names[..index].iter().any(|other| other.eq_ignore_ascii_case(&names[index])))
        {
            Some(twice) => {
                bail!("two of the cards are called `{}`", names[twice]; "give each a `name` of its own")
            }
            None => Ok(names.iter().map(|name| self.output.join(name)).collect()),
        }
    }

    pub fn execute(self) -> Result<Exit> {
        let names = Vec::from_iter([&self.card].into_iter().chain(&self.others).map(String::as_str));
        let mut cards = self.analysis.parameters.cards(&names)?;
        cards.iter_mut().filter(|_| self.yields_only).for_each(Card::drop_likelihood);
        let plans = cards.into_iter().map(|card| self.analysis.compile(card)).collect::<Result<Vec<_>>>()?;
        let ((processes, paths), folders) = (self.processes()?, self.folders(&plans)?);
        let mut runners = plans
            .iter()
            .map(|plan| self.analysis.runner(plan, processes.clone()))
            .collect::<Result<Vec<_>>>()?;
        folders.iter().try_for_each(|folder| files::check_writable(folder))?;
        let progress = output::reading(
            paths.iter().chain(runners.iter().flat_map(|runner| &runner.background_files)).flatten(),
        );
        let tallies = run_together(&mut runners, &paths, self.shard.unwrap_or(Shard::WHOLE), &progress)?;
        progress.finish_and_clear();
        // One card's failed fit must not cost the others their results.
        let (mut exit, mut verdicts) = (Exit::Success, Vec::new());
        for (index, (tallied, folder)) in tallies.iter().zip(&folders).enumerate() {
            output::print(if index > 0 { "\n" } else { "" })?;
            let published = RunResult::new(tallied, runners[0].threads).and_then(|result| {
                output::publish(&result, folder, runners[0].threads).map(|()| verdict::brief(&result))
            });
            let brief = published.unwrap_or_else(|error| {
                output::fail(&error);
                exit = Exit::CouldNotRun;
                "failed".into()
            });
            verdicts.push(format!("{}: {brief}", tallied.card.name));
        }
        if verdicts.len() > 1 {
            output::print(format!("\n{}", summary::lines(&verdicts)))?;
        }
        Ok(exit)
    }
}
