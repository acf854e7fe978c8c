//! A particle's mother, daughters and stable descendants.

use super::record::{MAX_GENERATIONS, Record};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Relation {
    /// The nearest ancestor that is no earlier copy of the particle.
    Mother,
    /// What its last copy decays to.
    Daughters,
    /// The stable particles that come from it, through any number of decays.
    Descendants,
}

impl Relation {
    pub const ALL: [(Self, &str); 3] =
        [(Self::Mother, "mother"), (Self::Daughters, "daughters"), (Self::Descendants, "descendants")];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|(_, known)| *known == name).map(|(relation, _)| *relation)
    }
}

impl Record {
    /// Both `index` and the results are positions in the record.
    pub fn relatives(&self, index: usize, relation: Relation) -> Vec<usize> {
        let is_copy = |other: &usize| self.particles[*other].id == self.particles[index].id;
        let daughters = |mother: usize| self.daughter_indices(&self.particles[mother]);
        match relation {
            Relation::Mother => {
                let ancestors = std::iter::successors(Some(index), |&daughter| self.mother_index(daughter));
                Vec::from_iter(ancestors.take(MAX_GENERATIONS).find(|ancestor| !is_copy(ancestor)))
            }
            Relation::Daughters => {
                let copies = std::iter::successors(Some(index), |&copy| daughters(copy).find(is_copy));
                daughters(copies.take(MAX_GENERATIONS).last().unwrap_or(index)).collect()
            }
            Relation::Descendants => self.stable_descendants(index),
        }
    }

    /// All partons of a string lead to the same hadrons, so each vertex is entered only once.
    fn stable_descendants(&self, index: usize) -> Vec<usize> {
        let (mut entered, mut open, mut found) = (std::collections::HashSet::new(), vec![index], Vec::new());
        while let Some(position) = open.pop() {
            let particle = &self.particles[position];
            if particle.status == 1 && position != index {
                found.push(position);
            } else if entered.insert(particle.decay) {
                open.extend(self.daughter_indices(particle));
            }
        }
        found.sort_unstable();
        found
    }
}
