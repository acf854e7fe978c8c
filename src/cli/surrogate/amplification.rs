//! `tagcast surrogate amplification`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::base::error::{Result, bail};
use crate::base::files;
use crate::base::text::significant;
use crate::calibration::amplification::{compare, points};
use crate::cli::output::{self, Exit};
use crate::report;
use crate::table::Table;

/// Say how many true points any generator's sample is worth, on ever finer bins of equal probability
#[derive(Args)]
#[command(
    after_help = "Example: tagcast surrogate amplification generated.csv true.csv --axis pt --axis mass --training-rows 10000"
)]
pub(in crate::cli) struct Amplification {
    /// Parquet or CSV: the generator's points, unweighted and as many as you can afford
    generated: PathBuf,
    /// A large true sample that the generator was not trained on
    truth: PathBuf,
    /// A column, or an expression on columns
    #[arg(long, value_name = "EXPRESSION", required = true, allow_hyphen_values = true)]
    axis: Vec<String>,
    /// The number of points that the generator was trained on
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    training_rows: Option<u64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Amplification {
    pub fn execute(self) -> Result<Exit> {
        let read = |path| {
            points(&Table::open(path, &Vec::from_iter(self.axis.iter().map(String::as_str)))?, &self.axis)
        };
        let (generated, truth) = (read(&self.generated)?, read(&self.truth)?);
        let binnings = compare(&generated, &truth, &self.axis, self.training_rows);
        if binnings.is_empty() {
            bail!("{} true points are too few to bin along {} axes", truth.len(), self.axis.len(); "give more, or fewer axes");
        }
        let mut table =
            report::table::Table::new(["axes", "bins", "divergence", "equivalent events", "amplification"]);
        for own in &binnings {
            let worth = own
                .direct
                .equivalent_events
                .map_or("too many to tell".into(), |events| significant(events, 3));
            let factor = own.direct.amplification.map(|factor| significant(factor, 3)).unwrap_or_default();
            table.push([
                own.axes.join(", "),
                own.bins.to_string(),
                significant(own.direct.divergence, 3),
                worth,
                factor,
            ]);
        }
        let all = json!({"generated_rows": generated.len(), "true_rows": truth.len(), "binnings": binnings});
        if self.json {
            output::print_verbatim(files::to_json(&all))?;
        } else {
            output::print(table.aligned())?;
        }
        Ok(Exit::Success)
    }
}
