//! Finds a card and takes in what it imports.

use std::path::{Path, PathBuf};

use super::types::{Card, FORMAT};
use crate::base::error::{Error, Place, Result, bail};
use crate::base::folder::{self, ANALYSES, Found};
use crate::base::text::significant;
use crate::base::units::Luminosity;
use crate::base::yaml::{Named, Text};
use crate::base::{files, limits, yaml};

/// The names of the cards built into the binary.
pub(crate) fn shipped() -> Vec<String> {
    let cards = ANALYSES.files().filter_map(|file| file.path().to_str()?.strip_suffix(".yaml"));
    let mut names: Vec<String> = cards.map(str::to_owned).collect();
    names.sort();
    names
}

/// The names of the YAML files in the folders of `TAGCAST_PATH`.
pub(crate) fn on_search_path() -> Vec<String> {
    let files = folder::search_path()
        .into_iter()
        .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let files = files
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|end| end == "yaml" || end == "yml"));
    let mut names = Vec::from_iter(files.filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned())));
    names.sort();
    names
}

/// The card called `name`, a path or a name, with its imports resolved.
pub(crate) fn load(name: &str) -> Result<Card> {
    let found = find(name, &Found::current_folder())?;
    let mut card = Importer::default().resolve(&found)?;
    card.take_defaults();
    card.check_periods()?;
    if card.name.is_empty() {
        card.name = found.label().file_stem().unwrap_or_default().to_string_lossy().into_owned();
    }
    Ok(card)
}

impl Card {
    /// A card with periods and no luminosity gets their sum.
    fn check_periods(&mut self) -> Result<()> {
        let Some((first, _)) = self.periods.first() else { return Ok(()) };
        if self.periods.len() > limits::PERIODS {
            bail!(at first.place, "the card has more periods than the limit of {}", limits::PERIODS; "join some");
        }
        let sum: f64 = self.periods.values().map(|luminosity| luminosity.0).sum();
        // 35.9 + 41.5 + 59.7 should be shown as 137.1, without the error of adding floats.
        let sum = (sum * 1e9).round() / 1e9;
        let stated = self.luminosity.get_or_insert(Luminosity(sum)).0;
        if (sum / stated - 1.0).abs() > 0.01 {
            bail!(at first.place, "the periods add up to {} /fb, and the card has {stated} /fb", significant(sum, 4);
                "correct them, or leave `luminosity` out");
        }
        Ok(())
    }

    /// Overrides a parameter with a constant such as `50 GeV`.
    pub fn set(&mut self, name: &str, value: Text) -> Result<()> {
        match self.parameters.get_index_of(name) {
            Some(index) => self.parameters[index] = value,
            None => return Err(Error::unknown("parameter", name, self.parameters.keys()).at(&value.place)),
        }
        Ok(())
    }
}

fn find(name: &str, beside: &Found) -> Result<Found> {
    let fits = |path: &Path| path.exists() && !path.is_dir();
    folder::find(&[name, &format!("{name}.yaml"), &format!("{name}.yml")], beside, &ANALYSES, fits)
        .ok_or_else(|| {
            Error::new(format!("the card `{name}` was not found")).help(format!(
                "give its path, put it on TAGCAST_PATH, or use one that is built in: {}",
                shipped().join(", ")
            ))
        })
}

#[derive(Default)]
struct Importer {
    /// The files being read, outermost first.
    chain: Vec<PathBuf>,
    seen: Vec<PathBuf>,
    bytes: usize,
}

fn identity(found: &Found) -> PathBuf {
    found.label().canonicalize().unwrap_or_else(|_| found.label())
}

impl Importer {
    fn resolve(&mut self, found: &Found) -> Result<Card> {
        let path = found.label();
        let text = match found {
            Found::Disk(path) => yaml::read_text(files::open(path)?, path)?,
            Found::BuiltIn(inside) => {
                yaml::read_text(ANALYSES.get_file(inside).map_or(&[][..], |file| file.contents()), &path)?
            }
        };
        self.bytes += text.len();
        if self.seen.len() > limits::IMPORTS || self.bytes > limits::YAML_BYTES {
            bail!(at Place::file(&path), "the card's imports are past the limit of {} files or {} MiB",
                limits::IMPORTS, limits::YAML_BYTES / limits::MIB;
                "import fewer files");
        }
        let mut card: Card = yaml::parse(&text, &path, FORMAT)?;
        self.seen.push(identity(found));
        self.chain.push(identity(found));
        let imports = card.import.take().unwrap_or_default();
        let mut imported = Vec::new();
        for name in imports.iter() {
            let file = find(name, &Found::folder_of(&imports.place)).map_err(|error| {
                let shared = ANALYSES.get_dir("shared").into_iter().flat_map(|folder| folder.files());
                let shared = Vec::from_iter(shared.map(|file| file.path().to_string_lossy())).join(", ");
                error
                    .help(format!("give its path from this card, or use one that is built in: {shared}"))
                    .at(&imports.place)
            })?;
            if let Some(start) = self.chain.iter().position(|open| *open == identity(&file)) {
                let names = self.chain[start..].iter().chain([&self.chain[start]]);
                let names: Vec<_> =
                    names.map(|path| path.file_name().unwrap_or_default().to_string_lossy()).collect();
                bail!(at imports.place, "import cycle: {}", names.join(" → ");
                    "move what they share to a file of its own");
            }
            if !self.seen.contains(&identity(&file)) {
                let other = imported.push_mut(self.resolve(&file)?);
                if other.library {
                    other.offer_as_defaults();
                }
            }
        }
        self.chain.pop();
        card.import_doubts = disagreements(&card, &imported, &imports.place);
        imported.into_iter().rev().try_for_each(|other| absorb(&mut card, other))?;
        card.read_tables()?;
        Ok(card)
    }
}

