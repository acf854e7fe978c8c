//! What has been compiled of a card so far, and how one more name or expression is added.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::bounds;
use super::entries::{self, Entry, NetworkOutput};
use crate::base::error::{Error, Place, Result, bail, error};
use crate::base::limits;
use crate::base::yaml::Text;
use crate::card::plan::{Definition, Output, Tagger};
use crate::card::types::Card;
use crate::expr::{self, Expr, Map, Scope, Type, Typed};
use crate::physics::jet_definition::JetDefinition;

pub(super) struct Compiler<'a> {
    pub card: &'a Card,
    /// Everything that has one value for an event.
    pub entries: IndexMap<Text, Entry<'a>>,
    pub maps: IndexMap<Text, Arc<Map>>,
    pub collections: Vec<(Text, JetDefinition)>,
    pub clustered: Vec<(Text, usize)>,
    pub definitions: Vec<Definition>,
    pub taggers: Vec<Tagger>,
    pub outputs: Vec<Output>,
    pub networks: IndexMap<String, NetworkOutput<'a>>,
    pub sources: IndexSet<Text>,
    /// What each name, each cut's text, and each attribute for a kind of object has been compiled to.
    pub named: HashMap<String, Typed>,
    pub unnamed: HashMap<String, Typed>,
    pub attributes: HashMap<(String, expr::ObjectKind), Typed>,
    /// The attributes being compiled, outermost first.
    pub open: Vec<String>,
    /// The entry that an expression needs and that is not compiled yet.
    pub wanted: Option<usize>,
    pub used_names: HashSet<String>,
    /// Those about the expression in hand, which have no place yet.
    pub checker_doubts: Vec<String>,
    pub doubts: IndexSet<String>,
}

impl Scope for Compiler<'_> {
    fn lookup(&mut self, name: &str) -> Result<Option<Typed>> {
        if let Some(typed) = self.named.get(name) {
            self.used_names.insert(name.to_owned());
            return Ok(Some(typed.clone()));
        }
        self.wanted = self.entries.get_index_of(name);
        if self.wanted.is_some() { Err(error!("`{name}` is not compiled yet")) } else { Ok(None) }
    }

    fn names(&self) -> Vec<String> {
        self.entries.keys().map(|name| name.value.clone()).filter(|name| expr::is_name(name)).collect()
    }

    fn attribute(&mut self, objects: expr::ObjectKind, name: &str) -> Result<Option<Typed>> {
        self.own_attribute(objects, name)
    }

    fn attribute_names(&self, objects: expr::ObjectKind) -> Vec<String> {
        let outputs = self.outputs_of(objects).map(|(_, output)| output.name.clone());
        let networks =
            self.networks.iter().filter(|(_, own)| own.is_for(objects)).map(|(name, _)| name.clone());
        entries::attribute_names(self.card)
            .map(|name| name.value.clone())
            .chain(outputs)
            .chain(networks)
            .collect()
    }

    fn map(&self, name: &str) -> Option<(Text, Arc<Map>)> {
        self.maps.get_key_value(name).map(|(name, map)| (name.clone(), map.clone()))
    }

    fn map_names(&self) -> Vec<String> {
        self.maps.keys().map(|name| name.value.clone()).collect()
    }

    fn is_parameter(&self, name: &str) -> Option<bool> {
        match self.entries.get(name)? {
            Entry::Objects(..) | Entry::Overlap(..) => None,
            entry => Some(matches!(entry, Entry::Parameter(_))),
        }
    }

    fn doubt(&mut self, doubt: String) {
        self.checker_doubts.push(doubt);
    }
}

impl<'a> Compiler<'a> {
    pub fn new(card: &'a Card) -> Result<Self> {
        let map = |(name, map): (&Text, &Map)| {
            map.check().map_err(|error| error.during(format!("the map `{name}`")).at(&name.place))?;
            Ok((name.clone(), Arc::new(map.clone())))
        };
        let (collections, clustered, definitions, taggers, outputs, networks, sources) = Default::default();
        let (named, unnamed, attributes, open, wanted) = Default::default();
        let (entries, maps) = (entries::of(card)?, card.maps.iter().map(map).collect::<Result<_>>()?);
        Ok(Self {
            card,
            entries,
            maps,
            collections,
            clustered,
            definitions,
            taggers,
            outputs,
            networks,
            sources,
            named,
            unnamed,
            attributes,
            open,
            wanted,
            used_names: HashSet::new(),
            checker_doubts: Vec::new(),
            doubts: IndexSet::new(),
        })
    }

