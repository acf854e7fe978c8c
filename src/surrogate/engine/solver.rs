//! Classical Runge-Kutta with equal steps, for any engine's vector field.

/// Where each stage lies in its step, its share of the step, and how far the next stage looks ahead.
pub(crate) const STAGES: [(f32, f32, f32); 4] =
    [(0.0, 1.0 / 6.0, 0.5), (0.5, 1.0 / 3.0, 0.5), (0.5, 1.0 / 3.0, 1.0), (1.0, 1.0 / 6.0, 0.0)];

#[derive(Clone, Copy, Debug)]
pub(crate) struct TimeSpan {
    pub from: f32,
    pub to: f32,
    pub steps: usize,
}

impl TimeSpan {
    /// Carries `state` along dx/dt = v, where `field(t, x, v)` fills in v.
    pub fn follow(self, state: &mut [f32], mut field: impl FnMut(f32, &[f32], &mut [f32])) {
        let step = (self.to - self.from) / self.steps as f32;
        let (mut probe, mut velocity, mut next) = (state.to_vec(), state.to_vec(), state.to_vec());
        for index in 0..self.steps {
            for (offset, share, reach) in STAGES {
                field(self.from + (index as f32 + offset) * step, &probe, &mut velocity);
                for (((next, probe), x), v) in next.iter_mut().zip(&mut probe).zip(&*state).zip(&velocity) {
                    *next += share * step * v;
                    *probe = x + reach * step * v;
                }
            }
            state.copy_from_slice(&next);
            probe.copy_from_slice(&next);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn converges_at_fourth_order() {
        let error = |steps| {
            let mut state = [1.0];
            let field = |t: f32, x: &[f32], v: &mut [f32]| v[0] = 4.0 * t * x[0];
            TimeSpan { from: 0.0, to: 1.0, steps }.follow(&mut state, field);
            (state[0] - 2f32.exp()).abs()
        };
        assert!((11.0..20.0).contains(&(error(5) / error(10))), "{} {}", error(5), error(10));
    }
}
