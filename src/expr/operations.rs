//! The functions that need only their arguments' values.

use super::object::{List, Object};
use super::tree::Operation;
use super::value::Value;
use super::{density, lists};
use crate::base::error::{Result, error};
use crate::base::limits;
use crate::physics::momentum::{Momentum, delta_phi};
use crate::physics::variables;

/// The last four-vector whose azimuth was needed. A loop over jets asks for that of the missing momentum again and again.
#[derive(Default)]
pub(super) struct LastAzimuth(Option<(Momentum, f64)>);

impl LastAzimuth {
    pub fn of(&mut self, value: &Value) -> Option<f64> {
        match (value, self.0) {
            (Value::Object(object), _) => Some(object.phi()),
            (Value::Vector(vector), Some((last, phi))) if *vector == last => Some(phi),
            (Value::Vector(vector), _) => Some(self.0.insert((*vector, vector.phi())).1),
            _ => None,
        }
    }
}

impl Operation {
    /// `None` unless it is one of the distances between two directions, and `a` and `b` have one.
    fn distance(&self, a: &Value, b: &Value, azimuth: &mut LastAzimuth) -> Option<f64> {
        let mut in_phi = || Some(delta_phi(azimuth.of(a)?, azimuth.of(b)?));
        let in_eta = || Some((a.eta()? - b.eta()?).abs());
        match self {
            Self::DeltaR => Some((in_eta()?.powi(2) + in_phi()?.powi(2)).sqrt()),
            Self::DeltaEta => in_eta(),
            Self::DeltaPhi => in_phi(),
            Self::DeltaRapidityPhi => Some(a.direction()?.distance2(b.direction()?).sqrt()),
            _ => None,
        }
    }

    /// About how many objects it visits.
    pub(super) fn steps(&self, arguments: &[Value]) -> usize {
        /// Telling whether two objects are the same is this much quicker than a visit.
        const COMPARISONS_PER_STEP: usize = 8;
        let length = |index: usize| arguments.get(index).and_then(Value::objects).map_or(0, <[Object]>::len);
        let (first, second) = (length(0), length(1));
        let comparisons = match self {
            Self::Union | Self::Concatenation | Self::Difference => first * second,
            // Too many pairs are refused with a message of their own.
            Self::Pairs => (first * second).min(limits::GROUPS) * (first + second),
            _ => 0,
        };
        first + second + comparisons / COMPARISONS_PER_STEP
    }

