//! A table with one row per jet, read as events.

use std::ops::Range;
use std::sync::Arc;

use indicatif::ProgressBar;

use super::event::{Content, Event, JetRow};
use super::event_numbers::overlap_warning;
use super::header::{Format, Header, Stated};
use super::options::Shard;
use super::repeats::Repeats;
use super::request::{Edge, Request};
use super::table_totals::{Keys, declare, leftover, survey};
use super::weights;
use crate::base::error::{Result, bail};
use crate::base::open_file::{OpenFile, SNIFFED_BYTES};
use crate::base::units::CrossSection;
use crate::physics::attribute::{Attribute, ByAttribute};
use crate::physics::momentum::Momentum;
use crate::table::{Rows, Table};

/// The columns by which a table's header row is known.
const USUAL_COLUMNS: [&str; 7] = ["event", "weight", "pt", "eta", "phi", "mass", "energy"];
/// Up to this many events without a row get random numbers of their own. More than that share them evenly.
const MAX_STAND_INS: u64 = 1_000_000;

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
    rowless: Rowless,
    finished: bool,
}

/// The events without a row. Each stand-in is an event without jets that counts for some of them.
struct Rowless {
    events: u64,
    /// Of each.
    weight: f64,
    stand_ins: u64,
    handed_on: u64,
}

/// A row is the keys, the attributes, and the outputs.
struct Layout {
    weighted: bool,
    keys: usize,
    attributes: Vec<Attribute>,
    width: usize,
    edges: Vec<Edge>,
}

/// Opens a table that has the columns of jets, or says what else the file is.
fn open_table(mut input: OpenFile) -> Result<Table> {
    let (place, likeness) = (input.place.clone(), input.likeness.take());
    let opened = Table::new(input, &USUAL_COLUMNS).and_then(|table| {
        if USUAL_COLUMNS.iter().filter(|name| table.has(name)).count() < 2 && table.is_text() {
            bail!(at place, "it is not HepMC or LHE, and no row of it is a table header with {}", USUAL_COLUMNS.join(", ");
                "check that this is the file you meant, and that its columns are named");
        }
        table.rows(&["event", "pt", "eta", "phi"])?;
        Ok(table)
    });
    opened.map_err(|error| likeness.map_or(error, |likeness| likeness.at(&place)))
}

