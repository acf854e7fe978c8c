//! `tagcast completions`

use clap::Args;

use super::output::{self, Exit};
use crate::base::error::Result;

/// Print the script with which a shell completes tagcast's commands and options
#[derive(Args)]
#[command(after_help = "Example: source <(tagcast completions bash)")]
pub(super) struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn execute(self, mut program: clap::Command) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "tagcast", &mut script);
        output::print_verbatim(script).map(|()| Exit::Success)
    }
}
