//! The expression language of cards and bundles. docs/expressions.md is its reference.
//!
//! Text is parsed (`syntax`), type-checked into an [`Expr`] once (`check`, `names`, `functions`), and then
//! evaluated for every event (`evaluate`, `operations`, `lists`).

mod check;
mod evaluate;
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

pub(crate) use check::{Scope, Type, Typed, compile_within};
pub(crate) use evaluate::{Context, Subject, Value};
pub(crate) use lexer::renamed;
pub(crate) use map::Map;
pub(crate) use object::{Identity, List, Object, ObjectKind, PARTICLES, sort_by_pt};
pub(crate) use row::RowExprs;
pub(crate) use syntax::is_name;
pub(crate) use tree::{Arithmetic, Comparison, Expr, Fold, Function, Operation};
