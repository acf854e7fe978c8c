//! The objects of one collection, as the rows of a table.

use super::event_state::EventState;
use super::settings::Settings;
use super::truth::TruthEvent;
use crate::base::error::Result;
use crate::card::plan::{Plan, TruthList};
use crate::events::ledger::Ledger;
use crate::events::source::Chunk;
use crate::expr::{Expr, Value};

pub(crate) fn header(list: &TruthList) -> String {
    format!("event,weight,jet,{}\n", Vec::from_iter(list.attributes.iter().map(|own| own.name())).join(","))
}

/// CSV rows for the objects of `list` in every event of `chunk`, and the ledger of those events.
pub(crate) fn rows(plan: &Plan, list: &TruthList, chunk: Chunk) -> Result<(String, Ledger)> {
    let (header, mut ledger) = (chunk.header.clone(), Ledger::default());
    let (settings, mut text) = (Settings::default(), String::new());
    let columns =
        Vec::from_iter(list.attributes.iter().map(|&own| Expr::Attribute(Box::new(Expr::Local(0)), own)));
    for group in chunk.groups() {
        let group = group?;
        ledger.add_group(&header, &group);
        for event in group {
            let truth = TruthEvent::new(&event);
            let mut state = EventState::new(plan, &[], &settings, &truth);
            let objects = if let Some(Value::List(objects)) = list.expr.evaluate(&mut state) {
                objects
            } else {
                [].into()
            };
            for (rank, object) in objects.iter().enumerate() {
                let value = |column: &Expr| {
                    column.evaluate_for(object, &mut state).and_then(|value| value.as_column())
                };
                let values = Vec::from_iter(
                    columns.iter().map(value).map(|value| value.unwrap_or(f64::NAN).to_string()),
                );
                text += &format!("{},{:?},{rank},{}\n", event.position, event.weight, values.join(","));
            }
            state.check()?;
        }
    }
    Ok((text, ledger))
}
