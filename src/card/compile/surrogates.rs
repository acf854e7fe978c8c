//! Gives the outputs of a card's bundles to jets, to any objects or to the event.

use std::sync::Arc;

use super::compiler::Compiler;
use super::entries::{self, Entry, NetworkOutput};
use crate::base::error::{Error, Result, bail};
use crate::base::yaml::{Located, Text};
use crate::base::{files, limits};
use crate::card::plan::{Output, Tagger};
use crate::card::types::Surrogate;
use crate::expr::{self, Expr, ObjectKind, Type, Typed};
use crate::physics::attribute::Attribute;
use crate::physics::particles::Species;
use crate::surrogate::bundle::object_lists::ListColumn;
use crate::surrogate::bundle::subjects::Subjects;
use crate::surrogate::bundle::{Bundle, variables};

/// A discrete output of 0 or 1 is a condition.
pub(super) fn output_of(subject: Expr, output: usize, described: &variables::Output) -> Typed {
    let object = Box::new(subject);
    if described.values == [0, 1] {
        return Typed::new(Expr::Exceeds { object, output, threshold: 0.5, inclusive: false }, Type::Bool);
    }
    Typed::new(Expr::Output(object, output), Type::Number(None))
}

/// From what the card writes, and not from the values, so that a systematic's variations keep their random numbers.
fn key_of(surrogate: &Surrogate) -> u64 {
    let written = surrogate.inputs.iter().map(|(name, text)| format!("{name}: {text}"));
    let digests = written.map(|line| u64::from_str_radix(&files::sha256(line.as_bytes())[..16], 16));
    digests.flatten().fold(0, u64::wrapping_add)
}

