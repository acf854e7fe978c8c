//! Tables whose rows hold a jet's particles in list columns, and the encoder's outputs as more columns of them.

use std::path::Path;

use ndarray::Array2;

use super::bundle::Bundle;
use super::bundle::particles::{Encoding, ListedJet};
use super::bundle::variables::may_be_empty;
use super::engine::choice::EngineChoice;
use super::engine::encoder::Encoder;
use crate::base::error::{Error, Result, bail};
use crate::base::limits;
use crate::base::parallel::map_in_order;
use crate::physics::stable::JetParticle;
use crate::table::writer::ListEntry;
use crate::table::{ListRows, Rows, Table};

/// The last three are needed only where vertices are read.
pub(crate) const LIST_COLUMNS: [(&str, ListEntry); 8] = [
    ("particle_id", ListEntry::Integer),
    ("particle_pt", ListEntry::Float),
    ("particle_eta", ListEntry::Float),
    ("particle_phi", ListEntry::Float),
    ("particle_energy", ListEntry::Float),
    ("particle_x", ListEntry::Float),
    ("particle_y", ListEntry::Float),
    ("particle_z", ListEntry::Float),
];
/// The keys of the metadata that give the lists' convention, and the encoding whose outputs the table holds.
pub(crate) const STABLE_KEY: &str = "stable";
pub(crate) const ENCODING_KEY: &str = "encoding_sha256";
/// The column whose number chooses a plain network's fold.
pub(crate) const EVENT: &str = "event";
const CHUNK_JETS: usize = 256;

pub(crate) fn list_columns(with_vertices: bool) -> &'static [(&'static str, ListEntry)] {
    &LIST_COLUMNS[..if with_vertices { 8 } else { 5 }]
}

/// In the order of [`list_columns`].
pub(crate) fn lists_of(particles: &[JetParticle], with_vertices: bool) -> Vec<Vec<f64>> {
    let mut lists = vec![Vec::new(); list_columns(with_vertices).len()];
    for &JetParticle { id, pt, eta, phi, energy, point: [x, y, z] } in particles {
        lists
            .iter_mut()
            .zip([id.into(), pt, eta, phi, energy, x, y, z])
            .for_each(|(list, value)| list.push(value));
    }
    lists
}

pub(crate) struct ListedJets<'a> {
    encoding: &'a Encoding,
    attributes: Box<dyn Rows>,
    rows: ListRows,
    lists: Vec<Vec<f64>>,
}

impl<'a> ListedJets<'a> {
    pub fn open(table: &Table, encoding: &'a Encoding) -> Result<Self> {
        let names = Vec::from_iter(list_columns(encoding.reads_vertices).iter().map(|(name, _)| *name));
        if !table.has(names[0]) {
            bail!(at table.place, "the table has no lists of particles, in columns such as `{}`", names[0];
                "make it from events with `tagcast surrogate extract`");
        }
        let wanted = encoding.stable.label();
        if let Some(stated) =
            table.metadata(STABLE_KEY, |text| Some(text.to_owned()))?.filter(|stated| *stated != wanted)
        {
            bail!(at table.place, "in its lists the hadrons {stated} are stable, and {wanted} should be";
                "extract it again from the events");
        }
        let attributes = table.rows(&Vec::from_iter(encoding.jet_columns.iter().map(String::as_str)))?;
        Ok(Self { encoding, attributes, rows: table.lists(&names)?, lists: vec![Vec::new(); names.len()] })
    }

    pub fn next(&mut self) -> Result<Option<ListedJet>> {
        let mut attributes = vec![0.0; self.encoding.jet_columns.len()];
        if !self.attributes.next(&mut attributes)? || !self.rows.next(&mut self.lists)? {
            return Ok(None);
        }
        let mut particles = Vec::new();
        for entry in 0..self.lists[0].len() {
            let [id, pt, eta, phi, energy, x, y, z] =
                std::array::from_fn(|column| self.lists.get(column).map_or(0.0, |list| list[entry]));
            // Tables from other tools are often padded with zeros.
            if pt > 0.0 {
                self.encoding.stable.admit(id as i32).map_err(|error| self.attributes.blame(error))?;
                particles.push(JetParticle { id: id as i32, pt, eta, phi, energy, point: [x, y, z] });
            }
        }
        let summed: f64 = particles.iter().map(|particle| particle.pt).sum();
        if summed > 30.0 * attributes[0] || summed > 0.0 && summed < attributes[0] / 30.0 {
            let fault = Error::new(format!(
                "the particles' pT add up to {summed:.4}, and the jet's is {:.4}",
                attributes[0]
            ));
            return Err(self.attributes.blame(fault.help("give both in GeV")));
        }
        particles.sort_by(|a, b| b.pt.total_cmp(&a.pt));
        Ok(Some(ListedJet { attributes, particles }))
    }

    /// What `work` makes of each jet, in the table's order.
    pub fn map<T: Send>(
        mut self,
        threads: usize,
        work: impl Fn(&ListedJet) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let read = || {
            let jets = std::iter::from_fn(|| self.next().transpose())
                .take(CHUNK_JETS)
                .collect::<Result<Vec<_>>>()?;
            Ok(Some(jets).filter(|jets| !jets.is_empty()))
        };
        let mut all = Vec::new();
        let keep = |more: Vec<T>| {
            all.extend(more);
            if all.len() > limits::LISTED_JETS {
                bail!("a table has more jets with lists than the limit of {}", limits::LISTED_JETS; "use a part of it");
            }
            Ok(())
        };
        map_in_order(threads, read, |jets| jets.iter().map(&work).collect(), keep)?;
        Ok(all)
    }
}

/// Opens a table for `bundle`, with the outputs of its encoder.
pub(crate) fn open_for(bundle: &Bundle, path: &Path, choice: EngineChoice, threads: usize) -> Result<Table> {
    let table = Table::open(path, &Vec::from_iter(bundle.attributes().iter().map(String::as_str)))?;
    let table = table.with_gaps(&[may_be_empty(&bundle.manifest.outputs), bundle.list_entries()].concat());
    let encoder = bundle.encoding.clone().map(|encoding| Encoder::open(encoding, choice)).transpose()?;
    with_outputs(table, encoder.as_ref(), threads)
}

/// Gives `table` a column for each of the encoder's outputs, unless it was written with them.
pub(crate) fn with_outputs(table: Table, encoder: Option<&Encoder>, threads: usize) -> Result<Table> {
    let Some(encoder) = encoder else { return Ok(table) };
    let encoding = &encoder.encoding;
    if table.metadata(ENCODING_KEY, |text| Some(text == encoding.digest()))? == Some(true) {
        return Ok(table);
    }
    let rows = ListedJets::open(&table, encoding)?.map(threads, |jet| encoder.encode(jet))?;
    let names = Vec::from_iter(encoding.outputs().map(|name| name.as_str()));
    let values = Array2::from_shape_vec((rows.len(), names.len()), rows.concat()).map_err(Error::new)?;
    Ok(table.with_columns(&names, values))
}
