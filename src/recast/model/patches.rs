//! A signal's model as a JSON patch of a background-only workspace.

use serde_json::{Value, json};

use super::SignalModel;
use super::samples::SIGNAL;
use crate::stats::workspace::Workspace;

impl SignalModel {
    pub fn background_only(&self) -> Value {
        self.published.clone().unwrap_or_else(|| {
            let mut workspace = self.workspace.clone();
            workspace
                .channels
                .iter_mut()
                .for_each(|channel| channel.samples.retain(|sample| sample.name != SIGNAL));
            json!(workspace)
        })
    }

    /// The JSON patch that turns `base` into this workspace. It only adds the signal and drops channels
    /// if `base` is the model's own background.
    pub fn patch_from(&self, base: &Value) -> Value {
        let replace =
            |key: &str, value: Value| json!({"op": "replace", "path": format!("/{key}"), "value": value});
        let Workspace { channels, observations, measurements, .. } = &self.workspace;
        let mut operations = vec![replace("measurements", json!(measurements))];
        if *base != self.background_only() {
            operations
                .extend([replace("channels", json!(channels)), replace("observations", json!(observations))]);
            return operations.into();
        }
        operations.extend(self.changes(base, "channels"));
        operations.extend(self.changes(base, "observations"));
        operations.into()
    }

    /// The patch in the form that experiments publish, which is all that spey reads: it adds the signal and
    /// removes channels, and leaves the measurement as it is.
    pub fn plain_patch_from(&self, base: &Value) -> Value {
        self.changes(base, "channels").into()
    }

    /// The operations on one list of `base`. They start from its end, so that none moves the next one's entry.
    fn changes(&self, base: &Value, list: &str) -> Vec<Value> {
        let mut operations = Vec::new();
        for (index, entry) in base[list].as_array().map_or(&[][..], Vec::as_slice).iter().enumerate().rev() {
            match self.workspace.channels.iter().find(|channel| entry["name"] == channel.name) {
                None => operations.push(json!({"op": "remove", "path": format!("/{list}/{index}")})),
                Some(channel) => {
                    if let Some(signal) = channel.samples.first()
                        && signal.name == SIGNAL
                        && list == "channels"
                    {
                        let path = format!("/channels/{index}/samples/0");
                        operations.push(json!({"op": "add", "path": path, "value": signal}));
                    }
                }
            }
        }
        operations
    }
}
