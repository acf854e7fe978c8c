//! A card as it is at ±1σ of a systematic that varies its definitions.

use super::types::Card;
use crate::base::error::{Error, Result, bail};
use crate::base::limits;
use crate::base::shorthand::Either;
use crate::base::yaml::{Located, Text};

impl Card {
    fn unknown_definition(&self, name: &Text) -> Error {
        let expressions =
            [&self.parameters, &self.variables, &self.attributes].into_iter().flat_map(|all| all.keys());
        let known =
            expressions.chain(self.maps.keys()).chain(self.efficiencies.keys()).chain(self.smearings.keys());
        Error::unknown("definition to vary", name, known).at(&name.place)
    }

    /// The expression that `name` stands for. That of a smearing is its width, unless `name` ends in `.mean`.
    fn expression_mut(&mut self, name: &str) -> Option<&mut Text> {
        if let Some(smearing) = name.strip_suffix(".mean") {
            return Some(self.smearings.get_mut(smearing)?.mean.get_or_insert("0".to_owned().into()));
        }
        if let Some(smearing) = self.smearings.get_mut(name.strip_suffix(".width").unwrap_or(name)) {
            return Some(smearing.width.get_or_insert("1".to_owned().into()));
        }
        if let Some(written) = self.efficiencies.get_mut(name) {
            written.value = Either::Long(written.in_full());
            return if let Either::Long(efficiency) = &mut written.value {
                Some(&mut efficiency.value)
            } else {
                None
            };
        }
        [&mut self.parameters, &mut self.variables, &mut self.attributes]
            .into_iter()
            .find_map(|all| all.get_mut(name))
    }

    fn scale(&mut self, name: &Text, factor: f64) -> Result<()> {
        let is_efficiency = self.efficiencies.contains_key(name);
        if let Some(map) = self.maps.get_mut(name) {
            map.scale(factor);
        } else if let Some(text) = self.expression_mut(name) {
            let scaled = format!("({text}) * {factor:?}");
            text.value = if is_efficiency { format!("min(1, {scaled})") } else { scaled };
        } else {
            return Err(self.unknown_definition(name));
        }
        Ok(())
    }

    fn replace(&mut self, name: &Text, replacement: &Text, nominal: &Self) -> Result<()> {
        if let Some(map) = self.maps.get_mut(name) {
            let unknown = || Error::unknown("map", replacement, nominal.maps.keys()).at(&replacement.place);
            let other = nominal.maps.get(replacement).ok_or_else(unknown)?;
            if other.variables() != map.variables() {
                bail!(at replacement.place, "the maps `{name}` and `{replacement}` differ in their number of variables"; "give both the same");
            }
            map.clone_from(other);
        } else if let Some(text) = self.expression_mut(name) {
            text.clone_from(replacement);
        } else {
            return Err(self.unknown_definition(name));
        }
        Ok(())
    }

    /// The number of [`variations`](Self::variations).
    pub fn variation_count(&self) -> usize {
        self.systematics.values().map(|written| written.in_full().varied_sides()).sum()
    }

    /// For each systematic that varies definitions, the card at +1σ and perhaps at −1σ, with words for which it is.
    pub(super) fn variations(&self) -> Result<Vec<(String, Self)>> {
        let (mut cards, mut varying) = (Vec::new(), 0);
        for (name, written) in &self.systematics {
            let systematic = written.in_full();
            varying += systematic.varied_sides().min(1);
            if varying > limits::SYSTEMATICS {
                bail!(at name.place, "more systematics vary definitions than the limit of {}", limits::SYSTEMATICS;
                    "give the small ones as sizes");
            }
            let [rise, fall] = systematic.sizes().unwrap_or_default();
            let sides = [("up", 1.0 + rise, &systematic.up), ("down", 1.0 - fall, &systematic.down)];
            for (side, factor, replacements) in sides.into_iter().take(systematic.varied_sides()) {
                let mut card = Self { systematics: Default::default(), ..self.without_checks() };
                if let Some(names) = &systematic.of {
                    for name in names.iter() {
                        card.scale(&Located { value: name.clone(), place: names.place.clone() }, factor)?;
                    }
                }
                for (name, replacement) in replacements {
                    card.replace(name, replacement, self)?;
                }
                cards.push((format!("with `{name}` {side}"), card));
            }
        }
        Ok(cards)
    }
}
