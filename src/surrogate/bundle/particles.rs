//! A jet's particles as a bundle's input: their list, each one's features, and the encoder that takes them.

use std::cell::LazyCell;
use std::f64::consts::{PI, TAU};

use ndarray::{Array2, Axis};
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result, bail};
use crate::base::shorthand::List;
use crate::base::yaml::{Located, Named, Text};
use crate::base::{files, limits};
use crate::expr::{RowExprs, is_name};
use crate::physics::attribute::Attribute;
use crate::physics::momentum::Momentum;
use crate::physics::pdg;
use crate::physics::prongs::{OfProng, Prongs};
use crate::physics::stable::{JetParticle, StableHadrons};

/// What every particle has.
const BUILT_IN: [&str; 12] =
    ["pt", "eta", "phi", "energy", "id", "charge", "d_eta", "d_phi", "share", "x", "y", "z"];
const VERTEX: [&str; 3] = ["x", "y", "z"];
/// Before the name of an attribute of the particle's jet.
const OF_JET: &str = "jet_";

/// Such as `prong3_mass`: the name, the number of prongs, and what is asked of the particle's own.
fn prong_features() -> impl Iterator<Item = (String, usize, OfProng)> {
    (2..=4)
        .flat_map(|count| OfProng::ALL.map(|(wanted, name)| (format!("prong{count}_{name}"), count, wanted)))
}

/// The particles of each jet, by falling pT.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct ParticleList {
    /// The condition that a particle must meet.
    #[serde(default, rename = "where", skip_serializing_if = "Option::is_none")]
    pub condition: Option<Text>,
    /// Only this many of the hardest are kept.
    pub most: usize,
    /// Expressions for each particle, by name. Each may use those before it.
    #[serde(default, skip_serializing_if = "Named::is_empty")]
    pub features: Named<Text>,
    /// Expressions that are added up over the list, by name. The flow's inputs may use them.
    #[serde(default, skip_serializing_if = "Named::is_empty")]
    pub sums: Named<Text>,
}

/// A network that turns each jet's list into a row of numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct EncoderFile {
    /// In ONNX format.
    pub file: Text,
    /// For each input tensor, the features that are its columns.
    pub tensors: Named<Vec<Text>>,
    #[serde(default)]
    pub axes: Axes,
    /// A shorter list is filled up to this length with zeros.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pad_to: Option<usize>,
    /// Input tensors with one row for the whole jet: for each, expressions on `jet_pt` and the like.
    #[serde(default, skip_serializing_if = "Named::is_empty")]
    pub jet_tensors: Named<Vec<Text>>,
    /// The output tensor, if there are several, or those that are read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<List<String>>,
    /// A name for each of their columns. The bundle's inputs may use them.
    pub outputs: Vec<Text>,
}

