//! What a card needs of the event record.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::card::plan::Plan;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Needs {
    /// The card means nothing on parton-level events.
    pub needs_hadrons: bool,
    /// The card reads flavours, truth labels or promptness.
    #[serde(default)]
    pub needs_decays: bool,
}

impl Needs {
    pub fn of(plan: &Plan) -> Self {
        Self {
            needs_hadrons: plan.needs_hadrons(),
            needs_decays: plan.attributes(true).iter().any(|attribute| attribute.needs_decays()),
        }
    }
}
