//! Sequential recombination (kt, Cambridge/Aachen, anti-kt) in the E-scheme.
//!
//! The smallest distance is always between geometric nearest neighbours (Cacciari and Salam,
//! hep-ph/0512210), and only neighbours within the radius matter. So the cylinder is cut into tiles
//! at least one radius wide, and each pseudojet looks at nine tiles only.

use std::f64::consts::{PI, TAU};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::momentum::{Direction, Momentum, delta_phi};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Algorithm {
    #[serde(alias = "anti-kt", alias = "anti_kt")]
    Antikt,
    Kt,
    #[serde(alias = "ca", alias = "cambridge-aachen")]
    Cambridge,
}

impl Algorithm {
    pub fn name(self) -> &'static str {
        match self {
            Self::Antikt => "antikt",
            Self::Kt => "kt",
            Self::Cambridge => "cambridge",
        }
    }

    /// The momentum factor of the distance measure, kept finite so that distances stay ordered.
    fn scale(self, momentum: &Momentum) -> f64 {
        let pt2 = momentum.pt2().clamp(1e-200, 1e200);
        match self {
            Self::Antikt => 1.0 / pt2,
            Self::Kt => pt2,
            Self::Cambridge => 1.0,
        }
    }
}

/// A radius that joins everything into one jet.
pub(crate) const UNBOUNDED: f64 = 1e6;

pub(crate) struct Node {
    pub momentum: Momentum,
    pub parents: Option<[usize; 2]>,
}

/// A clustering history: first the inputs in their order, then each merger as it happened.
pub(crate) struct Tree {
    pub nodes: Vec<Node>,
    /// The nodes that became inclusive jets.
    pub jets: Vec<usize>,
}

impl Tree {
    /// The positions, among the inputs, of the particles under `node`.
    pub fn constituents(&self, node: usize) -> Vec<usize> {
        let (mut found, mut open) = (Vec::new(), vec![node]);
        while let Some(node) = open.pop() {
            match self.nodes[node].parents {
                Some(parents) => open.extend(parents),
                None => found.push(node),
            }
        }
        found.sort_unstable();
        found
    }
}

const NONE: usize = usize::MAX;
/// Tiles end here; what lies further forward shares the outermost ones.
const TILED_RAPIDITY: f64 = 10.0;
const MIN_TILE_WIDTH: f64 = 0.2;

struct Tiling {
    lowest: f64,
    width: f64,
    rows: usize,
    columns: usize,
    /// The lowest and highest rapidity and the central azimuth of each tile.
    extents: Vec<[f64; 3]>,
    /// The direction and slot of each pseudojet, tile by tile.
    tiles: Vec<Vec<(Direction, usize)>>,
}

impl Tiling {
    fn new(directions: &[Direction], radius: f64) -> Self {
        let rapidities = || directions.iter().map(|d| d.rapidity.clamp(-TILED_RAPIDITY, TILED_RAPIDITY));
        let (lowest, highest) = (rapidities().fold(0.0, f64::min), rapidities().fold(0.0, f64::max));
        let width = radius.max(MIN_TILE_WIDTH);
        let rows = (((highest - lowest) / width) as usize).max(1);
        // With fewer than three columns, a tile would be its own neighbour.
        let columns = Some((TAU / width) as usize).filter(|&columns| columns >= 3).unwrap_or(1);
        let extent = |tile: usize| {
            let (row, phi) = (tile / columns, ((tile % columns) as f64 + 0.5) / columns as f64 * TAU - PI);
            let low = if row == 0 { f64::MIN } else { lowest + row as f64 * width };
            [low, if row + 1 == rows { f64::MAX } else { lowest + (row + 1) as f64 * width }, phi]
        };
        let extents = (0..rows * columns).map(extent).collect();
        Self { lowest, width, rows, columns, extents, tiles: vec![Vec::new(); rows * columns] }
    }

    fn tile(&self, direction: Direction) -> usize {
        let row = (((direction.rapidity - self.lowest) / self.width) as usize).min(self.rows - 1);
        let column = (((direction.phi + PI) / TAU * self.columns as f64) as usize).min(self.columns - 1);
        row * self.columns + column
    }

