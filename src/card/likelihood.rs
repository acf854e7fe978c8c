//! How a card's regions combine, and the backgrounds that span several of them.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::base::error::{Result, bail};
use crate::base::shorthand::{Either, List};
use crate::base::units::{CrossSection, Fraction};
use crate::base::yaml::{Located, Named, Text};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Likelihood {
    /// Groups of regions that share no events, and so may be fitted together.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exclusive: Vec<Vec<Text>>,
    /// Groups that are fitted together because they share no events in the data, although a simulated event may give
    /// weight to several of their regions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub independent: Vec<Vec<Text>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covariance: Option<Covariance>,
    /// Each is a fit of its own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub workspaces: Vec<Published>,
    /// Backgrounds that are run through the card, for every region with observed counts and no workspace.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub simulated: Named<Simulated>,
    /// The number of pseudo-experiments, for a search with too few events for the asymptotic formulae.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toys: Option<Located<u64>>,
    /// Filled in by a run: the published files that it did not find, and for which the counts stand in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub absent_files: Vec<String>,
}

/// The covariance of the total background, in events squared.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Covariance {
    /// Their bins, in this order, are the rows and columns.
    pub regions: Located<Vec<Text>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matrix: Option<Vec<Vec<f64>>>,
    /// A text table that holds the matrix, with or without labels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<Text>,
    /// Where to get the file, if it is not kept with the card.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// A background-only pyhf workspace.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Published {
    pub file: Text,
    /// Where to get the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Of the file, after decompression.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Text>,
    /// By default, the first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub measurement: Option<String>,
    /// By how many events its observed counts may differ from the card's. They then replace those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counts_within: Option<f64>,
    /// For each region, its channel. With `{bin}` in the name, each of its cells has a channel of its own.
    pub channels: Named<Either<String, ChannelBins>>,
    /// Channels to leave out of the fit, such as validation regions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drop: Vec<Text>,
    /// Filled in from the file, so that a result needs nothing else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<serde_json::Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct ChannelBins {
    pub channel: String,
    /// For each bin of the region, the channel's bin, from 0.
    pub bins: List<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Simulated {
    /// Runs of one process, as paths from the card's folder.
    pub events: Located<List<String>>,
    /// In place of what the files state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cross_section: Option<CrossSection>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub normalisation_error: Option<Fraction>,
}

/// Regions whose likelihoods are multiplied.
pub(crate) struct Fit<'a> {
    pub regions: Vec<&'a Text>,
    pub published: Option<&'a Published>,
}

impl Likelihood {
    pub fn is_empty(&self) -> bool {
        self.exclusive.is_empty()
            && self.covariance.is_none()
            && self.workspaces.is_empty()
            && self.simulated.is_empty()
            && self.independent.is_empty()
            && self.toys.is_none()
            && self.absent_files.is_empty()
    }

    /// Takes in an imported likelihood, except for what this one says anew of the same regions or samples.
    pub(super) fn absorb(&mut self, mut other: Self) -> Result<()> {
        match (&self.covariance, other.covariance) {
            (None, covariance) => self.covariance = covariance,
            (Some(own), Some(imported))
                if !imported.regions.iter().all(|name| own.regions.contains(name)) =>
            {
                bail!(at own.regions.place, "a card has one covariance, and this would replace that of {}", imported.regions.place;
                    "run the two as cards of their own, with --card");
            }
            _ => {}
        }
        for groups in [&mut other.exclusive, &mut other.independent] {
            groups.retain(|group| !group.iter().any(|name| self.is_grouped(name)));
        }
        other.workspaces.retain(|published| !published.channels.keys().any(|name| self.is_published(name)));
        other.simulated.retain(|name, _| !self.simulated.contains_key(name));
        self.exclusive.extend(other.exclusive);
        self.independent.extend(other.independent);
        self.toys = self.toys.take().or(other.toys);
        self.workspaces.extend(other.workspaces);
        self.simulated.extend(other.simulated);
        Ok(())
    }

    pub fn is_published(&self, region: &Text) -> bool {
        self.workspaces.iter().any(|published| published.channels.contains_key(region))
    }

    fn is_grouped(&self, region: &Text) -> bool {
        self.exclusive.iter().chain(&self.independent).any(|group| group.contains(region))
    }

    /// The `exclusive` groups, and the regions of a covariance unless some are in a group.
    fn exclusive_groups(&self) -> impl Iterator<Item = Vec<&Text>> {
        let correlated = self.covariance.iter().map(|covariance| &covariance.regions.value);
        let correlated = correlated.filter(|regions| !regions.iter().any(|name| self.is_grouped(name)));
        self.exclusive.iter().chain(correlated).map(|group| group.iter().collect())
    }

    pub(super) fn groups(&self) -> Vec<Vec<&Text>> {
        self.exclusive_groups().chain(self.independent.iter().map(|group| group.iter().collect())).collect()
    }

    /// Every set of regions that must share no event.
    pub fn exclusive_sets(&self) -> Vec<Vec<&Text>> {
        let published = self.workspaces.iter().map(|published| Vec::from_iter(published.channels.keys()));
        let is_independent = |set: &Vec<&Text>| {
            self.independent.iter().any(|group| set.iter().all(|name| group.contains(name)))
        };
        self.exclusive_groups().chain(published.filter(|set| !is_independent(set))).collect()
    }
}
