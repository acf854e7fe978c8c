//! `tagcast surrogate archive`

use std::path::PathBuf;

use clap::Args;

use crate::base::error::Result;
use crate::base::folder::Found;
use crate::base::text::printable;
use crate::cli::output::{self, Exit};
use crate::surrogate::bundle::Bundle;
use crate::surrogate::bundle::draft::Draft;
use crate::surrogate::bundle::model_card;

/// Write a bundle as one archive for HEPData or Zenodo, with its digest unchanged
#[derive(Args)]
#[command(after_help = "Example: tagcast surrogate archive my-tagger -o my-tagger.tar.gz")]
pub(in crate::cli) struct Archive {
    /// A folder, an archive, or a name on TAGCAST_PATH or built in
    bundle: String,
    /// A .tar.gz or .zip file; any other name becomes a folder
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Archive {
    pub fn execute(self) -> Result<Exit> {
        let found = Bundle::locate(&self.bundle, &Found::current_folder())?;
        let draft = Draft::of(&found)?;
        output::warn(&model_card::mismatch(&draft.bundle, &found)?);
        output::warn(&draft.left_out(&found)?);
        output::warn(&draft.write(&self.output)?);
        output::print(
            printable(&format!("wrote {} to {}", draft.bundle.describe(), self.output.display())) + "\n",
        )?;
        Ok(Exit::Success)
    }
}
