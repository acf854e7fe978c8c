//! Whether the model card in a bundle is that bundle's. The bundle's digest does not cover it.

use serde::Deserialize;

use super::Bundle;
use super::contents::Contents;
use super::store::{CALIBRATION, CALIBRATION_NUMBERS, is_of_model_card};
use crate::base::error::Result;
use crate::base::folder::Found;
use crate::base::inputs;

#[derive(Deserialize)]
struct Subject {
    bundle: String,
    digest: String,
}

/// A warning, if `bundle` has a model card where it was `found` that was not made for it.
pub(crate) fn mismatch(bundle: &Bundle, found: &Found) -> Result<Option<String>> {
    let mut contents = inputs::unrecorded(|| Contents::open(found))?;
    if !contents.names().iter().any(|name| is_of_model_card(name)) {
        return Ok(None);
    }
    let numbers = inputs::unrecorded(|| contents.read(&format!("{CALIBRATION}/{CALIBRATION_NUMBERS}")))
        .unwrap_or_default();
    let fault = match serde_json::from_slice::<Subject>(&numbers) {
        Ok(subject) if subject.digest == bundle.digest => return Ok(None),
        Ok(subject) => format!("was made for {} with the digest {}", subject.bundle, subject.digest),
        Err(_) => format!("has no {CALIBRATION_NUMBERS} that names its bundle"),
    };
    Ok(Some(format!(
        "the model card in `{CALIBRATION}` {fault}, so its numbers may not hold for this bundle; make it again with `tagcast surrogate calibrate`"
    )))
}
