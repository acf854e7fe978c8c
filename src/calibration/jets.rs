//! The jets of a table, with the real tagger's outputs.

use indexmap::IndexMap;

use crate::base::error::{Result, bail};
use crate::base::limits;
use crate::base::yaml::Text;
use crate::expr::RowExprs;
use crate::surrogate::bundle::Bundle;
use crate::surrogate::list_table::EVENT;
use crate::table::Table;

/// Conditions on a table's columns, by name. A jet belongs to the first that it meets.
pub(crate) type Classes = IndexMap<String, Text>;

#[derive(Clone)]
pub(crate) struct Jet {
    /// The columns that the inputs are computed from.
    pub attributes: Vec<f64>,
    /// And then the real values of the discrete outputs.
    pub inputs: Vec<f64>,
    /// NaN for those that an unmatched object lacks.
    pub outputs: Vec<f64>,
    /// Of a plain network.
    pub fold: usize,
    /// If the table tells.
    pub flavour: Option<&'static str>,
    pub weight: f64,
    pub class: usize,
    pub pt: Option<f64>,
}

/// Conditions that tell flavours apart, by the best columns that the table has for it. The first that holds counts.
fn flavours(table: &Table) -> &'static [(&'static str, &'static str)] {
    if table.has_numbers("flavour") {
        &[("b", "flavour == 5"), ("c", "flavour == 4"), ("tau", "flavour == 15"), ("light", "true")]
    } else if table.has_numbers("n_b") && table.has_numbers("n_c") {
        &[("b", "n_b > 0"), ("c", "n_c > 0"), ("light", "true")]
    } else if table.has_numbers("n_b") {
        &[("b", "n_b > 0"), ("c or light", "true")]
    } else if table.has_numbers("id") {
        &[
            ("electron", "abs(id) == 11"),
            ("muon", "abs(id) == 13"),
            ("tau", "abs(id) == 15"),
            ("other", "true"),
        ]
    } else {
        &[]
    }
}

/// Reads the rows, counted from 0, for which `is_wanted` holds.
pub(crate) fn read(
    table: &Table,
    bundle: &Bundle,
    classes: &Classes,
    weight: Option<&Text>,
    mut is_wanted: impl FnMut(usize) -> bool,
) -> Result<Vec<Jet>> {
    let (manifest, attributes) = (&bundle.manifest, bundle.inputs.columns.len());
    crate::surrogate::pack::probes::check_jets(manifest.jets.as_ref(), table)?;
    // The real outputs belong to the nuisances' values in their rows, and not to the nominal ones.
    let varied: Vec<_> = manifest.nuisances().filter(|(_, name, _)| table.has(name)).collect();
    let named =
        manifest.outputs.iter().map(|output| &output.name).chain(varied.iter().map(|(_, name, _)| *name));
    let mut exprs = RowExprs::default();
    exprs.columns.clone_from(&bundle.inputs.columns);
    let (one, pt) =
        (Text::from("1".to_owned()), Text::from(if table.has("pt") { "pt" } else { "0" }.to_owned()));
    let event = Text::from(if manifest.fold_count() > 1 { EVENT } else { "0" }.to_owned());
    let flavours = flavours(table);
    let of_flavours =
        Vec::from_iter(flavours.iter().map(|(_, condition)| Text::from((*condition).to_owned())));
    for text in [weight.unwrap_or(&one), &pt, &event]
        .into_iter()
        .chain(named)
        .chain(&of_flavours)
        .chain(classes.values())
    {
        exprs.push(text).map_err(|error| error.at(&text.place))?;
    }
    let mut rows = table.rows(&Vec::from_iter(exprs.columns.iter().map(String::as_str)))?;
    let (mut row, mut number, mut jets) = (vec![0.0; exprs.columns.len()], 0, Vec::new());
    while rows.next(&mut row)? {
        number += 1;
        if !is_wanted(number - 1) {
            continue;
        }
        if jets.len() * (row.len() + manifest.inputs.len()) > limits::TABLE_VALUES_IN_MEMORY {
            bail!(at table.place, "more than {} numbers of it would have to be in memory", limits::TABLE_VALUES_IN_MEMORY;
                "use a part of it");
        }
        let (mut values, mut inputs) =
            (exprs.evaluate(&row), bundle.input_values(&row).map_err(|error| rows.blame(error))?);
        let (weight, pt) = (values.next().unwrap_or(1.0), values.next().filter(|_| table.has("pt")));
        let fold = manifest.fold_of(values.next().unwrap_or(0.0) as i64);
        let mut outputs: Vec<f64> = values.by_ref().take(manifest.outputs.len()).collect();
        manifest.tidy_outputs(&mut outputs).map_err(|error| rows.blame(error))?;
        for (output, &value) in manifest.discrete().iter().zip(&outputs[manifest.continuous().len()..]) {
            inputs.push(if value.is_nan() { output.values[0] as f64 } else { value });
        }
        if let Some((output, value)) = manifest
            .outputs
            .iter()
            .zip(&outputs)
            .find(|(output, value)| !value.is_nan() && !output.transform.range().contains(value))
        {
            bail!(at rows.place(), "`{}` is {value}, which the bundle's transform cannot take", output.name;
                "remove such rows, or check that the column holds the tagger's output");
        }
        varied.iter().zip(values.by_ref()).for_each(|((position, ..), value)| inputs[*position] = value);
        let is_of_flavour = Vec::from_iter(values.by_ref().take(flavours.len()));
        let flavour = is_of_flavour.iter().position(|&meets| meets != 0.0).map(|first| flavours[first].0);
        let class = values.position(|meets| meets != 0.0 && !meets.is_nan()).unwrap_or(classes.len() - 1);
        jets.push(Jet {
            attributes: row[..attributes].to_vec(),
            inputs,
            outputs,
            fold,
            flavour,
            weight,
            class,
            pt,
        });
    }
    Ok(jets)
}
