//! `tagcast report`

use std::path::PathBuf;

use clap::Args;

use super::options::Threads;
use super::output::{self, Exit};
use crate::base::error::Result;
use crate::base::output_folder::OutputFolder;
use crate::base::{files, inputs};
use crate::recast::result::{self, RunResult};
use crate::report::folder;

/// Draw report.html and the plots again, from result.json alone
#[derive(Args)]
#[command(after_help = "Example: tagcast report out")]
pub(super) struct Report {
    /// A folder that `tagcast run` wrote, or its result.json
    #[arg(value_name = "DIR")]
    result: PathBuf,
    /// The folder to write in [default: the result's]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
}

impl Report {
    pub fn execute(self) -> Result<Exit> {
        let ((path, tallied), threads) = (result::read(&self.result)?, self.threads.count());
        let target = self.output.as_deref().unwrap_or(files::parent(&path));
        OutputFolder::open(target).check(&[result::REPORT_NAME])?;
        let contents = folder::report_files(&RunResult::new(&tallied, threads)?, target, Some(threads))?;
        // Beside its own result, the report belongs with the other files.
        if inputs::read_as(&target.join(result::FILE_NAME)).is_some() {
            output::note(&folder::write(target, &contents)?);
        } else {
            output::write(target, &contents)?;
        }
        Ok(Exit::Success)
    }
}
