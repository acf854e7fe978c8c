//! An event's particles and the decays that link them.

use std::cell::OnceCell;

use super::momentum::{Direction, Momentum};
use super::pdg;

/// Stands for no vertex.
pub(crate) const NO_VERTEX: u32 = u32::MAX;
/// No real chain of copies and decays is longer, and a cyclic record must not hang.
pub(super) const MAX_GENERATIONS: usize = 500;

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
        (status == 1) | (status == 4) | !((id == 21) | pdg::is_light_meson(id))
    }
}

const END: u32 = u32::MAX;

/// A hash table from vertices to particles, which takes one pass to build.
#[derive(Clone, Debug)]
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

#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    pub particles: Vec<Particle>,
    /// The ids of the new particles that decay away from the collision.
    pub displaced_ids: Vec<i32>,
    /// Where each particle was produced, in mm from the collision. `None` if that is unknown, or was not asked for.
    pub points: Option<Vec<[f64; 3]>>,
    by_production: OnceCell<Chains>,
    by_decay: OnceCell<Chains>,
    /// By particle.
    directions: OnceCell<Vec<OnceCell<Direction>>>,
}

impl Record {
    pub fn new(particles: Vec<Particle>) -> Self {
        Self { particles, ..Self::default() }
    }

    pub fn with_displaced(self, displaced_ids: Vec<i32>) -> Self {
        Self { displaced_ids, ..self }
    }

    pub fn final_state(&self) -> impl Iterator<Item = &Particle> {
        self.particles.iter().filter(|particle| particle.status == 1)
    }

    /// It is kept, since it costs a third as much as a clustering, and every clustering needs it.
    #[inline]
    pub(super) fn direction(&self, index: usize) -> Direction {
        let directions = self.directions.get_or_init(|| vec![OnceCell::new(); self.particles.len()]);
        *directions[index].get_or_init(|| self.particles[index].momentum.direction())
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

    fn entering(&self, vertex: u32) -> impl Iterator<Item = &Particle> + Clone + use<'_> {
        self.at_vertex(&self.by_decay, |particle| particle.decay, vertex)
            .map(|position| &self.particles[position])
    }

    /// Sherpa passes many particles through one vertex, so of several mothers it is the earlier copy, or else the first.
    pub fn mother(&self, daughter: &Particle) -> Option<&Particle> {
        let mut mothers = self.entering(daughter.production);
        mothers.clone().take(MAX_GENERATIONS).find(|mother| mother.id == daughter.id).or(mothers.next())
    }

    /// As [`Self::mother`], by position in the record.
    pub(super) fn mother_index(&self, daughter: usize) -> Option<usize> {
        self.particles.element_offset(self.mother(&self.particles[daughter])?)
    }

    /// Both are positions in the record.
    pub(super) fn first_mother(&self, daughter: usize) -> Option<usize> {
        self.at_vertex(&self.by_decay, |particle| particle.decay, self.particles[daughter].production).next()
    }

    /// Whether no other particle enters the vertex where it ends.
    pub(super) fn ends_alone(&self, particle: &Particle) -> bool {
        self.entering(particle.decay).nth(1).is_none()
    }

    pub(super) fn next_copy(&self, particle: &Particle) -> Option<&Particle> {
        self.daughters(particle).find(|daughter| daughter.id == particle.id)
    }

    pub(super) fn is_last_copy(&self, particle: &Particle) -> bool {
        self.next_copy(particle).is_none()
    }

    /// Follows the decays from the particle at `index`, and gives the first on each branch for which `is_end` holds.
    pub(super) fn descendants(&self, index: usize, is_end: impl Fn(&Particle) -> bool) -> Vec<usize> {
        let (mut found, mut open) = (Vec::new(), vec![index]);
        for _ in 0..MAX_GENERATIONS {
            let Some(index) = open.pop() else { break };
            if is_end(&self.particles[index]) {
                found.push(index);
            } else {
                open.extend(self.daughter_indices(&self.particles[index]).take(MAX_GENERATIONS));
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}
