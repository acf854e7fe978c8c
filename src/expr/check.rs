//! The type checker: names, operators and units.

use std::fmt;
use std::sync::Arc;

use super::map::Map;
use super::object::ObjectKind;
use super::syntax::{Form, Node, parse};
use super::tree::{Arithmetic, Comparison, Expr, Function, Operation};
use super::units::{LENGTH, Unit, unit_name};
use crate::base::error::{Error, Result, bail, error};
use crate::base::limits;
use crate::base::yaml::Text;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Type {
    /// With its dimension, if known. A bare number may be GeV, mm or pure.
    Number(Option<i8>),
    Bool,
    Vector,
    Object(ObjectKind),
    List(ObjectKind),
    /// What only a step of a cut flow may be.
    Weight,
}

impl Type {
    /// A number with a unit.
    fn is_measured(self) -> bool {
        matches!(self, Self::Number(Some(dimension)) if dimension != 0)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(None) => write!(f, "a number"),
            Self::Number(Some(0)) => write!(f, "a pure number"),
            Self::Number(Some(1)) => write!(f, "an energy"),
            Self::Number(Some(LENGTH)) => write!(f, "a length"),
            Self::Number(Some(dimension)) => write!(f, "a number in {}", unit_name(*dimension)),
            Self::Bool => write!(f, "a condition"),
            Self::Vector => write!(f, "a four-vector"),
            Self::Weight => write!(f, "a weight"),
            Self::Object(ObjectKind { depth: 1.., .. }) => write!(f, "a group of objects"),
            Self::List(ObjectKind { depth: 1.., .. }) => write!(f, "a list of groups"),
            Self::Object(_) => write!(f, "an object"),
            Self::List(_) => write!(f, "a list of objects"),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Typed {
    pub expr: Expr,
    pub kind: Type,
}

impl Typed {
    pub fn new(expr: Expr, kind: Type) -> Self {
        Self { expr, kind }
    }
}

/// The names that an expression may use.
pub(crate) trait Scope {
    fn lookup(&mut self, name: &str) -> Result<Option<Typed>>;
    /// For suggestions.
    fn names(&self) -> Vec<String>;
    /// An attribute that is not built in, as an expression on the innermost local.
    fn attribute(&mut self, _objects: ObjectKind, _name: &str) -> Result<Option<Typed>> {
        Ok(None)
    }
    fn attribute_names(&self, _objects: ObjectKind) -> Vec<String> {
        Vec::new()
    }
    fn map(&self, _name: &str) -> Option<(Text, Arc<Map>)> {
        None
    }
    fn map_names(&self) -> Vec<String> {
        Vec::new()
    }
    /// Whether this name has one value for the whole event, and if so whether it is a parameter.
    fn is_parameter(&self, _name: &str) -> Option<bool> {
        None
    }
    /// Told of what is valid, but probably not what its author meant.
    fn doubt(&mut self, _doubt: String) {}
}

pub(crate) fn compile(text: &str, scope: &mut dyn Scope) -> Result<Typed> {
    compile_within(text, &[], scope)
}

/// Compiles what is evaluated inside `loops`, outermost first. The one without a name has the current object.
pub(crate) fn compile_within(
    text: &str,
    loops: &[(Option<&str>, ObjectKind)],
    scope: &mut dyn Scope,
) -> Result<Typed> {
    let loops = loops.iter().map(|&(name, kind)| (name.map(str::to_owned), kind)).collect();
    Checker { scope, loops, size: 0, is_density: false }.check(&parse(text)?)
}

/// Compiles a function of `x`, for one of `objects` or for the event.
pub(crate) fn compile_density(
    text: &str,
    objects: Option<ObjectKind>,
    scope: &mut dyn Scope,
) -> Result<Expr> {
    let loops = Vec::from_iter(objects.map(|kind| (None, kind)));
    Ok(Checker { scope, loops, size: 0, is_density: true }.number(&parse(text)?)?.expr)
}

pub(super) struct Checker<'a> {
    pub scope: &'a mut dyn Scope,
    /// The enclosing loops, each with the name of its object if it has one.
    pub loops: Vec<(Option<String>, ObjectKind)>,
    /// The nodes that attributes have brought in.
    pub size: usize,
    /// `x` is then its argument.
    pub is_density: bool,
}

pub(super) fn mismatch(node: &Node, found: Type, wanted: &str) -> Error {
    let remedy = match found {
        Type::List(_) => "take one object with `[0]`, or use count(…), any(…) or sum(…)",
        Type::Object(_) | Type::Vector => "take an attribute of it, such as `.pt`",
        Type::Number(_) if wanted == "a condition" => "compare it with a value",
        Type::Number(_) => "see docs/expressions.md for what each function takes",
        Type::Weight => "give weight(…) a step of its own in a cut flow",
        Type::Bool => "turn it into a number with if(condition, 1, 0)",
    };
    error!("type error: `{}` is {found}, where {wanted} is needed", node.shown(); "{remedy}")
}

/// The type of a value that may be either `a` or `b`.
pub(super) fn common(node: &Node, a: Type, b: Type) -> Result<Type> {
    match (a, b) {
        _ if a == b && a != Type::Weight => Ok(a),
        (Type::Number(None), Type::Number(_)) => Ok(b),
        (Type::Number(_), Type::Number(None)) => Ok(a),
        (Type::List(a), Type::List(b)) if let Some(kind) = a.union(b) => Ok(Type::List(kind)),
        (Type::Object(a), Type::Object(b)) if let Some(kind) = a.union(b) => Ok(Type::Object(kind)),
        _ => {
            bail!("type error: `{}` mixes {a} with {b}", node.shown();
                "both sides need the same type and unit")
        }
    }
}

/// Constants are folded, so that `score > 1 - 0.01` is still a threshold.
pub(super) fn arithmetic(operator: Arithmetic, a: Expr, b: Expr) -> Expr {
    match (&a, &b) {
        (&Expr::Number(a), &Expr::Number(b)) if !operator.apply(a, b).is_nan() => {
            Expr::Number(operator.apply(a, b))
        }
        _ => Expr::Arithmetic(operator, Box::new([a, b])),
    }
}

pub(super) fn apply(function: Function, x: Expr) -> Expr {
    match x {
        Expr::Number(x) if !function.apply(x).is_nan() => Expr::Number(function.apply(x)),
        x => Expr::Function(function, Box::new(x)),
    }
}

fn compare(operator: &str, a: Expr, b: Expr) -> Expr {
    let not = |expr| Expr::Not(Box::new(expr));
    let inclusive = operator.ends_with('=');
    match (operator, a, b) {
        ("==", a, b) => Expr::Compare(Comparison::Equal, Box::new([a, b])),
        ("!=", a, b) => not(compare("==", a, b)),
        ("<", a, b) => compare(">", b, a),
        ("<=", a, b) => compare(">=", b, a),
        (_, Expr::Output(object, output), Expr::Number(threshold)) => {
            Expr::Exceeds { object, output, threshold, inclusive }
        }
        (_, Expr::Number(threshold), Expr::Output(object, output)) => {
            not(Expr::Exceeds { object, output, threshold, inclusive: !inclusive })
        }
        (_, a, b) => {
            Expr::Compare(if inclusive { Comparison::AtLeast } else { Comparison::Above }, Box::new([a, b]))
        }
    }
}

impl Checker<'_> {
    pub fn check(&mut self, node: &Node) -> Result<Typed> {
        match (&node.form, &node.parts[..]) {
            (&Form::Number(value), _) => Ok(Typed::new(Expr::Number(value), Type::Number(None))),
            (&Form::InUnit(unit), [number, power @ ..]) => self.in_unit(number, unit, power.first()),
            (Form::Name(name), _) => self.name(name),
            (Form::Operator("not"), [part]) => {
                Ok(Typed::new(Expr::Not(Box::new(self.condition(part)?)), Type::Bool))
            }
            (Form::Operator("-"), [part]) => {
                self.number(part).map(|x| Typed::new(apply(Function::Negate, x.expr), x.kind))
            }
            (Form::Operator(_), [part]) => self.number(part),
            (Form::Operator(operator @ ("and" | "or")), [a, b]) => {
                let parts = Box::new([self.condition(a)?, self.condition(b)?]);
                Ok(Typed::new(
                    if *operator == "and" { Expr::And(parts) } else { Expr::Or(parts) },
                    Type::Bool,
                ))
            }
            (Form::Operator("in"), [object, list]) => self.is_among(node, object, list),
            (Form::OneOf, [value, choices @ ..]) => self.is_one_of(node, value, choices),
            (Form::Operator(operator), [a, b]) => self.arithmetic(node, operator, a, b),
            (Form::Chain(operators), _) => self.chain(node, operators),
            (Form::Call(name), _) => self.call(node, name),
            (Form::Attribute(name), [part]) => {
                let owner = self.check(part)?;
                self.attribute(part, owner, name)
            }
            (Form::Index, [list, index]) => {
                let (list, kind) = self.list(list)?;
                Ok(Typed::new(Expr::Index(Box::new(list), self.position(index)?), Type::Object(kind)))
            }
            (&Form::Slice([has_start, has_end]), [list, bounds @ ..]) => {
                let (list, kind) = self.list(list)?;
                let start = if has_start { self.position(&bounds[0])? } else { 0 };
                let end = if has_end { self.position(&bounds[bounds.len() - 1])? } else { isize::MAX };
                Ok(Typed::new(Expr::Slice(Box::new(list), start, end), Type::List(kind)))
            }
            _ => {
                bail!("`{}` names an object where there is no list", node.shown();
                    "use `=>` only as in count(jets, j => …)")
            }
        }
    }