    /// Compiles an entry after whatever it needs. An explicit stack keeps long chains off the call stack.
    pub fn define(&mut self, entry: usize) -> Result<()> {
        let mut stack = vec![entry];
        while let Some((name, entry)) = stack.last().and_then(|&entry| self.entries.get_index(entry)) {
            let (name, entry) = (name.clone(), entry.clone());
            let compiled =
                if self.named.contains_key(name.as_str()) { Ok(()) } else { self.entry(&name, entry) };
            match (compiled, self.wanted.take()) {
                (Err(_), Some(wanted)) if stack.contains(&wanted) => {
                    let cycle = stack.iter().skip_while(|entry| **entry != wanted).chain([&wanted]);
                    let cycle: Vec<&str> =
                        cycle.filter_map(|&entry| Some(self.entries.get_index(entry)?.0.as_str())).collect();
                    bail!(at name.place, "`{}` is defined through itself: {}", cycle[0], cycle.join(" → "); "break the cycle");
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

    pub fn entry(&mut self, name: &Text, entry: Entry<'a>) -> Result<()> {
        let typed = match entry {
            Entry::Objects(key, objects) => self.objects(key, objects)?,
            Entry::Overlap(step, lists) => self.overlap(step, &lists)?,
            Entry::Variable(text) => self.expression(text, None)?,
            Entry::Parameter(text) => match self.expression(text, None)? {
                constant @ Typed { expr: Expr::Number(_) | Expr::Bool(_), .. } => constant,
                _ => {
                    bail!(at text.place, "the parameter `{name}` is `{text}`, which is no constant"; "give a number, true or false")
                }
            },
            Entry::Efficiency => self.efficiency(name, None)?,
            Entry::Smearing => self.smearing(name, None)?,
            Entry::Period => self.period(name)?,
            Entry::Network => self.network(name, None)?,
        };
        let typed = self.store(typed, name)?;
        self.named.insert(name.value.clone(), typed);
        Ok(())
    }

    /// With `objects`, it is evaluated for one of them.
    pub fn expression(&mut self, text: &Text, objects: Option<expr::ObjectKind>) -> Result<Typed> {
        let loops = Vec::from_iter(objects.map(|kind| (None, kind)));
        self.expression_within(text, &loops)
    }

    pub fn expression_within(
        &mut self,
        text: &Text,
        loops: &[(Option<&str>, expr::ObjectKind)],
    ) -> Result<Typed> {
        // An attribute is compiled in the middle of the expression that uses it.
        let outer_doubts = std::mem::take(&mut self.checker_doubts);
        let typed = expr::compile_within(text, loops, self).map_err(|error| error.at(&text.place));
        if let Ok(typed) = &typed {
            self.note_doubts(text, &typed.expr);
        }
        self.checker_doubts = outer_doubts;
        typed
    }

    /// A cut or binned value. Selections that inherit it share its definition, and so its value.
    pub fn step(&mut self, text: &Text, wanted: Type) -> Result<Expr> {
        if !self.unnamed.contains_key(text.as_str()) {
            let typed = self.expression(text, None)?;
            let typed = self.store(typed, text)?;
            self.unnamed.insert(text.value.clone(), typed);
        }
        match (&self.unnamed[text.as_str()], wanted) {
            (Typed { expr, kind: Type::Bool | Type::Weight }, Type::Bool)
            | (Typed { expr, kind: Type::Number(_) }, Type::Number(_)) => Ok(expr.clone()),
            (found, _) => {
                bail!(at text.place, "type error: `{text}` is {}, where {wanted} is needed", found.kind;
                "a cut compares, as in `count(jets) >= 2`, and `of` gives a number, as in `jets[0].pt`")
            }
        }
    }

    /// Adds a definition and gives a reference to it. Constants and bare outputs stay visible, so that
    /// a comparison of the two is still known as a threshold. `written` is its name, or else its text.
    pub fn store(&mut self, typed: Typed, written: &Text) -> Result<Typed> {
        let Typed { expr, kind } = typed;
        match expr {
            Expr::Number(_) | Expr::Bool(_) => return Ok(Typed { expr, kind }),
            Expr::Output(object, output) => {
                let jets =
                    self.outputs[output].collection.map_or(expr::ObjectKind::ANY, expr::ObjectKind::of);
                let object = self.store(Typed::new(*object, Type::Object(jets)), written)?;
                return Ok(Typed::new(Expr::Output(Box::new(object.expr), output), kind));
            }
            _ => {}
        }
        let (depth, random) = (self.depth(&expr), self.is_random(&expr));
        if depth > limits::EXPRESSION_DEPTH {
            return Err(too_deep(&written.place));
        }
        let reads_as_veto = match expr {
            Expr::Definition(index) => self.definitions[index].reads_as_veto,
            _ => bounds::reads_as_veto(&expr),
        };
        self.definitions.push(Definition { expr, written: written.clone(), random, reads_as_veto, depth });
        Ok(Typed::new(Expr::Definition(self.definitions.len() - 1), kind))
    }

    pub fn is_random(&self, expr: &Expr) -> bool {
        let mut random = false;
        expr.visit(&mut |part| match part {
            Expr::Output(..)
            | Expr::Exceeds { .. }
            | Expr::Network { .. }
            | Expr::Accepts { .. }
            | Expr::Gaussian { .. } => random = true,
            Expr::Definition(index) => random |= self.definitions[*index].random,
            _ => {}
        });
        random
    }

    pub fn depth(&self, expr: &Expr) -> usize {
        match expr {
            Expr::Definition(index) => 1 + self.definitions[*index].depth,
            _ => 1 + expr.parts().iter().map(|part| self.depth(part)).max().unwrap_or(0),
        }
    }

    /// A number without a unit, or a condition.
    pub fn expect(typed: Typed, wanted: Type, text: &Text) -> Result<Expr> {
        if typed.kind != wanted && (typed.kind, wanted) != (Type::Number(None), Type::Number(Some(0))) {
            bail!(at text.place, "type error: `{text}` is {}, where {wanted} is needed", typed.kind;
                "see docs/cards.md for what this key takes");
        }
        Ok(typed.expr)
    }

    pub fn pure_number(&mut self, text: &Text, objects: Option<expr::ObjectKind>) -> Result<Expr> {
        Self::expect(self.expression(text, objects)?, Type::Number(Some(0)), text)
    }
}

fn too_deep(place: &Place) -> Error {
    error!("with the variables that it uses, this is nested deeper than the limit of {}",
        limits::EXPRESSION_DEPTH;
        "simplify it")
    .at(place)
}
