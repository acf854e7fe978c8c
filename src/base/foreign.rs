//! Names the files that people give in place of events, and says what to give instead.

use memchr::memmem;

use crate::base::error::{Error, error};

const TO_HEPMC: &str = "convert events to HepMC text or LHE, and an ntuple of jets to Parquet";
const TO_TABLE: &str = "write its jets as Parquet or CSV, with a row for each";
const RECOMPRESS: &str = "unpack it; tagcast reads gzip, zstd and xz";
const GENERATE: &str = "generate events with it first, and give their HepMC or LHE file";
const GIVE_EVENTS: &str = "give the HepMC or LHE file with the events, or a jet table";

/// How a file starts, what it is, and the remedy.
const SIGNATURES: [(&[u8], &str, &str); 15] = [
    (
        b"root\0",
        "a ROOT file",
        "give its own path, unpacked, since it cannot be read from a pipe or an archive",
    ),
    (b"\x89HDF\r\n", "an HDF5 file", TO_HEPMC),
    (b"hmpb", "HepMC in protobuf form", TO_HEPMC),
    (b"\x93NUMPY", "a NumPy array", TO_TABLE),
    (b"ARROW1\0", "an Arrow or Feather file", TO_TABLE),
    (b"SQLite format 3\0", "an SQLite database", TO_TABLE),
    (b"\x80\x04\x95", "a Python pickle", TO_TABLE),
    (b"\x80\x05\x95", "a Python pickle", TO_TABLE),
    (b"\xd0\xcf\x11\xe0", "an Excel spreadsheet", "save the sheet as CSV"),
    (b"PK\x03\x04", "a zip archive or a spreadsheet", "unpack it, or save the sheet as CSV"),
    (b"BZh", "a bzip2 archive", RECOMPRESS),
    (b"7z\xbc\xaf", "a 7-Zip archive", RECOMPRESS),
    (b"\x04\x22\x4d\x18", "an LZ4 archive", RECOMPRESS),
    (b"Rar!\x1a", "a RAR archive", RECOMPRESS),
    (b"%PDF-", "a PDF document", GIVE_EVENTS),
];

fn this_is(what: &str, remedy: &str) -> Error {
    error!("this is {what}"; "{remedy}")
}

/// The refusal of a binary file that starts with `head`, if its format is known.
pub(super) fn binary_format(head: &[u8]) -> Option<Error> {
    if let Some((_, what, remedy)) = SIGNATURES.iter().find(|(start, ..)| head.starts_with(start)) {
        return Some(this_is(what, remedy));
    }
    if head.get(257..262) == Some(b"ustar") {
        return Some(this_is("a tar archive", "unpack it and name its files"));
    }
    // StdHEP files start with block 1 of the MCFIO library, in its version 1.00 or 2.00.
    let is_stdhep = head.starts_with(b"\0\0\0\x01") && head.get(13..16) == Some(b".00");
    if is_stdhep
        || head.contains(&0)
            && memmem::find(&head[..head.len().min(400)].to_ascii_lowercase(), b"stdhep").is_some()
    {
        return Some(this_is("a StdHEP file", TO_HEPMC));
    }
    None
}

/// A row of LHCO has an object's number, its type from 0 to 6, and nine more numbers.
fn is_lhco_object(words: &[&str]) -> bool {
    words.len() == 11
        && words[1].parse::<u8>().is_ok_and(|kind| kind <= 6)
        && words.iter().all(|word| word.parse::<f64>().is_ok())
}

/// The refusal of a text that starts with `head`, if its format is known. These are only likenesses, so
/// they count only once the text has failed as a jet table.
pub(super) fn text_format(head: &[u8]) -> Option<Error> {
    let text = String::from_utf8_lossy(head).to_lowercase();
    let text = text.trim_start_matches('\u{feff}').trim_start();
    if text.starts_with("version https://git-lfs") {
        return Some(this_is("a Git LFS pointer", "fetch the file itself with `git lfs pull`"));
    }
    if text.starts_with("<!doctype html") || text.starts_with("<html") {
        return Some(this_is("a web page", "if it is a download that failed, fetch the file again"));
    }
    if text.starts_with('{') || text.starts_with("[{") {
        return Some(this_is(
            "a JSON file",
            "give events or a jet table; results go to `tagcast merge`, and workspaces to `tagcast limit`",
        ));
    }
    let mut follows_lhco_event = false;
    for line in text.lines() {
        let words = Vec::from_iter(line.split_whitespace());
        let (what, remedy) = match words[..] {
            _ if matches!(words[..], ["#", "typ" | "type", "eta", ..] | ["#typ", "eta", ..])
                || follows_lhco_event && is_lhco_object(&words) =>
            {
                (
                    "an LHCO file of reconstructed objects",
                    "cards start from particles, so give the HepMC file that went into the detector simulation",
                )
            }
            ["block", _] | ["block", _, "#" | "q=", ..] => ("an SLHA spectrum or parameter card", GENERATE),
            ["decay", id, _, ..] if id.parse::<i32>().is_ok() => {
                ("an SLHA spectrum or parameter card", GENERATE)
            }
            ["begin", kind, ..] | ["#", "begin", kind, ..] if kind.starts_with("yoda_") => {
                ("a YODA file of histograms", GIVE_EVENTS)
            }
            ["<event>" | "<event" | "<init>", ..] => {
                ("LHE text without its <LesHouchesEvents> line", "restore the file's header")
            }
            ["u", "gev" | "mev", "mm" | "cm"] => {
                ("HepMC text without its START_EVENT_LISTING line", "restore the file's header")
            }
            ["regions:" | "cutflows:" | "objects:" | "points:" | "luminosity:", ..] => (
                "a card or another YAML file for tagcast",
                "name the card first and the events after it; a further card goes after --card",
            ),
            [_, "=", "nevents" | "ebeam1", ..] | ["import", "model", ..] | ["generate", _, _, ">", ..] => {
                ("a MadGraph card", GENERATE)
            }
            [key, ..] if key.starts_with("beams:") && key.len() > 6 || key.starts_with("main:number") => {
                ("a Pythia card", GENERATE)
            }
            _ if [
                "welcome to",
                "pythia process initialization",
                "pythia event and cross section",
                "info:",
            ]
            .iter()
            .any(|phrase| line.contains(phrase)) =>
            {
                ("a program's log", GIVE_EVENTS)
            }
            _ => {
                follows_lhco_event = matches!(words[..], ["0", _, _]);
                continue;
            }
        };
        return Some(this_is(what, remedy));
    }
    None
}
