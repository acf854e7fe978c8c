//! Where the heights at a scan's points are negative: as lines in order, as closed outlines, and where that is least known.

use std::collections::{BTreeMap, BTreeSet};

use super::grid::{Grid, cross};

/// A scanned point twice, or the two points between which the height crosses zero.
type Corner = [usize; 2];
pub(super) type Line = Vec<Vec<f64>>;

/// Joins directed edges end to start. A line that is closed ends at its first corner.
fn chain(edges: impl Iterator<Item = [Corner; 2]>) -> Vec<Vec<Corner>> {
    let (mut next, mut ends) = (BTreeMap::<Corner, Vec<Corner>>::new(), BTreeSet::new());
    for [from, to] in edges {
        next.entry(from).or_default().push(to);
        ends.insert(to);
    }
    // Open lines first, or they would be entered in their middle.
    let mut starts = Vec::from_iter(next.keys().copied());
    starts.sort_by_key(|start| ends.contains(start));
    let mut follow = |start: Corner| {
        Vec::from_iter(std::iter::successors(Some(start), |corner| next.get_mut(corner)?.pop()))
    };
    starts.into_iter().map(&mut follow).filter(|line| line.len() > 1).collect()
}

impl Grid {
    /// The edges around the negative part of the plane, which lies to their left.
    fn boundary(&self, heights: &[Option<f64>]) -> BTreeSet<[Corner; 2]> {
        let mut edges = BTreeSet::new();
        for cell in self.cells.iter().filter(|cell| cell.iter().all(|&point| heights[point].is_some())) {
            let [a, b, c] = cell[..] else { continue };
            let around = if cross(self.points[a], self.points[b], self.points[c]) > 0.0 {
                [a, b, c, a]
            } else {
                [a, c, b, a]
            };
            let (is_inside, mut corners) = (|point: usize| heights[point] < Some(0.0), Vec::new());
            for &[from, to] in around.array_windows() {
                if is_inside(from) {
                    corners.push([from; 2]);
                }
                if is_inside(from) != is_inside(to) {
                    corners.push([from.min(to), from.max(to)]);
                }
            }
            for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                // Two triangles pass the edge between them in opposite directions.
                if !edges.remove(&[to, from]) {
                    edges.insert([from, to]);
                }
            }
        }
        edges
    }

    fn place(&self, lines: Vec<Vec<Corner>>, heights: &[Option<f64>]) -> Vec<Line> {
        let at = |[a, b]: Corner| {
            let [from, to] = [a, b].map(|point| heights[point].unwrap_or(0.0));
            self.between(a, b, if a == b { 0.0 } else { from / (from - to) })
        };
        lines.into_iter().map(|line| line.into_iter().map(at).collect()).collect()
    }

    /// The contour. A line is closed, or ends where the scan does.
    pub(super) fn lines(&self, heights: &[Option<f64>]) -> Vec<Line> {
        let is_contour = |edge: &[Corner; 2]| edge.iter().all(|[a, b]| a != b);
        self.place(chain(self.boundary(heights).into_iter().filter(is_contour)), heights)
    }

    /// The contour, closed along the scan's edge. Outlines run anticlockwise, and those of holes clockwise.
    pub(super) fn outlines(&self, heights: &[Option<f64>]) -> Vec<Line> {
        self.place(chain(self.boundary(heights).into_iter()), heights)
    }

    /// Places near these curves' contours. Those in the widest gaps between points come first.
    pub(super) fn least_known(&self, curves: &[Vec<Option<f64>>], count: usize) -> Vec<Vec<f64>> {
        let mut candidates = Vec::new();
        for heights in curves {
            for cell in &self.cells {
                for (&a, &b) in cell.iter().zip(cell.iter().cycle().skip(1)) {
                    if let Some((from, to)) =
                        heights[a].zip(heights[b]).filter(|(from, to)| (*from < 0.0) != (*to < 0.0))
                    {
                        // A point close to another would teach little.
                        candidates.push((a, b, (from / (from - to)).clamp(0.3, 0.7)));
                    }
                }
            }
        }
        let scaled = |&(a, b, share): &(usize, usize, f64)| {
            [0, 1].map(|axis| self.points[a][axis] + share * (self.points[b][axis] - self.points[a][axis]))
        };
        let (mut known, mut chosen) = (self.points.clone(), Vec::new());
        while chosen.len() < count {
            let room = |[x, y]: [f64; 2]| {
                known.iter().map(|point| (point[0] - x).hypot(point[1] - y)).fold(f64::INFINITY, f64::min)
            };
            let rooms = candidates.iter().map(|candidate| (room(scaled(candidate)), candidate));
            let Some((_, best @ &(a, b, share))) =
                rooms.filter(|(room, _)| *room > 2e-3).max_by(|a, b| a.0.total_cmp(&b.0))
            else {
                break;
            };
            chosen.push(self.between(a, b, share));
            known.push(scaled(best));
        }
        chosen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Positive for an outline that runs anticlockwise.
    fn area(outline: &Line) -> f64 {
        outline.windows(2).map(|ends| ends[0][0] * ends[1][1] - ends[1][0] * ends[0][1]).sum::<f64>() / 2.0
    }

    #[test]
    fn a_hole_is_one_closed_line_and_a_slope_an_open_one() {
        let points = Vec::from_iter((0..441).map(|n| [f64::from(n % 21) - 10.0, f64::from(n / 21) - 10.0]));
        let grid = Grid::new(&Vec::from_iter(points.iter().map(|point| &point[..]))).unwrap();
        let hole = Vec::from_iter(points.iter().map(|[x, y]| Some(6.5 - x.hypot(*y))));
        let [circle] = &grid.lines(&hole)[..] else { panic!() };
        assert!(circle.first() == circle.last() && (area(circle) / -132.73 - 1.0).abs() < 0.01);
        assert!((grid.outlines(&hole).iter().map(area).sum::<f64>() - 400.0 - area(circle)).abs() < 1e-9);

        let slope = Vec::from_iter(points.iter().map(|[x, _]| Some(x - 2.5)));
        let [line] = &grid.lines(&slope)[..] else { panic!() };
        assert!(
            line.is_sorted_by(|a, b| a[1] < b[1]) && (area(&grid.outlines(&slope)[0]) - 250.0).abs() < 1e-9
        );
        assert!(grid.least_known(&[slope], 5).iter().all(|point| (point[0] - 2.5).abs() < 1e-9));
    }
}
