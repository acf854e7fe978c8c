//! Opening files, folders, pipes and standard input, and telling formats apart by content.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use memchr::memmem;

use super::foreign;
use crate::base::compression::{Stream, decompress, peek};
use crate::base::error::{Error, Place, Result, bail};
use crate::base::files;

/// Room for a generator's banner before its events.
pub(super) const SNIFFED_BYTES: usize = 256 << 10;
const EXTENSIONS: [&str; 9] = ["hepmc", "hepmc2", "hepmc3", "lhe", "lhef", "parquet", "pq", "csv", "tsv"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    HepMC,
    Lhe,
    Parquet,
    /// Anything else, which can only be a text table.
    Text,
}

pub(crate) struct Input {
    pub(super) place: Place,
    pub(super) kind: Kind,
    /// The content, decompressed.
    pub(super) stream: Stream,
    /// Set if the input can be opened a second time.
    pub(super) path: Option<PathBuf>,
    /// What a text looks like, in case it turns out not to be a jet table.
    pub(super) likeness: Option<Error>,
}

impl Input {
    /// `-` is standard input. `progress` counts the bytes read.
    pub fn open(path: &Path, progress: &ProgressBar) -> Result<Self> {
        if path == Path::new("-") {
            return Self::new(progress.wrap_read(io::stdin()), Place::file("standard input"));
        }
        let input = Self::new(progress.wrap_read(files::open(path)?), Place::file(path))?;
        Ok(Self { path: path.is_file().then(|| path.to_owned()), ..input })
    }

    pub fn new(raw: impl Read + Send + 'static, place: Place) -> Result<Self> {
        let unreadable = |cause| place.error(format!("cannot read it: {cause}"));
        let mut stream = decompress(raw).map_err(unreadable)?;
        let mut head = Vec::new();
        // The readers meet a cut-off archive again, and can then say in which event it ends.
        let cut = match stream.by_ref().take(SNIFFED_BYTES as u64).read_to_end(&mut head) {
            Err(cause) if cause.kind() != io::ErrorKind::UnexpectedEof => Err(unreadable(cause))?,
            Err(_) if head.is_empty() => {
                bail!(at place, "the compressed data is truncated"; "copy the file again")
            }
            read => read.is_err(),
        };
        let kind = recognise(&head).map_err(|error| error.at(&place))?;
        let likeness = if kind == Kind::Text { foreign::text_format(&head) } else { None };
        let rest: Stream = if cut { Box::new(CutOff) } else { stream };
        Ok(Self { place, kind, stream: Box::new(io::Cursor::new(head).chain(rest)), path: None, likeness })
    }
}

struct CutOff;

impl Read for CutOff {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the compressed data is truncated"))
    }
}

fn recognise(head: &[u8]) -> Result<Kind> {
    if let Some(refusal) = foreign::binary_format(head) {
        return Err(refusal);
    }
    let (hepmc, lhe) = (memmem::find(head, b"HepMC::"), memmem::find(head, b"<LesHouchesEvents"));
    let utf16 = head.starts_with(b"\xff\xfe") || head.starts_with(b"\xfe\xff");
    Ok(match (hepmc, lhe) {
        _ if head.starts_with(b"PAR1") => Kind::Parquet,
        (Some(hepmc), Some(lhe)) if hepmc < lhe => Kind::HepMC,
        (_, Some(_)) => Kind::Lhe,
        (Some(_), None) => Kind::HepMC,
        _ if head.trim_ascii().is_empty() => {
            bail!("it is empty"; "check that the job which writes it has run")
        }
        _ if head.contains(&0) && !utf16 => {
            bail!("its format is not known";
                "give HepMC 2 or 3 text, LHE, Parquet or CSV, plain or as gzip, zstd or xz")
        }
        _ => Kind::Text,
    })
}

/// Whether the file itself, and not only what it decompresses to, is Parquet.
pub(super) fn is_plain_parquet(path: &Path) -> bool {
    let head = fs::File::open(path).and_then(|file| peek(file, 4));
    head.is_ok_and(|head| head.get_ref().0.get_ref() == b"PAR1")
}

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
                "name the files, or the folder they are in, such as Events/run_01; subfolders are not searched");
        }
        let kind = |file: &PathBuf| {
            file.is_file()
                .then(|| Input::open(file, &ProgressBar::hidden()).ok())
                .flatten()
                .map(|input| input.kind)
        };
        let kinds: Vec<Kind> = events.iter().filter_map(kind).collect();
        if kinds.contains(&Kind::Lhe) && kinds.contains(&Kind::HepMC) {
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
    let by_content = || Input::open(path, &ProgressBar::hidden()).is_ok_and(|input| input.kind != Kind::Text);
    !path.is_dir() && (named || path.is_file() && by_content())
}