/// The order of a tensor's axes after the first, which is that of the jets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[expect(clippy::enum_variant_names, reason = "they are the words that a manifest uses")]
pub(crate) enum Axes {
    #[default]
    ParticlesFirst,
    /// The same, for a list of other objects.
    ObjectsFirst,
    FeaturesFirst,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct ListedJet {
    /// They start with those of [`Encoding::jet_columns`].
    pub attributes: Vec<f64>,
    /// By falling pT.
    pub particles: Vec<JetParticle>,
}

/// A list and its encoder, checked and compiled.
#[derive(Clone)]
pub(crate) struct Encoding {
    pub list: Located<ParticleList>,
    pub encoder: Option<Located<EncoderFile>>,
    /// The content of the encoder's file. Whoever reads the files fills it in.
    pub onnx: Vec<u8>,
    pub stable: StableHadrons,
    /// The jet attributes that it reads: pT, η and φ, and then those that expressions name.
    pub jet_columns: Vec<String>,
    pub reads_vertices: bool,
    /// The condition, the features, the sums and the columns of the jet's tensors, on a row of a particle's columns.
    exprs: RowExprs,
    /// Where in that row each jet attribute goes, each value of a prong, and each feature.
    jet_slots: Vec<(usize, usize)>,
    prong_slots: Vec<(usize, usize, OfProng)>,
    feature_slots: Vec<usize>,
    /// By tensor, where its columns are.
    tensor_slots: Vec<Vec<usize>>,
}

impl Encoding {
    pub fn new(
        list: &Located<ParticleList>,
        encoder: Option<&Located<EncoderFile>>,
        stable: Option<&StableHadrons>,
    ) -> Result<Self> {
        let Some(stable) = stable else {
            bail!(at list.place, "a list of particles needs the key `stable`";
                "list the strange hadrons that are whole in the training jets: [310, 3122, 3112, 3222, 3312, 3322, 3334] suits any events");
        };
        let pad_to = encoder.and_then(|encoder| encoder.pad_to).unwrap_or(1);
        if list.most == 0 || list.most.max(pad_to) > limits::LISTED_PARTICLES {
            bail!(at list.place, "`most` or `pad_to` is out of range"; "give from 1 to {}", limits::LISTED_PARTICLES);
        }
        let mut encoding = Self {
            list: list.clone(),
            encoder: encoder.cloned(),
            onnx: Vec::new(),
            stable: stable.clone(),
            jet_columns: ["pt", "eta", "phi"].map(String::from).into(),
            reads_vertices: false,
            exprs: RowExprs::on(BUILT_IN.map(String::from).into()),
            jet_slots: Vec::new(),
            prong_slots: Vec::new(),
            feature_slots: Vec::new(),
            tensor_slots: Vec::new(),
        };
        encoding.compile(list.condition.as_ref().unwrap_or(&"true".to_owned().into()))?;
        for (name, expression) in &list.features {
            encoding.compile(expression)?;
            let is_reserved = name.starts_with(OF_JET) || prong_features().any(|(own, ..)| own == name.value);
            if !is_name(name) || is_reserved || encoding.exprs.columns.contains(name) {
                bail!(at name.place, "a feature cannot be called `{name}`"; "choose a name that particles do not have yet");
            }
            encoding.feature_slots.push(encoding.exprs.columns.len());
            encoding.exprs.columns.push(name.value.clone());
        }
        list.sums.values().try_for_each(|expression| encoding.compile(expression).map(drop))?;
        for expression in encoder.iter().flat_map(|encoder| encoder.jet_tensors.values().flatten()) {
            if let Some(name) = encoding.compile(expression)?.iter().find(|name| !name.starts_with(OF_JET)) {
                bail!(at expression.place, "`{name}` is not an attribute of the jet"; "write `{OF_JET}{name}`");
            }
        }
        for names in encoder.iter().flat_map(|encoder| encoder.tensors.values()) {
            let slots = names.iter().map(|name| encoding.slot(name)).collect::<Result<_>>()?;
            encoding.tensor_slots.push(slots);
        }
        encoding.check_outputs()?;
        Ok(encoding)
    }

    /// It gives the names that `text` uses.
    fn compile(&mut self, text: &Text) -> Result<Vec<String>> {
        let mut alone = RowExprs::default();
        alone.push(text).map_err(|error| error.at(&text.place))?;
        for name in &alone.columns {
            self.slot(&Located { value: name.clone(), place: text.place.clone() })?;
        }
        self.exprs.push(text)?;
        Ok(alone.columns)
    }

    /// Where a name's value is in a particle's row.
    fn slot(&mut self, name: &Text) -> Result<usize> {
        self.reads_vertices |= VERTEX.contains(&name.as_str());
        let columns = &mut self.exprs.columns;
        if let Some(slot) = columns.iter().position(|column| *column == name.value) {
            return Ok(slot);
        }
        if let Some((_, count, wanted)) = prong_features().find(|(own, ..)| *own == name.value) {
            self.prong_slots.push((columns.len(), count, wanted));
        } else if let Some(attribute) = name.strip_prefix(OF_JET) {
            let known = self.jet_columns.iter().position(|column| column == attribute);
            self.jet_slots.push((columns.len(), known.unwrap_or(self.jet_columns.len())));
            if known.is_none() {
                self.jet_columns.push(attribute.to_owned());
            }
        } else {
            let known = Vec::from_iter(columns.iter().cloned().chain(prong_features().map(|(own, ..)| own)));
            return Err(Error::unknown("feature of particles", name, known.iter()).at(&name.place));
        }
        columns.push(name.value.clone());
        Ok(columns.len() - 1)
    }

    fn check_outputs(&self) -> Result<()> {
        let outputs = Vec::from_iter(self.outputs());
        let columns = self.tensor_slots.iter().map(Vec::len).sum::<usize>().max(self.exprs.columns.len());
        if outputs.len().max(columns) > limits::SURROGATE_INPUTS {
            bail!(at self.list.place, "there are more features or outputs than the limit of {}", limits::SURROGATE_INPUTS; "use fewer");
        }
        for (position, name) in outputs.iter().enumerate() {
            let is_taken =
                Attribute::named(name).is_some_and(Attribute::is_reserved) || self.jet_columns.contains(name);
            if !is_name(name) || is_taken || outputs[..position].contains(name) {
                bail!(at name.place, "`{name}` is used twice, is an attribute of jets, or cannot be a name"; "rename it");
            }
        }
        Ok(())
    }

