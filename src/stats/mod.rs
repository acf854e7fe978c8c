//! HistFactory models in pyhf's JSON format.

pub(crate) mod workspace;
