//! Evaluates a checked expression. What is missing stays missing, unless logic settles the answer anyway.

use std::ops::Range;
use std::rc::Rc;

use smallvec::SmallVec;

use super::density::Cumulative;
use super::lists::filtered;
use super::object::{Identity, List, Object};
use super::operations::LastAzimuth;
use super::tree::{Arithmetic, Comparison, Expr, Fold, Operation};
use super::value::{Subject, Value};
use crate::base::error::{Error, error};
use crate::base::limits;
use crate::physics::attribute::Attribute;
use crate::physics::family::Relation;
use crate::physics::momentum::Momentum;
use crate::physics::particles::ParticleDefinition;

/// Making an object for a new list takes about as long as visiting this many.
const STEPS_TO_MAKE: usize = 4;

/// The event, or the table row, that an expression is evaluated on. `None` is a missing value.
pub(crate) trait Context {
    fn definition(&mut self, index: usize) -> Option<Value>;

    fn jets(&mut self, _collection: usize) -> Option<List> {
        None
    }
    fn particles(&mut self, _definition: ParticleDefinition) -> Option<List> {
        None
    }
    fn constituents(&mut self, _jet: Identity) -> Option<List> {
        None
    }
    fn relatives(&mut self, _particle: Identity, _relation: Relation) -> Option<List> {
        None
    }
    /// Where the event keeps the integral of this `density` for an object, so that all draws can use it.
    fn cumulative(
        &mut self,
        _density: &Expr,
        _object: Option<&Object>,
    ) -> Option<&mut Option<Rc<Cumulative>>> {
        None
    }
    fn attribute(&mut self, _object: Identity, _attribute: Attribute) -> Option<f64> {
        None
    }
    /// Numbers an object, or the event, for a surrogate whose inputs are computed from these `columns`.
    fn describe(
        &mut self,
        _tagger: usize,
        _key: u64,
        _object: Option<&Object>,
        _columns: &[f64],
    ) -> Option<usize> {
        None
    }
    /// Whether the value that has just come out missing did so because this object is not reconstructed.
    fn is_unmatched(&mut self, _object: &Object) -> bool {
        false
    }
    fn output(&mut self, _subject: Subject, _output: usize) -> Option<f64> {
        None
    }
    fn exceeds(
        &mut self,
        _subject: Subject,
        _output: usize,
        _threshold: f64,
        _inclusive: bool,
    ) -> Option<bool> {
        None
    }
    /// `columns` are what the bundle's inputs are computed from.
    fn network(&mut self, _tagger: usize, _output: usize, _columns: &[f64]) -> Option<f64> {
        None
    }
    /// Whether the uniform random number of `source` for an object, or for the event, is below `efficiency`.
    fn accepts(&mut self, _source: usize, _object: Option<&Object>, _efficiency: f64) -> Option<bool> {
        None
    }
    /// A standard normal random number.
    fn gaussian(&mut self, _source: usize, _object: Option<&Object>) -> Option<f64> {
        None
    }
    /// Told of every result such as 0/0, which then counts as missing.
    fn undefined(&mut self) {}
    /// Told that a network gives no output, because the input from this column is missing.
    fn missing_input(&mut self, _tagger: usize, _column: usize) {}
    /// Whether a value is missing only until a model has answered.
    fn is_waiting(&self) -> bool {
        false
    }
    /// How many outputs of surrogates the value in hand rests on so far. The next two count by it.
    fn reads(&self) -> usize {
        0
    }
    fn has_left_domain_since(&mut self, _read: usize) -> bool {
        false
    }
    /// The value turned out not to rest on these.
    fn forget(&mut self, _reads: Range<usize>) {}
    /// Told of what must stop the run. Meanwhile the value counts as missing.
    fn fail(&mut self, _error: Error) {}
}

impl Expr {
    pub fn evaluate(&self, context: &mut impl Context) -> Option<Value> {
        Evaluator::new(context).value(self)
    }

    /// With `object` as the current one.
    pub fn evaluate_for(&self, object: &Object, context: &mut impl Context) -> Option<Value> {
        Evaluator::new(context).with(object, self, Evaluator::value)
    }
}

/// `None` for a negative position that lies before the list's start.
fn from_start(position: isize, length: usize) -> Option<usize> {
    usize::try_from(position).ok().or_else(|| length.checked_add_signed(position))
}

pub(super) struct Evaluator<'a, C> {
    pub context: &'a mut C,
    locals: SmallVec<[Object; 4]>,
    /// The objects visited so far. Lists are limited in length, but loops over them multiply.
    steps: usize,
    /// Of the density that is being evaluated.
    argument: f64,
    azimuth: LastAzimuth,
}

