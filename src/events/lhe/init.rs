//! The header and `<init>` block of an LHE file.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::cards;
use super::tags::{Tag, tags};
use crate::base::error::{Place, Result, bail};
use crate::base::limits;
use crate::events::fields::{Fields, parse_float};
use crate::events::header::{Beams, Format, Header, Stated, WeightName};

pub(super) fn header(banner: &[u8], block: &[u8], place: &Place) -> Result<Header> {
    let numbers = tags(block).next().map_or(&[][..], |init| init.content);
    let (beams, stated, error_pb) =
        read_numbers(numbers).map_err(|error| error.during("<init>").at(place))?;
    let mut header = Header::new(&place.file, Format::Lhe, stated);
    header.run.beams = Some(beams);
    header.run.xsecup_error_pb = error_pb;
    header.weight_names = weight_names(tags(banner).chain(tags(block)));
    if header.weight_names.len() > limits::WEIGHTS {
        bail!(at place, "the file declares more weights than the limit of {}", limits::WEIGHTS;
            "write fewer variations");
    }
    let banner = String::from_utf8_lossy(banner);
    header.run.is_biased = cards::is_biased(&banner);
    header.run.generated = cards::generated(&banner);
    if cards::is_merging_input(&banner) {
        header.run.warnings.push(
            "this is the input to jet merging, whose cross-section counts jets twice; use the showered file"
                .into(),
        );
    }
    Ok(header)
}

/// The last number is the error of the total cross-section.
fn read_numbers(text: &[u8]) -> Result<(Beams, Stated, f64)> {
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let mut lines = lines.filter(|line| !line.is_empty() && line[0] != b'#').map(Fields);
    let mut first = lines.next().unwrap_or(Fields(b""));
    let ids = [first.integer("the first beam")?, first.integer("the second beam")?];
    let energies_gev = [first.float("the first beam's energy")?, first.float("the second beam's energy")?];
    first.pass(4, "IDWTUP")?;
    let strategy: i32 = first.integer("IDWTUP")?;
    if !(1..=4).contains(&strategy.unsigned_abs()) {
        bail!("IDWTUP is {strategy}"; "the standard allows ±1 to ±4");
    }
    let mut processes = BTreeMap::new();
    let (mut all_unset, mut total_error) = (true, 0.0_f64);
    for _ in 0..first.bounded("the number of processes", limits::SUBPROCESSES)? {
        let mut line = lines.next().unwrap_or(Fields(b""));
        let pb = line.float("XSECUP")?;
        let error = line.token("XERRUP").ok().and_then(parse_float).unwrap_or(0.0);
        // Sherpa writes 1 ± 1, and POWHEG −1 ± −1. With a real error, −1 pb is an interference term.
        let has_real_error = error > 0.0 && error < 1.0;
        all_unset &= pb == 1.0 && error == 1.0 || pb == -1.0 && !has_real_error;
        if error > 0.0 && total_error.hypot(error).is_finite() {
            total_error = total_error.hypot(error);
        }
        let id = line.last().and_then(parse_float).unwrap_or(0.0) as i64;
        *processes.entry(id).or_insert(0.0) += pb;
    }
    let total: f64 = processes.values().sum();
    let placeholder = all_unset || total == 0.0 || !total.is_finite();
    Ok((Beams { ids, energies_gev }, Stated::Init { strategy, processes, placeholder }, total_error))
}

/// The distinct `<weight>` ids, or failing those the `<weightinfo>` names.
fn weight_names<'a>(tags: impl Iterator<Item = Tag<'a>>) -> Vec<WeightName> {
    let text = |bytes: &[u8]| String::from_utf8_lossy(&bytes[..bytes.len().min(1000)]).into_owned();
    let (mut weights, mut infos, mut group) = (IndexMap::new(), IndexMap::new(), String::new());
    let mut error_type = String::new();
    for tag in tags {
        let (list, key) = if tag.is("weight") {
            (&mut weights, "id")
        } else if tag.is("weightinfo") {
            (&mut infos, "name")
        } else {
            if tag.is("weightgroup") || tag.is("/weightgroup") {
                group =
                    text(tag.attribute("name").or(tag.attribute("type")).unwrap_or_default().trim_ascii());
                error_type = text(tag.attribute("combine").unwrap_or_default().trim_ascii()).to_lowercase();
            }
            continue;
        };
        if let Some(name) = tag.attribute(key).filter(|_| list.len() <= limits::WEIGHTS) {
            let description = format!("{}>{}", text(tag.head), text(tag.content));
            let (group, error_type) = (group.clone(), error_type.clone());
            list.entry(name).or_insert(WeightName { name: text(name), group, error_type, description });
        }
    }
    if weights.is_empty() { infos } else { weights }.into_values().collect()
}