/// Puts the imported definitions first. Redefining one is an error, since it would change a shared cut unseen.
fn prepend<T>(own: &mut Named<T>, mut imported: Named<T>) -> Result<()> {
    if let Some((name, (first, _))) = own.keys().find_map(|name| Some((name, imported.get_key_value(name)?)))
    {
        bail!(at name.place, "`{name}` is already defined in {}", first.place;
            "give one of the two another name");
    }
    imported.append(own);
    *own = imported;
    Ok(())
}

/// A card has one energy and one luminosity, so those of some imports may be passed over.
fn disagreements(card: &Card, imported: &[Card], place: &Place) -> Vec<String> {
    fn differ<T: PartialEq>(values: impl Iterator<Item = T>) -> bool {
        Vec::from_iter(values).windows(2).any(|pair| pair[0] != pair[1])
    }
    let mut doubts = Vec::new();
    if card.sqrt_s.is_none() && differ(imported.iter().filter_map(|other| other.sqrt_s)) {
        doubts.push("the imports differ in `sqrt_s`, and the last one's is taken; give this card its own");
    }
    if card.luminosity.is_none() && differ(imported.iter().filter_map(|other| other.luminosity)) {
        doubts
            .push("the imports differ in `luminosity`, and the last one's is taken; give this card its own");
    }
    for other in imported {
        if other.regions.values().all(|region| region.background.is_empty() && region.observed.is_none()) {
            continue;
        }
        if differ([card.sqrt_s, other.sqrt_s].into_iter().flatten()) {
            doubts.push("the imported backgrounds and counts are for another `sqrt_s` than this card's");
        }
        if differ([card.luminosity, other.luminosity].into_iter().flatten()) {
            doubts.push("the imported backgrounds are for another `luminosity` than this card's, and are not rescaled; leave it out, and project with --luminosity");
        }
    }
    doubts.into_iter().map(|doubt| place.error(doubt).brief()).collect()
}

fn absorb(card: &mut Card, other: Card) -> Result<()> {
    card.import_doubts.extend(other.import_doubts);
    if let Some(defaults) = other.defaults {
        absorb(card.defaults.get_or_insert_default(), *defaults)?;
    }
    card.long_lived |= other.long_lived;
    prepend(&mut card.periods, other.periods)?;
    card.sqrt_s = card.sqrt_s.or(other.sqrt_s);
    if let Some((name, _)) = other.regions.iter().find(|(_, region)| region.observed.is_some())
        && card.luminosity.zip(other.luminosity).is_some_and(|(own, imported)| own != imported)
    {
        bail!(at name.place, "the counts of region `{name}` are for another luminosity than the importing card's";
            "leave `luminosity` out of that card, and project with --luminosity");
    }
    card.luminosity = card.luminosity.or(other.luminosity);
    card.status =
        card.status.or(other.status.filter(|status| *status == super::types::Status::Demonstration));
    card.likelihood.absorb(other.likelihood)?;
    card.overlap_removal.splice(..0, other.overlap_removal);
    prepend(&mut card.parameters, other.parameters)?;
    prepend(&mut card.maps, other.maps)?;
    prepend(&mut card.attributes, other.attributes)?;
    prepend(&mut card.efficiencies, other.efficiencies)?;
    prepend(&mut card.smearings, other.smearings)?;
    prepend(&mut card.objects, other.objects)?;
    prepend(&mut card.surrogates, other.surrogates)?;
    prepend(&mut card.systematics, other.systematics)?;
    prepend(&mut card.variables, other.variables)?;
    prepend(&mut card.cutflows, other.cutflows)?;
    prepend(&mut card.regions, other.regions)?;
    prepend(&mut card.histograms, other.histograms)
}
