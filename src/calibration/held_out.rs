//! The rows of a training table that a bundle has never seen.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct HeldOut {
    pub share: f64,
    pub seed: u64,
}

/// One of several tables of a training.
#[derive(Serialize, Deserialize)]
pub(crate) struct TrainedOn {
    pub process: String,
    pub sha256: String,
    /// Rows are held out by their position among those of all labelled tables.
    pub first_row: usize,
    /// None if it only taught the encoder.
    pub labelled_rows: usize,
}

impl HeldOut {
    /// `row` counts from 0. This is output `row + 1` of SplitMix64, written out because bundles rely on it
    /// for ever, and a library's generators may change.
    pub fn contains(&self, row: usize) -> bool {
        let mut z = self.seed.wrapping_add((row as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((z ^ (z >> 31)) as f64) < self.share * 2f64.powi(64)
    }
}
