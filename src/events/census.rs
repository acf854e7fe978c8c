//! What the particle records of a run hold and lack, for the warnings about them.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::physics::pdg;
use crate::physics::record::Record;

const LISTED_IDS: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Census {
    /// Events with quarks or gluons in their final state.
    pub parton_level_events: u64,
    /// Events whose record has nothing but beams and final particles.
    #[serde(default)]
    pub events_without_decays: u64,
    /// Some ids of stable particles, other than neutrinos, that count as invisible.
    pub invisible_ids: BTreeSet<u32>,
}

impl Census {
    pub fn add(&mut self, record: &Record) {
        self.parton_level_events += u64::from(record.final_state().any(|p| pdg::is_parton(p.id)));
        self.events_without_decays += u64::from(record.particles.iter().all(|p| matches!(p.status, 1 | 4)));
        let ids =
            record.final_state().map(|p| p.id).filter(|&id| !pdg::is_visible(id) && !pdg::is_neutrino(id));
        self.note_invisible(ids.map(i32::unsigned_abs));
    }

    fn note_invisible(&mut self, ids: impl Iterator<Item = u32>) {
        for id in ids {
            self.invisible_ids.insert(id);
            if self.invisible_ids.len() > LISTED_IDS {
                self.invisible_ids.pop_last();
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.parton_level_events = self.parton_level_events.saturating_add(other.parton_level_events);
        self.events_without_decays = self.events_without_decays.saturating_add(other.events_without_decays);
        self.note_invisible(other.invisible_ids.iter().copied());
    }
}
