//! `tagcast export`

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::options::Threads;
use super::output::{self, Exit};
use crate::base::error::{Result, bail};
use crate::base::{files, inputs};
use crate::recast::distribution::Distribution;
use crate::recast::prediction::Prediction;
use crate::recast::result::{self, RunResult};
use crate::report::export::{csv, hepdata, yoda};

/// Write a result as YODA, as a HEPData submission or as CSV
#[derive(Args)]
#[command(after_help = "Example: tagcast export out -o signal.yoda")]
pub(super) struct Export {
    /// A folder that `tagcast run` wrote, or its result.json
    #[arg(value_name = "DIR")]
    result: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// [default: by the file's ending, .yoda, .zip or .csv]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Yoda,
    /// The zip archive that HEPData takes
    Hepdata,
    Csv,
}

impl Export {
    pub fn execute(self) -> Result<Exit> {
        let ending = self.output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let format = match (self.format, ending.as_str()) {
            (Some(format), _) => format,
            (None, "yoda") => Format::Yoda,
            (None, "zip") => Format::Hepdata,
            (None, "csv") => Format::Csv,
            _ => {
                bail!("the name {} does not tell the format", self.output.display(); "end it in .yoda, .zip or .csv, or pass --format")
            }
        };
        let (_, tallied) = result::read(&self.result)?;
        if inputs::read_as(&self.output).is_some() {
            bail!("the export would replace the result itself"; "give -o another name");
        }
        let prediction = Prediction::new(&tallied)?;
        let bytes = match format {
            Format::Yoda => yoda::estimates(&tallied.card.name, &Distribution::all(&prediction)),
            Format::Hepdata => hepdata::submission(&RunResult::new(&tallied, self.threads.count())?)?,
            Format::Csv => csv::table(&Distribution::all(&prediction)),
        };
        files::write(&self.output, &bytes)?;
        output::warn(&crate::recast::warnings::warnings(&prediction));
        Ok(Exit::Success)
    }
}
