//! Finds the bundle that a card names, in the version that it pins.

use crate::base::error::{Error, Result, bail};
use crate::base::folder::Found;
use crate::base::yaml::Text;
use crate::card::types::Surrogate;
use crate::surrogate::bundle::Bundle;
use crate::surrogate::bundle::manifest::Manifest;
use crate::surrogate::bundle::object_lists::ListColumn;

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
pub(super) fn find(surrogate: &Surrogate) -> Result<(Bundle, Option<String>)> {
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
    let known = || bundle.manifest.lists.keys().map(|list| &list.value).chain(&bundle.inputs.columns);
    if let Some(name) = surrogate.inputs.keys().find(|name| !known().any(|known| *known == name.value)) {
        return Err(Error::unknown("input", name, known()).at(&name.place));
    }
    Ok((bundle, warning))
}

/// The names that a surrogate takes from the card, and those that it gives. A bundle that cannot be loaded has none,
/// and is reported when the card is compiled.
pub(in crate::card) fn bundle_columns(surrogate: &Surrogate) -> (Vec<String>, Vec<String>) {
    let Ok((bundle, _)) = find(surrogate) else { return Default::default() };
    let mut taken = Vec::from_iter(bundle.manifest.lists.keys().map(Text::to_string));
    for column in &bundle.inputs.columns {
        match bundle.manifest.lists.keys().find_map(|list| ListColumn::of(list, column)) {
            Some(ListColumn::Attribute { name, .. }) => taken.push(name.to_owned()),
            _ => taken.push(column.clone()),
        }
    }
    let given = bundle.manifest.outputs.iter().map(|output| format!("{}{}", surrogate.prefix, output.name));
    (taken, given.collect())
}
