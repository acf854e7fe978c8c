//! `tagcast surrogate verify`

use clap::Args;

use crate::base::error::Result;
use crate::base::folder::Found;
use crate::base::text::{percent, printable};
use crate::cli::options::{Computing, Data};
use crate::cli::output::{self, Exit};
use crate::surrogate::bundle::Bundle;
use crate::surrogate::bundle::model_card;
use crate::surrogate::model::Model;

/// Check a bundle's manifest, checksums, domain, test vectors and model card
#[derive(Args)]
#[command(after_help = "Example: tagcast surrogate verify particlenet-top-pytorch --engine ort")]
pub(in crate::cli) struct Verify {
    /// A folder, an archive, or a name on TAGCAST_PATH or built in
    bundle: String,
    /// Fail a bundle that has no test vectors from its publisher's own framework
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    computing: Computing,
}

impl Verify {
    pub fn execute(self) -> Result<Exit> {
        let found = Bundle::locate(&self.bundle, &Found::current_folder())?;
        let bundle = Bundle::load(&found)?;
        output::warn(&model_card::mismatch(&bundle, &found)?);
        let model = Model::open(bundle.into(), self.computing.machine().engine, &self.data.data)?;
        let manifest = &model.bundle().manifest;
        let ranges = manifest.domain.as_ref().map_or(0, |domain| domain.ranges.len());
        let guard = manifest.domain.as_ref().and_then(|domain| domain.guard).map_or(String::new(), |guard| {
            format!(", and a guard with {} false alarms", percent(guard.false_alarm_rate))
        });
        let publisher = model.publisher_deviation()?;
        let whose = match publisher {
            Some((count, miss)) => {
                format!("{count} from the publisher's own framework, reproduced to {miss:.1e}")
            }
            None => {
                "none from the publisher, so nothing shows that the description fits the networks".to_owned()
            }
        };
        let lines = [
            model.bundle().describe(),
            format!("checksums     {} files match", manifest.sha256.len()),
            format!("domain        {ranges} of {} inputs have a range{guard}", manifest.inputs.len()),
            format!(
                "test vectors  reproduced to {:.1e} by {}; tagcast made these itself",
                model.test_vector_deviation()?,
                model.engine()
            ),
            format!("              {whose}"),
        ];
        output::print(lines.map(|line| printable(&line) + "\n").concat())?;
        if self.strict && publisher.is_none() {
            output::note(
                "failed: --strict needs the publisher's test vectors; add them with `tagcast surrogate pack --vectors`",
            );
            return Ok(Exit::CheckFailed);
        }
        Ok(Exit::Success)
    }
}