    fn expect(&mut self, node: &Node, wanted: &str, fits: fn(Type) -> bool) -> Result<Typed> {
        let typed = self.check(node)?;
        if fits(typed.kind) { Ok(typed) } else { Err(mismatch(node, typed.kind, wanted)) }
    }

    pub fn condition(&mut self, node: &Node) -> Result<Expr> {
        Ok(self.expect(node, "a condition", |kind| kind == Type::Bool)?.expr)
    }

    pub fn number(&mut self, node: &Node) -> Result<Typed> {
        self.expect(node, "a number", |kind| matches!(kind, Type::Number(_)))
    }

    pub fn vector(&mut self, node: &Node) -> Result<Expr> {
        Ok(self
            .expect(node, "an object or a four-vector", |kind| {
                matches!(kind, Type::Vector | Type::Object(_))
            })?
            .expr)
    }

    pub fn list(&mut self, node: &Node) -> Result<(Expr, ObjectKind)> {
        match self.check(node)? {
            Typed { expr, kind: Type::List(kind) } => Ok((expr, kind)),
            other => Err(mismatch(node, other.kind, "a list of objects")),
        }
    }

    /// Checks what is evaluated for each object of a list.
    pub fn for_each(&mut self, node: &Node, kind: ObjectKind) -> Result<Typed> {
        if self.loops.len() == limits::NESTED_LOOPS {
            bail!("loops over objects are nested deeper than the limit of {}", limits::NESTED_LOOPS;
                "use variables");
        }
        let (name, body) = match node.form {
            Form::Lambda(name) => (Some(name.to_owned()), &node.parts[0]),
            _ => (None, node),
        };
        self.loops.push((name, kind));
        let typed = self.check(body);
        self.loops.pop();
        typed
    }