fn is_made_of(subjects: Subjects, species: Species) -> bool {
    match subjects {
        Subjects::Electrons => species == Species::Electrons,
        Subjects::Muons => species == Species::Muons,
        Subjects::Leptons => matches!(species, Species::Electrons | Species::Muons),
        Subjects::Photons => species == Species::Photons,
        Subjects::Taus => species == Species::Taus,
        Subjects::Vertices | Subjects::Objects | Subjects::Events => true,
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn outputs_of(&self, objects: ObjectKind) -> impl Iterator<Item = (usize, &Output)> {
        self.outputs.iter().enumerate().filter(move |(_, own)| {
            own.collection.is_some() && (objects == ObjectKind::ANY || objects.collection() == own.collection)
        })
    }

    /// The clustering behind a list, found without compiling its `where`, which may use the outputs.
    fn root(&mut self, start: &'a Text) -> Result<usize> {
        let (card, mut name) = (self.card, start.as_str());
        for _ in 0..limits::EXPRESSION_DEPTH {
            let Some((key, objects)) = card.objects.get_key_value(name) else { break };
            let mut words =
                objects.from.iter().flat_map(|from| from.split(|c: char| !c.is_alphanumeric() && c != '_'));
            match (&objects.cluster, words.find(|word| card.objects.contains_key(*word))) {
                (Some(definition), _) if objects.from.is_none() => {
                    return self.clustering(key, definition.value);
                }
                (None, Some(parent)) => name = parent,
                _ => break,
            }
        }
        bail!(at start.place, "`{start}` does not lead back to jets clustered from particles"; "name the list that has `cluster`")
    }

    /// The clustering that the bundle is for, if it names one.
    fn jets_for(&mut self, name: &Text, surrogate: &'a Surrogate, bundle: &Bundle) -> Result<Option<usize>> {
        let manifest = &bundle.manifest;
        if let Some(list) = surrogate.objects.as_ref().filter(|list| !self.card.objects.contains_key(*list)) {
            return Err(Error::unknown("list of objects", list, self.card.objects.keys()).at(&list.place));
        }
        let Some(trained) = &manifest.jets else { return Ok(None) };
        let Some(objects) = &surrogate.objects else {
            bail!(at name.place, "{} is for jets, and `objects` is missing", manifest.name; "name their list");
        };
        let collection = self.root(objects)?;
        let (list, definition) = &self.collections[collection];
        if *definition != trained.value {
            bail!(at objects.place, "{} was trained for the jet definition {}, and `{list}` ({}) has {definition}",
                manifest.name, trained.value, list.place;
                "cluster the jets as the bundle says, or use a bundle made for these jets");
        }
        Ok(Some(collection))
    }

    /// What is plain from the card. Each particle is checked again when it is asked about.
    fn check_subjects(&self, name: &Text, surrogate: &Surrogate, bundle: &Bundle) -> Result<()> {
        let (bundle_name, Some(subjects)) = (&bundle.manifest.name, bundle.manifest.objects) else {
            return Ok(());
        };
        let Some(list) = &surrogate.objects else {
            if subjects != Subjects::Events {
                bail!(at name.place, "{bundle_name} is for {subjects}, and `objects` is missing"; "name their list");
            }
            return Ok(());
        };
        let objects = &self.card.objects[list];
        let is_foreign = match objects.particles {
            // These may hold any of the others.
            Some(Species::Tracks | Species::Visible) => false,
            Some(species) => !is_made_of(subjects, species),
            None => objects.cluster.is_some() && subjects.ids().is_some(),
        };
        if subjects == Subjects::Events || is_foreign {
            bail!(at list.place, "{bundle_name} is for {subjects}, and not for `{list}`";
                "name a list of those, or for events leave `objects` out");
        }
        Ok(())
    }

    pub(super) fn attach(
        &mut self,
        name: &Text,
        surrogate: &'a Surrogate,
        bundle: &Arc<Bundle>,
    ) -> Result<()> {
        let (manifest, collection) = (&bundle.manifest, self.jets_for(name, surrogate, bundle)?);
        self.check_subjects(name, surrogate, bundle)?;
        let tagger = self
            .taggers
            .iter()
            .position(|own| own.bundle.digest == bundle.digest)
            .unwrap_or(self.taggers.len());
        for (index, output) in manifest.outputs.iter().enumerate() {
            let full =
                Located { value: format!("{}{}", surrogate.prefix, output.name), place: name.place.clone() };
            let taken = Attribute::named(&full).is_some_and(Attribute::is_standard)
                || self
                    .outputs_of(collection.map_or(ObjectKind::ANY, ObjectKind::of))
                    .any(|(_, other)| other.name == full.value)
                || entries::attribute_names(self.card).any(|other| *other == full)
                || self.networks.contains_key(full.as_str())
                || surrogate.objects.is_none() && self.entries.contains_key(&full);
            if taken || !expr::is_name(&full) {
                bail!(at name.place, "the output cannot be called `{full}`, or that name is taken";
                    "give this surrogate a `prefix`, such as `reco_`");
            }
            let position = (manifest.reads_jets() || !manifest.is_plain()).then_some(self.outputs.len());
            if position.is_some() {
                self.outputs.push(Output { name: full.value.clone(), collection, tagger, index });
            }
            if manifest.reads_jets() {
                continue;
            }
            self.entries.extend(surrogate.objects.is_none().then(|| (full.clone(), Entry::Network)));
            self.networks.insert(
                full.value.clone(),
                NetworkOutput { name: full, surrogate, tagger, index, position, collection },
            );
        }
        if let Some(input) = surrogate.inputs.keys().next().filter(|_| manifest.reads_jets()) {
            bail!(at input.place, "this bundle takes the truth jet's own attributes"; "leave `inputs` out");
        }
        let attributes = bundle.jet_attributes().map_err(|error| error.at(&surrogate.bundle.place))?;
        if tagger == self.taggers.len() {
            let source = |output: &variables::Output| {
                let value = format!("{} of {}", output.name, bundle.random_key());
                self.sources.insert_full(Located { value, place: name.place.clone() }).0
            };
            let sources = manifest.discrete().iter().map(source).collect();
            self.taggers.push(Tagger { bundle: bundle.clone(), attributes, sources });
        }
        Ok(())
    }

    fn number_or_condition(&mut self, text: &Text, objects: Option<ObjectKind>) -> Result<Expr> {
        match self.expression(text, objects)? {
            Typed { expr, kind: Type::Number(_) | Type::Bool } => Ok(expr),
            other => {
                bail!(at text.place, "type error: the input `{text}` is {}", other.kind; "give a number or a condition")
            }
        }
    }

    /// What a bundle's inputs name is a variable or an attribute, unless the card gives an expression for it.
    fn column(
        &mut self,
        column: &str,
        surrogate: &Surrogate,
        bundle: &Bundle,
        objects: Option<ObjectKind>,
    ) -> Result<Expr> {
        let bare = |name: &str| Located { value: name.to_owned(), place: surrogate.bundle.place.clone() };
        let written = |name: &str| surrogate.inputs.get(name).cloned().unwrap_or_else(|| bare(name));
        let mut lists = bundle.manifest.lists.keys().filter(|_| !surrogate.inputs.contains_key(column));
        let Some((list, of_list)) =
            lists.find_map(|list| Some((written(list), ListColumn::of(list, column)?)))
        else {
            return self.number_or_condition(&written(column), objects);
        };
        let mut compile =
            |value: String| self.number_or_condition(&Located { value, place: list.place.clone() }, objects);
        match of_list {
            ListColumn::Count => compile(format!("count({list})")),
            ListColumn::Attribute { entry, name } => {
                let (is_there, value) = (
                    compile(format!("count({list}) > {entry}"))?,
                    compile(format!("({list})[{entry}].{name}"))?,
                );
                Ok(Expr::If(Box::new([is_there, value, Expr::Number(0.0)])))
            }
        }
    }

    /// An output of a bundle whose inputs the card gives.
    pub(super) fn network(&mut self, name: &Text, objects: Option<ObjectKind>) -> Result<Typed> {
        let NetworkOutput { surrogate, tagger, index, position, .. } = self.networks[name.as_str()];
        let (bundle, mut columns) = (self.taggers[tagger].bundle.clone(), Vec::new());
        for column in &bundle.inputs.columns {
            let compiled = self.column(column, surrogate, &bundle, objects);
            columns.push(
                compiled.map_err(|error| error.during(format!("an input of {}", bundle.manifest.name)))?,
            );
        }
        Ok(match position {
            None => Typed::new(Expr::Network { tagger, output: index, columns }, Type::Number(None)),
            Some(output) => {
                let described = Expr::Described {
                    tagger,
                    key: key_of(surrogate),
                    per_object: objects.is_some(),
                    columns,
                };
                output_of(described, output, &bundle.manifest.outputs[index])
            }
        })
    }
}