    #[inline(always)]
    fn around(&self, tile: usize, mut visit: impl FnMut(usize)) {
        let (row, column, last) = (tile / self.columns, tile % self.columns, self.columns - 1);
        let left = if column == 0 { last } else { column - 1 };
        let right = if column == last { 0 } else { column + 1 };
        for row in row.saturating_sub(1)..(row + 2).min(self.rows) {
            for column in &[column, left, right][..self.columns.min(3)] {
                visit(row * self.columns + column);
            }
        }
    }

    /// No point of `tile` is nearer to `direction` than the root of this.
    fn gap2(&self, direction: Direction, tile: usize) -> f64 {
        let [low, high, phi] = self.extents[tile];
        let dy = (low - direction.rapidity).max(direction.rapidity - high).max(0.0);
        let dphi = (delta_phi(direction.phi, phi) - PI / self.columns as f64).max(0.0);
        dy * dy + dphi * dphi - 1e-12
    }

    fn remove(&mut self, tile: usize, slot: usize) {
        if let Some(position) = self.tiles[tile].iter().position(|&(_, other)| other == slot) {
            self.tiles[tile].swap_remove(position);
        }
    }
}

struct Pseudojet {
    node: usize,
    direction: Direction,
    scale: f64,
    tile: usize,
    /// The nearest slot within the radius, or `NONE` for the beam.
    neighbour: usize,
    distance2: f64,
}

/// A tournament tree that keeps the smallest of the slots' distances at its root.
struct Smallest(Vec<(f64, usize)>);

impl Smallest {
    fn set(&mut self, slot: usize, distance: f64) {
        let mut node = self.0.len() / 2 + slot;
        self.0[node] = (distance, slot);
        while node > 1 {
            let (a, b) = (self.0[node & !1], self.0[node | 1]);
            let winner = std::hint::select_unpredictable(b.0 < a.0, b, a);
            node /= 2;
            if self.0[node] == winner {
                break;
            }
            self.0[node] = winner;
        }
    }
}

struct Clustering {
    radius2: f64,
    tiling: Tiling,
    slots: Vec<Pseudojet>,
    smallest: Smallest,
}

impl Clustering {
    fn find_neighbour(&mut self, slot: usize) {
        let direction = self.slots[slot].direction;
        let mut best = (NONE, self.radius2);
        let own = self.slots[slot].tile;
        let search = |tile: usize, best: &mut (usize, f64)| {
            for &(other, index) in &self.tiling.tiles[tile] {
                let distance2 = direction.distance2(other);
                *best = std::hint::select_unpredictable(
                    (distance2 < best.1) & (index != slot),
                    (index, distance2),
                    *best,
                );
            }
        };
        search(own, &mut best);
        self.tiling.around(own, |tile| {
            if tile != own && self.tiling.gap2(direction, tile) < best.1 {
                search(tile, &mut best);
            }
        });
        self.link(slot, best.0, best.1);
    }

    /// A pair's distance is found from the side with the smaller scale, so each slot uses its own.
    fn link(&mut self, slot: usize, neighbour: usize, distance2: f64) {
        let pseudojet = &mut self.slots[slot];
        (pseudojet.neighbour, pseudojet.distance2) = (neighbour, distance2);
        self.smallest.set(slot, distance2 * pseudojet.scale);
    }
}

