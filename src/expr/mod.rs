//! The expression language of cards and bundles. docs/expressions.md is its reference.
//!
//! Text is parsed (`syntax`), type-checked into an [`Expr`] once (`check`, `functions`), and then
//! evaluated for every event (`evaluate`).

mod check;
mod evaluate;
mod functions;
mod lexer;
mod row;
mod syntax;
mod tree;

pub(crate) use check::{Scope, Type, Typed, compile, compile_for_each};
pub(crate) use evaluate::{Context, Object, Value};
pub(crate) use row::RowExprs;
pub(crate) use syntax::is_name;
pub(crate) use tree::{Comparison, Expr, Fold, Function};
