//! A whole bundle in memory, to be added to and then written.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;

use super::bundle::Bundle;
use super::contents::Contents;
use super::manifest::{self, Manifest};
use super::store::{self, Files};
use crate::base::error::{Error, Place, Result, bail};
use crate::base::folder::Found;

pub(crate) struct Draft {
    pub bundle: Arc<Bundle>,
    files: Files,
}

impl Draft {
    /// `files` lacks the manifest. It is read back as any bundle is, so that what is written also opens.
    pub(super) fn new(manifest: &Manifest, mut files: Files) -> Result<Self> {
        let text = serde_saphyr::to_string(manifest).map_err(Error::new)?;
        files.insert(manifest::FILE_NAME.into(), text.into_bytes());
        Ok(Self { bundle: Bundle::read(Contents::in_memory(&manifest.name, &files))?.into(), files })
    }

    /// With its files unchanged, so that its digest stays the same.
    pub fn of(found: &Found) -> Result<Self> {
        let (bundle, mut source) = (Bundle::load(found)?, Contents::open(found)?);
        let is_extra = |name: &String| {
            [store::README, store::RECIPE].contains(&&**name) || store::is_of_model_card(name)
        };
        let extras = source.names().into_iter().filter(is_extra);
        let names: indexmap::IndexSet<String> = bundle
            .manifest
            .sha256
            .keys()
            .filter(|name| !bundle.manifest.is_elsewhere(name))
            .cloned()
            .chain([manifest::FILE_NAME.into()])
            .chain(extras)
            .collect();
        let files = names.into_iter().map(|name| source.read(&name).map(|bytes| (name, bytes)));
        Ok(Self { files: files.collect::<Result<_>>()?, bundle: bundle.into() })
    }

    /// This changes results, and so the digest too.
    pub fn with_non_closure(self, non_closure: &IndexMap<String, f64>) -> Result<Self> {
        let non_closure = non_closure.iter().map(|(output, &shift)| (output.clone().into(), shift)).collect();
        Self::new(&Manifest { non_closure, ..self.bundle.manifest.clone() }, self.files)
    }

    pub fn set_recipe(&mut self, text: &str) {
        self.files.insert(store::RECIPE.into(), text.into());
    }

    /// `files` are named within the model card's folder.
    pub fn set_model_card(&mut self, files: Files) {
        self.files.retain(|name, _| !store::is_of_model_card(name));
        self.files
            .extend(files.into_iter().map(|(name, bytes)| (format!("{}/{name}", store::CALIBRATION), bytes)));
    }

    /// Of earlier bundles, it may replace only one of its own name.
    pub fn check_target(&self, target: &Path) -> Result<()> {
        let name = &self.bundle.manifest.name;
        if let Some(other) =
            Bundle::load(&Found::Disk(target.to_owned())).ok().filter(|other| other.manifest.name != *name)
        {
            bail!(at Place::file(target), "this holds the bundle {}, and not {name}", other.manifest.name; "choose a new folder or file");
        }
        store::check_target(target, &Vec::from_iter(self.files.keys().map(String::as_str)))
    }

    pub fn write(&self, target: &Path) -> Result<()> {
        store::write(&self.files, &self.bundle.manifest.name, target)
    }

    /// For the folder that it was read from.
    pub fn update(&self, folder: &Path) -> Result<()> {
        store::update(&self.files, folder)
    }
}
