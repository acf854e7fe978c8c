//! The objects of one collection, as the rows of a table.

use super::event_state::EventState;
use super::settings::Settings;
use crate::base::error::Result;
use crate::card::plan::Plan;
use crate::events::source::Chunk;
use crate::expr::{Context, Expr, Value};
use crate::physics::jet::Attribute;

pub(crate) fn header() -> String {
    format!("event,weight,jet,{}\n", Attribute::ALL.map(|(_, name)| name).join(","))
}

/// CSV rows for the objects of `list` in every event of `chunk`.
pub(crate) fn rows(plan: &Plan, list: &Expr, chunk: Chunk) -> Result<String> {
    let (settings, mut text) = (Settings::default(), String::new());
    for group in chunk.groups() {
        for event in group? {
            let mut state = EventState::new(plan, &[], &settings, &event);
            let objects =
                if let Some(Value::List(objects)) = list.evaluate(&mut state) { objects } else { [].into() };
            for (rank, &object) in objects.iter().enumerate() {
                let values = Attribute::ALL
                    .map(|(attribute, _)| state.attribute(object, attribute).unwrap_or(f64::NAN));
                let values = values.map(|value| value.to_string()).join(",");
                text += &format!("{},{:?},{rank},{values}\n", event.position, event.weight);
            }
            state.check()?;
        }
    }
    Ok(text)
}
