//! The training table as the network sees it: standardised, and split for validation.

use ndarray::Array2;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::config::{self, Config};
use super::flow::Tile;
use super::random::{Purpose, keyed};
use crate::base::error::{Result, bail};
use crate::base::shorthand::Either;
use crate::base::yaml::{Located, Text};
use crate::expr::RowExprs;
use crate::network::matrix::Matrix;
use crate::surrogate::bundle::manifest::Manifest;
use crate::surrogate::bundle::variables::{self, Input, Output, Transform};
use crate::table::Table;

const MIN_ROWS: usize = 100;
/// Of the weights' sizes. With less left once they have cancelled, a fit would learn noise.
const MIN_NET_WEIGHT: f64 = 0.1;
/// What ntuples hold where a value does not exist.
const PLACEHOLDERS: [f64; 5] = [-99.0, -999.0, -9999.0, -99999.0, -1000.0];

#[derive(Clone)]
pub(super) struct Dataset {
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    /// By row and input, and by row and continuous output. Both are standardised.
    pub conditions: Matrix,
    pub states: Matrix,
    /// By row and discrete output. Like a state, it is NaN where an unmatched object lacks it.
    pub discrete: Array2<f64>,
    /// With a mean of one. Some may be negative.
    pub weights: Vec<f32>,
    pub training: Vec<usize>,
    pub validation: Vec<usize>,
    pub warnings: Vec<String>,
}

/// An input of the network, and the expression that gives it in the table.
struct Feature {
    input: Input,
    in_table: Text,
    /// It only tells the domain whether a value is among the categories, and is always one in training.
    is_guard: bool,
}

fn features(written: &Located<Either<String, config::Input>>) -> Result<Vec<Feature>> {
    let text = |value: String| Located { value, place: written.place.clone() };
    let given = match &written.value {
        Either::Short(name) => config::Input { name: text(name.clone()), ..Default::default() },
        Either::Long(input) => input.clone(),
    };
    let (name, value) = (&given.name, given.expression.as_ref().unwrap_or(&given.name));
    let feature = |name: String, expression: String, is_guard| {
        let stored = Some(text(expression.clone())).filter(|_| expression != name);
        let (nuisance, unit, description) = (given.nuisance, given.unit.clone(), given.description.clone());
        let input = Input { nuisance, unit, description, ..Input::plain(text(name), stored) };
        Feature { input, in_table: text(expression), is_guard }
    };
    let expression = match (given.transform.unwrap_or_default(), given.categories.is_empty(), given.nuisance)
    {
        (Transform::Identity, true, _) => value.value.clone(),
        (Transform::Log, true, None) => format!("ln({value})"),
        (Transform::Logit, true, None) => format!("ln(({value}) / (1 - ({value})))"),
        (Transform::Identity, false, None) => {
            let test = |category: &i64| format!("({value}) == {category}");
            let each = given.categories.iter().map(|category| {
                feature(format!("{name}_is_{category}").replace('-', "minus_"), test(category), false)
            });
            let known = Vec::from_iter(given.categories.iter().map(test)).join(" or ");
            return Ok(each.chain([feature(format!("{name}_is_known"), known, true)]).collect());
        }
        _ => {
            bail!(at written.place, "`{name}` has more than one of `transform`, `categories` and `nuisance`";
                "keep one")
        }
    };
    Ok(vec![feature(name.value.clone(), expression, false)])
}

/// The mean and standard deviation of a column.
fn moments(column: &[f64], name: &Text) -> Result<(f64, f64)> {
    let mean = column.iter().sum::<f64>() / column.len() as f64;
    let scale = (column.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / column.len() as f64).sqrt();
    if scale <= 1e-9 * mean.abs() || !scale.is_finite() {
        bail!(at name.place, "`{name}` is constant: it is {} in every row", column[0];
            "leave it out, or train on a table in which it varies");
    }
    Ok((mean, scale))
}

