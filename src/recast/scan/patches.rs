//! A scan as a pyhf patch set.

use serde_json::Value;

use super::exports::ScanResult;
use super::points::Point;
use crate::recast::model::SignalModel;
use crate::stats::patch::{NamedPatch, PatchMetadata, patch_set};

/// The points' signals as patches of one background-only workspace: that of the first point.
#[derive(Default)]
pub(crate) struct Patches {
    pub background: Option<Value>,
    patches: Vec<NamedPatch>,
}

impl Patches {
    pub fn add(&mut self, point: &Point, model: &SignalModel) {
        let patch = model.patch_from(self.background.get_or_insert_with(|| model.background_only()));
        let metadata = PatchMetadata { name: point.name.clone(), values: point.values.clone() };
        self.patches.push(NamedPatch { metadata, patch });
    }

    pub fn set(&self, result: &ScanResult) -> Option<Value> {
        Some(patch_set(
            self.background.as_ref()?,
            &format!("Signals for {}", result.card),
            &result.parameters,
            &self.patches,
        ))
    }
}
