//! `tagcast surrogate pack`

use std::path::PathBuf;

use clap::Args;

use crate::base::error::Result;
use crate::base::folder::Found;
use crate::base::inputs;
use crate::base::text::printable;
use crate::cli::options::Computing;
use crate::cli::output::{self, Exit};
use crate::surrogate::bundle::Bundle;
use crate::surrogate::bundle::draft::Draft;
use crate::surrogate::bundle::{manifest, model_card, test_vectors};
use crate::surrogate::domain::ranges::FALSE_ALARM_RATE;
use crate::surrogate::list_table;
use crate::surrogate::model::Model;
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
    fn pack(&self, described: Bundle) -> Result<Draft> {
        let (described, probes) = match &self.table {
            Some(path) => {
                let machine = self.computing.machine();
                let table = list_table::open_for(&described, path, machine.engine, machine.threads)?;
                let (described, probes) = survey(described, &table, |_| true)?;
                let probes = probes.with_lists(&described, &table)?;
                (described, probes)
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
        pack(described, probes, self.computing.machine().engine, self.false_alarm_rate)
    }

    /// The description is the edited manifest of a bundle, which may be the one to replace.
    fn repack(&self) -> Result<Draft> {
        let earlier = Found::Disk(self.description.clone());
        // While the test vectors hold, the networks compute what they did, and the guard holds too.
        if self.table.is_none()
            && let Ok(draft) = Draft::of(&earlier)
            && Model::open(draft.bundle.clone(), self.computing.machine().engine, &[]).is_ok()
        {
            return Ok(draft);
        }
        let mut draft = self.pack(inputs::unrecorded(|| read_description(&self.description))?)?;
        draft.add_documents(&earlier)?;
        Ok(draft)
    }

    pub fn execute(self) -> Result<Exit> {
        let is_manifest = self.description.ends_with(manifest::FILE_NAME)
            && self.description.with_file_name(test_vectors::FILE_NAME).exists();
        let mut draft;
        if is_manifest {
            draft = self.repack()?;
            output::warn(&draft.renew_readme(&self.description));
            output::warn(&draft.left_out(&Found::Disk(self.description.clone()))?);
        } else {
            draft = self.pack(read_description(&self.description)?)?;
            output::warn(&draft.renew_readme(&self.output));
        }
        output::warn(&draft.write(&self.output)?);
        output::warn(&model_card::mismatch(&draft.bundle, &Found::Disk(self.output.clone()))?);
        output::print(
            printable(&format!("packed {} in {}", draft.bundle.describe(), self.output.display())) + "\n",
        )?;
        Ok(Exit::Success)
    }
}
