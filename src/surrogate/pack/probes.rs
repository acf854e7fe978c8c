//! The objects on which a bundle is tried as it is packed: from its training table, or else made up.

use ndarray::Array2;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};

use crate::base::error::{Error, Result, bail};
use crate::base::yaml::Located;
use crate::physics::attribute::Attribute;
use crate::physics::jet_definition::JetDefinition;
use crate::physics::momentum::Momentum;
use crate::physics::stable::JetParticle;
use crate::surrogate::bundle::Bundle;
use crate::surrogate::bundle::particles::ListedJet;
use crate::surrogate::bundle::test_vectors::PublisherVector;
use crate::surrogate::domain::ranges::Domain;
use crate::surrogate::list_table::ListedJets;
use crate::surrogate::model::Model;
use crate::table::Table;

const LIST_VECTORS: usize = 3;
/// The jets on which the solver and the description are tried.
const PROBES: usize = 480;
/// The jets that a guard is fitted to and set on.
const GUARDED: usize = 80_000;

/// Jets to try a bundle on.
#[derive(Default)]
pub(crate) struct Probes {
    /// The attributes of each, if they come from a table.
    pub(super) rows: Vec<Vec<f64>>,
    pub(super) inputs: Vec<Vec<f64>>,
    /// The real tagger's outputs, if the table has them.
    pub(super) outputs: Vec<Vec<f64>>,
    /// The inputs of many more, if the domain is to get a guard.
    pub(super) guarded: Vec<Vec<f64>>,
    /// A few with their particles, if the bundle reads those.
    pub(super) listed: Vec<ListedJet>,
}

impl Probes {
    pub fn without_outputs(self) -> Self {
        Self { outputs: Vec::new(), ..self }
    }

    /// Takes the first jets of `table`, if the bundle reads particles.
    pub fn with_lists(mut self, bundle: &Bundle, table: &Table) -> Result<Self> {
        if let Some(encoding) = &bundle.encoding {
            let mut jets = ListedJets::open(table, encoding)?;
            self.listed =
                std::iter::from_fn(|| jets.next().transpose()).take(LIST_VECTORS).collect::<Result<_>>()?;
        }
        Ok(self)
    }

    pub fn has_outputs(&self) -> bool {
        !self.outputs.is_empty()
    }

    /// An object with these `attributes`, and with the particles of `jet` if the bundle reads some.
    fn add(&mut self, model: &Model, mut attributes: Vec<f64>, jet: Option<ListedJet>) -> Result<()> {
        if let Some((encoder, jet)) = model.encoder().zip(jet) {
            attributes.extend(encoder.encode(&jet)?);
            if self.listed.len() < LIST_VECTORS {
                self.listed.push(jet);
            }
        }
        self.inputs.push(model.bundle().input_values(&attributes)?);
        self.rows.push(attributes);
        Ok(())
    }

    pub(super) fn of_publisher(model: &Model, vectors: &[PublisherVector]) -> Result<Self> {
        let mut probes = Self::default();
        for vector in vectors.iter().take(PROBES) {
            let attributes =
                model.bundle().attributes().iter().map(|name| vector.attributes.get(name).copied());
            // If they do not fit the bundle, the comparison with them says so.
            if let Some(attributes) = attributes.collect() {
                probes.add(model, attributes, vector.jet.clone())?;
            }
        }
        Ok(probes)
    }

    pub(super) fn made_up(model: &Model, random: &mut ChaCha8Rng) -> Result<Self> {
        let (bundle, mut probes) = (model.bundle(), Self::default());
        if let Some(encoding) = &bundle.encoding {
            if !bundle.manifest.is_plain() {
                bail!(at encoding.list.place, "a bundle that reads particles is packed with a table of them, for its test vectors"; "pass --table");
            }
            for _ in 0..LIST_VECTORS {
                let (momentum, particles) = made_up_jet(random);
                let value = |name: &String| {
                    Attribute::named(name).and_then(|known| known.of(&momentum)).unwrap_or(1.0)
                };
                let jet =
                    ListedJet { attributes: encoding.jet_columns.iter().map(value).collect(), particles };
                probes.add(model, bundle.attributes().iter().map(value).collect(), Some(jet))?;
            }
            return Ok(probes);
        }
        let whole = model.0.whole_inputs();
        let mut value = |input: usize| {
            let ([mean, scale], [low, high]) =
                (bundle.manifest.standardisation(0, input), bundle.ranges[input]);
            let normal: f64 = StandardNormal.sample(random);
            if whole.contains(&input) {
                mean + scale * f64::from(normal > 0.0)
            } else {
                (mean + scale * normal).clamp(low, high)
            }
        };
        probes.inputs = (0..PROBES).map(|_| (0..bundle.ranges.len()).map(&mut value).collect()).collect();
        Ok(probes)
    }
}

