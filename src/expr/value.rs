//! What an expression comes to.

use super::object::{Identity, List, Object};
use crate::physics::momentum::{Direction, Momentum};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Number(f64),
    Bool(bool),
    Vector(Momentum),
    Object(Object),
    List(List),
    /// As [`Context::describe`] numbers it.
    Described(usize),
}

/// What a surrogate is asked about.
#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Jet(Identity),
    Described(usize),
}

impl Value {
    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    #[inline]
    pub(super) fn vector(&self) -> Option<Momentum> {
        match self {
            Self::Vector(momentum) => Some(*momentum),
            Self::Object(object) => Some(*object.momentum()),
            _ => None,
        }
    }

    /// One object counts as a list of one.
    #[inline]
    pub(super) fn objects(&self) -> Option<&[Object]> {
        match self {
            Self::List(list) => Some(list),
            Self::Object(object) => Some(std::slice::from_ref(object)),
            _ => None,
        }
    }

    pub(super) fn eta(&self) -> Option<f64> {
        if let Self::Object(object) = self { Some(object.eta()) } else { Some(self.vector()?.eta()) }
    }

    pub(super) fn direction(&self) -> Option<Direction> {
        if let Self::Object(object) = self {
            Some(object.direction())
        } else {
            Some(self.vector()?.direction())
        }
    }

    pub(super) fn in_rest_frame_of(&self, frame: &Momentum) -> Option<Self> {
        Some(match self {
            Self::List(list) => {
                Self::List(list.iter().map(|object| object.in_rest_frame_of(frame)).collect())
            }
            Self::Object(object) => Self::Object(object.in_rest_frame_of(frame)),
            _ => Self::Vector(self.vector()?.in_rest_frame_of(frame)),
        })
    }

    pub fn subject(&self) -> Option<Subject> {
        match self {
            Self::Object(jet) => jet.identity().map(Subject::Jet),
            Self::Described(position) => Some(Subject::Described(*position)),
            _ => None,
        }
    }

    /// As an input of a network: a condition gives 0 or 1.
    pub fn as_column(&self) -> Option<f64> {
        if let Self::Bool(truth) = self { Some(f64::from(*truth)) } else { self.number() }
    }
}
