//! `tagcast limit`

use std::path::{Path, PathBuf};

use clap::Args;

use super::options::{Threads, toy_count};
use super::output::{self, Exit};
use crate::base::error::{Error, Place, Result, bail};
use crate::base::{files, python_json};
use crate::report::verdict::{best_fit, conclusion, limits_table};
use crate::stats::inference::{Counts, Inference, Toys};
use crate::stats::model::StatisticalModel;
use crate::stats::patch;
use crate::stats::workspace::Workspace;

/// CLs and 95% upper limits for any pyhf workspace
#[derive(Args)]
#[command(after_help = "Example: tagcast limit BkgOnly.json.gz --patch out/patch.json --json")]
pub(super) struct Limit {
    /// pyhf JSON, plain or compressed, a folder that `tagcast run` wrote, or - for standard input
    workspace: PathBuf,
    /// A JSON patch or a pyhf patch set to apply; may be repeated
    #[arg(short, long, value_name = "FILE")]
    patch: Vec<PathBuf>,
    /// The patch to take from a set
    #[arg(long, value_name = "NAME", requires = "patch")]
    patch_name: Option<String>,
    /// [default: the first]
    #[arg(long, value_name = "NAME")]
    measurement: Option<String>,
    /// Only CLs at μ = 1, and no upper limits
    #[arg(long)]
    cls_only: bool,
    /// Use N pseudo-experiments for each hypothesis, in place of the asymptotic formulae
    #[arg(long, value_name = "N", value_parser = toy_count())]
    toys: Option<u64>,
    /// Seeds the pseudo-experiments
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: Threads,
}

fn read(path: &Path) -> Result<Vec<u8>> {
    if path == "-" { files::read_json_stream(std::io::stdin(), path) } else { files::read_json_bytes(path) }
}

impl Limit {
    pub fn execute(mut self) -> Result<Exit> {
        if self.workspace.is_dir() {
            self.workspace.push(crate::recast::result::WORKSPACE_NAME);
        }
        if self.patch.iter().chain([&self.workspace]).filter(|path| *path == "-").count() > 1 {
            bail!("- is given twice, and standard input can be read once"; "give the others as files");
        }
        let mut document = python_json::parse(&read(&self.workspace)?, &self.workspace)?;
        let mut has_set = false;
        for path in &self.patch {
            let text = read(path)?;
            has_set |= patch::is_set(&text);
            patch::apply(&mut document, &text, path, self.patch_name.as_deref())
                .map_err(|error| error.at(&Place::file(path)))?;
        }
        if self.patch_name.is_some() && !has_set {
            bail!("--patch-name is given, and no --patch is a patch set"; "leave it out");
        }
        let placed = |error: Error| error.at(&Place::file(&self.workspace));
        let model = Workspace::from_json(&document)
            .and_then(|workspace| StatisticalModel::new(&workspace, self.measurement.as_deref()))
            .map_err(placed)?;
        let toys = self.toys.map(|count| Toys { count, seed: self.seed, threads: self.threads.count() });
        let limits = Inference::new(&model, toys)
            .and_then(|mut inference| inference.limits(!self.cls_only, Counts::Real))
            .map_err(placed)?;
        output::warn(&limits.warnings);
        if self.json {
            output::print_verbatim(files::to_json(&limits))?;
            output::warn(&limits.status.advice().map(str::to_owned));
        } else {
            output::print(format!(
                "{}{}\n{}\n",
                limits_table(&limits, !self.cls_only).aligned(),
                best_fit(&limits),
                conclusion(&limits)
            ))?;
        }
        Ok(Exit::Success)
    }
}
