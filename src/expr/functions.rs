//! The built-in functions and the types that they take.

use super::check::{Checker, Type, Typed, apply, arithmetic, common, mismatch, raised};
use super::syntax::Node;
use super::tree::{Arithmetic, Expr, Fold, Function, Separation};
use crate::base::error::{Error, Result, bail, error};
use crate::base::limits;
use crate::physics::jet::Attribute;

#[derive(Clone, Copy)]
enum Builtin {
    Numeric(Function),
    Separation(Separation),
    Fold(Fold),
    Extreme(Arithmetic, Fold),
    Atan2,
    Clamp,
    If,
    Default,
}

/// Each function as it is shown to a user who calls it wrongly.
const BUILTINS: [(&str, Builtin); 28] = [
    ("abs(x)", Builtin::Numeric(Function::Abs)),
    ("sqrt(x)", Builtin::Numeric(Function::Sqrt)),
    ("ln(x)", Builtin::Numeric(Function::Ln)),
    ("log(x)", Builtin::Numeric(Function::Ln)),
    ("log10(x)", Builtin::Numeric(Function::Log10)),
    ("exp(x)", Builtin::Numeric(Function::Exp)),
    ("sin(x)", Builtin::Numeric(Function::Sin)),
    ("cos(x)", Builtin::Numeric(Function::Cos)),
    ("tan(x)", Builtin::Numeric(Function::Tan)),
    ("sinh(x)", Builtin::Numeric(Function::Sinh)),
    ("cosh(x)", Builtin::Numeric(Function::Cosh)),
    ("tanh(x)", Builtin::Numeric(Function::Tanh)),
    ("floor(x)", Builtin::Numeric(Function::Floor)),
    ("delta_r(a, b)", Builtin::Separation(Separation::R)),
    ("delta_phi(a, b)", Builtin::Separation(Separation::Phi)),
    ("delta_eta(a, b)", Builtin::Separation(Separation::Eta)),
    ("count(list) or count(list, condition)", Builtin::Fold(Fold::Count)),
    ("any(list, condition)", Builtin::Fold(Fold::Any)),
    ("all(list, condition)", Builtin::Fold(Fold::All)),
    ("filter(list, condition)", Builtin::Fold(Fold::Filter)),
    ("sum(list) or sum(list, value)", Builtin::Fold(Fold::Sum)),
    ("sort(list, value)", Builtin::Fold(Fold::Sort)),
    ("min(x, y, …) or min(list, value)", Builtin::Extreme(Arithmetic::Min, Fold::Min)),
    ("max(x, y, …) or max(list, value)", Builtin::Extreme(Arithmetic::Max, Fold::Max)),
    ("atan2(y, x)", Builtin::Atan2),
    ("clamp(x, low, high)", Builtin::Clamp),
    ("if(condition, x, y)", Builtin::If),
    ("default(x, fallback)", Builtin::Default),
];

const PURE: Type = Type::Number(Some(0));

fn name_in(usage: &str) -> &str {
    usage.split('(').next().unwrap_or(usage)
}

