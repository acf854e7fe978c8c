//! Evaluates a checked expression. What is missing stays missing, unless logic settles the answer anyway.

use std::rc::Rc;

use super::tree::{Arithmetic, Comparison, Expr, Fold};
use crate::physics::jet::Attribute;
use crate::physics::momentum::Momentum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Object {
    pub collection: usize,
    /// By falling pT among all jets of the clustering.
    pub index: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Number(f64),
    Bool(bool),
    Vector(Momentum),
    Object(Object),
    List(Rc<[Object]>),
}

/// The event, or the table row, that an expression is evaluated on. `None` is a missing value.
pub(crate) trait Context {
    fn definition(&mut self, index: usize) -> Option<Value>;

    fn collection(&mut self, _index: usize) -> Option<Rc<[Object]>> {
        None
    }
    fn momentum(&mut self, _object: Object) -> Option<Momentum> {
        None
    }
    fn attribute(&mut self, _object: Object, _attribute: Attribute) -> Option<f64> {
        None
    }
    fn output(&mut self, _object: Object, _output: usize) -> Option<f64> {
        None
    }
    fn exceeds(
        &mut self,
        _object: Object,
        _output: usize,
        _threshold: f64,
        _inclusive: bool,
    ) -> Option<bool> {
        None
    }
    /// Told of every result such as 0/0, which then counts as missing.
    fn undefined(&mut self) {}
}

impl Expr {
    pub fn evaluate(&self, context: &mut impl Context) -> Option<Value> {
        Evaluator { context, locals: Vec::new() }.value(self)
    }

    /// Whether it is true; a missing value is not.
    pub fn passes(&self, context: &mut impl Context) -> bool {
        self.evaluate(context) == Some(Value::Bool(true))
    }
}

struct Evaluator<'a, C> {
    context: &'a mut C,
    locals: Vec<Object>,
}

