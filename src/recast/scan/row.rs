//! One row of a scan's list: a point, or one process of it.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use crate::base::error::{Error, Place, Result, bail};
use crate::base::shorthand::{List, Scalar};
use crate::base::units::{Number, is_scale};
use crate::base::yaml::Located;
use crate::run::cross_sections::{GivenCrossSection, TheoryError};
use crate::run::settings::{Process, SIGNAL};

/// All other keys are parameters.
pub(super) const KEYS: [&str; 9] = [
    "events",
    "name",
    "cross_section",
    "cross_section_pb",
    "cross_section_fb",
    "k_factor",
    "theory_error",
    "process",
    "weight_name",
];
const CROSS_SECTIONS: [(&str, &str); 3] =
    [("cross_section", ""), ("cross_section_pb", " pb"), ("cross_section_fb", " fb")];

pub(super) type Entries = Located<IndexMap<String, List<Scalar>>>;

#[derive(Clone, PartialEq)]
pub(crate) struct Source {
    /// Empty if a generator makes them.
    pub events: Vec<PathBuf>,
    pub process: Process,
}

pub(super) struct Row {
    pub place: Place,
    pub name: String,
    pub values: Vec<f64>,
    pub source: Source,
    pub names_its_process: bool,
    pub weight_name: Option<String>,
    pub warnings: Vec<String>,
}

fn value<T: std::str::FromStr<Err: ToString>>(entries: &Entries, key: &str) -> Result<Option<T>> {
    let parsed = match entries.get(key).map(|texts| &texts[..]) {
        None => return Ok(None),
        Some([text]) => text.0.parse().map_err(|cause: T::Err| cause.to_string()),
        Some(_) => Err("it must be one value".to_owned()),
    };
    parsed.map(Some).map_err(|cause| {
        Error::new(cause)
            .during(format!("`{key}`"))
            .help(format!("keys other than {} are numeric parameters", KEYS.join(", ")))
    })
}

pub(super) fn take_defaults(entries: &mut Entries, defaults: &IndexMap<String, List<Scalar>>) {
    let is_cross_section = |key: &str| CROSS_SECTIONS.iter().any(|(name, _)| *name == key);
    let has_cross_section = entries.keys().any(|key| is_cross_section(key));
    for (key, value) in defaults.iter().filter(|(key, _)| !(has_cross_section && is_cross_section(key))) {
        entries.value.entry(key.clone()).or_insert_with(|| value.clone());
    }
}

/// A `process` that is a number is a parameter of the model.
pub(super) fn parameters(first: &Entries) -> Vec<String> {
    let is_parameter = |key: &&String| {
        !KEYS.contains(&key.as_str()) || *key == "process" && value::<Number>(first, key).is_ok()
    };
    first.keys().filter(is_parameter).cloned().collect()
}

/// The mass in a table may be one of the point's parameters, as in `gluino_pair@m_gluino`.
fn cross_section(
    entries: &Entries,
    parameters: &[String],
    values: &[f64],
) -> Result<Option<GivenCrossSection>> {
    let mut given = None;
    for (key, unit) in CROSS_SECTIONS {
        let Some(mut text) = value::<String>(entries, key)? else { continue };
        if let Some((table, mass)) = text.split_once('@')
            && let Some(position) = parameters.iter().position(|name| name.eq_ignore_ascii_case(mass.trim()))
        {
            text = format!("{table}@{}", values[position]);
        }
        let parsed = (text + unit).parse().map_err(|cause| Error::new(cause).during(format!("`{key}`")))?;
        if given.replace(parsed).is_some() {
            bail!("the point's cross-section is unclear"; "give at most one cross-section");
        }
    }
    Ok(given)
}

impl Row {
    /// Paths start from `folder`.
    pub fn read(entries: &Entries, parameters: &[String], folder: &Path, is_generated: bool) -> Result<Self> {
        if let Some(key) =
            entries.keys().find(|key| !KEYS.contains(&key.as_str()) && !parameters.contains(key))
        {
            return Err(Error::unknown("key", key, parameters.iter().map(String::as_str).chain(KEYS)));
        }
        let values = parameters.iter().map(|key| match value::<Number>(entries, key)? {
            Some(Number(value)) if value.is_finite() => Ok(value),
            _ => bail!("the point has no finite `{key}`"; "give every point the same parameters"),
        });
        let values = values.collect::<Result<Vec<f64>>>()?;

        let process_name =
            value::<String>(entries, "process")?.filter(|_| parameters.iter().all(|key| key != "process"));
        let mut process = Process::named(process_name.as_deref().unwrap_or(SIGNAL));
        if let Some(given) = cross_section(entries, parameters, &values)? {
            process.set_cross_section(&given);
        }
        process.k_factor = value(entries, "k_factor")?.unwrap_or(1.0);
        if let Some(TheoryError(error)) = value(entries, "theory_error")? {
            process.theory_error = Some(error);
        }
        let paths = entries.get("events").map_or(&[][..], |paths| paths);
        let events = Vec::from_iter(paths.iter().map(|path| folder.join(&path.0)));
        if is_generated && !events.is_empty() {
            bail!("the point has `events`, and this scan generates them"; "leave out one or the other");
        }
        if events.is_empty() && !is_generated || !is_scale(process.k_factor) {
            bail!("the point lacks `events`, or its cross-section or K-factor is unclear";
                "give `events`, at most one cross-section, and a positive `k_factor`");
        }

        let spelled = parameters
            .iter()
            .zip(&values)
            .map(|(key, value)| format!("{key}_{}", value.to_string().replace('.', "p").replace('-', "m")));
        let name = value::<String>(entries, "name")?.unwrap_or_else(|| Vec::from_iter(spelled).join("_"));
        Ok(Self {
            place: entries.place.clone(),
            name: name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
            values,
            source: Source { events, process },
            names_its_process: process_name.is_some(),
            weight_name: value(entries, "weight_name")?,
            warnings: Vec::new(),
        })
    }
}
