//! An event's particles and the decays that link them.

use std::cell::OnceCell;

use super::momentum::Momentum;

/// Stands for no vertex.
pub(crate) const NO_VERTEX: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Particle {
    pub id: i32,
    pub status: i32,
    pub momentum: Momentum,
    /// The vertices where it starts and ends, numbered in any way within the event.
    pub production: u32,
    pub decay: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Record {
    pub particles: Vec<Particle>,
    /// A vertex and the position of every particle, sorted.
    by_production: OnceCell<Vec<(u32, u32)>>,
    by_decay: OnceCell<Vec<(u32, u32)>>,
}

impl Record {
    pub fn new(particles: Vec<Particle>) -> Self {
        Self { particles, ..Self::default() }
    }

    pub fn final_state(&self) -> impl Iterator<Item = &Particle> {
        self.particles.iter().filter(|particle| particle.status == 1)
    }

    /// The particles whose `end` is `vertex`. `index` has them all by that end, and is filled on first use.
    fn at_vertex<'a>(
        &'a self,
        index: &'a OnceCell<Vec<(u32, u32)>>,
        end: fn(&Particle) -> u32,
        vertex: u32,
    ) -> impl Iterator<Item = usize> + Clone + use<'a> {
        let index = index.get_or_init(|| {
            let mut index =
                Vec::from_iter(self.particles.iter().map(end).zip(0..).filter(|(own, _)| *own != NO_VERTEX));
            index.sort_unstable();
            index
        });
        let later = &index[index.partition_point(|&(own, _)| own < vertex)..];
        later.iter().take_while(move |&&(own, _)| own == vertex).map(|&(_, position)| position as usize)
    }

    pub fn daughter_indices(&self, mother: &Particle) -> impl Iterator<Item = usize> + Clone + use<'_> {
        self.at_vertex(&self.by_production, |particle| particle.production, mother.decay)
    }

    pub fn daughters(&self, mother: &Particle) -> impl Iterator<Item = &Particle> + Clone + use<'_> {
        self.daughter_indices(mother).map(|position| &self.particles[position])
    }

    /// The first, if there are several.
    pub fn mother(&self, daughter: &Particle) -> Option<&Particle> {
        self.at_vertex(&self.by_decay, |particle| particle.decay, daughter.production)
            .next()
            .map(|position| &self.particles[position])
    }
}
