//! `tagcast export`

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::options::Threads;
use super::output::{self, Exit};
use crate::base::error::{Result, bail};
use crate::base::{files, inputs};
use crate::recast::distribution::Distribution;
use crate::recast::prediction::Prediction;
use crate::recast::ranking;
use crate::recast::result::RunResult;
use crate::report::export::{csv, hepdata, tex, yoda};

/// Write a result as YODA, a HEPData submission, CSV, LaTeX tables or BibTeX
#[derive(Args)]
#[command(after_help = "Example: tagcast export out -o signal.yoda")]
pub(super) struct Export {
    /// A folder that `tagcast run` wrote, or its result.json
    #[arg(value_name = "DIR")]
    result: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// [default: by the file's ending, .yoda, .zip, .csv, .tex or .bib]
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
    /// Cut flows, yields and limits as tables
    Latex,
    /// All that the result used
    Bibtex,
}

impl Export {
    pub fn execute(self) -> Result<Exit> {
        let ending = self.output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let format = match (self.format, ending.as_str()) {
            (Some(format), _) => format,
            (None, "yoda") => Format::Yoda,
            (None, "zip") => Format::Hepdata,
            (None, "csv") => Format::Csv,
            (None, "tex") => Format::Latex,
            (None, "bib") => Format::Bibtex,
            _ => {
                bail!("the name {} does not tell the format", self.output.display(); "end it in .yoda, .zip, .csv, .tex or .bib, or pass --format")
            }
        };
        let stored = ranking::read(&self.result)?;
        let tallies = Vec::from_iter(stored.iter().filter_map(|(_, stored)| Some(&stored.as_ref().ok()?.1)));
        if inputs::read_as(&self.output).is_some() {
            bail!("the export would replace the result itself"; "give -o another name");
        }
        let fitted = || {
            tallies
                .iter()
                .map(|tallied| RunResult::new(tallied, self.threads.count()))
                .collect::<Result<Vec<_>>>()
        };
        let distributions =
            |tallied| Prediction::new(tallied).map(|prediction| Distribution::all(&prediction));
        let bytes = match (format, &tallies[..]) {
            (Format::Latex, _) => tex::tables(&fitted()?),
            (Format::Bibtex, _) => tex::bibliography(&fitted()?),
            (Format::Yoda, [tallied]) => yoda::estimates(&tallied.card.name, &distributions(tallied)?),
            (Format::Hepdata, [_]) => hepdata::submission(&fitted()?[0])?,
            (Format::Csv, [tallied]) => csv::table(&distributions(tallied)?),
            _ => {
                bail!("this format holds one card's result, and the folder has {}", tallies.len(); "give that card's folder in it")
            }
        };
        files::write(&self.output, &bytes)?;
        if let [tallied] = tallies[..] {
            output::warn(&crate::recast::warnings::warnings(&Prediction::new(tallied)?));
        }
        Ok(Exit::Success)
    }
}
