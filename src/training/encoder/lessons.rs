//! The jets that an encoder learns from: each one's particles, and its targets.

use ndarray::{Array1, Array2, Axis};
use statrs::statistics::Statistics;

use super::settings::EncoderSettings;
use crate::base::error::{Error, Result, bail};
use crate::base::limits;
use crate::base::parallel::map_in_order;
use crate::base::yaml::Text;
use crate::expr::RowExprs;
use crate::network::deep_set::{Cloud, DeepSet};
use crate::surrogate::bundle::particles::Encoding;
use crate::surrogate::list_table::ListedJets;
use crate::table::Table;

/// Features and targets are standardised. The jets are those of all tables in turn.
pub(in crate::training) struct Lessons {
    pub(super) jets: Vec<Cloud>,
    /// By jet and target. NaN where the jet's table lacks the target.
    pub(super) targets: Array2<f32>,
    /// For each table, the number of jets up to its end.
    table_ends: Vec<usize>,
    /// By jet, the list's sums.
    sums: Vec<Vec<f64>>,
    /// The mean and scale of each.
    feature_scales: Vec<[f32; 2]>,
    target_scales: Vec<[f32; 2]>,
}

/// `None` if the table lacks one of the columns.
fn target_column(table: &Table, expression: &Text) -> Result<Option<Vec<f32>>> {
    let mut exprs = RowExprs::default();
    exprs.push(expression).map_err(|error| error.at(&expression.place))?;
    let names = Vec::from_iter(exprs.columns.iter().map(String::as_str));
    if names.is_empty() || !names.iter().all(|name| table.has(name)) {
        return Ok(None);
    }
    let column =
        Vec::from_iter(table.read(&names)?.chunks(names.len()).map(|row| exprs.value(0, row) as f32));
    if let Some(row) = column.iter().position(|value| !value.is_finite()) {
        bail!(at expression.place, "`{expression}` is {} in row {} of {}", column[row], row + 1, table.place;
            "guard the expression with clamp(…)");
    }
    Ok(Some(column))
}

fn scales(values: impl Iterator<Item = f32> + Clone) -> [f32; 2] {
    let values = values.filter(|value| !value.is_nan()).map(f64::from);
    [values.clone().mean() as f32, values.population_std_dev() as f32]
}

impl Lessons {
    pub fn read(
        tables: &[&Table],
        encoding: &Encoding,
        settings: &EncoderSettings,
        threads: usize,
    ) -> Result<Self> {
        let (mut jets, mut sums, mut columns) =
            (Vec::new(), Vec::new(), vec![Vec::new(); settings.targets.len()]);
        let (mut values, mut table_ends) = (0, Vec::new());
        for table in tables {
            for (of_jet, tensors) in
                ListedJets::open(table, encoding)?.map(threads, |jet| encoding.evaluate(jet))?
            {
                values += tensors.iter().map(Array2::len).sum::<usize>();
                jets.push(Cloud::of(tensors));
                sums.push(of_jet);
            }
            if values > limits::LISTED_VALUES {
                bail!(at table.place, "particles times features are past the limit of {}", limits::LISTED_VALUES; "use fewer jets");
            }
            table_ends.push(jets.len());
            let mut is_of_use = false;
            for (column, (expression, _)) in columns.iter_mut().zip(settings.targets()) {
                let more = target_column(table, &expression)?;
                is_of_use |= more.is_some();
                column.extend(more.unwrap_or_default());
                column.resize(jets.len(), f32::NAN);
            }
            if !is_of_use {
                bail!(at table.place, "the table has the columns of none of the encoder's targets"; "add them, or leave the table out");
            }
        }

        let target_scales = Vec::from_iter(columns.iter().map(|column| scales(column.iter().copied())));
        for ((expression, _), [mean, scale]) in settings.targets().zip(&target_scales) {
            if scale.is_nan() || *scale <= 1e-6 * mean.abs() {
                bail!(at expression.place, "the target `{expression}` is constant, or no table has its columns"; "correct it, or leave it out");
            }
        }
        let targets = Array2::from_shape_fn((jets.len(), columns.len()), |(jet, target)| {
            (columns[target][jet] - target_scales[target][0]) / target_scales[target][1]
        });
        let sample = jets.iter().step_by(jets.len().div_ceil(50_000));
        let feature_scales = Vec::from_iter((0..encoding.list.features.len()).map(|feature| {
            let [mean, scale] = scales(sample.clone().flat_map(|jet| jet.features.column(feature)).copied());
            [mean, if scale > 1e-6 * mean.abs() { scale } else { 1.0 }]
        }));
        let [means, widths] =
            [0, 1].map(|part| Array1::from_iter(feature_scales.iter().map(|scales| scales[part])));
        for jet in &mut jets {
            jet.features -= &means;
            jet.features /= &widths;
        }
        Ok(Self { jets, targets, table_ends, sums, feature_scales, target_scales })
    }

    /// The position of the table that a jet is from.
    pub fn table_of(&self, jet: usize) -> usize {
        self.table_ends.partition_point(|&end| end <= jet)
    }

    pub fn count(&self) -> usize {
        self.jets.len()
    }

    /// For each of the first `jets`, the list's sums and then what its `network` predicts, in the targets' own units.
    pub fn encode<'a>(
        &self,
        network: impl Fn(usize) -> &'a DeepSet + Sync,
        jets: usize,
        threads: usize,
    ) -> Result<Array2<f64>> {
        let row = |jet: usize| {
            let outputs = network(jet).run(&self.jets[jet]).into_iter().zip(&self.target_scales);
            self.sums[jet]
                .iter()
                .copied()
                .chain(outputs.map(|(value, [mean, scale])| f64::from(mean + scale * value)))
        };
        let (mut starts, mut values) = ((0..jets).step_by(1024), Vec::new());
        let work = |start: usize| Ok(Vec::from_iter((start..jets.min(start + 1024)).flat_map(row)));
        let keep = |more: Vec<f64>| {
            values.extend(more);
            Ok(())
        };
        map_in_order(threads, || Ok(starts.next()), work, keep)?;
        Array2::from_shape_vec((jets, values.len() / jets), values).map_err(Error::new)
    }

    /// As [`encode`](Self::encode) for the first `jets`, with each target itself, or noise where it is unknown.
    pub fn as_if_learned(&self, jets: usize) -> Array2<f64> {
        let sums = self.sums[0].len();
        Array2::from_shape_fn((jets, sums + self.target_scales.len()), |(jet, column)| {
            let Some(target) = column.checked_sub(sums) else { return self.sums[jet][column] };
            let (known, [mean, scale]) = (self.targets[(jet, target)], self.target_scales[target]);
            f64::from(mean + scale * if known.is_nan() { 0.1 * (jet as f32).sin() } else { known })
        })
    }

    /// The same network, for features and targets in their own units.
    pub fn unstandardised(&self, mut network: DeepSet) -> DeepSet {
        let first = &mut network.embedding[0];
        for (mut weights, &[mean, scale]) in first.weights.outer_iter_mut().zip(&self.feature_scales) {
            weights /= scale;
            first.biases.scaled_add(-mean, &weights);
        }
        let last = &mut network.head[2];
        for (target, &[mean, scale]) in self.target_scales.iter().enumerate() {
            last.weights.index_axis_mut(Axis(1), target).mapv_inplace(|weight| weight * scale);
            last.biases[(0, target)] = mean + scale * last.biases[(0, target)];
        }
        network
    }
}
