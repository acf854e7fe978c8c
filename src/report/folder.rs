//! The files in a result's folder.

use std::path::Path;

use super::plots::{Plot, plots};
use super::{canvas, html};
use crate::base::error::Result;
use crate::base::files;
use crate::base::output_folder::OutputFolder;
use crate::base::parallel::map_each;
use crate::base::replace::Contents;
use crate::card::types::Card;
use crate::recast::model::SignalModel;
use crate::recast::result::{self, RunResult};

const PLOTS: &str = "plots/";

/// Finds out before a run of `card` whether `folder` can take its results.
pub(crate) fn check(folder: &Path, card: &Card) -> Result<()> {
    let mut names = vec![result::FILE_NAME, result::REPORT_NAME];
    if !card.likelihood.fits(card).is_empty() {
        names.push(result::WORKSPACE_NAME);
    }
    if !card.likelihood.workspaces.is_empty() {
        names.extend([result::PATCH_NAME, result::PLAIN_PATCH_NAME]);
    }
    OutputFolder::open(folder).check(&names)
}

pub(crate) fn model_files(model: Option<&SignalModel>) -> Contents {
    let patch = model.and_then(|model| Some(model.patch_from(model.published.as_ref()?)));
    let plain_patch = model.and_then(|model| Some(model.plain_patch_from(model.published.as_ref()?)));
    vec![
        (result::WORKSPACE_NAME.into(), model.map(|model| files::to_json(&model.workspace))),
        (result::PATCH_NAME.into(), patch.as_ref().map(files::to_json)),
        (result::PLAIN_PATCH_NAME.into(), plain_patch.as_ref().map(files::to_json)),
    ]
}

fn plot_files(plots: &[Plot], folder: &Path, threads: usize) -> Result<Contents> {
    let render = |plot: &Plot| canvas::files(&format!("{PLOTS}{}", plot.stem), Some(&plot.svg));
    let mut contents =
        map_each(threads, plots.iter().collect(), render)?.into_iter().collect::<Result<Vec<_>>>()?.concat();
    let folder = OutputFolder::open(folder);
    for (name, content) in &mut contents {
        // The plot is in the report too, so a file of the user's with its name need not cost the run.
        if folder.is_taken(name) {
            *content = None;
        }
    }
    for earlier in &folder.written {
        if earlier.starts_with(PLOTS) && contents.iter().all(|(name, _)| name != earlier) {
            contents.push((earlier.clone(), None));
        }
    }
    Ok(contents)
}

/// report.html, and its plots as files of their own if `threads` are given for them.
pub(crate) fn report_files(result: &RunResult, folder: &Path, threads: Option<usize>) -> Result<Contents> {
    let (plots, has_more) = plots(result)?;
    let mut contents =
        plot_files(if threads.is_some() { &plots } else { &[] }, folder, threads.unwrap_or(1))?;
    contents.push((result::REPORT_NAME.into(), Some(html::page(result, &plots, has_more).into_bytes())));
    Ok(contents)
}

pub(crate) fn all_files(result: &RunResult, folder: &Path, threads: Option<usize>) -> Result<Contents> {
    let own = (result::FILE_NAME.into(), Some(files::to_json(result)));
    Ok(model_files(result.model.as_ref())
        .into_iter()
        .chain(report_files(result, folder, threads)?)
        .chain([own])
        .collect())
}

/// Replaces these files in `folder`, and gives a line that says so.
pub(crate) fn write(folder: &Path, contents: &Contents) -> Result<String> {
    OutputFolder::open(folder).write(contents)?;
    let written = contents.iter().filter(|(_, content)| content.is_some());
    let mut names = Vec::from_iter(written.filter_map(|(name, _)| name.split_inclusive('/').next()));
    names.dedup();
    Ok(format!("wrote {} in {}", names.join(", "), folder.display()))
}