    fn is_among(&mut self, node: &Node, object: &Node, list: &Node) -> Result<Typed> {
        let Typed { expr: object, kind: kind @ Type::Object(_) } = self.check(object)? else {
            bail!("type error: `{}` looks for what is no object in a list", node.shown();
                "for numbers, write the choices in brackets, as in abs(id) in [11, 13]");
        };
        let (list, listed) = self.list(list)?;
        common(node, kind, Type::Object(listed))?;
        Ok(Typed::new(Expr::Operation(Operation::OneOf, vec![object, list]), Type::Bool))
    }

    fn is_one_of(&mut self, node: &Node, value: &Node, choices: &[Node]) -> Result<Typed> {
        let Typed { expr, kind } = self.number(value)?;
        let mut parts = vec![expr];
        for choice in choices {
            let choice = self.number(choice)?;
            common(node, kind, choice.kind)?;
            parts.push(choice.expr);
        }
        if kind.is_measured() {
            self.scope.doubt(format!(
                "`{}` asks for these exact values, and not for a range; write that as `low < x < high`",
                node.shown()
            ));
        }
        Ok(Typed::new(Expr::Operation(Operation::OneOf, parts), Type::Bool))
    }

    fn in_unit(&mut self, number: &Node, unit: Unit, power: Option<&Node>) -> Result<Typed> {
        let power = match power {
            None => 1.0,
            Some(node) => match self.number(node)?.expr {
                Expr::Number(power) => power,
                _ => bail!("the unit's power `{}` is no constant", node.shown();
                    "to raise the number too, put it and its unit in parentheses"),
            },
        };
        let value =
            arithmetic(Arithmetic::Multiply, self.number(number)?.expr, Expr::Number(unit.size.powf(power)));
        let kind = if matches!(value, Expr::Number(_)) {
            raised(Some(unit.dimension), power)
        } else {
            Type::Number(None)
        };
        Ok(Typed::new(value, kind))
    }

    fn position(&mut self, node: &Node) -> Result<isize> {
        match self.number(node)?.expr {
            Expr::Number(value) if value.fract() == 0.0 => Ok(value as isize),
            _ => {
                bail!("the index `{}` is not a constant whole number", node.shown(); "objects count from 0, or from -1 at the end")
            }
        }
    }

