//! The options that say how large each process of a signal is.

use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;

use super::output;
use crate::base::error::{Error, Result, bail};
use crate::base::inputs;
use crate::base::units::is_scale;
use crate::events::folders::expand;
use crate::run::cross_sections::{GivenCrossSection, TheoryError};
use crate::run::settings::{Process, SIGNAL};

/// A value, perhaps after the name of the process that it is for.
#[derive(Clone)]
pub(super) struct For<T>(Option<String>, T);

impl<T: FromStr<Err: ToString>> FromStr for For<T> {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let (name, value) =
            text.split_once('=').map_or((None, text), |(name, value)| (Some(name.to_owned()), value));
        Ok(Self(name, value.parse().map_err(|cause: T::Err| cause.to_string())?))
    }
}

/// The value for the process `name`: its own, or else the one without a name.
fn value_for<T: Clone>(values: &[For<T>], name: &str, names: &[&str], flag: &str) -> Result<Option<T>> {
    if let Some(unknown) =
        values.iter().filter_map(|value| value.0.as_deref()).find(|own| !names.contains(own))
    {
        return Err(Error::unknown("process", unknown, names).during(flag));
    }
    let given = |wanted: Option<&str>| match values
        .iter()
        .filter(|value| value.0.as_deref() == wanted)
        .collect::<Vec<_>>()[..]
    {
        [] => Ok(None),
        [value] => Ok(Some(value.1.clone())),
        _ => bail!("{flag} is given twice for `{name}`"; "give it once, or for each process as NAME=VALUE"),
    };
    let is_named = |name: &&str| values.iter().any(|value| value.0.as_deref() == Some(name));
    if given(None)?.is_some() && names.iter().all(is_named) {
        bail!("{flag} is given twice for `{name}`, with and without its name"; "leave one of them out");
    }
    Ok(given(Some(name))?.or(given(None)?))
}

#[derive(Args)]
pub(super) struct Scales {
    /// In place of the files' own: 1.2pb, or a built-in table and a mass, as in gluino_pair@2000. NAME=1.2pb is for one process
    #[arg(long, value_name = "VALUE")]
    cross_section: Vec<For<GivenCrossSection>>,
    /// Multiplies the cross-section: 1.3, or NAME=1.3 for one process
    #[arg(long, value_name = "K")]
    k_factor: Vec<For<f64>>,
    /// The cross-section's uncertainty: 15%, +20%-10%, or NAME=15% for one process [default: a built-in table's]
    #[arg(long, value_name = "SIZE")]
    theory_error: Vec<For<TheoryError>>,
}

impl Scales {
    /// What is not given stays as it is.
    pub fn apply(&self, processes: &mut [Process]) -> Result<()> {
        let names = Vec::from_iter(processes.iter().map(|process| process.name.clone()));
        let names = Vec::from_iter(names.iter().map(String::as_str));
        if names.len() > 1 && self.cross_section.iter().any(|value| value.0.is_none()) {
            bail!("there are several processes, and --cross-section names none";
                "write --cross-section {}=VALUE", names[0]);
        }
        for (process, name) in processes.iter_mut().zip(&names) {
            if let Some(given) = value_for(&self.cross_section, name, &names, "--cross-section")? {
                process.set_cross_section(&given);
            }
            if let Some(TheoryError(error)) = value_for(&self.theory_error, name, &names, "--theory-error")? {
                process.theory_error = Some(error);
            }
            process.k_factor =
                value_for(&self.k_factor, name, &names, "--k-factor")?.unwrap_or(process.k_factor);
            if !is_scale(process.k_factor) {
                bail!("--k-factor is {}", process.k_factor; "give a positive number");
            }
        }
        Ok(())
    }

    /// The processes and the files of each, from the files without a name and those with one.
    pub fn processes(
        &self,
        events: &[PathBuf],
        named: &[For<PathBuf>],
    ) -> Result<(Vec<Process>, Vec<Vec<PathBuf>>)> {
        let mut paths = indexmap::IndexMap::<&str, Vec<PathBuf>>::new();
        events.iter().for_each(|path| paths.entry(SIGNAL).or_default().push(path.clone()));
        for For(name, path) in named {
            let Some(name) = name else {
                bail!("--process {} has no name", path.display(); "write --process NAME=PATH")
            };
            paths.entry(name).or_default().push(path.clone());
        }
        let (mut processes, mut warnings) =
            (Vec::from_iter(paths.keys().map(|name| Process::named(name))), Vec::new());
        self.apply(&mut processes)?;
        let files = paths
            .values()
            .map(|paths| inputs::found_by(|| expand(paths, &mut warnings)))
            .collect::<Result<_>>()?;
        output::warn(&warnings);
        Ok((processes, files))
    }
}
