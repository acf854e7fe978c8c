//! Results as people read them.

pub(crate) mod html;
pub(crate) mod limit_plot;
pub(crate) mod summary;
pub(crate) mod table;
pub(crate) mod verdict;
