//! Finds each pseudojet's nearest neighbour, by scanning the tiles around it with SIMD.

use std::f64::consts::{PI, TAU};

use pulp::Simd;

use super::momentum::Direction;

/// Tiles end here; what lies further forward shares the outermost ones.
const TILED_RAPIDITY: f64 = 10.0;
const MIN_TILE_WIDTH: f64 = 0.2;
/// Rows are cut in azimuth only when they are this full, since one long scan beats three short ones.
const CROWDED_ROW: usize = 96;
/// So few are scanned sooner than tiles are made for them.
const FEW_POINTS: usize = 48;
const LANES: usize = 8;
/// The rapidity of an empty lane, beyond every radius.
const NOWHERE: f64 = 1e30;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Block {
    rapidity: [f64; LANES],
    phi: [f64; LANES],
    scale: [f64; LANES],
    slot: [u64; LANES],
}

struct Tile {
    blocks: Vec<Block>,
    count: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub direction: Direction,
    /// The momentum factor of the distance measure.
    pub scale: f64,
}

/// A distance, with a slot in place of its last bits. So one minimum finds both.
#[derive(Clone, Copy)]
pub(super) struct Packing {
    pub slot_bits: u64,
}

impl Packing {
    pub fn pack(self, distance: f64, slot: usize) -> u64 {
        distance.to_bits() & !self.slot_bits | slot as u64
    }

    pub fn slot(self, packed: u64) -> usize {
        (packed & self.slot_bits) as usize
    }
}

/// The cylinder, in tiles at least one radius wide.
pub(super) struct Tiling {
    pub packing: Packing,
    radius2: f64,
    lowest: f64,
    width: f64,
    rows: usize,
    columns: usize,
    tiles: Vec<Tile>,
    /// By slot, the row, the column, and the position in that tile.
    places: Vec<[usize; 3]>,
}

impl Tile {
    #[inline(always)]
    fn set(&mut self, position: usize, point: Point, slot: usize) {
        let (block, lane) = (&mut self.blocks[position / LANES], position % LANES);
        (block.rapidity[lane], block.phi[lane]) = (point.direction.rapidity, point.direction.phi);
        (block.scale[lane], block.slot[lane]) = (point.scale, slot as u64);
    }

    /// Takes out the last point, and gives it with its slot.
    #[inline(always)]
    fn pop(&mut self) -> (Point, usize) {
        self.count -= 1;
        let (block, lane) = (&mut self.blocks[self.count / LANES], self.count % LANES);
        let rapidity = std::mem::replace(&mut block.rapidity[lane], NOWHERE);
        let direction = Direction { rapidity, phi: block.phi[lane] };
        (Point { direction, scale: block.scale[lane] }, block.slot[lane] as usize)
    }
}

impl Tiling {
    /// Each point's slot is its position.
    pub fn new(points: &[Point], radius: f64) -> Self {
        let rapidities =
            || points.iter().map(|point| point.direction.rapidity.clamp(-TILED_RAPIDITY, TILED_RAPIDITY));
        let (lowest, highest) = (rapidities().fold(0.0, f64::min), rapidities().fold(0.0, f64::max));
        let width = radius.max(MIN_TILE_WIDTH);
        let rows = if points.len() > FEW_POINTS { (((highest - lowest) / width) as usize).max(1) } else { 1 };
        // With fewer than three columns, a tile would be its own neighbour.
        let is_worthwhile = |&columns: &usize| columns > 3 && points.len() > CROWDED_ROW * rows;
        let columns = Some((TAU / width) as usize).filter(is_worthwhile).unwrap_or(1);
        // Room for twice the mean, so that few tiles have to grow.
        let blocks = (2 * points.len()).div_ceil(LANES * rows * columns).min(points.len().div_ceil(LANES));
        let mut tiling = Self {
            packing: Packing { slot_bits: points.len().next_power_of_two() as u64 - 1 },
            radius2: radius * radius,
            lowest,
            width,
            rows,
            columns,
            tiles: (0..rows * columns)
                .map(|_| Tile { blocks: Vec::with_capacity(blocks), count: 0 })
                .collect(),
            places: vec![[0; 3]; points.len()],
        };
        points.iter().enumerate().for_each(|(slot, &point)| tiling.insert(slot, point));
        tiling
    }

    #[inline(always)]
    pub fn insert(&mut self, slot: usize, point: Point) {
        let Direction { rapidity, phi } = point.direction;
        let row = (((rapidity - self.lowest) / self.width) as u32 as usize).min(self.rows - 1);
        let column = (((phi + PI) * (self.columns as f64 / TAU)) as u32 as usize).min(self.columns - 1);
        let tile = &mut self.tiles[row * self.columns + column];
        if tile.count == LANES * tile.blocks.len() {
            let zeros = [0.0; LANES];
            tile.blocks.push(Block {
                rapidity: [NOWHERE; LANES],
                phi: zeros,
                scale: zeros,
                slot: [0; LANES],
            });
        }
        tile.set(tile.count, point, slot);
        self.places[slot] = [row, column, tile.count];
        tile.count += 1;
    }

