//! Compiles a card to a [`Plan`]. Definitions may come in any order.

use std::collections::HashMap;
use std::sync::Arc;

use super::layout::{Kind, Layout};
use super::plan::{Definition, Output, Plan, Steps, Tagger};
use super::types::{Card, Objects, Surrogate};
use crate::base::error::{Error, Place, Result, bail, error};
use crate::base::folder::Found;
use crate::base::limits;
use crate::base::yaml::Text;
use crate::expr::{self, Expr, Fold, Scope, Type, Typed};
use crate::physics::jet::{Attribute, JetDefinition};
use crate::surrogate::bundle::Bundle;

struct Compiler<'a> {
    card: &'a Card,
    collections: Vec<(Text, JetDefinition)>,
    definitions: Vec<Definition>,
    taggers: Vec<Tagger>,
    outputs: Vec<Output>,
    /// What each name, and each cut's text, has been compiled to.
    named: HashMap<String, Typed>,
    unnamed: HashMap<String, Typed>,
    /// A name that an expression needs and that is not compiled yet.
    wanted: Option<&'a Text>,
}

impl Plan {
    pub fn compile(card: Card) -> Result<Self> {
        let layout = Layout::of(&card)?;
        let (collections, definitions, taggers, outputs, named, unnamed) = Default::default();
        let mut compiler = Compiler {
            card: &card,
            collections,
            definitions,
            taggers,
            outputs,
            named,
            unnamed,
            wanted: None,
        };
        for name in card.objects.keys().chain(card.variables.keys()) {
            if !expr::is_name(name) {
                bail!(at name.place, "expressions cannot refer to `{name}`";
                    "use letters, digits and `_`, and no keyword");
            }
        }
        if let Some(name) = card.variables.keys().find(|name| card.objects.contains_key(*name)) {
            bail!(at name.place, "`{name}` is both a variable and a list of objects";
                "give one of the two another name");
        }
        for (name, surrogate) in &card.surrogates {
            compiler.attach(name, surrogate)?;
        }
        for name in card.objects.keys().chain(card.variables.keys()) {
            compiler.define(name)?;
        }
        let steps = layout.selections.iter().map(|selection| {
            let cuts = selection
                .cuts
                .iter()
                .map(|(_, text)| compiler.step(text, Type::Bool))
                .collect::<Result<_>>()?;
            Ok(Steps {
                cuts,
                binned: selection.of.as_ref().map(|of| compiler.step(of, Type::Number(None))).transpose()?,
            })
        });
        let steps = steps.collect::<Result<_>>()?;
        let regions =
            |group: &Vec<&Text>| group.iter().map(|name| layout.position(Kind::Region, name)).collect();
        let exclusive = card.likelihood.exclusive_sets().iter().map(regions).collect::<Result<_>>()?;
        let objects = card.objects.keys().filter_map(|name| match compiler.named[name.as_str()].expr {
            Expr::Definition(index) => Some(index),
            _ => None,
        });
        let objects = objects.collect();
        let Compiler { collections, definitions, taggers, outputs, .. } = compiler;
        Ok(Self { card, layout, collections, definitions, objects, taggers, outputs, steps, exclusive })
    }
}

impl Scope for Compiler<'_> {
    fn lookup(&mut self, name: &str) -> Result<Option<Typed>> {
        if let Some(typed) = self.named.get(name) {
            return Ok(Some(typed.clone()));
        }
        let in_objects = self.card.objects.get_key_value(name).map(|(key, _)| key);
        self.wanted = in_objects.or(self.card.variables.get_key_value(name).map(|(key, _)| key));
        if self.wanted.is_some() { Err(error!("`{name}` is not compiled yet")) } else { Ok(None) }
    }

    fn names(&self) -> Vec<String> {
        self.card.objects.keys().chain(self.card.variables.keys()).map(|name| name.value.clone()).collect()
    }

    fn outputs(&self, collection: usize) -> Vec<(&str, usize)> {
        let numbered = self.outputs.iter().zip(0..).filter(|(output, _)| output.collection == collection);
        numbered.map(|(output, number)| (output.name.as_str(), number)).collect()
    }
}

