//! Reads a condition as a bound on one value.

use crate::expr::{Comparison, Expr, Fold};
use crate::physics::attribute::Attribute;

/// A comparison with a constant.
pub(super) struct Bound<'a> {
    pub value: &'a Expr,
    pub threshold: f64,
    /// The value must be above the threshold, and not below.
    pub is_lower: bool,
}

/// An output's threshold is stored apart from other comparisons, so the output is put together again.
pub(super) fn with_bound<T>(condition: &Expr, then: impl FnOnce(Bound) -> T) -> Option<T> {
    let (condition, is_negated) = match condition {
        Expr::Not(inner) => (&**inner, true),
        _ => (condition, false),
    };
    let bound =
        |value, threshold, is_lower: bool| Bound { value, threshold, is_lower: is_lower != is_negated };
    match condition {
        Expr::Exceeds { object, output, threshold, .. } => {
            let value = &Expr::Output(object.clone(), *output);
            Some(then(Bound { value, threshold: *threshold, is_lower: !is_negated }))
        }
        Expr::Compare(Comparison::Above | Comparison::AtLeast, sides) => match &**sides {
            [value, Expr::Number(threshold)] => Some(then(bound(value, *threshold, true))),
            [Expr::Number(threshold), value] => Some(then(bound(value, *threshold, false))),
            _ => None,
        },
        _ => None,
    }
}

/// Whether a reader would expect this cut to keep an event in which its value is missing. One that asks for a
/// third jet below 50 GeV reads as a veto, which an event without a third jet passes.
pub(super) fn reads_as_veto(cut: &Expr) -> bool {
    let is_veto = |bound: Bound| match bound.value {
        Expr::Attribute(object, Attribute::Pt) => !bound.is_lower && matches!(**object, Expr::Index(..)),
        Expr::Fold(Fold::Max, _) => !bound.is_lower,
        Expr::Fold(Fold::Min, _) => bound.is_lower,
        _ => false,
    };
    match cut {
        Expr::Weight(_) => true,
        // `a != b` and `score < 0.5` are stored as negations too.
        Expr::Not(inner) => !matches!(**inner, Expr::Compare(Comparison::Equal, _) | Expr::Exceeds { .. }),
        _ => with_bound(cut, is_veto) == Some(true),
    }
}
