//! The files that this process reads. No output may replace or remove one of them.
//!
//! [`files::open`](super::files::open) records each file, so one that a card, an import or a bundle names is
//! known too. Files are compared as the file system knows them, so that paths and links do not matter.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::error::{Place, Result, bail};
use super::parallel::lock;

/// The shell may have redirected it from a file.
const STANDARD_INPUT: &str = "/dev/stdin";

#[cfg(unix)]
type Identity = (u64, u64);
#[cfg(not(unix))]
type Identity = PathBuf;

static INPUTS: Mutex<BTreeMap<Identity, PathBuf>> = Mutex::new(BTreeMap::new());

thread_local! {
    static IS_RECORDING: Cell<bool> = const { Cell::new(true) };
}

#[cfg(unix)]
fn identity(path: &Path) -> Option<Identity> {
    use std::os::unix::fs::MetadataExt;
    let file = path.metadata().ok()?;
    Some((file.dev(), file.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path) -> Option<Identity> {
    path.canonicalize().ok()
}

/// A command calls this for the files that it will open only later, so that it can refuse before its long work.
pub(crate) fn record(path: &Path) {
    if IS_RECORDING.get()
        && let Some(identity) = identity(path)
    {
        lock(&INPUTS).insert(identity, path.to_owned());
    }
}

/// Runs `read` without recording. This is for a command's own earlier output, which it means to update.
pub(crate) fn unrecorded<T>(read: impl FnOnce() -> T) -> T {
    let was_recording = IS_RECORDING.replace(false);
    let result = read();
    IS_RECORDING.set(was_recording);
    result
}

/// Records the files that `search` gives, and not those that it only looks into.
pub(crate) fn found_by(search: impl FnOnce() -> Result<Vec<PathBuf>>) -> Result<Vec<PathBuf>> {
    let paths = unrecorded(search)?;
    for path in &paths {
        record(path);
    }
    Ok(paths)
}

/// The name by which this file is read, if it is.
pub(crate) fn read_as(path: &Path) -> Option<PathBuf> {
    let wanted = identity(path)?;
    let recorded = lock(&INPUTS).get(&wanted).cloned();
    // An input may have been deleted since, and its identity given to a new file.
    let mut names = recorded.into_iter().chain([STANDARD_INPUT.into()]);
    names.find(|name| identity(name).as_ref() == Some(&wanted))
}

pub(crate) fn protect(output: &Path) -> Result<()> {
    if let Some(input) = read_as(output) {
        bail!(at Place::file(output), "writing this would replace the input {}", input.display();
            "write the output elsewhere");
    }
    Ok(())
}
