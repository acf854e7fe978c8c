//! The objects of an event that models are asked about, with what has been asked and answered.

use super::truth::TruthEvent;
use crate::base::error::Result;
use crate::card::plan::Tagger;
use crate::expr::Identity;
use crate::physics::momentum::Momentum;
use crate::surrogate::domain::flag::Flag;
use crate::surrogate::model::Inputs;
use crate::surrogate::model::questions::{Above, InFold, Question, QuickDraws};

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

/// An object or event whose surrogate outputs are read, or one set of a network's inputs.
pub(in crate::run) struct Tagged {
    /// Among the graph's.
    pub bundle: usize,
    /// If the bundle reads a jet's own attributes.
    pub jet: Option<Identity>,
    /// These two are of the truth object, and key its random numbers. They are zero for an event.
    pub fingerprint: u64,
    pub momentum: Momentum,
    /// Zero, unless the card gives the inputs. Then it keys the random numbers too.
    pub key: u64,
    /// If it is another tagged object with one more discrete output settled: that object's position, and the value.
    pub settles: Option<(usize, i64)>,
    pub inputs: Inputs,
    /// Its particles could not be brought to the bundle's convention of what is stable.
    pub is_off_convention: bool,
    pub draws: Inquiry<QuickDraws>,
    /// Of those draws, by output, once they have been needed.
    pub widths: Vec<Option<f64>>,
    pub values: Inquiry<InFold>,
    /// For all values of its next discrete output, where its continuous ones are drawn.
    pub steps: Inquiry<Above>,
    /// For the flag alone.
    pub domain: Inquiry<Above>,
    /// Any answer brings it. The inner `None` is an object in the domain.
    pub flag: Option<Option<Flag>>,
    /// Likewise its kind, on which its non-closure depends.
    pub kind: Option<usize>,
}

impl Tagged {
    pub fn new(bundle: usize, jet: Option<Identity>, inputs: Inputs) -> Self {
        Self {
            bundle,
            jet,
            fingerprint: 0,
            momentum: Momentum::default(),
            key: 0,
            settles: None,
            inputs,
            is_off_convention: false,
            draws: Inquiry::Unasked,
            widths: Vec::new(),
            values: Inquiry::Unasked,
            steps: Inquiry::Unasked,
            domain: Inquiry::Unasked,
            flag: None,
            kind: None,
        }
    }

    /// The same object, which is at `position`, once its next discrete output has `value`.
    pub fn settled(&self, position: usize, value: i64) -> Self {
        let (fingerprint, momentum, mut inputs) = (self.fingerprint, self.momentum, self.inputs.clone());
        inputs.values.push(value as f64);
        Self {
            fingerprint,
            momentum,
            key: self.key,
            settles: Some((position, value)),
            ..Self::new(self.bundle, None, inputs)
        }
    }

    /// `row` has the attributes that `tagger` reads, as the event gives them.
    pub fn of_jet(
        bundle: usize,
        tagger: &Tagger,
        truth: &TruthEvent,
        jet: Identity,
        row: Vec<f64>,
    ) -> Result<Self> {
        let particles =
            tagger.bundle.manifest.stable.as_ref().and_then(|stable| truth.constituents_at(jet, stable));
        let (inputs, is_off_convention) = Inputs::of_jet(&tagger.bundle, &tagger.attributes, row, particles)?;
        Ok(Self { is_off_convention, ..Self::new(bundle, Some(jet), inputs) })
    }
}
