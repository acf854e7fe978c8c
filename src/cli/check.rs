//! `tagcast check`

use std::path::PathBuf;

use clap::Args;

use super::options::Computing;
use super::{Exit, output};
use crate::base::error::{Place, Result, bail};
use crate::base::text::printable;
use crate::card::load::{load, shipped};
use crate::card::plan::Plan;
use crate::recast::check::{Comparison, compare};
use crate::report::table::Table;

/// Compare cards with their reference yields; exit 1 on a miss, 2 if a reference could not be run
#[derive(Args)]
#[command(after_help = "Example: tagcast check analyses/boosted_ttbar.yaml")]
pub(super) struct Check {
    /// Paths or names [default: every card that is built in]
    #[arg(value_name = "CARD")]
    cards: Vec<String>,
    /// Another folder in which to look for the reference samples; may be repeated
    #[arg(long, value_name = "DIR")]
    data: Vec<PathBuf>,
    #[command(flatten)]
    computing: Computing,
}

fn side_by_side(comparisons: Vec<Comparison>) -> Table {
    let mut table = Table::new(["", "tagcast", "reference", "ratio", "allowed", ""]);
    for Comparison { quantity, found, expected, ratio, allowed, passed } in comparisons {
        let ratio = ratio.map(|ratio| format!("{ratio:.3}")).unwrap_or_default();
        table.push([
            format!("  {quantity}"),
            found,
            expected,
            ratio,
            allowed,
            if passed { "ok" } else { "FAILED" }.into(),
        ]);
    }
    table
}

impl Check {
    fn plan(name: &str) -> Result<Plan> {
        let plan = Plan::compile(load(name)?)?;
        if plan.card.references.is_empty() {
            bail!(at Place::file(name), "the card has no references, so there is nothing to check it against";
                "add `references`");
        }
        Ok(plan)
    }

    pub fn execute(self) -> Result<Exit> {
        let mut exits = Vec::new();
        for name in if self.cards.is_empty() { shipped() } else { self.cards.clone() } {
            let Ok(plan) = Self::plan(&name).inspect_err(output::fail) else {
                exits.push(Exit::CouldNotRun);
                continue;
            };
            for (label, reference) in &plan.card.references {
                output::print(
                    printable(&format!(
                        "{} on {label} (source: {})",
                        plan.card.name,
                        reference.source.trim()
                    )) + "\n",
                )?;
                let (exit, shown) = match compare(&plan, reference, &self.data, self.computing.machine())
                    .inspect_err(output::fail)
                {
                    Ok(rows) if rows.iter().all(|row| row.passed) => {
                        (Exit::Success, side_by_side(rows).aligned())
                    }
                    Ok(rows) => (Exit::CheckFailed, side_by_side(rows).aligned()),
                    Err(_) => (Exit::CouldNotRun, "  NOT RUN\n".into()),
                };
                output::print(shown + "\n")?;
                exits.push(exit);
            }
        }
        let [passed, failed, not_run] = [Exit::Success, Exit::CheckFailed, Exit::CouldNotRun]
            .map(|wanted| exits.iter().filter(|exit| **exit == wanted).count());
        output::print(format!("references: {passed} passed, {failed} failed, {not_run} could not be run\n"))?;
        Ok(exits.into_iter().max().unwrap_or(Exit::CouldNotRun))
    }
}
