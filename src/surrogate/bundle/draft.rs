//! A whole bundle in memory, to be added to and then written.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;

use super::Bundle;
use super::citation::{self, Work};
use super::contents::Contents;
use super::jet_kinds::JetKind;
use super::manifest::{self, Manifest};
use super::readme::{is_edited, readme};
use super::store::{self, Files};
use super::test_vectors::{self, PublisherVector, TestVectors};
use crate::base::error::{Error, Place, Result, bail};
use crate::base::folder::Found;
use crate::base::yaml::Named;
use crate::base::{files, inputs};
use crate::surrogate::domain::density;

pub(crate) struct Draft {
    pub bundle: Arc<Bundle>,
    files: Files,
}

impl Draft {
    /// `files` lacks the manifest. It is read back as any bundle is, so that what is written also opens.
    pub fn new(manifest: &Manifest, mut files: Files) -> Result<Self> {
        let text = serde_saphyr::to_string(manifest).map_err(Error::new)?;
        files.insert(manifest::FILE_NAME.into(), text.into_bytes());
        Ok(Self {
            bundle: Bundle::read(Contents::in_memory(&manifest.name, &files), manifest::FILE_NAME)?.into(),
            files,
        })
    }

    /// With its files unchanged, so that its digest stays the same. The draft holds all of them, so they do not
    /// count as inputs, and it may be written over them.
    pub fn of(found: &Found) -> Result<Self> {
        inputs::unrecorded(|| {
            let (bundle, mut source) = (Bundle::load(found)?, Contents::open(found)?);
            let mut files = Files::new();
            for name in bundle.manifest.sha256.keys().map(String::as_str).chain([manifest::FILE_NAME]) {
                if !bundle.manifest.is_elsewhere(name) {
                    files.insert(name.to_owned(), source.read(name)?);
                }
            }
            let mut draft = Self { bundle: bundle.into(), files };
            for name in source.names().into_iter().filter(|name| store::is_earlier_manifest(name)) {
                draft.files.insert(name.clone(), source.read(&name)?);
            }
            draft.add_documents(found)?;
            Ok(draft)
        })
    }

    /// Takes over the recipe, the model card and the notices of another bundle.
    pub fn add_documents(&mut self, found: &Found) -> Result<()> {
        let mut source = Contents::open(found)?;
        for name in source.names() {
            let is_document =
                name == store::RECIPE || store::is_of_model_card(&name) || store::is_notice(&name);
            // One that cannot be read, such as a link out of the bundle, is among those `left_out`.
            if is_document
                && !store::is_made_citation(&mut source, &name)
                && !self.files.contains_key(&name)
                && let Ok(content) = inputs::unrecorded(|| source.read(&name))
            {
                self.files.insert(name, content);
            }
        }
        Ok(())
    }

    /// A warning that names the files of another bundle's folder or archive that this draft lacks.
    pub fn left_out(&self, found: &Found) -> Result<Option<String>> {
        let mut source = inputs::unrecorded(|| Contents::open(found))?;
        let mut names = source.names();
        names.retain(|name| !store::is_made_citation(&mut source, name));
        names.retain(|name| !self.files.keys().any(|file| Path::new(file).starts_with(name)));
        if names.is_empty() {
            return Ok(None);
        }
        Ok(Some(format!("these are in {}, and are left out: {}", found.label().display(), names.join(", "))))
    }

    /// Writes the README anew, unless somebody has written in that of the `earlier` bundle. Then that one is
    /// kept, and this gives a warning.
    pub fn renew_readme(&mut self, earlier: &Path) -> Option<String> {
        self.files.insert(store::README.into(), readme(&self.bundle.manifest).into_bytes());
        let (text, manifest) = inputs::unrecorded(|| {
            let mut earlier = Contents::open(&Found::Disk(earlier.to_owned())).ok()?;
            earlier.read(store::README).ok().zip(earlier.manifest().ok())
        })?;
        if !is_edited(&text, &manifest) {
            return None;
        }
        self.files.insert(store::README.into(), text);
        Some(format!(
            "the {} of {} is kept, since it may hold your own text; check that it still holds, or delete it to get a new one",
            store::README,
            earlier.display()
        ))
    }

