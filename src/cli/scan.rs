//! `tagcast scan`

use std::cell::Cell;
use std::path::{Path, PathBuf};

use clap::Args;
use indexmap::IndexSet;

use super::many_cards::{self, Library};
use super::output::{self, Exit};
use super::run_options::RunOptions;
use crate::base::error::{Place, Result, bail};
use crate::base::output_folder::OutputFolder;
use crate::base::replace::Contents;
use crate::base::{files, inputs};
use crate::card::plan::Plan;
use crate::events::folders::expand;
use crate::recast::result::RunResult;
use crate::recast::scan::exports::{self, PointResult, ScanResult};
use crate::recast::scan::jobs::Division;
use crate::recast::scan::patches::Patches;
use crate::recast::scan::points::{Additions, Point, Scan as Points};
use crate::recast::scan::scanner::{Scanned, Scanner};
use crate::report::{canvas, folder, leftovers, limit_plot, scan_table};

/// Run cards on each point of a parameter scan, and draw the limits; running it again resumes
#[derive(Args)]
#[command(after_help = "Example: tagcast scan boosted_ttbar examples/zprime_scan.yaml -o out/scan")]
pub(super) struct Scan {
    /// The card: a path, or a name on TAGCAST_PATH or built in. `all` is every published search
    card: String,
    /// YAML or CSV, with the parameters, events and perhaps cross_section of each point
    points: PathBuf,
    /// The folder for the results
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Another card; each card's scan then goes to DIR/NAME, and their envelope to DIR. May be repeated
    #[arg(long = "card", value_name = "CARD")]
    others: Vec<String>,
    /// A table of more points, which take the list's `defaults`; may be repeated
    #[arg(long, value_name = "FILE")]
    add_points: Vec<PathBuf>,
    #[command(flatten)]
    options: RunOptions,
    /// Only print, as JSON, a job for each event file
    #[arg(long, group = "step", help_heading = CLUSTER)]
    list_jobs: bool,
    /// Only run this one of those jobs
    #[arg(long, value_name = "NAME", group = "step", help_heading = CLUSTER)]
    job: Option<String>,
    /// Merge what the jobs left, in place of reading events
    #[arg(long, group = "step", help_heading = CLUSTER)]
    collect: bool,
    /// The points have no files. Each process has N jobs, which read a generator's events from standard input
    #[arg(long, value_name = "N", requires = "step", value_parser = clap::value_parser!(u16).range(1..), help_heading = CLUSTER)]
    generated: Option<u16>,
}

const CLUSTER: &str = "On a cluster";
/// The files that sum up all points.
const SUMMARY: [&str; 7] = [
    "limits.csv",
    "limits.png",
    "limits.svg",
    "limits.pdf",
    "background.json",
    "patchset.json",
    exports::FILE_NAME,
];

fn list_jobs(scanner: &mut Scanner, scan: &Points, division: Division) -> Result<()> {
    let (mut jobs, mut warnings) = (Vec::new(), Vec::new());
    for point in &scan.points {
        jobs.extend(scanner.jobs(point, division, &mut warnings)?);
    }
    output::warn(&warnings);
    output::print_verbatim(files::to_json(&jobs))
}

fn run_job(scanner: &mut Scanner, scan: &Points, division: Division, name: &str) -> Result<()> {
    for point in scan.points.iter().filter(|point| name.split('.').next() == Some(&point.name)) {
        if let Some(job) = scanner.jobs(point, division, &mut Vec::new())?.iter().find(|job| job.name == name)
        {
            return scanner.run_job(point, job, &output::reading([&job.events]));
        }
    }
    bail!("the scan has no job `{name}`"; "--list-jobs shows their names")
}

/// `searches` are those of an envelope.
fn summary_files(result: &ScanResult, searches: &[ScanResult], patches: &Patches) -> Result<Contents> {
    let mut contents = vec![("limits.csv".into(), Some(result.table()))];
    contents.extend(canvas::files("limits", limit_plot::plot(result, searches)?.as_deref())?);
    contents.extend([
        ("background.json".into(), patches.background.as_ref().map(files::to_json)),
        ("patchset.json".into(), patches.set(result).as_ref().map(files::to_json)),
        (exports::FILE_NAME.into(), Some(files::to_json(result))),
    ]);
    Ok(contents)
}

/// One card's points so far.
#[derive(Default)]
struct Progress {
    points: Vec<PointResult>,
    patches: Patches,
}

impl Progress {
    fn add(&mut self, point: &Point, scanned: Scanned) {
        let (limits, error, warnings) = match scanned {
            Ok((result, _)) => {
                result.model.iter().for_each(|model| self.patches.add(point, model));
                (result.limits, None, result.warnings)
            }
            Err(error) => (None, Some(error.brief()), Vec::new()),
        };
        let (name, values) = (point.name.clone(), point.values.clone());
        self.points.push(PointResult { name, values, search: None, limits, error, warnings });
    }
}

impl Scan {
    fn check_card(&self, plan: &Plan, scan: &Points) -> Result<()> {
        if plan.card.luminosity.is_none() || plan.card.likelihood.fits(&plan.card).is_empty() {
            bail!("the card {} cannot give limits", plan.card.name;
                "give it a luminosity, and regions with backgrounds and observed counts");
        }
        if let Some(name) =
            scan.parameters.iter().find(|name| plan.card.parameters.contains_key(name.as_str()))
        {
            bail!(at Place::file(&self.points), "`{name}` is also a parameter of the card, and a scan's points cannot set those";
                "rename it here, or run each value by itself with --set {name}=VALUE");
        }
        Ok(())
    }

