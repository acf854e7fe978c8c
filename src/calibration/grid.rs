//! Bins that hold equal shares of a sample: quantiles along one axis, and within each along the next.

/// Fewer points in a bin would say too little of its probability.
const MIN_POINTS_PER_BIN: usize = 20;
const MAX_BINS: usize = 4096;
/// For the look along each axis.
const AXIS_BINS: usize = 20;

pub(super) struct Grid {
    pub axes: Vec<usize>,
    parts: usize,
    /// For each axis and each cell of the axes before it, the edges between its parts.
    edges: Vec<Vec<Vec<f64>>>,
}

impl Grid {
    fn new(points: &[Vec<f64>], axes: Vec<usize>, parts: usize) -> Self {
        let (mut cells, mut edges) = (vec![Vec::from_iter(points)], Vec::new());
        for &axis in &axes {
            let (mut next, mut own) = (Vec::new(), Vec::new());
            for mut cell in cells {
                cell.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
                let edge = |part: usize| cell.get(part * cell.len() / parts).map_or(0.0, |point| point[axis]);
                let between: Vec<f64> = (1..parts).map(edge).collect();
                let first = next.len();
                next.resize(first + parts, Vec::new());
                for point in cell {
                    next[first + between.partition_point(|&edge| edge <= point[axis])].push(point);
                }
                own.push(between);
            }
            cells = next;
            edges.push(own);
        }
        Self { axes, parts, edges }
    }

    /// Ever finer ones over all axes, and then, if there are several, one along each.
    pub fn ladder(points: &[Vec<f64>]) -> Vec<Self> {
        let (dimensions, most) =
            (points.first().map_or(0, Vec::len), (points.len() / MIN_POINTS_PER_BIN).min(MAX_BINS));
        let fits = |parts: &usize| {
            dimensions > 0 && parts.checked_pow(dimensions as u32).is_some_and(|bins| bins <= most)
        };
        let joint = (1..)
            .map(|power| 1 << power)
            .take_while(fits)
            .map(|parts| Self::new(points, (0..dimensions).collect(), parts));
        let single = (0..dimensions).filter(|_| dimensions > 1 && most >= AXIS_BINS);
        joint.chain(single.map(|axis| Self::new(points, vec![axis], AXIS_BINS))).collect()
    }

    pub fn bins(&self) -> usize {
        self.parts.pow(self.axes.len() as u32)
    }

    pub fn bin(&self, point: &[f64]) -> usize {
        let part = |cell: usize, (&axis, edges): (&usize, &Vec<Vec<f64>>)| {
            cell * self.parts + edges[cell].partition_point(|&edge| edge <= point[axis])
        };
        self.axes.iter().zip(&self.edges).fold(0, part)
    }
}
