//! How a plain network's outputs follow from the columns of its output tensors.

use super::manifest::Manifest;
use super::tensors::UNUSED;
use crate::base::error::{Error, Result, bail};
use crate::base::yaml::Text;
use crate::expr::RowExprs;

#[derive(Clone, Copy)]
enum Formula {
    Column(usize),
    Expression(usize),
}

/// On a row of the network's columns, and then the bundle's inputs.
#[derive(Clone, Default)]
pub(crate) struct Formulas {
    /// The number of those columns.
    pub columns: usize,
    outputs: Vec<Formula>,
    exprs: RowExprs,
}

impl Formulas {
    pub(super) fn new(manifest: &Manifest) -> Result<Self> {
        let mut columns: Vec<&Text> = manifest.tensors.outputs.values().flatten().collect();
        if columns.is_empty() && manifest.member_files().next().is_some() {
            columns.extend(
                manifest
                    .outputs
                    .iter()
                    .filter(|output| output.expression.is_none())
                    .map(|output| &output.name),
            );
        }
        let mut names: Vec<String> = Vec::new();
        for name in columns.iter().copied().chain(manifest.inputs.iter().map(|input| &input.name)) {
            if name.value != UNUSED && names.contains(name) {
                bail!(at name.place, "`{name}` names two of the network's columns, or a column and an input"; "rename one");
            }
            names.push(name.value.clone());
        }
        let (mut exprs, mut outputs) = (RowExprs::on(names.clone()), Vec::new());
        let unknown =
            |name: &str, text: &Text| Error::unknown("column or input", name, &names).at(&text.place);
        for output in manifest.outputs.iter() {
            let Some(text) = &output.expression else {
                let column = columns.iter().position(|name| **name == output.name);
                outputs.push(Formula::Column(column.ok_or_else(|| unknown(&output.name, &output.name))?));
                continue;
            };
            outputs.push(Formula::Expression(exprs.count()));
            exprs.push(text).map_err(|error| error.at(&text.place))?;
            if let Some(name) = exprs.columns.get(names.len()) {
                return Err(unknown(name, text));
            }
        }
        Ok(Self { columns: columns.len(), outputs, exprs })
    }

    /// The output at this position, encoded.
    pub fn value(&self, output: usize, row: &[f64]) -> f64 {
        match self.outputs[output] {
            Formula::Column(column) => row[column],
            Formula::Expression(position) => self.exprs.value(position, row),
        }
    }
}
