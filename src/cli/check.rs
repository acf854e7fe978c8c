//! `tagcast check`

use std::path::PathBuf;

use clap::Args;

use super::options::{Computing, Data};
use super::output::{self, Exit};
use crate::base::error::{Error, Place, Result, bail};
use crate::base::files::AtomicFile;
use crate::base::text::printable;
use crate::card::load::{load, shipped};
use crate::card::plan::Plan;
use crate::recast::check::checker::Checker;
use crate::recast::check::comparison::{CheckStatus, Checked, Comparison};
use crate::recast::check::{records, references};
use crate::report::checks;

/// Compare cards with their references and snapshots; exit 1 on a miss, 2 if a check could not be run
#[derive(Args)]
#[command(after_help = "Example: tagcast check analyses/boosted_ttbar.yaml --junit checks.xml")]
pub(super) struct Check {
    /// Paths or names [default: every card that is built in]
    #[arg(value_name = "CARD")]
    cards: Vec<String>,
    #[command(flatten)]
    data: Data,
    /// Check only one of the two
    #[arg(long, value_name = "KIND")]
    only: Option<Only>,
    /// Count a check whose sample or network is absent as one that could not be run, and not as skipped
    #[arg(long)]
    strict: bool,
    /// Scale each cut flow so that this row equals its reference
    #[arg(long, value_name = "CUT")]
    normalise_to: Option<String>,
    /// Rewrite the cards' snapshots; references are never rewritten
    #[arg(long, requires = "cards", conflicts_with_all = ["only", "junit", "github", "normalise_to"])]
    update: bool,
    /// Run the references that have `made_by`, and store what is found beside the card, for --recorded
    #[arg(long, requires = "cards", conflicts_with_all = ["update", "only", "junit", "github", "normalise_to"])]
    record: bool,
    /// For references that have `made_by`, check the stored record and not the sample; fail if the card has changed since
    #[arg(long, conflicts_with_all = ["update", "record"])]
    recorded: bool,
    /// Also write the outcome as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also print annotations for GitHub Actions
    #[arg(long)]
    github: bool,
    #[command(flatten)]
    computing: Computing,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Only {
    References,
    Snapshots,
}

fn plan(name: &str) -> Result<Plan> {
    let plan = Plan::compile(load(name)?)?;
    if plan.card.references.is_empty() && plan.card.snapshots.is_empty() {
        bail!(at Place::file(name), "the card has no references, so there is nothing to check it against";
            "add `references` or `snapshots`");
    }
    Ok(plan)
}

impl Check {
    fn report(
        &self,
        [card, name]: [&str; 2],
        source: Option<&str>,
        rows: Result<Vec<Comparison>>,
    ) -> Result<Checked> {
        let status = match rows {
            Ok(rows) => CheckStatus::Compared(rows),
            Err(error) if error.is_absence() && !self.strict => CheckStatus::Skipped(error),
            Err(error) => {
                output::fail(&error);
                CheckStatus::NotRun(error)
            }
        };
        let checked = Checked {
            card: card.to_owned(),
            name: name.to_owned(),
            source: source.map(str::to_owned),
            status,
        };
        output::print(checks::terminal(&checked))?;
        if self.github {
            output::print_verbatim(checks::github(&checked))?;
        }
        Ok(checked)
    }

    fn update(&self, checker: &mut Checker) -> Result<Exit> {
        let mut written = 0;
        for name in &self.cards {
            let plan = Plan::compile(load(name)?)?;
            let file = if self.record { records::update(checker, &plan)? } else { checker.update(&plan)? };
            if let Some(path) = file {
                output::print(printable(&format!("wrote {}", path.display())) + "\n")?;
                written += 1;
            }
        }
        output::warn(&checker.warnings);
        if written == 0 && self.record {
            bail!("there is nothing to record"; "only references with `made_by` have records");
        }
        if written == 0 {
            bail!("there are no snapshots to update"; "list small samples under `snapshots` in the card");
        }
        Ok(Exit::Success)
    }

    pub fn execute(self) -> Result<Exit> {
        let mut checker =
            Checker { data: &self.data.data, machine: self.computing.machine(), warnings: Vec::new() };
        if self.update || self.record {
            return self.update(&mut checker);
        }
        let names = if self.cards.is_empty() { shipped() } else { self.cards.clone() };
        let (plans, junit) = (
            Vec::from_iter(names.iter().map(|name| plan(name))),
            self.junit.as_deref().map(AtomicFile::create).transpose()?,
        );
        let references = plans.iter().flatten().flat_map(|plan| plan.card.references.values());
        let rows =
            Vec::from_iter(references.flat_map(|own| own.cutflows.values().flat_map(|rows| rows.keys())));
        if let Some(row) = self.normalise_to.as_ref().filter(|row| rows.iter().all(|own| own.value != **row))
        {
            return Err(Error::unknown("row of a reference", row, rows).during("--normalise-to"));
        }
        let mut all = Vec::new();
        for (name, plan) in names.iter().zip(&plans) {
            let Ok(plan) = plan else {
                all.push(self.report(
                    [name, "its references"],
                    Some(""),
                    plan.as_ref().map(|_| Vec::new()).map_err(Error::clone),
                )?);
                continue;
            };
            let card = &plan.card;
            checker.warnings.extend(plan.doubts.iter().cloned());
            for label in card.snapshots.keys().filter(|_| self.only != Some(Only::References)) {
                all.push(self.report([&card.name, label], None, checker.snapshot(plan, label))?);
            }
            for (label, reference) in card.references.iter().filter(|_| self.only != Some(Only::Snapshots)) {
                let row = self.normalise_to.as_deref();
                let rows = if self.recorded && reference.made_by.is_some() {
                    records::compare(plan, label, row, &mut checker.warnings)
                } else {
                    references::measure(&mut checker, plan, reference).and_then(|found| {
                        references::compare(plan, reference, &found, row, &mut checker.warnings)
                    })
                };
                all.push(self.report([&card.name, label], Some(&reference.source), rows)?);
            }
        }
        output::warn(&checker.warnings);
        output::print(checks::summary(&all))?;
        if let Some(mut file) = junit {
            file.append(checks::junit(&all).as_bytes())?;
            file.commit()?;
        }
        if all.iter().all(|checked| matches!(checked.status, CheckStatus::Skipped(_))) {
            bail!("nothing was checked"; "fetch or make the files that the checks need, or leave out --only");
        }
        let not_run = all.iter().any(|checked| matches!(checked.status, CheckStatus::NotRun(_)));
        Ok(if not_run {
            Exit::CouldNotRun
        } else if all.iter().any(Checked::has_failed) {
            Exit::CheckFailed
        } else {
            Exit::Success
        })
    }
}
