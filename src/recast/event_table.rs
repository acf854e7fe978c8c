//! A row for each event, with the card's variables and the event's weight in each region.
//!
//! A variable may differ between an event's outcomes, so its mean is taken. For that it is made the weight of a cut flow,
//! whose sum over the outcomes the run finds as for any other.

use super::prediction::Prediction;
use crate::base::error::{Result, bail};
use crate::base::shorthand::Either;
use crate::base::text::{spreadsheet_text, to_csv};
use crate::base::yaml::Text;
use crate::card::layout::SelectionKind;
use crate::card::plan::Plan;
use crate::card::types::{Card, Cut};
use crate::expr::{Type, unit_name};
use crate::run::event_table::EventRow;

pub(crate) struct EventTable {
    pub plan: Plan,
    /// For each variable: where it has a value, its positive part and its negative part. Then each region's total.
    pub slots: Vec<usize>,
    variables: Vec<String>,
}

/// The columns that a variable gives, each with an expression for it that has no unit.
fn columns(name: &str, kind: Type) -> Vec<(String, String)> {
    match kind {
        Type::Bool => vec![(name.into(), format!("if({name}, 1, 0)"))],
        Type::Number(Some(dimension)) if dimension != 0 => {
            let units = unit_name(dimension);
            vec![(
                name.into(),
                units.split(' ').fold(name.to_owned(), |text, unit| format!("{text} / (1 {unit})")),
            )]
        }
        Type::Number(_) => vec![(name.into(), name.into())],
        Type::Vector | Type::Object(_) => {
            ["pt", "mass"].map(|part| (format!("{name}_{part}"), format!("{name}.{part} / (1 GeV)"))).into()
        }
        Type::List(_) | Type::Weight => Vec::new(),
    }
}

impl EventTable {
    pub fn new(mut card: Card) -> Result<Self> {
        card.drop_likelihood();
        card.systematics.clear();
        let (plain, mut variables, mut flows) = (Plan::compile(card.clone())?, Vec::new(), Vec::new());
        for (name, &kind) in plain.card.variables.keys().zip(&plain.variable_types) {
            for (column, x) in columns(name, kind) {
                for part in ["1".to_owned(), format!("max({x}, 0)"), format!("max(-{x}, 0)")] {
                    // A division by zero gives infinity, which no weight can be.
                    let weight = format!("weight(if(abs({x}) < 1e29, {part}, 0))");
                    let label = Text { value: format!("table {}", flows.len()), place: name.place.clone() };
                    let cut = Cut { value: Either::Short(weight), place: name.place.clone() };
                    card.cutflows.insert(label.clone(), Either::Short(vec![cut]));
                    flows.push(label);
                }
                variables.push(column);
            }
        }
        let (plan, mut slots) = (Plan::compile(card)?, Vec::new());
        for label in &flows {
            slots.push(plan.layout.get(SelectionKind::Cutflow, label)?.rows.start);
        }
        slots.extend(plan.layout.of_kind(SelectionKind::Region).map(|region| region.total));
        if slots.is_empty() {
            bail!("the card {} has no variables and no regions", plan.card.name; "add some, or give --column NAME=EXPRESSION");
        }
        Ok(Self { plan, slots, variables })
    }

    /// Weights are in expected events. Without a cross-section or luminosity, those of all events add up to one.
    pub fn csv(&self, prediction: &Prediction, rows: &[EventRow]) -> Result<Vec<u8>> {
        let (tallied, runs) = (prediction.tallied, &prediction.tallied.tally.processes[0]);
        let factors = tallied.normalise(&tallied.settings.processes[0], runs)?.factors;
        let regions = self.plan.card.regions.keys().map(|name| format!("weight_{name}"));
        let names = ["run", "event", "weight"]
            .map(String::from)
            .into_iter()
            .chain(self.variables.clone())
            .chain(regions);
        let mut table = to_csv(&[names.map(|name| spreadsheet_text(&name)).collect()]);
        for row in rows {
            let block = runs[row.run].blocks.range(..row.subprocess).count();
            let weight = row.weight * factors[row.run][block].nominal * prediction.produced().unwrap_or(1.0);
            let (variables, regions) = row.shares.split_at(3 * self.variables.len());
            let mut cells = vec![row.run.to_string(), row.position.to_string(), format!("{weight:?}")];
            for &[defined, positive, negative] in variables.as_chunks().0 {
                cells.push(if defined > 0.0 {
                    format!("{:?}", (positive - negative) / defined)
                } else {
                    String::new()
                });
            }
            cells.extend(regions.iter().map(|share| format!("{:?}", weight * share)));
            table.extend((cells.join(",") + "\n").bytes());
        }
        Ok(table)
    }
}
