//! The bundle format, and a bundle whose manifest and checksums have been checked.

pub(crate) mod citation;
mod contents;
pub(crate) mod draft;
mod formulas;
pub(crate) mod jet_kinds;
pub(crate) mod manifest;
pub(crate) mod model_card;
pub(crate) mod object_lists;
pub(crate) mod particles;
pub(super) mod readme;
mod soundness;
pub(crate) mod store;
pub(crate) mod subjects;
pub(crate) mod tensors;
pub(crate) mod test_vectors;
pub(crate) mod variables;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use self::contents::Contents;
use self::formulas::Formulas;
use self::jet_kinds::Sorter;
use self::manifest::{BundleKind, FILE_NAME, FORMAT, Manifest};
use self::object_lists::ListColumn;
use self::particles::Encoding;
use self::test_vectors::{PublisherVector, TestVectors};
use crate::base::error::{Error, Place, Result, bail};
use crate::base::folder::{self, Found, SURROGATES};
use crate::base::{files, limits, yaml};
use crate::expr::RowExprs;
use crate::physics::attribute::Attribute;
use crate::surrogate::domain::density::{self, Mixture};

#[derive(Clone)]
pub(crate) struct Member {
    pub place: Place,
    /// Empty if the bundle only names the file.
    pub onnx: Vec<u8>,
}

pub(crate) struct Bundle {
    pub manifest: Manifest,
    /// The SHA-256 of the manifest, which holds those of the other files.
    pub digest: String,
    /// In the order of [`Manifest::member_files`], and then the classifier's.
    pub members: Vec<Member>,
    /// On a row of the jet's attributes, and then the outputs of the `encoding`.
    pub inputs: RowExprs,
    /// If it reads the jet's particles.
    pub encoding: Option<Encoding>,
    pub jet_kinds: Sorter,
    /// Empty but for a plain network.
    pub(super) formulas: Formulas,
    /// Of each input; infinite where the manifest gives none.
    pub ranges: Vec<[f64; 2]>,
    pub(super) test_vectors: Option<TestVectors>,
    pub(super) density: Option<Mixture>,
}

impl Bundle {
    /// Finds a bundle by its path from `beside`, or by its name.
    pub fn find(name: &str, beside: &Found) -> Result<Self> {
        Self::load(&Self::locate(name, beside)?)
    }

    pub fn locate(name: &str, beside: &Found) -> Result<Found> {
        let archives = [".tar.gz", ".zip"].map(|end| format!("{name}{end}"));
        let fits = |path: &Path| path.is_file() || path.join(FILE_NAME).is_file();
        let Some(found) = folder::find(&[name, &archives[0], &archives[1]], beside, &SURROGATES, fits) else {
            let shipped: Vec<_> = SURROGATES.dirs().map(|folder| folder.path().to_string_lossy()).collect();
            bail!("unknown bundle `{name}`"; "give the path of a folder that holds {FILE_NAME} or of its archive, \
                put it on TAGCAST_PATH, or use one that is built in: {}", shipped.join(", "));
        };
        Ok(found)
    }

    pub fn load(found: &Found) -> Result<Self> {
        Self::read(Contents::open(found)?, FILE_NAME)
    }

    /// The earlier versions whose manifests lie beside the bundle's own, and share its files.
    pub fn earlier_versions(found: &Found) -> Result<Vec<Self>> {
        let names =
            Contents::open(found)?.names().into_iter().filter(|name| store::is_earlier_manifest(name));
        names.map(|name| Self::read(Contents::open(found)?, &name)).collect()
    }

