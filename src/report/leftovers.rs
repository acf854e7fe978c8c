//! Warnings about what lies in a folder of results, and could pass for the work of the command that just ran.

use std::path::Path;

use serde::Deserialize;

use crate::base::output_folder::OutputFolder;
use crate::base::replace::Contents;
use crate::base::{files, inputs};
use crate::recast::result::{self, card_folder};
use crate::recast::scan::points::Scan;
use crate::recast::scan::scanner::POINTS;

fn warning(folder: &Path, names: &[String]) -> Option<String> {
    if names.is_empty() {
        return None;
    }
    Some(format!(
        "{} also holds {}, from earlier and not from this command; remove what you no longer need",
        folder.display(),
        names.join(", ")
    ))
}

/// The subfolders with a result that the command does not read.
fn result_folders(folder: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let result = entry.path().join(result::FILE_NAME);
        if result.is_file() && inputs::read_as(&result).is_none() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    names
}

fn is_card_folder(folder: &Path, name: &str) -> bool {
    #[derive(Deserialize)]
    struct Named {
        name: String,
    }
    let stored = inputs::unrecorded(|| files::read_json::<Named>(&folder.join(name).join(result::FILE_NAME)));
    stored.is_ok_and(|card| card_folder(&card.name) == name)
}

/// After a command has written `contents` into `folder`, and results into its `card_folders`. What other commands
/// left there is not removed, since it may have taken days to make.
pub(crate) fn in_folder(folder: &Path, contents: &Contents, card_folders: &[String]) -> Option<String> {
    let mut names = OutputFolder::open(folder).written;
    // Plots go with their report, and a scan's tables with the scan that `interpolate` reads.
    let is_scan_read = inputs::read_as(&folder.join(crate::recast::scan::exports::FILE_NAME)).is_some();
    names.retain(|name| !name.contains('/') && !is_scan_read);
    for (name, content) in contents {
        if content.is_some() {
            names.remove(name);
        } else if folder.join(name).exists() {
            names.insert(name.clone());
        }
    }
    let mut names = Vec::from_iter(names);
    for name in result_folders(folder) {
        if !card_folders.contains(&name) && is_card_folder(folder, &name) {
            names.push(format!("{name}/{}", result::FILE_NAME));
        }
    }
    warning(folder, &names)
}

/// The results of points that are not on the scan's list.
pub(crate) fn of_scan(folder: &Path, scan: &Scan) -> Option<String> {
    let folder = folder.join(POINTS);
    let mut names = result_folders(&folder);
    names.retain(|name| scan.points.iter().all(|point| point.name != *name));
    warning(&folder, &names)
}
