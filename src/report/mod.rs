//! Results as people and other tools read them.

mod axis;
mod calibration_plots;
pub(crate) mod canvas;
pub(crate) mod card;
pub(crate) mod checks;
mod citations;
mod correlation_plot;
pub(crate) mod export;
mod figure;
pub(crate) mod folder;
mod html;
mod input_plot;
pub(crate) mod leftovers;
pub(crate) mod limit_plot;
pub(crate) mod model_card;
mod plots;
pub(crate) mod ranking;
mod ranking_plot;
pub(crate) mod scan_table;
pub(crate) mod summary;
pub(crate) mod table;
mod typesetting;
pub(crate) mod verdict;
mod yield_plot;
