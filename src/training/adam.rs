//! Adam (Kingma and Ba, arXiv:1412.6980).

use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Adam {
    betas: [f64; 2],
    steps: u64,
    means: Vec<f32>,
    squares: Vec<f32>,
}

impl Adam {
    pub const USUAL_BETAS: [f64; 2] = [0.9, 0.999];

    pub fn new(size: usize, betas: [f64; 2]) -> Self {
        Self { betas, steps: 0, means: vec![0.0; size], squares: vec![0.0; size] }
    }

    /// Turns a gradient into the step to subtract.
    pub fn step(&mut self, gradient: &mut [f32], rate: f64) {
        self.steps += 1;
        let [first, second] = self.betas.map(|beta| (1.0 - beta.powf(self.steps as f64)).recip() as f32);
        let ([beta_1, beta_2], rate) = (self.betas.map(|beta| beta as f32), rate as f32);
        for ((slope, mean), square) in gradient.iter_mut().zip(&mut self.means).zip(&mut self.squares) {
            *mean = beta_1 * *mean + (1.0 - beta_1) * *slope;
            *square = beta_2 * *square + (1.0 - beta_2) * *slope * *slope;
            *slope = rate * first * *mean / ((second * *square).sqrt() + 1e-8);
        }
    }
}

/// Falls from one to zero as `step` goes to `steps`.
pub(super) fn cosine(step: u64, steps: u64) -> f64 {
    0.5 + 0.5 * (std::f64::consts::PI * step as f64 / steps as f64).cos()
}
