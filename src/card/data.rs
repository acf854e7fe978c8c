//! Reads the data files that a card's likelihood names, and checks them before any event is read.

use std::path::{Path, PathBuf};

use super::bin_labels;
use super::likelihood::{Covariance, Published};
use super::plan::Plan;
use super::types::{Card, Region};
use crate::base::error::{Error, Place, Result, bail};
use crate::base::folder::{find_data, find_published};
use crate::base::shorthand::Either;
use crate::base::yaml::{Named, Text};
use crate::base::{files, limits, python_json};
use crate::stats::covariance::eigenvectors;
use crate::stats::workspace::Workspace;
use crate::table::read_matrix;

impl Plan {
    /// Puts the covariance matrix and the workspaces into the card. `folders` are searched for them too.
    pub fn read_data(&mut self, folders: &[PathBuf]) -> Result<()> {
        let Card { regions, likelihood, .. } = &mut self.card;
        let mut given = regions.values().flat_map(|region| region.background.keys());
        if let Some(name) = given.find(|name| likelihood.simulated.contains_key(*name)) {
            bail!(at name.place, "the background `{name}` is both given here and simulated";
                "rename one of them if they add, or remove one");
        }
        if let Some(covariance) = &mut likelihood.covariance {
            covariance.read(regions, folders, &mut self.doubts)?;
        }
        likelihood.workspaces.iter_mut().try_for_each(|published| published.read(regions, folders))
    }
}

impl Card {
    /// Takes out all that limits are made from, so that no file of the likelihood is needed.
    pub fn drop_likelihood(&mut self) {
        self.likelihood = Default::default();
        for region in self.regions.values_mut() {
            (region.background, region.observed) = Default::default();
        }
    }
}

/// The matrix of a file, with its rows and columns in the order of the `regions`' bins.
fn read_in_order(path: &Path, regions: &[(&str, usize)], doubts: &mut Vec<String>) -> Result<Vec<Vec<f64>>> {
    let matrix = read_matrix(path, regions.iter().map(|(_, bins)| bins).sum())?;
    if matrix.labels.len() < 2 {
        return Ok(matrix.rows);
    }
    if let Some(order) = bin_labels::order(&matrix.labels, regions) {
        return Ok(order.iter().map(|&a| order.iter().map(|&b| matrix.rows[a][b]).collect()).collect());
    }
    let remedy = "label them REGION or REGION_BIN, or count them from 1";
    if let Some(label) = bin_labels::misplaced(&matrix.labels, regions) {
        bail!(at Place::file(path), "the label `{label}` is out of the card's order, and not every label names a bin";
            "{remedy}");
    }
    doubts.push(format!(
        "the covariance's labels ({}, {}, …) name none of the card's bins, so its rows are taken in the file's order; {remedy}",
        matrix.labels[0], matrix.labels[1]
    ));
    Ok(matrix.rows)
}

impl Covariance {
    fn read(&mut self, regions: &Named<Region>, folders: &[PathBuf], doubts: &mut Vec<String>) -> Result<()> {
        let (size, place) =
            (self.regions.iter().map(|name| regions[name].bin_count()).sum(), &self.regions.place);
        if !(1..=limits::COVARIANCE_BINS).contains(&size) {
            bail!(at place, "the covariance is for {size} bins";
                "the limit is from 1 to {}", limits::COVARIANCE_BINS);
        }
        match (&self.matrix, &self.file) {
            (None, Some(file)) => {
                let bins = Vec::from_iter(
                    self.regions.iter().map(|name| (name.as_str(), regions[name].bin_count())),
                );
                self.matrix = Some(read_in_order(&find_data(file, &file.place, folders)?, &bins, doubts)?);
            }
            (Some(_), None) => {}
            _ => {
                bail!(at place, "the covariance needs either `matrix` or `file`";
                    "give exactly one of the two")
            }
        }
        self.shifts(regions).map(drop)
    }

    /// The row of a region's first bin, if the matrix has that region.
    pub fn first_row(&self, region: &Text, regions: &Named<Region>) -> Option<usize> {
        let before = &self.regions[..self.regions.iter().position(|name| name == region)?];
        Some(before.iter().map(|name| regions[name].bin_count()).sum())
    }

