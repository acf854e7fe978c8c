//! A table with one row per jet, read as events.

use std::sync::Arc;

use indicatif::ProgressBar;

use super::fields::check_weight;
use super::header::{Header, Stated};
use super::input::{Input, SNIFFED_BYTES};
use super::options::{Shard, TableDeclaration};
use super::source::Request;
use super::table::{Rows, Table};
use super::{Content, Event, weights};
use crate::base::error::{Place, Result, bail, error};
use crate::base::limits;
use crate::base::units::{CrossSection, Number};
use crate::physics::attribute::Attribute;
use crate::physics::momentum::Momentum;

/// Doubles tell whole numbers apart up to here.
const MAX_EVENT_NUMBER: f64 = 9e15;
/// Tables often hold weights in single precision.
const WEIGHT_ROUNDING: f64 = 1e-4;

/// What is needed of each jet, beside its four-momentum.
#[derive(Clone, Debug, Default)]
pub(crate) struct Columns {
    pub attributes: Vec<Attribute>,
    /// The real tagger's outputs.
    pub outputs: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct JetRow {
    pub momentum: Momentum,
    /// In the order of [`Attribute::ALL`]; NaN for those not asked for.
    pub attributes: [f64; Attribute::ALL.len()],
    pub outputs: Vec<f64>,
}

pub(super) struct JetTable {
    pub header: Arc<Header>,
    /// The bar, and the bytes that an event stands for.
    progress: (ProgressBar, u64),
    rows: Box<dyn Rows>,
    layout: Layout,
    /// The first row of the next event.
    ahead: Option<Vec<f64>>,
    shard: Shard,
    events: u64,
    /// The events without a row, as one that stands for this shard's part of them.
    rest: Option<Event>,
    finished: bool,
}

/// A row is the event, perhaps its weight, the attributes, and the outputs.
struct Layout {
    weighted: bool,
    attributes: Vec<Attribute>,
    width: usize,
}

/// The events that have rows.
struct Listed {
    events: u64,
    sum: f64,
    sum_abs: f64,
    all_positive: bool,
    all_unit: bool,
}

impl JetTable {
    pub fn open(input: Input, request: &Request) -> Result<Self> {
        let Request { options, shard, .. } = *request;
        let place = input.place.clone();
        let table = Table::new(input, &["event", "weight", "pt", "eta", "phi", "mass", "energy"])?;
        if options.max_events.is_some() {
            bail!(at place, "--max-events cannot cut a jet table, whose total weight is for all its events";
                "use --shard 1/N for a part of it");
        }
        let declaration = declare(&table, &options.table)?;
        let columns = (request.columns)(&declaration).map_err(|error| error.at(&place))?;
        let size =
            if table.has("mass") || !table.has("energy") { Attribute::Mass } else { Attribute::Energy };
        let mut attributes = vec![Attribute::Pt, Attribute::Eta, Attribute::Phi, size];
        let stored = |attribute: &&Attribute| !attribute.is_kinematic() || table.has(attribute.name());
        let others: Vec<_> =
            columns.attributes.iter().filter(stored).filter(|a| !attributes.contains(a)).collect();
        attributes.extend(others);

        let weighted = table.has("weight");
        if let Some(name) =
            table.columns().iter().find(|name| !weighted && (name.contains("weight") || name.contains("wgt")))
        {
            bail!(at place, "the column `{name}` looks like the event weight";
                "call it `weight` if it is, and otherwise remove it");
        }
        let keys = &["event", "weight"][..1 + usize::from(weighted)];
        let names = keys.iter().copied().chain(attributes.iter().map(|attribute| attribute.name()));
        let names: Vec<&str> = names.chain(columns.outputs.iter().map(String::as_str)).collect();
        let layout = Layout { weighted, attributes, width: names.len() };
        let mut rows = table.rows(&names)?;
        // A first pass finds the total weight, and whether the rows can be streamed as they stand.
        let listed = match survey(table.rows(keys)?.as_mut(), keys.len())? {
            Some(listed) => listed,
            None => {
                let sorted = table.rows_sorted_by_first(&names)?;
                rows = Box::new(sorted.clone());
                survey(&mut sorted.clone(), keys.len())?.ok_or_else(|| place.error("cannot sort it"))?
            }
        };

        let pb =
            table.metadata("cross_section_pb", |text| format!("{text} pb").parse::<CrossSection>().ok())?;
        let mut header = Header::new(
            &place.file,
            table.format(),
            Stated::Table { pb: pb.map(|pb| pb.0), sum_weights: declaration.sum_weights },
        );
        weights::choose(&mut header, options).map_err(|error| error.at(&place))?;
        if declaration.jet_algorithm.is_none() || declaration.jet_radius.is_none() {
            header.run.warnings.push(
                "the table does not state its jet_algorithm and jet_radius, so they are not checked".into(),
            );
        }
        let rest = leftover(&declaration, &listed, &place)?;
        header.run.fingerprint = table.digest()?;
        header.run.events_known = declaration.events.is_some();
        header.run.events_read = listed.events + rest.0;
        let copies = shard.share_of(rest.0);
        let rest =
            Event { copies, ..Event::new(0, place, rest.1 / rest.0 as f64, Content::Jets(Vec::new())) };
        // Only its first bytes have been counted, so the bar is moved by events.
        let bytes = table.size().saturating_sub(SNIFFED_BYTES as u64);
        let progress = (request.progress.clone(), bytes / listed.events.max(1));
        let (header, rest) = (Arc::new(header), Some(rest).filter(|_| copies > 0));
        let mut table =
            Self { header, progress, rows, layout, ahead: None, shard, events: 0, rest, finished: false };
        table.read_ahead()?;
        Ok(table)
    }

