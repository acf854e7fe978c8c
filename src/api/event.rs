//! Events that another program holds in memory.

use crate::base::error::{Result, bail};
use crate::base::limits;
use crate::events::memory::Handed;
use crate::physics::momentum::Momentum;
use crate::physics::record::{self, NO_VERTEX, Record};

/// A particle of the generator's record.
///
/// ```
/// use tagcast::{Event, Particle};
///
/// // A K0S flies 20 mm, and decays to two pions.
/// let kaon = Particle::new(310, 2, [10.0, 0.0, 0.0, 10.012]);
/// let pion = |id: i32, py: f64| Particle::new(id, 1, [5.0, py, 0.0, 5.006]).with_mother(0).with_production([20.0, 0.0, 0.0]);
/// let event = Event::new(0, 1.0, vec![kaon, pion(211, 0.206), pion(-211, -0.206)]);
///
/// let results = tagcast::Analysis::open("boosted_ttbar", &[])?.run([event], 1.0)?;
/// assert_eq!(results.region("two_tags")?.values, [0.0; 5]);
/// # Ok::<(), tagcast::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Particle {
    id: i32,
    status: i32,
    momentum: Momentum,
    mother: Option<usize>,
    production: Option<[f64; 3]>,
}

impl Particle {
    /// `id` is the PDG id. `status` is HepMC's: 1 if stable, and 2 for a hadron or tau that decayed. `momentum` is
    /// px, py, pz and the energy, in GeV.
    pub fn new(id: i32, status: i32, [px, py, pz, energy]: [f64; 4]) -> Self {
        Self { id, status, momentum: Momentum { px, py, pz, energy }, mother: None, production: None }
    }

    /// Names its mother by her position in the event, from 0.
    ///
    /// Flavour, truth labels and promptness are read from the decays. Without the decayed particles and these
    /// links, every jet counts as light and every lepton as prompt, with a warning if no particle has decayed.
    pub fn with_mother(self, position: usize) -> Self {
        Self { mother: Some(position), ..self }
    }

    /// Says where it was produced: x, y and z in mm. Without this, it starts where its mother did.
    ///
    /// Only bundles that read displaced tracks need it, and they refuse events that lack it.
    pub fn with_production(self, point: [f64; 3]) -> Self {
        Self { production: Some(point), ..self }
    }

    /// By more than rounding.
    fn is_spacelike(&self) -> bool {
        self.momentum.energy < 0.99 * self.momentum.pt().hypot(self.momentum.pz)
    }
}

/// One generated event. Events count as independent, so NLO counter-events must go through a file.
///
/// [`Particle`] has an example.
#[derive(Clone, Debug)]
pub struct Event {
    number: i64,
    weight: f64,
    particles: Vec<Particle>,
}

impl Event {
    /// `number` must differ from that of the event before. It chooses the fold of a network that has several.
    pub fn new(number: i64, weight: f64, particles: Vec<Particle>) -> Self {
        Self { number, weight, particles }
    }

    pub(super) fn hand_over(self) -> Result<Handed> {
        let Self { number, weight, particles } = self;
        if particles.len() > limits::PARTICLES {
            bail!("event {number} has more particles than the limit of {}", limits::PARTICLES; "remove pile-up from the events");
        }
        if let Some(own) = particles.iter().find(|own| own.status == 1 && own.is_spacelike()) {
            bail!("event {number} has a particle {} with less energy than momentum", own.id; "give px, py, pz and then the energy");
        }
        // Each mother decays at a vertex that has her own position for a number.
        let linked = |(own, position): (&Particle, u32)| match own.mother {
            Some(mother) if mother >= particles.len() || mother == position as usize => {
                bail!("particle {position} of event {number} has the mother {mother}"; "give the position of another particle, from 0")
            }
            mother => Ok(record::Particle {
                id: own.id,
                status: own.status,
                momentum: own.momentum,
                production: mother.map_or(NO_VERTEX, |mother| mother as u32),
                decay: NO_VERTEX,
            }),
        };
        let mut record = Record::new(particles.iter().zip(0..).map(linked).collect::<Result<_>>()?);
        for mother in particles.iter().filter_map(|particle| particle.mother) {
            record.particles[mother].decay = mother as u32;
        }
        let points = Vec::from_iter(particles.iter().map(|particle| particle.production));
        if points.iter().flatten().flatten().any(|length| !length.is_finite()) {
            bail!("event {number} has a production point that is not finite"; "give x, y and z in mm");
        }
        if points.iter().any(Option::is_some) {
            record.locate(points, [0.0; 3], true);
        }
        Ok(Handed { number, weight, record })
    }
}
