//! The validity domain: the jets on which a surrogate's training gives it a right to speak.

pub(crate) mod density;
pub(crate) mod flag;
pub(crate) mod ranges;
