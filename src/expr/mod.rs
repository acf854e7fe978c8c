//! The expression language of cards and bundles. docs/expressions.md is its reference.
//!
//! Text is parsed (`syntax`), type-checked into an [`Expr`] once (`check`, `names`, `functions`), and then
//! evaluated for every event (`evaluate`, `folds`, `operations`, `lists`).

mod cells;
mod check;
mod density;
mod evaluate;
mod folds;
mod functions;
mod lexer;
mod lists;
mod map;
mod names;
mod object;
mod operations;
mod row;
mod syntax;
mod tree;
mod units;
mod value;

pub(crate) use cells::Cells;
pub(crate) use check::{Scope, Type, Typed, compile_density, compile_within};
pub(crate) use density::Cumulative;
pub(crate) use evaluate::Context;
pub(crate) use lexer::{is_name_character, renamed};
pub(crate) use map::{Map, MapAxis};
pub(crate) use object::{Identity, List, Object, ObjectKind, PARTICLES, sort_by_pt};
pub(crate) use row::RowExprs;
pub(crate) use syntax::is_name;
pub(crate) use tree::{Arithmetic, Comparison, Expr, Fold, Function, Operation};
pub(crate) use units::unit_name;
pub(crate) use value::{Subject, Value};
