//! `tagcast interpolate`

use std::path::PathBuf;

use clap::Args;
use indexmap::IndexMap;
use serde_json::json;

use super::options::Threads;
use super::output::{self, Exit};
use crate::base::error::{Result, error};
use crate::base::files;
use crate::base::text::{percent, printable, significant};
use crate::base::units::Number;
use crate::recast::scan::exports::FORMAT;
use crate::recast::scan::interpolate::Interpolator;
use crate::recast::verdict::Candidates;
use crate::report::{folder, verdict};

/// The statistical model and the limits at any parameter value between the points of a scan
#[derive(Args)]
#[command(after_help = "Example: tagcast interpolate out/scan --at mass=1900 -o out/1900")]
pub(super) struct Interpolate {
    /// A folder that `tagcast scan` wrote
    scan: PathBuf,
    /// Repeat it, or use commas, for several parameters
    #[arg(long, required = true, value_name = "NAME=VALUE", value_delimiter = ',', value_parser = assignment)]
    at: Vec<(String, f64)>,
    /// The folder for workspace.json and interpolation.json
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    threads: Threads,
}

fn assignment(text: &str) -> std::result::Result<(String, f64), String> {
    let (name, value) = text.split_once('=').ok_or("write NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.parse::<Number>()?.0))
}

impl Interpolate {
    pub fn execute(self) -> Result<Exit> {
        let interpolator = Interpolator::read(&self.scan)?;
        let (prediction, weights) = interpolator.at(&self.at)?;
        let candidates = Candidates::new(&prediction)?
            .ok_or_else(|| error!("the scan's card gives no limits"; "scan again"))?;
        let (limits, model) = candidates.verdict(self.threads.count())?;
        let [at, from] = [&self.at, &weights].map(|pairs| pairs.iter().cloned().collect::<IndexMap<_, _>>());
        let warnings = &[&prediction.signal.warnings[..], &limits.limits.warnings].concat();
        let summary = json!({"format": FORMAT, "parameters": at, "weights": from, "warnings": warnings, "limits": limits});
        output::warn(warnings);
        let mut contents = folder::model_files(Some(&model));
        contents.push(("interpolation.json".into(), Some(files::to_json(&summary))));
        output::note(&folder::write(&self.output, &contents)?);
        let parts: Vec<String> =
            weights.iter().map(|(name, weight)| format!("{} of {name}", percent(*weight))).collect();
        let heading = format!("{} pb, from {}", significant(limits.cross_section_pb, 4), parts.join(" and "));
        output::print(format!("{}\n\n{}", printable(&heading), verdict::terminal(&limits)))?;
        Ok(Exit::Success)
    }
}
