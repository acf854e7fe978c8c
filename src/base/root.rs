//! ROOT files, which the Python package converts with uproot while they are read.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use super::compression::peek;
use super::error::{Error, Place, Result, error};

const SIGNATURE: &[u8] = b"root\0";
const HOW_TO_INSTALL: &str = "run `pip install 'tagcast[root]'`; if that Python is not `python3` on your PATH, name it in TAGCAST_PYTHON";

pub(crate) fn is_root_file(path: &Path) -> bool {
    let head = || File::open(path).and_then(|file| peek(file, SIGNATURE.len()));
    path.is_file() && head().is_ok_and(|head| head.get_ref().0.get_ref() == SIGNATURE)
}

/// Delphes' generated particles as HepMC, or another tree as Parquet.
pub(super) struct Conversion {
    converter: Child,
    output: BufReader<ChildStdout>,
    /// The converter's standard error.
    messages: File,
}

impl Conversion {
    pub fn start(path: &Path) -> Result<Self> {
        let started = Self::spawn(path).map_err(|cause| not_installed(&cause.to_string()));
        let checked = started.and_then(|mut conversion| {
            let has_output = conversion.output.fill_buf().is_ok_and(|output| !output.is_empty());
            if has_output { Ok(conversion) } else { conversion.finish().map(|()| conversion) }
        });
        checked.map_err(|error| error.during("this is a ROOT file").at(&Place::file(path)))
    }

    fn spawn(path: &Path) -> io::Result<Self> {
        let (python, messages) =
            (std::env::var_os("TAGCAST_PYTHON").unwrap_or("python3".into()), tempfile::tempfile()?);
        // -P keeps the current folder off the module path: it may hold a stranger's files.
        let mut command = Command::new(python);
        command.args(["-P", "-m", "tagcast.root", "--"]).arg(path);
        let mut converter =
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(messages.try_clone()?).spawn()?;
        let output = BufReader::new(converter.stdout.take().expect("it is piped"));
        Ok(Self { converter, output, messages })
    }

    /// A converter that has failed may have written some events, which must not pass for all.
    fn finish(&mut self) -> Result<()> {
        if self.converter.wait().is_ok_and(|status| status.success()) {
            return Ok(());
        }
        let messages =
            self.messages.rewind().and_then(|()| io::read_to_string(&self.messages)).unwrap_or_default();
        let Some(reported) =
            format!("\n{messages}").split_once("\nerror: ").map(|(_, text)| text.trim().to_owned())
        else {
            return Err(not_installed(messages.lines().last().unwrap_or("Python has stopped")));
        };
        Err(match reported.split_once("\n  help: ") {
            Some((cause, remedy)) => Error::new(cause).help(remedy),
            None => Error::new(reported),
        })
    }
}

fn not_installed(cause: &str) -> Error {
    error!("reading it needs tagcast's Python package, which did not run ({cause})"; "{HOW_TO_INSTALL}")
}

impl Read for Conversion {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.output.read(buffer)?;
        if count == 0 && !buffer.is_empty() {
            self.finish().map_err(|error| io::Error::other(error.brief()))?;
        }
        Ok(count)
    }
}

impl Drop for Conversion {
    /// With `--max-events`, the reader stops before the converter does.
    fn drop(&mut self) {
        _ = self.converter.kill();
        _ = self.converter.wait();
    }
}