    fn arithmetic(&mut self, node: &Node, operator: &str, left: &Node, right: &Node) -> Result<Typed> {
        if let (Form::Number(_), "/", Form::InUnit(_)) = (&left.form, operator, &right.form)
            && !left.is_bracketed
            && !right.is_bracketed
        {
            self.scope.doubt(format!(
                "`{}` divides by the unit too; write the fraction as a decimal, or `({})` if that is meant",
                node.shown(),
                right.shown()
            ));
        }
        let a = self.check(left)?;
        let additive = match operator {
            "+" => Some(Arithmetic::Add),
            "-" => Some(Arithmetic::Subtract),
            _ => None,
        };
        let power = match (a.kind, additive) {
            (Type::Number(power), _) => power,
            (Type::Object(_) | Type::Vector, Some(operator)) => {
                return Ok(Typed::new(arithmetic(operator, a.expr, self.vector(right)?), Type::Vector));
            }
            (Type::Object(_) | Type::Vector, None) if operator != "^" => {
                let factor = self.number(right)?;
                common(node, factor.kind, Type::Number(Some(0)))?;
                let factor = if operator == "*" {
                    factor.expr
                } else {
                    arithmetic(Arithmetic::Divide, Expr::Number(1.0), factor.expr)
                };
                return Ok(Typed::new(Expr::Operation(Operation::Times, vec![a.expr, factor]), Type::Vector));
            }
            (Type::List(_), Some(operator)) => return self.list_arithmetic(node, operator, a, right),
            _ => return Err(mismatch(left, a.kind, "a number")),
        };
        let b = match self.check(right)? {
            b @ Typed { kind: Type::Number(_), .. } => b,
            Typed { expr, kind: Type::Object(_) | Type::Vector }
                if operator == "*" && power.unwrap_or(0) == 0 =>
            {
                return Ok(Typed::new(Expr::Operation(Operation::Times, vec![expr, a.expr]), Type::Vector));
            }
            other => return Err(mismatch(right, other.kind, "a number")),
        };
        let powers = if let Type::Number(other) = b.kind { power.zip(other) } else { None };
        let (operator, kind) = match (additive, operator) {
            (Some(operator), _) => (operator, common(node, a.kind, b.kind)?),
            (_, "*") => (Arithmetic::Multiply, Type::Number(powers.and_then(|(a, b)| a.checked_add(b)))),
            (_, "/") => (Arithmetic::Divide, Type::Number(powers.and_then(|(a, b)| a.checked_sub(b)))),
            _ => {
                let exponent = if let Expr::Number(exponent) = b.expr { exponent } else { f64::NAN };
                (Arithmetic::Power, raised(power, exponent))
            }
        };
        Ok(Typed::new(arithmetic(operator, a.expr, b.expr), kind))
    }

    /// A union or a difference. One object on the right counts as a list.
    fn list_arithmetic(
        &mut self,
        node: &Node,
        operator: Arithmetic,
        a: Typed,
        right: &Node,
    ) -> Result<Typed> {
        let b = self.check(right)?;
        let (Type::List(kind) | Type::Object(kind)) = b.kind else {
            return Err(mismatch(right, b.kind, "an object or a list"));
        };
        let (operation, kind) = match (operator, a.kind) {
            (Arithmetic::Subtract, Type::List(own)) if own.depth <= kind.depth => {
                (Operation::Difference, a.kind)
            }
            _ => (Operation::Union, common(node, a.kind, Type::List(kind))?),
        };
        Ok(Typed::new(Expr::Operation(operation, vec![a.expr, b.expr]), kind))
    }

    fn chain(&mut self, node: &Node, operators: &[&str]) -> Result<Typed> {
        let sides = node.parts.iter().map(|part| self.number(part)).collect::<Result<Vec<_>>>()?;
        // A side in the middle is used twice, so nested chains would double at every level.
        let mut size = 0;
        sides.iter().for_each(|side| side.expr.visit(&mut |_| size += 1));
        if size > limits::EXPRESSION_BYTES {
            bail!("the expression is too large"; "split it into variables");
        }
        // YAML joins `- a > 1` and a `- b > 2` that is indented further into `a > 1 - b > 2`.
        if let [first, middle, ..] = &node.parts[..]
            && operators.len() > 1
            && !matches!(sides[0].expr, Expr::Number(_))
            && matches!(middle.form, Form::Operator("-"))
            && matches!(&middle.parts[..], [Node { form: Form::Number(_) | Form::InUnit(_), .. }, _])
            && !middle.is_bracketed
        {
            self.scope.doubt(format!(
                "`{}` is compared with `{}`; if these are two cuts, indent their dashes equally",
                first.shown(),
                middle.shown()
            ));
        }
        let mut all = Expr::Bool(true);
        for (index, (operator, pair)) in operators.iter().zip(sides.windows(2)).enumerate() {
            common(node, pair[0].kind, pair[1].kind)?;
            let link = compare(operator, pair[0].expr.clone(), pair[1].expr.clone());
            all = if index == 0 { link } else { Expr::And(Box::new([all, link])) };
        }
        Ok(Typed::new(all, Type::Bool))
    }
}

pub(super) fn raised(power: Option<i8>, exponent: f64) -> Type {
    let power = power.map(|power| f64::from(power) * exponent);
    Type::Number(power.filter(|power| power.fract() == 0.0 && power.abs() < 100.0).map(|power| power as i8))
}
