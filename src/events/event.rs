//! One event, whatever format it came from.

use crate::base::error::{Error, Place};
use crate::physics::attribute::ByAttribute;
use crate::physics::momentum::Momentum;
use crate::physics::record::Record;

#[derive(Clone, Debug)]
pub(crate) struct JetRow {
    pub momentum: Momentum,
    /// NaN for those not asked for.
    pub attributes: ByAttribute,
    pub outputs: Vec<f64>,
}

/// Whether the particles' production points are read, and what is known of the run's.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Positions {
    Skipped,
    /// No event has been seen to have any.
    InDoubt,
    Present,
}

#[derive(Clone)]
pub(crate) enum Content {
    Particles(Record),
    /// By falling pT.
    Jets(Vec<JetRow>),
}

#[derive(Clone)]
pub(crate) struct Event {
    /// In the file, from 0.
    pub position: u64,
    /// As the file numbers it, or else its position.
    pub number: i64,
    pub place: Place,
    /// The nominal weight.
    pub weight: f64,
    /// Every weight of the header, in its order.
    pub weights: Vec<f64>,
    /// How many events this one stands for: 1, except for the events that a jet table leaves out.
    pub copies: u64,
    /// The LHE process, where each has a normalisation of its own; otherwise 0.
    pub subprocess: i64,
    /// Sherpa's count of attempts.
    pub trials: Option<f64>,
    /// The running estimate in pb: none, one, or one per weight.
    pub cross_sections: Vec<f64>,
    /// The error in pb of the first of those, or 0.
    pub cross_section_error: f64,
    /// Set if an earlier event has the same content, so that this one gets other random numbers.
    pub salt: Option<u64>,
    pub content: Content,
}

impl Event {
    pub fn new(position: u64, place: Place, weight: f64, content: Content) -> Self {
        let (weights, cross_sections) = (Vec::new(), Vec::new());
        Self {
            position,
            number: position as i64,
            place,
            weight,
            weights,
            copies: 1,
            subprocess: 0,
            trials: None,
            cross_sections,
            cross_section_error: 0.0,
            salt: None,
            content,
        }
    }

    /// Says in `error` that it concerns this event. Messages count events from 1, as they do lines.
    pub fn blame(&self, error: Error) -> Error {
        let number = self.position + u64::from(matches!(self.content, Content::Particles(_)));
        error.during(format!("event {number}")).at(&self.place)
    }
}
