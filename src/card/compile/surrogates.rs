//! Finds a card's bundles, and gives their outputs to jets, to any objects or to the event.

use std::sync::Arc;

use super::compiler::Compiler;
use super::entries::{self, Entry, NetworkOutput};
use crate::base::error::{Error, Result, bail};
use crate::base::folder::Found;
use crate::base::limits;
use crate::base::yaml::{Located, Text};
use crate::card::plan::{Output, Tagger};
use crate::card::types::Surrogate;
use crate::expr::{self, Expr, ObjectKind, Type, Typed};
use crate::physics::attribute::Attribute;
use crate::surrogate::bundle::Bundle;
use crate::surrogate::bundle::manifest::Manifest;

fn check_pins(surrogate: &Surrogate, bundle: &Bundle) -> Result<()> {
    let manifest = &bundle.manifest;
    if let Some(version) = surrogate.version.as_ref().filter(|version| version.value != manifest.version) {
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
    Ok(())
}

/// With a warning, if the card pins an earlier version.
fn find(surrogate: &Surrogate) -> Result<(Bundle, Option<String>)> {
    let place = &surrogate.bundle.place;
    let found =
        Bundle::locate(&surrogate.bundle, &Found::folder_of(place)).map_err(|error| error.at(place))?;
    let (mut bundle, mut warning) = (Bundle::load(&found).map_err(|error| error.at(place))?, None);
    if let Err(mismatch) = check_pins(surrogate, &bundle) {
        let mut earlier = Bundle::earlier_versions(&found).map_err(|error| error.at(place))?.into_iter();
        let pinned = earlier.find(|earlier| check_pins(surrogate, earlier).is_ok()).ok_or(mismatch)?;
        let Manifest { name, version, upgrade, .. } = &bundle.manifest;
        let news = format!(
            "the card pins {name} {}, and there is now version {version}. {upgrade}",
            pinned.manifest.version
        );
        (bundle, warning) = (pinned, Some(place.error(news.trim_end_matches([' ', '.'])).brief()));
    }
    if let Some(name) = surrogate.inputs.keys().find(|name| !bundle.inputs.columns.contains(name)) {
        return Err(Error::unknown("input", name, &bundle.inputs.columns).at(&name.place));
    }
    Ok((bundle, warning))
}

impl<'a> Compiler<'a> {
    pub(super) fn outputs_of(&self, objects: ObjectKind) -> impl Iterator<Item = (usize, &Output)> {
        self.outputs.iter().enumerate().filter(move |(_, own)| {
            objects == ObjectKind::ANY || objects.collection() == Some(own.collection)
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

    pub(super) fn attach(&mut self, name: &Text, surrogate: &'a Surrogate) -> Result<()> {
        let (bundle, warning) = find(surrogate)?;
        self.doubts.extend(warning);
        let (manifest, collection) = (&bundle.manifest, self.jets_for(name, surrogate, &bundle)?);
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
            if let Some(collection) = collection.filter(|_| manifest.is_flow()) {
                self.outputs.push(Output { name: full.value, collection, tagger, index });
                continue;
            }
            self.entries.extend(surrogate.objects.is_none().then(|| (full.clone(), Entry::Network)));
            self.networks.insert(
                full.value.clone(),
                NetworkOutput { name: full, surrogate, tagger, index, collection },
            );
        }
        if let Some(input) = surrogate.inputs.keys().next().filter(|_| manifest.is_flow()) {
            bail!(at input.place, "a flow takes the truth jet's own attributes"; "leave `inputs` out");
        }
        let attribute = |column: &String| {
            let known = || Attribute::all().filter(|attribute| attribute.is_of_jets());
            let unknown = || Error::unknown("jet attribute", column, known().map(Attribute::name));
            let found = known().find(|attribute| attribute.name() == column);
            found.ok_or_else(|| {
                unknown().during(format!("an input of {}", manifest.name)).at(&surrogate.bundle.place)
            })
        };
        let attributes = bundle
            .attributes()
            .iter()
            .filter(|_| manifest.is_flow())
            .map(attribute)
            .collect::<Result<_>>()?;
        if tagger == self.taggers.len() {
            self.taggers.push(Tagger { bundle: Arc::new(bundle), attributes });
        }
        Ok(())
    }

    /// What the bundle's inputs name is a variable or an attribute, unless the card gives an expression for it.
    pub(super) fn network(&mut self, name: &Text, objects: Option<ObjectKind>) -> Result<Typed> {
        let NetworkOutput { surrogate, tagger, index, .. } = self.networks[name.as_str()];
        let bundle = self.taggers[tagger].bundle.clone();
        let column = |column: &String| {
            let bare = Located { value: column.clone(), place: surrogate.bundle.place.clone() };
            let text = surrogate.inputs.get(&bare).unwrap_or(&bare);
            match self
                .expression(text, objects)
                .map_err(|error| error.during(format!("an input of {}", bundle.manifest.name)))?
            {
                Typed { expr, kind: Type::Number(_) | Type::Bool } => Ok(expr),
                other => {
                    bail!(at text.place, "type error: the input `{text}` is {}", other.kind; "give a number or a condition")
                }
            }
        };
        let columns = bundle.inputs.columns.iter().map(column).collect::<Result<_>>()?;
        Ok(Typed::new(Expr::Network { tagger, output: index, columns }, Type::Number(None)))
    }
}