    fn read(mut contents: Contents, manifest_name: &str) -> Result<Self> {
        let path = contents.label.join(manifest_name);
        let text = yaml::read_text(&contents.read(manifest_name)?[..], &path)?;
        let manifest: Manifest = yaml::parse(&text, &path, FORMAT)?;
        soundness::check(&manifest)?;
        let (mut checked, mut twice) = (IndexMap::new(), IndexMap::new());
        for (name, expected) in &manifest.sha256 {
            if manifest.is_elsewhere(name) {
                checked.insert(name.as_str(), Vec::new());
                continue;
            }
            let bytes = contents.read(name).map_err(|error| error.at(&expected.place))?;
            if !files::sha256(&bytes).eq_ignore_ascii_case(expected) {
                bail!(at expected.place, "`{}` has changed: its SHA-256 checksum is {}",
                    contents.label.join(name).display(), files::sha256(&bytes);
                    "get the bundle again; if the change is meant, pack it anew");
            }
            checked.insert(name.as_str(), bytes);
        }
        // One file may hold both the classifier and the mixture.
        for name in manifest.classifier_files().iter().filter(|name| manifest.members.contains(name)) {
            twice.extend(checked.get_key_value(name.as_str()).map(|(&name, bytes)| (name, bytes.clone())));
        }
        let mut take = |name: &str, place: &Place| {
            checked.swap_remove(name).or_else(|| twice.swap_remove(name)).ok_or_else(|| {
                let error = Error::new(format!("`{name}` has no checksum, or is listed twice"));
                error.help("make the bundle with `tagcast surrogate pack`").at(place)
            })
        };
        let members = manifest.member_files().chain(manifest.classifier_files()).map(|name| {
            Ok(Member {
                place: Place::file(contents.label.join(&name.value)),
                onnx: take(name, &name.place)?,
            })
        });
        let members = members.collect::<Result<_>>()?;
        let encoder =
            manifest.encoder.as_ref().map(|encoder| take(&encoder.file, &encoder.file.place)).transpose()?;
        let vectors = take(test_vectors::FILE_NAME, &Place::file(&path))?;
        let vectors = files::parse_json(&vectors, &contents.label.join(test_vectors::FILE_NAME))?;
        let mut density = None;
        if let Some(domain) = manifest.domain.as_ref().filter(|domain| domain.guard.is_some()) {
            let path = contents.label.join(density::FILE_NAME);
            let mixture: Mixture = files::parse_json(&take(density::FILE_NAME, &domain.place)?, &path)?;
            if !mixture.fits(manifest.inputs.len()) {
                bail!(at Place::file(path), "this does not describe the bundle's inputs"; "pack the bundle anew");
            }
            density = Some(mixture);
        }
        if manifest.is_flow() && manifest.solver.is_none() {
            bail!(at Place::file(&path), "the key `solver` is missing";
                "make the bundle with `tagcast surrogate pack`");
        }
        Ok(Self {
            digest: files::sha256(text.as_bytes()),
            test_vectors: Some(vectors),
            density,
            ..Self::new(manifest, members, encoder.unwrap_or_default())?
        })
    }

    /// A bundle in the making, with no digest or test vectors yet. `encoder` is the content of that file, if it has one.
    pub(crate) fn new(manifest: Manifest, members: Vec<Member>, encoder: Vec<u8>) -> Result<Self> {
        soundness::check(&manifest)?;
        let (mut inputs, mut encoding) = (manifest.input_exprs(Vec::new())?, None);
        if let Some(list) = &manifest.particles {
            let encoding =
                encoding.insert(Encoding::new(list, manifest.encoder.as_ref(), manifest.stable.as_deref())?);
            encoding.onnx = encoder;
            let encoded = Vec::from_iter(encoding.outputs().map(|name| name.value.clone()));
            if let Some(output) = manifest.outputs.iter().find(|output| encoded.contains(&output.name)) {
                bail!(at output.name.place, "`{}` names both an output of the bundle and one of its encoder", output.name; "rename the encoder's");
            }
            inputs.columns.retain(|name| !encoding.jet_columns.contains(name) && !encoded.contains(name));
            inputs = manifest.input_exprs([&encoding.jet_columns[..], &inputs.columns, &encoded].concat())?;
        }
        let names = manifest.inputs.iter().map(|input| input.name.value.clone()).collect();
        let jet_kinds = Sorter::new(manifest.jet_kinds.values().map(|kind| &kind.condition), names)?;
        let range = |name: &str| manifest.domain.as_ref()?.ranges.get(name).copied();
        let ranges = manifest
            .inputs
            .iter()
            .map(|input| range(&input.name).unwrap_or([f64::NEG_INFINITY, f64::INFINITY]));
        Ok(Self {
            ranges: ranges.collect(),
            formulas: if manifest.is_plain() { Formulas::new(&manifest)? } else { Formulas::default() },
            manifest,
            digest: String::new(),
            members,
            inputs,
            encoding,
            jet_kinds,
            test_vectors: None,
            density: None,
        })
    }

    /// What keys the random numbers of a run's draws.
    pub fn random_key(&self) -> &str {
        self.manifest.draws_like.as_ref().unwrap_or(&self.digest)
    }

