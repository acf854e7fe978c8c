//! Compiles the attributes, efficiencies and smearings that a card gives to objects, or to the event.

use super::compiler::Compiler;
use super::entries;
use super::surrogates::output_of;
use crate::base::error::{Error, Result, bail};
use crate::base::limits;
use crate::base::units::Number;
use crate::base::yaml::Text;
use crate::expr::{Arithmetic, Expr, ObjectKind, Scope, Type, Typed, compile_density};

impl Compiler<'_> {
    /// An attribute is compiled anew for each kind of object that it is asked of.
    pub(super) fn own_attribute(&mut self, objects: ObjectKind, name: &str) -> Result<Option<Typed>> {
        if let Some((position, output)) = self.outputs_of(objects).find(|(_, output)| output.name == name) {
            let described = &self.taggers[output.tagger].bundle.manifest.outputs[output.index];
            return Ok(Some(output_of(Expr::Local(0), position, described)));
        }
        let key = (name.to_owned(), objects);
        if let Some(typed) = self.attributes.get(&key) {
            return Ok(Some(typed.clone()));
        }
        let card = self.card;
        let written = entries::attribute_names(card).find(|own| own.value == name).cloned();
        let network = self.networks.get(name).filter(|own| own.is_for(objects)).map(|own| own.name.clone());
        let Some(name) = written.or(network) else { return Ok(None) };
        if self.open.contains(&name) || self.open.len() == limits::NESTED_ATTRIBUTES {
            bail!(at name.place, "`{name}` is defined through itself, or through more than {} attributes: {} → {name}",
                limits::NESTED_ATTRIBUTES, self.open.join(" → ");
                "break the chain");
        }
        self.open.push(name.value.clone());
        let typed = match card.attributes.get(&name) {
            Some(text) => self.expression(text, Some(objects)),
            None if card.efficiencies.contains_key(&name) => self.efficiency(&name, Some(objects)),
            None if card.smearings.contains_key(&name) => self.smearing(&name, Some(objects)),
            None => self.network(&name, Some(objects)),
        };
        self.open.pop();
        Ok(Some(self.attributes.entry(key).or_insert(typed?).clone()))
    }

    pub(super) fn check_unused_attributes(&mut self) -> Result<()> {
        for name in self.attribute_names(ObjectKind::ANY) {
            if !self.attributes.keys().any(|(used, _)| *used == name) {
                self.own_attribute(ObjectKind::ANY, &name)?;
            }
        }
        Ok(())
    }

    pub(super) fn efficiency(&mut self, name: &Text, objects: Option<ObjectKind>) -> Result<Typed> {
        let all = &self.card.efficiencies;
        let own = all[name].in_full();
        let source = own.shares.as_ref().unwrap_or(name);
        let Some(shared) = all.get(source).map(|written| written.in_full()) else {
            return Err(Error::unknown("efficiency", source, all.keys()).at(&source.place));
        };
        if own.shares.is_some() && (shared.shares.is_some() || shared.per != own.per) {
            bail!(at source.place, "`{name}` cannot share the random number of `{source}`";
                "name an efficiency that has one of its own, with the same `per`");
        }
        let key = all.get_key_value(source).map_or(source, |(key, _)| key).clone();
        let (source, efficiency) =
            (self.sources.insert_full(key).0, Box::new(self.pure_number(&own.value, objects)?));
        if let Expr::Number(value) = *efficiency
            && !(0.0..=1.0).contains(&value)
        {
            bail!(at own.value.place, "the efficiency `{name}` is {value}"; "give a probability from 0 to 1");
        }
        Ok(Typed::new(Expr::Accepts { source, per_object: objects.is_some(), efficiency }, Type::Bool))
    }

    /// One random number picks a period, each with its share of the luminosity.
    pub(super) fn period(&mut self, name: &Text) -> Result<Typed> {
        let (periods, source) = (&self.card.periods, self.sources.insert_full(name.clone()).0);
        let total: f64 = periods.values().map(|luminosity| luminosity.0).sum();
        let (mut so_far, mut period) = (total, None);
        for (label, luminosity) in periods.iter().rev() {
            let Some(number) = label.parse().ok().filter(|number: &f64| number.is_finite()) else {
                bail!(at label.place, "the period `{label}` is no number"; "name each by its year, or count them")
            };
            let efficiency = Box::new(Expr::Number(so_far / total));
            let is_up_to_it = Expr::Accepts { source, per_object: false, efficiency };
            period = Some(match period {
                Some(later) => Expr::If(Box::new([is_up_to_it, Expr::Number(number), later])),
                None => Expr::Number(number),
            });
            so_far -= luminosity.0;
        }
        Ok(Typed::new(period.unwrap_or(Expr::Number(0.0)), Type::Number(Some(0))))
    }

    pub(super) fn smearing(&mut self, name: &Text, objects: Option<ObjectKind>) -> Result<Typed> {
        let own = &self.card.smearings[name];
        if own.density.is_none() && (own.mean.is_none() || own.width.is_none()) {
            let key = if own.mean.is_none() { "mean" } else { "width" };
            bail!(at name.place, "the key `{key}` is missing"; "give `{name}` a `mean` and a `width`, or a `density`");
        }
        let mut given = |text: &Option<Text>, otherwise| match text {
            Some(text) => self.expression(text, objects),
            None => Ok(Typed::new(Expr::Number(otherwise), Type::Number(None))),
        };
        let (mean, width) = (given(&own.mean, 0.0)?, given(&own.width, 1.0)?);
        let kind = match (mean.kind, width.kind) {
            (Type::Number(a), Type::Number(b)) if a.zip(b).is_none_or(|(a, b)| a == b) => {
                Type::Number(a.or(b))
            }
            (a, b) => {
                bail!(at name.place, "type error: the mean of `{name}` is {a}, and its width {b}"; "give two numbers of one unit")
            }
        };
        let normal = Expr::Gaussian {
            source: self.sources.insert_full(name.clone()).0,
            per_object: objects.is_some(),
        };
        let drawn = match (&own.density, own.range) {
            (None, None) => normal,
            (Some(text), Some([Number(low), Number(high)])) if low < high && (high - low).is_finite() => {
                let density = compile_density(text, objects, self).map_err(|error| error.at(&text.place))?;
                let (is_fixed, per_object) = (!self.is_random(&density), objects.is_some());
                Expr::Shaped { parts: Box::new([density, normal]), range: [low, high], per_object, is_fixed }
            }
            _ => {
                bail!(at name.place, "`{name}` needs both a `density` and a finite `range`, or neither";
                    "write them as in {{density: exp(-x), range: [0, 10]}}")
            }
        };
        let noise = Expr::Arithmetic(Arithmetic::Multiply, Box::new([width.expr, drawn]));
        Ok(Typed::new(Expr::Arithmetic(Arithmetic::Add, Box::new([mean.expr, noise])), kind))
    }
}
