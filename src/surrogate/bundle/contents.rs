//! A bundle's files, in a folder, an archive or the binary. Nothing outside the bundle is ever read.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use super::manifest::{FILE_NAME, FORMAT, Manifest};
use crate::base::compression::{decompress, peek};
use crate::base::error::{Error, Place, Result, bail, error};
use crate::base::folder::{Found, SURROGATES};
use crate::base::{files, limits, yaml};

/// The folder of the model card.
pub(crate) const CALIBRATION: &str = "calibration";

/// By their paths within the bundle.
pub(crate) type Files = indexmap::IndexMap<String, Vec<u8>>;

enum Store {
    Folder(PathBuf),
    BuiltIn(PathBuf),
    Archive(BTreeMap<PathBuf, Vec<u8>>),
}

pub(super) struct Contents {
    pub label: PathBuf,
    store: Store,
    /// The bytes that may still be read.
    budget: usize,
}

/// `name` without `./`, if it stays inside the bundle.
fn inside(name: &Path) -> Result<PathBuf> {
    let parts = name.components().filter(|part| *part != Component::CurDir);
    let text = name.to_string_lossy();
    if text.len() > limits::BUNDLE_PATH_BYTES
        || text.contains('\\')
        || parts.clone().any(|p| !matches!(p, Component::Normal(_)))
    {
        bail!("the path `{}` leaves the bundle, or is longer than {} bytes",
            crate::base::text::shorten(&text, 80), limits::BUNDLE_PATH_BYTES;
            "keep every file inside the bundle's folder");
    }
    Ok(parts.collect())
}

fn too_large() -> Error {
    error!("the bundle is past the limit of {} MiB or {} files",
        limits::BUNDLE_BYTES / limits::MIB, limits::BUNDLE_FILES;
        "use fewer or smaller members")
}

fn spend(reader: impl Read, size: u64, budget: &mut usize) -> Result<Vec<u8>> {
    *budget = budget.checked_sub(size.try_into().map_err(|_| too_large())?).ok_or_else(too_large)?;
    let mut bytes = Vec::new();
    reader.take(size).read_to_end(&mut bytes).map_err(damaged)?;
    Ok(bytes)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    error!("cannot read the bundle: {cause}"; "give its folder, or a sound .zip or .tar.gz of it")
}

/// Reads an archive into memory, so that none of its paths ever reaches the disk.
/// Paths start from the bundle's folder; those of files beside that folder start with `..`.
fn unpack(path: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let (mut unpacked, mut budget, mut count) = (BTreeMap::new(), limits::BUNDLE_BYTES, 0);
    let mut add = |name: &Path, is_folder: bool, is_link: bool, size: u64, reader: &mut dyn Read| {
        count += 1;
        let mut name = if count > limits::BUNDLE_FILES { Err(too_large()) } else { inside(name) }?;
        // A link is never followed. It is listed all the same, so that no command drops it in silence.
        if is_link {
            name.as_mut_os_string().push(" (a link)");
        }
        if !is_folder && unpacked.insert(name.clone(), spend(reader, size, &mut budget)?).is_some() {
            bail!("the archive holds `{}` twice", name.display(); "make the archive again");
        }
        Ok(())
    };
    let file = peek(files::open(path)?, 2).map_err(damaged)?;
    if file.get_ref().0.get_ref() == b"PK" {
        let mut archive = zip::ZipArchive::new(files::open(path)?).map_err(damaged)?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index).map_err(damaged)?;
            let name = PathBuf::from(String::from_utf8_lossy(entry.name_raw()).into_owned());
            add(&name, entry.is_dir(), entry.is_symlink(), entry.size(), &mut entry)?;
        }
    } else {
        // The limit also bounds the headers, such as long names, that the library reads by itself.
        let stream = decompress(file).map_err(damaged)?.take((limits::BUNDLE_BYTES + 4 * limits::MIB) as u64);
        for entry in tar::Archive::new(stream).entries().map_err(damaged)? {
            let mut entry = entry.map_err(damaged)?;
            let name = entry.path().map_err(damaged)?.into_owned();
            let kind = entry.header().entry_type();
            let is_link = kind.is_symlink() || kind.is_hard_link();
            add(&name, !kind.is_file() && !is_link, is_link, entry.size(), &mut entry)?;
        }
    }
    let roots: Vec<PathBuf> = unpacked.keys().filter(|name| name.ends_with(FILE_NAME)).cloned().collect();
    let [manifest] = &roots[..] else {
        bail!("the archive holds {} files called {FILE_NAME}", roots.len();
            "archive the folder of one bundle")
    };
    let root = manifest.parent().unwrap_or(manifest);
    let relative =
        |name: PathBuf| name.strip_prefix(root).map_or(Path::new("..").join(&name), Path::to_owned);
    Ok(unpacked.into_iter().map(|(name, bytes)| (relative(name), bytes)).collect())
}

