//! What the lines of one HepMC event hold, in either version.

use crate::base::error::{Error, Result, bail, error};
use crate::base::limits;
use crate::events::fields::{Fields, quote};
use crate::physics::record::Particle;

/// An event as its lines give it, before the run's header has a say.
#[derive(Default)]
pub(super) struct Parsed<'a> {
    pub weights: Vec<f64>,
    /// Where the weights stand in the event's text.
    pub weights_offset: usize,
    pub names_line: Option<&'a [u8]>,
    pub in_mev: Option<bool>,
    pub in_cm: bool,
    pub cross_sections: Vec<f64>,
    pub particles: Vec<Particle>,
    pub beams: Vec<usize>,
    /// Each written vertex, and the text that holds its position.
    pub vertices: Vec<(u32, &'a [u8])>,
    /// The text that may hold the position of the whole event.
    pub event_position: &'a [u8],
    /// What the event announces and does not deliver.
    pub shortfall: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    /// The lines before the first vertex or particle.
    Head,
    /// Perhaps without the momenta that few cards need.
    Whole,
    WithAllMomenta,
}

impl Parsed<'_> {
    pub fn read_units(&mut self, mut fields: Fields) -> Result<()> {
        self.in_mev = Some(match &fields.token("the momentum unit")?.to_ascii_uppercase()[..] {
            b"GEV" => false,
            b"MEV" => true,
            other => bail!("the momentum unit is `{}`", quote(other); "HepMC knows only GEV and MEV"),
        });
        self.in_cm = fields.next().is_some_and(|unit| unit.eq_ignore_ascii_case(b"CM"));
        Ok(())
    }

    #[inline(always)]
    pub fn push(&mut self, particle: Particle) -> Result<()> {
        if self.particles.len() == limits::PARTICLES {
            bail!("it has more particles than the limit of {}", limits::PARTICLES;
                "check that the file is sound");
        }
        self.particles.push(particle);
        Ok(())
    }
}

pub(super) fn unknown_line() -> Error {
    error!("this is not a HepMC line"; "the file is damaged, or other output was mixed into it")
}
