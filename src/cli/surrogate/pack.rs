//! `tagcast surrogate pack`

use std::path::PathBuf;

use clap::Args;

use crate::base::error::{Place, Result};
use crate::base::folder::Found;
use crate::base::text::printable;
use crate::base::yaml::Located;
use crate::base::{files, inputs};
use crate::cli::options::Computing;
use crate::cli::output::{self, Exit};
use crate::surrogate::bundle::Bundle;
use crate::surrogate::bundle::draft::Draft;
use crate::surrogate::bundle::test_vectors::{PublisherVector, TestVectors};
use crate::surrogate::bundle::{manifest, model_card, test_vectors};
use crate::surrogate::domain::ranges::FALSE_ALARM_RATE;
use crate::surrogate::list_table;
use crate::surrogate::model::Model;
use crate::surrogate::pack::description::read_description;
use crate::surrogate::pack::probes::{Probes, survey};
use crate::surrogate::pack::{accept, pack, publisher_table};

/// Make a bundle from ONNX files and their description
#[derive(Args)]
#[command(
    after_help = "Example: tagcast surrogate pack description.yaml --table train.parquet --vectors checks.csv -o my-tagger"
)]
pub(in crate::cli) struct Pack {
    /// A YAML file with the manifest's keys, less those that are filled in
    description: PathBuf,
    /// The training table, for the validity domain and a check of the description
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// A table of inputs with what your own framework makes of them; a bundle that gives anything else is refused
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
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
    fn publisher_vectors(&self, bundle: &Bundle) -> Result<Option<Located<Vec<PublisherVector>>>> {
        let Some(path) = &self.vectors else { return Ok(None) };
        let (vectors, warning) = publisher_table::read(path, bundle)?;
        output::warn(&warning);
        Ok(Some(vectors))
    }

    /// `earlier` are the publisher's vectors to use if none are given.
    fn pack(&self, described: Bundle, earlier: Located<Vec<PublisherVector>>) -> Result<Draft> {
        let published = self.publisher_vectors(&described)?.unwrap_or(earlier);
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
        if published.is_empty() {
            output::note(
                "warning: without --vectors from your own framework, swapped inputs or a wrong unit go unnoticed",
            );
        }
        if described.manifest.is_flow() && !probes.has_outputs() && published.is_empty() {
            output::note(
                "warning: without a --table that holds the real outputs, a wrong direction of time or scaling goes unnoticed",
            );
        }
        if described.manifest.domain.is_none() {
            output::note(
                "warning: without a --table or `domain`, the bundle cannot tell when it extrapolates",
            );
        }
        pack(described, probes, &published, self.computing.machine().engine, self.false_alarm_rate)
    }

    /// The description is the edited manifest of a bundle, which may be the one to replace.
    fn repack(&self) -> Result<Draft> {
        let earlier = Found::Disk(self.description.clone());
        // While the test vectors hold, the networks compute what they did, and the guard holds too.
        if self.table.is_none()
            && let Ok(draft) = Draft::of(&earlier)
            && let Ok(model) = Model::open(draft.bundle.clone(), self.computing.machine().engine, &[])
        {
            return match self.publisher_vectors(&draft.bundle)? {
                Some(vectors) => draft.with_publisher_vectors(accept(&model, &vectors)?),
                None => Ok(draft),
            };
        }
        let path = self.description.with_file_name(test_vectors::FILE_NAME);
        let stored =
            inputs::unrecorded(|| files::parse_json::<TestVectors>(&files::read_json_bytes(&path)?, &path));
        let published = Located {
            value: stored.map(|stored| stored.publisher).unwrap_or_default(),
            place: Place::file(&path),
        };
        let mut draft = self.pack(inputs::unrecorded(|| read_description(&self.description))?, published)?;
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
            draft = self.pack(read_description(&self.description)?, Located::default())?;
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
