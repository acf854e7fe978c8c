//! The geometry of a scan's points: segments along a line, or triangles in a plane.

/// Barycentric weights this far below zero still count as inside.
const EDGE: f64 = 1e-9;

pub(crate) struct Grid {
    /// The parameters that span it. One that is constant, or follows from another along a line, is left out.
    pub axes: Vec<usize>,
    /// The lowest value and the range of each axis.
    extents: Vec<(f64, f64)>,
    /// Scaled to the unit square, so that parameters of any size weigh alike.
    pub(super) points: Vec<[f64; 2]>,
    /// The points of each segment or triangle.
    pub(super) cells: Vec<Vec<usize>>,
}

pub(super) fn cross(origin: [f64; 2], a: [f64; 2], b: [f64; 2]) -> f64 {
    (a[0] - origin[0]) * (b[1] - origin[1]) - (a[1] - origin[1]) * (b[0] - origin[0])
}

impl Grid {
    /// `None` unless the points span one or two dimensions.
    pub fn new(values: &[&[f64]]) -> Option<Self> {
        let extent = |axis: usize| {
            let along = || values.iter().map(|point| point[axis]);
            let lowest = along().fold(f64::INFINITY, f64::min);
            (axis, (lowest, along().fold(f64::NEG_INFINITY, f64::max) - lowest))
        };
        let (axes, extents): (Vec<usize>, _) =
            (0..values.first()?.len()).map(extent).filter(|(_, (_, range))| *range > 0.0).unzip();
        if !(1..=2).contains(&axes.len()) {
            return None;
        }
        let mut grid = Self { axes, extents, points: Vec::new(), cells: Vec::new() };
        grid.points = values.iter().map(|point| grid.scaled(point)).collect();
        let corners: Vec<_> = grid.points.iter().map(|&[x, y]| delaunator::Point { x, y }).collect();
        let has_area = |cell: &&[usize]| {
            cross(grid.points[cell[0]], grid.points[cell[1]], grid.points[cell[2]]).abs() > EDGE
        };
        grid.cells = delaunator::triangulate(&corners)
            .triangles
            .chunks(3)
            .filter(has_area)
            .map(<[usize]>::to_vec)
            .collect();
        if grid.cells.is_empty() {
            grid.axes.truncate(1);
            let mut order: Vec<usize> = (0..values.len()).collect();
            order.sort_by(|&a, &b| grid.points[a][0].total_cmp(&grid.points[b][0]));
            grid.cells = order.windows(2).map(<[usize]>::to_vec).collect();
        }
        Some(grid)
    }

    fn scaled(&self, values: &[f64]) -> [f64; 2] {
        let along = |index: usize| {
            self.axes
                .get(index)
                .zip(self.extents.get(index))
                .map_or(0.0, |(&axis, (lowest, range))| (values[axis] - lowest) / range)
        };
        [along(0), along(1)]
    }

    /// The points around `values` and their weights in a linear interpolation; `None` outside the grid.
    pub fn weights(&self, values: &[f64]) -> Option<Vec<(usize, f64)>> {
        let target = self.scaled(values);
        self.cells.iter().find_map(|cell| {
            let weights = match cell.iter().map(|&index| self.points[index]).collect::<Vec<_>>()[..] {
                [a, b] => [b[0] - target[0], target[0] - a[0]].map(|length| length / (b[0] - a[0])).to_vec(),
                [a, b, c] => [cross(target, b, c), cross(target, c, a), cross(target, a, b)]
                    .map(|area| area / cross(a, b, c))
                    .to_vec(),
                _ => return None,
            };
            let inside = weights.iter().all(|&weight| weight > -EDGE);
            inside.then(|| cell.iter().copied().zip(weights).filter(|&(_, weight)| weight > EDGE).collect())
        })
    }

    pub fn distance(&self, point: usize, values: &[f64]) -> f64 {
        let (a, b) = (self.points[point], self.scaled(values));
        (a[0] - b[0]).hypot(a[1] - b[1])
    }

    /// The point that is this `share` of the way from point `a` to point `b`, in the units of the axes.
    pub fn between(&self, a: usize, b: usize, share: f64) -> Vec<f64> {
        let along = |(axis, (lowest, range)): (usize, &(f64, f64))| {
            lowest + range * (self.points[a][axis] + share * (self.points[b][axis] - self.points[a][axis]))
        };
        self.extents.iter().take(self.axes.len()).enumerate().map(along).collect()
    }

    /// Where the interpolated `heights` cross zero, in the units of the axes: single points along a
    /// line, and the two ends of segments in a plane. Cells with a point of unknown height are left out.
    pub fn contour(&self, heights: &[Option<f64>]) -> Vec<Vec<Vec<f64>>> {
        let crossing = |(a, b): (usize, usize)| {
            let (from, to) = (heights[a]?, heights[b]?);
            ((from < 0.0) != (to < 0.0)).then(|| self.between(a, b, from / (from - to)))
        };
        let crossings = |cell: &Vec<usize>| {
            let edges = cell
                .iter()
                .enumerate()
                .flat_map(|(index, &a)| cell[..index].iter().map(move |&b| (a.min(b), a.max(b))));
            edges.filter_map(crossing).collect::<Vec<_>>()
        };
        let known = self.cells.iter().filter(|cell| cell.iter().all(|&point| heights[point].is_some()));
        known.map(crossings).filter(|crossings| !crossings.is_empty()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plane_is_reproduced_and_never_extrapolated() {
        let points: Vec<[f64; 3]> =
            (0..16).map(|n| [1000.0 + 100.0 * f64::from(n % 4), 7.0, 0.1 * f64::from(n / 4)]).collect();
        let grid = Grid::new(&Vec::from_iter(points.iter().map(|point| &point[..]))).unwrap();
        let height = |x: f64, y: f64| x - 1250.0 + 900.0 * y;
        let weights = grid.weights(&[1130.0, 7.0, 0.27]).unwrap();
        let interpolated: f64 =
            weights.iter().map(|&(index, weight)| weight * height(points[index][0], points[index][2])).sum();
        assert!(
            (interpolated - height(1130.0, 0.27)).abs() < 1e-9 && grid.weights(&[1301.0, 7.0, 0.1]).is_none()
        );
        let contour =
            grid.contour(&Vec::from_iter(points.iter().map(|point| Some(height(point[0], point[2])))));
        assert!(contour.len() > 3 && contour.iter().flatten().all(|end| height(end[0], end[1]).abs() < 1e-9));
    }

    #[test]
    fn points_on_a_diagonal_are_a_line() {
        let grid = Grid::new(&[&[3.0, 130.3], &[1.0, 130.1], &[2.0, 130.2]]).unwrap();
        assert_eq!((grid.weights(&[1.5, 0.0]).unwrap(), grid.axes), (vec![(1, 0.5), (2, 0.5)], vec![0]));
    }
}
