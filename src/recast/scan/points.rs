//! The list of a scan's points, in YAML or CSV.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;

use crate::base::error::{Error, Place, Result, bail};
use crate::base::limits;
use crate::base::shorthand::{List, Scalar};
use crate::base::units::{CrossSection, Number};
use crate::base::yaml::{self, Located, Text};
use crate::run::settings::{Process, SIGNAL};
use crate::table::Table;

const FORMAT: u32 = 1;
const KEYS: [&str; 6] =
    ["events", "name", "cross_section", "cross_section_pb", "cross_section_fb", "k_factor"];

type Entries = Located<IndexMap<String, List<Scalar>>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ScanFile {
    #[serde(rename = "format")]
    _format: u32,
    /// What plots call each parameter.
    #[serde(default)]
    labels: IndexMap<Text, String>,
    points: Vec<Entries>,
}

pub(crate) struct Point {
    /// Fit for a folder and for a patch.
    pub name: String,
    pub values: Vec<f64>,
    pub events: Vec<PathBuf>,
    pub process: Process,
    pub warnings: Vec<String>,
}

pub(crate) struct Scan {
    pub parameters: Vec<String>,
    pub labels: Vec<String>,
    pub points: Vec<Point>,
    pub warnings: Vec<String>,
}

/// Whether a key may be meant as a cross-section or K-factor. A model can have a `sigma` or a `k` of its own.
fn may_be_a_scale(key: &str) -> bool {
    const WORDS: [&str; 8] = ["xs", "cs", "kf", "sig", "ab", "fb", "pb", "nb"];
    const PARTS: [&str; 7] = ["crosssec", "xsec", "xsct", "kfac", "sigma", "σ", "section"];
    const ORDERS: [&str; 11] = ["", "f", "lo", "nlo", "nnlo", "nll", "nnll", "qcd", "ew", "nloqcd", "nlonll"];
    let key = key.to_lowercase();
    let letters = key.replace(|c: char| !c.is_alphabetic(), "");
    let words = Vec::from_iter(key.split(|c: char| !c.is_alphabetic()));
    // On its own, `nb` or `ab` is more likely a count or a coupling than a unit.
    let is_named = |word: &&str| WORDS.contains(word) && (words.len() > 1 || !["nb", "ab"].contains(word));
    let qualifies_k =
        letters.strip_prefix('k').or(letters.strip_suffix('k')).is_some_and(|rest| ORDERS.contains(&rest));
    words.iter().any(is_named)
        || PARTS.iter().any(|part| letters.contains(part))
        || letters.starts_with("xs")
        || qualifies_k
}

/// Warnings about a point that lacks a scale which others have, as if its cell had been forgotten.
fn missing_scales(point: &Entries, all: &[Entries]) -> Vec<String> {
    let mut warnings = Vec::new();
    for (start, fate) in [
        ("cross_section", "no cross-section, unlike others, so that of its events is taken"),
        ("k_factor", "no K-factor, unlike others, so it is 1"),
    ] {
        let has_it = |entries: &Entries| entries.keys().any(|key| key.starts_with(start));
        if !has_it(point) && all.iter().any(has_it) {
            warnings.push(format!("this point has {fate}"));
        }
    }
    warnings
}

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn value<T: std::str::FromStr<Err: ToString>>(entries: &Entries, key: &str, unit: &str) -> Result<Option<T>> {
    let parsed = match entries.get(key).map(|texts| &texts[..]) {
        None => return Ok(None),
        Some([text]) => format!("{}{unit}", text.0).parse().map_err(|cause: T::Err| cause.to_string()),
        Some(_) => Err("it must be one value".to_owned()),
    };
    parsed.map(Some).map_err(|cause| {
        Error::new(cause)
            .during(format!("`{key}`"))
            .help(format!("keys other than {} are numeric parameters", KEYS.join(", ")))
    })
}

