//! `tagcast example`

use std::path::PathBuf;

use clap::Args;

use super::output::{self, Exit};
use crate::base::error::{Result, bail};
use crate::base::replace::replace_files;
use crate::base::text::printable;

const FILES: [(&str, &[u8]); 5] = [
    ("top_pairs.yaml", include_bytes!("../../examples/tutorial/top_pairs.yaml")),
    ("train.yaml", include_bytes!("../../examples/tutorial/train.yaml")),
    ("check_cards.yml", include_bytes!("../../examples/check_cards.yml")),
    ("events.hepmc.gz", include_bytes!("../../examples/zprime_tt_2000_vertices.hepmc.gz")),
    ("jets.parquet", include_bytes!("../../examples/samples/zprime_tt_2000.parquet")),
];

/// Write a card, events and a table of jets to try tagcast on
#[derive(Args)]
#[command(after_help = "Example: tagcast example demo")]
pub(super) struct Example {
    /// The folder to write in; no file in it is replaced
    #[arg(value_name = "DIR", default_value = "tagcast-example")]
    folder: PathBuf,
}

impl Example {
    pub fn execute(self) -> Result<Exit> {
        if let Some(taken) =
            FILES.iter().map(|(name, _)| self.folder.join(name)).find(|path| path.symlink_metadata().is_ok())
        {
            bail!("{} exists", taken.display(); "name another folder");
        }
        replace_files(
            &self.folder,
            &FILES.map(|(name, bytes)| (name.to_owned(), Some(bytes.to_vec()))).into(),
        )?;
        output::note(&format!(
            "wrote {} in {}",
            FILES.map(|(name, _)| name).join(", "),
            self.folder.display()
        ));
        let place = printable(&self.folder.to_string_lossy());
        output::print(format!(
            "In {place}, try this, and then open out/report.html:\n\n    tagcast run top_pairs.yaml events.hepmc.gz -o out\n"
        ))?;
        Ok(Exit::Success)
    }
}