    /// For each independent direction, the shift of every bin at 1σ.
    pub fn shifts(&self, regions: &Named<Region>) -> Result<Vec<Vec<f64>>> {
        let size = self.regions.iter().map(|name| regions[name].bin_count()).sum();
        eigenvectors(self.matrix.as_deref().unwrap_or_default(), size)
            .map_err(|error| error.at(&self.regions.place))
    }
}

/// Where a region's bins lie in a workspace.
pub(crate) struct Mapping<'a> {
    pub region: &'a Text,
    pub channel: &'a str,
    pub bins: Vec<usize>,
}

impl Published {
    fn read(&mut self, regions: &Named<Region>, folders: &[PathBuf]) -> Result<()> {
        let path = match &self.source {
            Some(source) => find_published(&self.file, source, &self.file.place, folders)?,
            None => find_data(&self.file, &self.file.place, folders)?,
        };
        let bytes = files::read_json_bytes(&path)?;
        if let Some(pin) = self.sha256.as_ref().filter(|pin| !files::sha256(&bytes).eq_ignore_ascii_case(pin))
        {
            bail!(at pin.place, "{} has the SHA-256 {}", path.display(), files::sha256(&bytes);
                "get the file that the card was made for");
        }
        self.content = Some(python_json::parse(&bytes, &path)?);
        self.resolve(regions).map(drop)
    }

    /// The workspace without its dropped channels and other measurements, and the regions' places in it.
    pub fn resolve(&self, regions: &Named<Region>) -> Result<(Workspace, Vec<Mapping<'_>>)> {
        let placed = |error: Error| error.during(&self.file).at(&self.file.place);
        let mut workspace = Workspace::from_json(self.content.as_ref().unwrap_or(&serde_json::Value::Null))
            .map_err(placed)?;
        workspace.measurements = vec![
            workspace.measurements[workspace.measurement(self.measurement.as_deref()).map_err(placed)?]
                .clone(),
        ];
        let known = |workspace: &Workspace, channel: &str, written: &Text| {
            let names = || workspace.channels.iter().map(|own| &own.name);
            if names().any(|own| own == channel) {
                Ok(())
            } else {
                Err(Error::unknown("channel", channel, names()).at(&written.place))
            }
        };
        for name in &self.drop {
            known(&workspace, name, name)?;
            workspace.channels.retain(|channel| channel.name != name.value);
            workspace.observations.retain(|observation| observation.name != name.value);
        }
        let poi = workspace.measurements[0].config.poi.clone();
        if workspace.samples_mut().any(|sample| sample.modifiers.iter().any(|modifier| modifier.name == poi))
        {
            bail!(at self.file.place, "{} has a signal already, with the parameter `{poi}`", self.file;
                "use the background-only workspace");
        }
        let mut mappings: Vec<Mapping> = Vec::new();
        for (region, target) in &self.channels {
            let (Either::Short(channel) | Either::Long(super::likelihood::ChannelBins { channel, .. })) =
                target;
            known(&workspace, channel, region)?;
            let theirs = workspace.observed(channel).map_err(placed)?;
            let bins = if let Either::Long(long) = target {
                long.bins.to_vec()
            } else {
                (0..theirs.len()).collect()
            };
            let taken = |bin: &usize| {
                mappings.iter().any(|other| other.channel == channel && other.bins.contains(bin))
            };
            if bins
                .iter()
                .enumerate()
                .any(|(index, bin)| *bin >= theirs.len() || taken(bin) || bins[..index].contains(bin))
            {
                bail!(at region.place, "`{region}` is mapped to a bin that `{channel}` lacks, or that is taken";
                    "bins count from 0, and each takes one region's bin");
            }
            let theirs: Vec<f64> = bins.iter().map(|&bin| theirs[bin]).collect();
            let ours = regions[region].observed.as_ref().map_or(&[][..], |observed| &observed[..]);
            if ours.len() != theirs.len()
                || ours.iter().zip(&theirs).any(|(a, b)| (a - b).abs() > 1e-6 * b.max(1.0))
            {
                bail!(at region.place, "region `{region}` observes {ours:?}, and channel `{channel}` {theirs:?}";
                    "check the channel, and the order of its `bins`");
            }
            mappings.push(Mapping { region, channel, bins });
        }
        Ok((workspace, mappings))
    }
}
