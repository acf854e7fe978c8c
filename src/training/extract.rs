//! Makes a training table from events: each jet's attributes and particles, joined with the tagger's outputs.

use std::collections::BTreeMap;
use std::path::Path;

use indicatif::ProgressBar;

use super::config::Config;
use super::dataset;
use crate::base::error::{Error, Result, bail};
use crate::base::inputs;
use crate::events::event::{Content, Event};
use crate::events::options::{ReadOptions, Shard};
use crate::events::request::Request;
use crate::events::source::{Chunk, Piece};
use crate::physics::attribute::Attribute;
use crate::physics::jet::Jets;
use crate::physics::jet_definition::JetDefinition;
use crate::physics::labels::Truth;
use crate::surrogate::bundle::particles::{Encoding, ListedJet};
use crate::surrogate::engine::encoder::Encoder;
use crate::surrogate::list_table::{self, ENCODING_KEY, STABLE_KEY};
use crate::surrogate::pack::probes::check_jets;
use crate::table::Table;
use crate::table::writer::{ListedRow, ParquetWriter};

const KEYS: [&str; 2] = ["event", "jet"];
/// Of a jet's pT. Tables are rounded, and another jet is much further off.
const PT_TOLERANCE: f64 = 0.002;

/// The tagger's outputs.
struct Scores {
    table: Table,
    /// The columns to copy: all that tagcast does not compute.
    names: Vec<String>,
    /// Those that the configuration uses, and for which tagcast's own values are taken.
    replaced: Vec<String>,
    /// By event and jet: the jet's pT if the table has it, and the columns to copy.
    rows: BTreeMap<(u64, usize), (Option<f64>, Vec<f64>)>,
}

pub(crate) struct Extraction<'a> {
    config: &'a Config,
    jets: JetDefinition,
    options: &'a ReadOptions,
    encoding: Option<Encoding>,
    /// Only a fixed one, whose outputs are written too.
    encoder: Option<Encoder>,
    attributes: Vec<Attribute>,
    scores: Option<Scores>,
    min_pt: f64,
    max_abs_eta: f64,
}

impl Scores {
    fn read(path: &Path, config: &Config, computed: &[String]) -> Result<Self> {
        let table = Table::open(path, &KEYS)?;
        check_jets(config.jets.as_ref(), &table)?;
        let is_copied =
            |name: &&String| !name.is_empty() && !computed.contains(name) && !name.starts_with("particle_");
        let names = Vec::from_iter(table.columns().iter().filter(is_copied).cloned());
        if let Some(output) = config.outputs.iter().find(|output| computed.contains(&output.name)) {
            bail!(at output.name.place, "the output `{}` has the name of a column that tagcast computes", output.name;
                "rename it, here and in the table");
        }
        let mut replaced = dataset::columns(config)?;
        replaced.retain(|name| name != "pt" && computed.contains(name) && table.has(name));
        let has_pt = table.has("pt");
        let all = Vec::from_iter(
            KEYS.into_iter().chain(has_pt.then_some("pt")).chain(names.iter().map(String::as_str)),
        );
        let mut rows = BTreeMap::new();
        for (row, number) in table.read(&all)?.chunks(all.len()).zip(1..) {
            let is_key = row[..2].iter().all(|key| *key >= 0.0 && key.fract() == 0.0);
            let values = (has_pt.then(|| row[2]), row[all.len() - names.len()..].to_vec());
            if !is_key || rows.insert((row[0] as u64, row[1] as usize), values).is_some() {
                bail!(at table.place, "row {number} has event {} and jet {}, which are no whole numbers or come twice", row[0], row[1];
                    "give each jet its event's position in the file and its rank in pT, both from 0");
            }
        }
        Ok(Self { table, names, replaced, rows })
    }

    fn mismatch(&self, fault: String) -> Error {
        let remedy = "give the events that the table was made from, in the same order, and state its cuts as `min_pt` and `max_abs_eta` in its metadata, or as options of `extract`; `event` and `jet` count from 0";
        self.table.place.error(fault).help(remedy)
    }
}

