//! All that other programs can call. It wraps the crate's own types, so that those stay free to change.

mod analysis;
mod error;
mod event;
mod particle_surrogate;
mod surrogate;

pub use analysis::{Analysis, Results, Yields};
pub use error::Error;
pub use event::{Event, Particle};
pub use particle_surrogate::ParticleSurrogate;
pub use surrogate::{Draws, Probability, Surrogate};
