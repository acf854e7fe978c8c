//! JSON patches (RFC 6902) and pyhf's patch sets, which add signals to a background-only workspace.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::workspace::VERSION;
use crate::base::error::{Error, Result, bail, error};
use crate::base::{files, limits};

#[derive(Serialize, Deserialize)]
pub(crate) struct NamedPatch {
    pub metadata: PatchMetadata,
    pub patch: Value,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PatchMetadata {
    pub name: String,
    /// Of the parameters, in the order of the set's labels.
    pub values: Vec<Value>,
}

/// A float as Python's `repr` writes it.
fn python_float(value: f64) -> String {
    let scientific = format!("{value:e}");
    match scientific
        .split_once('e')
        .and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
    {
        Some((digits, exponent)) if !(-4..16).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ if value.fract() == 0.0 => format!("{value:.1}"),
        _ => value.to_string(),
    }
}

/// What Python's `json.dumps(value, sort_keys=True, ensure_ascii=False)` gives.
fn python_json(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_f64() => python_float(number.as_f64().unwrap_or_default()),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(python_json)).join(", ")),
        Value::Object(entries) => {
            let sorted = std::collections::BTreeMap::from_iter(entries);
            let entries =
                sorted.into_iter().map(|(key, value)| format!("{}: {}", json!(key), python_json(value)));
            format!("{{{}}}", Vec::from_iter(entries).join(", "))
        }
        other => other.to_string(),
    }
}

/// The digest by which pyhf ties a patch set to its workspace.
fn digest(workspace: &Value) -> String {
    files::sha256(python_json(workspace).as_bytes())
}

pub(crate) fn patch_set(
    workspace: &Value,
    description: &str,
    labels: &[String],
    patches: &[NamedPatch],
) -> Value {
    // The schema demands a reference to HEPData, and a scan has none until it is published.
    let references = json!({"hepdata": "ins0000000"});
    let metadata = json!({"description": description, "digests": {"sha256": digest(workspace)}, "labels": labels, "references": references});
    json!({"metadata": metadata, "patches": patches, "version": VERSION})
}

fn choose(mut set: Value, name: Option<&str>, workspace: &Value) -> Result<Value> {
    let patches = set
        .get_mut("patches")
        .map(Value::take)
        .and_then(|patches| serde_json::from_value::<Vec<NamedPatch>>(patches).ok());
    let patches = patches.ok_or_else(
        || error!("this is neither a JSON patch nor a pyhf patch set"; "check the order of the files"),
    )?;
    if set
        .pointer("/metadata/digests/sha256")
        .and_then(Value::as_str)
        .is_some_and(|expected| expected != digest(workspace))
    {
        bail!("the patch set was made for another workspace: its SHA-256 digest differs";
            "use the workspace that was published with it");
    }
    let names = || patches.iter().map(|patch| &patch.metadata.name);
    match (name, &patches[..]) {
        (None, [only]) => Ok(only.patch.clone()),
        (None, _) => {
            bail!("the set has {} patches", patches.len();
                "choose one with --patch-name, such as {}", names().next().map_or("", |name| name))
        }
        (Some(name), _) => {
            let found = patches.iter().find(|patch| patch.metadata.name == name);
            found.map(|patch| patch.patch.clone()).ok_or_else(|| Error::unknown("patch", name, names()))
        }
    }
}

/// `patch` is a list of operations, or a set from which `name` chooses.
pub(crate) fn apply(workspace: &mut Value, patch: Value, name: Option<&str>) -> Result<()> {
    let operations = if patch.is_array() { patch } else { choose(patch, name, workspace)? };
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_written_as_python_does() {
        assert_eq!(
            [1e-5, 1e-4, 2.0, 1.5e16, -0.25, 0.0].map(python_float),
            ["1e-05", "0.0001", "2.0", "1.5e+16", "-0.25", "0.0"]
        );
    }
}
