//! The bins of a region: edges in one variable, or cells in several.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Place, Result, bail};
use crate::base::limits;
use crate::base::shorthand::List;
use crate::base::units::Number;
use crate::base::yaml::{Located, Named, Text};
use crate::expr::Cells;

/// By variable: one value, or two edges. A variable that is left out may have any value, or none.
pub(crate) type Cell = Named<List<Number>>;

/// It has `of` with `edges`, or `variables` with `grid` or `cells`. The card's `counts` may give the edges or cells.
/// Each bin holds its lower edges, and what is in no bin is dropped.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Bins {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of: Option<Text>,
    /// What plots call it. The unit is added.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edges: Option<Located<Vec<Number>>>,
    /// Numbers or conditions, by the names that the grid or the cells give them.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub variables: Named<Text>,
    /// The edges in each variable, for a cell at every combination. The last variable runs fastest.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub grid: Named<Located<Vec<Number>>>,
    /// By name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub cells: Named<Cell>,
}

/// What a selection is binned in.
#[derive(Clone, Debug)]
pub(crate) struct Binning {
    pub of: Text,
    pub label: Option<String>,
    /// Cells are numbered from 0, and these are then their positions.
    pub edges: Vec<f64>,
    pub cells: Option<NamedCells>,
}

#[derive(Clone, Debug)]
pub(crate) struct NamedCells {
    pub names: Vec<String>,
    pub variables: Vec<Text>,
    pub cells: std::sync::Arc<Cells>,
}

fn checked_edges(edges: &Located<Vec<Number>>) -> Result<Vec<f64>> {
    if edges.len() < 2 || !edges.is_sorted_by(|a, b| a.0 < b.0) {
        bail!(at edges.place, "the edges do not make bins"; "give two or more, rising; the last may be .inf");
    }
    Ok(edges.iter().map(|edge| edge.0).collect())
}

fn check_count(count: usize, place: &Place) -> Result<()> {
    if count > limits::CELLS {
        bail!(at place, "the region has more cells than the limit of {}", limits::CELLS; "split it");
    }
    Ok(())
}

impl Binning {
    pub fn in_one_variable(of: &Text, label: Option<&String>, edges: &Located<Vec<Number>>) -> Result<Self> {
        Ok(Self { of: of.clone(), label: label.cloned(), edges: checked_edges(edges)?, cells: None })
    }
}

impl Bins {
    pub fn count(&self) -> usize {
        self.edges.as_ref().map_or(self.cells.len(), |edges| edges.len().saturating_sub(1))
    }

    /// Turns a grid into its cells.
    pub(super) fn spell_out_grid(&mut self) -> Result<()> {
        let Some((first, _)) = self.grid.first() else { return Ok(()) };
        let place = first.place.clone();
        if !self.cells.is_empty() {
            bail!(at place, "the bins have both a `grid` and `cells`"; "give one of the two");
        }
        let mut cells = vec![(Vec::new(), Cell::new())];
        for (variable, edges) in std::mem::take(&mut self.grid) {
            check_count(cells.len() * (checked_edges(&edges)?.len() - 1), &place)?;
            for (words, cell) in std::mem::take(&mut cells) {
                for ends in edges.windows(2) {
                    let (words, cell) = cells.push_mut((words.clone(), cell.clone()));
                    words.push(format!("{variable} {} to {}", ends[0].0, ends[1].0));
                    cell.insert(variable.clone(), List(ends.to_vec()));
                }
            }
        }
        for (words, cell) in cells {
            self.cells.insert(Located { value: words.join(", "), place: place.clone() }, cell);
        }
        Ok(())
    }

    fn named_cells(&self, place: &Place) -> Result<NamedCells> {
        check_count(self.cells.len(), place)?;
        let (names, mut cells) = (Vec::from_iter(self.cells.keys().map(Text::to_string)), Cells::default());
        for (name, cell) in &self.cells {
            let mut sides = vec![Vec::new(); self.variables.len()];
            for (variable, numbers) in cell {
                let Some(position) = self.variables.get_index_of(variable) else {
                    return Err(
                        Error::unknown("variable", variable, self.variables.keys()).at(&variable.place)
                    );
                };
                if !(1..=2).contains(&numbers.len()) || !numbers.is_sorted_by(|a, b| a.0 < b.0) {
                    bail!(at variable.place, "the bin `{name}` can hold no value of `{variable}`";
                        "give one value, or a lower edge and a higher one, which the bin does not hold");
                }
                sides[position] = numbers.iter().map(|number| number.0).collect();
            }
            if let Some(earlier) = cells.push(&sides) {
                bail!(at name.place, "the bins `{}` and `{name}` overlap", names[earlier];
                    "correct their edges; bins that share events belong in regions of their own");
            }
        }
        if let Some(idle) =
            self.variables.keys().find(|name| self.cells.values().all(|cell| !cell.contains_key(*name)))
        {
            bail!(at idle.place, "no bin has edges or a value in `{idle}`"; "give it some, or leave it out");
        }
        Ok(NamedCells { names, variables: self.variables.values().cloned().collect(), cells: cells.into() })
    }

    pub fn binning(&self, place: &Place) -> Result<Binning> {
        match (&self.of, &self.edges, self.variables.is_empty(), self.cells.is_empty()) {
            (Some(of), Some(edges), true, true) => Binning::in_one_variable(of, self.label.as_ref(), edges),
            (None, None, false, false) => Ok(Binning {
                of: Located { value: "bin".into(), place: place.clone() },
                label: Some(self.label.clone().unwrap_or_else(|| "Bin, from 0".into())),
                edges: (0..=self.cells.len()).map(|edge| edge as f64).collect(),
                cells: Some(self.named_cells(place)?),
            }),
            (Some(_), None, true, true) => {
                bail!(at place, "the key `edges` is missing"; "add it to this block, or give the region rows in the card's `counts`")
            }
            (None, Some(_), true, true) => bail!(at place, "the key `of` is missing"; "add it to this block"),
            _ => {
                bail!(at place, "these keys do not make bins";
                    "give `of` with `edges`, or `variables` with a `grid`, `cells` or rows in the card's `counts`")
            }
        }
    }
}