impl<'a> Compiler<'a> {
    /// Compiles `name` after whatever it needs. An explicit stack keeps long chains off the call stack.
    fn define(&mut self, name: &'a Text) -> Result<()> {
        let mut stack = vec![name];
        while let Some(&name) = stack.last() {
            let compiled = match (self.named.contains_key(name.as_str()), self.card.objects.get(name)) {
                (true, _) => Ok(()),
                (_, Some(objects)) => self.objects(name, objects),
                (_, None) => self.variable(name),
            };
            match (compiled, self.wanted.take()) {
                (Err(_), Some(wanted)) if stack.contains(&wanted) => {
                    let cycle: Vec<&str> = stack
                        .iter()
                        .skip_while(|name| **name != wanted)
                        .chain([&wanted])
                        .map(|name| name.as_str())
                        .collect();
                    bail!(at name.place, "`{wanted}` is defined through itself: {}", cycle.join(" → ");
                        "break the cycle");
                }
                (Err(_), Some(_)) if stack.len() > limits::EXPRESSION_DEPTH => {
                    return Err(too_deep(&name.place));
                }
                (Err(_), Some(wanted)) => stack.push(wanted),
                (Err(error), None) => return Err(error),
                (Ok(()), _) => stack.truncate(stack.len() - 1),
            }
        }
        Ok(())
    }

    fn expression(&mut self, text: &Text) -> Result<Typed> {
        expr::compile(text, self).map_err(|error| error.at(&text.place))
    }

    fn variable(&mut self, name: &Text) -> Result<()> {
        let text = &self.card.variables[name];
        let typed = self.expression(text)?;
        let typed = self.store(typed, &text.place)?;
        self.named.insert(name.value.clone(), typed);
        Ok(())
    }

    fn clustering(&mut self, name: &Text, definition: JetDefinition) -> usize {
        self.collections.iter().position(|(_, known)| *known == definition).unwrap_or_else(|| {
            self.collections.push((name.clone(), definition));
            self.collections.len() - 1
        })
    }

    fn objects(&mut self, name: &Text, objects: &Objects) -> Result<()> {
        let (mut list, collection) = match (&objects.cluster, &objects.from) {
            (Some(definition), None) => {
                definition.check().map_err(|error| error.at(&definition.place))?;
                let collection = self.clustering(name, definition.value);
                (Expr::Collection(collection), collection)
            }
            (None, Some(from)) => match self.expression(from)? {
                Typed { expr, kind: Type::List(collection) } => (expr, collection),
                other => {
                    bail!(at from.place, "type error: `{from}` is {}", other.kind;
                        "`from` takes a list of objects")
                }
            },
            _ => {
                bail!(at name.place, "`{name}` needs either `cluster` or `from`";
                    "give exactly one of the two")
            }
        };
        if let Some(text) = &objects.condition {
            let condition =
                expr::compile_for_each(text, collection, self).map_err(|error| error.at(&text.place))?;
            list = Expr::Fold(Fold::Filter, Box::new([list, condition]));
        }
        let typed = self.store(Typed::new(list, Type::List(collection)), &name.place)?;
        self.named.insert(name.value.clone(), typed);
        Ok(())
    }

    /// A cut or binned value. Selections that inherit it share its definition, and so its value.
    fn step(&mut self, text: &Text, wanted: Type) -> Result<Expr> {
        if !self.unnamed.contains_key(text.as_str()) {
            let typed = self.expression(text)?;
            let typed = self.store(typed, &text.place)?;
            self.unnamed.insert(text.value.clone(), typed);
        }
        match (&self.unnamed[text.as_str()], wanted) {
            (Typed { expr, kind: Type::Bool }, Type::Bool)
            | (Typed { expr, kind: Type::Number(_) }, Type::Number(_)) => Ok(expr.clone()),
            (found, _) => {
                bail!(at text.place, "type error: `{text}` is {}, where {wanted} is needed", found.kind;
                "a cut compares, as in `count(jets) >= 2`, and `of` gives a number, as in `jets[0].pt`")
            }
        }
    }

    /// Adds a definition and gives a reference to it. Constants and bare outputs stay visible, so that
    /// a comparison of the two is still known as a threshold.
    fn store(&mut self, typed: Typed, place: &Place) -> Result<Typed> {
        let Typed { expr, kind } = typed;
        match expr {
            Expr::Number(_) => return Ok(Typed { expr, kind }),
            Expr::Output(object, output) => {
                let object =
                    self.store(Typed::new(*object, Type::Object(self.outputs[output].collection)), place)?;
                return Ok(Typed::new(Expr::Output(Box::new(object.expr), output), kind));
            }
            _ => {}
        }
        let (depth, mut random) = (self.depth(&expr), false);
        if depth > limits::EXPRESSION_DEPTH {
            return Err(too_deep(place));
        }
        expr.visit(&mut |part| match part {
            Expr::Output(..) | Expr::Exceeds { .. } => random = true,
            Expr::Definition(index) => random |= self.definitions[*index].random,
            _ => {}
        });
        self.definitions.push(Definition { expr, random, depth });
        Ok(Typed::new(Expr::Definition(self.definitions.len() - 1), kind))
    }

