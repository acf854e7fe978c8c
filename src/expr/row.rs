//! Expressions on the named numbers of one jet or table row, as a surrogate's inputs are.

use super::check::{Scope, Type, Typed, compile};
use super::evaluate::Context;
use super::tree::Expr;
use super::value::Value;
use crate::base::error::{Result, bail};

#[derive(Clone, Debug, Default)]
pub(crate) struct RowExprs {
    /// Every name that the expressions use, in the order in which a row must hold them.
    pub columns: Vec<String>,
    exprs: Vec<Expr>,
}

impl Scope for Vec<String> {
    fn lookup(&mut self, name: &str) -> Result<Option<Typed>> {
        if name == "pi" {
            return Ok(None);
        }
        let index = self.iter().position(|column| column == name).unwrap_or_else(|| {
            self.push(name.to_owned());
            self.len() - 1
        });
        Ok(Some(Typed::new(Expr::Definition(index), Type::Number(None))))
    }

    fn names(&self) -> Vec<String> {
        self.clone()
    }
}

impl Context for &[f64] {
    fn definition(&mut self, index: usize) -> Option<Value> {
        Some(Value::Number(self[index]))
    }
}

impl RowExprs {
    /// For rows that start with these columns, whether or not an expression uses them.
    pub fn on(columns: Vec<String>) -> Self {
        Self { columns, exprs: Vec::new() }
    }

    pub fn push(&mut self, text: &str) -> Result<()> {
        match compile(text, &mut self.columns)? {
            Typed { expr, kind: Type::Number(_) | Type::Bool } => self.exprs.push(expr),
            other => bail!("`{text}` is {}", other.kind; "give a number or a condition"),
        }
        Ok(())
    }

    /// The number of expressions.
    pub fn count(&self) -> usize {
        self.exprs.len()
    }

    /// Of the expression at this position. A condition gives 0 or 1, and an undefined value NaN.
    pub fn value(&self, position: usize, mut row: &[f64]) -> f64 {
        self.exprs[position].evaluate(&mut row).and_then(|value| value.as_column()).unwrap_or(f64::NAN)
    }

    pub fn evaluate<'a>(&'a self, row: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        (0..self.exprs.len()).map(move |position| self.value(position, row))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn value(text: &str) -> Result<f64> {
        let mut exprs = RowExprs::default();
        exprs.push(text)?;
        let row = vec![3.0; exprs.columns.len()];
        Ok(exprs.evaluate(&row).sum())
    }

    #[test]
    fn operators_bind_as_in_python() {
        for (text, expected) in [
            ("1 + 2 * x", 7.0),
            ("-x^2", -9.0),
            ("2^x^2", 512.0),
            ("2**-1", 0.5),
            ("12 / x / 2", 2.0),
            ("x - 1 - 1", 1.0),
            ("1 < x <= 3", 1.0),
            ("1 < x < 3", 0.0),
            ("not x > 4 and x != 2", 1.0),
            ("x > 1 or x > 5 and false", 1.0),
            ("1.5 TeV + 1e3 MeV", 1501.0),
            ("clamp(x, 0, 2) + max(1, x, 2) + if(x == 3, 10, 20)", 15.0),
        ] {
            assert_eq!(value(text).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn missing_values_follow_three_valued_logic() {
        assert!(value("not sqrt(-x) > 0").unwrap().is_nan());
        assert!(value("sqrt(-x) > 0 and true").unwrap().is_nan());
        assert_eq!(value("sqrt(-x) > 0 or true").unwrap(), 1.0);
        assert_eq!(value("default(sqrt(-x), 7)").unwrap(), 7.0);
    }

    #[test]
    fn deep_nesting_is_refused() {
        for text in
            ["(".repeat(3000) + "1", "-".repeat(3000) + "1", "1+".repeat(3000) + "1", "1<".repeat(3000) + "1"]
        {
            assert!(value(&text).unwrap_err().to_string().contains("deeper than the limit"));
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded(512))]

        #[test]
        fn any_text_gives_a_value_or_a_message(text in "(x|1|0\\.5|GeV|min|if|not|and|[-+*/^<(),.:\\[\\] ]|=>){0,14}") {
            if let Err(error) = value(&text) {
                prop_assert!(error.to_string().contains("help:"), "{error}");
            }
        }
    }
}
