//! A bundle's members on their engines: from physical inputs to a batch.
//!
//! A *row* holds the manifest's inputs, and then the values of those discrete outputs that are settled.

use std::path::PathBuf;
use std::sync::Arc;

use ndarray::{Array2, Array3, Axis};

use super::classes;
use super::mixture::MixtureLayout;
use crate::base::error::{Result, bail};
use crate::surrogate::bundle::Bundle;
use crate::surrogate::bundle::manifest::Time;
use crate::surrogate::engine::batch::{Batch, Engine};
use crate::surrogate::engine::choice::EngineChoice;
use crate::surrogate::engine::encoder::Encoder;
use crate::surrogate::engine::networks::{Networks, Signature};
use crate::surrogate::engine::solver::{Steps, TimeSpan};

/// An input, and the value that it takes in every row.
pub(super) type Shift = (usize, f64);

/// The networks for the continuous outputs.
enum Members {
    /// The outputs are all discrete, or follow from the encoder's.
    Absent,
    Flows(Box<dyn Engine>),
    Plain(Networks),
    Mixtures(Networks, Box<MixtureLayout>),
}

pub(crate) struct Ensemble {
    pub bundle: Arc<Bundle>,
    members: Members,
    classifier: Option<Networks>,
    /// If the bundle reads particles.
    pub encoder: Option<Encoder>,
    /// The solver's.
    pub steps: usize,
    /// For each nuisance at +1σ and −1σ, if they are varied.
    pub shifts: Vec<Shift>,
    /// The rows in each batch so far.
    #[cfg(test)]
    pub batches: std::sync::Mutex<Vec<usize>>,
}

fn input_names(bundle: &Bundle) -> Vec<String> {
    bundle.manifest.inputs.iter().map(|input| input.name.value.clone()).collect()
}

fn check_plain_widths(bundle: &Bundle, networks: &Networks) -> Result<()> {
    let named = &bundle.manifest.tensors.outputs;
    for ((tensor, columns), &width) in named.iter().zip(networks.widths()) {
        if columns.len() != width {
            bail!(at tensor.place, "the tensor `{tensor}` has {width} columns, and {} are named", columns.len();
                "name each, or write `_` for one that is not used");
        }
    }
    if named.is_empty() && networks.widths() != [bundle.formulas.columns] {
        bail!(at networks.place(), "the network gives {} columns, and the manifest has {} outputs",
            networks.widths()[0], bundle.formulas.columns;
            "list one output for each column, or name the columns under `tensors: outputs`");
    }
    Ok(())
}

fn open_members(bundle: &Bundle, choice: EngineChoice, data: &[PathBuf]) -> Result<Members> {
    let (manifest, mut files) = (&bundle.manifest, Vec::new());
    if manifest.is_flow() {
        return choice.open_flows(bundle).map(Members::Flows);
    }
    for (index, member) in bundle.members[..manifest.member_files().count()].iter().enumerate() {
        files.push((&member.place, bundle.member_onnx(index, data)?.into_owned()));
    }
    if files.is_empty() {
        return Ok(Members::Absent);
    }
    let (tensors, mut columns) = (&manifest.tensors, input_names(bundle));
    columns.extend(manifest.indicators().into_iter().map(|(name, ..)| name));
    let outputs = match &manifest.mixture {
        Some(mixture) => MixtureLayout::tensors(mixture),
        None => tensors.outputs.keys().map(|name| name.value.clone()).chain(tensors.output.clone()).collect(),
    };
    let output_key = if manifest.is_plain() { "`tensors: {output: NAME}`" } else { "`tensor: NAME`" };
    let signature =
        Signature { columns, inputs: &tensors.inputs, lists: &manifest.lists, outputs, output_key };
    let networks = Networks::open(files, &signature, choice)?;
    if let Some(mixture) = &manifest.mixture {
        let layout = MixtureLayout::new(mixture, manifest.continuous().len(), networks.widths())?;
        return Ok(Members::Mixtures(networks, layout.into()));
    }
    check_plain_widths(bundle, &networks)?;
    Ok(Members::Plain(networks))
}

fn open_classifier(bundle: &Bundle, choice: EngineChoice) -> Result<Option<Networks>> {
    let manifest = &bundle.manifest;
    let Some(classifier) = &manifest.classifier else { return Ok(None) };
    let files =
        bundle.members[manifest.members.len()..].iter().map(|member| (&member.place, member.onnx.clone()));
    let signature = Signature {
        columns: input_names(bundle),
        inputs: &classifier.inputs,
        lists: &manifest.lists,
        outputs: Vec::from_iter(classifier.output.clone()),
        output_key: "`classifier: {output: NAME}`",
    };
    let (networks, classes) =
        (Networks::open(files.collect(), &signature, choice)?, manifest.classes().len());
    let width = networks.widths()[0];
    if width != classes && (width, classes) != (1, 2) {
        bail!(at networks.place(), "the classifier gives {width} columns, and the discrete outputs have {classes} combinations";
            "list a value for each column");
    }
    Ok(Some(networks))
}

impl Ensemble {
    pub fn open(bundle: Arc<Bundle>, choice: EngineChoice, data: &[PathBuf]) -> Result<Self> {
        Ok(Self {
            steps: bundle.manifest.solver.as_ref().map_or(1, |solver| solver.steps),
            encoder: bundle.encoding.clone().map(|encoding| Encoder::open(encoding, choice)).transpose()?,
            members: open_members(&bundle, choice, data)?,
            classifier: open_classifier(&bundle, choice)?,
            bundle,
            shifts: Vec::new(),
            #[cfg(test)]
            batches: Default::default(),
        })
    }

