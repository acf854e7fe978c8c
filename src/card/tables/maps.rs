//! A map from a table with a row for each bin or point, in any order.

use super::rows::{Row, open, rows};
use crate::base::error::{Result, bail};
use crate::base::yaml::Text;
use crate::expr::{Map, MapAxis};
use crate::table::normalise;

struct Entry {
    /// By variable. A point has both ends alike.
    ends: Vec<[f64; 2]>,
    value: f64,
    row: Row,
}

/// The distinct edges or points of one variable, rising.
fn axis(entries: &[Entry], variable: usize) -> Vec<f64> {
    let mut ends = Vec::from_iter(entries.iter().flat_map(|entry| entry.ends[variable]));
    ends.sort_by(f64::total_cmp);
    ends.dedup();
    ends
}

/// Rows whose cell in `column` is empty belong to another map of the same table.
fn entries(file: &Text, variables: &[Text], column: &str) -> Result<(Vec<Entry>, bool)> {
    let mut needed = vec![normalise(column), normalise(&variables[0])];
    needed.extend(
        variables.iter().flat_map(|name| ["low", "high"].map(|end| normalise(&format!("{name}_{end}")))),
    );
    let table = open(file, &Vec::from_iter(needed.iter().map(String::as_str)))?;
    let has_points = table.has(&variables[0]) && !table.has(&needed[2]);
    needed.drain(if has_points { 2..4 } else { 1..2 });
    table.require(&needed)?;
    let mut entries = Vec::new();
    for mut row in rows(table, |name| !needed.iter().any(|wanted| wanted == name))? {
        let Some(value) = row.number(column)? else { continue };
        let mut ends = Vec::new();
        for (position, name) in variables.iter().enumerate() {
            let found = if has_points && position == 0 {
                row.number(name)?.map(|point| [point; 2])
            } else {
                let edges = row.edges(&format!("{name}_"))?.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
                Some(edges).filter(|[low, high]| low < high)
            };
            let Some(found) = found else {
                bail!(at row.place, "the row has no point in `{name}`, or edges that do not rise"; "correct it")
            };
            ends.push(found);
        }
        entries.push(Entry { ends, value, row });
    }
    Ok((entries, has_points))
}

pub(super) fn read(name: &Text, map: &mut Map) -> Result<()> {
    let Some(file) = map.file.clone() else { return Ok(()) };
    if map.has_numbers() || !(1..=3).contains(&map.of.len()) {
        bail!(at name.place, "the map `{name}` has a `file`, so it needs `of` and no numbers of its own";
            "name one to three variables, as in `of: [pt, abs_eta]`");
    }
    let (entries, has_points) = entries(&file, &map.of, map.column.as_ref().unwrap_or(name))?;
    let is_points = |variable: usize| has_points && variable == 0;
    let axes = Vec::from_iter((0..map.of.len()).map(|variable| axis(&entries, variable)));
    let size = |variable: usize| axes[variable].len().saturating_sub(usize::from(!is_points(variable)));
    let shape = Vec::from_iter((0..axes.len()).map(size));
    if entries.is_empty() || shape.iter().product::<usize>() != entries.len() {
        bail!(at file.place, "the edges in `{file}` make a grid of {shape:?} bins, and {} rows have a value", entries.len();
            "give each bin one row, with the same edges throughout; a gap needs a row too");
    }
    let mut values = vec![None; entries.len()];
    for entry in &entries {
        let mut position = 0;
        for (variable, (axis, ends)) in axes.iter().zip(&entry.ends).enumerate() {
            let [first, last] = ends.map(|end| axis.partition_point(|&other| other < end));
            if last > first + 1 {
                bail!(at entry.row.place, "this row spans several bins of `{}`", map.of[variable]; "give each bin one row");
            }
            position = position * shape[variable] + first;
        }
        if values[position].replace(entry.value).is_some() {
            bail!(at entry.row.place, "an earlier row is for the same bin"; "give each bin one row");
        }
    }
    let typed =
        |(variable, axis)| if is_points(variable) { MapAxis::Points(axis) } else { MapAxis::Edges(axis) };
    map.fill(
        axes.into_iter().enumerate().map(typed).collect(),
        &Vec::from_iter(values.into_iter().flatten()),
    );
    Ok(())
}
