//! What a name or an attribute means where it stands.

use super::check::{Checker, Type, Typed, mismatch};
use super::object::ObjectKind;
use super::syntax::Node;
use super::tree::Expr;
use super::units::LENGTH;
use crate::base::error::{Error, Result, bail};
use crate::base::limits;
use crate::physics::attribute::Attribute;
use crate::physics::family::Relation;

const PARTS: &str = "parts";

fn built_in(owner: &Typed, attribute: Attribute) -> Option<Typed> {
    let is_known =
        if let Type::Object(kind) = owner.kind { kind.has(attribute) } else { attribute.is_kinematic() };
    let dimension = if attribute.is_length() { LENGTH } else { attribute.is_energy().into() };
    let kind = if attribute.is_condition() { Type::Bool } else { Type::Number(Some(dimension)) };
    is_known.then(|| Typed::new(Expr::Attribute(Box::new(owner.expr.clone()), attribute), kind))
}

impl Checker<'_> {
    /// The object of the innermost loop that has this name, or no name.
    fn local(&self, name: Option<&str>) -> Option<Typed> {
        let mut loops = self.loops.iter().rev().enumerate();
        let (depth, (_, kind)) = loops.find(|(_, (own, _))| own.as_deref() == name)?;
        Some(Typed::new(Expr::Local(depth), Type::Object(*kind)))
    }

    fn attribute_names(&self, owner: &Typed) -> Vec<String> {
        let built_in = Attribute::all()
            .filter(|&attribute| built_in(owner, attribute).is_some())
            .map(|own| own.name().to_owned());
        match owner.kind {
            Type::Object(kind) => {
                let relations =
                    Relation::ALL.iter().filter(|_| kind.has(Attribute::Id)).map(|(_, name)| *name);
                built_in
                    .chain(relations.chain([PARTS]).map(str::to_owned))
                    .chain(self.scope.attribute_names(kind))
                    .collect()
            }
            _ => built_in.collect(),
        }
    }

    /// A standard attribute, or one that the card or a surrogate gives. These hide the card's variables.
    fn leading_attribute(&mut self, owner: &Typed, name: &str) -> Result<Option<Typed>> {
        if let Some(typed) =
            Attribute::named(name).filter(|own| own.is_standard()).and_then(|own| built_in(owner, own))
        {
            return Ok(Some(typed));
        }
        let Type::Object(kind) = owner.kind else { return Ok(None) };
        let Some(Typed { expr, kind }) = self.scope.attribute(kind, name)? else { return Ok(None) };
        // Attributes are written out where they are used, so a chain of them could double at every link.
        expr.visit(&mut |_| self.size += 1);
        if self.size > limits::EXPRESSION_BYTES {
            bail!("with its attributes written out, the expression is too large"; "use fewer of them in it");
        }
        let owner = owner.expr.clone();
        let expr = match expr {
            // An output stays bare, so that a comparison with a constant is still known as a threshold.
            Expr::Output(object, output) if *object == Expr::Local(0) => {
                Expr::Output(Box::new(owner), output)
            }
            Expr::Output(described, output) if matches!(*described, Expr::Described { .. }) => {
                Expr::Output(Box::new(Expr::With(Box::new([owner, *described]))), output)
            }
            body => Expr::With(Box::new([owner, body])),
        };
        Ok(Some(Typed { expr, kind }))
    }

    fn trailing_attribute(owner: &Typed, name: &str) -> Option<Typed> {
        match owner.kind {
            Type::Object(kind) if name == PARTS => {
                Some(Typed::new(Expr::Parts(Box::new(owner.expr.clone())), Type::List(kind.parts())))
            }
            Type::Object(kind)
                if let Some(relation) = Relation::named(name).filter(|_| kind.has(Attribute::Id)) =>
            {
                let relatives = Expr::Relatives(Box::new(owner.expr.clone()), relation);
                Some(match relation {
                    Relation::Mother => Typed::new(Expr::Index(Box::new(relatives), 0), Type::Object(kind)),
                    _ => Typed::new(relatives, Type::List(kind)),
                })
            }
            _ => built_in(owner, Attribute::named(name)?),
        }
    }

    fn lacks(owner: Type, name: &str) -> Option<Error> {
        let attribute = Attribute::named(name).or(Relation::named(name).map(|_| Attribute::Id))?;
        let is_group = matches!(owner, Type::Object(ObjectKind { depth: 1.., .. }));
        let remedy = match attribute.is_of_jets() {
            _ if is_group => {
                "a pair or reclustered jet has only kinematic attributes; its `parts` have the others"
            }
            true => "only jets clustered from particles have it",
            false => "only single particles have it",
        };
        matches!(owner, Type::Object(_))
            .then(|| Error::new(format!("unknown attribute `{name}` for these objects")).help(remedy))
    }

    pub(super) fn attribute(&mut self, node: &Node, owner: Typed, name: &str) -> Result<Typed> {
        if !matches!(owner.kind, Type::Object(_) | Type::Vector) {
            return Err(mismatch(node, owner.kind, &format!("an object with `{name}`")));
        }
        let found = self.leading_attribute(&owner, name)?.or_else(|| Self::trailing_attribute(&owner, name));
        found.ok_or_else(|| {
            Self::lacks(owner.kind, name)
                .unwrap_or_else(|| Error::unknown("attribute", name, self.attribute_names(&owner)))
        })
    }

    /// Warns where a bare name is both the card's and the current object's, and the less likely one wins.
    fn doubt_hiding(&mut self, current: &Typed, name: &str) {
        let (Some(is_parameter), Some(attribute)) = (self.scope.is_parameter(name), Attribute::named(name))
        else {
            return;
        };
        if built_in(current, attribute).is_none() {
            return;
        }
        if !attribute.is_standard() {
            self.scope.doubt(format!(
                "`{name}` means the card's own `{name}` here, and not the object's; write `it.{name}` for that, or rename the card's"
            ));
        } else if is_parameter {
            self.scope.doubt(format!(
                "`{name}` means the object's attribute here, and not the parameter; rename the parameter"
            ));
        }
    }

    pub(super) fn name(&mut self, name: &str) -> Result<Typed> {
        if self.is_density && name == "x" && self.local(Some(name)).is_none() {
            return Ok(Typed::new(Expr::Argument, Type::Number(None)));
        }
        let current = self.local(None);
        if let (Some(current), None) = (&current, self.local(Some(name))) {
            self.doubt_hiding(current, name);
        }
        let local = match (name, self.local(Some(name)), &current) {
            ("true" | "false", ..) => Some(Typed::new(Expr::Bool(name == "true"), Type::Bool)),
            ("it", ..) => current.clone(),
            (_, None, Some(current)) => self.leading_attribute(current, name)?,
            (_, named, _) => named,
        };
        let found = local.map_or_else(|| self.scope.lookup(name), |typed| Ok(Some(typed)))?;
        if let Some(typed) = found.or_else(|| Self::trailing_attribute(current.as_ref()?, name)) {
            return Ok(typed);
        }
        if name == "pi" {
            return Ok(Typed::new(Expr::Number(std::f64::consts::PI), Type::Number(Some(0))));
        }
        let Some(current) = current else {
            if Attribute::named(name).is_some()
                || self.scope.attribute_names(ObjectKind::ANY).iter().any(|own| own == name)
            {
                bail!("unknown name `{name}`: it is an attribute, and there is no object here"; "name one, as in jets[0].{name}");
            }
            return Err(Error::unknown("name", name, self.scope.names()));
        };
        let known = self.scope.names().into_iter().chain(self.attribute_names(&current));
        Err(Self::lacks(current.kind, name).unwrap_or_else(|| Error::unknown("name", name, known)))
    }
}
