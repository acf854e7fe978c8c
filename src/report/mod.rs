//! Results as people read them.

mod calibration_plots;
pub(crate) mod card;
pub(crate) mod checks;
mod figure;
pub(crate) mod html;
pub(crate) mod limit_plot;
pub(crate) mod model_card;
pub(crate) mod summary;
pub(crate) mod table;
pub(crate) mod verdict;
