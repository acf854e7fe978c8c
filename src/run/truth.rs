//! An event's jets and particle lists, each made once however many cards and outcomes ask for it.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use super::draws;
use crate::base::error::Result;
use crate::events::{Content, Event};
use crate::expr::{Identity, List, Object, PARTICLES};
use crate::physics::jet::Jets;
use crate::physics::jet_definition::JetDefinition;
use crate::physics::labels::Truth;
use crate::physics::particles::ParticleDefinition;
use crate::physics::record::Record;

pub(super) struct TruthEvent<'a> {
    pub event: &'a Event,
    labels: OnceCell<Truth>,
    digest: OnceCell<[u8; 32]>,
    jets: RefCell<Vec<Rc<Jets>>>,
    particles: RefCell<Vec<(ParticleDefinition, List)>>,
}

/// The particles at these positions of the record.
pub(super) fn objects(record: &Record, positions: &[usize]) -> Vec<Object> {
    let object = |&index: &usize| {
        Object::new(Identity { collection: PARTICLES, index }, record.particles[index].momentum, None)
    };
    positions.iter().map(object).collect()
}

impl<'a> TruthEvent<'a> {
    pub fn new(event: &'a Event) -> Self {
        let (labels, digest, jets, particles) = Default::default();
        Self { event, labels, digest, jets, particles }
    }

    /// `None` for a jet table.
    pub fn record(&self) -> Option<&'a Record> {
        if let Content::Particles(record) = &self.event.content { Some(record) } else { None }
    }

    pub fn labels(&self, record: &Record) -> &Truth {
        self.labels.get_or_init(|| Truth::new(record))
    }

    pub fn digest(&self) -> &[u8; 32] {
        self.digest.get_or_init(|| draws::digest(self.event))
    }

    pub fn jets(&self, record: &Record, definition: JetDefinition) -> Result<Rc<Jets>> {
        let mut made = self.jets.borrow_mut();
        if let Some(jets) = made.iter().find(|jets| jets.definition == definition) {
            return Ok(jets.clone());
        }
        Ok(made.push_mut(Rc::new(Jets::new(record, definition)?)).clone())
    }

    pub fn particles(&self, record: &Record, definition: ParticleDefinition) -> List {
        let mut made = self.particles.borrow_mut();
        if let Some((_, list)) = made.iter().find(|(own, _)| *own == definition) {
            return list.clone();
        }
        let list = record.select(definition).into_iter().map(|own| {
            let others = Vec::from_iter(own.parts.into_iter().filter(|&part| part != own.index));
            let parts = (!others.is_empty()).then(|| objects(record, &others).into());
            Object::new(Identity { collection: PARTICLES, index: own.index }, own.momentum, parts)
        });
        made.push_mut((definition, list.collect())).1.clone()
    }
}
