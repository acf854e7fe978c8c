//! Compiles a card's lists of objects, and the steps of overlap removal between them.

use super::compiler::Compiler;
use crate::base::error::{Result, bail};
use crate::base::yaml::Text;
use crate::card::detector::Overlap;
use crate::card::types::Objects;
use crate::expr::{Comparison, Expr, Fold, ObjectKind, Operation, PARTICLES, Scope, Type, Typed};
use crate::physics::jet_definition::JetDefinition;
use crate::physics::particles::{ParticleDefinition, Species};

impl Compiler<'_> {
    pub(super) fn clustering(&mut self, name: &Text, definition: JetDefinition) -> Result<usize> {
        if let Some(known) = self.collections.iter().position(|(_, known)| *known == definition) {
            return Ok(known);
        }
        if self.collections.len() == PARTICLES {
            bail!(at name.place, "the card has more jet definitions than the limit of {PARTICLES}"; "split it");
        }
        self.collections.push((name.clone(), definition));
        Ok(self.collections.len() - 1)
    }

    fn source(&mut self, name: &Text, objects: &Objects) -> Result<(Expr, ObjectKind)> {
        if let Some(definition) = &objects.cluster {
            definition.check().map_err(|error| error.at(&definition.place))?;
        }
        let are_leptons = matches!(objects.particles, Some(Species::Electrons | Species::Muons));
        if objects.dress.is_some_and(|radius| !(are_leptons && radius > 0.0 && radius <= 10.0)) {
            bail!(at name.place, "`{name}` cannot be dressed like this"; "give `dress` a radius such as 0.1, for electrons or muons");
        }
        match (&objects.cluster, &objects.from, objects.particles) {
            (Some(definition), None, None) => {
                let collection = self.clustering(name, definition.value)?;
                Ok((Expr::Collection(collection), ObjectKind::of(collection)))
            }
            (None, None, Some(species)) => Ok((
                Expr::Particles(ParticleDefinition { species, dress: objects.dress }),
                ObjectKind::of(PARTICLES),
            )),
            (cluster, Some(from), None) => match (self.expression(from, None)?, cluster) {
                (Typed { expr, kind: Type::List(kind) }, None) => Ok((expr, kind)),
                (Typed { expr, kind: Type::List(kind) }, Some(definition))
                    if definition.suits_any_objects() =>
                {
                    Ok((
                        Expr::Operation(Operation::Recluster(definition.value.into()), vec![expr]),
                        kind.grouped(),
                    ))
                }
                (Typed { kind: Type::List(_), .. }, Some(definition)) => {
                    bail!(at definition.place, "with `from`, a clustering takes only `algorithm`, `radius` and `trim`";
                        "choose its objects in `from`")
                }
                (other, _) => {
                    bail!(at from.place, "type error: `{from}` is {}", other.kind; "`from` takes a list of objects")
                }
            },
            _ => {
                bail!(at name.place, "`{name}` needs either `cluster` or `from`, or else `particles`";
                    "give one of the three, or `from` with `cluster` to recluster")
            }
        }
    }

    pub(super) fn objects(&mut self, name: &Text, objects: &Objects) -> Result<Typed> {
        let (mut list, kind) = self.source(name, objects)?;
        if let Some(text) = &objects.scale {
            let factor = self.pure_number(text, Some(kind))?;
            // On its own, so that it is made once and not for every draw.
            let unscaled = self.store(Typed::new(list, Type::List(kind)), name)?.expr;
            // And the smeared list on its own, so that cards with other cuts on it share it.
            let scaled = Expr::Fold(Fold::Scale, Box::new([unscaled, factor]));
            list = self.store(Typed::new(scaled, Type::List(kind)), name)?.expr;
        }
        if let Some(text) = &objects.condition {
            let condition = Self::expect(self.expression(text, Some(kind))?, Type::Bool, text)?;
            list = Expr::Fold(Fold::Filter, Box::new([list, condition]));
        }
        if objects.cluster.is_some() && objects.from.is_none() {
            // The caller stores this list next.
            self.clustered.push((name.clone(), self.definitions.len()));
        }
        Ok(Typed::new(list, Type::List(kind)))
    }

    pub(super) fn overlap(&mut self, step: &Overlap, lists: &[String; 2]) -> Result<Typed> {
        let mut list = |name: &str| match self.lookup(name)? {
            Some(Typed { expr, kind: Type::List(kind) }) => Ok((expr, kind)),
            _ => bail!(at step.drop.place, "`{name}` is no list of objects"),
        };
        let ((dropped, kind), (near, others)) = (list(&lists[0])?, list(&lists[1])?);
        let mut compile = |text: &Text, wanted: Type| {
            Self::expect(
                self.expression_within(text, &[(None, kind), (Some("other"), others)])?,
                wanted,
                text,
            )
        };
        let measure = if step.rapidity { Operation::DeltaRapidityPhi } else { Operation::DeltaR };
        let distance = Expr::Operation(measure, vec![Expr::Local(1), Expr::Local(0)]);
        let mut condition = Expr::Compare(
            Comparison::Above,
            Box::new([compile(&step.within, Type::Number(Some(0)))?, distance]),
        );
        if let Some(text) = &step.condition {
            condition = Expr::And(Box::new([condition, compile(text, Type::Bool)?]));
        }
        Ok(Typed::new(Expr::Overlap(Box::new([dropped, near, condition])), Type::List(kind)))
    }
}
