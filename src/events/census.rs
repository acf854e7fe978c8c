//! What the particle records of a run hold and lack, for the warnings about them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::physics::pdg::{self, BOTTOM, GLUON, PHOTON, TAU};
use crate::physics::record::{NO_VERTEX, Particle, Record};
use crate::physics::unwritten_bosons::UnwrittenBosons;

const LISTED_IDS: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Census {
    /// Events with quarks or gluons in their final state.
    pub parton_level_events: u64,
    /// Events whose record has nothing but beams and final particles.
    pub events_without_decays: u64,
    /// Events whose record has nothing but beams.
    pub empty_events: u64,
    /// Other events in which no particle is final.
    pub events_without_final_state: u64,
    /// Events with no quark, gluon, heavy boson or new particle.
    pub events_without_hard_process: u64,
    /// Events with a top quark or heavy boson whose decay is not in the record.
    pub events_with_undecayed_resonances: u64,
    /// Events with two quarks that seem to come from a boson which is not in the record.
    pub events_with_unwritten_hadronic_bosons: u64,
    /// Events with two quarks or two leptons of that kind.
    pub events_with_unwritten_bosons: u64,
    pub events_with_b_quarks: u64,
    pub events_with_b_hadrons: u64,
    pub events_with_taus: u64,
    /// Events in which a new particle decays away from the collision.
    pub events_with_displaced_decays: u64,
    /// Some ids of those particles.
    pub displaced_ids: BTreeSet<u32>,
    /// Some ids of stable particles that count as invisible, and are not known to be.
    pub invisible_ids: BTreeSet<u32>,
    /// Events whose final state is all invisible, and some ids in it.
    pub invisible_events: u64,
    pub invisible_event_ids: BTreeSet<u32>,
    /// Some ids of stable new particles that count as visible.
    pub charged_ids: BTreeSet<u32>,
}

fn note(listed: &mut BTreeSet<u32>, ids: impl IntoIterator<Item = u32>) {
    for id in ids {
        listed.insert(id);
        if listed.len() > LISTED_IDS {
            listed.pop_last();
        }
    }
}

/// Light mesons, photons and the shower's gluons are most of an event, and tell nothing about it.
fn is_telling(particle: &Particle) -> bool {
    let code = particle.id.unsigned_abs();
    !(pdg::is_light_meson(particle.id) | (code == PHOTON) | (code == GLUON) & (particle.status != 1))
}

impl Census {
    pub fn add(&mut self, record: &Record) {
        let all = || record.particles.iter();
        let is_empty = all().all(|particle| particle.status == 4);
        self.empty_events += u64::from(is_empty);
        self.events_without_final_state +=
            u64::from(!is_empty && !all().rev().any(|particle| particle.status == 1));
        self.events_without_decays += u64::from(all().all(|particle| matches!(particle.status, 1 | 4)));
        let is_hard = |id: i32| pdg::is_parton(id) || pdg::is_top_or_boson(id) || pdg::is_new(id);
        self.events_without_hard_process += u64::from(!all().any(|particle| is_hard(particle.id)));
        self.events_with_displaced_decays += u64::from(!record.displaced_ids.is_empty());
        note(&mut self.displaced_ids, record.displaced_ids.iter().map(|id| id.unsigned_abs()));

        let final_ids = || all().rev().filter(|particle| particle.status == 1).map(|particle| particle.id);
        if !final_ids().any(pdg::is_visible) {
            self.invisible_events += 1;
            note(&mut self.invisible_event_ids, final_ids().map(i32::unsigned_abs));
        }

        let telling = Vec::from_iter(all().filter(|particle| is_telling(particle)));
        self.add_flavours(&telling);
        self.add_stable(&telling);
        self.add_resonances(record, &telling);
    }

    fn add_flavours(&mut self, particles: &[&Particle]) {
        let ids = || particles.iter().map(|particle| particle.id);
        self.events_with_b_quarks += u64::from(ids().any(|id| id.unsigned_abs() == BOTTOM));
        self.events_with_b_hadrons += u64::from(ids().any(|id| pdg::heaviest_quark(id) == Some(BOTTOM)));
        self.events_with_taus += u64::from(ids().any(|id| id.unsigned_abs() == TAU));
    }

