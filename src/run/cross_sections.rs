//! A cross-section as a user gives it: a value, or a mass in one of the built-in tables.

use std::str::FromStr;

use indexmap::IndexSet;
use serde::Deserialize;

use super::settings::Process;
use crate::base::error::{Error, Result, bail};
use crate::base::units::{CrossSection, Number};

const TABLES: &str = include_str!("../../analyses/tables/susy_cross_sections.csv");
/// In GeV.
pub(crate) const TABLES_SQRT_S: f64 = 13_000.0;
pub(crate) const TABLES_CITATION: &str = "The LHC SUSY Cross Section Working Group, https://twiki.cern.ch/twiki/bin/view/LHCPhysics/SUSYCrossSections";

#[derive(Deserialize)]
struct Row {
    process: String,
    mass: f64,
    fb: f64,
    /// These two are in per cent.
    down: f64,
    up: f64,
}

/// By process, and then by rising mass.
fn rows() -> impl Iterator<Item = Row> {
    let reader = csv::ReaderBuilder::new().comment(Some(b'#')).from_reader(TABLES.as_bytes());
    reader.into_deserialize().map(|row| row.expect("the table is built in"))
}

pub(crate) fn table_names() -> IndexSet<String> {
    rows().map(|row| row.process).collect()
}

#[derive(Clone, Debug)]
pub(crate) struct GivenCrossSection {
    value: CrossSection,
    /// These two come with a value from a table.
    table: Option<String>,
    theory_error: Option<[f64; 2]>,
}

impl GivenCrossSection {
    fn from_table(name: &str, mass: f64) -> Result<Self> {
        let table = Vec::from_iter(rows().filter(|row| row.process == name));
        let (Some(first), Some(last)) = (table.first(), table.last()) else {
            return Err(Error::unknown("table of cross-sections", name, table_names()));
        };
        let Some([below, above]) = table.array_windows().find(|[a, b]| (a.mass..=b.mass).contains(&mass))
        else {
            bail!("the table `{name}` runs from {} to {} GeV, and the mass is {mass}", first.mass, last.mass;
                "give the cross-section as a number");
        };
        let share = (mass - below.mass) / (above.mass - below.mass);
        let between = |low: f64, high: f64| low + share * (high - low);
        Ok(Self {
            value: CrossSection(between(below.fb.ln(), above.fb.ln()).exp() / 1e3),
            table: Some(format!("{name}@{mass}")),
            theory_error: Some([
                between(below.down, above.down) / 100.0,
                between(below.up, above.up) / 100.0,
            ]),
        })
    }
}

impl FromStr for GivenCrossSection {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match text.split_once('@') {
            Some((name, mass)) => {
                Self::from_table(name.trim(), mass.parse::<Number>()?.0).map_err(|error| error.brief())
            }
            None if table_names().contains(text.trim()) => {
                Err(format!("write the mass too, as in {text}@1000"))
            }
            None => Ok(Self { value: text.parse()?, table: None, theory_error: None }),
        }
    }
}

impl Process {
    /// The uncertainty of an earlier table goes with that table.
    pub fn set_cross_section(&mut self, given: &GivenCrossSection) {
        if given.table.is_some() || self.table.is_some() {
            self.theory_error = given.theory_error;
        }
        (self.cross_section, self.table) = (Some(given.value), given.table.clone());
    }
}

/// A relative uncertainty on a cross-section, down and up: `15%`, or `+20%-10%`.
#[derive(Clone, Copy)]
pub(crate) struct TheoryError(pub [f64; 2]);

impl FromStr for TheoryError {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let share = |text: &str| text.parse::<crate::base::units::Fraction>().map(|share| share.0);
        let (up, down) =
            text.trim().strip_prefix('+').and_then(|both| both.split_once('-')).unwrap_or((text, text));
        match [share(down)?, share(up)?] {
            [down, _] if down >= 1.0 => Err("a cross-section cannot fall by 100% or more".into()),
            both => Ok(Self(both)),
        }
    }
}
