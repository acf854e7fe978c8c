//! Results as people read them.

pub(crate) mod summary;
pub(crate) mod table;
