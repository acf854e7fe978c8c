//! `tagcast surrogate extract`

use std::path::PathBuf;

use clap::Args;

use crate::base::error::Result;
use crate::base::text::printable;
use crate::base::{files, yaml};
use crate::cli::options::{Reading, Threads};
use crate::cli::output::{self, Exit};
use crate::training::config::Config;
use crate::training::extract::Extraction;

/// Make a training table from events: each jet's attributes and particles, and a fixed encoder's outputs
#[derive(Args)]
#[command(
    after_help = "Example: tagcast surrogate extract recipe.yaml qcd.hepmc --scores qcd_scores.csv -o qcd.parquet"
)]
pub(in crate::cli) struct Extract {
    /// A training's YAML file, which defines the jets and their particles
    config: PathBuf,
    /// A HepMC file; - is standard input
    events: PathBuf,
    /// The tagger's outputs, with the columns `event`, `jet` and, as a check, `pt`; only its jets are taken
    #[arg(long, value_name = "TABLE")]
    scores: Option<PathBuf>,
    /// The Parquet file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    threads: Threads,
}

impl Extract {
    pub fn execute(self) -> Result<Exit> {
        let config =
            Config::parse(&yaml::read_text(files::open(&self.config)?, &self.config)?, &self.config)?;
        let (options, progress) = (self.reading.options(), output::reading([&self.events]));
        let extraction = Extraction::new(&config, self.scores.as_deref(), &options)?;
        let (jets, warnings) =
            extraction.write(&self.events, &self.output, self.threads.count(), &progress)?;
        progress.finish_and_clear();
        output::warn(&warnings);
        output::print(printable(&format!("wrote {jets} jets to {}", self.output.display())) + "\n")?;
        Ok(Exit::Success)
    }
}
