//! The two ways to solve a flow, each as a list of stages that any engine can run.
//!
//! A stage evaluates the velocity at one point, the *probe*. It then mixes that velocity with two numbers that the
//! solver keeps, to give the next two and the next probe. All three start at the first point, and the last probe is the result.

/// Where each stage lies in its step, its share of the step, and how far the next stage looks ahead.
pub(crate) const STAGES: [(f32, f32, f32); 4] =
    [(0.0, 1.0 / 6.0, 0.5), (0.5, 1.0 / 3.0, 0.5), (0.5, 1.0 / 3.0, 1.0), (1.0, 1.0 / 6.0, 0.0)];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Steps {
    /// Classical and equal, with four stages each. They define a flow.
    RungeKutta(usize),
    /// A predictor and corrector, with one stage each. They shrink towards the end, where a draw meets sharp peaks.
    Adams(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TimeSpan {
    pub from: f32,
    pub to: f32,
    pub steps: Steps,
}

pub(crate) struct SolverStage {
    pub time: f32,
    /// For the two kept numbers and the probe: their factors on the two kept before, and on the velocity.
    pub mix: [[f32; 3]; 3],
}

/// What the velocity at each of `times` adds from `low` to `high`, if a polynomial through them is integrated.
fn weights(times: &[f64], low: f64, high: f64) -> Vec<f64> {
    let weight = |own: &f64| {
        let others = || times.iter().filter(|other| *other != own);
        let basis = |time: f64| others().map(|other| (time - other) / (own - other)).product::<f64>();
        // Simpson's rule is exact up to cubics.
        (high - low) / 6.0 * (basis(low) + 4.0 * basis((low + high) / 2.0) + basis(high))
    };
    times.iter().map(weight).collect()
}

impl TimeSpan {
    /// It keeps the state at the step's start, and the sum for its end.
    fn runge_kutta(self, steps: usize) -> Vec<SolverStage> {
        let (step, mut stages) = ((self.to - self.from) / steps as f32, Vec::new());
        for index in 0..steps {
            for (offset, share, reach) in STAGES {
                let sum = [0.0, 1.0, share * step];
                let mix =
                    if reach == 0.0 { [sum; 3] } else { [[1.0, 0.0, 0.0], sum, [1.0, 0.0, reach * step]] };
                stages.push(SolverStage { time: self.from + (index as f32 + offset) * step, mix });
            }
        }
        stages
    }

    /// It keeps the corrected state but for the share of the coming velocity, and the last velocity.
    fn adams(self, steps: usize) -> Vec<SolverStage> {
        let (from, to) = (f64::from(self.from), f64::from(self.to));
        let time = |index: usize| to + (from - to) * (1.0 - index as f64 / steps as f64).powi(2);
        let (times, mut stages, mut owed) = (Vec::from_iter((0..=steps).map(time)), Vec::new(), 0.0);
        for index in 0..steps {
            let over_step = |last: usize| {
                let mut weights = weights(&times[index.max(1) - 1..=last], times[index], times[index + 1]);
                if index == 0 {
                    // There is no velocity from before.
                    weights.insert(0, 0.0);
                }
                weights
            };
            let (predictor, corrector) = (over_step(index), over_step(index + 1));
            let row = |weights: &[f64]| [1.0, weights[0] as f32, (owed + weights[1]) as f32];
            stages.push(SolverStage {
                time: times[index] as f32,
                mix: [row(&corrector), [0.0, 0.0, 1.0], row(&predictor)],
            });
            owed = corrector[2];
        }
        stages
    }

    pub fn stages(self) -> Vec<SolverStage> {
        match self.steps {
            Steps::RungeKutta(steps) => self.runge_kutta(steps),
            Steps::Adams(steps) => self.adams(steps),
        }
    }
}

impl SolverStage {
    /// The two kept numbers and the probe for the next stage.
    #[inline(always)]
    pub fn advance(&self, [first, second]: [f32; 2], velocity: f32) -> [f32; 3] {
        let row =
            |row: usize| self.mix[row][0] * first + self.mix[row][1] * second + self.mix[row][2] * velocity;
        [row(0), row(1), row(2)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On dx/dt = 4 t x, from x(0) = 1.
    fn error(steps: Steps) -> f32 {
        let mut state = [1.0; 3];
        for stage in (TimeSpan { from: 0.0, to: 1.0, steps }).stages() {
            state = stage.advance([state[0], state[1]], 4.0 * stage.time * state[2]);
        }
        (state[2] - 2f32.exp()).abs()
    }

    #[test]
    fn converges_at_fourth_order() {
        let gain = error(Steps::RungeKutta(5)) / error(Steps::RungeKutta(10));
        assert!((11.0..20.0).contains(&gain), "{gain}");
    }

    #[test]
    fn the_quick_steps_converge_at_third_order() {
        let gain = error(Steps::Adams(32)) / error(Steps::Adams(64));
        assert!((6.0..11.0).contains(&gain), "{gain}");
    }
}
