//! Results go to standard output; progress, warnings and errors to standard error.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::base::error::{Error, Result, error};
use crate::base::replace::Contents;
use crate::base::text::{printable, without_commands};
use crate::recast::result::RunResult;
use crate::report::{folder, leftovers, summary, verdict};

/// Prints text for people, which may end in the log of a CI service.
pub(super) fn print(text: impl AsRef<str>) -> Result<()> {
    print_verbatim(without_commands(text.as_ref()))
}

/// Prints what a program will read. A reader that has seen enough, such as `head`, is no failure.
pub(super) fn print_verbatim(text: impl AsRef<[u8]>) -> Result<()> {
    match io::stdout().write_all(text.as_ref()).and_then(|()| io::stdout().flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(error!("cannot write to standard output: {cause}"))
        }
        _ => Ok(()),
    }
}

pub(super) fn note(text: &str) {
    // There is nowhere left to report a failure to write here.
    let _ = writeln!(io::stderr(), "{}", without_commands(&printable(text)));
}

pub(super) fn warn<'a>(warnings: impl IntoIterator<Item = &'a String>) {
    warnings.into_iter().for_each(|warning| note(&format!("warning: {warning}")));
}

pub(super) fn fail(error: &Error) {
    let _ = writeln!(io::stderr(), "error: {}", without_commands(&error.to_string()));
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

/// Writes a command's files into `target`, and says so.
pub(super) fn write(target: &Path, contents: &Contents) -> Result<()> {
    note(&folder::write(target, contents)?);
    warn(&leftovers::in_folder(target, contents, &[]));
    Ok(())
}

/// Writes a result's files into `target`, and then shows it, with the verdict last.
pub(super) fn publish(result: &RunResult, target: &Path, threads: usize) -> Result<()> {
    let contents = folder::all_files(result, target, Some(threads))?;
    let written = folder::write(target, &contents)?;
    print(summary::terminal(result))?;
    warn(&result.warnings);
    if !result.tallied.card.regions.values().any(|region| region.has_counts()) {
        note("there are no limits without backgrounds and observed counts");
    }
    warn(&leftovers::in_folder(target, &contents, &[]));
    note(&written);
    result.failure.clone().map_or(Ok(()), Err)?;
    result.limits.as_ref().map_or(Ok(()), |limits| print(format!("\n{}", verdict::terminal(limits))))
}

/// How a command ended, with the worst last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exit {
    Success,
    CheckFailed,
    CouldNotRun,
}
