//! `tagcast show`

use clap::Args;

use super::options::Parameters;
use super::output::{self, Exit};
use crate::base::error::{Error, Result};
use crate::report::card;

/// Describe a card: what was validated, its parameters, the files it needs, and its selections
#[derive(Args)]
#[command(after_help = "Example: tagcast show atlas_1605_03814")]
pub(super) struct Show {
    /// A path, or a name on TAGCAST_PATH or built in
    card: String,
    /// Print the card itself, with its imports written out, as a start for your own
    #[arg(long)]
    yaml: bool,
    #[command(flatten)]
    parameters: Parameters,
}

impl Show {
    pub fn execute(self) -> Result<Exit> {
        let plan = self.parameters.plan(&self.card)?;
        if self.yaml {
            output::print_verbatim(
                serde_saphyr::to_string(&plan.card.without_checks()).map_err(Error::new)?,
            )?;
        } else {
            output::print(card::show(&plan))?;
        }
        Ok(Exit::Success)
    }
}
