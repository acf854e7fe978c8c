//! The files in a result's folder.

use std::fs;
use std::path::Path;

use super::plots::{Plot, plots};
use super::{canvas, html};
use crate::base::error::Result;
use crate::base::files;
use crate::base::parallel::map_in_order;
use crate::recast::model::SignalModel;
use crate::recast::result::{self, RunResult};

const PLOTS: &str = "plots";
/// The plots written last time. Only those are removed when they no longer apply.
const PLOT_LIST: &str = "plots/.written";

/// A file's name, and its content; without one, the file is removed.
pub(crate) type Contents = Vec<(String, Option<Vec<u8>>)>;

pub(crate) fn model_files(model: Option<&SignalModel>) -> Contents {
    let patch = model.and_then(|model| Some(model.patch_from(model.published.as_ref()?)));
    vec![
        (result::WORKSPACE_NAME.into(), model.map(|model| files::to_json(&model.workspace))),
        (result::PATCH_NAME.into(), patch.as_ref().map(files::to_json)),
    ]
}

fn plot_files(plots: &[Plot], folder: &Path, threads: usize) -> Result<Contents> {
    let (mut waiting, mut contents) = (plots.iter(), Contents::new());
    let render = |plot: &Plot| {
        let forms = [("svg", plot.svg.clone().into_bytes()), ("png", canvas::png(&plot.svg)?)];
        Ok(forms.map(|(form, bytes)| (format!("{}.{form}", plot.stem), Some(bytes))))
    };
    map_in_order(
        threads.min(plots.len()),
        || Ok(waiting.next()),
        render,
        |own| {
            contents.extend(own);
            Ok(())
        },
    )?;
    let (names, before) = (
        Vec::from_iter(contents.iter().map(|(name, _)| name.clone())),
        fs::read_to_string(folder.join(PLOT_LIST)).unwrap_or_default(),
    );
    let is_plot =
        |name: &&str| !name.contains(['/', '\\']) && (name.ends_with(".svg") || name.ends_with(".png"));
    contents.extend(
        before
            .lines()
            .filter(is_plot)
            .filter(|old| !names.iter().any(|name| name.eq_ignore_ascii_case(old)))
            .map(|old| (old.to_owned(), None)),
    );
    contents.iter_mut().for_each(|(name, _)| *name = format!("{PLOTS}/{name}"));
    contents.push((PLOT_LIST.into(), (!names.is_empty()).then(|| names.join("\n").into_bytes())));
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
    files::replace_files(folder, contents)?;
    let written = contents.iter().filter(|(_, content)| content.is_some());
    let mut names = Vec::from_iter(written.filter_map(|(name, _)| name.split_inclusive('/').next()));
    names.dedup();
    Ok(format!("wrote {} in {}", names.join(", "), folder.display()))
}
