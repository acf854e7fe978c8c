//! Which regions of a card are fitted together, and whether their counts are complete.

use super::backgrounds::{Background, Counts};
use super::likelihood::{Fit, Likelihood};
use super::types::{Card, Region};
use crate::base::error::{Error, Result, bail};
use crate::base::limits;
use crate::base::yaml::Text;

fn check_counts(counts: &Counts, name: &Text, region: &Region) -> Result<()> {
    if counts.len() != region.bin_count() {
        bail!(at counts.place, "region `{name}` has {} bins, and this has {} numbers",
            region.bin_count(), counts.len();
            "give one number for each bin");
    }
    match counts.iter().find(|count| !(0.0..1e15).contains(*count)) {
        Some(count) => {
            bail!(at counts.place, "{count} is not a number of events"; "give finite numbers, zero or above")
        }
        None => Ok(()),
    }
}

impl Card {
    pub fn has_observed(&self) -> bool {
        self.regions.values().any(|region| region.observed.is_some())
    }
}

impl Region {
    /// It has counts of its own, and so is meant for the statistical model.
    pub fn has_counts(&self) -> bool {
        self.observed.is_some() || !self.background.is_empty()
    }
}

pub(super) fn check(card: &Card) -> Result<()> {
    for (name, region) in &card.regions {
        for (sample, background) in &region.background {
            let Background { yields, error, error_up, error_down, shifts, .. } = background;
            for (source, shifts) in shifts {
                if shifts.len() != region.bin_count()
                    || shifts.iter().any(|shift| !shift.is_finite())
                    || error_up.is_some()
                {
                    bail!(at source.place, "the shifts `{source}` do not fit the region `{name}`";
                        "give a finite one for each of its {} bins, and no `error_up` beside them", region.bin_count());
                }
            }
            if error_up.is_some() != error_down.is_some() || error.is_some() && error_up.is_some() {
                bail!(at sample.place, "the errors of `{sample}` are incomplete or given twice";
                    "give `error`, or both `error_up` and `error_down`");
            }
            [error, error_up, error_down]
                .into_iter()
                .flatten()
                .chain([yields])
                .try_for_each(|counts| check_counts(counts, name, region))?;
        }
        region.observed.iter().try_for_each(|observed| check_counts(observed, name, region))?;
        if !region.background.is_empty() && region.observed.is_none() && card.has_observed() {
            bail!(at name.place, "region `{name}` has a background and no observed counts";
                "add `observed`; for expected limits alone, leave it out of every region");
        }
    }
    card.likelihood.check(card)
}

impl Likelihood {
    /// The fits among which the best expected one is chosen.
    pub fn fits<'a>(&'a self, card: &'a Card) -> Vec<Fit<'a>> {
        let is_counted = |name: &&Text| {
            let region = &card.regions[*name];
            let has_background = !region.background.is_empty() || !self.simulated.is_empty();
            region.has_counts() && has_background && !region.fallback && !self.is_published(name)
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
        let published = self.workspaces.iter().map(|workspace| Fit {
            regions: workspace.channels.keys().collect(),
            published: Some(workspace),
        });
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
            if fits.is_empty()
                || is_fitted(name)
                || region.fallback
                || !(region.has_counts() || is_in_fitted_group)
            {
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
        if let Some(toys) = self.toys.as_ref().filter(|toys| !(1..=limits::TOYS).contains(&toys.value)) {
            bail!(at toys.place, "`toys` is {}", toys.value; "give from 1 to {}", limits::TOYS);
        }
        let published = self.workspaces.iter().map(|published| published.channels.keys().collect());
        for group in self.groups().into_iter().chain(published).chain([correlated.clone()]) {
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
            let has_errors = samples.values().any(|sample| {
                sample.error.is_some()
                    || sample.error_up.is_some()
                    || sample.normalisation_error.is_some()
                    || !sample.shifts.is_empty()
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
                let region = &card.regions[*name];
                region.observed.is_none() || !region.background.is_empty() && published.source.is_none()
            }) {
                bail!(at name.place, "`{name}` takes its background from a workspace";
                    "give it the `observed` counts from the paper, which check the order of its bins, and a `background` only to stand in for a workspace that has a `source`");
            }
        }
        Ok(())
    }
}