fn point(entries: &Entries, parameters: &[String], folder: &Path) -> Result<Point> {
    if let Some(key) = entries.keys().find(|key| !KEYS.contains(&key.as_str()) && !parameters.contains(key)) {
        return Err(Error::unknown("key", key, parameters.iter().map(String::as_str).chain(KEYS)));
    }
    let values = parameters.iter().map(|key| match value::<Number>(entries, key, "")? {
        Some(Number(value)) if value.is_finite() => Ok(value),
        _ => bail!("the point has no finite `{key}`"; "give every point the same parameters"),
    });
    let values = values.collect::<Result<Vec<f64>>>()?;
    let units = [("cross_section", ""), ("cross_section_pb", " pb"), ("cross_section_fb", " fb")];
    let given = units
        .iter()
        .filter_map(|(key, unit)| value::<CrossSection>(entries, key, unit).transpose())
        .collect::<Result<Vec<_>>>()?;
    let k_factor = value(entries, "k_factor", "")?.unwrap_or(1.0);
    let events: Vec<PathBuf> = entries
        .get("events")
        .iter()
        .flat_map(|paths| paths.iter())
        .map(|path| folder.join(&path.0))
        .collect();
    if events.is_empty() || given.len() > 1 || !crate::base::units::is_scale(k_factor) {
        bail!("the point lacks `events`, or its cross-section or K-factor is unclear";
            "give `events`, at most one cross-section, and a positive `k_factor`");
    }
    let spelled = parameters
        .iter()
        .zip(&values)
        .map(|(key, value)| format!("{key}_{}", value.to_string().replace('.', "p").replace('-', "m")));
    let name = value::<String>(entries, "name", "")?
        .unwrap_or_else(|| Vec::from_iter(spelled).join("_"))
        .replace(|c| !is_plain(c), "_");
    Ok(Point {
        name,
        values,
        events,
        process: Process { cross_section: given.first().copied(), k_factor, ..Process::named(SIGNAL) },
        warnings: Vec::new(),
    })
}

impl Scan {
    /// A file whose name ends in .yaml or .yml is YAML, and any other a table.
    pub fn read(path: &Path) -> Result<Self> {
        let (labels, rows) = if path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("yaml") || end.eq_ignore_ascii_case("yml"))
        {
            let file: ScanFile = yaml::read(path, FORMAT)?;
            (file.labels, file.points)
        } else {
            let rows = Table::open(path, &KEYS)?.text_rows(&["events", "name"], limits::SCAN_POINTS + 1)?;
            let entries = |cells: Vec<(String, String)>| {
                cells.into_iter().map(|(key, text)| (key, List(vec![Scalar(text)]))).collect()
            };
            (
                IndexMap::new(),
                rows.into_iter().map(|(place, cells)| Located { value: entries(cells), place }).collect(),
            )
        };
        let keys = rows.first().into_iter().flat_map(|first| first.keys());
        let parameters: Vec<String> = keys.filter(|key| !KEYS.contains(&key.as_str())).cloned().collect();
        if parameters.is_empty() || rows.len() > limits::SCAN_POINTS {
            bail!(at Place::file(path), "the scan has no parameters, or not from 1 to {} points",
                limits::SCAN_POINTS;
                "give each point its parameters, such as `mass`, and its `events`");
        }
        // Such a key would be scanned as a parameter, and its value never applied.
        let is_misspelt = |key: &&String| {
            let letters = key.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
            letters == "xs" || ["crosssec", "xsec", "kfac"].iter().any(|start| letters.starts_with(start))
        };
        if let Some(key) = parameters.iter().find(is_misspelt) {
            bail!(at rows[0].place, "`{key}` looks like a cross-section or K-factor, and would be taken as a parameter";
                "use one of {}", KEYS[2..].join(", "));
        }
        let warning = |key: &String| {
            format!(
                "`{key}` is taken as a parameter, and scales no yield; if it is a cross-section or K-factor, call it one of {}",
                KEYS[2..].join(", ")
            )
        };
        let warnings = parameters.iter().filter(|key| may_be_a_scale(key)).map(warning).collect();
        if let Some(key) = labels.keys().find(|key| !parameters.contains(&key.value)) {
            return Err(Error::unknown("parameter", key, &parameters).at(&key.place));
        }
        let mut points: Vec<Point> = Vec::new();
        for row in &rows {
            let mut point = point(row, &parameters, path.parent().unwrap_or(Path::new("")))
                .map_err(|error| error.at(&row.place))?;
            if point.name.is_empty()
                || points
                    .iter()
                    .any(|other| other.values == point.values || other.name.eq_ignore_ascii_case(&point.name))
            {
                bail!(at row.place, "the point `{}` repeats another's name or parameters", point.name;
                    "list it once, with all its files or their folder under `events`");
            }
            point.warnings = missing_scales(row, &rows);
            points.push(point);
        }
        let labels = parameters.iter().map(|key| labels.get(key.as_str()).unwrap_or(key).clone()).collect();
        Ok(Self { parameters, labels, points, warnings })
    }
}
