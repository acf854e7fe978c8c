//! Newton's method within bounds, damped where the function is not convex.

use nalgebra::{DMatrix, DVector};

/// The estimated distance to the minimum at which a fit stops, and at which it may stop if rounding stalls it.
const CONVERGED: f64 = 1e-11;
const STALLED: f64 = 1e-6;
const MAX_ITERATIONS: usize = 600;
const MIN_DAMPING: f64 = 1e-10;

pub(super) trait Objective {
    /// Infinite where the function is not defined.
    fn value(&self, point: &[f64]) -> f64;
    fn derivatives(&self, point: &[f64]) -> (DVector<f64>, DMatrix<f64>);
}

#[derive(Clone, Debug)]
pub(super) struct Minimum {
    pub point: Vec<f64>,
    pub value: f64,
}

/// The quadratic approximation at a point, and the room that each coordinate has below and above it.
struct Quadratic {
    gradient: DVector<f64>,
    hessian: DMatrix<f64>,
    room: Vec<[f64; 2]>,
    /// The curvature in whose units each coordinate is damped.
    scales: Vec<f64>,
    /// The coordinates that can move downhill.
    free: Vec<usize>,
}

impl Quadratic {
    fn new(objective: &impl Objective, point: &[f64], bounds: &[[f64; 2]]) -> Self {
        let (gradient, hessian) = objective.derivatives(point);
        let room: Vec<[f64; 2]> =
            bounds.iter().zip(point).map(|(bounds, x)| bounds.map(|bound| bound - x)).collect();
        let scale = |index: usize| {
            let reach = (room[index][1] - room[index][0]).min(10.0 * point[index].abs().max(1.0));
            hessian[(index, index)].abs().max(gradient[index].abs() / reach).max(1e-250)
        };
        let is_free = |&index: &usize| {
            let [below, above] = room[index];
            below < above
                && !(below == 0.0 && gradient[index] >= 0.0 || above == 0.0 && gradient[index] <= 0.0)
        };
        let (scales, free) =
            ((0..point.len()).map(scale).collect(), (0..point.len()).filter(is_free).collect());
        Self { gradient, hessian, room, scales, free }
    }

    /// Sets the `free` coordinates of `step` to the minimum, given the others. `None` if there is none.
    fn solve(&self, free: &[usize], damping: f64, step: &mut DVector<f64>) -> Option<()> {
        free.iter().for_each(|&index| step[index] = 0.0);
        let mut matrix = self.hessian.select_rows(free).select_columns(free);
        free.iter().enumerate().for_each(|(row, &index)| matrix[(row, row)] += damping * self.scales[index]);
        let solution = matrix.cholesky()?.solve(&(&self.gradient + &self.hessian * &*step).select_rows(free));
        free.iter().zip(&solution).for_each(|(&index, value)| step[index] = -value);
        step.iter().all(|value| value.is_finite()).then_some(())
    }

    /// The step within the bounds, and the decrease that it would promise without them.
    fn step(&self, damping: f64) -> Option<(DVector<f64>, f64)> {
        let (mut free, mut step) = (self.free.clone(), DVector::zeros(self.room.len()));
        self.solve(&free, damping, &mut step)?;
        let promised = -self.gradient.dot(&step) / 2.0;
        loop {
            let before = free.len();
            free.retain(|&index| {
                let clamped = step[index].clamp(self.room[index][0], self.room[index][1]);
                std::mem::replace(&mut step[index], clamped) == clamped
            });
            if free.len() == before {
                return Some((step, promised));
            }
            self.solve(&free, damping, &mut step)?;
        }
    }
}

/// Halves `step` until it brings a fair part of the decrease that its slope promises.
fn backtrack(
    objective: &impl Objective,
    from: &Minimum,
    step: &DVector<f64>,
    slope: f64,
    bounds: &[[f64; 2]],
) -> Option<Minimum> {
    (0..40).map(|halvings| 0.5f64.powi(halvings)).take_while(|_| slope < 0.0).find_map(|share| {
        let moved =
            from.point.iter().zip(step).zip(bounds).map(|((x, step), &[low, high])| match share * step {
                // Rounding must not leave a coordinate a hair inside the bound that it was sent to.
                step if step == low - x => low,
                step if step == high - x => high,
                step => (x + step).clamp(low, high),
            });
        let point: Vec<f64> = moved.collect();
        let value = objective.value(&point);
        (value < from.value + 1e-4 * share * slope).then_some(Minimum { point, value })
    })
}

/// A coordinate whose bounds are equal is fixed. `None` if no minimum was reached.
pub(super) fn minimise(objective: &impl Objective, start: &[f64], bounds: &[[f64; 2]]) -> Option<Minimum> {
    let point: Vec<f64> = start.iter().zip(bounds).map(|(x, &[low, high])| x.clamp(low, high)).collect();
    let mut best =
        Some(Minimum { value: objective.value(&point), point }).filter(|start| start.value.is_finite())?;
    let mut damping = MIN_DAMPING;
    for _ in 0..MAX_ITERATIONS {
        let quadratic = Quadratic::new(objective, &best.point, bounds);
        let mut distance = None;
        let next = loop {
            if let Some((step, promised)) = quadratic.step(damping) {
                // Heavy damping shortens a step, and would make any point look like a minimum.
                if *distance.get_or_insert(promised * (1.0 + damping)) < CONVERGED && damping < 1e-3 {
                    return Some(best);
                }
                if let Some(next) = backtrack(objective, &best, &step, quadratic.gradient.dot(&step), bounds)
                {
                    break next;
                }
            }
            damping = (damping * 10.0).max(1e-4);
            if damping > 1e12 {
                return distance.is_some_and(|distance| distance < STALLED).then_some(best);
            }
        };
        best = next;
        damping = if damping < 1e-3 { MIN_DAMPING } else { damping / 30.0 };
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Rosenbrock;

    impl Objective for Rosenbrock {
        fn value(&self, p: &[f64]) -> f64 {
            (1.0 - p[0]).powi(2) + 100.0 * (p[1] - p[0] * p[0]).powi(2)
        }
        fn derivatives(&self, p: &[f64]) -> (DVector<f64>, DMatrix<f64>) {
            let (x, valley) = (p[0], p[1] - p[0] * p[0]);
            let gradient = vec![2.0 * (x - 1.0) - 400.0 * x * valley, 200.0 * valley];
            (
                gradient.into(),
                DMatrix::from_vec(
                    2,
                    2,
                    vec![2.0 - 400.0 * valley + 800.0 * x * x, -400.0 * x, -400.0 * x, 200.0],
                ),
            )
        }
    }

    /// Its gradient points the wrong way.
    struct Misleading;

    impl Objective for Misleading {
        fn value(&self, p: &[f64]) -> f64 {
            p[0].sqrt()
        }
        fn derivatives(&self, _: &[f64]) -> (DVector<f64>, DMatrix<f64>) {
            (vec![-1.0].into(), DMatrix::identity(1, 1))
        }
    }

    #[test]
    fn finds_minima_inside_and_on_bounds() {
        for (high, expected) in [(5.0, [1.0, 1.0]), (0.5, [0.5, 0.25])] {
            let found = minimise(&Rosenbrock, &[-1.2, 3.0], &[[-5.0, high], [-5.0, 5.0]]).unwrap();
            assert!(found.point.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{found:?}");
        }
    }

    #[test]
    fn reports_failure() {
        assert!([1.0, -1.0].iter().all(|&start| minimise(&Misleading, &[start], &[[-2.0, 2.0]]).is_none()));
    }
}
