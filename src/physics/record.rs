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
    /// Production vertex and index of every particle, sorted.
    by_vertex: OnceCell<Vec<(u32, u32)>>,
}

impl Record {
    pub fn new(particles: Vec<Particle>) -> Self {
        Self { particles, by_vertex: OnceCell::new() }
    }

    pub fn final_state(&self) -> impl Iterator<Item = &Particle> {
        self.particles.iter().filter(|particle| particle.status == 1)
    }

    pub fn daughters(&self, mother: &Particle) -> impl Iterator<Item = &Particle> + Clone + use<'_> {
        let index = self.by_vertex.get_or_init(|| {
            let linked =
                self.particles.iter().zip(0..).filter(|(particle, _)| particle.production != NO_VERTEX);
            let mut index: Vec<_> =
                linked.map(|(particle, position)| (particle.production, position)).collect();
            index.sort_unstable();
            index
        });
        let decay = mother.decay;
        index[index.partition_point(|&(vertex, _)| vertex < decay)..]
            .iter()
            .take_while(move |&&(vertex, _)| vertex == decay)
            .map(|&(_, position)| &self.particles[position as usize])
    }
}