    pub fn describe(&self) -> String {
        match (&self.members, &self.classifier) {
            (Members::Flows(engine), _) => engine.describe(),
            (Members::Plain(networks) | Members::Mixtures(networks, _), _) | (_, Some(networks)) => {
                networks.describe()
            }
            (Members::Absent, None) => {
                self.encoder.as_ref().and_then(Encoder::describe).unwrap_or("native".into())
            }
        }
    }

    /// The inputs that some network takes as whole numbers.
    pub fn whole_inputs(&self) -> Vec<usize> {
        let mut inputs = Vec::from_iter(self.classifier.iter().flat_map(Networks::whole_columns));
        if let Members::Plain(networks) | Members::Mixtures(networks, _) = &self.members {
            inputs.extend(networks.whole_columns());
        }
        inputs
    }

    /// The standardised inputs, and then the indicators. A discrete output that is not settled has its first matched value.
    fn batch(&self, rows: &[&[f64]], fold: usize, shift: Option<Shift>) -> Array2<f64> {
        #[cfg(test)]
        self.batches.lock().unwrap().push(rows.len());
        let manifest = &self.bundle.manifest;
        let (inputs, indicators) = (manifest.inputs.len(), manifest.indicators());
        let scales = Vec::from_iter((0..inputs).map(|input| manifest.standardisation(fold, input)));
        Array2::from_shape_fn((rows.len(), inputs + indicators.len()), |(row, column)| {
            let Some([mean, scale]) = scales.get(column) else {
                let (_, output, value) = indicators[column - inputs];
                let settled = rows[row].get(inputs + output).map(|&settled| settled as i64);
                return f64::from(
                    settled.or(manifest.discrete()[output].matched_values().next()) == Some(value),
                );
            };
            let value = match shift {
                Some((shifted, value)) if shifted == column => value,
                _ => rows[row][column],
            };
            (value - mean) / scale
        })
    }

    /// A plain network's encoded outputs, by member of the fold, row and output.
    pub(super) fn values(&self, rows: &[&[f64]], fold: usize) -> Result<Array3<f64>> {
        let (manifest, count) = (&self.bundle.manifest, self.bundle.manifest.member_count());
        let columns = match &self.members {
            Members::Plain(networks) if !rows.is_empty() => {
                networks.run(fold * count..(fold + 1) * count, self.batch(rows, fold, None).view())?
            }
            _ => Array3::zeros((count, rows.len(), 0)),
        };
        let mut values = Vec::new();
        for of_member in columns.outer_iter() {
            for (columns, inputs) in of_member.outer_iter().zip(rows) {
                let row = Vec::from_iter(columns.iter().chain(*inputs).copied());
                values.extend(
                    (0..manifest.outputs.len()).map(|output| self.bundle.formulas.value(output, &row)),
                );
            }
        }
        Ok(Array3::from_shape_vec((count, rows.len(), manifest.outputs.len()), values)
            .expect("each has all outputs"))
    }

    /// By member, row and combination of the discrete outputs.
    pub(super) fn class_probabilities(&self, rows: &[&[f64]], shift: Option<Shift>) -> Result<Array3<f64>> {
        let (manifest, count) = (&self.bundle.manifest, self.bundle.manifest.member_count());
        let (Some(networks), Some(classifier), false) =
            (&self.classifier, &manifest.classifier, rows.is_empty())
        else {
            return Ok(Array3::zeros((count, rows.len(), 0)));
        };
        let (columns, mut values) = (networks.run(0..count, self.batch(rows, 0, shift).view())?, Vec::new());
        classes::check_form(columns.view(), classifier.form).map_err(|error| error.at(&classifier.place))?;
        for weights in columns.rows() {
            let probabilities = classes::probabilities(&weights.to_vec(), classifier.form);
            values.extend(probabilities.map_err(|error| error.at(&classifier.place))?);
        }
        let shape = (count, rows.len(), values.len() / (count * rows.len()));
        Ok(Array3::from_shape_vec(shape, values).expect("each has all classes"))
    }

    /// Takes a point for each row from the standard normal to the continuous outputs, or back. The results are by
    /// member, row and output.
    pub(super) fn carry(
        &self,
        rows: &[&[f64]],
        shift: Option<Shift>,
        start: Array2<f32>,
        direction: Time,
        steps: Steps,
    ) -> Result<Array3<f32>> {
        let manifest = &self.bundle.manifest;
        let mut ends = Array3::zeros((manifest.member_count(), rows.len(), start.ncols()));
        match &self.members {
            Members::Flows(engine) if !rows.is_empty() => {
                let (from, to) =
                    if manifest.time.as_deref() == Some(&direction) { (0.0, 1.0) } else { (1.0, 0.0) };
                let inputs = self.batch(rows, 0, shift).mapv(|value| value as f32);
                return engine.run(&Batch { inputs, start, span: TimeSpan { from, to, steps } });
            }
            Members::Mixtures(networks, layout) if !rows.is_empty() => {
                let columns = networks.run(0..ends.len_of(Axis(0)), self.batch(rows, 0, shift).view())?;
                for (member, row) in ndarray::indices((ends.len_of(Axis(0)), rows.len())) {
                    let parameters = columns.index_axis(Axis(0), member).row(row).to_vec();
                    for (output, end) in
                        layout.carry(&parameters, start.row(row), direction)?.into_iter().enumerate()
                    {
                        ends[(member, row, output)] = end as f32;
                    }
                }
            }
            _ => {}
        }
        Ok(ends)
    }
}
