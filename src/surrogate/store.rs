//! Writes a bundle as a folder or as one archive, which appears whole or not at all.

use std::fs;
use std::io::{self, Cursor, Write};
use std::path::Path;

use indexmap::IndexMap;

use super::contents::{Contents, archived_names};
use super::{density, manifest, test_vectors};
use crate::base::error::{Error, Place, Result, bail};
use crate::base::files::{self, AtomicFile};
use crate::base::folder::Found;

pub(crate) const README: &str = "README.md";
/// The configuration that a bundle was trained from.
pub(crate) const RECIPE: &str = "recipe.yaml";
/// The folder of the model card.
pub(crate) const CALIBRATION: &str = "calibration";
pub(crate) const CALIBRATION_NUMBERS: &str = "calibration.json";

/// By their paths within the bundle.
pub(crate) type Files = IndexMap<String, Vec<u8>>;

#[derive(Clone, Copy)]
enum Archive {
    Zip,
    TarGz,
}

fn archive_kind(target: &Path) -> Option<Archive> {
    let name = target.to_string_lossy().to_lowercase();
    [(".zip", Archive::Zip), (".tar.gz", Archive::TarGz), (".tgz", Archive::TarGz)]
        .into_iter()
        .find(|(end, _)| name.ends_with(end))
        .map(|(_, kind)| kind)
}

pub(super) fn is_of_model_card(name: &str) -> bool {
    let own = name.strip_prefix(CALIBRATION).and_then(|rest| rest.strip_prefix('/'));
    let is_plot = |name: &str| name.starts_with("plot_") && name.ends_with(".svg") && !name.contains('/');
    own.is_some_and(|name| name == README || name == CALIBRATION_NUMBERS || is_plot(name))
}

/// Something that exists is replaced only if it is an earlier bundle, and nothing else would be lost.
pub(crate) fn check_target(target: &Path, members: &[&str]) -> Result<()> {
    let own = [manifest::FILE_NAME, test_vectors::FILE_NAME, density::FILE_NAME, README, RECIPE];
    let is_earlier = |names: Vec<String>| {
        names.iter().all(|name| members.iter().chain(&own).any(|own| name == own) || is_of_model_card(name))
            && (names.is_empty() || names.iter().any(|name| name == test_vectors::FILE_NAME))
    };
    let is_free = match archive_kind(target) {
        _ if !target.exists() => true,
        Some(_) => target.is_file() && archived_names(target).is_ok_and(is_earlier),
        None => target.is_dir() && is_earlier(Contents::open(&Found::Disk(target.to_owned()))?.names()),
    };
    if !is_free {
        bail!(at Place::file(target), "this exists, and holds more than an earlier version of the bundle";
            "choose a new folder or file");
    }
    files::check_writable(files::parent(target))
}

/// Without times or owners, so that the same bundle gives the same bytes.
fn archive(kind: Archive, contents: &Files, folder: &str) -> io::Result<Vec<u8>> {
    let entries = contents.iter().map(|(name, bytes)| (format!("{folder}/{name}"), bytes));
    match kind {
        Archive::Zip => {
            let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
            for (name, bytes) in entries {
                writer.start_file(name, zip::write::SimpleFileOptions::default())?;
                writer.write_all(bytes)?;
            }
            Ok(writer.finish()?.into_inner())
        }
        Archive::TarGz => {
            let mut writer = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
            for (name, bytes) in entries {
                let mut header = tar::Header::new_gnu();
                header.set_size(bytes.len() as u64);
                header.set_mode(0o644);
                writer.append_data(&mut header, name, &bytes[..])?;
            }
            writer.into_inner()?.finish()
        }
    }
}

/// A `target` that ends in .zip, .tar.gz or .tgz becomes an archive of a folder called `name`.
pub(super) fn write(contents: &Files, name: &str, target: &Path) -> Result<()> {
    let unwritable = |cause| Error::io("write", target, cause);
    check_target(target, &Vec::from_iter(contents.keys().map(String::as_str)))?;
    if let Some(kind) = archive_kind(target) {
        let folder: String =
            name.chars().take(80).map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect();
        let mut file = AtomicFile::create(target)?;
        file.append(
            &archive(kind, contents, if folder.is_empty() { "bundle" } else { &folder })
                .map_err(unwritable)?,
        )?;
        return file.commit();
    }
    files::create_folder(files::parent(target))?;
    let staged = files::staging(0o777).tempdir_in(files::parent(target)).map_err(unwritable)?;
    let (new, old) = (staged.path().join("new"), staged.path().join("old"));
    for (name, bytes) in contents {
        files::create_folder(files::parent(&new.join(name)))?;
        fs::write(new.join(name), bytes).map_err(unwritable)?;
    }
    if target.exists() {
        fs::rename(target, &old).map_err(unwritable)?;
    }
    fs::rename(&new, target).inspect_err(|_| drop(fs::rename(&old, target))).map_err(unwritable)
}

/// Replaces the manifest and the model card in a bundle's own folder, and leaves every other file alone.
pub(super) fn update(contents: &Files, folder: &Path) -> Result<()> {
    if folder.join(CALIBRATION).is_symlink() {
        bail!(at Place::file(folder.join(CALIBRATION)), "this is a link"; "remove it, or write a copy with -o");
    }
    let present = Contents::open(&Found::Disk(folder.to_owned()))?.names();
    let stale = present.iter().filter(|name| is_of_model_card(name) && !contents.contains_key(*name));
    let fresh = contents.iter().filter(|(name, _)| is_of_model_card(name) || *name == manifest::FILE_NAME);
    let changes =
        fresh.map(|(name, bytes)| (&**name, Some(bytes.clone()))).chain(stale.map(|name| (&**name, None)));
    files::replace_files(folder, &Vec::from_iter(changes))
}