    /// This changes results, and so the digest too.
    pub fn with_non_closure(
        self,
        non_closure: &IndexMap<String, f64>,
        jet_kinds: Named<JetKind>,
    ) -> Result<Self> {
        let non_closure = non_closure.iter().map(|(output, &shift)| (output.clone().into(), shift)).collect();
        Self::new(&Manifest { non_closure, jet_kinds, ..self.bundle.manifest.clone() }, self.files)
    }

    /// For a plain network, by output. Likewise.
    pub fn with_widths(self, widths: &[f64]) -> Result<Self> {
        let mut manifest = self.bundle.manifest.clone();
        for (output, &width) in manifest.outputs.value.iter_mut().zip(widths) {
            output.width = Some(width);
        }
        Self::new(&manifest, self.files)
    }

    /// Likewise.
    pub fn with_publisher_vectors(mut self, publisher: Vec<PublisherVector>) -> Result<Self> {
        let mut manifest = self.bundle.manifest.clone();
        if let Some(earlier) = &self.bundle.test_vectors {
            let bytes = files::to_json(&TestVectors { publisher, ..earlier.clone() });
            manifest.sha256.insert(test_vectors::FILE_NAME.into(), files::sha256(&bytes).into());
            self.files.insert(test_vectors::FILE_NAME.into(), bytes);
        }
        // They name the test vectors as they were.
        self.files.retain(|name, _| !store::is_earlier_manifest(name));
        Self::new(&manifest, self.files)
    }

    fn citation(&self) -> String {
        let Manifest { name, version, description, authors, doi, citation, licence, .. } =
            &self.bundle.manifest;
        let (doi, digest) = (doi.as_ref(), &self.bundle.digest);
        citation::cff(&Work { title: name, version, description, authors, doi, citation, licence, digest })
    }

    pub fn set_recipe(&mut self, text: &str) {
        self.files.insert(store::RECIPE.into(), text.into());
    }

    /// The content of the model card's `calibration.json`.
    pub fn model_card_numbers(&self) -> Option<&[u8]> {
        self.files.get(&format!("{}/{}", store::CALIBRATION, store::CALIBRATION_NUMBERS)).map(Vec::as_slice)
    }

    /// `files` are named within the model card's folder.
    pub fn set_model_card(&mut self, files: Files) {
        self.files.retain(|name, _| !store::is_of_model_card(name));
        self.files
            .extend(files.into_iter().map(|(name, bytes)| (format!("{}/{name}", store::CALIBRATION), bytes)));
    }

    /// It gives the files that are there.
    pub fn check_target(&self, target: &Path) -> Result<Vec<String>> {
        let names = Vec::from_iter(self.files.keys().map(String::as_str));
        let present = store::check_target(target, &self.bundle.manifest.name, &names)?;
        let has = |wanted: &str| present.iter().any(|name| name == wanted);
        if has(store::RECIPE) && !self.files.contains_key(store::RECIPE) {
            bail!(at Place::file(target), "this holds a trained bundle, whose recipe would be lost";
                "choose a new folder or file");
        }
        if has(density::FILE_NAME) && self.bundle.manifest.domain.is_none() {
            bail!(at Place::file(target), "this holds a bundle whose domain and guard would be lost";
                "pack it with --table to set them again, or choose a new folder or file");
        }
        Ok(present)
    }

    /// It gives a warning if the bundle that it replaces had a model card, and this one has none.
    pub fn write(&self, target: &Path) -> Result<Option<String>> {
        let had_model_card = self.check_target(target)?.iter().any(|name| store::is_of_model_card(name));
        let mut files = self.files.clone();
        if store::is_archive(target) {
            files.entry(citation::FILE_NAME.into()).or_insert_with(|| self.citation().into_bytes());
        }
        store::write(&files, &self.bundle.manifest.name, target)?;
        if had_model_card && !self.files.keys().any(|name| store::is_of_model_card(name)) {
            return Ok(Some(format!(
                "the model card in `{}` went with the earlier bundle; make a new one with `tagcast surrogate calibrate`",
                store::CALIBRATION
            )));
        }
        Ok(None)
    }

    /// For the folder that it was read from.
    pub fn update(&self, folder: &Path) -> Result<()> {
        store::update(&self.files, folder)
    }
}
