//! A workspace with its names resolved to parameters and bins.

use super::interpolation::Exponential;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Constraint {
    Free,
    /// With this width.
    Normal(f64),
    /// With a mean of this many times the parameter.
    Poisson(f64),
}

#[derive(Clone, Debug)]
pub(super) struct Parameter {
    /// That of its modifier.
    pub name: String,
    /// It stands for the finite size of a simulated sample.
    pub is_mc_error: bool,
    pub start: f64,
    pub bounds: [f64; 2],
    pub fixed: bool,
    pub constraint: Constraint,
}

#[derive(Clone, Debug)]
pub(super) enum Factor {
    /// The parameter itself.
    Linear(usize),
    Exponential(usize, Exponential),
}

/// A `histosys` in one bin.
#[derive(Clone, Debug)]
pub(super) struct Shift {
    pub parameter: usize,
    /// Half the sum and half the difference of the shifts up and down.
    pub slope: f64,
    pub asymmetry: f64,
}

/// One sample in one bin: (nominal + Σ shifts) · Π factors.
#[derive(Clone, Debug)]
pub(super) struct Term {
    pub nominal: f64,
    pub shifts: Vec<Shift>,
    pub factors: Vec<Factor>,
}

/// What was observed: the counts in the bins, and each parameter's auxiliary measurement.
#[derive(Clone, Debug)]
pub(crate) struct Data {
    pub counts: Vec<f64>,
    pub(super) auxiliary: Vec<f64>,
}

#[derive(Clone, Debug)]
pub(crate) struct StatisticalModel {
    pub(super) parameters: Vec<Parameter>,
    /// The parameter of interest, μ. It runs from 0 upwards, whatever the workspace says.
    pub(super) poi: usize,
    /// Those of all channels, which are in the order of their names, as in pyhf.
    pub(super) bins: Vec<Vec<Term>>,
    /// The name of each channel, and its number of bins.
    pub(super) channels: Vec<(String, usize)>,
    pub(super) observed: Data,
}

impl Factor {
    pub(super) fn parameter(&self) -> usize {
        let (Self::Linear(index) | Self::Exponential(index, _)) = self;
        *index
    }
}

impl Term {
    pub(super) fn has_factor(&self, parameter: usize) -> bool {
        self.factors.iter().any(|factor| factor.parameter() == parameter)
    }
}

impl StatisticalModel {
    pub(super) fn start(&self) -> Vec<f64> {
        self.parameters.iter().map(|parameter| parameter.start).collect()
    }

    pub(super) fn bin_name(&self, mut bin: usize) -> String {
        for (channel, size) in &self.channels {
            if bin < *size {
                return format!("bin {bin} of `{channel}`");
            }
            bin -= size;
        }
        String::new()
    }

    /// `parameters`, with μ replaced.
    pub(super) fn with_mu(&self, parameters: &[f64], mu: f64) -> Vec<f64> {
        let mut parameters = parameters.to_vec();
        parameters[self.poi] = mu;
        parameters
    }
}
