//! `tagcast surrogate train`

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::base::error::Result;
use crate::base::text::{percent, printable, significant};
use crate::base::{files, inputs, yaml};
use crate::cli::options::Threads;
use crate::cli::output::{self, Exit};
use crate::physics::attribute::Attribute;
use crate::report::model_card;
use crate::report::table::Table;
use crate::surrogate::bundle::store::RECIPE;
use crate::training::chain::Diagnostics;
use crate::training::checkpoint::Pace;
use crate::training::config::{self, Config};
use crate::training::train::{Trained, Training};
use crate::training::tuning::Trial;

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

fn trial_table(trials: &[Trial]) -> Table {
    let mut table = Table::new(["posterior", "deviance", "pull width", "within 1σ", ""]);
    for trial in trials {
        let [deviance, width] =
            [trial.deviance, trial.pull_width].map(|value| value.map(|value| format!("{value:.3}")));
        let fate = if trial.kept { Some("kept".to_owned()) } else { trial.failure.clone() };
        let cells = [deviance, width, trial.covered.map(percent), fate].map(Option::unwrap_or_default);
        table.push([trial.posterior.to_string()].into_iter().chain(cells));
    }
    table
}

impl Train {
    pub fn execute(self) -> Result<Exit> {
        let read_recipe = || yaml::read_text(files::open(&self.config)?, &self.config);
        // A bundle may be trained again from its own recipe, which goes into the new one as it is.
        let recipe =
            if self.config.ends_with(RECIPE) { inputs::unrecorded(read_recipe) } else { read_recipe() }?;
        let mut config: Config = yaml::parse(&recipe, &self.config, config::FORMAT)?;
        config.seed = self.seed.unwrap_or(config.seed);
        let mut training = Training::new(&config, &self.table, &self.output)?;
        output::note(&training.describe());
        output::warn(training.table_warnings());
        let Trained { mut draft, chains, trials, model_card } = training.run(&Pace {
            threads: self.threads.count(),
            interval: Duration::from_secs(self.checkpoint_every),
            progress: output::progress(Some(0)),
        })?;
        draft.set_recipe(&recipe);
        let mut sections = vec![table(&chains).aligned(), trial_table(&trials).aligned()];
        if let Some(card) = &model_card {
            draft.set_model_card(model_card::files(card)?);
            sections.push(model_card::terminal(card));
        }
        output::warn(&draft.renew_readme(&self.output));
        output::warn(&draft.write(&self.output)?);
        training.finish();
        let bundle = &draft.bundle;
        sections.push(printable(&format!("wrote {} to {}", bundle.describe(), self.output.display())) + "\n");
        output::print(sections.join("\n"))?;
        match &model_card {
            Some(card) => output::warn(&card.warnings),
            None => output::note("warning: no rows were held out, so the bundle has no non-closure"),
        }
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
