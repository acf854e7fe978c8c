//! The objects of one collection, as the rows of a table.

use super::event::evaluation::Evaluation;
use super::event::memory::EventMemory;
use super::event::outcome::Outcome;
use super::graph::Graph;
use super::settings::Settings;
use crate::base::error::Result;
use crate::card::plan::{Plan, TruthList};
use crate::events::ledger::Ledger;
use crate::events::source::Chunk;
use crate::expr::{Expr, Value};

pub(crate) fn header(list: &TruthList) -> String {
    format!(
        "event,weight,jet,{}\n",
        Vec::from_iter(list.attributes.iter().map(|attribute| attribute.name())).join(",")
    )
}

/// CSV rows for the objects of `list` in every event of `chunk`, and the ledger of those events.
pub(crate) fn rows(plan: &Plan, list: &TruthList, mut chunk: Chunk) -> Result<(String, Ledger)> {
    chunk.with_vertices = plan.reads_vertices(false);
    let (header, mut ledger) = (chunk.header.clone(), Ledger::default());
    let (settings, mut text) = (Settings::default(), String::new());
    let graph = Graph::new(&[plan], &settings)?;
    let column = |&attribute| Expr::Attribute(Box::new(Expr::Local(0)), attribute);
    let columns = Vec::from_iter(list.attributes.iter().map(column));
    for group in chunk.groups() {
        let group = group?;
        ledger.add_group(&header, &group);
        for event in group {
            let start = format!("{},{:?}", event.position, event.weight);
            let (mut memory, mut outcome) = (EventMemory::new(event, &graph, &settings), Outcome::default());
            let mut evaluation = Evaluation::new(&graph.cards[0], &settings, &mut memory, &mut outcome);
            if let Some(Value::List(objects)) = list.expr.evaluate(&mut evaluation) {
                for (rank, object) in objects.iter().enumerate() {
                    text += &format!("{start},{rank}");
                    for column in &columns {
                        let value =
                            column.evaluate_for(object, &mut evaluation).and_then(|value| value.as_column());
                        text += &format!(",{}", value.unwrap_or(f64::NAN));
                    }
                    text.push('\n');
                }
            }
            memory.check()?;
        }
    }
    Ok((text, ledger))
}
