//! `tagcast scan`

use std::path::{Path, PathBuf};

use clap::Args;

use super::output::{self, Exit};
use super::run_options::RunOptions;
use crate::base::error::{Place, Result, bail};
use crate::base::output_folder::OutputFolder;
use crate::base::{files, inputs};
use crate::events::folders::expand;
use crate::recast::result::RunResult;
use crate::recast::scan::exports::{self, PointResult, ScanResult};
use crate::recast::scan::patches::Patches;
use crate::recast::scan::points::Scan as Points;
use crate::recast::scan::scanner::Scanner;
use crate::report::{canvas, folder, leftovers, limit_plot, scan_table};

/// Run a card on each point of a parameter scan, and draw the limits; running it again resumes
#[derive(Args)]
#[command(after_help = "Example: tagcast scan boosted_ttbar examples/zprime_scan.yaml -o out/scan")]
pub(super) struct Scan {
    /// The card: a path, or a name on TAGCAST_PATH or built in
    card: String,
    /// YAML or CSV, with the parameters, events and perhaps cross_section of each point
    points: PathBuf,
    /// The folder for the results
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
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
}

const CLUSTER: &str = "On a cluster";
/// The files that sum up all points.
const SUMMARY: [&str; 6] =
    ["limits.csv", "limits.png", "limits.svg", "background.json", "patchset.json", exports::FILE_NAME];

fn list_jobs(scanner: &mut Scanner, scan: &Points) -> Result<()> {
    let (mut jobs, mut warnings) = (Vec::new(), Vec::new());
    for point in &scan.points {
        jobs.extend(scanner.jobs(point, &mut warnings)?);
    }
    output::warn(&warnings);
    output::print_verbatim(files::to_json(&jobs))
}

fn run_job(scanner: &mut Scanner, scan: &Points, name: &str) -> Result<()> {
    for point in scan.points.iter().filter(|point| name.split('.').next() == Some(&point.name)) {
        if let Some(job) = scanner.jobs(point, &mut Vec::new())?.iter().find(|job| job.name == name) {
            return scanner.run_job(point, job, &output::reading([&job.events]));
        }
    }
    bail!("the scan has no job `{name}`"; "--list-jobs shows their names")
}

impl Scan {
    pub fn execute(self) -> Result<Exit> {
        let (plan, scan) = (self.options.plan(&self.card)?, Points::read(&self.points)?);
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
        output::warn(&scan.warnings);
        files::check_writable(&self.output)?;
        let mut scanner = Scanner::new(self.options.runner(&[&plan], Vec::new())?, &self.output)?;
        match &self.job {
            Some(name) => run_job(&mut scanner, &scan, name)?,
            None if self.list_jobs => list_jobs(&mut scanner, &scan)?,
            None if self.collect && !scan.points.iter().any(|point| scanner.has_run(point)) => {
                bail!("no job has run with these events, cards and options, so there is nothing to collect";
                    "run those that --list-jobs shows with --job, or leave out --collect")
            }
            None => self.draw_limits(&mut scanner, &scan, &plan.card.name)?,
        }
        Ok(Exit::Success)
    }

    fn draw_limits(&self, scanner: &mut Scanner, scan: &Points, card: &str) -> Result<()> {
        for point in &scan.points {
            // A point whose events are missing fails in its turn.
            let _ = inputs::found_by(|| expand(&point.events, &mut Vec::new()));
        }
        OutputFolder::open(&self.output).check(&SUMMARY)?;
        let save = |result: &RunResult, target: &Path| {
            // If the scan is killed after this, the earlier summary must not pass for that of the new points.
            OutputFolder::open(&self.output).write(&SUMMARY.map(|name| (name.to_owned(), None)).into())?;
            folder::write(target, &folder::all_files(result, target, None)?).map(drop)
        };
        let (mut outcomes, mut patches) = (Vec::new(), Patches::default());
        for (point, number) in scan.points.iter().zip(1..) {
            let mut outcome = PointResult {
                name: point.name.clone(),
                values: point.values.clone(),
                limits: None,
                error: None,
                warnings: Vec::new(),
            };
            let found = match self.collect {
                true => scanner.collect(point, save).map(|result| (result, false)),
                false => scanner.point(point, |paths| output::reading(paths), save),
            };
            let state = match found {
                Ok((result, is_kept)) => {
                    result.model.iter().for_each(|model| patches.add(point, model));
                    (outcome.limits, outcome.warnings) = (result.limits, result.warnings);
                    if is_kept { "unchanged".into() } else { "done".to_owned() }
                }
                Err(error) => format!("FAILED: {}", outcome.error.insert(error.brief())),
            };
            output::note(&format!("[{number}/{}] {}: {state}", scan.points.len(), point.name));
            output::warn(&outcome.warnings);
            outcomes.push(outcome);
        }
        let result = ScanResult::new(card, scan, outcomes);
        let plot = limit_plot::plot(&result)?;
        let contents = [
            Some(result.table()),
            plot.as_deref().map(canvas::png).transpose()?,
            plot.map(String::into_bytes),
            patches.background.as_ref().map(files::to_json),
            patches.set(&result).as_ref().map(files::to_json),
            Some(files::to_json(&result)),
        ];
        output::write(&self.output, &SUMMARY.map(String::from).into_iter().zip(contents).collect())?;
        output::warn(&leftovers::of_scan(&self.output, scan));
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
