//! The one thing that an engine for flows does.

use ndarray::{Array2, Array3};

use super::solver::TimeSpan;
use crate::base::error::Result;

/// Points to be carried along every member's flow.
#[derive(Clone)]
pub(crate) struct Batch {
    /// By row and input, standardised.
    pub inputs: Array2<f32>,
    /// By row and output.
    pub start: Array2<f32>,
    pub span: TimeSpan,
}

/// It takes all members and all solver steps at once, so that a GPU fits behind it.
pub(crate) trait Engine: Send + Sync {
    /// By member, row and output. A row's result does not depend on the rows beside it.
    fn run(&self, batch: &Batch) -> Result<Array3<f32>>;
    fn describe(&self) -> String;
}