impl<'a> Extraction<'a> {
    pub fn new(config: &'a Config, scores: Option<&Path>, options: &'a ReadOptions) -> Result<Self> {
        let Some(&jets) = config.jets.as_deref() else {
            bail!(at config.name.place, "only jets are extracted, and this trains on other objects";
                "write their table with `tagcast objects`, and add the detector's columns");
        };
        let encoding = config.encoding()?;
        let fixed = encoding.clone().filter(|_| config.train_encoder.is_none());
        let encoder = fixed.map(|encoding| Encoder::open(encoding, Default::default())).transpose()?;
        let mut used = dataset::columns(config)?;
        used.extend(encoding.iter().flat_map(|encoding| encoding.jet_columns.clone()));
        let is_written = |attribute: &Attribute| {
            attribute.is_standard() || used.iter().any(|name| name == attribute.name())
        };
        let attributes =
            Vec::from_iter(Attribute::all().filter(|attribute| attribute.is_of_jets()).filter(is_written));
        for name in encoding.iter().flat_map(|encoding| &encoding.jet_columns) {
            if !attributes.iter().any(|attribute| attribute.name() == name) {
                let known = attributes.iter().map(|attribute| attribute.name());
                return Err(Error::unknown("jet attribute", name, known).at(&config.name.place));
            }
        }
        let mut extraction = Self {
            jets,
            config,
            options,
            encoding,
            encoder,
            attributes,
            scores: None,
            min_pt: 0.0,
            max_abs_eta: 0.0,
        };
        extraction.scores =
            scores.map(|path| Scores::read(path, config, &extraction.columns())).transpose()?;

        let stated = |key| match &extraction.scores {
            Some(scores) => scores.table.metadata(key, |text| text.parse::<f64>().ok()),
            None => Ok(None),
        };
        let min_pt = options.table.min_pt.or(stated("min_pt")?);
        let max_abs_eta = options.table.max_abs_eta.or(stated("max_abs_eta")?);
        if min_pt.is_none() && scores.is_none() {
            bail!("nothing says which jets to take"; "pass --min-pt, or a table with --scores");
        }
        Ok(Self {
            min_pt: min_pt.unwrap_or(0.0),
            max_abs_eta: max_abs_eta.unwrap_or(f64::INFINITY),
            ..extraction
        })
    }

    /// Those that hold one number.
    fn columns(&self) -> Vec<String> {
        let attributes = self.attributes.iter().map(|attribute| attribute.name());
        let encoded =
            self.encoder.iter().flat_map(|encoder| encoder.encoding.outputs()).map(|name| name.as_str());
        let copied = self.scores.iter().flat_map(|scores| &scores.names).map(String::as_str);
        KEYS.into_iter()
            .chain(["weight"])
            .chain(attributes)
            .chain(encoded)
            .chain(copied)
            .map(String::from)
            .collect()
    }

    fn reads_vertices(&self) -> bool {
        self.encoding.as_ref().is_some_and(|encoding| encoding.reads_vertices)
    }

    /// For each jet that gets a row: its rank, its position among all jets, and the tagger's outputs.
    fn chosen(&self, event: u64, jets: &Jets) -> Result<Vec<(usize, usize, &[f64])>> {
        let passes = |&index: &usize| {
            let momentum = jets.jets[index].momentum;
            momentum.pt() > self.min_pt && momentum.eta().abs() < self.max_abs_eta
        };
        let ranked = Vec::from_iter((0..jets.jets.len()).filter(passes));
        let Some(scores) = &self.scores else {
            return Ok(ranked.into_iter().enumerate().map(|(rank, index)| (rank, index, &[][..])).collect());
        };
        let mut chosen = Vec::new();
        for (&(_, rank), (stated_pt, values)) in scores.rows.range((event, 0)..=(event, usize::MAX)) {
            let Some(&index) = ranked.get(rank) else {
                return Err(scores.mismatch(format!(
                    "it has jet {rank} of event {event}, and that event has {} jets",
                    ranked.len()
                )));
            };
            let pt = jets.jets[index].momentum.pt();
            if let Some(stated) = stated_pt.filter(|stated| (stated - pt).abs() > PT_TOLERANCE * pt) {
                return Err(scores.mismatch(format!("its jet {rank} of event {event} has a pT of {stated:.1} GeV, and that in the events {pt:.1} GeV")));
            }
            chosen.push((rank, index, &values[..]));
        }
        Ok(chosen)
    }

