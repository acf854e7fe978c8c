//! How jets are made: which particles, which algorithm, and which grooming.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::cluster::{Algorithm, Node, VariableRadius, cluster, cluster_on};
use super::momentum::Momentum;
use crate::base::error::{Result, bail};
use crate::base::limits;
use crate::base::units::Fraction;

/// The final-state particles that are clustered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Particles {
    /// All but neutrinos and neutral new particles.
    #[default]
    Visible,
    Charged,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Without {
    Muons,
    PromptMuons,
    /// Prompt electrons and muons.
    PromptLeptons,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct SoftDrop {
    pub z_cut: f64,
    pub beta: f64,
}

impl Default for SoftDrop {
    fn default() -> Self {
        Self { z_cut: 0.1, beta: 0.0 }
    }
}

/// Keeps the kt subjets of this radius that have at least this fraction of the jet's pT (arXiv:0912.1342).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Trim {
    pub radius: f64,
    pub fraction: Fraction,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct JetDefinition {
    pub algorithm: Algorithm,
    pub radius: f64,
    /// `radius` is then the largest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variable_radius: Option<VariableRadius>,
    #[serde(default)]
    pub of: Particles,
    /// Particles that are left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without: Option<Without>,
    /// Only particles with a smaller |η| are clustered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_eta: Option<f64>,
    /// The jets, and all their attributes, are then those after trimming.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trim: Option<Trim>,
    /// The grooming behind `sd_mass`.
    #[serde(default)]
    pub soft_drop: SoftDrop,
}

/// A jet's momentum, and the positions of its constituents among what was clustered.
pub(crate) type Clustered = (Momentum, Vec<usize>);

impl Trim {
    fn apply(self, (jet, members): Clustered, inputs: &[Node]) -> Option<Clustered> {
        if members.len() == 1 {
            return Some((jet, members));
        }
        let mut subjets = cluster(members.iter().map(|&member| inputs[member]), Algorithm::Kt, self.radius)
            .inclusive_jets();
        subjets.retain(|(subjet, _)| subjet.pt() >= self.fraction.0 * jet.pt());
        let momentum = subjets.iter().map(|(subjet, _)| *subjet).reduce(|a, b| a + b)?;
        Some((momentum, subjets.into_iter().flat_map(|(_, own)| own).map(|own| members[own]).collect()))
    }
}

impl JetDefinition {
    pub fn check(&self) -> Result<()> {
        let SoftDrop { z_cut, beta } = self.soft_drop;
        for radius in [self.radius].into_iter().chain(self.trim.map(|trim| trim.radius)) {
            if !(radius > 0.0 && radius <= 10.0) {
                bail!("the jet radius is {radius}"; "give one above 0 and up to 10, such as 0.8");
            }
        }
        if self.variable_radius.is_some_and(|variable| !(0.0..=self.radius).contains(&variable.min_radius)) {
            bail!("`min_radius` is not between 0 and `radius`"; "give `radius` as the largest, such as 0.4 with 0.02");
        }
        if self.trim.is_some_and(|trim| !(0.0..1.0).contains(&trim.fraction.0)) {
            bail!("trimming would keep nothing"; "give a fraction below 100%, such as 5%");
        }
        if self.max_eta.is_some_and(|eta| !(eta > 0.0 && eta.is_finite())) {
            bail!("max_eta must be positive and finite"; "leave it out to cluster particles at any η");
        }
        if !(0.0..=0.5).contains(&z_cut) || !beta.is_finite() {
            bail!("soft drop has z_cut = {z_cut} and beta = {beta}";
                "give a z_cut from 0 to 0.5 and a finite beta");
        }
        Ok(())
    }

    /// That of a jet with this pT.
    pub fn radius_at(&self, pt: f64) -> f64 {
        self.variable_radius.map_or(self.radius, |variable| variable.at(pt, self.radius))
    }

    /// Whether it says no more than how to cluster, so that it suits any objects.
    pub fn suits_any_objects(&self) -> bool {
        (self.of, self.without, self.max_eta, self.soft_drop) == Default::default()
    }

    /// The inclusive jets, trimmed if need be, by falling pT. Those softer than `min_pt` may be left out.
    pub fn cluster(&self, inputs: Vec<Node>, min_pt: f64) -> Result<Vec<Clustered>> {
        if inputs.len() > limits::CLUSTERED_PARTICLES {
            bail!("{} particles to cluster, past the limit of {}", inputs.len(), limits::CLUSTERED_PARTICLES;
                "remove pile-up from the events");
        }
        let tree =
            cluster_on(pulp::Arch::new(), inputs, self.algorithm, self.radius, self.variable_radius, min_pt);
        let whole = tree.inclusive_jets().into_iter();
        let trimmed = |jet| match self.trim {
            Some(trim) => trim.apply(jet, &tree.nodes),
            None => Some(jet),
        };
        let mut jets: Vec<Clustered> = whole.filter_map(trimmed).collect();
        jets.sort_by(|a, b| b.0.pt2().total_cmp(&a.0.pt2()));
        Ok(jets)
    }
}

impl fmt::Display for JetDefinition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = |value: serde_json::Value| value.as_str().unwrap_or_default().to_owned();
        write!(
            f,
            "{{algorithm: {}, radius: {}, of: {}",
            self.algorithm.name(),
            self.radius,
            name(json!(self.of))
        )?;
        if let Some(VariableRadius { rho, min_radius }) = self.variable_radius {
            write!(f, ", variable_radius: {{rho: {}, min_radius: {min_radius}}}", rho.0)?;
        }
        if let Some(without) = self.without {
            write!(f, ", without: {}", name(json!(without)))?;
        }
        if let Some(eta) = self.max_eta {
            write!(f, ", max_eta: {eta}")?;
        }
        if let Some(Trim { radius, fraction }) = self.trim {
            write!(f, ", trim: {{radius: {radius}, fraction: {}}}", fraction.0)?;
        }
        if self.soft_drop != SoftDrop::default() {
            write!(f, ", soft_drop: {{z_cut: {}, beta: {}}}", self.soft_drop.z_cut, self.soft_drop.beta)?;
        }
        write!(f, "}}")
    }
}
