//! Where cards and bundles are found: on disk, along `TAGCAST_PATH`, or built into the binary.

use std::path::{Component, Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::error::{Error, Place, Result, bail, error};

const BUILT_IN: &str = "<built in>";
/// How far, and through how many entries at each level, a data folder is searched.
const DATA_DEPTH: usize = 3;
const DATA_ENTRIES: usize = 20_000;

pub(crate) static ANALYSES: Dir = include_dir!("$CARGO_MANIFEST_DIR/analyses");
pub(crate) static SURROGATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/surrogates");

/// A file or folder that exists.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Found {
    Disk(PathBuf),
    /// A path inside [`ANALYSES`] or [`SURROGATES`].
    BuiltIn(PathBuf),
}

impl Found {
    /// The name to show in messages.
    pub fn label(&self) -> PathBuf {
        match self {
            Self::Disk(path) => path.clone(),
            Self::BuiltIn(path) => Path::new(BUILT_IN).join(path),
        }
    }

    /// The folder of the file in which something was written; paths there start from it.
    pub fn folder_of(place: &Place) -> Self {
        let folder = Path::new(&*place.file).parent().unwrap_or(Path::new(""));
        folder
            .strip_prefix(BUILT_IN)
            .map_or_else(|_| Self::Disk(folder.to_owned()), |inside| Self::BuiltIn(inside.to_owned()))
    }

    pub fn current_folder() -> Self {
        Self::Disk(PathBuf::new())
    }
}

pub(crate) fn search_path() -> Vec<PathBuf> {
    let listed = std::env::var_os("TAGCAST_PATH").unwrap_or_default();
    std::env::split_paths(&listed).filter(|folder| !folder.as_os_str().is_empty()).collect()
}

/// Looks for each of `names` in `beside`, then in `TAGCAST_PATH`, then in `built_in`.
pub(crate) fn find(names: &[&str], beside: &Found, built_in: &Dir, fits: fn(&Path) -> bool) -> Option<Found> {
    let on_disk = |folder: &Path| names.iter().map(|name| folder.join(name)).find(|path| fits(path));
    let inside = |folder: &Path| {
        names.iter().map(|name| flatten(&folder.join(name))).find(|path| built_in.contains(path))
    };
    let nearby = match beside {
        Found::Disk(folder) => on_disk(folder).map(Found::Disk),
        Found::BuiltIn(folder) => inside(folder).map(Found::BuiltIn),
    };
    nearby
        .or_else(|| search_path().iter().find_map(|folder| on_disk(folder)).map(Found::Disk))
        .or_else(|| inside(Path::new("")).map(Found::BuiltIn))
}

/// Finds a data file that a card names at `place`: from the card's folder, then in `folders` and
/// `TAGCAST_PATH`, by its path or its name alone. Built-in cards count as lying in `./analyses`.
pub(crate) fn find_data(name: &str, place: &Place, folders: &[PathBuf]) -> Result<PathBuf> {
    let own = in_checkout(&Found::folder_of(place).label());
    let file_name = Path::new(name).file_name().unwrap_or_default();
    let others = folders
        .iter()
        .cloned()
        .chain(search_path())
        .flat_map(|folder| [folder.join(name), folder.join(file_name)]);
    match [own.join(name), flatten(&own.join(name))].into_iter().chain(others).find(|path| path.exists()) {
        Some(path) => Ok(path),
        None => {
            bail!(at place, "`{name}` was not found";
                "put it beside the card, or name its folder with --data or TAGCAST_PATH")
        }
    }
}

/// The folders a few levels down in the data folders, where an archive is unpacked. The upper levels come first.
fn subfolders(folders: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let mut level = [folders, &search_path()].concat();
    (0..DATA_DEPTH).flat_map(move |_| {
        let entries = level.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        level = entries.take(DATA_ENTRIES).map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
        level.sort();
        level.clone()
    })
}

fn not_fetched(name: &str, source: &str, place: &Place) -> Error {
    let error = error!("`{name}` was not found"; "get it from {source}, and name its folder with --data or TAGCAST_PATH");
    error.at(place).absence()
}

/// As [`find_data`], for a file that is published at `source`. It may also lie a few levels down in a data folder.
pub(crate) fn find_published(
    name: &str,
    source: &str,
    place: &Place,
    folders: &[PathBuf],
) -> Result<PathBuf> {
    let file_name = Path::new(name).file_name().unwrap_or_default();
    let deeper = || subfolders(folders).map(|folder| folder.join(file_name)).find(|path| path.is_file());
    find_data(name, place, folders).ok().or_else(deeper).ok_or_else(|| not_fetched(name, source, place))
}

/// As [`find_published`], for a file whose own name is too common. Its path must end in the whole of `name`.
pub(crate) fn find_published_path(
    name: &str,
    source: &str,
    place: &Place,
    folders: &[PathBuf],
) -> Result<PathBuf> {
    let beside = in_checkout(&Found::folder_of(place).label()).join(name);
    let file_name = Path::new(name).file_name().unwrap_or_default();
    let others = folders.iter().cloned().chain(search_path()).chain(subfolders(folders));
    let is_it = |path: &PathBuf| {
        path.is_file() && std::path::absolute(path).is_ok_and(|whole| flatten(&whole).ends_with(name))
    };
    let found = Some(beside).filter(|path| path.is_file());
    found
        .or_else(|| others.map(|folder| folder.join(file_name)).find(is_it))
        .ok_or_else(|| not_fetched(name, source, place))
}

/// The path of a built-in card in the project's own checkout; any other stays as it is.
pub(crate) fn in_checkout(file: &Path) -> PathBuf {
    file.strip_prefix(BUILT_IN).map_or(file.to_owned(), |inside| Path::new("analyses").join(inside))
}

/// Resolves `.` and `..` by the text alone.
pub(crate) fn flatten(path: &Path) -> PathBuf {
    let mut flat = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if flat.file_name().is_some() => drop(flat.pop()),
            part => flat.push(part),
        }
    }
    flat
}