impl<'a, C: Context> Evaluator<'a, C> {
    fn new(context: &'a mut C) -> Self {
        Self {
            context,
            locals: SmallVec::new(),
            steps: 0,
            argument: f64::NAN,
            azimuth: LastAzimuth::default(),
        }
    }

    /// Counts work before it is done, and gives `None` once there is too much.
    #[inline]
    fn spend(&mut self, steps: usize) -> Option<()> {
        let was_within = self.steps <= limits::EXPRESSION_STEPS;
        self.steps = self.steps.saturating_add(steps);
        if self.steps <= limits::EXPRESSION_STEPS {
            return Some(());
        }
        if was_within {
            self.context
                .fail(error!("its loops visit more objects than the limit of {}", limits::EXPRESSION_STEPS;
                "cut on the objects first, or take the leading ones with [:n]"));
        }
        None
    }

    /// Half of all operands are constants, which are not worth a call.
    #[inline(always)]
    pub(super) fn number(&mut self, expr: &Expr) -> Option<f64> {
        if let Expr::Number(number) = expr { Some(*number) } else { self.computed_number(expr) }
    }

    /// What can only be a number is evaluated here, since wrapping each step in a value would cost more than the step.
    fn computed_number(&mut self, expr: &Expr) -> Option<f64> {
        let number = match expr {
            Expr::Argument => self.argument,
            Expr::Attribute(owner, attribute) => self.attribute(owner, *attribute)?,
            Expr::Function(function, x) => function.apply(self.number(x)?),
            Expr::Arithmetic(operator, parts) => {
                operator.apply(self.number(&parts[0])?, self.number(&parts[1])?)
            }
            Expr::If(parts) => {
                let branch = if self.truth(&parts[0])? { 1 } else { 2 };
                return self.number(&parts[branch]);
            }
            Expr::Definition(index) => return self.context.definition(*index)?.number(),
            Expr::Operation(operation, arguments) => return self.operation(operation, arguments)?.number(),
            _ => return self.value(expr)?.number(),
        };
        self.defined(number)?.number()
    }

    /// Likewise for conditions.
    pub(super) fn truth(&mut self, expr: &Expr) -> Option<bool> {
        match expr {
            Expr::Bool(truth) => Some(*truth),
            Expr::Compare(comparison, parts) => {
                let (a, b) = (self.number(&parts[0])?, self.number(&parts[1])?);
                Some(match comparison {
                    Comparison::Above => a > b,
                    Comparison::AtLeast => a >= b,
                    Comparison::Equal => a == b,
                })
            }
            Expr::Not(part) => self.truth(part).map(|truth| !truth),
            Expr::And(parts) => self.settle(false, parts.iter(), Self::truth),
            Expr::Or(parts) => self.settle(true, parts.iter(), Self::truth),
            Expr::Accepts { source, per_object, efficiency } => {
                let efficiency = self.number(efficiency)?;
                self.context.accepts(*source, self.locals.last().filter(|_| *per_object), efficiency)
            }
            _ => {
                if let Value::Bool(truth) = self.value(expr)? {
                    Some(truth)
                } else {
                    None
                }
            }
        }
    }

    fn object(&mut self, expr: &Expr) -> Option<Object> {
        if let Value::Object(object) = self.value(expr)? { Some(object) } else { None }
    }

    fn list(&mut self, expr: &Expr) -> Option<List> {
        if let Value::List(list) = self.value(expr)? { Some(list) } else { None }
    }

    pub(super) fn vector(&mut self, expr: &Expr) -> Option<Momentum> {
        self.value(expr)?.vector()
    }

    #[inline]
    pub(super) fn defined(&mut self, number: f64) -> Option<Value> {
        if number.is_nan() {
            self.context.undefined();
            return None;
        }
        Some(Value::Number(number))
    }

    fn attribute(&mut self, owner: &Expr, attribute: Attribute) -> Option<f64> {
        let evaluated;
        let object = match owner {
            Expr::Local(depth) => self.locals.iter().rev().nth(*depth)?,
            _ => {
                evaluated = self.value(owner)?;
                match &evaluated {
                    Value::Object(object) => object,
                    vector if attribute == Attribute::Phi => return self.azimuth.of(vector),
                    vector => return attribute.of(&vector.vector()?),
                }
            }
        };
        // A table's own numbers are used as they stand, and not rebuilt from the four-vector.
        match (attribute, object.tabulated()) {
            (_, Some(jet)) => self.context.attribute(jet, attribute),
            (Attribute::Pt, _) => Some(object.momentum().pt()),
            (Attribute::Eta, _) => Some(object.eta()),
            (Attribute::Phi, _) => Some(object.phi()),
            _ if attribute.is_kinematic() => attribute.of(object.momentum()),
            _ => self.context.attribute(object.identity()?, attribute),
        }
    }