    /// The types were checked, so `None` comes only from a value that does not exist. NaN is an undefined one.
    pub(super) fn apply(&self, arguments: &[Value], azimuth: &mut LastAzimuth) -> Option<Result<Value>> {
        let number = |index: usize| arguments.get(index)?.number();
        let vector = |index: usize| arguments.get(index)?.vector();
        let list = |index: usize| arguments.get(index)?.objects();
        let cone = || {
            let (centre, radius) = (list(0)?.first()?, number(2)?);
            // A lepton's photons and a tau's products are that particle, and a group's parts are objects of their own.
            let is_itself = move |other: &Object| {
                if centre.identity().is_some() { centre.holds(other) } else { centre == other }
            };
            Some(list(1)?.iter().filter(move |other| other.is_within(radius, centre) && !is_itself(other)))
        };
        let momenta = || Some(list(0)?.iter().map(|object| *object.momentum()));
        let eigenvalues =
            |order: usize| variables::tensor_eigenvalues(momenta()?, number(order).unwrap_or(2.0));
        let listed = |list: Result<List>| Some(list.map(Value::List));
        let value = match self {
            Self::DeltaR | Self::DeltaEta | Self::DeltaPhi | Self::DeltaRapidityPhi => {
                self.distance(&arguments[0], &arguments[1], azimuth)?
            }
            Self::TransverseMass => variables::transverse_mass(&vector(0)?, &vector(1)?),
            Self::ContransverseMass => variables::contransverse_mass(&vector(0)?, &vector(1)?),
            Self::StransverseMass => {
                let first = number(3).unwrap_or(0.0);
                variables::stransverse_mass(
                    [&vector(0)?, &vector(1)?],
                    &vector(2)?,
                    [first, number(4).unwrap_or(first)],
                )
            }
            Self::ConePt => cone()?.fold(0.0, |sum, other| sum + other.momentum().pt()),
            Self::Sphericity => eigenvalues(1).map(|[_, middle, least]| 1.5 * (middle + least))?,
            Self::Aplanarity => 1.5 * eigenvalues(1)?[2],
            Self::TransverseSphericity => {
                let flat = momenta()?.map(|momentum| Momentum { pz: 0.0, ..momentum });
                2.0 * variables::tensor_eigenvalues(flat, number(1).unwrap_or(2.0))?[1]
            }
            Self::TensorEigenvalue => *eigenvalues(2)?.get(number(1)? as usize)?,
            Self::Normal => density::gaussian(number(0)?, number(1)?, number(2)?),
            Self::CrystalBall => {
                density::crystal_ball(number(0)?, number(1)?, number(2)?, number(3)?, number(4)?)
            }
            Self::Cell(cells) => {
                cells.position(&Vec::from_iter(arguments.iter().filter_map(Value::number)))? as f64
            }
            Self::Map(name, map) => match map.at(number(0)?, [number(1), number(2)]) {
                Some(value) => value,
                None => {
                    let shown = Vec::from_iter(arguments.iter().filter_map(Value::number));
                    let outside = error!("{shown:?} is outside the map `{name}`"; "give it `outside: nearest` or `outside: zero`, or cut first");
                    return Some(Err(outside.at(&name.place)));
                }
            },
            Self::Near => return Some(Ok(Value::Bool(cone()?.next().is_some()))),
            Self::OneOf => {
                let is_among = match &arguments[0] {
                    Value::Object(object) => list(1)?.contains(object),
                    value => arguments[1..].contains(value),
                };
                return Some(Ok(Value::Bool(is_among)));
            }
            Self::FourVector | Self::PtEtaPhiMass => {
                let [a, b, c, d] = [number(0)?, number(1)?, number(2)?, number(3)?];
                let momentum = if *self == Self::FourVector {
                    Momentum { px: a, py: b, pz: c, energy: d }
                } else {
                    Momentum::from_pt_eta_phi_mass(a, b, c, d)
                };
                if (momentum.px + momentum.py + momentum.pz + momentum.energy).is_finite() {
                    return Some(Ok(Value::Vector(momentum)));
                }
                f64::NAN
            }
            Self::Missing => {
                let sum = momenta()?.fold(Momentum::default(), |sum, momentum| sum - momentum);
                return Some(Ok(Value::Vector(Momentum { pz: 0.0, energy: sum.pt(), ..sum })));
            }
            Self::Times => return Some(Ok(Value::Vector(vector(0)? * number(1)?))),
            Self::Boost => match vector(1)? {
                frame if frame.mass() > 0.0 => {
                    return arguments[0].in_rest_frame_of(&frame).map(Ok);
                }
                _ => f64::NAN,
            },
            Self::Union => return listed(Ok(lists::union(list(0)?, list(1)?))),
            Self::Concatenation => return listed(Ok(lists::concatenated(list(0)?, list(1)?).into())),
            Self::Difference => return listed(Ok(lists::difference(list(0)?, list(1)?))),
            Self::Pairs if arguments.len() == 2 => return listed(lists::crossed(list(0)?, list(1)?)),
            Self::Pairs | Self::Combinations => {
                return listed(lists::combinations(list(0)?, number(1).unwrap_or(2.0) as usize));
            }
            Self::Partitions => return listed(lists::partitions(list(0)?, number(1)? as usize)),
            Self::Subsets => {
                return listed(lists::subsets(list(0)?, number(1).map_or(usize::MAX, |size| size as usize)));
            }
            Self::Recluster(definition) => return listed(lists::reclustered(list(0)?, definition)),
        };
        Some(Ok(Value::Number(value)))
    }
}
