//! The objects that expressions work on, and what the type checker knows of them.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::physics::attribute::Attribute;
use crate::physics::momentum::{Direction, Momentum, delta_phi};

/// The collection of an event's single particles. Clusterings have the numbers below it.
pub(crate) const PARTICLES: usize = 127;

/// Where the objects of a list may come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ObjectKind {
    /// A bit for each collection. With none, any attribute goes.
    collections: u128,
    /// 0 for the objects themselves, 1 for groups of them such as pairs, and so on.
    pub(super) depth: u8,
}

impl ObjectKind {
    /// For checking an attribute that nothing uses yet.
    pub const ANY: Self = Self { collections: 0, depth: 0 };

    pub fn of(collection: usize) -> Self {
        Self { collections: 1 << collection, depth: 0 }
    }

    /// If all objects are from the same one, and are no groups.
    pub fn collection(self) -> Option<usize> {
        (self.depth == 0 && self.collections.is_power_of_two())
            .then(|| self.collections.trailing_zeros() as usize)
    }

    pub(super) fn union(self, other: Self) -> Option<Self> {
        (self.depth == other.depth)
            .then_some(Self { collections: self.collections | other.collections, ..self })
    }

    pub fn grouped(self) -> Self {
        Self { depth: self.depth.saturating_add(1), ..self }
    }

    pub(super) fn parts(self) -> Self {
        match self.depth {
            0 if self == Self::ANY => self,
            0 => Self::of(PARTICLES),
            depth => Self { depth: depth - 1, ..self },
        }
    }

    pub fn has(self, attribute: Attribute) -> bool {
        let (particles, jets) = (self.collections >> PARTICLES != 0, self.collections << 1 != 0);
        attribute.is_kinematic()
            || self.depth == 0
                && (attribute.is_of_particles() || !particles)
                && (attribute.is_of_jets() || !jets)
    }
}

/// A jet or particle of the event's truth, whatever has been done to its momentum since.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub collection: usize,
    /// By falling pT among all jets of a clustering, or a particle's position in the record.
    pub index: usize,
}

pub(crate) type List = Rc<[Object]>;

#[derive(Debug)]
struct Data {
    /// `None` for a group.
    identity: Option<Identity>,
    momentum: Momentum,
    /// It is a row of a jet table, and has not been smeared or boosted.
    is_tabulated: bool,
    /// What it was before any smearing or boost, if it has had one.
    original: Option<Object>,
    /// Those of a group, a dressed lepton or a tau. A jet's constituents are fetched when asked for.
    parts: Option<List>,
    /// The boosts that it has had, and that its parts get when they are asked for.
    frames: Vec<Momentum>,
    eta: OnceCell<f64>,
    phi: OnceCell<f64>,
    rapidity: OnceCell<f64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Object(Rc<Data>);

/// The same truth object, or groups of the same ones.
impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        let (own, others) = (self.parts(), other.parts());
        self.0.identity == other.0.identity
            && (self.0.identity.is_some()
                || own.len() == others.len() && own.iter().all(|part| others.contains(part)))
    }
}

impl Data {
    fn new(identity: Option<Identity>, momentum: Momentum, parts: Option<List>) -> Self {
        let (original, frames, eta, phi, rapidity) = Default::default();
        Self { identity, momentum, is_tabulated: false, original, parts, frames, eta, phi, rapidity }
    }
}

impl Object {
    pub fn new(identity: Identity, momentum: Momentum, parts: Option<List>) -> Self {
        Self(Rc::new(Data::new(Some(identity), momentum, parts)))
    }

    pub fn of_table(identity: Identity, momentum: Momentum) -> Self {
        Self(Rc::new(Data { is_tabulated: true, ..Data::new(Some(identity), momentum, None) }))
    }

    /// Its parts are put in order of falling pT.
    pub(super) fn group(mut parts: Vec<Self>) -> Self {
        sort_by_pt(&mut parts);
        let momentum = parts.iter().fold(Momentum::default(), |sum, part| sum + *part.momentum());
        Self(Rc::new(Data::new(None, momentum, Some(parts.into()))))
    }

    fn moved(&self, momentum: Momentum, frames: Vec<Momentum>) -> Self {
        let data = Data::new(self.0.identity, momentum, self.stored_parts());
        Self(Rc::new(Data { original: Some(self.original()), frames, ..data }))
    }

    /// Before any smearing or boost.
    pub(super) fn original(&self) -> Self {
        self.0.original.as_ref().unwrap_or(self).clone()
    }

    /// With its three-momentum times `factor`, and all else as it was.
    pub(super) fn stretched(&self, factor: f64) -> Self {
        self.moved(self.0.momentum.stretched(factor), self.0.frames.clone())
    }

    pub(super) fn in_rest_frame_of(&self, frame: &Momentum) -> Self {
        self.moved(self.0.momentum.in_rest_frame_of(frame), [&self.0.frames[..], &[*frame]].concat())
    }

    pub(super) fn in_own_frame(&self, parts: List) -> List {
        self.0
            .frames
            .iter()
            .fold(parts, |parts, frame| parts.iter().map(|part| part.in_rest_frame_of(frame)).collect())
    }

    pub fn identity(&self) -> Option<Identity> {
        self.0.identity
    }

    /// If it is a row of a jet table that is as it was read.
    #[inline]
    pub(super) fn tabulated(&self) -> Option<Identity> {
        self.0.identity.filter(|_| self.0.is_tabulated)
    }

    pub fn momentum(&self) -> &Momentum {
        &self.0.momentum
    }

    pub fn parts(&self) -> &[Self] {
        self.0.parts.as_deref().unwrap_or_default()
    }

    pub(super) fn stored_parts(&self) -> Option<List> {
        self.0.parts.clone()
    }

    /// A smearing keeps the angles, so all draws of an object share them.
    #[inline]
    fn with_same_angles(&self) -> &Data {
        match &self.0.original {
            Some(original) if self.0.frames.is_empty() => &original.0,
            _ => &self.0,
        }
    }

    #[inline]
    pub(super) fn eta(&self) -> f64 {
        let data = self.with_same_angles();
        *data.eta.get_or_init(|| data.momentum.eta())
    }

    #[inline]
    pub(super) fn phi(&self) -> f64 {
        let data = self.with_same_angles();
        *data.phi.get_or_init(|| data.momentum.phi())
    }

    #[inline]
    pub(super) fn direction(&self) -> Direction {
        Direction { rapidity: *self.0.rapidity.get_or_init(|| self.0.momentum.rapidity()), phi: self.phi() }
    }

    #[inline]
    pub(super) fn is_within(&self, radius: f64, of: &Self) -> bool {
        let room = radius * radius.abs() - (self.eta() - of.eta()).powi(2);
        room > 0.0 && delta_phi(self.phi(), of.phi()).powi(2) < room
    }

    /// Whether `other` is this object, or lies anywhere among its stored parts.
    pub(super) fn holds(&self, other: &Self) -> bool {
        self == other || self.parts().iter().any(|part| part.holds(other))
    }
}

pub(crate) fn sort_by_pt(objects: &mut [Object]) {
    objects.sort_by(|a, b| b.momentum().pt2().total_cmp(&a.momentum().pt2()));
}
