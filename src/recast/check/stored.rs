//! The files that checks keep beside a card: `snapshots/CARD.json` and `records/CARD.json`.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::error::{Place, Result, bail};
use crate::base::files;
use crate::base::folder::{ANALYSES, Found};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    samples: IndexMap<String, T>,
}

/// `FOLDER/CARD.json`, from the folder of the file that lists the samples at `place`.
pub(super) fn location(folder: &str, place: &Place) -> Found {
    let stem = Path::new(&*place.file).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let within = |cards: PathBuf| cards.join(folder).join(format!("{stem}.json"));
    match Found::folder_of(place) {
        Found::Disk(cards) => Found::Disk(within(cards)),
        Found::BuiltIn(cards) => Found::BuiltIn(within(cards)),
    }
}

/// By sample. A file that does not exist has none.
pub(super) fn read<T: DeserializeOwned>(file: &Found) -> Result<IndexMap<String, T>> {
    let bytes = match file {
        Found::Disk(path) if path.exists() => files::read_json_bytes(path)?,
        Found::BuiltIn(path) if let Some(file) = ANALYSES.get_file(path) => file.contents().to_vec(),
        _ => return Ok(IndexMap::new()),
    };
    let stored: Stored<T> = files::parse_json(&bytes, &file.label())
        .map_err(|error| error.help("restore it, or delete it and make it anew"))?;
    if stored.format != FORMAT {
        bail!(at Place::file(file.label()), "this is format {}, and this tagcast reads format {FORMAT}", stored.format;
            "upgrade tagcast");
    }
    Ok(stored.samples)
}

pub(super) fn path_to_write(file: Found, card: &str) -> Result<PathBuf> {
    match file {
        Found::Disk(path) => Ok(path),
        Found::BuiltIn(_) => {
            bail!("{card} is built in, and cannot be written to"; "give the path of its file")
        }
    }
}

pub(super) fn write(path: &Path, samples: IndexMap<String, impl Serialize>) -> Result<()> {
    let mut file = files::AtomicFile::create(path)?;
    file.append(&files::to_json(&Stored { format: FORMAT, samples }))?;
    file.commit()
}
