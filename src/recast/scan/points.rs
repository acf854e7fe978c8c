//! The list of a scan's points, in YAML or CSV.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;

use super::morph::{Morph, Reweighting, WrittenMorph};
use super::row::{self, Entries, KEYS, Row, Source};
use super::scale_names;
use crate::base::error::{Error, Place, Result, bail};
use crate::base::limits;
use crate::base::shorthand::{List, Scalar};
use crate::base::units::Number;
use crate::base::yaml::{self, Located, Named, Text};
use crate::run::tally::reweighting::NamedWeights;
use crate::table::{Table, normalise};

const FORMAT: u32 = 1;

/// Evenly spaced values, with both ends.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Steps {
    from: Number,
    to: Number,
    count: usize,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ScanFile {
    #[serde(rename = "format")]
    _format: u32,
    /// What plots call each parameter.
    #[serde(default)]
    labels: IndexMap<Text, String>,
    /// The keys of every point that does not have them itself.
    #[serde(default)]
    defaults: IndexMap<String, List<Scalar>>,
    #[serde(default)]
    points: Vec<Entries>,
    /// More points, at every combination of these values.
    #[serde(default)]
    grid: Named<Steps>,
    morph: Option<Located<WrittenMorph>>,
    /// By label, a table with the points of somebody else's contour.
    #[serde(default)]
    compare: IndexMap<String, PathBuf>,
}

pub(crate) struct Point {
    /// Fit for a folder and for a patch.
    pub name: String,
    pub values: Vec<f64>,
    /// One for each of its processes.
    pub sources: Vec<Source>,
    pub reweighting: Option<Reweighting>,
    pub warnings: Vec<String>,
}

pub(crate) struct Scan {
    pub parameters: Vec<String>,
    pub labels: Vec<String>,
    pub points: Vec<Point>,
    pub morph: Option<Morph>,
    /// By label, the parameters at each point along a line.
    pub comparisons: IndexMap<String, Vec<Vec<f64>>>,
    pub warnings: Vec<String>,
}

/// How the command line adds to a list of points.
pub(crate) struct Additions<'a> {
    /// Tables of further points.
    pub tables: &'a [PathBuf],
    /// The points have no files, since their events come from a generator.
    pub is_generated: bool,
}

/// The header is the first row with one of these `columns`.
fn table_rows(path: &Path, columns: &[&str]) -> Result<Vec<Entries>> {
    let verbatim = ["events", "name", "process", "weight_name"];
    let rows = Table::open(path, columns)?.text_rows(&verbatim, limits::SCAN_POINTS + 1)?;
    let entries = |cells: Vec<(String, String)>| {
        cells.into_iter().map(|(key, text)| (key, List(vec![Scalar(text)]))).collect()
    };
    Ok(rows.into_iter().map(|(place, cells)| Located { value: entries(cells), place }).collect())
}

/// They must say as much as the `first` of the list, since the defaults alone would give them another signal.
fn added_rows(path: &Path, first: Option<&Entries>) -> Result<Vec<Entries>> {
    let keys = Vec::from_iter(first.iter().flat_map(|first| first.keys()).filter(|key| *key != "name"));
    let mut rows = table_rows(path, &Vec::from_iter(keys.iter().map(|key| key.as_str()).chain(KEYS)))?;
    for row in &mut rows {
        for &key in &keys {
            let Some(value) = row.value.shift_remove(&normalise(key)) else {
                bail!(at row.place, "the point has no `{key}`, which those of the list have"; "add that column, or move the key to the list's `defaults`")
            };
            row.value.insert(key.clone(), value);
        }
    }
    Ok(rows)
}

fn grid_rows(grid: &Named<Steps>) -> Result<Vec<Entries>> {
    let Some((first, _)) = grid.first() else { return Ok(Vec::new()) };
    let mut rows = vec![Entries { value: IndexMap::new(), place: first.place.clone() }];
    for (name, &Steps { from, to, count }) in grid {
        if count < 2 || from == to || count.saturating_mul(rows.len()) > limits::SCAN_POINTS {
            bail!(at name.place, "the grid has under two values of `{name}`, or more than {} points", limits::SCAN_POINTS;
                "correct its `from`, `to` or `count`");
        }
        for row in std::mem::take(&mut rows) {
            for step in 0..count {
                // With fewer digits, 0.1 + 0.2 is 0.3 in a point's name.
                let sum = from.0 * (count - 1 - step) as f64 + to.0 * step as f64;
                let value = format!("{:.11e}", sum / (count - 1) as f64 + 0.0);
                rows.push_mut(row.clone()).value.insert(name.value.clone(), List(vec![Scalar(value)]));
            }
        }
    }
    Ok(rows)
}