fn slashed(name: &Path) -> String {
    name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

impl Contents {
    pub fn open(found: &Found) -> Result<Self> {
        let mut label = found.label();
        let store = match found {
            Found::BuiltIn(path) => Store::BuiltIn(path.clone()),
            Found::Disk(path) if path.is_dir() => Store::Folder(path.clone()),
            Found::Disk(path) if path.ends_with(FILE_NAME) => {
                label = files::parent(path).to_owned();
                Store::Folder(label.clone())
            }
            Found::Disk(path) => Store::Archive(unpack(path).map_err(|error| error.at(&Place::file(path)))?),
        };
        Ok(Self { label, store, budget: limits::BUNDLE_BYTES })
    }

    pub fn in_memory(label: &str, files: &Files) -> Self {
        let files = files.iter().map(|(name, bytes)| (name.into(), bytes.clone())).collect();
        Self { label: label.into(), store: Store::Archive(files), budget: limits::BUNDLE_BYTES }
    }

    /// In order, what lies at the top and in the model card's folder.
    pub fn names(&self) -> Vec<String> {
        let list = |inner: &str| -> Vec<PathBuf> {
            let names: Vec<PathBuf> = match &self.store {
                Store::Archive(files) => return files.keys().cloned().collect(),
                Store::Folder(folder) => folder
                    .join(inner)
                    .read_dir()
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|entry| entry.path())
                    .collect(),
                Store::BuiltIn(folder) => {
                    let folder = if inner.is_empty() { folder.clone() } else { folder.join(inner) };
                    let entries = SURROGATES.get_dir(folder).into_iter().flat_map(|found| found.entries());
                    entries.map(|entry| entry.path().to_owned()).collect()
                }
            };
            names.iter().filter_map(|name| Some(Path::new(inner).join(name.file_name()?))).collect()
        };
        let (top, card) = (list(""), list(CALIBRATION));
        let top = top.iter().filter(|name| card.is_empty() || *name != Path::new(CALIBRATION));
        Vec::from_iter(BTreeSet::from_iter(top.chain(&card).map(|name| slashed(name))))
    }

    /// The manifest alone, whether or not the other files fit it.
    pub fn manifest(&mut self) -> Result<Manifest> {
        let path = self.label.join(FILE_NAME);
        yaml::parse(&yaml::read_text(&self.read(FILE_NAME)?[..], &path)?, &path, FORMAT)
    }

    pub fn read(&mut self, name: &str) -> Result<Vec<u8>> {
        let name = inside(Path::new(name))?;
        let absent =
            || error!("`{}` is missing", self.label.join(&name).display(); "get the whole bundle again");
        match &mut self.store {
            Store::Archive(files) => files.remove(&name).ok_or_else(absent),
            Store::BuiltIn(folder) => {
                Ok(SURROGATES.get_file(folder.join(&name)).ok_or_else(absent)?.contents().to_vec())
            }
            Store::Folder(folder) => {
                let path = folder.join(&name).canonicalize().map_err(|_| absent())?;
                if !path.is_file() || !path.starts_with(folder.canonicalize().map_err(damaged)?) {
                    bail!("`{}` is not an ordinary file inside the bundle", name.display();
                        "replace the link by its file");
                }
                spend(files::open(&path)?, path.metadata().map_err(damaged)?.len(), &mut self.budget)
            }
        }
    }
}