    fn operation(&mut self, operation: &Operation, operands: &[Expr]) -> Option<Value> {
        let mut arguments = SmallVec::<[Value; 3]>::new();
        for operand in operands {
            arguments.push(self.value(operand)?);
        }
        self.spend(operation.steps(&arguments))?;
        match operation
            .apply(&arguments, &mut self.azimuth)?
            .map_err(|error| self.context.fail(error))
            .ok()?
        {
            Value::Number(number) => self.defined(number),
            Value::List(list) => self.spend(STEPS_TO_MAKE * list.len()).map(|()| Value::List(list)),
            other => Some(other),
        }
    }

    fn columns(&mut self, tagger: usize, columns: &[Expr]) -> Option<Vec<f64>> {
        let mut values = Vec::with_capacity(columns.len());
        for (index, column) in columns.iter().enumerate() {
            let Some(value) = self.value(column).and_then(|value| value.as_column()) else {
                self.context.missing_input(tagger, index);
                return None;
            };
            values.push(value);
        }
        Some(values)
    }

    /// Most operands are an object in hand or a definition, and need nothing of the large function below.
    #[inline(always)]
    fn value(&mut self, expr: &Expr) -> Option<Value> {
        match expr {
            Expr::Definition(index) => self.context.definition(*index),
            Expr::Local(depth) => self.locals.iter().rev().nth(*depth).cloned().map(Value::Object),
            _ => self.computed_value(expr),
        }
    }

    fn computed_value(&mut self, expr: &Expr) -> Option<Value> {
        let number = match expr {
            Expr::Number(_) | Expr::Argument | Expr::Function(..) => {
                return self.number(expr).map(Value::Number);
            }
            Expr::Bool(_)
            | Expr::Compare(..)
            | Expr::Not(_)
            | Expr::And(_)
            | Expr::Or(_)
            | Expr::Accepts { .. } => {
                return self.truth(expr).map(Value::Bool);
            }
            Expr::Definition(_) | Expr::Local(_) => return self.value(expr),
            Expr::Collection(index) => return self.context.jets(*index).map(Value::List),
            Expr::Particles(definition) => return self.context.particles(*definition).map(Value::List),
            Expr::Attribute(owner, attribute) => match self.attribute(owner, *attribute)? {
                number if attribute.is_condition() => return Some(Value::Bool(number != 0.0)),
                number => number,
            },
            Expr::Parts(owner) => {
                let owner = self.object(owner)?;
                let parts = owner.stored_parts().or_else(|| self.context.constituents(owner.identity()?))?;
                self.spend(parts.len())?;
                return Some(Value::List(owner.in_own_frame(parts)));
            }
            Expr::Relatives(owner, relation) => {
                let particle = self.object(owner)?.identity()?;
                let relatives = self.context.relatives(particle, *relation)?;
                return self.spend(STEPS_TO_MAKE * relatives.len()).map(|()| Value::List(relatives));
            }
            Expr::With(parts) => {
                let object = self.object(&parts[0])?;
                return self.with(&object, &parts[1], Self::value);
            }
            Expr::Described { tagger, key, per_object, columns } => {
                // A surrogate stands for the detector, so it is told of the truth.
                let object = self.locals.last().filter(|_| *per_object).map(Object::original);
                self.locals.extend(object.clone());
                let values = self.columns(*tagger, columns);
                self.locals.truncate(self.locals.len() - object.iter().len());
                return self.context.describe(*tagger, *key, object.as_ref(), &values?).map(Value::Described);
            }
            Expr::Output(subject, output) => {
                let subject = self.value(subject)?.subject()?;
                self.context.output(subject, *output)?
            }
            Expr::Exceeds { object, output, threshold, inclusive } => {
                let subject = self.value(object)?.subject()?;
                return self.context.exceeds(subject, *output, *threshold, *inclusive).map(Value::Bool);
            }
            Expr::Network { tagger, output, columns } => {
                let values = self.columns(*tagger, columns)?;
                self.context.network(*tagger, *output, &values)?
            }
            Expr::Gaussian { source, per_object } => {
                self.context.gaussian(*source, self.locals.last().filter(|_| *per_object))?
            }
            Expr::Shaped { parts, range, per_object, is_fixed } => {
                let pull = self.number(&parts[1])?;
                self.cumulative(&parts[0], *range, *per_object, *is_fixed)?.quantile(pull)
            }
            Expr::Weight(weight) => self.number(weight)?,
            Expr::Arithmetic(operator, parts) => match self.value(&parts[0])? {
                Value::Number(a) => operator.apply(a, self.number(&parts[1])?),
                vector => {
                    let (a, b) = (vector.vector()?, self.vector(&parts[1])?);
                    return Some(Value::Vector(if *operator == Arithmetic::Add { a + b } else { a - b }));
                }
            },
            Expr::Operation(operation, arguments) => return self.operation(operation, arguments),
            Expr::If(parts) => {
                let branch = if self.truth(&parts[0])? { 1 } else { 2 };
                return self.value(&parts[branch]);
            }
            Expr::Default(parts) => return self.value(&parts[0]).or_else(|| self.value(&parts[1])),
            Expr::Index(list, index) => {
                let list = self.list(list)?;
                return list.get(from_start(*index, list.len())?).cloned().map(Value::Object);
            }
            Expr::Slice(list, start, end) => {
                let list = self.list(list)?;
                let [start, end] =
                    [*start, *end].map(|position| from_start(position, list.len()).unwrap_or(0));
                let slice: List = list.iter().take(end).skip(start).cloned().collect();
                self.spend(slice.len())?;
                return Some(Value::List(slice));
            }
            Expr::Fold(fold, parts) => {
                let list = self.list(&parts[0])?;
                if let (Fold::Count, Expr::Bool(true)) = (fold, &parts[1]) {
                    return Some(Value::Number(list.len() as f64));
                }
                self.spend(list.len())?;
                return self.fold(*fold, &list, &parts[1]);
            }
            Expr::Overlap(parts) => return self.remove_overlap(parts),
        };
        self.defined(number)
    }

