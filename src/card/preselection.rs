//! Which jets a card's first cuts leave, and so whether a jet table can stand in for its clustered jets.

use super::plan::Plan;
use crate::base::error::{Result, bail};
use crate::events::options::TableDeclaration;
use crate::events::request::{Columns, Edge};
use crate::expr::{Comparison, Expr, Fold, Function};
use crate::physics::attribute::Attribute;
use crate::physics::jet::MIN_RIVAL_PT;
use crate::physics::jet_definition::{Particles, SoftDrop};

/// Lower bounds on pT, η and −η that a condition guarantees.
fn guaranteed(condition: &Expr) -> [f64; 3] {
    const NONE: f64 = f64::NEG_INFINITY;
    let is = |expr: &Expr, wanted| matches!(expr, Expr::Attribute(owner, attribute) if *attribute == wanted && **owner == Expr::Local(0));
    let join = |parts: &[Expr; 2], pick: fn(f64, f64) -> f64| {
        let [a, b] = parts.each_ref().map(guaranteed);
        std::array::from_fn(|index| pick(a[index], b[index]))
    };
    match condition {
        Expr::And(parts) => join(parts, f64::max),
        Expr::Or(parts) => join(parts, f64::min),
        Expr::Compare(Comparison::Above | Comparison::AtLeast, sides) => match &**sides {
            [pt, Expr::Number(least)] if is(pt, Attribute::Pt) => [*least, NONE, NONE],
            [eta, Expr::Number(least)] if is(eta, Attribute::Eta) => [NONE, *least, NONE],
            [Expr::Number(most), eta] if is(eta, Attribute::Eta) => [NONE, NONE, -most],
            [Expr::Number(most), Expr::Function(Function::Abs, eta)] if is(eta, Attribute::Eta) => {
                [NONE, -most, -most]
            }
            _ => [NONE; 3],
        },
        _ => [NONE; 3],
    }
}

/// The least pT of a jet of this `collection` that `expr` can notice.
fn softest_in(expr: &Expr, collection: usize) -> f64 {
    match expr {
        Expr::Collection(index) if *index == collection => 0.0,
        Expr::Fold(Fold::Filter, parts) if parts[0] == Expr::Collection(collection) => {
            guaranteed(&parts[1])[0].max(0.0).min(softest_in(&parts[1], collection))
        }
        _ => expr.parts().iter().map(|part| softest_in(part, collection)).fold(f64::INFINITY, f64::min),
    }
}

impl Plan {
    /// The least pT of a jet of this clustering that can change the card's results.
    pub fn softest_jet(&self, collection: usize) -> f64 {
        // A jet's flavour depends on its neighbours.
        let of_rivals =
            if self.attributes(true).contains(&Attribute::Flavour) { MIN_RIVAL_PT } else { f64::INFINITY };
        self.definitions
            .iter()
            .map(|definition| softest_in(&definition.expr, collection))
            .fold(of_rivals, f64::min)
    }

    /// The columns to read, or why the table cannot give this card's jets.
    pub fn table_columns(&self, table: &TableDeclaration, true_outputs: bool) -> Result<Columns> {
        let (Some(min_pt), Some(max_abs_eta)) = (table.min_pt, table.max_abs_eta) else {
            bail!("the table does not state which jets it leaves out";
                "pass --min-pt and --max-abs-eta (0 and inf for none), or put `min_pt` and `max_abs_eta` in its metadata");
        };
        if let Some(tagger) =
            self.taggers.iter().find(|tagger| tagger.bundle.encoding.is_some() && !true_outputs)
        {
            bail!("{} reads each jet's particles, and a jet table has none", tagger.bundle.manifest.name;
                "run this card on HepMC events, or use a bundle that reads only the jet's attributes");
        }
        let attributes = self.attributes(!true_outputs);
        for (index, (name, jets)) in self.collections.iter().enumerate() {
            let regroomed =
                jets.soft_drop != SoftDrop::default() && attributes.contains(&Attribute::SoftDropMass);
            if index > 0
                || jets.of != Particles::Visible
                || jets.without.is_some()
                || jets.trim.is_some()
                || jets.variable_radius.is_some()
                || regroomed
            {
                bail!(at name.place, "`{name}` needs particles, and a jet table has only one kind of ordinary jets";
                    "run this card on HepMC events");
            }
            let (algorithm, radius) =
                (table.jet_algorithm.unwrap_or(jets.algorithm), table.jet_radius.unwrap_or(jets.radius));
            if algorithm != jets.algorithm || (radius - jets.radius).abs() > 1e-6 {
                bail!(at name.place, "`{name}` is {jets}, and the table's jets are {} with radius {radius}",
                    algorithm.name();
                    "use a table of the card's jets, or run on HepMC events");
            }
        }
        if let Some((name, _)) = self.card.objects.iter().find(|(_, list)| list.particles.is_some()) {
            bail!(at name.place, "`{name}` needs particles, and a jet table has none"; "run this card on HepMC events");
        }
        let mut edges = Vec::new();
        for (name, index) in &self.clustered {
            // A cut after smearing says nothing of the true pT.
            let [pt, eta, minus_eta] = match &self.definitions[*index].expr {
                Expr::Fold(Fold::Filter, parts) if matches!(parts[0], Expr::Collection(_)) => {
                    guaranteed(&parts[1])
                }
                other => guaranteed(other),
            };
            let reach = -eta.min(minus_eta);
            if pt.max(0.0) < min_pt || reach > max_abs_eta {
                bail!(at name.place, "the cuts on `{name}` are looser than the table's preselection, pt > {min_pt} and abs(eta) < {max_abs_eta}";
                    "put cuts at least as tight into its `where`, or run on HepMC events");
            }
            // Jets that stay a radius away from `max_eta` are the same with and without it.
            if let Some((_, jets)) = self.collections.first()
                && let Some(max_eta) = jets.max_eta
                && reach + jets.radius > max_eta + 1e-6
            {
                edges.push(Edge { list: name.to_string(), max_eta, radius: jets.radius });
            }
        }
        let has_draws = !self.sources.is_empty();
        Ok(Columns { attributes: attributes.into_iter().collect(), outputs: Vec::new(), edges, has_draws })
    }
}