impl JetTable {
    pub fn open(input: OpenFile, request: &Request) -> Result<Self> {
        let Request { options, shard, .. } = *request;
        let place = input.place.clone();
        let table = open_table(input)?;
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

        let keys = Keys::of(&table);
        let weighted = keys.weighted;
        if let Some(name) =
            table.columns().iter().find(|name| !weighted && (name.contains("weight") || name.contains("wgt")))
        {
            bail!(at place, "the column `{name}` looks like the event weight";
                "call it `weight` if it is, and otherwise remove it");
        }
        let mut names: Vec<&str> = keys.names();
        names.extend(attributes.iter().map(|attribute| attribute.name()));
        names.extend(columns.outputs.iter().map(String::as_str));
        let layout = Layout {
            weighted,
            keys: keys.names().len(),
            attributes,
            width: names.len(),
            edges: columns.edges,
        };
        let (mut rows, mut warnings) = (table.rows(&names)?, Vec::new());
        // A first pass finds the total weight, and whether the rows can be streamed as they stand.
        let listed = match survey(table.rows(&keys.names())?.as_mut(), keys)? {
            Some(listed) => listed,
            None => {
                if keys.rank.is_none() {
                    warnings.extend(overlap_warning(&table)?);
                }
                let sorted = table.rows_sorted_by_first(&names)?;
                rows = Box::new(sorted.clone());
                survey(&mut sorted.clone(), keys)?.ok_or_else(|| place.error("cannot sort it"))?
            }
        };
        warnings.extend(listed.precision.warning(&table)?);
        for Edge { list, max_eta, .. } in &layout.edges {
            warnings.push(format!(
                "`{list}` is clustered with max_eta {max_eta}; its jets near that edge are right only if the table's were made so too"
            ));
        }
        if let Some((events, total)) = declaration.events.zip(declaration.sum_weights)
            && !weighted
            && (total - events as f64).abs() > 0.5
        {
            warnings.push(format!(
                "its events have no weights, yet it is said to stand for {events} events that weigh {total}; \
                 yields are normalised to the weight, so correct one of the two"
            ));
        }

        let pb = table.metadata("cross_section_pb", signed_cross_section)?;
        let stated = Stated::Table { pb, sum_weights: declaration.sum_weights };
        let format = if table.is_text() { Format::Csv } else { Format::Parquet };
        let mut header = Header::new(&place.file, format, stated);
        header.run.warnings = warnings;
        weights::choose(&mut header, options).map_err(|error| error.at(&place))?;
        if declaration.jet_algorithm.is_none() || declaration.jet_radius.is_none() {
            header.run.warnings.push(
                "the table does not state its jet_algorithm and jet_radius, so they are not checked".into(),
            );
        }
        let (events, weight) = leftover(&declaration, &listed, &place)?;
        header.run.fingerprint = table.digest()?;
        header.run.events_known = declaration.events.is_some();
        header.run.events_read = listed.events + events;
        let stand_ins = events.min(if columns.has_draws { MAX_STAND_INS } else { 1 });
        let rowless = Rowless { events, weight: weight / events as f64, stand_ins, handed_on: 0 };
        // Only its first bytes have been counted, so the bar is moved by events.
        let bytes = table.size().saturating_sub(SNIFFED_BYTES as u64);
        let progress = (request.progress.clone(), bytes / listed.events.max(1));
        let header = Arc::new(header);
        let mut table =
            Self { header, progress, rows, layout, ahead: None, shard, events: 0, rowless, finished: false };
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

    pub fn next(&mut self, repeats: &mut Repeats) -> Result<Option<Event>> {
        while let Some(first) = self.ahead.clone() {
            let place = self.rows.place();
            let mut jets = Vec::new();
            while let Some(row) = self.ahead.as_ref().filter(|row| row[0] == first[0]) {
                jets.push(self.layout.jet(row).map_err(|error| self.rows.blame(error))?);
                self.read_ahead()?;
            }
            jets.sort_by(|a, b| b.attributes[Attribute::Pt].total_cmp(&a.attributes[Attribute::Pt]));
            if jets.windows(2).any(|pair| pair[0].momentum == pair[1].momentum) {
                bail!(at place, "event {} has the same jet twice", first[0]; "remove the repeated rows");
            }
            let salt = repeats.salt_for_momenta(jets.iter().map(|jet| jet.momentum));
            self.events += 1;
            self.progress.0.inc(self.progress.1);
            if self.shard.takes(self.events - 1) {
                let weight = if self.layout.weighted { first[1] } else { 1.0 };
                return Ok(Some(Event {
                    salt,
                    ..Event::new(first[0] as u64, place, weight, Content::Jets(jets))
                }));
            }
        }
        while let Some(events) = self.rowless.next_range() {
            let salt = Some(repeats.fresh_salt());
            let copies = self.shard.share_of(events.end) - self.shard.share_of(events.start);
            if copies > 0 {
                let (place, jets) = (self.rows.place().at_line(0), Content::Jets(Vec::new()));
                return Ok(Some(Event { copies, salt, ..Event::new(0, place, self.rowless.weight, jets) }));
            }
        }
        self.finished = true;
        Ok(None)
    }
}

/// An interference term has a negative one.
fn signed_cross_section(text: &str) -> Option<f64> {
    let (sign, size) = text.strip_prefix('-').map_or((1.0, text), |size| (-1.0, size));
    format!("{size} pb").parse::<CrossSection>().ok().map(|pb| sign * pb.0)
}

impl Rowless {
    /// Which of the events the next stand-in counts for.
    fn next_range(&mut self) -> Option<Range<u64>> {
        if self.handed_on == self.stand_ins {
            return None;
        }
        let start =
            |index: u64| index * (self.events / self.stand_ins) + index.min(self.events % self.stand_ins);
        let range = start(self.handed_on)..start(self.handed_on + 1);
        self.handed_on += 1;
        Some(range)
    }
}

impl Layout {
    fn jet(&self, row: &[f64]) -> Result<JetRow> {
        let (values, outputs) = row[self.keys..].split_at(self.attributes.len());
        let (pt, eta, phi, size) = (values[0], values[1], values[2], values[3]);
        if !(pt > 0.0 && pt < 1e5 && eta.abs() < 20.0 && phi.abs() < 7.0 && size.abs() < 1e9) {
            bail!("pt = {pt}, eta = {eta}, phi = {phi} is not a jet at a collider";
                "give momenta in GeV and phi in radians");
        }
        // A jet's η can pass that of all its particles by a little, since their transverse momenta do not line up.
        if let Some(edge) =
            self.edges.iter().find(|edge| eta.abs() > edge.max_eta + edge.radius.powi(2) / 2.0)
        {
            bail!("`{}` is clustered with max_eta {}, and the table is not: it has a jet at eta = {eta}", edge.list, edge.max_eta;
                "run on HepMC events, or keep the card's jets a radius inside max_eta with their `where`");
        }
        let momentum = match self.attributes[3] {
            Attribute::Mass => Momentum::from_pt_eta_phi_mass(pt, eta, phi, size),
            _ => Momentum::from_pt_eta_phi_energy(pt, eta, phi, size),
        };
        let mut attributes = ByAttribute::new(|attribute| attribute.of(&momentum).unwrap_or(f64::NAN));
        for (&attribute, &value) in self.attributes.iter().zip(values) {
            // Some tables count φ from 0 to 2π.
            if attribute != Attribute::Phi || value.abs() <= std::f64::consts::PI {
                attributes[attribute] = value;
            }
        }
        Ok(JetRow { momentum, attributes, outputs: outputs.to_vec() })
    }
}
