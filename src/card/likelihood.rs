//! How a card's regions combine, and the backgrounds that span several of them.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::types::{Card, Named};
use crate::base::error::{Error, Result, bail};
use crate::base::shorthand::{Either, List};
use crate::base::units::{CrossSection, Fraction};
use crate::base::yaml::{Located, Text};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Likelihood {
    /// Groups of regions that share no events, and so may be fitted together.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exclusive: Vec<Vec<Text>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covariance: Option<Covariance>,
    /// Each is a fit of its own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub workspaces: Vec<Published>,
    /// Backgrounds that are run through the card, for every region with observed counts and no workspace.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub simulated: Named<Simulated>,
}

/// The covariance of the total background, in events squared.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Covariance {
    /// Their bins, in this order, are the rows and columns.
    pub regions: Located<Vec<Text>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matrix: Option<Vec<Vec<f64>>>,
    /// A text table that holds the matrix, with or without labels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<Text>,
}

/// A background-only pyhf workspace.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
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
    /// For each region, its channel.
    pub channels: Named<Either<String, ChannelBins>>,
    /// Channels to leave out of the fit, such as validation regions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drop: Vec<Text>,
    /// Filled in from the file, so that a result needs nothing else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content: Option<serde_json::Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ChannelBins {
    pub channel: String,
    /// For each bin of the region, the channel's bin, from 0.
    pub bins: List<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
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
        other.exclusive.retain(|group| !self.exclusive.iter().flatten().any(|name| group.contains(name)));
        other.workspaces.retain(|published| !published.channels.keys().any(|name| self.is_published(name)));
        other.simulated.retain(|name, _| !self.simulated.contains_key(name));
        self.exclusive.extend(other.exclusive);
        self.workspaces.extend(other.workspaces);
        self.simulated.extend(other.simulated);
        Ok(())
    }

    pub fn is_published(&self, region: &Text) -> bool {
        self.workspaces.iter().any(|published| published.channels.contains_key(region))
    }

    /// The declared groups, and the regions of a covariance unless some are in one.
    fn groups(&self) -> Vec<Vec<&Text>> {
        let is_declared = |name: &Text| self.exclusive.iter().flatten().any(|other| other == name);
        let correlated = self.covariance.iter().map(|covariance| &covariance.regions.value);
        let correlated = correlated.filter(|regions| !regions.iter().any(is_declared));
        self.exclusive.iter().chain(correlated).map(|group| group.iter().collect()).collect()
    }

    /// Every set of regions that must share no event.
    pub fn exclusive_sets(&self) -> Vec<Vec<&Text>> {
        self.groups()
            .into_iter()
            .chain(self.workspaces.iter().map(|published| published.channels.keys().collect()))
            .collect()
    }

    /// The fits among which the best expected one is chosen.
    pub fn fits<'a>(&'a self, card: &'a Card) -> Vec<Fit<'a>> {
        let is_counted = |name: &&Text| {
            let region = &card.regions[*name];
            region.has_counts()
                && !self.is_published(name)
                && !(region.background.is_empty() && self.simulated.is_empty())
        };
        let mut groups: Vec<Vec<&Text>> =
            self.groups().into_iter().map(|group| group.into_iter().filter(is_counted).collect()).collect();
        let alone = card
            .regions
            .keys()
            .filter(is_counted)
            .filter(|name| !groups.iter().flatten().any(|other| other == name));
        groups.extend(alone.map(|name| vec![name]).collect::<Vec<_>>());
        groups.retain(|group| group.iter().any(|name| !card.regions[*name].control));
        let published = self
            .workspaces
            .iter()
            .map(|own| Fit { regions: own.channels.keys().collect(), published: Some(own) });
        groups.into_iter().map(|regions| Fit { regions, published: None }).chain(published).collect()
    }

    /// Warnings about regions that the card means to fit, and that are in no fit.
    pub(super) fn unfitted(&self, card: &Card) -> Vec<String> {
        let (fits, groups, mut warnings) = (self.fits(card), self.groups(), Vec::new());
        for (name, region) in &card.regions {
            let is_fitted = |name: &Text| fits.iter().any(|fit| fit.regions.contains(&name));
            let is_in_fitted_group = groups
                .iter()
                .any(|group| group.contains(&name) && group.iter().any(|other| is_fitted(other)));
            if fits.is_empty() || is_fitted(name) || !(region.has_counts() || is_in_fitted_group) {
                continue;
            }
            let (cause, remedy) = if !region.has_counts() {
                ("has no background and no observed counts", "add them, or take it out of `exclusive`")
            } else if region.background.is_empty() && self.simulated.is_empty() {
                ("has observed counts and no background", "add its `background`")
            } else {
                ("is a control region of no signal region", "list them together under `exclusive`")
            };
            warnings
                .push(name.place.error(format!("`{name}` {cause}, so it is in no fit")).help(remedy).brief());
        }
        warnings
    }

    pub(super) fn check(&self, card: &Card) -> Result<()> {
        let correlated: Vec<&Text> =
            self.covariance.iter().flat_map(|covariance| covariance.regions.iter()).collect();
        for group in self.exclusive_sets().iter().chain([&correlated]) {
            for (index, &name) in group.iter().enumerate() {
                if !card.regions.contains_key(name) {
                    return Err(Error::unknown("region", name, card.regions.keys()).at(&name.place));
                }
                if group[..index].contains(&name) {
                    bail!(at name.place, "`{name}` stands twice in one list"; "list it once");
                }
            }
        }
        for name in correlated {
            let samples = &card.regions[name].background;
            let has_errors = samples.values().any(|own| {
                own.error.is_some() || own.error_up.is_some() || own.normalisation_error.is_some()
            });
            if samples.is_empty() || has_errors {
                bail!(at name.place, "the covariance holds all uncertainty of the background in `{name}`";
                    "give that region background yields, and no errors");
            }
        }
        for published in &self.workspaces {
            if published.channels.is_empty() {
                bail!(at published.file.place, "no region is mapped to this workspace";
                    "name a channel for each region under `channels`");
            }
            if let Some(name) = published.channels.keys().find(|name| {
                card.regions[*name].observed.is_none() || !card.regions[*name].background.is_empty()
            }) {
                bail!(at name.place, "`{name}` takes its background from a workspace";
                    "give it no `background`, and the `observed` counts from the paper, which check the order of its bins");
            }
        }
        Ok(())
    }
}
