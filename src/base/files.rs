//! Bounded reading, atomic writing and digests.

use std::fs::{self, File};
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use tempfile::{NamedTempFile, TempPath};

use super::compression::decompress;
use super::error::{Error, Place, Result, bail};
use super::{inputs, limits};

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

pub(crate) fn sha256_of_file(path: &Path) -> Result<String> {
    sha256_of_stream(open(path)?, path)
}

pub(crate) fn sha256_of_stream(mut file: impl Read, path: &Path) -> Result<String> {
    let (mut hash, mut block) = (Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut block).map_err(|cause| Error::io("read", path, cause))? {
            0 => return Ok(hex(&hash.finalize())),
            count => hash.update(&block[..count]),
        }
    }
}

/// A digest of a value's content, whatever layout and comments its file had.
pub(crate) fn sha256_of_value(value: &impl Serialize) -> String {
    sha256(&to_json(value))
}

/// From here on, no output can replace the file.
pub(crate) fn open(path: &Path) -> Result<File> {
    inputs::record(path);
    File::open(path).map_err(|cause| Error::io("open", path, cause))
}

pub(crate) fn read_limited(reader: impl Read, path: &Path, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(|cause| Error::io("read", path, cause))?;
    if bytes.len() > limit {
        bail!(at Place::file(path), "larger than the limit of {} MiB", limit.div_ceil(limits::MIB);
            "check that this is the file you meant");
    }
    Ok(bytes)
}

pub(crate) fn to_json(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = serde_json::to_vec_pretty(value).expect("our types have only text and integer keys");
    bytes.push(b'\n');
    bytes
}

pub(crate) fn parse_json<T: DeserializeOwned>(bytes: &[u8], path: &Path) -> Result<T> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    serde_json::from_slice(bytes).map_err(|cause| Place::file(path).at_line(cause.line() as u64).error(cause))
}

/// The content of a JSON file that may be compressed.
pub(crate) fn read_json_bytes(path: &Path) -> Result<Vec<u8>> {
    read_json_stream(open(path)?, path)
}

pub(crate) fn read_json_stream(raw: impl Read + Send + 'static, path: &Path) -> Result<Vec<u8>> {
    let stream = decompress(raw).map_err(|cause| Error::io("read", path, cause))?;
    read_limited(stream, path, limits::JSON_BYTES)
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parse_json(&read_json_bytes(path)?, path)
}

pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Temporary files and folders that end up as results get ordinary permissions, not private ones.
pub(crate) fn staging(mode: u32) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".tagcast-");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    #[cfg(not(unix))]
    let _ = mode;
    builder
}

pub(crate) fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, cause))
}

pub(crate) fn check_replaceable(path: &Path) -> Result<()> {
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        bail!(at Place::file(path), "this exists and is not an ordinary file"; "name a file to write");
    }
    inputs::protect(path)
}

/// A file that takes its name only on [`commit`](Self::commit), so a failure leaves the old one whole.
pub(crate) struct AtomicFile {
    path: PathBuf,
    temporary: BufWriter<NamedTempFile>,
}

impl AtomicFile {
    pub fn create(path: &Path) -> Result<Self> {
        check_replaceable(path)?;
        create_folder(parent(path))?;
        let temporary = staging(0o666).tempfile_in(parent(path));
        let temporary = temporary.map_err(|cause| Error::io("write", path, cause))?;
        Ok(Self { path: path.to_owned(), temporary: BufWriter::new(temporary) })
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.temporary.write_all(bytes).map_err(|cause| Error::io("write", &self.path, cause))
    }

    /// The whole file on disk, beside its place. It is deleted when this is dropped.
    pub(super) fn into_temporary(mut self) -> Result<TempPath> {
        let synced = self.temporary.flush().and_then(|()| self.temporary.get_ref().as_file().sync_all());
        synced.map_err(|cause| Error::io("write", &self.path, cause))?;
        Ok(self.temporary.into_parts().0.into_temp_path())
    }

    pub fn commit(self) -> Result<()> {
        let path = self.path.clone();
        // More inputs may have been opened since the file was created.
        inputs::protect(&path)?;
        self.into_temporary()?.persist(&path).map_err(|cause| Error::io("write", &path, cause))
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.temporary.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.temporary.flush()
    }
}

pub(crate) fn write(path: &Path, content: &[u8]) -> Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.append(content)?;
    file.commit()
}

/// Finds out before a long run, and without creating it, whether `folder` can take its results.
pub(crate) fn check_writable(folder: &Path) -> Result<()> {
    let existing = folder.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(Path::new("."));
    let probe = staging(0o666).tempfile_in(existing).map(drop);
    probe.map_err(|cause| {
        Error::io("write in", existing, cause.kind()).help("name a folder that you may write in")
    })
}
