//! Sequential recombination (kt, Cambridge/Aachen, anti-kt) in the E-scheme.
//!
//! Each pseudojet keeps a distance to one partner, and every pair's distance is at least what one of the two keeps.
//! Nothing is updated when a partner disappears: the kept distance is still a lower bound, and is looked at
//! again only if it becomes the smallest (as in Müllner, arXiv:1109.2378). So a merger costs one search.

use pulp::{Arch, Simd, WithSimd};
use serde::{Deserialize, Serialize};

use super::momentum::{Direction, Momentum};
use super::neighbours::{Point, Tiling};
use crate::base::units::Energy;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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

/// A radius of `rho` over the pT, which enters only the distance to the beam.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct VariableRadius {
    pub rho: Energy,
    pub min_radius: f64,
}

impl VariableRadius {
    pub fn at(self, pt: f64, largest: f64) -> f64 {
        (self.rho.0 / pt).max(self.min_radius).min(largest)
    }
}

/// A radius that joins everything into one jet.
pub(crate) const UNBOUNDED: f64 = 1e6;

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub momentum: Momentum,
    pub direction: Direction,
    pub parents: Option<[usize; 2]>,
}

/// A clustering history: first the inputs in their order, then each merger as it happened.
pub(crate) struct Tree {
    pub nodes: Vec<Node>,
    /// The nodes that became inclusive jets.
    pub jets: Vec<usize>,
    inputs: usize,
}

impl Node {
    pub fn input(momentum: Momentum) -> Self {
        Self { momentum, direction: momentum.direction(), parents: None }
    }
}

impl Tree {
    /// Each jet's momentum, and the positions of its constituents among the inputs, rising.
    pub fn inclusive_jets(&self) -> Vec<(Momentum, Vec<usize>)> {
        let (mut owners, mut sizes) = (vec![NONE; self.nodes.len()], vec![1; self.jets.len()]);
        self.jets.iter().enumerate().for_each(|(jet, &node)| owners[node] = jet);
        for (index, node) in self.nodes.iter().enumerate().skip(self.inputs).rev() {
            if let (Some(parents), Some(size)) = (node.parents, sizes.get_mut(owners[index])) {
                parents.into_iter().for_each(|parent| owners[parent] = owners[index]);
                *size += 1;
            }
        }
        let empty = |(&node, size): (&usize, usize)| (self.nodes[node].momentum, Vec::with_capacity(size));
        let mut jets = Vec::from_iter(self.jets.iter().zip(sizes).map(empty));
        for (input, &jet) in owners[..self.inputs].iter().enumerate().filter(|(_, jet)| **jet != NONE) {
            jets[jet].1.push(input);
        }
        jets
    }
}

const NONE: usize = usize::MAX;

#[derive(Clone, Copy)]
struct Pseudojet {
    /// `NONE` once the slot is empty.
    node: usize,
    /// The partner's slot and the node that was in it, or `None` for the beam.
    partner: Option<[usize; 2]>,
    reach: Reach,
}

/// For some inputs, the sums of their px and py where those are positive, and of −px and −py where those are.
#[derive(Clone, Copy, Default)]
struct Reach([f64; 4]);

impl Reach {
    fn of(Momentum { px, py, .. }: Momentum) -> Self {
        Self([px.max(0.0), py.max(0.0), (-px).max(0.0), (-py).max(0.0)])
    }

    #[inline(always)]
    fn add(&mut self, factor: f64, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, term)| *sum += factor * term);
    }

    /// Whether some of the inputs together might have this pT.
    fn allows(self, pt: f64) -> bool {
        let [px, py] = [self.0[0].max(self.0[2]), self.0[1].max(self.0[3])];
        px * px + py * py >= pt * pt
    }
}

/// A tournament tree that keeps the smallest of the slots' packed distances at its root.
struct Smallest(Vec<u64>);

impl Smallest {
    #[inline(always)]
    fn set(&mut self, slot: usize, mut packed: u64) {
        let mut node = self.0.len() / 2 + slot;
        while node > 0 {
            self.0[node] = packed;
            packed = packed.min(self.0[node ^ 1]);
            node /= 2;
        }
    }
}

