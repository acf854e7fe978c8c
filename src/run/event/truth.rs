//! An event's truth: its jets and particle lists, each made once however many cards and outcomes ask for it.

use std::cell::OnceCell;

use super::random;
use crate::base::error::{Result, bail};
use crate::events::event::{Content, Event};
use crate::expr::{Identity, List, Object, PARTICLES, sort_by_pt};
use crate::physics::attribute::Attribute;
use crate::physics::family::Relation;
use crate::physics::jet::Jets;
use crate::physics::labels::Truth;
use crate::physics::momentum::Momentum;
use crate::physics::particles::ParticleDefinition;
use crate::physics::record::Record;
use crate::physics::stable::{Constituents, StableHadrons};
use crate::run::graph::Clustering;

pub(in crate::run) struct TruthEvent {
    pub event: Event,
    /// These two are by the graph's clustering.
    clusterings: Vec<Clustering>,
    jets: Vec<Option<Jets>>,
    particles: Vec<(ParticleDefinition, List)>,
    constituents: Vec<(Identity, List)>,
    labels: OnceCell<Truth>,
    digest: OnceCell<[u8; 32]>,
}

fn record(event: &Event) -> Result<&Record> {
    match &event.content {
        Content::Particles(record) => Ok(record),
        Content::Jets(_) => {
            bail!("the card needs particles, and a jet table has none"; "run it on HepMC events")
        }
    }
}

/// The particles at these positions of the record.
fn objects(record: &Record, positions: &[usize]) -> Vec<Object> {
    let object = |&index: &usize| {
        Object::new(Identity { collection: PARTICLES, index }, record.particles[index].momentum, None)
    };
    positions.iter().map(object).collect()
}

impl TruthEvent {
    pub fn new(event: Event, clusterings: &[Clustering]) -> Self {
        let (particles, constituents, labels, digest) = Default::default();
        Self {
            event,
            clusterings: clusterings.into(),
            jets: clusterings.iter().map(|_| None).collect(),
            particles,
            constituents,
            labels,
            digest,
        }
    }

    pub fn digest(&self) -> &[u8; 32] {
        self.digest.get_or_init(|| random::digest(&self.event))
    }

    pub fn jets(&mut self, collection: usize) -> Result<List> {
        let clustering = self.clusterings[collection];
        let object = |(index, momentum)| Object::new(Identity { collection, index }, momentum, None);
        let jets = match (&self.event.content, &mut self.jets[collection]) {
            (Content::Jets(rows), _) => {
                let of_row = |(index, momentum)| Object::of_table(Identity { collection, index }, momentum);
                return Ok(rows.iter().map(|row| row.momentum).enumerate().map(of_row).collect());
            }
            (_, Some(jets)) => jets,
            (Content::Particles(record), unmade) => {
                unmade.insert(Jets::new(record, clustering.definition, clustering.min_pt)?)
            }
        };
        Ok(jets.jets.iter().map(|jet| jet.momentum).enumerate().map(object).collect())
    }

    pub fn particles(&mut self, definition: ParticleDefinition) -> Result<List> {
        if let Some((_, list)) = self.particles.iter().find(|(made, _)| *made == definition) {
            return Ok(list.clone());
        }
        let record = record(&self.event)?;
        let list = record.select(definition).into_iter().map(|particle| {
            let others = Vec::from_iter(particle.parts.into_iter().filter(|&part| part != particle.index));
            let parts = if others.is_empty() { None } else { Some(objects(record, &others).into()) };
            Object::new(Identity { collection: PARTICLES, index: particle.index }, particle.momentum, parts)
        });
        Ok(self.particles.push_mut((definition, list.collect())).1.clone())
    }

    /// A single particle has none.
    pub fn constituents(&mut self, jet: Identity) -> Result<List> {
        if let Some((_, list)) = self.constituents.iter().find(|(made, _)| *made == jet) {
            return Ok(list.clone());
        }
        let record = record(&self.event)?;
        let Some(Some(jets)) = self.jets.get(jet.collection) else { return Ok([].into()) };
        let mut constituents = objects(record, &jets.jets[jet.index].constituents);
        sort_by_pt(&mut constituents);
        Ok(self.constituents.push_mut((jet, constituents.into())).1.clone())
    }

    /// By falling pT.
    pub fn relatives(&self, particle: Identity, relation: Relation) -> Result<List> {
        let record = record(&self.event)?;
        let mut relatives = objects(record, &record.relatives(particle.index, relation));
        sort_by_pt(&mut relatives);
        Ok(relatives.into())
    }

    /// The record, and a jet's particles in it at this convention. `None` in a jet table.
    pub fn constituents_at(&self, jet: Identity, stable: &StableHadrons) -> Option<(&Record, Constituents)> {
        let Content::Particles(record) = &self.event.content else { return None };
        let jets = self.jets[jet.collection].as_ref()?;
        Some((record, stable.constituents(record, &jets.jets[jet.index], jets.definition.radius)))
    }

    pub fn attribute(&self, object: Identity, attribute: Attribute) -> Option<f64> {
        match &self.event.content {
            Content::Jets(rows) => Some(rows[object.index].attributes[attribute]),
            Content::Particles(record) if object.collection == PARTICLES => {
                record.attribute(object.index, attribute)
            }
            Content::Particles(record) => {
                let labels = || self.labels.get_or_init(|| Truth::new(record));
                self.jets[object.collection].as_ref()?.attribute(object.index, attribute, record, labels)
            }
        }
    }

    pub fn has_vertices(&self) -> bool {
        matches!(&self.event.content, Content::Particles(record) if record.points.is_some())
    }

    /// Unsigned, if the object is a single particle.
    pub fn particle_id(&self, object: &Object) -> Option<u32> {
        let identity = object.identity().filter(|identity| identity.collection == PARTICLES)?;
        Some(record(&self.event).ok()?.particles[identity.index].id.unsigned_abs())
    }

    /// What the real tagger gave, if a jet table has it in this `column`.
    pub fn true_output(&self, jet: Identity, column: usize) -> Option<f64> {
        let Content::Jets(rows) = &self.event.content else { return None };
        rows[jet.index].outputs.get(column).copied()
    }

    /// Before any smearing.
    pub fn momentum(&self, object: Identity) -> Option<Momentum> {
        Some(match &self.event.content {
            Content::Jets(rows) => rows[object.index].momentum,
            Content::Particles(record) if object.collection == PARTICLES => {
                record.particles[object.index].momentum
            }
            Content::Particles(_) => self.jets[object.collection].as_ref()?.jets[object.index].momentum,
        })
    }

    /// Keys an object's random numbers. A group is known by its parts, in any order.
    pub fn fingerprint(&self, object: &Object) -> u64 {
        if let Some(identity) = object.identity()
            && let Some(momentum) = self.momentum(identity)
        {
            return random::fingerprint(&momentum, identity.collection != PARTICLES);
        }
        let parts = object.parts().iter().map(|part| self.fingerprint(part).wrapping_pow(3).rotate_left(17));
        parts.fold(1, u64::wrapping_add)
    }
}
