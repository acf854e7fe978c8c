//! `tagcast new`

use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use super::output::{self, Exit};
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::text::printable;

const STARTER: &str = include_str!("starter.yaml");

/// Write a commented card to start from; it runs as it stands
#[derive(Args)]
#[command(after_help = "Example: tagcast new my_search.yaml")]
pub(super) struct New {
    /// The file to make; `.yaml` is added if it is missing
    file: PathBuf,
}

impl New {
    pub fn execute(self) -> Result<Exit> {
        let is_yaml = self.file.extension().is_some_and(|end| end == "yaml" || end == "yml");
        let path = if is_yaml { self.file } else { self.file.with_added_extension("yaml") };
        files::create_folder(files::parent(&path))?;
        let written =
            std::fs::File::create_new(&path).and_then(|mut file| file.write_all(STARTER.as_bytes()));
        written.map_err(|cause| {
            Error::io("create", &path, cause)
                .help("choose a name that is free, in a folder that you may write in")
        })?;
        output::print(
            printable(&format!("wrote {0}; edit it, and then try `tagcast validate {0}`", path.display()))
                + "\n",
        )?;
        Ok(Exit::Success)
    }
}