    fn add_stable(&mut self, particles: &[&Particle]) {
        let mut has_partons = false;
        for particle in particles.iter().filter(|particle| particle.status == 1) {
            let code = particle.id.unsigned_abs();
            has_partons |= pdg::is_parton(particle.id);
            if !pdg::is_visible(particle.id) {
                self.note_invisible(code);
            } else if pdg::is_new(particle.id) {
                note(&mut self.charged_ids, [code]);
            }
        }
        self.parton_level_events += u64::from(has_partons);
    }

    fn add_resonances(&mut self, record: &Record, particles: &[&Particle]) {
        let heavy = Vec::from_iter(particles.iter().filter(|particle| pdg::is_top_or_boson(particle.id)));
        // A record may have copies that lead nowhere beside the one that decays.
        let lacks_links = !heavy.is_empty() && heavy.iter().all(|particle| particle.decay == NO_VERTEX);
        let is_stable = heavy.iter().any(|particle| particle.status == 1);
        self.events_with_undecayed_resonances += u64::from(is_stable || lacks_links);
        let unwritten = UnwrittenBosons::find(record, particles);
        self.events_with_unwritten_hadronic_bosons += u64::from(unwritten.to_quarks);
        self.events_with_unwritten_bosons += u64::from(unwritten.to_quarks || unwritten.to_leptons);
    }

    fn note_invisible(&mut self, code: u32) {
        if !pdg::is_known_invisible(code) {
            note(&mut self.invisible_ids, [code]);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (count, more) in [
            (&mut self.parton_level_events, other.parton_level_events),
            (&mut self.events_without_decays, other.events_without_decays),
            (&mut self.invisible_events, other.invisible_events),
            (&mut self.empty_events, other.empty_events),
            (&mut self.events_without_final_state, other.events_without_final_state),
            (&mut self.events_without_hard_process, other.events_without_hard_process),
            (&mut self.events_with_undecayed_resonances, other.events_with_undecayed_resonances),
            (&mut self.events_with_unwritten_hadronic_bosons, other.events_with_unwritten_hadronic_bosons),
            (&mut self.events_with_unwritten_bosons, other.events_with_unwritten_bosons),
            (&mut self.events_with_b_quarks, other.events_with_b_quarks),
            (&mut self.events_with_b_hadrons, other.events_with_b_hadrons),
            (&mut self.events_with_taus, other.events_with_taus),
            (&mut self.events_with_displaced_decays, other.events_with_displaced_decays),
        ] {
            *count = count.saturating_add(more);
        }
        note(&mut self.displaced_ids, other.displaced_ids.iter().copied());
        note(&mut self.invisible_event_ids, other.invisible_event_ids.iter().copied());
        note(&mut self.charged_ids, other.charged_ids.iter().copied());
        for &code in &other.invisible_ids {
            self.note_invisible(code);
        }
    }

    /// What matters whatever the card reads. `events` is how many were counted.
    pub fn warnings(&self, events: u64, expects_long_lived: bool) -> Vec<String> {
        let mut found = Vec::new();
        let without_final_state =
            if self.empty_events == events { events } else { self.events_without_final_state };
        if without_final_state > 0 {
            found.push(format!(
                "{without_final_state} of its {events} events have no final state, and so no jets, leptons or missing momentum; give stable particles the status 1"
            ));
        }
        if self.invisible_events == events && !self.invisible_event_ids.is_empty() {
            found.push(format!(
                "its events hold only invisible particles, with PDG ids {:?}; shower them, or generate them with a jet",
                Vec::from_iter(&self.invisible_event_ids)
            ));
        }
        if self.events_with_displaced_decays > 0 && !expects_long_lived {
            found.push(format!(
                "in {} of its {events} events, long-lived particles with PDG ids {:?} decay far from the collision; their products count as prompt, though a search for prompt objects would miss many of them",
                self.events_with_displaced_decays,
                Vec::from_iter(&self.displaced_ids)
            ));
        }
        if !self.invisible_ids.is_empty() {
            found.push(format!(
                "its stable particles with PDG ids {:?} count as invisible, which is wrong if they have charge or colour, or should have decayed",
                Vec::from_iter(&self.invisible_ids)
            ));
        }
        if !self.charged_ids.is_empty() {
            found.push(format!(
                "its stable new particles with PDG ids {:?} are charged, and count as visible with their whole momentum, which is not how a detector sees them; check that they should not have decayed",
                Vec::from_iter(&self.charged_ids)
            ));
        }
        found
    }
}
