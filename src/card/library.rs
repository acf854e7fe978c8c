//! Libraries: imported files from which a card takes only the definitions that it uses and does not have itself.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::compile::bundle_columns;
use super::types::Card;
use crate::base::yaml::Named;
use crate::expr::is_name_character;

/// Adds every word of every text in `value`. Keys are labels, and name nothing.
fn add_words(value: &Value, words: &mut Vec<String>) {
    match value {
        Value::String(text) => words.extend(text.split(|c| !is_name_character(c)).map(str::to_owned)),
        Value::Array(items) => items.iter().for_each(|item| add_words(item, words)),
        Value::Object(entries) => entries.values().for_each(|entry| add_words(entry, words)),
        _ => {}
    }
}

/// Puts the wanted ones of a library's definitions before the card's own.
fn take<T>(own: &mut Named<T>, mut offered: Named<T>, is_wanted: &impl Fn(&str) -> bool) {
    offered.retain(|name, _| is_wanted(name));
    offered.append(own);
    *own = offered;
}

fn find<T: Serialize>(definitions: &Named<T>, name: &str) -> Option<Value> {
    definitions.get(name).map(|definition| json!(definition))
}

impl Card {
    fn definition(&self, name: &str) -> Option<Value> {
        let expressions = [&self.parameters, &self.attributes, &self.variables];
        expressions
            .into_iter()
            .find_map(|definitions| find(definitions, name))
            .or_else(|| find(&self.efficiencies, name))
            .or_else(|| find(&self.smearings, name))
            .or_else(|| find(&self.objects, name))
            .or_else(|| self.maps.contains_key(name).then_some(Value::Null))
    }

    /// Those that its own definitions, cuts and bundles may refer to.
    fn words(&self) -> Vec<String> {
        let mut words = Vec::new();
        let definitions =
            json!([self.attributes, self.efficiencies, self.smearings, self.objects, self.variables]);
        let uses =
            json!([self.overlap_removal, self.surrogates, self.cutflows, self.regions, self.histograms]);
        // Systematics name what they vary in keys.
        let varied = json!(self.systematics).to_string();
        let columns =
            Vec::from_iter(self.surrogates.values().flat_map(|surrogate| bundle_columns(surrogate).0));
        add_words(&json!([definitions, uses, varied, columns]), &mut words);
        words
    }

    fn take_from(&mut self, library: Self, is_wanted: &impl Fn(&str) -> bool) {
        if self.overlap_removal.is_empty() {
            self.overlap_removal = library.overlap_removal;
        }
        take(&mut self.parameters, library.parameters, is_wanted);
        take(&mut self.maps, library.maps, is_wanted);
        take(&mut self.attributes, library.attributes, is_wanted);
        take(&mut self.efficiencies, library.efficiencies, is_wanted);
        take(&mut self.smearings, library.smearings, is_wanted);
        take(&mut self.objects, library.objects, is_wanted);
        take(&mut self.variables, library.variables, is_wanted);
    }

    /// Turns a library's definitions into defaults, over those of the libraries that it imports.
    pub(super) fn offer_as_defaults(&mut self) {
        let mut offered = Self::default();
        std::mem::swap(&mut offered.parameters, &mut self.parameters);
        std::mem::swap(&mut offered.maps, &mut self.maps);
        std::mem::swap(&mut offered.attributes, &mut self.attributes);
        std::mem::swap(&mut offered.efficiencies, &mut self.efficiencies);
        std::mem::swap(&mut offered.smearings, &mut self.smearings);
        std::mem::swap(&mut offered.objects, &mut self.objects);
        std::mem::swap(&mut offered.variables, &mut self.variables);
        std::mem::swap(&mut offered.overlap_removal, &mut self.overlap_removal);
        if let Some(inner) = self.defaults.take() {
            let own = offered.clone();
            offered.take_from(*inner, &|name| own.definition(name).is_none());
        }
        self.defaults = Some(offered.into());
    }

    /// Takes the defaults that the card uses, directly or through others.
    pub(super) fn take_defaults(&mut self) {
        let Some(mut library) = self.defaults.take() else { return };
        let outputs =
            Vec::from_iter(self.surrogates.values().flat_map(|surrogate| bundle_columns(surrogate).1));
        let (mut open, mut seen, mut wanted) = (self.words(), HashSet::new(), HashSet::new());
        while let Some(name) = open.pop() {
            if !seen.insert(name.clone()) {
                continue;
            }
            if self.overlap_removal.is_empty() {
                for step in library.overlap_removal.iter().filter(|step| step.drop.value == name) {
                    add_words(&json!(step), &mut open);
                }
            }
            if self.definition(&name).is_none()
                && !outputs.contains(&name)
                && let Some(definition) = library.definition(&name)
            {
                add_words(&definition, &mut open);
                wanted.insert(name);
            }
        }
        library.overlap_removal.retain(|step| seen.contains(step.drop.as_str()));
        self.take_from(*library, &|name| wanted.contains(name));
    }
}