impl<C: Context> Evaluator<'_, C> {
    fn number(&mut self, expr: &Expr) -> Option<f64> {
        if let Value::Number(number) = self.value(expr)? { Some(number) } else { None }
    }

    fn truth(&mut self, expr: &Expr) -> Option<bool> {
        if let Value::Bool(truth) = self.value(expr)? { Some(truth) } else { None }
    }

    fn object(&mut self, expr: &Expr) -> Option<Object> {
        if let Value::Object(object) = self.value(expr)? { Some(object) } else { None }
    }

    fn list(&mut self, expr: &Expr) -> Option<Rc<[Object]>> {
        if let Value::List(list) = self.value(expr)? { Some(list) } else { None }
    }

    fn as_vector(&mut self, value: Value) -> Option<Momentum> {
        match value {
            Value::Vector(momentum) => Some(momentum),
            Value::Object(object) => self.context.momentum(object),
            _ => None,
        }
    }

    fn vector(&mut self, expr: &Expr) -> Option<Momentum> {
        let value = self.value(expr)?;
        self.as_vector(value)
    }

    fn defined(&mut self, number: f64) -> Option<Value> {
        if number.is_nan() {
            self.context.undefined();
            return None;
        }
        Some(Value::Number(number))
    }

    fn value(&mut self, expr: &Expr) -> Option<Value> {
        let number = match expr {
            Expr::Number(number) => *number,
            Expr::Bool(truth) => return Some(Value::Bool(*truth)),
            Expr::Definition(index) => return self.context.definition(*index),
            Expr::Collection(index) => return self.context.collection(*index).map(Value::List),
            Expr::Local(depth) => return self.locals.iter().rev().nth(*depth).copied().map(Value::Object),
            Expr::Attribute(owner, attribute) => match self.value(owner)? {
                Value::Object(object) => self.context.attribute(object, *attribute)?,
                vector => attribute.of(&self.as_vector(vector)?)?,
            },
            Expr::Output(object, output) => {
                let object = self.object(object)?;
                self.context.output(object, *output)?
            }
            Expr::Exceeds { object, output, threshold, inclusive } => {
                let object = self.object(object)?;
                return self.context.exceeds(object, *output, *threshold, *inclusive).map(Value::Bool);
            }
            Expr::Function(function, x) => function.apply(self.number(x)?),
            Expr::Arithmetic(operator, parts) => match self.value(&parts[0])? {
                Value::Number(a) => operator.apply(a, self.number(&parts[1])?),
                vector => {
                    let (a, b) = (self.as_vector(vector)?, self.vector(&parts[1])?);
                    return Some(Value::Vector(if *operator == Arithmetic::Add { a + b } else { a - b }));
                }
            },
            Expr::Compare(comparison, parts) => {
                let (a, b) = (self.number(&parts[0])?, self.number(&parts[1])?);
                return Some(Value::Bool(match comparison {
                    Comparison::Above => a > b,
                    Comparison::AtLeast => a >= b,
                    Comparison::Equal => a == b,
                }));
            }
            Expr::Separation(separation, parts) => {
                separation.apply(&self.vector(&parts[0])?, &self.vector(&parts[1])?)
            }
            Expr::Not(part) => return self.truth(part).map(|truth| Value::Bool(!truth)),
            Expr::And(parts) => return self.settle(false, parts.iter(), Self::truth),
            Expr::Or(parts) => return self.settle(true, parts.iter(), Self::truth),
            Expr::If(parts) => {
                let branch = if self.truth(&parts[0])? { 1 } else { 2 };
                return self.value(&parts[branch]);
            }
            Expr::Default(parts) => return self.value(&parts[0]).or_else(|| self.value(&parts[1])),
            Expr::Index(list, index) => return self.list(list)?.get(*index).copied().map(Value::Object),
            Expr::Slice(list, start, end) => {
                return Some(Value::List(self.list(list)?.iter().take(*end).skip(*start).copied().collect()));
            }
            Expr::Fold(fold, parts) => {
                let list = self.list(&parts[0])?;
                return self.fold(*fold, &list, &parts[1]);
            }
        };
        self.defined(number)
    }

    /// `decisive` as soon as one item gives it. Otherwise its opposite, or missing if an item was.
    fn settle<T>(
        &mut self,
        decisive: bool,
        items: impl Iterator<Item = T>,
        truth: impl Fn(&mut Self, T) -> Option<bool>,
    ) -> Option<Value> {
        let mut known = true;
        for item in items {
            match truth(self, item) {
                Some(truth) if truth == decisive => return Some(Value::Bool(decisive)),
                other => known &= other.is_some(),
            }
        }
        known.then_some(Value::Bool(!decisive))
    }

    fn with<T>(&mut self, object: Object, body: &Expr, evaluate: fn(&mut Self, &Expr) -> T) -> T {
        self.locals.push(object);
        let value = evaluate(self, body);
        self.locals.pop();
        value
    }

    fn fold(&mut self, fold: Fold, list: &[Object], body: &Expr) -> Option<Value> {
        let objects = list.iter().copied();
        let holds = |this: &mut Self, object| this.with(object, body, Self::truth);
        let numbers = |this: &mut Self| -> Option<Vec<f64>> {
            objects.clone().map(|object| this.with(object, body, Self::number)).collect()
        };
        let number = match fold {
            Fold::Count => objects.clone().filter(|&object| holds(self, object) == Some(true)).count() as f64,
            Fold::Sum => numbers(self)?.iter().sum(),
            Fold::Min => numbers(self)?.into_iter().reduce(f64::min)?,
            Fold::Max => numbers(self)?.into_iter().reduce(f64::max)?,
            Fold::Any => return self.settle(true, objects.clone(), holds),
            Fold::All => return self.settle(false, objects.clone(), holds),
            Fold::Filter => {
                return Some(Value::List(
                    objects.clone().filter(|&object| holds(self, object) == Some(true)).collect(),
                ));
            }
            Fold::VectorSum => {
                let add = |sum, object| Some(sum + self.with(object, body, Self::vector)?);
                return objects.clone().try_fold(Momentum::default(), add).map(Value::Vector);
            }
            Fold::Sort => {
                let mut keyed: Vec<_> = numbers(self)?.into_iter().zip(list).collect();
                keyed.sort_by(|a, b| b.0.total_cmp(&a.0));
                return Some(Value::List(keyed.into_iter().map(|(_, &object)| object).collect()));
            }
        };
        self.defined(number)
    }
}