    pub fn publisher_vectors(&self) -> &[PublisherVector] {
        self.test_vectors.as_ref().map_or(&[], |vectors| &vectors.publisher)
    }

    pub fn check_is_surrogate(&self) -> Result<()> {
        if self.manifest.is_plain() {
            bail!("{} is a plain network, and has no probabilities", self.manifest.name; "use it in a card");
        }
        Ok(())
    }

    /// The attribute behind each of [`Self::attributes`], if it reads clustered jets.
    pub fn jet_attributes(&self) -> Result<Vec<Attribute>> {
        let known = || Attribute::all().filter(|attribute| attribute.is_of_jets());
        let attribute = |column: &String| {
            let unknown = || Error::unknown("jet attribute", column, known().map(Attribute::name));
            let found = known().find(|attribute| attribute.name() == column);
            found.ok_or_else(|| unknown().during(format!("an input of {}", self.manifest.name)))
        };
        self.attributes().iter().filter(|_| self.manifest.reads_jets()).map(attribute).collect()
    }

    /// The columns that must be known of a jet, beside its particles.
    pub fn attributes(&self) -> &[String] {
        let encoded = self.encoding.as_ref().map_or(0, |encoding| encoding.outputs().count());
        &self.inputs.columns[..self.inputs.columns.len() - encoded]
    }

    /// The inputs of a jet whose `row` holds `self.inputs.columns`.
    pub fn input_values(&self, row: &[f64]) -> Result<Vec<f64>> {
        let values: Vec<f64> = self.inputs.evaluate(row).collect();
        match values
            .iter()
            .zip(self.manifest.inputs.iter())
            .find(|(value, _)| !(-1e30..1e30).contains(*value))
        {
            Some((value, input)) => {
                bail!("the input `{}` of {} is {value}", input.name, self.manifest.name;
                "cut such jets or events away, or guard the input's expression with max(…) or default(…)")
            }
            None => Ok(values),
        }
    }

    /// The columns such as `jets_2_pt`, which a table may leave empty beyond the list's end.
    pub fn list_entries(&self) -> Vec<&str> {
        let is_entry = |column: &&str| {
            let mut meanings = self.manifest.lists.keys().map(|list| ListColumn::of(list, column));
            meanings.any(|meaning| matches!(meaning, Some(ListColumn::Attribute { .. })))
        };
        self.inputs.columns.iter().map(String::as_str).filter(is_entry).collect()
    }

    /// The content of a member's file, which is looked for in `data` if the bundle only names it.
    pub(super) fn member_onnx(&self, index: usize, data: &[PathBuf]) -> Result<Cow<'_, [u8]>> {
        let (manifest, onnx) = (&self.manifest, &self.members[index].onnx);
        let elsewhere =
            manifest.source.as_ref().zip(manifest.member_files().nth(index)).filter(|_| onnx.is_empty());
        let Some((source, name)) = elsewhere else { return Ok(onnx.into()) };
        // By its name alone, and only if it has the digest, so that a bundle still cannot read what it likes.
        let file_name = Path::new(name.as_str()).file_name().unwrap_or_default().to_string_lossy();
        let path = folder::find_published(&file_name, source, &name.place, data)?;
        let bytes = files::read_limited(files::open(&path)?, &path, limits::BUNDLE_BYTES)?;
        if !manifest
            .sha256
            .get(name.as_str())
            .is_some_and(|digest| files::sha256(&bytes).eq_ignore_ascii_case(digest))
        {
            bail!(at name.place, "{} is not the file that the bundle was made for: its SHA-256 differs", path.display();
                "get it again from {source}");
        }
        Ok(bytes.into())
    }

    pub fn describe(&self) -> String {
        let Manifest { name, version, kind, solver, folds, .. } = &self.manifest;
        let method = match kind {
            BundleKind::Flow => format!("{} solver steps", solver.as_ref().map_or(0, |solver| solver.steps)),
            BundleKind::Network => format!("a network in {} folds", folds.len().max(1)),
            BundleKind::Mixture => "a mixture density".to_owned(),
            BundleKind::Discrete => "discrete outputs".to_owned(),
        };
        format!(
            "{name} {version} ({} members, {method}, digest {})",
            self.manifest.member_count(),
            self.digest
        )
    }
}
