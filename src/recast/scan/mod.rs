//! Scans over a model's parameters: their points, limits, contours, and the model between points.

mod contours;
pub(crate) mod exports;
mod grid;
pub(crate) mod interpolate;
mod intervals;
pub(crate) mod jobs;
mod morph;
pub(crate) mod patches;
pub(crate) mod points;
mod row;
mod scale_names;
pub(crate) mod scanner;
mod spacing;
