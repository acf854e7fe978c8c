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

impl Particle {
    /// What a reader may give where no momentum is needed. It cannot pass for a number.
    pub const UNREAD: Momentum = Momentum { px: f64::NAN, py: f64::NAN, pz: f64::NAN, energy: f64::NAN };

    /// Gluons and light mesons that decay are half of an event, and only their places in the record are read.
    #[inline(always)]
    pub fn needs_momentum(id: i32, status: i32) -> bool {
        (status == 1) | (status == 4) | !((id == 21) | (100..400).contains(&id.unsigned_abs()))
    }
}

const END: u32 = u32::MAX;

/// A hash table from vertices to particles, which takes one pass to build.
#[derive(Debug)]
struct Chains {
    /// By bucket.
    first: Vec<u32>,
    /// By particle, the next one in its bucket.
    next: Vec<u32>,
}

impl Chains {
    fn new(vertices: impl ExactSizeIterator<Item = u32> + DoubleEndedIterator) -> Self {
        let mut chains = Self { first: vec![END; vertices.len() + 1], next: vec![END; vertices.len()] };
        for (position, vertex) in vertices.enumerate().rev().filter(|(_, vertex)| *vertex != NO_VERTEX) {
            let bucket = chains.bucket(vertex);
            chains.next[position] = std::mem::replace(&mut chains.first[bucket], position as u32);
        }
        chains
    }

    fn bucket(&self, vertex: u32) -> usize {
        ((u64::from(vertex.wrapping_mul(0x9e37_79b9)) * self.first.len() as u64) >> 32) as usize
    }
}

#[derive(Debug, Default)]
pub(crate) struct Record {
    pub particles: Vec<Particle>,
    by_production: OnceCell<Chains>,
    by_decay: OnceCell<Chains>,
}

impl Record {
    pub fn new(particles: Vec<Particle>) -> Self {
        Self { particles, ..Self::default() }
    }

    pub fn final_state(&self) -> impl Iterator<Item = &Particle> {
        self.particles.iter().filter(|particle| particle.status == 1)
    }

    /// The particles whose `end` is `vertex`, in order. `index` has them all by that end, and is filled on first use.
    fn at_vertex<'a>(
        &'a self,
        index: &'a OnceCell<Chains>,
        end: fn(&Particle) -> u32,
        vertex: u32,
    ) -> impl Iterator<Item = usize> + Clone + use<'a> {
        let chains = index.get_or_init(|| Chains::new(self.particles.iter().map(end)));
        let link = |position: u32| Some(position as usize).filter(|_| position != END);
        let first = link(chains.first[chains.bucket(vertex)]).filter(|_| vertex != NO_VERTEX);
        std::iter::successors(first, move |&position| link(chains.next[position]))
            .filter(move |&position| end(&self.particles[position]) == vertex)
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
