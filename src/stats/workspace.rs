//! A pyhf workspace, version 1.0.0 of its schema.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::error::{Error, Result, bail, error};

pub(crate) const VERSION: &str = "1.0.0";
/// Stands in the name of every Monte Carlo error that tagcast writes, whatever modifier carries it.
pub(crate) const MC_ERROR: &str = "_mc_stat_";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Workspace {
    pub channels: Vec<Channel>,
    pub observations: Vec<Observation>,
    pub measurements: Vec<Measurement>,
    pub version: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Channel {
    pub name: String,
    pub samples: Vec<Sample>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Sample {
    pub name: String,
    pub data: Vec<f64>,
    pub modifiers: Vec<Modifier>,
}

/// Modifiers of one name share their parameters.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Modifier {
    pub name: String,
    #[serde(flatten)]
    pub effect: Effect,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", content = "data", rename_all = "lowercase")]
pub(crate) enum Effect {
    Histosys { hi_data: Vec<f64>, lo_data: Vec<f64> },
    Lumi(Option<()>),
    Normfactor(Option<()>),
    Normsys { hi: f64, lo: f64 },
    Shapefactor(Option<()>),
    Shapesys(Vec<f64>),
    Staterror(Vec<f64>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Observation {
    pub name: String,
    pub data: Vec<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Measurement {
    pub name: String,
    pub config: Config,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    pub poi: String,
    #[serde(default)]
    pub parameters: Vec<ParameterSettings>,
}

/// Each list has an entry for each of the modifier's parameters.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ParameterSettings {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inits: Option<Vec<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bounds: Option<Vec<[f64; 2]>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auxdata: Option<Vec<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub factors: Option<Vec<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sigmas: Option<Vec<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixed: Option<bool>,
}

impl Effect {
    pub fn named(self, name: impl Into<String>) -> Modifier {
        Modifier { name: name.into(), effect: self }
    }
}

impl Sample {
    /// As in pyhf, a modifier that is repeated counts once, as it is last given.
    pub fn distinct_modifiers(&self) -> impl Iterator<Item = &Modifier> {
        let mut distinct = IndexMap::new();
        for modifier in &self.modifiers {
            distinct.insert((&modifier.name, std::mem::discriminant(&modifier.effect)), modifier);
        }
        distinct.into_values()
    }
}

impl ParameterSettings {
    /// Whether the two give different values for one setting.
    pub fn contradicts(&self, other: &Self) -> bool {
        fn differ<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
            a.is_some() && b.is_some() && a != b
        }
        differ(&self.inits, &other.inits)
            || differ(&self.bounds, &other.bounds)
            || differ(&self.auxdata, &other.auxdata)
            || differ(&self.factors, &other.factors)
            || differ(&self.sigmas, &other.sigmas)
            || differ(&self.fixed, &other.fixed)
    }

    pub fn bounded(name: &str, bounds: Vec<[f64; 2]>) -> Self {
        Self { name: name.to_owned(), bounds: Some(bounds), ..Self::default() }
    }
}

impl Workspace {
    pub fn from_json(value: &Value) -> Result<Self> {
        let workspace = Self::deserialize(value).map_err(
            |cause| error!("this is not a pyhf workspace: {cause}"; "`pyhf inspect` shows where it is wrong"),
        )?;
        if workspace.version != VERSION {
            bail!("the workspace has version {}, and tagcast reads {VERSION}", workspace.version;
                "upgrade tagcast");
        }
        Ok(workspace)
    }

    /// The position of the measurement called `name`, or of the first.
    pub fn measurement(&self, name: Option<&str>) -> Result<usize> {
        let names = || self.measurements.iter().map(|measurement| &measurement.name);
        let found = names().position(|own| name.is_none_or(|name| own == name));
        found.ok_or_else(|| Error::unknown("measurement", name.unwrap_or_default(), names()))
    }

    pub fn observed(&self, channel: &str) -> Result<&[f64]> {
        let mut entries = self.observations.iter().filter(|observation| observation.name == channel);
        let first = entries.next();
        if first.is_some_and(|first| entries.any(|other| other.data != first.data)) {
            bail!("the channel `{channel}` has two different lists of observed counts";
                "keep one of them under `observations`");
        }
        match first {
            Some(found)
                if !found.data.is_empty() && found.data.iter().all(|count| (0.0..1e100).contains(count)) =>
            {
                Ok(&found.data)
            }
            _ => {
                bail!("the channel `{channel}` has no observed counts, or negative ones";
                    "correct its entry under `observations`")
            }
        }
    }

    /// Sets the bounds and the start of μ for other programs, given the largest upper limit and the median one.
    pub fn bound_mu(&mut self, largest: f64, median: f64) {
        let Config { poi, parameters } = &mut self.measurements[0].config;
        // They search for a limit only within the bounds.
        let most = 10f64.powf((2.0 * largest).max(10.0).log10().ceil());
        let mut settings = ParameterSettings::bounded(poi, vec![[0.0, most]]);
        // From the usual μ = 1, their fits stall on a signal that is far from the limit.
        if !(0.1..20.0).contains(&median) {
            settings.inits = Some(vec![0.0]);
        }
        parameters.retain(|settings| settings.name != *poi);
        parameters.insert(0, settings);
    }

    pub fn samples_mut(&mut self) -> impl Iterator<Item = &mut Sample> {
        self.channels.iter_mut().flat_map(|channel| &mut channel.samples)
    }
}
