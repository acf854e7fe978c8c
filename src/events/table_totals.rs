//! The events of a jet table: those that have rows, and those that it only declares.

use super::event_numbers::Precision;
use super::fields::check_weight;
use super::options::TableDeclaration;
use crate::base::error::{Place, Result, bail, error};
use crate::base::limits;
use crate::base::units::Number;
use crate::table::{Rows, Table};

/// Doubles tell whole numbers apart up to here.
const MAX_EVENT_NUMBER: f64 = 9e15;
/// Tables often hold weights in single precision.
const WEIGHT_ROUNDING: f64 = 1e-4;

const HOW_NUMBERS_REPEAT: &str = "numbers repeat when tables are joined, or when floats round them";

/// A row starts with its event's number, and then has these, if the table does.
#[derive(Clone, Copy)]
pub(super) struct Keys {
    pub weighted: bool,
    /// The column that numbers the jets of each event.
    pub rank: Option<&'static str>,
}

impl Keys {
    pub fn of(table: &Table) -> Self {
        // A column of that name which holds words, such as the jets' kind, is no rank.
        let holds_numbers =
            |name: &&str| table.rows(&[name]).is_ok_and(|mut rows| rows.next(&mut [0.0]).is_ok());
        let rank = ["jet", "jet_index", "jet_rank", "subentry"].into_iter().find(holds_numbers);
        Self { weighted: table.has("weight"), rank }
    }

    pub fn names(self) -> Vec<&'static str> {
        let mut names = vec!["event"];
        if self.weighted {
            names.push("weight");
        }
        names.extend(self.rank);
        names
    }
}

/// The events that have rows.
#[derive(Default)]
pub(super) struct Listed {
    pub events: u64,
    sum: f64,
    sum_abs: f64,
    has_negative_weights: bool,
    /// Some weight is not 1.
    pub is_weighted: bool,
    pub precision: Precision,
}

/// Sums the events' weights, or gives `None` if the rows are not in the order of their events.
pub(super) fn survey(rows: &mut dyn Rows, keys: Keys) -> Result<Option<Listed>> {
    let (mut listed, mut row) = (Listed::default(), vec![0.0; keys.names().len()]);
    let (mut last_event, mut last_weight, mut jets, mut ranks) = (-1.0, 0.0, 0, Vec::new());
    while rows.next(&mut row)? {
        let (event, weight) = (row[0], if keys.weighted { row[1] } else { 1.0 });
        if event.fract() != 0.0 || !(0.0..MAX_EVENT_NUMBER).contains(&event) {
            return Err(rows.blame(error!("the event number is {event}";
                "number the events with whole numbers from 0 to {MAX_EVENT_NUMBER:e}")));
        }
        if event < last_event {
            return Ok(None);
        }
        if event > last_event {
            listed.events += 1;
            listed.sum += check_weight(weight, "the weight").map_err(|error| rows.blame(error))?;
            listed.sum_abs += weight.abs();
            listed.has_negative_weights |= weight < 0.0;
            listed.is_weighted |= weight != 1.0;
            (last_event, last_weight, jets) = (event, weight, 0);
            ranks.clear();
        }
        jets += 1;
        listed.precision.note(event, jets);
        if weight != last_weight {
            return Err(rows.blame(error!("event {event} has the weights {last_weight} and {weight}";
                "give each event one weight and its own number; {HOW_NUMBERS_REPEAT}")));
        }
        if jets > limits::JETS_PER_EVENT {
            return Err(rows
                .blame(error!("event {event} has more jets than the limit of {}", limits::JETS_PER_EVENT;
                "give each event its own number")));
        }
        if let Some(name) = keys.rank {
            let rank = row[row.len() - 1];
            if ranks.contains(&rank) {
                return Err(rows.blame(
                    error!("event {event} has `{name}` {rank} twice, so its number stands for several events";
                    "give each event its own number; {HOW_NUMBERS_REPEAT}"),
                ));
            }
            ranks.push(rank);
        }
    }
    Ok(Some(listed))
}

pub(super) fn declare(table: &Table, given: &TableDeclaration) -> Result<TableDeclaration> {
    let number = |key: &str, given: Option<f64>| match given {
        Some(value) if value >= TableDeclaration::UNLIMITED => Ok(Some(f64::INFINITY)),
        Some(value) => Ok(Some(value)),
        None => table.metadata(key, |text| text.parse::<Number>().ok().map(|number| number.0)),
    };
    let count = |text: &str| {
        text.parse::<f64>().ok().filter(|n| n.fract() == 0.0 && (0.0..MAX_EVENT_NUMBER).contains(n))
    };
    let algorithm = |text: &str| serde_json::from_value(text.to_lowercase().into()).ok();
    Ok(TableDeclaration {
        events: given.events.or(table.metadata("events", count)?.map(|events| events as u64)),
        sum_weights: number("sum_weights", given.sum_weights)?,
        min_pt: number("min_pt", given.min_pt)?,
        max_abs_eta: number("max_abs_eta", given.max_abs_eta)?,
        jet_algorithm: given.jet_algorithm.or(table.metadata("jet_algorithm", algorithm)?),
        jet_radius: number("jet_radius", given.jet_radius)?,
    })
}

/// The number and the total weight of the events without a row.
pub(super) fn leftover(declaration: &TableDeclaration, listed: &Listed, place: &Place) -> Result<(u64, f64)> {
    let counted = declaration.events.filter(|_| !listed.is_weighted).map(|events| events as f64);
    let Some(total) = declaration.sum_weights.or(counted).filter(|total| total.abs() < 1e140) else {
        bail!(at place, "the table does not state the total weight of its events, those without a row included";
            "pass --sum-weights, or put `sum_weights` in its metadata (in CSV, a first line `# sum_weights: 5000`)");
    };
    if listed.events == 0 && declaration.events.is_none() {
        bail!(at place, "the table has no rows";
            "if no event had a jet, state their number with --total-events");
    }
    let (weight, rounding) = (total - listed.sum, WEIGHT_ROUNDING * listed.sum_abs);
    if !listed.has_negative_weights && weight < -rounding {
        bail!(at place, "its events weigh {} in all, more than its sum_weights of {total}", listed.sum;
            "state the total over all generated events");
    }
    let estimate =
        (weight.abs() / (listed.sum_abs / listed.events as f64).max(1e-300)).round().min(MAX_EVENT_NUMBER);
    match declaration.events {
        Some(events) if events < listed.events => {
            bail!(at place, "it has rows for {} events and states {events}", listed.events;
                "correct the number of events")
        }
        Some(events) if events == listed.events && weight.abs() > rounding => {
            bail!(at place, "all its {events} events have rows and weigh {}, not the stated {total}",
                listed.sum;
                "correct sum_weights or the number of events")
        }
        Some(events) => Ok((events - listed.events, weight)),
        None => Ok(((estimate as u64).max(u64::from(weight.abs() > rounding)), weight)),
    }
}
