//! `tagcast surrogate train`

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::base::error::Result;
use crate::base::text::{percent, printable, significant};
use crate::base::yaml;
use crate::cli::options::Threads;
use crate::cli::{Exit, output};
use crate::physics::jet::Attribute;
use crate::report::table::Table;
use crate::training::config::{self, Config};
use crate::training::train::{Diagnostics, Training};

/// Geweke's score beyond which a chain is still drifting.
const DRIFTING: f64 = 4.0;

/// Train a Bayesian surrogate on a table and write its bundle; running it again after a kill resumes
#[derive(Args)]
#[command(after_help = "Example: tagcast surrogate train examples/train_top.yaml jets.parquet -o my-tagger")]
pub(in crate::cli) struct Train {
    /// YAML: the inputs, outputs, network and posterior
    config: PathBuf,
    /// Parquet or CSV, with a row for each jet
    table: PathBuf,
    /// The bundle: a folder, or a .tar.gz or .zip file
    #[arg(short, long, value_name = "BUNDLE")]
    output: PathBuf,
    /// In place of the configuration's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Seconds between checkpoints
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    checkpoint_every: u64,
    #[command(flatten)]
    threads: Threads,
}

fn table(chains: &[Diagnostics]) -> Table {
    let mut table = Table::new([
        "chain",
        "fit steps",
        "fit loss",
        "−ln p after fit",
        "at the end",
        "accepted",
        "distance",
        "loss drift",
    ]);
    for (number, chain) in chains.iter().enumerate() {
        let [loss, fitted, last] = [chain.fit_loss, chain.validation_nll[0], chain.validation_nll[1]]
            .map(|value| format!("{value:.4}"));
        let (accepted, drift) =
            (chain.acceptance.map(percent), chain.loss_drift.map(|drift| format!("{drift:+.1}σ")));
        let distance = significant(chain.distance, 2);
        table.push([
            number.to_string(),
            chain.fit_steps.to_string(),
            loss,
            fitted,
            last,
            accepted.unwrap_or_default(),
            distance,
            drift.unwrap_or_default(),
        ]);
    }
    table
}

impl Train {
    pub fn execute(self) -> Result<Exit> {
        let mut config: Config = yaml::read(&self.config, config::FORMAT)?;
        config.seed = self.seed.unwrap_or(config.seed);
        let training = Training::new(&config, &self.table, &self.output)?;
        output::note(&training.describe());
        let (bundle, chains) = training.run(
            self.threads.count(),
            Duration::from_secs(self.checkpoint_every),
            &output::progress(Some(0)),
        )?;
        output::print(
            table(&chains).aligned()
                + &printable(&format!("wrote {} to {}", bundle.describe(), self.output.display()))
                + "\n",
        )?;
        if chains.iter().any(|chain| chain.loss_drift.is_some_and(|drift| drift.abs() > DRIFTING)) {
            output::note("warning: the loss of a chain still drifts after its burn-in; raise `burn_in`");
        }
        if let Some(column) = bundle.inputs.columns.iter().find(|column| Attribute::named(column).is_none()) {
            output::note(&format!(
                "warning: `{column}` is not a jet attribute, so the bundle works on tables but not in cards"
            ));
        }
        Ok(Exit::Success)
    }
}