/// Values at an end of their range, such as a score of exactly 1, are spread over one unit beyond the
/// most extreme of the rest. A flow cannot hold a point mass, and every threshold still sees them rightly.
fn transformed(output: &Output, values: impl Iterator<Item = f64>, seed: u64) -> Result<Vec<f64>> {
    let encode = |(value, row): (f64, u64)| match value.is_nan() || output.transform.range().contains(&value)
    {
        true => Ok(output.encode(value)),
        false => {
            bail!(at output.name.place, "`{}` is {value} in row {row}, which its transform cannot take",
                output.name;
                "remove such rows, or use `transform: identity`")
        }
    };
    let column = values.zip(1..).map(encode).collect::<Result<Vec<f64>>>()?;
    let finite = || column.iter().copied().filter(|value| value.is_finite());
    let Some((lowest, highest)) = finite().reduce(f64::min).zip(finite().reduce(f64::max)) else {
        bail!(at output.name.place, "`{}` is only ever at the ends of its range", output.name;
            "train on the tagger's score, or list the `values` of its decision")
    };
    let mut random = keyed(seed, Purpose::Saturated, 0, 0);
    let spread = |&value: &f64| {
        if value.is_finite() {
            value
        } else {
            value.clamp(lowest, highest) + value.signum() * random.random::<f64>()
        }
    };
    Ok(column.iter().map(spread).collect())
}

/// A warning if a column's least value is a usual placeholder, is repeated, and lies far below the rest.
fn placeholder(name: &str, column: impl Iterator<Item = f64> + Clone) -> Option<String> {
    let least = column.clone().reduce(f64::min).filter(|least| PLACEHOLDERS.contains(least))?;
    let rows = column.clone().filter(|&value| value == least).count();
    (rows > 1 && column.into_iter().all(|value| value == least || value > 0.5 * least)).then(|| {
        format!("`{name}` is {least} in {rows} rows, and is trained on as a number; if it is a placeholder, remove those rows or give them a value")
    })
}

fn side_by_side(columns: &[Vec<f32>], rows: usize) -> Matrix {
    Matrix::from_shape_fn((rows, columns.len()), |(row, column)| columns[column][row])
}