/// Rows with the same parameters are one point, if each names its process.
fn add_row(points: &mut Vec<(Row, Vec<Source>)>, row: Row) -> Result<()> {
    let is_same = |other: &Row| other.values == row.values || other.name.eq_ignore_ascii_case(&row.name);
    let Some((first, sources)) =
        points.iter_mut().find(|(other, _)| is_same(other)).filter(|_| !row.name.is_empty())
    else {
        if row.name.is_empty() {
            bail!(at row.place, "the point's `name` is empty"; "give it one, or leave the key out");
        }
        let sources = vec![row.source.clone()];
        points.push((row, sources));
        return Ok(());
    };
    let is_new_process = sources.iter().all(|source| source.process.name != row.source.process.name);
    if first.values != row.values || !(first.names_its_process && row.names_its_process && is_new_process) {
        bail!(at row.place, "the point `{}` repeats another's name or parameters", row.name;
            "list it once, with all its files or their folder under `events`; or give each of its rows another `process`");
    }
    if first.weight_name.is_some() || row.weight_name.is_some() {
        bail!(at row.place, "the point `{}` has both a `weight_name` and several processes", row.name; "generate them as one sample");
    }
    sources.push(row.source);
    first.warnings.extend(row.warnings);
    Ok(())
}

/// One pass over a sample serves all points that name one of its weights.
fn reweighting(row: &Row, all: &[(Row, Vec<Source>)]) -> Result<Option<Reweighting>> {
    let Some(name) = &row.weight_name else { return Ok(None) };
    let mut names = IndexSet::new();
    for (other, _) in all.iter().filter(|(other, _)| other.source.events == row.source.events) {
        if other.source.process.cross_section != row.source.process.cross_section {
            bail!(at other.place, "points of one reweighted sample differ in their cross-section";
                "give all that of the sample as it was generated, or none; each weight has its own rate in it");
        }
        names.extend(other.weight_name.clone());
    }
    let factors = names.iter().map(|other| f64::from(other == name)).collect();
    let weights = Arc::new(NamedWeights { names: names.into_iter().collect(), mixed: 0 });
    Ok(Some(Reweighting { weights, factors, label: format!("the weight `{name}`") }))
}

impl Scan {
    /// A file whose name ends in .yaml or .yml is YAML, and any other a table.
    pub fn read(path: &Path, additions: &Additions) -> Result<Self> {
        let is_yaml = path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("yaml") || end.eq_ignore_ascii_case("yml"));
        let file = if is_yaml {
            yaml::read(path, FORMAT)?
        } else {
            ScanFile { points: table_rows(path, &KEYS)?, ..ScanFile::default() }
        };
        let (listed, mut entries) = (file.points.len(), file.points);
        entries.extend(grid_rows(&file.grid)?);
        for table in additions.tables {
            entries.extend(added_rows(table, entries.first())?);
        }
        for row in &mut entries {
            row::take_defaults(row, &file.defaults);
        }
        let parameters = entries.first().map(row::parameters).unwrap_or_default();
        if parameters.is_empty() || entries.len() > limits::SCAN_POINTS {
            bail!(at Place::file(path), "the scan has no parameters, or not from 1 to {} points", limits::SCAN_POINTS;
                "give each point its parameters, such as `mass`, and its `events`");
        }
        let warnings = scale_names::check(&parameters, &entries[0].place)?;
        if let Some(key) = file.labels.keys().find(|key| !parameters.contains(&key.value)) {
            return Err(Error::unknown("parameter", key, &parameters).at(&key.place));
        }

        let (folder, mut rows) = (path.parent().unwrap_or(Path::new("")), Vec::<(Row, Vec<Source>)>::new());
        for (position, written) in entries.iter().enumerate() {
            let mut row = Row::read(written, &parameters, folder, additions.is_generated)
                .map_err(|error| error.at(&written.place))?;
            row.warnings = scale_names::missing_scales(written, &entries);
            if position < listed || rows.iter().all(|(other, _)| other.values != row.values) {
                add_row(&mut rows, row)?;
            }
        }
        let morph = file.morph.map(|written| Morph::new(&written, &parameters, &rows)).transpose()?;
        let mut points = Vec::new();
        for (row, sources) in &rows {
            let reweighting = match &morph {
                Some(morph) => Some(morph.at(&row.values)),
                None => reweighting(row, &rows)?,
            };
            let (name, values, warnings) = (row.name.clone(), row.values.clone(), row.warnings.clone());
            points.push(Point { name, values, sources: sources.clone(), reweighting, warnings });
        }

        let (names, mut comparisons) =
            (Vec::from_iter(parameters.iter().map(String::as_str)), IndexMap::new());
        for (label, table) in file.compare {
            let numbers = Table::open(&folder.join(table), &names)?.read(&names)?;
            comparisons.insert(label, numbers.chunks(names.len()).map(<[f64]>::to_vec).collect());
        }
        let labels =
            parameters.iter().map(|key| file.labels.get(key.as_str()).unwrap_or(key).clone()).collect();
        Ok(Self { parameters, labels, points, morph, comparisons, warnings })
    }
}