    pub fn execute(self) -> Result<Exit> {
        let is_of_many = many_cards::is_all(&self.card) || !self.others.is_empty();
        let library = match is_of_many {
            true => Library::open(&self.card, &self.others, &self.options, false)?,
            false => Library { plans: vec![self.options.plan(&self.card)?], left_out: Vec::new() },
        };
        let additions = Additions { tables: &self.add_points, is_generated: self.generated.is_some() };
        let mut scan = Points::read(&self.points, &additions)?;
        library.plans.iter().try_for_each(|plan| self.check_card(plan, &scan))?;
        scan.warnings.extend(
            library.left_out.iter().map(|(name, error)| format!("{name} is left out: {}", error.brief())),
        );
        output::warn(&scan.warnings);
        files::check_writable(&self.output)?;
        let runner = self.options.runner(&Vec::from_iter(&library.plans), Vec::new())?;
        let mut scanner = Scanner::new(runner, &self.output, is_of_many, scan.morph.as_ref())?;
        let division =
            Division { parameters: &scan.parameters, generated_runs: self.generated.map(usize::from) };
        match &self.job {
            Some(name) => run_job(&mut scanner, &scan, division, name)?,
            None if self.list_jobs => list_jobs(&mut scanner, &scan, division)?,
            None if self.collect && !scan.points.iter().any(|point| scanner.has_run(point, division)) => {
                bail!("no job has run with these events, cards and options, so there is nothing to collect";
                    "run those that --list-jobs shows with --job, or leave out --collect")
            }
            None => {
                let cards = self.scan_points(&mut scanner, &scan, division)?;
                self.draw_limits(&mut scanner, &scan, &library.plans, cards)?;
            }
        }
        Ok(Exit::Success)
    }

    /// By card.
    fn scan_points(&self, scanner: &mut Scanner, scan: &Points, division: Division) -> Result<Vec<Progress>> {
        for source in scan.points.iter().flat_map(|point| &point.sources) {
            // A point whose events are missing fails in its turn.
            let _ = inputs::found_by(|| expand(&source.events, &mut Vec::new()));
        }
        let folders =
            IndexSet::<PathBuf>::from_iter(scanner.card_folders.iter().chain([&self.output]).cloned());
        folders.iter().try_for_each(|folder| OutputFolder::open(folder).check(&SUMMARY))?;
        let has_summaries = Cell::new(true);
        let save = |result: &RunResult, target: &Path| {
            // If the scan is killed after this, the earlier summaries must not pass for those of the new points.
            if has_summaries.replace(false) {
                let removals = SUMMARY.map(|name| (name.to_owned(), None)).into();
                folders.iter().try_for_each(|folder| OutputFolder::open(folder).write(&removals))?;
            }
            folder::write(target, &folder::all_files(result, target, None)?).map(drop)
        };
        let mut cards = Vec::from_iter(scanner.card_folders.iter().map(|_| Progress::default()));
        let mut warned = IndexSet::new();
        for (point, number) in scan.points.iter().zip(1..) {
            let found = match self.collect {
                true => scanner.collect(point, division, save),
                false => scanner.point(point, |paths| output::reading(paths), save),
            };
            let found = found.unwrap_or_else(|error| cards.iter().map(|_| Err(error.clone())).collect());
            let state = match found.iter().find(|scanned| scanned.is_ok()).unwrap_or(&found[0]) {
                Ok((_, true)) => "unchanged".into(),
                Ok((_, false)) => "done".into(),
                Err(error) => format!("FAILED: {}", error.brief()),
            };
            output::note(&format!("[{number}/{}] {}: {state}", scan.points.len(), point.name));
            // The points of one reweighted sample would all say the same.
            if let [Ok((result, _))] = &found[..] {
                output::warn(
                    result
                        .warnings
                        .iter()
                        .filter(|&warning| warned.insert(warning.clone()) || point.reweighting.is_none()),
                );
            }
            cards.iter_mut().zip(found).for_each(|(card, scanned)| card.add(point, scanned));
        }
        Ok(cards)
    }

    fn draw_limits(
        &self,
        scanner: &mut Scanner,
        scan: &Points,
        plans: &[Plan],
        cards: Vec<Progress>,
    ) -> Result<()> {
        let mut searches = Vec::new();
        for (position, Progress { points, patches }) in cards.into_iter().enumerate() {
            let mut result = ScanResult::new(&plans[position].card.name, scan, points);
            match scanner.intervals(scan, position, &result) {
                Ok(intervals) => result.intervals = intervals,
                Err(error) => {
                    result.warnings.push(format!("the intervals are only interpolated: {}", error.brief()))
                }
            }
            let (target, contents) =
                (&scanner.card_folders[position], summary_files(&result, &[], &patches)?);
            if scanner.is_of_many() {
                folder::write(target, &contents)?;
            } else {
                output::write(target, &contents)?;
            }
            output::warn(&leftovers::of_scan(target, scan));
            searches.push(result);
        }
        let result = if scanner.is_of_many() {
            let envelope = ScanResult::envelope(scan, &searches);
            output::write(&self.output, &summary_files(&envelope, &searches, &Patches::default())?)?;
            let warnings = envelope
                .points
                .iter()
                .flat_map(|point| point.warnings.iter().map(|warning| (warning, &point.name)));
            let mut said = IndexSet::new();
            for (warning, point) in warnings.filter(|(warning, _)| said.insert(*warning)) {
                output::note(&format!("warning: {point}: {warning}"));
            }
            envelope
        } else {
            searches.remove(0)
        };
        output::warn(result.warnings.iter().filter(|warning| !scan.warnings.contains(warning)));
        output::print(scan_table::terminal(&result))?;
        match result.points.iter().filter(|point| point.error.is_some()).count() {
            0 => Ok(()),
            failed => {
                bail!("{failed} of {} points failed", result.points.len();
                    "mend them and scan again; the others are kept")
            }
        }
    }
}
