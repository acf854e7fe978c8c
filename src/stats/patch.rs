//! JSON patches (RFC 6902) and pyhf's patch sets, which add signals to a background-only workspace.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use sha2::Digest;

use super::workspace::VERSION;
use crate::base::error::{Error, Result, bail, error};
use crate::base::{files, limits, python_json};

#[derive(Serialize)]
pub(crate) struct NamedPatch {
    pub metadata: PatchMetadata,
    pub patch: Value,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PatchMetadata {
    pub name: String,
    /// Of the parameters, in the order of the set's labels.
    #[serde(skip_deserializing)]
    pub values: Vec<f64>,
}

/// A set as it is read. Published ones are large, so only the chosen patch is parsed.
#[derive(Deserialize)]
struct PatchSet {
    #[serde(default)]
    metadata: SetMetadata,
    patches: Vec<UnreadPatch>,
}

#[derive(Default, Deserialize)]
struct SetMetadata {
    /// Of the workspace that the set is for, by algorithm.
    #[serde(default)]
    digests: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct UnreadPatch {
    metadata: PatchMetadata,
    patch: Box<RawValue>,
}

pub(crate) fn patch_set(
    workspace: &Value,
    description: &str,
    labels: &[String],
    patches: &[NamedPatch],
) -> Value {
    // The schema demands a reference to HEPData, and a scan has none until it is published.
    let references = json!({"hepdata": "ins0000000"});
    let digest = files::sha256(python_json::dumps(workspace).as_bytes());
    let metadata = json!({"description": description, "digests": {"sha256": digest}, "labels": labels, "references": references});
    json!({"metadata": metadata, "patches": patches, "version": VERSION})
}

impl PatchSet {
    fn check_digests(&self, workspace: &Value) -> Result<()> {
        let text = python_json::dumps(workspace);
        for (algorithm, expected) in &self.metadata.digests {
            let (name, found) = match algorithm.as_str() {
                "sha256" => ("SHA-256", files::sha256(text.as_bytes())),
                "md5" => ("MD5", files::hex(&md5::Md5::digest(&text))),
                _ => return Err(Error::unknown("digest", algorithm, ["sha256", "md5"])),
            };
            if !found.eq_ignore_ascii_case(expected) {
                bail!("the patch set was made for another workspace: its {name} digest differs";
                    "use the workspace that was published with it");
            }
        }
        Ok(())
    }

    fn choose(&self, name: Option<&str>) -> Result<&RawValue> {
        let names = || self.patches.iter().map(|patch| patch.metadata.name.as_str());
        let is_wanted = |patch: &&UnreadPatch| name.is_none_or(|name| patch.metadata.name == name);
        match (name, &Vec::from_iter(self.patches.iter().filter(is_wanted))[..]) {
            (_, [only]) => Ok(&only.patch),
            (None, all) => {
                bail!("the set has {} patches", all.len();
                    "choose one with --patch-name, such as {}", names().next().unwrap_or_default())
            }
            (Some(name), []) => Err(Error::unknown("patch", name, names())),
            (Some(name), _) => bail!("the set has several patches called `{name}`"; "give each its own name"),
        }
    }
}

/// A set is a JSON object, and a single patch is a list.
pub(crate) fn is_set(text: &[u8]) -> bool {
    text.iter().find(|byte| b"[{".contains(byte)) == Some(&b'{')
}

/// `text` is a list of operations, or a set from which `name` chooses.
pub(crate) fn apply(workspace: &mut Value, text: &[u8], path: &Path, name: Option<&str>) -> Result<()> {
    let operations = if is_set(text) {
        let set: PatchSet = files::parse_json(&python_json::strict(text), path).map_err(|error| {
            error
                .during("this is neither a JSON patch nor a pyhf patch set")
                .help("check the order of the files")
        })?;
        set.check_digests(workspace)?;
        python_json::parse(set.choose(name)?.get().as_bytes(), path)?
    } else {
        python_json::parse(text, path)?
    };
    let operations: json_patch::Patch =
        serde_json::from_value(operations).map_err(|cause| error!("this is not a JSON patch: {cause}"))?;
    let mut copied = 0;
    for (operation, number) in operations.iter().zip(1..) {
        // Copying is the one operation that can make a small patch a huge workspace.
        if let json_patch::PatchOperation::Copy(copy) = operation {
            copied += workspace.pointer(copy.from.as_str()).map_or(0, |value| value.to_string().len());
        }
        if copied > limits::JSON_BYTES / 16 {
            bail!("the patch copies more than the limit of {} MiB", limits::JSON_BYTES / 16 / limits::MIB);
        }
        json_patch::patch(workspace, std::slice::from_ref(operation)).map_err(|cause| {
            error!("operation {number} fails at `{}`: {}", cause.path, cause.kind;
                "check that the patch is for this workspace")
        })?;
    }
    Ok(())
}
