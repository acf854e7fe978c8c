//! A pyhf workspace, version 1.0.0 of its schema.

use serde::{Deserialize, Serialize};

pub(crate) const VERSION: &str = "1.0.0";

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

impl ParameterSettings {
    pub fn bounded(name: &str, bounds: Vec<[f64; 2]>) -> Self {
        Self { name: name.to_owned(), bounds: Some(bounds), ..Self::default() }
    }
}
