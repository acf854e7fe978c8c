//! Opening files, pipes and standard input, and telling formats apart by content.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use memchr::memmem;

use super::foreign;
use super::root::{Conversion, is_root_file};
use crate::base::compression::{Stream, decompress, peek};
use crate::base::error::{Error, Place, Result, bail};
use crate::base::files;

/// Room for a generator's banner before its events.
pub(crate) const SNIFFED_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FileKind {
    HepMC,
    Lhe,
    Parquet,
    /// Anything else, which can only be a text table.
    Text,
}

pub(crate) struct OpenFile {
    pub place: Place,
    pub kind: FileKind,
    /// The content, decompressed.
    pub stream: Stream,
    /// Set if the input can be opened a second time.
    pub path: Option<PathBuf>,
    /// What a text looks like, in case it turns out not to be a jet table.
    pub likeness: Option<Error>,
}

impl OpenFile {
    /// `-` is standard input. `progress` counts the bytes read.
    pub fn open(path: &Path, progress: &ProgressBar) -> Result<Self> {
        if path == Path::new("-") {
            return Self::new(progress.wrap_read(io::stdin()), Place::file("standard input"));
        }
        let file = files::open(path)?;
        if is_root_file(path) {
            return Self::new(Conversion::start(path)?, Place::file(path));
        }
        let input = Self::new(progress.wrap_read(file), Place::file(path))?;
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
        let likeness = if kind == FileKind::Text { foreign::text_format(&head) } else { None };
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

fn recognise(head: &[u8]) -> Result<FileKind> {
    if let Some(refusal) = foreign::binary_format(head) {
        return Err(refusal);
    }
    let (hepmc, lhe) = (memmem::find(head, b"HepMC::"), memmem::find(head, b"<LesHouchesEvents"));
    let utf16 = head.starts_with(b"\xff\xfe") || head.starts_with(b"\xfe\xff");
    Ok(match (hepmc, lhe) {
        _ if head.starts_with(b"PAR1") => FileKind::Parquet,
        (Some(hepmc), Some(lhe)) if hepmc < lhe => FileKind::HepMC,
        (_, Some(_)) => FileKind::Lhe,
        (Some(_), None) => FileKind::HepMC,
        _ if head.trim_ascii().is_empty() => {
            bail!("it is empty"; "check that the job which writes it has run")
        }
        _ if head.contains(&0) && !utf16 => {
            bail!("its format is not known";
                "give HepMC 2 or 3 text, LHE, Parquet or CSV, plain or as gzip, zstd or xz")
        }
        _ => FileKind::Text,
    })
}

/// Whether the file itself, and not only what it decompresses to, is Parquet.
pub(crate) fn is_plain_parquet(path: &Path) -> bool {
    let head = fs::File::open(path).and_then(|file| peek(file, 4));
    head.is_ok_and(|head| head.get_ref().0.get_ref() == b"PAR1")
}
