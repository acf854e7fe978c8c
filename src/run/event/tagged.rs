//! The objects of an event that models are asked about, with what has been asked and answered.

use crate::base::error::Result;
use crate::expr::Identity;
use crate::surrogate::domain::flag::Flag;
use crate::surrogate::model::questions::{Above, AtLatents, InFold, Question};

/// One question about one object.
pub(in crate::run) enum Inquiry<Q: Question> {
    Unasked,
    /// For the next round.
    Asked(Q),
    /// An error counts only if it is read, since some questions are asked ahead of need.
    Answered(Result<Q::Reply>),
}

impl<Q: Question> Inquiry<Q> {
    /// `None` until a round has brought the reply. The first call asks for it.
    pub fn reply(&mut self, question: impl FnOnce() -> Q) -> Option<&Result<Q::Reply>> {
        match self {
            Self::Unasked => *self = Self::Asked(question()),
            Self::Asked(_) => {}
            Self::Answered(reply) => return Some(reply),
        }
        None
    }

    /// The question, if it waits for a round.
    pub fn take_question(&mut self) -> Option<Q> {
        match std::mem::replace(self, Self::Unasked) {
            Self::Asked(question) => return Some(question),
            other => *self = other,
        }
        None
    }
}

/// A jet whose flow outputs are read, or one set of a network's inputs.
pub(in crate::run) struct Tagged {
    /// Among the graph's.
    pub bundle: usize,
    /// `None` for a network.
    pub jet: Option<Identity>,
    pub inputs: Vec<f64>,
    pub draws: Inquiry<AtLatents>,
    pub values: Inquiry<InFold>,
    /// For the flag alone.
    pub domain: Inquiry<Above>,
    /// Any answer brings it. The inner `None` is an object in the domain.
    pub flag: Option<Option<Flag>>,
}

impl Tagged {
    pub fn new(bundle: usize, jet: Option<Identity>, inputs: Vec<f64>) -> Self {
        let (draws, values, domain) = (Inquiry::Unasked, Inquiry::Unasked, Inquiry::Unasked);
        Self { bundle, jet, inputs, draws, values, domain, flag: None }
    }
}
