//! Compiles the bins of a region in several variables to one expression, which gives the position of the bin.

use super::compiler::Compiler;
use crate::base::error::{Result, bail};
use crate::base::yaml::Text;
use crate::card::bins::NamedCells;
use crate::expr::{Expr, Operation, Type, Typed};

impl Compiler<'_> {
    pub(super) fn cell(&mut self, region: &Text, cells: &NamedCells) -> Result<Expr> {
        let mut values = Vec::new();
        for text in &cells.variables {
            let value = match self.expression(text, None)? {
                Typed { expr, kind: Type::Number(_) } => expr,
                Typed { expr, kind: Type::Bool } => {
                    Expr::If(Box::new([expr, Expr::Number(1.0), Expr::Number(0.0)]))
                }
                other => {
                    bail!(at text.place, "type error: `{text}` is {}", other.kind; "bins are in numbers or conditions")
                }
            };
            // A missing value keeps the event only out of the cells that ask for it.
            values.push(Expr::Default(Box::new([value, Expr::Number(f64::NAN)])));
        }
        let position = Expr::Operation(Operation::Cell(cells.cells.clone()), values);
        Ok(self.store(Typed::new(position, Type::Number(None)), region)?.expr)
    }
}
