//! Results go to standard output; progress, warnings and errors to standard error.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::base::error::{Error, Result, error};
use crate::base::files;
use crate::base::text::printable;
use crate::recast::model::SignalModel;
use crate::recast::result::{self, RunResult};
use crate::report::{html, summary, verdict};

/// A reader that has seen enough, such as `head`, is no failure.
pub(super) fn print(text: impl AsRef<[u8]>) -> Result<()> {
    match io::stdout().write_all(text.as_ref()).and_then(|()| io::stdout().flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(error!("cannot write to standard output: {cause}"))
        }
        _ => Ok(()),
    }
}

pub(super) fn note(text: &str) {
    // There is nowhere left to report a failure to write here.
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

pub(super) fn warn<'a>(warnings: impl IntoIterator<Item = &'a String>) {
    warnings.into_iter().for_each(|warning| note(&format!("warning: {warning}")));
}

pub(super) fn fail(error: &Error) {
    let _ = writeln!(io::stderr(), "error: {error}");
}

/// Shown only on a terminal. Without a `length`, it is a spinner.
pub(super) fn progress(length: Option<u64>) -> ProgressBar {
    let (bar, template) = match length {
        Some(length) => (ProgressBar::new(length), "{wide_bar} {percent:>3}%  {msg}  {eta} left"),
        None => (ProgressBar::new_spinner(), "{spinner} {msg}  {elapsed}"),
    };
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

/// A bar over the bytes of `files`, unless one is a pipe.
pub(super) fn reading<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> ProgressBar {
    progress(
        files
            .into_iter()
            .map(|path| path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len()))
            .sum(),
    )
}

type Contents = (&'static str, Option<Vec<u8>>);

/// Replaces these files in `folder`, and gives a line that says so.
pub(super) fn write(folder: &Path, contents: &[Contents]) -> Result<String> {
    files::replace_files(folder, contents)?;
    let written: Vec<&str> =
        contents.iter().filter(|(_, content)| content.is_some()).map(|(name, _)| *name).collect();
    Ok(format!("wrote {} in {}", written.join(", "), folder.display()))
}

pub(super) fn model_files(model: Option<&SignalModel>) -> [Contents; 2] {
    let patch = model.and_then(|model| Some(model.patch_from(model.published.as_ref()?)));
    [
        (result::WORKSPACE_NAME, model.map(|model| files::to_json(&model.workspace))),
        (result::PATCH_NAME, patch.as_ref().map(files::to_json)),
    ]
}

pub(super) fn save(result: &RunResult, folder: &Path) -> Result<String> {
    let [workspace, patch] = model_files(result.model.as_ref());
    let report = (result::REPORT_NAME, Some(html::page(result).into_bytes()));
    write(folder, &[workspace, patch, report, (result::FILE_NAME, Some(files::to_json(result)))])
}

/// Writes a result's files into `folder`, and then shows it, with the verdict last.
pub(super) fn publish(result: &RunResult, folder: &Path) -> Result<()> {
    let written = save(result, folder)?;
    print(summary::terminal(result))?;
    warn(&result.warnings);
    note(&written);
    result.failure.clone().map_or(Ok(()), Err)?;
    result.limits.as_ref().map_or(Ok(()), |limits| print(format!("\n{}", verdict::terminal(limits))))
}