    pub fn is_finished(&self) -> bool {
        self.finished
    }

    fn read_ahead(&mut self) -> Result<()> {
        let mut row = vec![0.0; self.layout.width];
        self.ahead = self.rows.next(&mut row)?.then_some(row);
        Ok(())
    }

    pub fn next(&mut self) -> Result<Option<Event>> {
        while let Some(first) = self.ahead.clone() {
            let place = self.rows.place();
            let mut jets = Vec::new();
            while let Some(row) = self.ahead.as_ref().filter(|row| row[0] == first[0]) {
                jets.push(self.layout.jet(row).map_err(|error| self.rows.blame(error))?);
                self.read_ahead()?;
            }
            jets.sort_by(|a, b| {
                b.attributes[Attribute::Pt as usize].total_cmp(&a.attributes[Attribute::Pt as usize])
            });
            if jets.windows(2).any(|pair| pair[0].momentum == pair[1].momentum) {
                bail!(at place, "event {} has the same jet twice", first[0]; "remove the repeated rows");
            }
            self.events += 1;
            self.progress.0.inc(self.progress.1);
            if self.shard.takes(self.events - 1) {
                let weight = if self.layout.weighted { first[1] } else { 1.0 };
                return Ok(Some(Event::new(first[0] as u64, place, weight, Content::Jets(jets))));
            }
        }
        self.finished = self.rest.is_none();
        Ok(self.rest.take())
    }
}

impl Layout {
    fn jet(&self, row: &[f64]) -> Result<JetRow> {
        let (values, outputs) = row[1 + usize::from(self.weighted)..].split_at(self.attributes.len());
        let (pt, eta, phi, size) = (values[0], values[1], values[2], values[3]);
        if !(pt > 0.0 && pt < 1e5 && eta.abs() < 20.0 && phi.abs() < 7.0 && size.abs() < 1e9) {
            bail!("pt = {pt}, eta = {eta}, phi = {phi} is not a jet at a collider";
                "give momenta in GeV and phi in radians");
        }
        let momentum = match self.attributes[3] {
            Attribute::Mass => Momentum::from_pt_eta_phi_mass(pt, eta, phi, size),
            _ => Momentum::from_pt_eta_phi_energy(pt, eta, phi, size),
        };
        let mut attributes = Attribute::ALL.map(|(attribute, _)| attribute.of(&momentum).unwrap_or(f64::NAN));
        for (&attribute, &value) in self.attributes.iter().zip(values) {
            // Some tables count φ from 0 to 2π.
            if attribute != Attribute::Phi || value.abs() <= std::f64::consts::PI {
                attributes[attribute as usize] = value;
            }
        }
        Ok(JetRow { momentum, attributes, outputs: outputs.to_vec() })
    }
}

/// Sums the events' weights, or gives `None` if the rows are not in the order of their events.
fn survey(rows: &mut dyn Rows, keys: usize) -> Result<Option<Listed>> {
    let mut listed = Listed { events: 0, sum: 0.0, sum_abs: 0.0, all_positive: true, all_unit: true };
    let (mut row, mut last, mut jets) = ([0.0, 1.0], [-1.0, 0.0], 0);
    while rows.next(&mut row[..keys])? {
        let [event, weight] = row;
        let fault = if event.fract() != 0.0 || !(0.0..MAX_EVENT_NUMBER).contains(&event) {
            error!("the event number is {event}";
                "number the events with whole numbers from 0 to {MAX_EVENT_NUMBER:e}")
        } else if event < last[0] {
            return Ok(None);
        } else if event > last[0] {
            listed.events += 1;
            listed.sum += check_weight(weight, "the weight").map_err(|error| rows.blame(error))?;
            listed.sum_abs += weight.abs();
            listed.all_positive &= weight >= 0.0;
            listed.all_unit &= weight == 1.0;
            (last, jets) = (row, 1);
            continue;
        } else if weight != last[1] {
            error!("event {event} has the weights {} and {weight}", last[1];
                "give each event its own number and one weight")
        } else if jets == limits::JETS_PER_EVENT {
            error!("event {event} has more jets than the limit of {jets}"; "give each event its own number")
        } else {
            jets += 1;
            continue;
        };
        return Err(rows.blame(fault));
    }
    Ok(Some(listed))
}

fn declare(table: &Table, given: &TableDeclaration) -> Result<TableDeclaration> {
    let number = |key: &str, given: Option<f64>| match given {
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
fn leftover(declaration: &TableDeclaration, listed: &Listed, place: &Place) -> Result<(u64, f64)> {
    let counted = declaration.events.filter(|_| listed.all_unit).map(|events| events as f64);
    let Some(total) = declaration.sum_weights.or(counted).filter(|total| total.abs() < 1e140) else {
        bail!(at place, "the table does not state the total weight of its events, those without a row included";
            "pass --sum-weights, or put `sum_weights` in its metadata (in CSV, a first line `# sum_weights: 5000`)");
    };
    if listed.events == 0 && declaration.events.is_none() {
        bail!(at place, "the table has no rows";
            "if no event had a jet, state their number with --total-events");
    }
    let (weight, rounding) = (total - listed.sum, WEIGHT_ROUNDING * listed.sum_abs);
    if listed.all_positive && weight < -rounding {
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
