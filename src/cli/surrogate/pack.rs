//! `tagcast surrogate pack`

use std::path::PathBuf;

use clap::Args;

use crate::base::error::Result;
use crate::base::text::printable;
use crate::cli::options::Computing;
use crate::cli::{Exit, output};
use crate::events::table::Table;
use crate::surrogate::domain::FALSE_ALARM_RATE;
use crate::surrogate::pack::{Probes, pack, read_description, survey};

/// Make a bundle from ONNX files and their description
#[derive(Args)]
#[command(after_help = "Example: tagcast surrogate pack description.yaml --table train.parquet -o my-tagger")]
pub(in crate::cli) struct Pack {
    /// A YAML file with the manifest's keys, less those that are filled in
    description: PathBuf,
    /// The training table, for the validity domain and a check of the description
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// The bundle: a folder, or a .tar.gz or .zip file
    #[arg(short, long, value_name = "BUNDLE")]
    output: PathBuf,
    /// The share of the table's jets that the domain may flag, up to 0.2; with 0, it checks ranges only
    #[arg(long, value_name = "SHARE", default_value_t = FALSE_ALARM_RATE, value_parser = share, requires = "table")]
    false_alarm_rate: f64,
    #[command(flatten)]
    computing: Computing,
}

fn share(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=0.2).contains(share)).ok_or("give a number from 0 to 0.2")
}

impl Pack {
    pub fn execute(self) -> Result<Exit> {
        let described = read_description(&self.description)?;
        let (described, probes) = match &self.table {
            Some(path) => {
                let table =
                    Table::open(path, &Vec::from_iter(described.inputs.columns.iter().map(String::as_str)))?;
                survey(described, &table, |_| true)?
            }
            None => (described, Probes::default()),
        };
        if described.manifest.is_flow() && !probes.has_outputs() {
            output::note(
                "warning: without a --table that holds the real outputs, a wrong direction of time or scaling goes unnoticed",
            );
        }
        if described.manifest.domain.is_none() {
            output::note(
                "warning: without a --table or `domain`, the bundle cannot tell when it extrapolates",
            );
        }
        let draft = pack(described, probes, self.computing.machine().engine, self.false_alarm_rate)?;
        draft.write(&self.output)?;
        output::print(
            printable(&format!("packed {} in {}", draft.bundle.describe(), self.output.display())) + "\n",
        )?;
        Ok(Exit::Success)
    }
}
