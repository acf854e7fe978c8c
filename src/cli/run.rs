//! `tagcast run`

use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;

use super::output::{self, Exit};
use super::run_options::RunOptions;
use crate::base::error::{Error, Result, bail};
use crate::base::inputs;
use crate::base::units::{CrossSection, is_scale};
use crate::card::plan::Plan;
use crate::card::types::Card;
use crate::events::folders::expand;
use crate::events::options::Shard;
use crate::recast::result::RunResult;
use crate::report::{folder, leftovers, summary, verdict};
use crate::run::session::Session;
use crate::run::settings::{Process, SIGNAL};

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
    options: RunOptions,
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
    let is_named = |name: &&str| values.iter().any(|value| value.0.as_deref() == Some(name));
    if given(None)?.is_some() && names.iter().all(is_named) {
        bail!("{flag} is given twice for `{name}`, with and without its name"; "leave one of them out");
    }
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
            if !is_scale(k_factor) {
                bail!("--k-factor is {k_factor}"; "give a positive number");
            }
            processes.push(Process { cross_section, k_factor, ..Process::named(name) });
            files.push(inputs::found_by(|| expand(paths, &mut warnings))?);
        }
        output::warn(&warnings);
        Ok((processes, files))
    }

    /// Several cards get a subfolder each, and a single one gets none.
    fn subfolders(plans: &[Plan]) -> Result<Vec<String>> {
        let mut names: Vec<String> = Vec::new();
        if plans.len() == 1 {
            return Ok(names);
        }
        for plan in plans {
            let name = leftovers::card_folder(&plan.card.name);
            if names.iter().any(|other| other.eq_ignore_ascii_case(&name)) {
                bail!("two of the cards are called `{name}`"; "give each a `name` of its own");
            }
            names.push(name);
        }
        Ok(names)
    }

    pub fn execute(self) -> Result<Exit> {
        let names = Vec::from_iter([&self.card].into_iter().chain(&self.others).map(String::as_str));
        let mut cards = self.options.parameters.cards(&names)?;
        cards.iter_mut().filter(|_| self.yields_only).for_each(Card::drop_likelihood);
        let plans = cards.into_iter().map(|card| self.options.compile(card)).collect::<Result<Vec<_>>>()?;
        let (processes, paths) = self.processes()?;
        let subfolders = Self::subfolders(&plans)?;
        let mut folders = Vec::from_iter(subfolders.iter().map(|name| self.output.join(name)));
        if folders.is_empty() {
            folders.push(self.output.clone());
        }
        let mut runner = self.options.runner(&Vec::from_iter(&plans), processes)?;
        runner.shard = self.shard.unwrap_or(Shard::WHOLE);
        for (plan, target) in plans.iter().zip(&folders) {
            folder::check(target, &plan.card)?;
        }
        let progress = output::reading(paths.iter().flatten().chain(runner.background_files()));
        let tallies = Session::run(&runner, &paths, &progress)?;
        progress.finish_and_clear();
        // One card's failed fit must not cost the others their results.
        let (mut exit, mut verdicts) = (Exit::Success, Vec::new());
        for (index, (tallied, folder)) in tallies.iter().zip(&folders).enumerate() {
            output::print(if index > 0 { "\n" } else { "" })?;
            let published = RunResult::new(tallied, runner.machine.threads).and_then(|result| {
                output::publish(&result, folder, runner.machine.threads).map(|()| verdict::brief(&result))
            });
            let brief = published.unwrap_or_else(|error| {
                output::fail(&error);
                exit = Exit::CouldNotRun;
                "failed".into()
            });
            verdicts.push(format!("{}: {brief}", tallied.card.name));
        }
        if verdicts.len() > 1 {
            output::warn(&leftovers::in_folder(&self.output, &Vec::new(), &subfolders));
            output::print(format!("\n{}", summary::lines(&verdicts)))?;
        }
        Ok(exit)
    }
}
