//! What a command asks of the readers.

use indicatif::ProgressBar;

use super::options::{ReadOptions, Shard, TableDeclaration};
use crate::base::error::Result;
use crate::physics::attribute::Attribute;

/// How to read a set of files.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub options: &'a ReadOptions,
    pub shard: Shard,
    pub threads: usize,
    pub progress: &'a ProgressBar,
    /// What to read of a jet table that makes this declaration, or why it will not do.
    pub columns: &'a (dyn Fn(&TableDeclaration) -> Result<Columns> + Sync),
}

/// What is needed of each jet, beside its four-momentum.
#[derive(Clone, Debug, Default)]
pub(crate) struct Columns {
    pub attributes: Vec<Attribute>,
    /// The real tagger's outputs.
    pub outputs: Vec<String>,
    pub edges: Vec<Edge>,
    /// The card has smearings or efficiencies, which may draw numbers even for an event without jets.
    pub has_draws: bool,
}

/// A list of jets that reaches the `max_eta` of its clustering. The table must have been clustered with the same.
#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub list: String,
    pub max_eta: f64,
    pub radius: f64,
}