struct Clustering {
    algorithm: Algorithm,
    radius: f64,
    shrinking: Option<VariableRadius>,
    min_pt: f64,
    nodes: Vec<Node>,
    points: Vec<Point>,
    tiling: Tiling,
    slots: Vec<Pseudojet>,
    smallest: Smallest,
}

impl Clustering {
    /// A pair of inputs is found from the side with the smaller scale, so an input needs only its own.
    #[inline(always)]
    fn find_partner<S: Simd>(&mut self, simd: S, slot: usize) {
        let (point, packing) = (self.points[slot], self.tiling.packing);
        let nearest = if self.slots[slot].node >= self.slots.len() && self.algorithm != Algorithm::Cambridge {
            self.tiling.nearest::<S, true>(simd, slot, point)
        } else {
            self.tiling.nearest::<S, false>(simd, slot, point)
        };
        let (mut radius, mut nearest) = (self.radius, nearest);
        if let Some(shrinking) = self.shrinking {
            radius = shrinking.at(self.nodes[self.slots[slot].node].momentum.pt(), radius);
            nearest = nearest.filter(|(distance, _)| *distance < radius * radius * point.scale);
        }
        self.slots[slot].partner = nearest.map(|(_, partner)| [partner, self.slots[partner].node]);
        let distance = nearest.map_or(radius * radius * point.scale, |(distance, _)| distance);
        self.smallest.set(slot, packing.pack(distance, slot));
    }

    /// Empties a slot, and gives its node.
    #[inline(always)]
    fn take(&mut self, slot: usize) -> usize {
        self.tiling.remove(slot);
        self.smallest.set(slot, u64::MAX);
        std::mem::replace(&mut self.slots[slot].node, NONE)
    }

    /// The result takes the slot `a`.
    #[inline(always)]
    fn merge(&mut self, a: usize, b: usize) {
        let parents = [self.slots[a].node, self.slots[b].node];
        let momentum = self.nodes[parents[0]].momentum + self.nodes[parents[1]].momentum;
        let direction = momentum.direction();
        let joining = self.slots[b].reach;
        self.slots[a].reach.add(1.0, joining);
        self.take(b);
        self.tiling.remove(a);
        (self.slots[a].node, self.points[a]) =
            (self.nodes.len(), Point { direction, scale: self.algorithm.scale(&momentum) });
        self.nodes.push(Node { momentum, direction, parents: Some(parents) });
        self.tiling.insert(a, self.points[a]);
    }
}

impl WithSimd for Clustering {
    type Output = Tree;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Tree {
        for slot in 0..self.slots.len() {
            self.find_partner(simd, slot);
        }
        let (mut jets, mut left) = (Vec::new(), Reach::default());
        // The margin is for rounding.
        self.slots.iter().for_each(|slot| left.add(1.0 + 1e-9, slot.reach));
        while self.smallest.0[1] != u64::MAX {
            let slot = self.tiling.packing.slot(self.smallest.0[1]);
            let Some([partner, node]) = self.slots[slot].partner else {
                jets.push(self.take(slot));
                left.add(-1.0, self.slots[slot].reach);
                if !left.allows(self.min_pt) {
                    break;
                }
                continue;
            };
            if self.slots[partner].node == node {
                self.merge(slot, partner);
            }
            self.find_partner(simd, slot);
        }
        Tree { nodes: self.nodes, jets, inputs: self.slots.len() }
    }
}

/// The momenta must be finite.
pub(crate) fn cluster(inputs: impl IntoIterator<Item = Node>, algorithm: Algorithm, radius: f64) -> Tree {
    cluster_on(Arch::new(), inputs.into_iter().collect(), algorithm, radius, None, 0.0)
}