    fn cumulative(
        &mut self,
        density: &Expr,
        range: [f64; 2],
        per_object: bool,
        is_fixed: bool,
    ) -> Option<Rc<Cumulative>> {
        let object = self.locals.last().filter(|_| per_object).cloned();
        if is_fixed && let Some(Some(known)) = self.context.cumulative(density, object.as_ref()) {
            return Some(known.clone());
        }
        let (outer, points) = (self.argument, Cumulative::points(range));
        self.spend(points.len())?;
        let at = |x| {
            self.argument = x;
            self.number(density)
        };
        let densities: Option<Vec<f64>> = points.map(at).collect();
        self.argument = outer;
        let cumulative =
            Rc::new(Cumulative::new(range, &densities?).map_err(|error| self.context.fail(error)).ok()?);
        if is_fixed && let Some(kept) = self.context.cumulative(density, object.as_ref()) {
            *kept = Some(cumulative.clone());
        }
        Some(cumulative)
    }

    /// Drops each object for which the condition holds with some other. Within one list, only earlier survivors count.
    fn remove_overlap(&mut self, [list, near, condition]: &[Expr; 3]) -> Option<Value> {
        let objects = self.list(list)?;
        // Most events have no leptons, and their vetoes are then settled without smearing any jet.
        if objects.is_empty() {
            return Some(Value::List(objects));
        }
        let others = if list == near { None } else { Some(self.list(near)?) };
        let (mut survivors, mut is_affordable) = (Vec::new(), true);
        let kept = filtered(&objects, |object| {
            let rivals = others.as_deref().unwrap_or(&survivors);
            is_affordable = is_affordable && self.spend(rivals.len()).is_some();
            self.locals.push(object.clone());
            let overlaps = is_affordable
                && rivals.iter().any(|other| self.with(other, condition, Self::truth) == Some(true));
            survivors.extend(self.locals.pop().filter(|_| others.is_none() && !overlaps));
            !overlaps
        });
        is_affordable.then_some(Value::List(kept))
    }

    /// `decisive` as soon as one item gives it. Otherwise its opposite, or missing if an item was.
    ///
    /// The answer then rests on that item alone. If it read a jet out of a surrogate's domain, the search goes on
    /// for one that did not, so that the items' order does not change what counts as out of domain.
    pub(super) fn settle<T>(
        &mut self,
        decisive: bool,
        mut items: impl ExactSizeIterator<Item = T>,
        truth: impl Fn(&mut Self, T) -> Option<bool>,
    ) -> Option<bool> {
        let first_read = self.context.reads();
        let mut answer = Some(!decisive);
        while let Some(item) = items.next() {
            let item_read = self.context.reads();
            let found = truth(self, item);
            if found == Some(decisive) {
                if items.len() == 0 || !self.context.has_left_domain_since(item_read) {
                    self.context.forget(first_read..item_read);
                    return found;
                }
                answer = found;
            } else if found.is_none() && answer != Some(decisive) {
                answer = None;
            }
        }
        answer
    }

    #[inline(always)]
    pub(super) fn with<T>(
        &mut self,
        object: &Object,
        body: &Expr,
        evaluate: impl Fn(&mut Self, &Expr) -> T,
    ) -> T {
        self.locals.push(object.clone());
        let value = evaluate(self, body);
        self.locals.pop();
        value
    }
}