    #[inline(always)]
    pub fn remove(&mut self, slot: usize) {
        let [row, column, position] = self.places[slot];
        let tile = &mut self.tiles[row * self.columns + column];
        let (last, moved) = tile.pop();
        if moved != slot {
            tile.set(position, last, moved);
            self.places[moved][2] = position;
        }
    }

    /// The least distance from `point`, which is in `slot`, to another within the radius, and the other's slot.
    /// A distance is ΔR² times the smaller scale if `MUTUAL`, and otherwise times that of `point`.
    #[inline(always)]
    pub fn nearest<S: Simd, const MUTUAL: bool>(
        &self,
        simd: S,
        slot: usize,
        point: Point,
    ) -> Option<(f64, usize)> {
        let ([row, column, _], last) = (self.places[slot], self.columns - 1);
        let columns = [
            column,
            if column == 0 { last } else { column - 1 },
            if column == last { 0 } else { column + 1 },
        ];
        let below = point.direction.rapidity - (self.lowest + row as f64 * self.width);
        let mut best = self.scan::<S, MUTUAL, true>(
            simd,
            row * self.columns + column,
            slot,
            point,
            simd.splat_f64s(f64::INFINITY),
        );
        // Without a scale, nothing further than this can win.
        let reach2 = if MUTUAL || self.tiles.len() == 1 {
            f64::INFINITY
        } else {
            simd.reduce_min_f64s(best) * (1.0 + 1e-9)
        };
        for (row, gap, first) in
            [(row, 0.0, 1), (row.wrapping_sub(1), below, 0), (row + 1, self.width - below, 0)]
        {
            if row < self.rows && gap * gap <= reach2 {
                for column in &columns[first..self.columns.min(3)] {
                    best =
                        self.scan::<S, MUTUAL, false>(simd, row * self.columns + column, slot, point, best);
                }
            }
        }
        let best = simd.reduce_min_f64s(best);
        let (distance, is_near) =
            if MUTUAL { (best, best.is_finite()) } else { (best * point.scale, best < self.radius2) };
        is_near.then_some((distance, self.packing.slot(best.to_bits())))
    }

    /// Lowers `best`, lane by lane, to the packed distances in one tile. Without `MUTUAL`, they are plain ΔR².
    #[inline(always)]
    fn scan<S: Simd, const MUTUAL: bool, const OWN_TILE: bool>(
        &self,
        simd: S,
        tile: usize,
        slot: usize,
        point: Point,
        mut best: S::f64s,
    ) -> S::f64s {
        let (rapidity, phi) =
            (simd.splat_f64s(point.direction.rapidity), simd.splat_f64s(point.direction.phi));
        let (far, tile) = (simd.splat_f64s(f64::INFINITY), &self.tiles[tile]);
        for block in &tile.blocks[..tile.count.div_ceil(LANES)] {
            for part in 0..LANES / S::F64_LANES {
                let dy = simd.sub_f64s(rapidity, S::as_simd_f64s(&block.rapidity).0[part]);
                // pulp's `abs` is not always inlined, and would then lose the SIMD instructions.
                let other_phi = S::as_simd_f64s(&block.phi).0[part];
                let dphi = simd.max_f64s(simd.sub_f64s(phi, other_phi), simd.sub_f64s(other_phi, phi));
                let dphi = simd.min_f64s(dphi, simd.sub_f64s(simd.splat_f64s(TAU), dphi));
                let angle2 = simd.add_f64s(simd.mul_f64s(dy, dy), simd.mul_f64s(dphi, dphi));
                let scale =
                    simd.min_f64s(simd.splat_f64s(point.scale), S::as_simd_f64s(&block.scale).0[part]);
                let distance =
                    simd.transmute_u64s_f64s(if MUTUAL { simd.mul_f64s(angle2, scale) } else { angle2 });
                let (leading, slots) = (
                    simd.and_u64s(distance, simd.splat_u64s(!self.packing.slot_bits)),
                    S::as_simd_u64s(&block.slot).0[part],
                );
                let mut packed = simd.transmute_f64s_u64s(simd.or_u64s(leading, slots));
                if MUTUAL {
                    packed = simd.select_f64s(
                        simd.less_than_f64s(angle2, simd.splat_f64s(self.radius2)),
                        packed,
                        far,
                    );
                }
                if OWN_TILE {
                    packed =
                        simd.select_f64s(simd.equal_u64s(slots, simd.splat_u64s(slot as u64)), far, packed);
                }
                best = simd.min_f64s(best, packed);
            }
        }
        best
    }
}
