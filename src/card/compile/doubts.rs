//! Finds what is valid in a card but cannot act as it is written, such as a cut that never holds.

use std::f64::consts::PI;

use super::bounds::{Bound, with_bound};
use super::compiler::Compiler;
use crate::base::text::{shorten, significant};
use crate::base::yaml::Text;
use crate::expr::{Arithmetic, Comparison, Expr, Fold, Function, Operation};
use crate::physics::attribute::Attribute;
use crate::surrogate::bundle::variables::Output;

const ANY: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
const NOT_NEGATIVE: [f64; 2] = [0.0, f64::INFINITY];
/// A bound that is this close to the end of a range, as 3.2 is to π, is a way to switch a cut off.
const SLACK: f64 = 0.3;

/// The conditions that `and` joins.
fn conjuncts(condition: &Expr) -> Vec<&Expr> {
    match condition {
        Expr::And(parts) => parts.iter().flat_map(conjuncts).collect(),
        _ => vec![condition],
    }
}

fn contradict(first: &Expr, second: &Expr) -> bool {
    let found = with_bound(first, |lower| {
        with_bound(second, |upper| {
            lower.is_lower
                && !upper.is_lower
                && lower.threshold > upper.threshold
                && lower.value == upper.value
        })
    });
    found == Some(Some(true))
}

