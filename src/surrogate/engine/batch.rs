//! The one thing that an engine does.

use std::ops::Range;

use ndarray::{Array2, Array3};

use super::solver::TimeSpan;
use crate::base::error::Result;

pub(crate) struct Batch {
    /// By row and input, standardised.
    pub inputs: Array2<f32>,
    /// The bundle's files to run: all members of a flow, or those of one fold of a plain network.
    pub members: Range<usize>,
    /// `None` for a plain network, which is run once.
    pub flow: Option<Flow>,
}

/// The networks are a velocity, along which these points are carried.
pub(crate) struct Flow {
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
