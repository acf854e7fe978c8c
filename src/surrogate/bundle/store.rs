//! Writes a bundle as a folder or as one archive, which appears whole or not at all.

use std::io::{self, Cursor, Write};
use std::path::Path;

use super::contents::Contents;
pub(crate) use super::contents::{CALIBRATION, Files};
use super::{citation, manifest, test_vectors};
use crate::base::error::{Error, Place, Result, bail, error};
use crate::base::folder::Found;
use crate::base::replace::{replace_files, replace_folder};
use crate::base::{files, inputs};
use crate::surrogate::domain::density;

pub(crate) const README: &str = "README.md";
/// The configuration that a bundle was trained from.
pub(crate) const RECIPE: &str = "recipe.yaml";
pub(crate) const CALIBRATION_NUMBERS: &str = "calibration.json";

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

pub(super) fn is_archive(target: &Path) -> bool {
    archive_kind(target).is_some()
}

/// Whether `file` is a `CITATION.cff` that every archive gets anew.
pub(super) fn is_made_citation(contents: &mut Contents, file: &str) -> bool {
    file == citation::FILE_NAME
        && inputs::unrecorded(|| contents.read(file)).is_ok_and(|text| citation::is_made_by_tagcast(&text))
}

pub(super) fn is_of_model_card(name: &str) -> bool {
    let within = name.strip_prefix(CALIBRATION).and_then(|rest| rest.strip_prefix('/'));
    let is_plot = |name: &str| name.starts_with("plot_") && name.ends_with(".svg") && !name.contains('/');
    within.is_some_and(|name| name == README || name == CALIBRATION_NUMBERS || is_plot(name))
}

/// Such as `bundle-1.0.0.yaml`, which cards that pin that version get.
pub(super) fn is_earlier_manifest(name: &str) -> bool {
    name.starts_with("bundle-") && name.ends_with(".yaml") && !name.contains('/')
}

/// What a publisher adds for the bundle's users: a licence, a citation and the like.
pub(super) fn is_notice(name: &str) -> bool {
    const NOTICES: [&str; 8] =
        ["LICENSE", "LICENCE", "COPYING", "NOTICE", "CITATION", "AUTHORS", "CHANGELOG", "README"];
    !name.contains('/') && NOTICES.iter().any(|start| name.to_uppercase().starts_with(start))
}

/// Something that exists is replaced only if it is an earlier bundle of this `name`, and holds no input and
/// no other files than the `new` ones and those that tagcast makes. It gives the files that are there.
pub(crate) fn check_target(target: &Path, name: &str, new: &[&str]) -> Result<Vec<String>> {
    files::check_writable(files::parent(target))?;
    if !target.exists() {
        return Ok(Vec::new());
    }
    inputs::protect(target)?;
    let occupied = |detail: &str| {
        error!("this exists, and holds more than an earlier version of the bundle{detail}"; "choose a new folder or file")
            .at(&Place::file(target))
    };
    if target.is_dir() == archive_kind(target).is_some() || target.ends_with(manifest::FILE_NAME) {
        return Err(occupied(""));
    }
    let earlier = inputs::unrecorded(|| Contents::open(&Found::Disk(target.to_owned())));
    let mut earlier = earlier.map_err(|_| occupied(""))?;
    if let Ok(other) = inputs::unrecorded(|| earlier.manifest())
        && other.name.value != name
    {
        bail!(at Place::file(target), "this holds the bundle {}, and not {name}", other.name; "choose a new folder or file");
    }
    let present = earlier.names();
    let made = [manifest::FILE_NAME, test_vectors::FILE_NAME, density::FILE_NAME, README, RECIPE];
    let is_bundle = present.iter().any(|file| file == test_vectors::FILE_NAME);
    for file in &present {
        let is_known = new.contains(&file.as_str())
            || made.contains(&file.as_str())
            || is_of_model_card(file)
            || is_made_citation(&mut earlier, file);
        if !is_bundle || !is_known {
            return Err(occupied(&format!(", such as `{file}`")));
        }
        inputs::protect(&target.join(file))?;
    }
    Ok(present)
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
    let Some(kind) = archive_kind(target) else { return replace_folder(target, contents) };
    let folder: String =
        name.chars().take(80).map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect();
    let bytes = archive(kind, contents, if folder.is_empty() { "bundle" } else { &folder });
    files::write(target, &bytes.map_err(|cause| Error::io("write", target, cause))?)
}

/// Replaces the manifest and the model card in a bundle's own folder, and leaves every other file alone.
pub(super) fn update(contents: &Files, folder: &Path) -> Result<()> {
    if folder.join(CALIBRATION).is_symlink() {
        bail!(at Place::file(folder.join(CALIBRATION)), "this is a link"; "remove it, or write a copy with -o");
    }
    let present = Contents::open(&Found::Disk(folder.to_owned()))?.names();
    let stale = present.iter().filter(|name| is_of_model_card(name) && !contents.contains_key(*name));
    let fresh = contents.iter().filter(|(name, _)| is_of_model_card(name) || *name == manifest::FILE_NAME);
    let changes = fresh
        .map(|(name, bytes)| (name.clone(), Some(bytes.clone())))
        .chain(stale.map(|name| (name.clone(), None)));
    replace_files(folder, &Vec::from_iter(changes))
}
