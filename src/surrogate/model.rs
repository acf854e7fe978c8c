//! A bundle of either kind, ready to run.

use std::path::PathBuf;
use std::sync::Arc;

use super::bundle::Bundle;
use super::engine::EngineChoice;
use super::ensemble::Ensemble;
use super::guard::Flag;
use super::networks::Networks;
use super::test_vectors::Responds;
use crate::base::error::Result;

pub(crate) enum Model {
    Flow(Ensemble),
    Network(Networks),
}

impl Model {
    /// A flow also solves at each shift of its nuisances. `data` are folders for files that the bundle only names.
    pub fn open(bundle: Arc<Bundle>, choice: EngineChoice, data: &[PathBuf]) -> Result<Self> {
        Ok(match bundle.manifest.is_flow() {
            true => Self::Flow(Ensemble::open(bundle, choice)?.varying_nuisances()),
            false => Self::Network(Networks::open(bundle, choice, data)?),
        })
    }

    fn responder(&self) -> &dyn Responds {
        match self {
            Self::Flow(ensemble) => ensemble,
            Self::Network(networks) => networks,
        }
    }

    pub fn bundle(&self) -> &Bundle {
        self.responder().bundle()
    }

    pub fn engine(&self) -> String {
        self.responder().engine()
    }

    pub fn test_vector_deviation(&self) -> Result<f64> {
        self.responder().test_vector_deviation()
    }

    pub fn flow(&self) -> Option<&Ensemble> {
        if let Self::Flow(ensemble) = self { Some(ensemble) } else { None }
    }

    pub fn flags(&self, rows: &[&[f64]]) -> Result<Vec<Option<Flag>>> {
        match self {
            Self::Flow(ensemble) => ensemble.flags(rows),
            Self::Network(networks) => Ok(rows.iter().map(|row| networks.bundle.range_flag(row)).collect()),
        }
    }
}
