//! A table of numbers in one or two variables, as papers publish efficiencies and resolutions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::{Result, bail};
use crate::base::shorthand::List;
use crate::base::units::Number;

/// It has `edges` or `points`, and is called like a function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Map {
    /// Of bins, each of which holds its lower edge. The last may be `.inf`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    edges: Vec<Number>,
    /// Between these, the map is linear.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    points: Vec<Number>,
    /// The bins of a second variable.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    second_edges: Vec<Number>,
    /// One for each bin or point; with `second_edges`, a list for each.
    values: Vec<List<f64>>,
    /// What the map gives beyond its ends.
    #[serde(default)]
    pub outside: Outside,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outside {
    /// The run stops, since any value would be a guess.
    #[default]
    Error,
    Nearest,
    Zero,
}

impl Map {
    pub fn variables(&self) -> usize {
        1 + usize::from(!self.second_edges.is_empty())
    }

    pub fn scale(&mut self, factor: f64) {
        for value in self.values.iter_mut().flat_map(|row| &mut row.0) {
            *value *= factor;
        }
    }

    pub fn check(&self) -> Result<()> {
        if self.edges.is_empty() == self.points.is_empty() {
            bail!("a map needs either `edges` or `points`"; "give exactly one of the two");
        }
        let is_sound =
            |axis: &[Number]| axis.is_empty() || axis.len() > 1 && axis.is_sorted_by(|a, b| a.0 < b.0);
        if ![&self.edges, &self.points, &self.second_edges].iter().all(|axis| is_sound(axis))
            || self.points.iter().any(|point| !point.0.is_finite())
        {
            bail!("the map's edges or points do not rise"; "give two or more, rising; only an edge may be .inf");
        }
        let (rows, columns) =
            (self.points.len().max(self.edges.len().saturating_sub(1)), self.second_edges.len().max(2) - 1);
        if self.values.len() != rows || self.values.iter().any(|row| row.len() != columns) {
            let each = if columns > 1 { format!(", each a list of {columns}") } else { String::new() };
            bail!("the map's {} values do not fit its bins or points", self.values.len(); "give {rows}{each}");
        }
        if self.values.iter().flat_map(|row| row.iter()).any(|value| !value.is_finite()) {
            bail!("a value of the map is not finite"; "correct it");
        }
        Ok(())
    }

    /// `None` outside, if that is an error.
    pub(super) fn at(&self, x: f64, y: Option<f64>) -> Option<f64> {
        let interval = |axis: &[Number], value: f64, is_closed: bool| {
            let end = axis[axis.len() - 1].0;
            let is_inside = axis[0].0 <= value && (value < end || is_closed && value == end);
            (axis.partition_point(|edge| edge.0 <= value).clamp(1, axis.len() - 1) - 1, is_inside)
        };
        let (row, is_inside) = if self.points.is_empty() {
            interval(&self.edges, x, false)
        } else {
            interval(&self.points, x, true)
        };
        let (column, is_second_inside) = y.map_or((0, true), |y| interval(&self.second_edges, y, false));
        let value = match self.points.get(row..row + 2) {
            Some([low, high]) => {
                let share = ((x - low.0) / (high.0 - low.0)).clamp(0.0, 1.0);
                (1.0 - share) * self.values[row][column] + share * self.values[row + 1][column]
            }
            _ => self.values[row][column],
        };
        match self.outside {
            _ if is_inside && is_second_inside => Some(value),
            Outside::Error => None,
            Outside::Nearest => Some(value),
            Outside::Zero => Some(0.0),
        }
    }
}