impl Checker<'_> {
    pub(super) fn call(&mut self, node: &Node, name: &str) -> Result<Typed> {
        let Some(&(usage, builtin)) = BUILTINS.iter().find(|(usage, _)| name_in(usage) == name) else {
            return self.attribute_call(node, name);
        };
        match (builtin, &node.parts[..]) {
            (Builtin::Numeric(function), [x]) => {
                let x = self.number(x)?;
                let kind = match (function, x.kind) {
                    (Function::Abs | Function::Floor, kind) => kind,
                    (Function::Sqrt, Type::Number(power)) => raised(power, 0.5),
                    _ => Type::Number(None),
                };
                Ok(Typed::new(apply(function, x.expr), kind))
            }
            (Builtin::Separation(separation), [a, b]) => Ok(Typed::new(
                Expr::Separation(separation, Box::new([self.vector(a)?, self.vector(b)?])),
                PURE,
            )),
            (Builtin::Fold(Fold::Count), [list]) => Ok(Typed::new(
                Expr::Fold(Fold::Count, Box::new([self.list(list)?.0, Expr::Bool(true)])),
                PURE,
            )),
            (Builtin::Fold(Fold::Sum), [list]) => Ok(Typed::new(
                Expr::Fold(Fold::VectorSum, Box::new([self.list(list)?.0, Expr::Local(0)])),
                Type::Vector,
            )),
            (Builtin::Fold(fold), [list, body]) => {
                let (list, collection) = self.list(list)?;
                self.fold(fold, list, collection, body)
            }
            (Builtin::Extreme(operator, fold), [first, rest @ ..])
                if (1..limits::EXPRESSION_DEPTH).contains(&rest.len()) =>
            {
                match (self.check(first)?, rest) {
                    (Typed { expr, kind: Type::List(collection) }, [body]) => {
                        self.fold(fold, expr, collection, body)
                    }
                    (x @ Typed { kind: Type::Number(_), .. }, _) => {
                        rest.iter().try_fold(x, |x, other| self.combine(node, operator, x, other))
                    }
                    (other, _) => Err(mismatch(first, other.kind, "a number")),
                }
            }
            (Builtin::Atan2, [y, x]) => {
                let y = self.number(y)?;
                Ok(Typed::new(self.combine(node, Arithmetic::Atan2, y, x)?.expr, PURE))
            }
            (Builtin::Clamp, [x, low, high]) => {
                let x = self.number(x)?;
                let raised = self.combine(node, Arithmetic::Max, x, low)?;
                self.combine(node, Arithmetic::Min, raised, high)
            }
            (Builtin::If, [condition, a, b]) => {
                let (condition, a, b) = (self.condition(condition)?, self.check(a)?, self.check(b)?);
                Ok(Typed {
                    kind: common(node, a.kind, b.kind)?,
                    expr: Expr::If(Box::new([condition, a.expr, b.expr])),
                })
            }
            (Builtin::Default, [a, b]) => {
                let (a, b) = (self.check(a)?, self.check(b)?);
                Ok(Typed {
                    kind: common(node, a.kind, b.kind)?,
                    expr: Expr::Default(Box::new([a.expr, b.expr])),
                })
            }
            _ => Err(error!("`{}` has the wrong number of arguments", node.shown(); "write {usage}")),
        }
    }

    /// `mass(a + b)` is `(a + b).mass`.
    fn attribute_call(&mut self, node: &Node, name: &str) -> Result<Typed> {
        let kinematic =
            Attribute::ALL.iter().filter(|(attribute, _)| attribute.is_kinematic()).map(|(_, name)| *name);
        if !kinematic.clone().any(|known| known == name) {
            return Err(Error::unknown(
                "function",
                name,
                BUILTINS.iter().map(|(usage, _)| name_in(usage)).chain(kinematic),
            ));
        }
        let [part] = &node.parts[..] else {
            bail!("`{}` has the wrong number of arguments", node.shown();
                "add the objects first, as in {name}(a + b)")
        };
        let owner = self.check(part)?;
        self.attribute(part, owner, name)
    }

    fn combine(&mut self, node: &Node, operator: Arithmetic, a: Typed, b: &Node) -> Result<Typed> {
        let b = self.number(b)?;
        Ok(Typed { kind: common(node, a.kind, b.kind)?, expr: arithmetic(operator, a.expr, b.expr) })
    }

    fn fold(&mut self, fold: Fold, list: Expr, collection: usize, node: &Node) -> Result<Typed> {
        let body = self.for_each(node, collection)?;
        let kind = match (fold, body.kind) {
            (Fold::Count, Type::Bool) => PURE,
            (Fold::Any | Fold::All, Type::Bool) => Type::Bool,
            (Fold::Filter, Type::Bool) | (Fold::Sort, Type::Number(_)) => Type::List(collection),
            (Fold::Count | Fold::Any | Fold::All | Fold::Filter, other) => {
                return Err(mismatch(node, other, "a condition"));
            }
            (_, number @ Type::Number(_)) => number,
            (_, other) => return Err(mismatch(node, other, "a number")),
        };
        Ok(Typed::new(Expr::Fold(fold, Box::new([list, body.expr])), kind))
    }
}