    fn depth(&self, expr: &Expr) -> usize {
        match expr {
            Expr::Definition(index) => 1 + self.definitions[*index].depth,
            _ => 1 + expr.parts().iter().map(|part| self.depth(part)).max().unwrap_or(0),
        }
    }

    /// The clustering behind a list, found without compiling its `where`, which may use the outputs.
    fn root(&mut self, start: &'a Text) -> Result<usize> {
        let (card, mut name) = (self.card, start.as_str());
        for _ in 0..limits::EXPRESSION_DEPTH {
            let Some((key, objects)) = card.objects.get_key_value(name) else {
                return Err(Error::unknown("list of objects", name, card.objects.keys()).at(&start.place));
            };
            let mut words =
                objects.from.iter().flat_map(|from| from.split(|c: char| !c.is_alphanumeric() && c != '_'));
            match (&objects.cluster, words.find(|word| card.objects.contains_key(*word))) {
                (Some(definition), _) => return Ok(self.clustering(key, definition.value)),
                (None, Some(parent)) => name = parent,
                (None, None) => break,
            }
        }
        bail!(at start.place, "`{start}` does not lead back to clustered jets";
            "name the list that has `cluster`")
    }

    fn attach(&mut self, name: &Text, surrogate: &'a Surrogate) -> Result<()> {
        let place = &surrogate.bundle.place;
        let bundle =
            Bundle::find(&surrogate.bundle, &Found::folder_of(place)).map_err(|error| error.at(place))?;
        let manifest = &bundle.manifest;
        if let Some(version) = surrogate.version.as_ref().filter(|version| version.value != manifest.version)
        {
            bail!(at version.place, "the card pins version {version} of {}, and {} was found",
                manifest.name, manifest.version;
                "get that version, or update the pin and check the card again");
        }
        let fits = |pin: &Text| pin.len() >= 8 && bundle.digest.starts_with(&pin.to_lowercase());
        if let Some(pin) = surrogate.digest.as_ref().filter(|pin| !fits(pin)) {
            bail!(at pin.place, "the card pins the digest {pin}, and that of {} is {}",
                manifest.name, bundle.digest;
                "get the pinned bundle, or pin eight or more characters of this one's and check the card again");
        }
        let collection = self.root(&surrogate.objects)?;
        let (list, definition) = &self.collections[collection];
        if *definition != *manifest.jets {
            bail!(at surrogate.objects.place, "{} was trained for the jet definition {}, and `{list}` ({}) has {definition}",
                manifest.name, manifest.jets.value, list.place;
                "cluster the jets as the bundle says, or use a bundle made for these jets");
        }
        let attributes = bundle.inputs.columns.iter().map(|column| {
            let unknown = || Error::unknown("jet attribute", column, Attribute::ALL.map(|(_, name)| name));
            Attribute::named(column)
                .ok_or_else(|| unknown().during(format!("an input of {}", manifest.name)).at(place))
        });
        let attributes = attributes.collect::<Result<_>>()?;
        let known = self.taggers.iter().position(|tagger| tagger.bundle.digest == bundle.digest);
        for (index, output) in manifest.outputs.iter().enumerate() {
            let full = format!("{}{}", surrogate.prefix, output.name);
            let taken = Attribute::named(&full).is_some()
                || self.outputs(collection).iter().any(|(other, _)| *other == full);
            if taken || !expr::is_name(&full) {
                bail!(at name.place, "the jets cannot be given the attribute `{full}`, or have it already";
                    "give this surrogate a `prefix`, such as `reco_`");
            }
            self.outputs.push(Output {
                name: full,
                collection,
                tagger: known.unwrap_or(self.taggers.len()),
                index,
            });
        }
        if known.is_none() {
            self.taggers.push(Tagger { bundle: Arc::new(bundle), attributes });
        }
        Ok(())
    }
}

fn too_deep(place: &Place) -> Error {
    error!("with the variables that it uses, this is nested deeper than the limit of {}",
        limits::EXPRESSION_DEPTH;
        "simplify it")
    .at(place)
}
