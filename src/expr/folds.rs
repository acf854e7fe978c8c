//! The functions that evaluate something for each object of a list.

use smallvec::SmallVec;

use super::evaluate::{Context, Evaluator};
use super::lists::{USUAL_LENGTH, filtered};
use super::object::{List, Object};
use super::tree::{Expr, Fold};
use super::value::Value;
use crate::physics::momentum::Momentum;

type Keyed<'a> = SmallVec<[(f64, &'a Object); USUAL_LENGTH]>;

impl<C: Context> Evaluator<'_, C> {
    /// Each object with its value. One that has none because it is not reconstructed is left out.
    fn keyed<'l>(&mut self, list: &'l [Object], body: &Expr) -> Option<Keyed<'l>> {
        let (mut keyed, mut waits) = (Keyed::with_capacity(list.len()), false);
        for object in list {
            match self.with(object, body, Self::number) {
                Some(number) => keyed.push((number, object)),
                // The other objects' questions then go into the same round.
                None if self.context.is_waiting() => waits = true,
                None if self.context.is_unmatched(object) => {}
                None => return None,
            }
        }
        (!waits).then_some(keyed)
    }

    pub(super) fn fold(&mut self, fold: Fold, list: &List, body: &Expr) -> Option<Value> {
        let holds = |this: &mut Self, object: &Object| {
            this.with(object, body, Self::truth)
                .or_else(|| this.context.is_unmatched(object).then_some(false))
        };
        let numbers = |this: &mut Self| Some(this.keyed(list, body)?.into_iter().map(|(number, _)| number));
        let number = match fold {
            Fold::Count => list.iter().filter(|object| holds(self, object) == Some(true)).count() as f64,
            Fold::Sum => numbers(self)?.sum(),
            Fold::Min => numbers(self)?.reduce(f64::min)?,
            Fold::Max => numbers(self)?.reduce(f64::max)?,
            Fold::Mean | Fold::Deviation | Fold::Skewness => {
                let numbers = numbers(self).map(Vec::from_iter).filter(|numbers| !numbers.is_empty())?;
                let moment = |about: f64, power| {
                    numbers.iter().map(|x| (x - about).powi(power)).sum::<f64>() / numbers.len() as f64
                };
                let mean = moment(0.0, 1);
                match fold {
                    Fold::Mean => mean,
                    Fold::Deviation => moment(mean, 2).sqrt(),
                    _ => moment(mean, 3) / moment(mean, 2).powf(1.5),
                }
            }
            Fold::Any => return self.settle(true, list.iter(), holds).map(Value::Bool),
            Fold::All => return self.settle(false, list.iter(), holds).map(Value::Bool),
            Fold::Filter => {
                return Some(Value::List(filtered(list, |object| holds(self, object) == Some(true))));
            }
            Fold::VectorSum => {
                let add = |sum, object| Some(sum + self.with(object, body, Self::vector)?);
                return list.iter().try_fold(Momentum::default(), add).map(Value::Vector);
            }
            Fold::Sort => {
                let mut keyed = self.keyed(list, body)?;
                keyed.sort_by(|a, b| b.0.total_cmp(&a.0));
                return Some(Value::List(keyed.iter().map(|&(_, object)| object.clone()).collect()));
            }
            Fold::Least | Fold::Greatest => {
                let sign = if fold == Fold::Least { 1.0 } else { -1.0 };
                let keyed =
                    self.keyed(list, body)?.into_iter().map(|(number, object)| (sign * number, object));
                return keyed
                    .min_by(|a, b| a.0.total_cmp(&b.0))
                    .map(|(_, object)| Value::Object(object.clone()));
            }
            Fold::Scale => {
                let mut scaled = self.keyed(list, body)?;
                scaled.retain(|(factor, _)| *factor > 0.0);
                let pt2 = |&(factor, object): &(f64, &Object)| (*object.momentum() * factor).pt2();
                scaled.sort_by(|a, b| pt2(b).total_cmp(&pt2(a)));
                return Some(Value::List(
                    scaled.iter().map(|(factor, object)| object.stretched(*factor)).collect(),
                ));
            }
        };
        self.defined(number)
    }
}
