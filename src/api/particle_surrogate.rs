//! A surrogate, for frameworks that cluster their own jets from a generator's record.

use std::cell::OnceCell;
use std::fmt;
use std::path::Path;

use super::error::{Error, public};
use super::event::Event;
use super::surrogate::{Probability, probabilities_above};
use crate::base::error::{self, bail, error};
use crate::base::folder::Found;
use crate::physics::attribute::Attribute;
use crate::physics::jet::{Jet, Jets};
use crate::physics::jet_definition::JetDefinition;
use crate::physics::labels::Truth;
use crate::physics::momentum::Momentum;
use crate::physics::record::Record;
use crate::surrogate::bundle::Bundle;
use crate::surrogate::engine::choice::EngineChoice;
use crate::surrogate::model::{Inputs, Model};

/// A bundle's ensemble, which is given jets as particles of an [`Event`]. Threads may share it.
///
/// It computes substructure, flavour and truth labels as a card does, and also runs bundles that read particles. The
/// jets must have been clustered as [`jet_definition`](Self::jet_definition) says, which nothing here can check.
///
/// ```
/// use tagcast::{Event, Particle, ParticleSurrogate};
///
/// let surrogate = ParticleSurrogate::open("particlenet-top")?;
/// // A narrow jet of twenty pions, which looks nothing like a top quark.
/// let pion = |n: i32| {
///     let [py, pz] = [n % 5 - 2, n % 4 - 2].map(f64::from);
///     Particle::new(211, 1, [30.0, py, pz, (900.0 + py * py + pz * pz).sqrt()])
/// };
/// let event = Event::new(0, 1.0, (0..20).map(pion).collect());
/// let found = surrogate.probabilities(&event, &[Vec::from_iter(0..20)], "top_score", 0.99)?;
/// assert!(found[0].mean() < 0.01);
/// # Ok::<(), tagcast::Error>(())
/// ```
pub struct ParticleSurrogate {
    model: Model,
    definition: JetDefinition,
    attributes: Vec<Attribute>,
}

impl fmt::Debug for ParticleSurrogate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("ParticleSurrogate").field(&self.model.bundle().describe()).finish()
    }
}

fn jet_of(record: &Record, positions: &[usize]) -> error::Result<Jet> {
    let mut constituents = positions.to_vec();
    constituents.sort_unstable();
    if constituents.is_empty() || !constituents.is_sorted_by(|a, b| a < b) {
        bail!("a jet has no constituents, or has one twice"; "give the position of each once");
    }
    let mut momentum = Momentum::default();
    for &position in &constituents {
        let Some(particle) = record.particles.get(position).filter(|particle| particle.status == 1) else {
            bail!("the constituent {position} is no stable particle of the event"; "give positions in the event's list, from 0");
        };
        momentum = momentum + particle.momentum;
    }
    Ok(Jet::new(momentum, constituents))
}

impl ParticleSurrogate {
    /// Opens a folder, an archive, or a name on `TAGCAST_PATH` or built in, and checks its checksums and test vectors.
    pub fn open(bundle: impl AsRef<Path>) -> Result<Self, Error> {
        public(|| {
            let bundle = Bundle::find(&bundle.as_ref().to_string_lossy(), &Found::current_folder())?;
            bundle.check_is_surrogate()?;
            let Some(&definition) = bundle.manifest.jets.as_deref() else {
                bail!("{} is not for clustered jets", bundle.manifest.name; "use it in a card");
            };
            let attributes = bundle.jet_attributes()?;
            Ok(Self {
                model: Model::open(bundle.into(), EngineChoice::default(), &[])?,
                definition,
                attributes,
            })
        })
    }

    /// The number of members in its ensemble.
    pub fn members(&self) -> usize {
        self.model.members()
    }

    /// The jets that it was trained on, as a card would write them.
    pub fn jet_definition(&self) -> String {
        self.definition.to_string()
    }

    /// The flow's inputs, and whether the jet's stable particles differ from those of the training.
    fn inputs(
        &self,
        record: &Record,
        constituents: &[usize],
        truth: &OnceCell<Truth>,
    ) -> error::Result<(Vec<f64>, bool)> {
        let (bundle, jets) = (
            self.model.bundle(),
            Jets { definition: self.definition, jets: vec![jet_of(record, constituents)?] },
        );
        let attribute = |&attribute: &Attribute| {
            let value = jets.attribute(0, attribute, record, || truth.get_or_init(|| Truth::new(record)));
            value.filter(|value| value.is_finite()).ok_or_else(|| {
                error!("a jet has no finite `{}`", attribute.name(); "check the momenta of its constituents")
            })
        };
        let row = self.attributes.iter().map(attribute).collect::<error::Result<_>>()?;
        let particles = bundle
            .manifest
            .stable
            .as_ref()
            .map(|stable| (record, stable.constituents(record, &jets.jets[0], self.definition.radius)));
        let (mut inputs, is_off_convention) = Inputs::of_jet(bundle, &self.attributes, row, particles)?;
        self.model.encode(&mut inputs)?;
        Ok((inputs.values, is_off_convention))
    }

    /// For each jet, the chance that `output` is above `threshold`. A jet is the positions of its constituents in `event`.
    ///
    /// A jet counts as out of domain also if its hadrons are stable or decayed otherwise than in the training.
    pub fn probabilities(
        &self,
        event: &Event,
        jets: &[impl AsRef<[usize]>],
        output: &str,
        threshold: f64,
    ) -> Result<Vec<Probability>, Error> {
        public(|| {
            let (record, truth) = (event.clone().hand_over()?.record, OnceCell::new());
            let inputs = jets.iter().map(|jet| self.inputs(&record, jet.as_ref(), &truth));
            let (inputs, off_convention): (Vec<_>, Vec<bool>) = inputs.collect::<error::Result<_>>()?;
            let mut found = probabilities_above(&self.model, &inputs, output, threshold)?;
            found.iter_mut().zip(off_convention).for_each(|(jet, is_off)| jet.in_domain &= !is_off);
            Ok(found)
        })
    }
}
