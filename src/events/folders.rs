//! The event files in a folder.

use std::fs;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use crate::base::error::{Error, Place, Result, bail};
use crate::base::open_file::{FileKind, OpenFile};
use crate::base::root::is_root_file;

const EXTENSIONS: [&str; 9] = ["hepmc", "hepmc2", "hepmc3", "lhe", "lhef", "parquet", "pq", "csv", "tsv"];

/// Replaces each folder by its event files, in order of name, and warns about the files passed over.
pub(crate) fn expand(paths: &[PathBuf], warnings: &mut Vec<String>) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            if path != Path::new("-") {
                fs::metadata(path).map_err(|cause| Error::io("open", path, cause))?;
            }
            found.push(path.clone());
            continue;
        }
        let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<PathBuf> = entries.map_err(|cause| Error::io("list", path, cause))?;
        entries.retain(|entry| !entry.file_name().unwrap_or_default().to_string_lossy().starts_with('.'));
        entries.sort();
        let (events, others): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| holds_events(entry));
        if events.is_empty() {
            bail!(at Place::file(path), "this folder holds no event files";
                "name the files, or the folder they are in, such as Events/run_01; ROOT files and subfolders are not taken");
        }
        let kind = |file: &PathBuf| {
            file.is_file()
                .then(|| OpenFile::open(file, &ProgressBar::hidden()).ok())
                .flatten()
                .map(|input| input.kind)
        };
        let kinds: Vec<FileKind> = events.iter().filter_map(kind).collect();
        if kinds.contains(&FileKind::Lhe) && kinds.contains(&FileKind::HepMC) {
            bail!(at Place::file(path), "this folder holds both LHE and HepMC files, which are usually the same events before and after the shower";
                "name the files to use: for a search, those in HepMC");
        }
        if !others.is_empty() {
            let names: Vec<_> = others.iter().take(5).map(|other| other.to_string_lossy()).collect();
            warnings.push(format!(
                "passed over {} entries that are not event files: {}",
                others.len(),
                names.join(", ")
            ));
        }
        found.extend(events);
    }
    Ok(found)
}

/// A file that is named like events is kept even if unreadable: skipping it would bias the yield.
fn holds_events(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let plain = [".gz", ".zst", ".xz"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name);
    let named = plain.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension));
    let by_content =
        || OpenFile::open(path, &ProgressBar::hidden()).is_ok_and(|input| input.kind != FileKind::Text);
    // Delphes' output mostly lies beside the HepMC file with the same events.
    !path.is_dir() && (named || path.is_file() && !is_root_file(path) && by_content())
}
