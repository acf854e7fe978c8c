//! A table of numbers in up to three variables, as papers publish efficiencies and resolutions.

use serde::{Deserialize, Serialize};

use crate::base::error::{Result, bail};
use crate::base::shorthand::List;
use crate::base::units::Number;
use crate::base::yaml::Text;

/// It has `edges`, `points` or a `file`, and is called like a function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    /// The bins of a third variable.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    third_edges: Vec<Number>,
    /// One for each bin or point. With more variables it is a list for each, in which the last runs fastest.
    #[serde(default)]
    values: Vec<List<f64>>,
    /// What the map gives beyond its ends.
    #[serde(default)]
    pub outside: Outside,
    /// A table that has the map, as a path from the card's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<Text>,
    /// Its variables. Each has the columns NAME_low and NAME_high, or for points the first has the column NAME.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub of: Vec<Text>,
    /// Its column with the values. By default, that is called as the map is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<Text>,
}

pub(crate) enum MapAxis {
    Edges(Vec<f64>),
    Points(Vec<f64>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outside {
    /// The run stops, since any value would be a guess.
    #[default]
    Error,
    Nearest,
    Zero,
}

impl Map {
    /// Takes what was read from its file. Only the first axis may have points, and the last runs fastest in `values`.
    pub fn fill(&mut self, axes: Vec<MapAxis>, values: &[f64]) {
        let numbers = |axis: Vec<f64>| axis.into_iter().map(Number).collect();
        for (position, axis) in axes.into_iter().enumerate() {
            match (position, axis) {
                (_, MapAxis::Points(points)) => self.points = numbers(points),
                (0, MapAxis::Edges(edges)) => self.edges = numbers(edges),
                (1, MapAxis::Edges(edges)) => self.second_edges = numbers(edges),
                (_, MapAxis::Edges(edges)) => self.third_edges = numbers(edges),
            }
        }
        self.values = values.chunks(self.columns()).map(|row| List(row.to_vec())).collect();
        (self.file, self.of, self.column) = Default::default();
    }

    pub fn has_numbers(&self) -> bool {
        self.edges.len() + self.points.len() + self.values.len() + self.variables() > 1
    }

    pub fn variables(&self) -> usize {
        1 + usize::from(!self.second_edges.is_empty()) + usize::from(!self.third_edges.is_empty())
    }

    /// The length of each of `values`.
    fn columns(&self) -> usize {
        (self.second_edges.len().max(2) - 1) * (self.third_edges.len().max(2) - 1)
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
        if self.second_edges.is_empty() && !self.third_edges.is_empty() {
            bail!("the map has `third_edges` and no `second_edges`"; "give those first");
        }
        if !self.of.is_empty() || self.column.is_some() {
            bail!("`of` and `column` are for a map with a `file`"; "leave them out");
        }
        let is_sound =
            |axis: &[Number]| axis.is_empty() || axis.len() > 1 && axis.is_sorted_by(|a, b| a.0 < b.0);
        if ![&self.edges, &self.points, &self.second_edges, &self.third_edges]
            .iter()
            .all(|axis| is_sound(axis))
            || self.points.iter().any(|point| !point.0.is_finite())
        {
            bail!("the map's edges or points do not rise"; "give two or more, rising; only an edge may be .inf");
        }
        let (rows, columns) = (self.points.len().max(self.edges.len().saturating_sub(1)), self.columns());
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
    pub(super) fn at(&self, x: f64, [y, z]: [Option<f64>; 2]) -> Option<f64> {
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
        let (second, is_second_inside) = y.map_or((0, true), |y| interval(&self.second_edges, y, false));
        let (third, is_third_inside) = z.map_or((0, true), |z| interval(&self.third_edges, z, false));
        let column = second * (self.third_edges.len().max(2) - 1) + third;
        let value = match self.points.get(row..row + 2) {
            Some([low, high]) => {
                let share = ((x - low.0) / (high.0 - low.0)).clamp(0.0, 1.0);
                (1.0 - share) * self.values[row][column] + share * self.values[row + 1][column]
            }
            _ => self.values[row][column],
        };
        match self.outside {
            _ if is_inside && is_second_inside && is_third_inside => Some(value),
            Outside::Error => None,
            Outside::Nearest => Some(value),
            Outside::Zero => Some(0.0),
        }
    }
}