fn all_features(config: &Config) -> Result<Vec<Feature>> {
    Ok(config.inputs.iter().map(features).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn compiled(texts: &[&Text]) -> Result<RowExprs> {
    let mut exprs = RowExprs::default();
    texts.iter().try_for_each(|text| exprs.push(text).map_err(|error| error.at(&text.place)))?;
    Ok(exprs)
}

/// Those that the inputs, the weight and the outputs use.
pub(super) fn columns(config: &Config) -> Result<Vec<String>> {
    let features = all_features(config)?;
    let texts = Vec::from_iter(features.iter().map(|feature| &feature.in_table).chain(&config.weight));
    let outputs = config.outputs.iter().map(|output| output.name.value.clone());
    Ok(compiled(&texts)?.columns.into_iter().chain(outputs).collect())
}

impl Dataset {
    /// Only the rows for which `is_used` holds are fitted and validated on.
    pub fn read(config: &Config, table: &Table, is_used: &[bool]) -> Result<Self> {
        let features = all_features(config)?;
        let texts: Vec<&Text> =
            features.iter().map(|feature| &feature.in_table).chain(&config.weight).collect();
        let (exprs, names) = (compiled(&texts)?, columns(config)?);
        let names = Vec::from_iter(names.iter().map(String::as_str));
        let (mut values, mut outputs) = (table.read(&names)?, config.described_outputs());
        for (row, number) in values.chunks_mut(names.len()).zip(1..) {
            let tidied = variables::tidy(&outputs, &mut row[exprs.columns.len()..]);
            tidied.map_err(|error| error.during(format!("row {number}")).at(&table.place))?;
        }
        let count = values.len() / names.len();
        let used = is_used.iter().filter(|&&is_used| is_used).count();
        if used < MIN_ROWS {
            bail!(at table.place, "too few rows: the table has {used}";
                "training needs at least {MIN_ROWS}, and a useful surrogate many thousands");
        }
        let column = |position| values.iter().copied().skip(position).step_by(names.len());
        let warnings = names
            .iter()
            .zip(0..)
            .filter_map(|(name, position)| {
                placeholder(name, column(position).filter(|value| !value.is_nan()))
            })
            .collect();
        let mut columns = vec![Vec::with_capacity(count); texts.len()];
        for (row, number) in values.chunks(names.len()).zip(1..) {
            for ((column, value), text) in columns.iter_mut().zip(exprs.evaluate(row)).zip(&texts) {
                if !(-1e30..1e30).contains(&value) {
                    bail!(at text.place, "`{text}` is {value} in row {number} of {}", table.place;
                        "remove such rows, or guard the expression with max(…)");
                }
                column.push(value);
            }
        }

        let weights = config.weight.as_ref().and_then(|_| columns.pop()).unwrap_or_else(|| vec![1.0; count]);
        let mean_weight = weights.iter().sum::<f64>() / count as f64;
        let mean_size = weights.iter().map(|weight| weight.abs()).sum::<f64>() / count as f64;
        if let Some(text) = config.weight.as_ref().filter(|_| mean_weight <= MIN_NET_WEIGHT * mean_size) {
            bail!(at text.place, "the weight `{text}` is negative in nearly half of the rows or more, or zero in all";
                "if the response does not depend on its sign, use abs(…)");
        }
        let standardise = |column: &[f64], (mean, scale): (f64, f64)| {
            Vec::from_iter(column.iter().map(|value| ((value - mean) / scale) as f32))
        };
        let (mut inputs, mut conditions) = (Vec::new(), Vec::new());
        for (Feature { input, is_guard, in_table }, column) in features.into_iter().zip(columns) {
            if let Some(row) = column.iter().position(|&known| is_guard && known == 0.0) {
                bail!(at in_table.place, "row {} of {} has a value that is not among the categories",
                    row + 1, table.place;
                    "add it to them");
            }
            let ends =
                input.nuisance.iter().flat_map(|nuisance| [nuisance.down, nuisance.nominal, nuisance.up]);
            if let Some(end) = ends.into_iter().find(|&end| {
                column.iter().all(|&value| value < end) || column.iter().all(|&value| value > end)
            }) {
                bail!(at in_table.place, "the table's `{}` does not reach {end}", input.name;
                    "train on rows that span `down` to `up`");
            }
            let (mean, scale) = if is_guard { (1.0, 1.0) } else { moments(&column, &input.name)? };
            conditions.push(standardise(&column, (mean, scale)));
            inputs.push(Input { mean, scale, ..input });
        }
        let (mut states, mut discrete) = (Vec::new(), Vec::new());
        for (output, position) in outputs.iter_mut().zip(exprs.columns.len()..) {
            if output.is_discrete() {
                if let Some(value) =
                    output.values.iter().find(|&&value| column(position).all(|found| found != value as f64))
                {
                    bail!(at output.name.place, "`{}` is {value} in no row", output.name; "take it out of the `values`");
                }
                discrete.push(position);
                continue;
            }
            let column = transformed(output, column(position), config.seed.wrapping_add(position as u64))?;
            let matched = Vec::from_iter(column.iter().copied().filter(|value| !value.is_nan()));
            (output.mean, output.scale) = moments(&matched, &output.name)?;
            states.push(standardise(&column, (output.mean, output.scale)));
        }
        let discrete = Array2::from_shape_fn((count, discrete.len()), |(row, output)| {
            values[row * names.len() + discrete[output]]
        });

        let mut training: Vec<usize> =
            (0..count).filter(|&row| is_used[row] && !config.held_out().contains(row)).collect();
        training.shuffle(&mut keyed(config.seed, Purpose::Split, 0, 0));
        let validated = ((config.fit.validation.0 * used as f64).ceil() as usize).min(training.len() * 2 / 3);
        let validation = training.split_off(training.len() - validated);
        let weights = weights.iter().map(|weight| (weight / mean_weight) as f32).collect();
        let (conditions, states) = (side_by_side(&conditions, count), side_by_side(&states, count));
        Ok(Self { inputs, outputs, conditions, states, discrete, weights, training, validation, warnings })
    }

    /// What the classifier learns from: its states are one where a row has that combination of the discrete outputs.
    pub fn for_classifier(&self, manifest: &Manifest) -> Self {
        let classes = manifest.classes();
        let states = Matrix::from_shape_fn((self.weights.len(), classes.len()), |(row, class)| {
            // What an unmatched object lacks counts as the first value.
            let is_it = |((&value, &wanted), output): ((&f64, &f64), &Output)| {
                wanted == if value.is_nan() { output.values[0] as f64 } else { value }
            };
            f32::from(self.discrete.row(row).iter().zip(&classes[class]).zip(manifest.discrete()).all(is_it))
        });
        Self { states, ..self.clone() }
    }

    /// What tells the signs of the weights apart, if some are negative: all inputs and outputs, with the weights' sizes.
    pub fn for_signs(&self, manifest: &Manifest) -> Option<Self> {
        if self.weights.iter().all(|&weight| weight >= 0.0) {
            return None;
        }
        let parts = [&self.conditions, &self.states, &self.for_classifier(manifest).states];
        let known = |row: usize| {
            parts
                .iter()
                .flat_map(move |part| part.row(row))
                .map(|&value| if value.is_nan() { 0.0 } else { value })
        };
        let shape = (self.weights.len(), known(0).count());
        Some(Self {
            conditions: Matrix::from_shape_vec(shape, (0..shape.0).flat_map(known).collect())
                .expect("the rows are equally long"),
            states: Matrix::from_shape_fn((shape.0, 2), |(row, sign)| {
                f32::from((self.weights[row] >= 0.0) == (sign == 1))
            }),
            weights: self.weights.iter().map(|weight| weight.abs()).collect(),
            ..self.clone()
        })
    }

    /// What the flow learns from: the matched rows, with the indicators of their discrete outputs after the inputs.
    pub fn for_flow(&self, manifest: &Manifest) -> Result<Self> {
        let (indicators, inputs) = (manifest.indicators(), self.conditions.ncols());
        let conditions =
            Matrix::from_shape_fn((self.weights.len(), inputs + indicators.len()), |(row, column)| {
                let Some(indicator) = column.checked_sub(inputs) else {
                    return self.conditions[(row, column)];
                };
                let (_, output, value) = indicators[indicator];
                f32::from(self.discrete[(row, output)] == value as f64)
            });
        let matched = |rows: &[usize]| {
            Vec::from_iter(
                rows.iter().copied().filter(|&row| manifest.is_matched(&self.discrete.row(row).to_vec())),
            )
        };
        let (training, validation) = (matched(&self.training), matched(&self.validation));
        if self.states.ncols() > 0
            && (validation.is_empty() || training.len() < self.training.len().min(MIN_ROWS / 2))
        {
            bail!(at manifest.name.place, "too few rows: only {} of those to fit are matched", training.len(); "give more");
        }
        Ok(Self { conditions, training, validation, ..self.clone() })
    }

    pub fn tile(&self, rows: &[usize]) -> Tile {
        let of =
            |all: &Matrix| Matrix::from_shape_fn((rows.len(), all.ncols()), |(jet, at)| all[(rows[jet], at)]);
        let weights = rows.iter().map(|&row| self.weights[row]).collect();
        Tile { conditions: of(&self.conditions), states: of(&self.states), weights }
    }
}
