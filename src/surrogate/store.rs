//! Writes a bundle as a folder or as one archive, which appears whole or not at all.

use std::fs;
use std::io::{self, Cursor, Write};
use std::path::Path;

use super::bundle::Bundle;
use super::contents::Contents;
use super::{manifest, test_vectors};
use crate::base::error::{Error, Place, Result, bail};
use crate::base::files::{self, AtomicFile};
use crate::base::folder::Found;

pub(super) const README: &str = "README.md";

pub(super) type Files = [(String, Vec<u8>)];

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

/// Something that exists is replaced only if it is an earlier bundle, and nothing else would be lost.
pub(crate) fn check_target(target: &Path, members: &[&str]) -> Result<()> {
    let present: Vec<_> =
        fs::read_dir(target).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
    let is_replaced = |name: &std::ffi::OsString| {
        members.iter().chain(&[manifest::FILE_NAME, test_vectors::FILE_NAME, README]).any(|own| name == *own)
    };
    let is_free = match archive_kind(target) {
        Some(_) => {
            !target.exists() || target.is_file() && Contents::open(&Found::Disk(target.to_owned())).is_ok()
        }
        None if present.is_empty() => !target.is_file(),
        None => present.iter().all(is_replaced) && target.join(test_vectors::FILE_NAME).exists(),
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
    check_target(target, &Vec::from_iter(contents.iter().map(|(name, _)| name.as_str())))?;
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

/// Copies a bundle's files unchanged, so that its digest stays the same.
pub(crate) fn copy(bundle: &Bundle, found: &Found, target: &Path) -> Result<()> {
    let mut source = Contents::open(found)?;
    let names = bundle.manifest.sha256.keys().map(String::as_str).chain([manifest::FILE_NAME]);
    let mut contents =
        names.map(|name| Ok((name.to_owned(), source.read(name)?))).collect::<Result<Vec<_>>>()?;
    contents.extend(source.read(README).ok().map(|bytes| (README.to_owned(), bytes)));
    write(&contents, &bundle.manifest.name, target)
}
