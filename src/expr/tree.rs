//! Expressions after type checking: every name is resolved and every operator has one meaning.

use std::sync::Arc;

use super::cells::Cells;
use super::map::Map;
use crate::base::yaml::Text;
use crate::physics::attribute::Attribute;
use crate::physics::family::Relation;
use crate::physics::jet_definition::JetDefinition;
use crate::physics::particles::ParticleDefinition;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expr {
    Number(f64),
    Bool(bool),
    /// A named object list or variable, or a table's column.
    Definition(usize),
    /// All jets of a clustering.
    Collection(usize),
    Particles(ParticleDefinition),
    /// The object of an enclosing loop, counted from the innermost.
    Local(usize),
    Attribute(Box<Expr>, Attribute),
    Parts(Box<Expr>),
    /// A list of particles.
    Relatives(Box<Expr>, Relation),
    /// An object, and what is evaluated with it as the innermost local.
    With(Box<[Expr; 2]>),
    /// What a surrogate is asked about, if that is no clustered jet: the innermost local, or else the event.
    Described {
        tagger: usize,
        /// Gives other random numbers to a second use of the bundle, with other `inputs`.
        key: u64,
        per_object: bool,
        columns: Vec<Expr>,
    },
    /// The value of a surrogate's output for a jet or for what is described. A continuous one needs draws.
    Output(Box<Expr>, usize),
    /// An output against a constant, which needs only a probability.
    Exceeds {
        object: Box<Expr>,
        output: usize,
        threshold: f64,
        inclusive: bool,
    },
    /// An output of a `network` bundle.
    Network {
        tagger: usize,
        output: usize,
        columns: Vec<Expr>,
    },
    /// These two are random for the innermost local, or else for the event.
    Accepts {
        source: usize,
        per_object: bool,
        efficiency: Box<Expr>,
    },
    Gaussian {
        source: usize,
        per_object: bool,
    },
    /// A draw from a density. The parts are that function of [`Self::Argument`], and a standard normal number.
    Shaped {
        parts: Box<[Expr; 2]>,
        range: [f64; 2],
        per_object: bool,
        /// The density is the same in all outcomes of an event.
        is_fixed: bool,
    },
    Argument,
    /// A step of a cut flow that multiplies the event's weight.
    Weight(Box<Expr>),
    Function(Function, Box<Expr>),
    Arithmetic(Arithmetic, Box<[Expr; 2]>),
    Compare(Comparison, Box<[Expr; 2]>),
    Operation(Operation, Vec<Expr>),
    Not(Box<Expr>),
    And(Box<[Expr; 2]>),
    Or(Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    Default(Box<[Expr; 2]>),
    /// Negative positions count from the end.
    Index(Box<Expr>, isize),
    Slice(Box<Expr>, isize, isize),
    /// A list, and what is evaluated for each of its objects.
    Fold(Fold, Box<[Expr; 2]>),
    /// A list, the list that it gives way to, and the condition on an object of each for that.
    Overlap(Box<[Expr; 3]>),
}

impl Expr {
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Number(_)
            | Self::Bool(_)
            | Self::Definition(_)
            | Self::Collection(_)
            | Self::Particles(_)
            | Self::Local(_)
            | Self::Argument
            | Self::Gaussian { .. } => &[],
            Self::Attribute(part, _)
            | Self::Parts(part)
            | Self::Relatives(part, _)
            | Self::Accepts { efficiency: part, .. }
            | Self::Weight(part)
            | Self::Output(part, _)
            | Self::Exceeds { object: part, .. }
            | Self::Function(_, part)
            | Self::Not(part)
            | Self::Index(part, _)
            | Self::Slice(part, ..) => std::slice::from_ref(part),
            Self::Arithmetic(_, parts)
            | Self::Compare(_, parts)
            | Self::With(parts)
            | Self::Shaped { parts, .. }
            | Self::And(parts)
            | Self::Or(parts)
            | Self::Default(parts)
            | Self::Fold(_, parts) => &parts[..],
            Self::If(parts) | Self::Overlap(parts) => &parts[..],
            Self::Operation(_, parts)
            | Self::Network { columns: parts, .. }
            | Self::Described { columns: parts, .. } => parts,
        }
    }

    /// Visits this node and all below it, without entering definitions.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Self)) {
        visitor(self);
        self.parts().iter().for_each(|part| part.visit(visitor));
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Function {
    Negate,
    Abs,
    Sqrt,
    Ln,
    Log10,
    Exp,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Floor,
}

/// The cosine between two parallel vectors may round to a little more than one.
fn as_cosine(x: f64) -> f64 {
    if x.abs() < 1.0 + 1e-9 { x.clamp(-1.0, 1.0) } else { x }
}

impl Function {
    #[inline]
    pub(super) fn apply(self, x: f64) -> f64 {
        match self {
            Self::Negate => -x,
            Self::Abs => x.abs(),
            Self::Sqrt => x.sqrt(),
            Self::Ln => x.ln(),
            Self::Log10 => x.log10(),
            Self::Exp => x.exp(),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Tan => x.tan(),
            Self::Asin => as_cosine(x).asin(),
            Self::Acos => as_cosine(x).acos(),
            Self::Atan => x.atan(),
            Self::Sinh => x.sinh(),
            Self::Cosh => x.cosh(),
            Self::Tanh => x.tanh(),
            Self::Floor => x.floor(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Min,
    Max,
    Atan2,
}

impl Arithmetic {
    #[inline]
    pub(super) fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Power if b == 2.0 => a * a,
            Self::Power => a.powf(b),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Atan2 => a.atan2(b),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Comparison {
    /// `a < b` is stored as `b > a`.
    Above,
    AtLeast,
    Equal,
}

/// A function of its arguments' values alone.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Operation {
    DeltaR,
    DeltaRapidityPhi,
    DeltaPhi,
    DeltaEta,
    Near,
    ConePt,
    Missing,
    FourVector,
    PtEtaPhiMass,
    /// Whether the first argument is among the others, or in the list that follows it.
    OneOf,
    /// These two are probability densities.
    Normal,
    CrystalBall,
    TransverseMass,
    ContransverseMass,
    StransverseMass,
    Sphericity,
    Aplanarity,
    TransverseSphericity,
    TensorEigenvalue,
    /// A four-vector times a number.
    Times,
    Boost,
    Union,
    Concatenation,
    Difference,
    Pairs,
    Combinations,
    Partitions,
    Subsets,
    Recluster(Arc<JetDefinition>),
    Map(Text, Arc<Map>),
    /// The position of the cell that holds the arguments.
    Cell(Arc<Cells>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fold {
    Count,
    Any,
    All,
    Filter,
    Sum,
    VectorSum,
    Min,
    Max,
    Mean,
    /// The standard deviation of the population.
    Deviation,
    Skewness,
    /// By falling value.
    Sort,
    /// The first object with the least value.
    Least,
    Greatest,
    /// Multiplies each three-momentum by the value, drops those left with none, and sorts by pT again.
    Scale,
}
