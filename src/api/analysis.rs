//! A card, for frameworks that make their own events.

use std::fmt;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use super::error::{Error, public};
use super::event::Event;
use crate::base::error::{self, bail, error};
use crate::base::files;
use crate::base::parallel::on_deep_stack;
use crate::base::units::{CrossSection, is_scale};
use crate::card::load::load;
use crate::card::plan::Plan;
use crate::events::memory;
use crate::recast::result::RunResult;
use crate::report::folder;
use crate::run::runner::{Machine, Runner};
use crate::run::session::Session;
use crate::run::settings::Settings;

/// A card with its imports, bundles and likelihoods loaded and checked. Threads may share it.
///
/// ```
/// use tagcast::{Analysis, Event, Particle};
///
/// // Two hard jets and an invisible particle, which is what a pair of squarks looks like.
/// let event = |number: i64| {
///     let first = Particle::new(211, 1, [900.0 + number as f64, 0.0, 0.0, 900.0 + number as f64]);
///     Event::new(number, 1.0, vec![first, Particle::new(-211, 1, [0.0, 700.0, 0.0, 700.0])])
/// };
/// let results = Analysis::open("atlas_1605_03814", &[])?.run((0..200).map(event), 0.05)?;
///
/// // 0.05 pb give 160 events in this search's 3.2 /fb, and nearly all pass.
/// assert!((140.0..160.1).contains(&results.region("2jt")?.values[0]));
/// assert!(results.cls()? < 0.05);
/// # Ok::<(), tagcast::Error>(())
/// ```
pub struct Analysis {
    plan: Plan,
    data: Vec<PathBuf>,
}

/// What a run found. [`Analysis`] has an example.
#[derive(Debug)]
pub struct Results(RunResult);

/// The expected signal events in each bin of a region. [`Analysis`] has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Yields {
    /// The ensemble's mean, with the part that is out of domain.
    pub values: Vec<f64>,
    /// From the finite number of generated events.
    pub mc_stat: Vec<f64>,
    /// The standard deviation over the surrogates' members.
    pub epistemic: Vec<f64>,
    /// What the surrogates missed on held-out jets.
    pub non_closure: Vec<f64>,
    /// The part that rests on jets outside a surrogate's domain.
    pub out_of_domain: Vec<f64>,
}

impl fmt::Debug for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Analysis").field(&self.plan.card.name).finish()
    }
}

impl Analysis {
    /// Opens a path, or a name on `TAGCAST_PATH` or built in. `data` are further folders in which to look for the
    /// published files that the card names.
    pub fn open(card: impl AsRef<Path>, data: &[PathBuf]) -> Result<Self, Error> {
        let card = card.as_ref().to_string_lossy();
        public(|| {
            let mut plan = on_deep_stack(|| Plan::compile(load(&card)?))?;
            plan.read_data(data)?;
            Ok(Self { plan, data: data.into() })
        })
    }

    /// Runs the card on one core, with the defaults of `tagcast run`. Only a few events are held at once.
    ///
    /// `events` must be all that were generated for `cross_section_pb`, since their weights normalise the yields.
    /// Nothing checks that they have the card's collision energy.
    pub fn run(
        &self,
        events: impl IntoIterator<Item = Event>,
        cross_section_pb: f64,
    ) -> Result<Results, Error> {
        public(|| {
            if !is_scale(cross_section_pb) {
                bail!("the cross-section is {cross_section_pb} pb"; "give a positive number");
            }
            let (mut settings, mut warnings) = (Settings::default(), Vec::new());
            settings.processes[0].cross_section = Some(CrossSection(cross_section_pb));
            let machine = Machine { threads: 1, batch: None, engine: Default::default() };
            let runner =
                Runner::new(&[&self.plan], settings, machine, &self.data)?.with_backgrounds(&mut warnings)?;
            let progress = ProgressBar::hidden();
            let mut session = Session::new(&runner, &progress);
            let run = memory::read(events.into_iter().map(Event::hand_over), |chunk| session.push(chunk))?;
            session.end_run(run)?;
            session.end_process();
            let mut result = RunResult::new(&session.finish()?[0], 1)?;
            result.warnings.extend(warnings);
            result
                .warnings
                .extend(result.limits.as_ref().and_then(|own| own.limits.status.advice()).map(String::from));
            Ok(Results(result))
        })
    }
}

impl Results {
    /// What to know before trusting the numbers. Show these to the user.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// It fails if the card has no such region, or no luminosity.
    pub fn region(&self, name: &str) -> Result<Yields, Error> {
        public(|| {
            let unknown = || error::Error::unknown("region", name, self.0.regions.keys());
            let own = self.0.regions.get(name).ok_or_else(unknown)?;
            let column = |values: &Option<Vec<f64>>| {
                values.clone().ok_or_else(|| error!("there are no yields"; "give the card a `luminosity`"))
            };
            Ok(Yields {
                values: column(&own.yields)?,
                mc_stat: column(&own.mc_stat)?,
                epistemic: column(&own.epistemic)?,
                non_closure: column(&own.non_closure)?,
                out_of_domain: column(&own.out_of_domain)?,
            })
        })
    }

    /// The observed CLs; below 0.05, the signal is excluded. It fails if the card has no backgrounds or a fit failed.
    pub fn cls(&self) -> Result<f64, Error> {
        let no_limits =
            || error!("there are no limits"; "give the card a luminosity, backgrounds and observed counts");
        let cls = self.0.limits.as_ref().and_then(|verdict| verdict.limits.cls_obs);
        public(|| cls.ok_or_else(|| self.0.failure.clone().unwrap_or_else(no_limits)))
    }

    /// Everything, as the text of `result.json`.
    pub fn to_json(&self) -> String {
        String::from_utf8_lossy(&files::to_json(&self.0)).into_owned()
    }

    /// Writes the files that `tagcast run` writes.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        let target = folder.as_ref();
        public(|| folder::write(target, &folder::all_files(&self.0, target, Some(1))?).map(drop))
    }
}
