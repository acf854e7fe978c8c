//! Where cards and bundles are found: on disk, along `TAGCAST_PATH`, or built into the binary.

use std::path::{Component, Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::error::{Place, Result, bail};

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

/// As [`find_data`], for a file that is published at `source`. It may also lie a few levels down in a data
/// folder, as it does when an archive is unpacked there.
pub(crate) fn find_published(
    name: &str,
    source: &str,
    place: &Place,
    folders: &[PathBuf],
) -> Result<PathBuf> {
    find_data(name, place, folders).or_else(|error| {
        let (mut level, file_name) =
            ([folders, &search_path()].concat(), Path::new(name).file_name().unwrap_or_default());
        for _ in 0..DATA_DEPTH {
            let entries = level.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
            level =
                entries.take(DATA_ENTRIES).map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
            level.sort();
            if let Some(path) = level.iter().map(|folder| folder.join(file_name)).find(|path| path.is_file())
            {
                return Ok(path);
            }
        }
        Err(error
            .help(format!("get it from {source}, and name its folder with --data or TAGCAST_PATH"))
            .absence())
    })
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