/// With `shrinking`, `radius` is the largest. Jets that are softer than `min_pt` may be left out.
pub(super) fn cluster_on(
    arch: Arch,
    mut nodes: Vec<Node>,
    algorithm: Algorithm,
    radius: f64,
    shrinking: Option<VariableRadius>,
    min_pt: f64,
) -> Tree {
    let point = |node: &Node| Point { direction: node.direction, scale: algorithm.scale(&node.momentum) };
    let (points, count) = (Vec::from_iter(nodes.iter().map(point)), nodes.len());
    let slots = (0..count)
        .map(|node| Pseudojet { node, partner: None, reach: Reach::of(nodes[node].momentum) })
        .collect();
    nodes.reserve(count);
    arch.dispatch(Clustering {
        algorithm,
        radius,
        shrinking,
        min_pt,
        nodes,
        tiling: Tiling::new(&points, radius),
        points,
        slots,
        smallest: Smallest(vec![u64::MAX; 2 * count.next_power_of_two()]),
    })
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The algorithm as its definition reads, in cubic time.
    fn by_definition(
        momenta: &[Momentum],
        algorithm: Algorithm,
        radius: impl Fn(f64) -> f64,
    ) -> Vec<Vec<usize>> {
        let mut open: Vec<(Momentum, Vec<usize>)> =
            momenta.iter().zip(0..).map(|(&p, i)| (p, vec![i])).collect();
        let mut jets = Vec::new();
        while !open.is_empty() {
            let mut best = (f64::INFINITY, 0, 0);
            for (i, (p, _)) in open.iter().enumerate() {
                for (j, (q, _)) in open.iter().enumerate().take(i + 1) {
                    let angle =
                        if i == j { radius(p.pt()).powi(2) } else { p.direction().distance2(q.direction()) };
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
        // The last event is crowded enough for rows to be cut in azimuth.
        for (count, reach) in (0..80).step_by(4).map(|count| (count, 3.0)).chain([(200, 0.45)]) {
            let momenta: Vec<_> = (0..count)
                .map(|_| {
                    let (pt, eta) =
                        (random.random_range(-1.0..6.0f64).exp(), random.random_range(-reach..reach));
                    Momentum::from_pt_eta_phi_mass(pt, eta, random.random_range(-PI..PI), 0.14)
                })
                .collect();
            for algorithm in [Algorithm::Antikt, Algorithm::Kt, Algorithm::Cambridge] {
                let fixed = [0.1, 0.4, 1.0, 2.5, UNBOUNDED].map(|radius| (radius, None));
                let variable = Some(VariableRadius { rho: Energy(10.0), min_radius: 0.1 });
                for (radius, shrinking) in fixed.into_iter().chain([(1.0, variable)]) {
                    let at = |pt: f64| if shrinking.is_some() { (10.0 / pt).clamp(0.1, 1.0) } else { radius };
                    let expected = by_definition(&momenta, algorithm, at);
                    for arch in [Arch::new(), Arch::Scalar] {
                        let tree = cluster_on(
                            arch,
                            momenta.iter().copied().map(Node::input).collect(),
                            algorithm,
                            radius,
                            shrinking,
                            0.0,
                        );
                        let mut jets =
                            Vec::from_iter(tree.inclusive_jets().into_iter().map(|(_, members)| members));
                        jets.sort();
                        assert_eq!(jets, expected, "{count} {algorithm:?} {radius}");
                    }
                }
            }
        }
    }

    #[test]
    fn stopping_early_keeps_every_hard_jet() {
        let (mut random, mut spared) = (rand_chacha::ChaCha8Rng::seed_from_u64(2), 0);
        for algorithm in [Algorithm::Antikt, Algorithm::Kt, Algorithm::Cambridge].repeat(20) {
            let particle = |_| {
                let (pt, eta) =
                    (1.0 / random.random_range(0.03..1.0f64).powi(2), random.random_range(-3.0..3.0));
                Node::input(Momentum::from_pt_eta_phi_mass(pt, eta, random.random_range(-PI..PI), 0.14))
            };
            let inputs = Vec::from_iter((0..100).map(particle));
            let [mut all, mut some] = [0.0, 300.0].map(|min_pt| {
                cluster_on(Arch::new(), inputs.clone(), algorithm, 0.8, None, min_pt).inclusive_jets()
            });
            spared += all.len() - some.len();
            [&mut all, &mut some].into_iter().for_each(|jets| jets.retain(|(jet, _)| jet.pt() >= 300.0));
            assert_eq!(some, all);
        }
        assert!(spared > 100, "{spared}");
    }
}
