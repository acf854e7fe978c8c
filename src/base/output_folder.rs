//! A folder of results, which may hold the user's own files too.
//!
//! A name such as `workspace.json` does not tell whose a file is. So the folder has a list of the files that
//! tagcast wrote, and only those are ever replaced or removed.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path};

use super::error::{Place, Result, bail};
use super::replace::{Contents, replace_files};
use super::{files, inputs};

const LIST: &str = ".written";
/// The list of the plots alone, as tagcast 0.1 keeps it.
const PLOT_LIST: &str = "plots/.written";
/// A folder lacks the list if it is from tagcast 0.1, or was copied without its hidden files. Then a file
/// with these words in it shows that it, and those that are written with it, are tagcast's.
const SIGNS: [(&str, &str, &[&str]); 5] = [
    (
        "summary.json",
        "\"most_sensitive\"",
        &["combination.json", "summary.svg", "summary.png", "summary.pdf"],
    ),
    ("result.json", "\"card_digest\"", &["workspace.json", "patch.json", "plain_patch.json", "report.html"]),
    ("report.html", "tagcast", &[]),
    ("interpolation.json", "\"cls_exp\"", &["workspace.json", "patch.json", "plain_patch.json"]),
    (
        "scan.json",
        "\"contours\"",
        &["limits.csv", "limits.png", "limits.svg", "limits.pdf", "background.json", "patchset.json"],
    ),
];

pub(crate) struct OutputFolder<'a> {
    path: &'a Path,
    /// The files in it that tagcast wrote.
    pub written: BTreeSet<String>,
}

fn written_without_list(folder: &Path) -> Vec<String> {
    let read = |name: &str| {
        let path = folder.join(name);
        if path.is_file() { fs::read_to_string(path).unwrap_or_default() } else { String::new() }
    };
    let mut names = vec![PLOT_LIST.to_owned()];
    names.extend(read(PLOT_LIST).lines().map(|plot| format!("plots/{plot}")));
    for (name, words, companions) in SIGNS {
        if read(name).contains(words) {
            names.push(name.to_owned());
            names.extend(companions.iter().map(|&companion| companion.to_owned()));
        }
    }
    names
}

impl<'a> OutputFolder<'a> {
    pub fn open(path: &'a Path) -> Self {
        let mut written: BTreeSet<String> = match fs::read_to_string(path.join(LIST)) {
            Ok(list) => list.lines().map(str::to_owned).collect(),
            Err(_) => written_without_list(path).into_iter().collect(),
        };
        let is_inside =
            |name: &str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        written.retain(|name| is_inside(name) && path.join(name).is_file());
        Self { path, written }
    }

    /// Whether something that tagcast did not write has this name.
    pub fn is_taken(&self, name: &str) -> bool {
        !self.written.contains(name) && self.path.join(name).exists()
    }

    /// Finds out before the long work whether these files can be written.
    pub fn check(&self, names: &[&str]) -> Result<()> {
        for name in names {
            let path = self.path.join(name);
            files::check_replaceable(&path)?;
            if self.is_taken(name) {
                bail!(at Place::file(path), "tagcast did not write this file, and would replace it";
                    "move it away, or name another folder for the output");
            }
        }
        files::check_writable(self.path)
    }

    /// A file without content is removed, unless it is the user's or an input.
    pub fn write(mut self, contents: &Contents) -> Result<()> {
        let mut changes = Contents::new();
        for (name, content) in contents {
            if content.is_some() {
                self.check(&[name])?;
                self.written.insert(name.clone());
                changes.push((name.clone(), content.clone()));
            } else if inputs::read_as(&self.path.join(name)).is_none() && self.written.remove(name) {
                changes.push((name.clone(), None));
            }
        }
        let list: String = self.written.iter().map(|name| format!("{name}\n")).collect();
        let list = if list.is_empty() { None } else { Some(list.into_bytes()) };
        changes.insert(0, (LIST.to_owned(), list));
        replace_files(self.path, &changes)
    }
}
