//! The bins, observed counts and backgrounds of a card's regions, from a table with a row for each bin.

use indexmap::{IndexMap, IndexSet};

use super::rows::{Row, open, rows};
use crate::base::error::{Error, Result, bail};
use crate::base::shorthand::List;
use crate::base::units::Number;
use crate::base::yaml::{Located, Named, Text};
use crate::card::backgrounds::{Background, Counts};
use crate::card::bins::{Bins, Cell};
use crate::card::types::Region;

const COLUMNS: [&str; 6] = ["region", "observed", "background", "error", "error_up", "error_down"];
const REMARKS: [&str; 2] = ["bin", "remark"];
const SHIFT: &str = "shift_";

/// `None` if it is empty in all of a region's rows.
fn column(rows: &mut [Row], name: &str) -> Result<Option<Counts>> {
    let numbers = rows.iter_mut().map(|row| row.number(name)).collect::<Result<Vec<_>>>()?;
    match numbers.iter().position(Option::is_none) {
        None => Ok(Some(Located {
            value: List(numbers.into_iter().flatten().collect()),
            place: rows[0].place.clone(),
        })),
        Some(_) if numbers.iter().all(Option::is_none) => Ok(None),
        Some(empty) => {
            bail!(at rows[empty].place, "`{name}` is empty here, and not in the region's other rows"; "fill it in")
        }
    }
}

fn edges(rows: &mut [Row]) -> Result<Vec<Number>> {
    let mut edges = Vec::new();
    for row in rows {
        let Some([low, high]) = row.edges("")? else {
            bail!(at row.place, "the bin has no edges"; "give them in the columns `low` and `high`, or in the card")
        };
        if edges.pop().is_some_and(|end| end != Number(low)) {
            bail!(at row.place, "the bin does not start where the one before it ends"; "put the bins in order, without gaps");
        }
        edges.extend([Number(low), Number(high)]);
    }
    Ok(edges)
}

fn cell(row: &mut Row, variables: &Named<Text>) -> Result<Cell> {
    let mut cell = Cell::new();
    for name in variables.keys() {
        let numbers = match (row.number(name)?, row.edges(&format!("{name}_"))?) {
            (None, None) => continue,
            (Some(only), None) => vec![Number(only)],
            (None, Some(ends)) => ends.map(Number).to_vec(),
            _ => {
                bail!(at row.place, "the bin has both a value and edges in `{name}`"; "give one or the other")
            }
        };
        cell.insert(Located { value: name.value.clone(), place: row.place.clone() }, List(numbers));
    }
    Ok(cell)
}

/// Takes from the table what the card leaves out.
fn fill_bins(bins: &mut Bins, rows: &mut [Row]) -> Result<()> {
    if bins.of.is_some() && bins.edges.is_none() {
        bins.edges = Some(Located { value: edges(rows)?, place: rows[0].place.clone() });
    } else if bins.of.is_none() && bins.cells.is_empty() {
        for (position, row) in rows.iter_mut().enumerate() {
            let name =
                Located { value: row.text("bin").unwrap_or(position.to_string()), place: row.place.clone() };
            if bins.cells.insert(name.clone(), cell(row, &bins.variables)?).is_some() {
                bail!(at row.place, "the region has two bins called `{name}`"; "rename one");
            }
        }
    } else {
        for (row, name) in rows.iter_mut().zip(bins.cells.keys()) {
            if row.text("bin").is_some_and(|written| written != name.value) {
                bail!(at row.place, "the card has the bin `{name}` in this place"; "give the rows in the card's order");
            }
        }
    }
    Ok(())
}

fn background(rows: &mut [Row]) -> Result<Option<Background>> {
    let Some(yields) = column(rows, "background")? else { return Ok(None) };
    let names = rows.iter().flat_map(|row| row.cells.keys()).filter_map(|name| name.strip_prefix(SHIFT));
    let mut shifts = Named::new();
    for name in IndexSet::<String>::from_iter(names.map(str::to_owned)) {
        let numbers = column(rows, &format!("{SHIFT}{name}"))?.unwrap_or_default();
        shifts.insert(Located { value: name, place: numbers.place.clone() }, numbers);
    }
    Ok(Some(Background {
        yields,
        error: column(rows, "error")?,
        error_up: column(rows, "error_up")?,
        error_down: column(rows, "error_down")?,
        normalisation_error: None,
        shifts,
    }))
}

fn fill(name: &Text, region: &mut Region, rows: &mut [Row]) -> Result<()> {
    if region.has_counts() {
        bail!(at name.place, "the region `{name}` has counts both here and in {}", rows[0].place; "give them in one place");
    }
    if let Some(bins) = &mut region.bins {
        fill_bins(&mut bins.value, rows)?;
    }
    region.observed = column(rows, "observed")?;
    if let Some(background) = background(rows)? {
        region.background.insert(Located { value: "total".into(), place: rows[0].place.clone() }, background);
    }
    // A misspelt column of edges would otherwise leave a bin open.
    for row in rows {
        if let Some(unused) = row.cells.keys().find(|column| !REMARKS.contains(&column.as_str())) {
            bail!(at row.place, "the region `{name}` has no use for a value in the column `{unused}`";
                "the columns are {}, {SHIFT}NAME, {}, and NAME or NAME_low and NAME_high for each of the bins' `variables`",
                COLUMNS.join(", "), REMARKS.join(", "));
        }
    }
    Ok(())
}

pub(super) fn read(file: &Text, regions: &mut Named<Region>) -> Result<()> {
    let table = open(file, &COLUMNS)?;
    table.require(&COLUMNS[..1])?;
    let mut by_region: IndexMap<usize, Vec<Row>> = IndexMap::new();
    for mut row in rows(table, |name| name == "region" || REMARKS.contains(&name))? {
        let name = row.text("region").unwrap_or_default();
        let Some(position) = regions.get_index_of(name.as_str()) else {
            return Err(Error::unknown("region", &name, regions.keys()).at(&row.place));
        };
        by_region.entry(position).or_default().push(row);
    }
    for (position, (name, region)) in regions.iter_mut().enumerate() {
        if let Some(rows) = by_region.get_mut(&position) {
            fill(name, region, rows)?;
        }
    }
    Ok(())
}