/// The momenta must be finite.
pub(crate) fn cluster(momenta: &[Momentum], algorithm: Algorithm, radius: f64) -> Tree {
    let mut nodes: Vec<Node> = momenta.iter().map(|&momentum| Node { momentum, parents: None }).collect();
    let directions: Vec<Direction> = momenta.iter().map(Momentum::direction).collect();
    let mut state = Clustering {
        radius2: radius * radius,
        tiling: Tiling::new(&directions, radius),
        slots: Vec::with_capacity(momenta.len()),
        smallest: Smallest(vec![(f64::INFINITY, NONE); 2 * momenta.len().next_power_of_two()]),
    };
    let place = |state: &mut Clustering,
                 slot: usize,
                 node: usize,
                 momentum: &Momentum,
                 direction: Direction| {
        let tile = state.tiling.tile(direction);
        state.tiling.tiles[tile].push((direction, slot));
        Pseudojet { node, direction, scale: algorithm.scale(momentum), tile, neighbour: NONE, distance2: 0.0 }
    };
    for (slot, momentum) in momenta.iter().enumerate() {
        let pseudojet = place(&mut state, slot, slot, momentum, directions[slot]);
        state.slots.push(pseudojet);
    }
    (0..momenta.len()).for_each(|slot| state.find_neighbour(slot));

    let (mut jets, mut touched) = (Vec::new(), Vec::new());
    let mut visited = vec![NONE; state.tiling.tiles.len()];
    for step in 0..momenta.len() {
        let a = state.smallest.0[1].1;
        let b = state.slots[a].neighbour;
        let mut centres = [state.slots[a].tile; 3];
        state.tiling.remove(centres[0], a);
        state.smallest.set(a, f64::INFINITY);
        if b == NONE {
            // Nothing lies within the radius, so it was nobody's neighbour either.
            jets.push(state.slots[a].node);
            continue;
        }
        let parents = [state.slots[a].node, state.slots[b].node];
        let momentum = nodes[parents[0]].momentum + nodes[parents[1]].momentum;
        centres[1] = state.slots[b].tile;
        state.tiling.remove(centres[1], b);
        state.slots[b] = place(&mut state, b, nodes.len(), &momentum, momentum.direction());
        centres[2] = state.slots[b].tile;
        nodes.push(Node { momentum, parents: Some(parents) });

        let merged = state.slots[b].direction;
        let mut best = (NONE, state.radius2);
        touched.clear();
        for centre in centres {
            state.tiling.around(centre, |tile| {
                if std::mem::replace(&mut visited[tile], step) == step {
                    return;
                }
                for &(direction, slot) in state.tiling.tiles[tile].iter().filter(|entry| entry.1 != b) {
                    let (distance2, other) = (merged.distance2(direction), &state.slots[slot]);
                    if distance2 < best.1 {
                        best = (slot, distance2);
                    }
                    if distance2 < other.distance2 {
                        touched.push((slot, Some(distance2)));
                    } else if other.neighbour == a || other.neighbour == b {
                        touched.push((slot, (distance2 == other.distance2).then_some(distance2)));
                    }
                }
            });
        }
        state.link(b, best.0, best.1);
        for &(slot, to_merged) in &touched {
            match to_merged {
                Some(distance2) => state.link(slot, b, distance2),
                None => state.find_neighbour(slot),
            }
        }
    }
    Tree { nodes, jets }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The algorithm as its definition reads, in cubic time.
    fn by_definition(momenta: &[Momentum], algorithm: Algorithm, radius: f64) -> Vec<Vec<usize>> {
        let mut open: Vec<(Momentum, Vec<usize>)> =
            momenta.iter().zip(0..).map(|(&p, i)| (p, vec![i])).collect();
        let mut jets = Vec::new();
        while !open.is_empty() {
            let mut best = (f64::INFINITY, 0, 0);
            for (i, (p, _)) in open.iter().enumerate() {
                for (j, (q, _)) in open.iter().enumerate().take(i + 1) {
                    let angle =
                        if i == j { 1.0 } else { p.direction().distance2(q.direction()) / (radius * radius) };
                    let distance = algorithm.scale(p).min(algorithm.scale(q)) * angle;
                    if distance < best.0 {
                        best = (distance, i, j);
                    }
                }
            }
            let (momentum, mut members) = open.remove(best.1);
            if best.1 == best.2 {
                members.sort_unstable();
                jets.push(members);
            } else {
                open[best.2].0 = open[best.2].0 + momentum;
                open[best.2].1.extend(members);
            }
        }
        jets.sort();
        jets
    }

    #[test]
    fn tiles_give_the_jets_of_the_definition() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for count in (0..80).step_by(4) {
            let momenta: Vec<_> = (0..count)
                .map(|_| {
                    let (pt, eta) = (random.random_range(-1.0..6.0f64).exp(), random.random_range(-3.0..3.0));
                    Momentum::from_pt_eta_phi_mass(pt, eta, random.random_range(-PI..PI), 0.14)
                })
                .collect();
            for algorithm in [Algorithm::Antikt, Algorithm::Kt, Algorithm::Cambridge] {
                for radius in [0.1, 0.4, 1.0, 2.5, UNBOUNDED] {
                    let tree = cluster(&momenta, algorithm, radius);
                    let mut jets: Vec<_> = tree.jets.iter().map(|&jet| tree.constituents(jet)).collect();
                    jets.sort();
                    assert_eq!(
                        jets,
                        by_definition(&momenta, algorithm, radius),
                        "{count} {algorithm:?} {radius}"
                    );
                }
            }
        }
    }
}
