//! Reads a description, and the ONNX files that it names.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use wildmatch::WildMatch;

use crate::base::error::{Place, Result, bail};
use crate::base::yaml::Text;
use crate::base::{files, limits, yaml};
use crate::surrogate::bundle::manifest::{self, Manifest};
use crate::surrogate::bundle::particles::EncoderFile;
use crate::surrogate::bundle::{Bundle, Member};

/// The ONNX files of one description.
struct MemberFiles<'a> {
    folder: &'a Path,
    members: Vec<Member>,
    /// By their names in the bundle.
    paths: HashMap<String, PathBuf>,
}

impl MemberFiles<'_> {
    /// Puts the files' names in place of the patterns. Those in `shared` may have been read before.
    fn read(&mut self, patterns: &mut Vec<Text>, shared: &[Text]) -> Result<()> {
        for pattern in std::mem::take(patterns) {
            for file in
                matching(&self.folder.join(&pattern.value)).map_err(|error| error.at(&pattern.place))?
            {
                let name = Text::from(file.file_name().unwrap_or_default().to_string_lossy().into_owned());
                let onnx = files::read_limited(files::open(&file)?, &file, limits::BUNDLE_BYTES)?;
                let bytes = onnx.len() + self.members.iter().map(|member| member.onnx.len()).sum::<usize>();
                let is_twice = self.paths.insert(name.value.clone(), file.clone()).is_some_and(|earlier| {
                    earlier != file || !shared.contains(&name) || patterns.contains(&name)
                });
                if is_twice || bytes > limits::BUNDLE_BYTES {
                    bail!(at pattern.place, "`{name}` is listed twice, or takes the bundle past {} MiB",
                        limits::BUNDLE_BYTES / limits::MIB;
                        "list each member once, under a file name of its own");
                }
                patterns.push(name);
                self.members.push(Member { place: Place::file(&file), onnx });
            }
        }
        Ok(())
    }
}

/// A manifest has them spelled out already, and they take the place of those.
fn spell_out_lists(manifest: &mut Manifest) -> Result<()> {
    for (name, list) in &manifest.lists {
        for input in list.inputs(name)? {
            manifest.inputs.value.retain(|earlier| earlier.name != input.name || manifest.sha256.is_empty());
            manifest.inputs.value.push(input);
        }
    }
    Ok(())
}

pub(crate) fn read_description(path: &Path) -> Result<Bundle> {
    let mut manifest: Manifest = yaml::read(path, manifest::FORMAT)?;
    let mut files = MemberFiles { folder: files::parent(path), members: Vec::new(), paths: HashMap::new() };
    files.read(&mut manifest.members.value, &[])?;
    for fold in &mut manifest.folds {
        files.read(&mut fold.members.value, &[])?;
    }
    if let Some(classifier) = &mut manifest.classifier {
        files.read(&mut classifier.value.members.value, &manifest.members)?;
    }
    spell_out_lists(&mut manifest)?;
    manifest.outputs.value.sort_by_key(|output| output.is_discrete());
    // A description may be an earlier manifest, whose guard was set on the networks as they were then.
    manifest.domain.take_if(|domain| domain.guard.is_some());
    let encoder =
        manifest.encoder.as_mut().map(|encoder| read_encoder(&mut encoder.value, path)).transpose()?;
    if let Some(file) = manifest
        .encoder
        .as_ref()
        .map(|encoder| &encoder.file)
        .filter(|file| files.paths.contains_key(&file.value))
    {
        bail!(at file.place, "`{file}` is both the encoder and a member"; "keep it out of the members' pattern");
    }
    Bundle::new(manifest, files.members, encoder.unwrap_or_default())
}

/// Reads the file of an encoder that is described at `description`, and gives it the name that it has in a bundle.
pub(crate) fn read_encoder(encoder: &mut EncoderFile, description: &Path) -> Result<Vec<u8>> {
    let path = files::parent(description).join(&encoder.file.value);
    let onnx = files::open(&path).and_then(|file| files::read_limited(file, &path, limits::BUNDLE_BYTES / 2));
    encoder.file.value = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    onnx.map_err(|error| error.at(&encoder.file.place))
}

/// The files that fit the last part of `pattern`, with `member_2` before `member_10`.
fn matching(pattern: &Path) -> Result<Vec<PathBuf>> {
    let name = WildMatch::new(&pattern.file_name().unwrap_or_default().to_string_lossy());
    let entries = fs::read_dir(files::parent(pattern)).into_iter().flatten().flatten();
    let mut found: Vec<PathBuf> = entries
        .filter(|entry| name.matches(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .collect();
    found.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
    if found.is_empty() {
        bail!("no file matches `{}`", pattern.display(); "paths start from the description's folder");
    }
    Ok(found)
}