/// A narrow spray of particles of all the usual kinds.
fn made_up_jet(random: &mut ChaCha8Rng) -> (Momentum, Vec<JetParticle>) {
    let (mut sum, mut particles) = (Momentum::default(), Vec::new());
    for (rank, id) in [211, 22, -211, 130, 22, 321, -11, 13].into_iter().cycle().take(24).enumerate() {
        let pt = 150.0 * 0.8f64.powi(rank as i32);
        let [eta, phi]: [f64; 2] = [0.5, 1.0].map(|axis| axis + random.random_range(-0.15..0.15));
        let (energy, point) = (pt * eta.cosh(), [(); 3].map(|()| random.random_range(-0.1..0.1)));
        sum = sum + Momentum::from_pt_eta_phi_energy(pt, eta, phi, energy);
        particles.push(JetParticle { id, pt, eta, phi, energy, point });
    }
    (sum, particles)
}

pub(crate) fn check_jets(jets: Option<&Located<JetDefinition>>, table: &Table) -> Result<()> {
    let radius = table.metadata("jet_radius", |text| text.parse::<f64>().ok())?;
    match radius.zip(jets).filter(|(radius, jets)| (radius - jets.radius).abs() > 1e-6) {
        Some((radius, jets)) => {
            bail!(at jets.place, "the table's jets have radius {radius}";
                "describe the jets that the networks are trained on")
        }
        None => Ok(()),
    }
}

/// Sets the bundle's domain from the training table, unless it has one, and picks jets to try it on.
/// Only the rows for which `is_trained_on` holds are used.
pub(crate) fn survey(
    bundle: Bundle,
    table: &Table,
    is_trained_on: impl Fn(usize) -> bool,
) -> Result<(Bundle, Probes)> {
    check_jets(bundle.manifest.jets.as_ref(), table)?;
    let mut names: Vec<&str> = bundle.inputs.columns.iter().map(String::as_str).collect();
    let attributes = names.len();
    // The real outputs belong to the nuisances' values in their rows, and not to the nominal ones.
    let varied: Vec<_> = bundle.manifest.nuisances().filter(|(_, name, _)| table.has(name)).collect();
    names.extend(varied.iter().map(|(_, name, _)| name.as_str()));
    let first_output = names.len();
    if bundle.manifest.outputs.iter().all(|output| table.has(&output.name)) {
        names.extend(bundle.manifest.outputs.iter().map(|output| output.name.as_str()));
    }
    let values = if names.is_empty() { Vec::new() } else { table.read(&names)? };
    if values.is_empty() {
        bail!(at table.place, "the table has no rows"; "give the table that the networks were trained on");
    }
    let (mut inputs, mut probes) = (Array2::zeros((0, bundle.manifest.inputs.len())), Probes::default());
    let stride = (values.len() / names.len()).div_ceil(PROBES);
    let rows = values.chunks(names.len()).zip(0..).filter(|(_, number)| is_trained_on(*number));
    for (index, (row, number)) in rows.enumerate() {
        let mut jet = bundle
            .input_values(row)
            .map_err(|error| error.during(format!("row {}", number + 1)).at(&table.place))?;
        inputs.push_row(jet.as_slice().into()).map_err(Error::new)?;
        if index % stride == 0 {
            probes.rows.push(row[..attributes].to_vec());
            varied.iter().zip(&row[attributes..]).for_each(|((position, ..), &value)| jet[*position] = value);
            probes.inputs.push(jet);
            probes.outputs.extend(Some(row[first_output..].to_vec()).filter(|outputs| !outputs.is_empty()));
        }
    }
    let Bundle { mut manifest, members, encoding, .. } = bundle;
    if manifest.domain.is_none() {
        manifest.domain =
            Some(Domain::of_jets(manifest.inputs.iter().map(|input| &input.name), inputs.view()).into());
        probes.guarded =
            inputs.outer_iter().step_by(inputs.nrows().div_ceil(GUARDED)).map(|jet| jet.to_vec()).collect();
    }
    Ok((Bundle::new(manifest, members, encoding.map(|encoding| encoding.onnx).unwrap_or_default())?, probes))
}