    fn rows(&self, event: &Event) -> Result<Vec<ListedRow>> {
        let Content::Particles(record) = &event.content else { return Ok(Vec::new()) };
        let (jets, truth) = (Jets::new(record, self.jets, 0.0)?, Truth::new(record));
        let mut rows = Vec::new();
        for (rank, index, scores) in self.chosen(event.position, &jets)? {
            let stable = self.config.stable.as_ref();
            let constituents =
                stable.map(|stable| stable.constituents(record, &jets.jets[index], self.jets.radius));
            let value = |attribute: Attribute| {
                let counted =
                    constituents.as_ref().and_then(|constituents| constituents.attribute(record, attribute));
                counted.or_else(|| jets.attribute(index, attribute, record, || &truth)).unwrap_or(f64::NAN)
            };
            let mut row = ListedRow {
                numbers: vec![event.position as f64, rank as f64, event.weight],
                lists: Vec::new(),
            };
            row.numbers.extend(self.attributes.iter().map(|&attribute| value(attribute)));
            // Also without a list, since it refuses a jet that is not at the convention.
            let particles =
                constituents.as_ref().map(|constituents| constituents.list(record, self.reads_vertices()));
            if let Some((encoding, particles)) = self.encoding.as_ref().zip(particles.transpose()?) {
                row.lists = list_table::lists_of(&particles, self.reads_vertices());
                let attributes = encoding
                    .jet_columns
                    .iter()
                    .filter_map(|name| Attribute::named(name))
                    .map(value)
                    .collect();
                if let Some(encoder) = &self.encoder {
                    row.numbers.extend(encoder.encode(&ListedJet { attributes, particles })?);
                }
            }
            row.numbers.extend(scores);
            rows.push(row);
        }
        Ok(rows)
    }

    /// Also gives the position after its last event.
    fn rows_of_chunk(&self, mut chunk: Chunk) -> Result<(Vec<ListedRow>, u64)> {
        let (mut rows, mut end) = (Vec::new(), 0);
        chunk.with_vertices = self.reads_vertices();
        for group in chunk.groups() {
            for event in group? {
                rows.extend(self.rows(&event).map_err(|error| event.blame(error))?);
                end = event.position + 1;
            }
        }
        Ok((rows, end))
    }

    /// Gives the number of jets, and warnings.
    pub fn write(
        &self,
        events: &Path,
        target: &Path,
        threads: usize,
        progress: &ProgressBar,
    ) -> Result<(usize, Vec<String>)> {
        inputs::record(events);
        let mut metadata = vec![("jet_radius", self.jets.radius.to_string())];
        metadata.extend(self.config.stable.iter().map(|stable| (STABLE_KEY, stable.label())));
        metadata.extend(self.encoder.iter().map(|encoder| (ENCODING_KEY, encoder.encoding.digest())));
        let lists =
            if self.encoding.is_some() { list_table::list_columns(self.reads_vertices()) } else { &[] };
        let mut file = ParquetWriter::create(target, &self.columns(), lists, metadata)?;

        let (mut jets, mut end, mut warnings) = (0, 0, Vec::new());
        let keep = |piece| match piece {
            Piece::Chunk((rows, reached)) => {
                (jets, end) = (jets + Vec::len(&rows), reached);
                rows.into_iter().try_for_each(|row| file.push(row))
            }
            Piece::RunEnd(run) => {
                warnings.extend(run.warnings);
                Ok(())
            }
        };
        let columns = |_: &_| bail!("this is a jet table, and has no particles"; "give HepMC events");
        let request =
            Request { options: self.options, shard: Shard::WHOLE, threads, progress, columns: &columns };
        request.read(&[events.to_owned()], |chunk| self.rows_of_chunk(chunk), keep)?;

        if let Some(scores) = &self.scores {
            let beyond = scores.rows.range((end, 0)..).next();
            if let Some(((event, _), _)) = beyond.filter(|_| self.options.max_events.is_none()) {
                return Err(scores.mismatch(format!("it has event {event}, and there are only {end} events")));
            }
            if !scores.replaced.is_empty() {
                warnings.push(format!(
                    "these columns of {} are not used, since the events give them: {}; rename any that mean something else",
                    scores.table.place,
                    scores.replaced.join(", ")
                ));
            }
            if !scores.table.has("pt") {
                warnings.push(format!(
                    "{} has no column `pt`, so nothing checks that its jets are these",
                    scores.table.place
                ));
            }
        }
        if jets == 0 {
            bail!("{} gives no jets", events.display(); "lower --min-pt, or check the events");
        }
        file.commit()?;
        Ok((jets, warnings))
    }
}
