//! The built-in functions and the types that they take.

use super::check::{Checker, Type, Typed, apply, arithmetic, common, mismatch, raised};
use super::object::ObjectKind;
use super::syntax::Node;
use super::tree::{Arithmetic, Expr, Fold, Function, Operation};
use crate::base::error::{Error, Result, bail, error};
use crate::base::limits;
use crate::physics::attribute::Attribute;

enum Builtin {
    Numeric(Function),
    Fold(Fold),
    Extreme(Arithmetic, Fold),
    /// What it takes, how many of the last may be left out, and what it gives.
    Operation(Operation, &'static [Takes], usize, Gives),
    Atan2,
    Clamp,
    If,
    Default,
    Weight,
}

#[derive(Clone, Copy)]
enum Takes {
    Number,
    Pure,
    Energy,
    /// A constant whole number within these bounds.
    Whole(usize, usize),
    Vector,
    Object,
    List,
    /// A four-vector, an object or a list.
    Momenta,
}

#[derive(Clone, Copy)]
enum Gives {
    Always(Type),
    LikeFirst,
    /// A list of what the lists hold, or of groups of that, or of groups of groups.
    List(u8),
}

const PURE: Type = Type::Number(Some(0));
const ENERGY: Type = Type::Number(Some(1));
const TWO_VECTORS: &[Takes] = &[Takes::Vector, Takes::Vector];
const CONE: &[Takes] = &[Takes::Object, Takes::List, Takes::Pure];
const SHAPE: &[Takes] = &[Takes::List, Takes::Pure];
const GROUPS: &[Takes] = &[Takes::List, Takes::Whole(2, 32)];

const fn gives(operation: Operation, takes: &'static [Takes], optional: usize, kind: Type) -> Builtin {
    Builtin::Operation(operation, takes, optional, Gives::Always(kind))
}

/// Each function as it is shown to a user who calls it wrongly.
static BUILTINS: &[(&str, Builtin)] = &[
    ("abs(x)", Builtin::Numeric(Function::Abs)),
    ("sqrt(x)", Builtin::Numeric(Function::Sqrt)),
    ("ln(x)", Builtin::Numeric(Function::Ln)),
    ("log(x)", Builtin::Numeric(Function::Ln)),
    ("log10(x)", Builtin::Numeric(Function::Log10)),
    ("exp(x)", Builtin::Numeric(Function::Exp)),
    ("sin(x)", Builtin::Numeric(Function::Sin)),
    ("cos(x)", Builtin::Numeric(Function::Cos)),
    ("tan(x)", Builtin::Numeric(Function::Tan)),
    ("asin(x)", Builtin::Numeric(Function::Asin)),
    ("acos(x)", Builtin::Numeric(Function::Acos)),
    ("atan(x)", Builtin::Numeric(Function::Atan)),
    ("sinh(x)", Builtin::Numeric(Function::Sinh)),
    ("cosh(x)", Builtin::Numeric(Function::Cosh)),
    ("tanh(x)", Builtin::Numeric(Function::Tanh)),
    ("floor(x)", Builtin::Numeric(Function::Floor)),
    ("atan2(y, x)", Builtin::Atan2),
    ("clamp(x, low, high)", Builtin::Clamp),
    ("if(condition, x, y)", Builtin::If),
    ("default(x, fallback)", Builtin::Default),
    ("weight(x)", Builtin::Weight),
    ("count(list) or count(list, condition)", Builtin::Fold(Fold::Count)),
    ("any(list, condition)", Builtin::Fold(Fold::Any)),
    ("all(list, condition)", Builtin::Fold(Fold::All)),
    ("filter(list, condition)", Builtin::Fold(Fold::Filter)),
    ("sum(list) or sum(list, value)", Builtin::Fold(Fold::Sum)),
    ("mean(list, value)", Builtin::Fold(Fold::Mean)),
    ("std(list, value)", Builtin::Fold(Fold::Deviation)),
    ("skewness(list, value)", Builtin::Fold(Fold::Skewness)),
    ("sort(list, value)", Builtin::Fold(Fold::Sort)),
    ("argmin(list, value)", Builtin::Fold(Fold::Least)),
    ("argmax(list, value)", Builtin::Fold(Fold::Greatest)),
    ("min(x, y, …) or min(list, value)", Builtin::Extreme(Arithmetic::Min, Fold::Min)),
    ("max(x, y, …) or max(list, value)", Builtin::Extreme(Arithmetic::Max, Fold::Max)),
    ("delta_r(a, b)", gives(Operation::DeltaR, TWO_VECTORS, 0, PURE)),
    ("delta_r_y(a, b)", gives(Operation::DeltaRapidityPhi, TWO_VECTORS, 0, PURE)),
    ("delta_phi(a, b)", gives(Operation::DeltaPhi, TWO_VECTORS, 0, PURE)),
    ("delta_eta(a, b)", gives(Operation::DeltaEta, TWO_VECTORS, 0, PURE)),
    ("near(object, list, radius)", gives(Operation::Near, CONE, 0, Type::Bool)),
    ("cone_pt(object, list, radius)", gives(Operation::ConePt, CONE, 0, ENERGY)),
    ("four_vector(px, py, pz, energy)", gives(Operation::FourVector, &[Takes::Energy; 4], 0, Type::Vector)),
    (
        "pt_eta_phi_mass(pt, eta, phi, mass)",
        gives(
            Operation::PtEtaPhiMass,
            &[Takes::Energy, Takes::Pure, Takes::Pure, Takes::Energy],
            0,
            Type::Vector,
        ),
    ),
    ("normal(x, mean, width)", gives(Operation::Normal, &[Takes::Number; 3], 0, Type::Number(None))),
    (
        "crystal_ball(x, mean, width, alpha, n)",
        gives(Operation::CrystalBall, &[Takes::Number; 5], 0, Type::Number(None)),
    ),
    ("missing(list)", gives(Operation::Missing, &[Takes::List], 0, Type::Vector)),
    ("mt(a, b)", gives(Operation::TransverseMass, TWO_VECTORS, 0, ENERGY)),
    ("mct(a, b)", gives(Operation::ContransverseMass, TWO_VECTORS, 0, ENERGY)),
    (
        "mt2(a, b, missing), with one or two test masses after that if need be",
        gives(
            Operation::StransverseMass,
            &[Takes::Vector, Takes::Vector, Takes::Vector, Takes::Energy, Takes::Energy],
            2,
            ENERGY,
        ),
    ),
    ("sphericity(list) or sphericity(list, order)", gives(Operation::Sphericity, SHAPE, 1, PURE)),
    ("aplanarity(list) or aplanarity(list, order)", gives(Operation::Aplanarity, SHAPE, 1, PURE)),
    ("transverse_sphericity(list), or with an order", gives(Operation::TransverseSphericity, SHAPE, 1, PURE)),
    (
        "tensor_eigenvalue(list, index), or with an order",
        gives(Operation::TensorEigenvalue, &[Takes::List, Takes::Whole(0, 2), Takes::Pure], 1, PURE),
    ),
    (
        "boost(objects, frame)",
        Builtin::Operation(Operation::Boost, &[Takes::Momenta, Takes::Vector], 0, Gives::LikeFirst),
    ),
    (
        "concat(list, list)",
        Builtin::Operation(Operation::Concatenation, &[Takes::List; 2], 0, Gives::List(0)),
    ),
    (
        "pairs(list) or pairs(list, list)",
        Builtin::Operation(Operation::Pairs, &[Takes::List; 2], 1, Gives::List(1)),
    ),
    ("combinations(list, size)", Builtin::Operation(Operation::Combinations, GROUPS, 0, Gives::List(1))),
    ("partitions(list, size)", Builtin::Operation(Operation::Partitions, GROUPS, 0, Gives::List(2))),
    (
        "subsets(list) or subsets(list, largest size)",
        Builtin::Operation(Operation::Subsets, &[Takes::List, Takes::Whole(1, 32)], 1, Gives::List(1)),
    ),
];

fn name_in(usage: &str) -> &str {
    usage.split('(').next().unwrap_or(usage)
}

impl Checker<'_> {
    pub(super) fn call(&mut self, node: &Node, name: &str) -> Result<Typed> {
        // A card's own maps come first, so that a new function never changes what it means.
        if let Some((name, map)) = self.scope.map(name) {
            if node.parts.len() != map.variables() {
                bail!("`{}` has the wrong number of arguments", node.shown(); "the map `{name}` takes {}", map.variables());
            }
            let arguments =
                node.parts.iter().map(|part| Ok(self.number(part)?.expr)).collect::<Result<_>>()?;
            return Ok(Typed::new(Expr::Operation(Operation::Map(name, map), arguments), Type::Number(None)));
        }
        let Some((usage, builtin)) = BUILTINS.iter().find(|(usage, _)| name_in(usage) == name) else {
            return self.attribute_call(node, name);
        };
        match (builtin, &node.parts[..]) {
            (&Builtin::Numeric(function), [x]) => {
                let x = self.number(x)?;
                let kind = match (function, x.kind) {
                    (Function::Abs | Function::Floor, kind) => kind,
                    (Function::Sqrt, Type::Number(power)) => raised(power, 0.5),
                    _ => Type::Number(None),
                };
                Ok(Typed::new(apply(function, x.expr), kind))
            }
            (Builtin::Operation(operation, takes, optional, gives), parts)
                if (takes.len() - optional..=takes.len()).contains(&parts.len()) =>
            {
                self.operation(node, operation, takes, *gives)
            }
            (Builtin::Fold(Fold::Count), [list]) => Ok(Typed::new(
                Expr::Fold(Fold::Count, Box::new([self.list(list)?.0, Expr::Bool(true)])),
                PURE,
            )),
            (Builtin::Fold(Fold::Sum), [list]) => Ok(Typed::new(
                Expr::Fold(Fold::VectorSum, Box::new([self.list(list)?.0, Expr::Local(0)])),
                Type::Vector,
            )),
            (&Builtin::Fold(fold), [list, body]) => {
                let (list, kind) = self.list(list)?;
                self.fold(fold, list, kind, body)
            }
            (&Builtin::Extreme(operator, fold), [first, rest @ ..])
                if (1..limits::EXPRESSION_DEPTH).contains(&rest.len()) =>
            {
                match (self.check(first)?, rest) {
                    (Typed { expr, kind: Type::List(kind) }, [body]) => self.fold(fold, expr, kind, body),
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
            (Builtin::Weight, [x]) => {
                Ok(Typed::new(Expr::Weight(Box::new(self.argument(x, Takes::Pure)?.expr)), Type::Weight))
            }
            _ => Err(error!("`{}` has the wrong number of arguments", node.shown(); "write {usage}")),
        }
    }

    fn argument(&mut self, node: &Node, takes: Takes) -> Result<Typed> {
        let typed = self.check(node)?;
        let wanted = match (takes, typed.kind, &typed.expr) {
            (Takes::Number, Type::Number(_), _)
            | (Takes::Pure, PURE | Type::Number(None), _)
            | (Takes::Energy, ENERGY | Type::Number(None), _)
            | (Takes::Vector | Takes::Momenta, Type::Vector, _)
            | (Takes::Vector | Takes::Object | Takes::Momenta, Type::Object(_), _)
            | (Takes::List | Takes::Momenta, Type::List(_), _) => return Ok(typed),
            (Takes::Whole(least, most), _, &Expr::Number(value))
                if value.fract() == 0.0 && (least as f64..=most as f64).contains(&value) =>
            {
                return Ok(typed);
            }
            (Takes::Whole(least, most), ..) => {
                bail!("`{}` is not a constant whole number from {least} to {most}", node.shown(); "give one")
            }
            (Takes::Number, ..) => "a number",
            (Takes::Pure, ..) => "a pure number",
            (Takes::Energy, ..) => "an energy",
            (Takes::Vector, ..) => "an object or a four-vector",
            (Takes::Object, ..) => "an object",
            (Takes::List, ..) => "a list of objects",
            (Takes::Momenta, ..) => "a four-vector, an object or a list",
        };
        Err(mismatch(node, typed.kind, wanted))
    }

    fn operation(
        &mut self,
        node: &Node,
        operation: &Operation,
        takes: &[Takes],
        gives: Gives,
    ) -> Result<Typed> {
        let arguments = node.parts.iter().zip(takes).map(|(part, &takes)| self.argument(part, takes));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let kind = match gives {
            Gives::Always(kind) => kind,
            Gives::LikeFirst => arguments[0].kind,
            Gives::List(depth) => {
                let mut lists =
                    arguments.iter().map(|own| own.kind).filter(|kind| matches!(kind, Type::List(_)));
                match lists.try_fold(arguments[0].kind, |all, kind| common(node, all, kind))? {
                    Type::List(kind) => Type::List((0..depth).fold(kind, |kind, _| kind.grouped())),
                    other => other,
                }
            }
        };
        Ok(Typed::new(
            Expr::Operation(operation.clone(), arguments.into_iter().map(|own| own.expr).collect()),
            kind,
        ))
    }

    /// `mass(a + b)` is `(a + b).mass`.
    fn attribute_call(&mut self, node: &Node, name: &str) -> Result<Typed> {
        let kinematic = Attribute::all().filter(|attribute| attribute.is_kinematic()).map(Attribute::name);
        if !kinematic.clone().any(|known| known == name) {
            if matches!(name, "len" | "size" | "length") {
                bail!("unknown function `{name}`"; "did you mean `count`?");
            }
            let known = BUILTINS.iter().map(|(usage, _)| name_in(usage)).chain(kinematic).map(str::to_owned);
            return Err(Error::unknown("function", name, self.scope.map_names().into_iter().chain(known)));
        }
        let [part] = &node.parts[..] else {
            bail!("`{}` has the wrong number of arguments", node.shown(); "add the objects first, as in {name}(a + b)")
        };
        let owner = self.check(part)?;
        self.attribute(part, owner, name)
    }

    fn combine(&mut self, node: &Node, operator: Arithmetic, a: Typed, b: &Node) -> Result<Typed> {
        let b = self.number(b)?;
        Ok(Typed { kind: common(node, a.kind, b.kind)?, expr: arithmetic(operator, a.expr, b.expr) })
    }

    fn fold(&mut self, mut fold: Fold, list: Expr, objects: ObjectKind, node: &Node) -> Result<Typed> {
        let body = self.for_each(node, objects)?;
        let kind = match (fold, body.kind) {
            (Fold::Count, Type::Bool) | (Fold::Skewness, Type::Number(_)) => PURE,
            (Fold::Any | Fold::All, Type::Bool) => Type::Bool,
            (Fold::Filter, Type::Bool) | (Fold::Sort, Type::Number(_)) => Type::List(objects),
            (Fold::Least | Fold::Greatest, Type::Number(_)) => Type::Object(objects),
            (Fold::Count | Fold::Any | Fold::All | Fold::Filter, other) => {
                return Err(mismatch(node, other, "a condition"));
            }
            (Fold::Sum, Type::Vector | Type::Object(_)) => {
                fold = Fold::VectorSum;
                Type::Vector
            }
            (_, number @ Type::Number(_)) => number,
            (_, other) => return Err(mismatch(node, other, "a number")),
        };
        Ok(Typed::new(Expr::Fold(fold, Box::new([list, body.expr])), kind))
    }
}
