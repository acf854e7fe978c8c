//! Scans over a model's parameters: their points, limits, contours, and the model between points.

pub(crate) mod exports;
mod grid;
pub(crate) mod interpolate;
mod jobs;
pub(crate) mod patches;
pub(crate) mod points;
pub(crate) mod scanner;
mod spacing;