impl Compiler<'_> {
    /// What a name stands for.
    fn written_out<'e>(&'e self, expr: &'e Expr) -> &'e Expr {
        match expr {
            Expr::Definition(index) => self.written_out(&self.definitions[*index].expr),
            Expr::With(parts) => self.written_out(&parts[1]),
            _ => expr,
        }
    }

    fn described(&self, output: usize) -> &Output {
        let output = &self.outputs[output];
        &self.taggers[output.tagger].bundle.manifest.outputs[output.index]
    }

    /// Whether `value` is a discrete output, and `number` a constant that is none of its values.
    fn is_never(&self, value: &Expr, number: &Expr) -> bool {
        let (Expr::Output(_, output), Expr::Number(number)) = (self.written_out(value), number) else {
            return false;
        };
        self.described(*output).is_discrete() && self.described(*output).position_of(*number).is_none()
    }

    /// The values that a number can take, as far as its form shows.
    fn range(&self, value: &Expr) -> [f64; 2] {
        match self.written_out(value) {
            Expr::Output(_, output) => match &self.described(*output).values[..] {
                [lowest, .., highest] => [*lowest as f64, *highest as f64],
                _ => ANY.map(|end| self.described(*output).decode(end)),
            },
            Expr::Operation(Operation::DeltaPhi, _) => [0.0, PI],
            Expr::Attribute(_, Attribute::Phi) => [-PI, PI],
            Expr::Function(Function::Sin | Function::Cos | Function::Tanh, _) => [-1.0, 1.0],
            Expr::Function(Function::Abs, inner) => {
                [0.0, self.range(inner).map(f64::abs).into_iter().fold(0.0, f64::max)]
            }
            Expr::Fold(Fold::Min | Fold::Max | Fold::Mean, parts) => self.range(&parts[1]),
            Expr::Fold(Fold::Count, _)
            | Expr::Attribute(_, Attribute::Pt)
            | Expr::Operation(Operation::DeltaR | Operation::DeltaRapidityPhi | Operation::DeltaEta, _) => {
                NOT_NEGATIVE
            }
            _ => ANY,
        }
    }

    /// Whether it is drawn from a continuous distribution, and so equals no given number. `room` bounds the search.
    fn is_continuous(&self, value: &Expr, room: &mut usize) -> bool {
        let Some(less) = room.checked_sub(1) else { return false };
        *room = less;
        match self.written_out(value) {
            Expr::Output(_, output) => !self.described(*output).is_discrete(),
            Expr::Gaussian { .. } | Expr::Shaped { .. } => true,
            Expr::Function(Function::Floor, _) | Expr::Arithmetic(Arithmetic::Min | Arithmetic::Max, _) => {
                false
            }
            sum @ (Expr::Function(..) | Expr::Arithmetic(..)) => {
                sum.parts().iter().any(|part| self.is_continuous(part, room))
            }
            Expr::Fold(Fold::Min | Fold::Max | Fold::Mean, parts) => self.is_continuous(&parts[1], room),
            _ => false,
        }
    }

    fn doubt_about_bound(&self, bound: &Bound) -> Option<String> {
        let [low, high] = self.range(bound.value);
        let (below, above) = (low - bound.threshold, bound.threshold - high);
        let (never_by, always_by) = if bound.is_lower { (above, below) } else { (below, above) };
        // A value without an upper end, such as a count, is often compared with -1 to keep all events.
        if never_by <= 0.0 && always_by <= SLACK * (high - low) || !bound.threshold.is_finite() {
            return None;
        }
        let range = if high.is_finite() {
            format!("lies between {} and {}", significant(low, 3), significant(high, 3))
        } else {
            "is never negative".into()
        };
        Some(format!(
            "compares {} with a value that {range}, so the comparison decides nothing",
            bound.threshold
        ))
    }

    fn doubt_about(&self, expr: &Expr) -> Option<String> {
        let doubt = match expr {
            Expr::Exceeds { .. } => return with_bound(expr, |bound| self.doubt_about_bound(&bound))?,
            Expr::Compare(_, sides) if sides[0] == sides[1] && !matches!(sides[0], Expr::Number(_)) => {
                "compares a value with itself; name the outer object, as in `j => …`"
            }
            Expr::Compare(Comparison::Equal, sides)
                if self.is_never(&sides[0], &sides[1]) || self.is_never(&sides[1], &sides[0]) =>
            {
                "compares a discrete output with a number that is none of its values"
            }
            Expr::Compare(Comparison::Equal, sides)
                if sides.iter().any(|side| matches!(side, Expr::Number(_)))
                    && sides.iter().any(|side| self.is_continuous(side, &mut 1000)) =>
            {
                "asks whether a continuous output or smearing is exactly equal to a number, which it never is; \
                 for a whole number write a window, as in `4.5 < x < 5.5`"
            }
            Expr::Operation(Operation::OneOf, parts)
                if matches!(
                    self.written_out(&parts[0]),
                    Expr::Attribute(_, Attribute::Eta | Attribute::Phi)
                ) || self.is_continuous(&parts[0], &mut 1000) =>
            {
                "asks for these exact values, and not for a range; write that as `low < x < high`"
            }
            Expr::Compare(..) => return with_bound(expr, |bound| self.doubt_about_bound(&bound))?,
            Expr::And(_) => {
                let all = conjuncts(expr);
                if !all.iter().any(|first| all.iter().any(|second| contradict(first, second))) {
                    return None;
                }
                "needs a value to be above one number and below a smaller one, which never holds; \
                 swap the two, or write `or`"
            }
            Expr::Operation(
                Operation::DeltaR | Operation::DeltaRapidityPhi | Operation::DeltaPhi | Operation::DeltaEta,
                objects,
            ) if objects[0] == objects[1] => {
                "takes the distance of an object from itself; name the outer object, as in `j => …`"
            }
            Expr::Slice(_, start, end) if start >= end && *start != 0 && (*start > 0) == (*end >= 0) => {
                "takes an empty part of a list; `[a:b]` starts at a and stops before b"
            }
            _ => return None,
        };
        Some(doubt.into())
    }

    /// Notes what the type checker has doubted in `text`, and what is doubtful in its compiled form.
    pub(super) fn note_doubts(&mut self, text: &Text, expr: &Expr) {
        let mut doubts = std::mem::take(&mut self.checker_doubts);
        let shown = shorten(text.trim(), 80);
        visit_written(expr, &mut |part| {
            if let Some(doubt) = self.doubt_about(part) {
                doubts.push(format!("`{shown}` {doubt}"));
            }
        });
        for doubt in doubts {
            self.doubts.insert(text.place.error(doubt).brief());
        }
    }

    /// Notes the settings of the whole card that do nothing, or that could mean two things.
    pub(super) fn note_idle_settings(&mut self) {
        let card = self.card;
        for name in card.parameters.keys() {
            if !self.used_names.contains(name.as_str()) {
                let doubt = format!("nothing uses the parameter `{name}`, so its value has no effect");
                self.doubts.insert(name.place.error(doubt).brief());
            }
        }
        let regions = card.regions.iter().map(|(name, region)| (Some(name), region.after.as_ref()));
        let histograms = card.histograms.values().map(|histogram| (None, histogram.after.as_ref()));
        let cutflows = card.cutflows.values().map(|cutflow| (None, cutflow.after()));
        for (region, after) in regions.chain(histograms).chain(cutflows) {
            if let Some(after) = after
                && region != Some(after)
                && card.cutflows.contains_key(after)
                && card.regions.contains_key(after)
            {
                let doubt = format!(
                    "`{after}` is both a cut flow and a region, and `after` takes the cut flow; rename one"
                );
                self.doubts.insert(after.place.error(doubt).brief());
            }
        }
    }
}

/// Passes over the bodies of attributes, which are looked at where they are written.
fn visit_written<'a>(expr: &'a Expr, visitor: &mut impl FnMut(&'a Expr)) {
    visitor(expr);
    let parts = if let Expr::With(parts) = expr { &parts[..1] } else { expr.parts() };
    for part in parts {
        visit_written(part, visitor);
    }
}