    /// The names of the numbers that a jet's list is turned into: the sums, and then the encoder's outputs.
    pub fn outputs(&self) -> impl Iterator<Item = &Text> {
        self.list.sums.keys().chain(self.encoder.iter().flat_map(|encoder| &encoder.outputs))
    }

    /// Of all that decides the outputs.
    pub fn digest(&self) -> String {
        files::sha256_of_value(&(&self.list, &self.encoder, self.stable.label(), files::sha256(&self.onnx)))
    }

    /// A particle's row, with only the jet's attributes filled in.
    fn empty_row(&self, jet: &ListedJet) -> Vec<f64> {
        let mut row = vec![0.0; self.exprs.columns.len()];
        for &(slot, column) in &self.jet_slots {
            row[slot] = jet.attributes[column];
        }
        row
    }

    /// The columns of all the encoder's `jet_tensors`.
    pub fn jet_values(&self, jet: &ListedJet) -> Vec<f64> {
        let (row, first) = (self.empty_row(jet), 1 + self.list.features.len() + self.list.sums.len());
        (first..self.exprs.count()).map(|position| self.exprs.value(position, &row)).collect()
    }

    /// The sums, and each of the encoder's tensors by particle and column.
    pub fn evaluate(&self, jet: &ListedJet) -> Result<(Vec<f64>, Vec<Array2<f32>>)> {
        let [jet_pt, jet_eta, jet_phi] = [0, 1, 2].map(|column| jet.attributes[column]);
        let mut row = self.empty_row(jet);
        let (mut sums, mut rows) = (vec![0.0; self.list.sums.len()], Vec::new());
        let momentum =
            |own: &JetParticle| Momentum::from_pt_eta_phi_energy(own.pt, own.eta, own.phi, own.energy);
        let prongs = LazyCell::new(|| Prongs::of(jet.particles.iter().map(momentum)));
        for (particle, &JetParticle { id, pt, eta, phi, energy, point: [x, y, z] }) in
            jet.particles.iter().enumerate()
        {
            if rows.len() == self.list.most * row.len() {
                break;
            }
            let charge = f64::from(pdg::charge_in_thirds(id).unwrap_or(0)) / 3.0;
            let (d_eta, d_phi) = (eta - jet_eta, (phi - jet_phi + PI).rem_euclid(TAU) - PI);
            row[..BUILT_IN.len()].copy_from_slice(&[
                pt,
                eta,
                phi,
                energy,
                id.into(),
                charge,
                d_eta,
                d_phi,
                pt / jet_pt,
                x,
                y,
                z,
            ]);
            for &(slot, count, wanted) in &self.prong_slots {
                row[slot] = prongs.value(particle, count, wanted);
            }
            let passes = self.exprs.value(0, &row);
            if passes == 0.0 || passes.is_nan() {
                continue;
            }
            let checked = |name: &Text, value: f64| match value.abs() < 1e30 {
                true => Ok(value),
                false => {
                    bail!(at name.place, "`{name}` is {value} for a particle with id {id} and pT {pt:.3} GeV, in a jet of {jet_pt:.1} GeV";
                    "guard the expression with max(…) or if(…), or cut such particles away with `where`")
                }
            };
            for ((name, &slot), expr) in self.list.features.keys().zip(&self.feature_slots).zip(1..) {
                row[slot] = checked(name, self.exprs.value(expr, &row))?;
            }
            for ((name, sum), expr) in
                self.list.sums.keys().zip(&mut sums).zip(1 + self.feature_slots.len()..)
            {
                *sum += checked(name, self.exprs.value(expr, &row))?;
            }
            rows.extend(row.iter().map(|&value| value as f32));
        }
        let rows =
            Array2::from_shape_vec((rows.len() / row.len(), row.len()), rows).expect("the rows are whole");
        let padded = rows
            .len_of(Axis(0))
            .max(self.encoder.as_ref().and_then(|encoder| encoder.pad_to).unwrap_or(1))
            .max(1);
        let tensor = |slots: &Vec<usize>| {
            Array2::from_shape_fn((padded, slots.len()), |(particle, column)| {
                rows.get((particle, slots[column])).copied().unwrap_or(0.0)
            })
        };
        Ok((sums, self.tensor_slots.iter().map(tensor).collect()))
    }
}
