//! Reads the data files that a card's likelihood names, and checks them before any event is read.

use std::path::{Path, PathBuf};

use super::bin_labels;
use super::likelihood::{ChannelBins, Covariance, Published};
use super::plan::Plan;
use super::types::{Card, Region};
use crate::base::error::{Error, Place, Result, bail};
use crate::base::folder::{find_data, find_published, find_published_path};
use crate::base::shorthand::Either;
use crate::base::yaml::{Named, Text};
use crate::base::{files, limits, python_json};
use crate::stats::covariance::eigenvectors;
use crate::stats::workspace::Workspace;
use crate::table::read_matrix;

/// In a channel's name, it stands for the name of each of a region's cells.
const CELL: &str = "{bin}";

impl Plan {
    /// Puts the covariance matrix and the workspaces into the card. `folders` are searched for them too.
    pub fn read_data(&mut self, folders: &[PathBuf]) -> Result<()> {
        self.read_or_fall_back(folders, true)
    }

    /// As it is for a user who has fetched no published file.
    pub fn read_own_data(&mut self, folders: &[PathBuf]) -> Result<()> {
        self.read_or_fall_back(folders, false)
    }

    fn read_or_fall_back(&mut self, folders: &[PathBuf], seeks_published: bool) -> Result<()> {
        let Card { regions, likelihood, .. } = &mut self.card;
        let mut given = regions.values().flat_map(|region| region.background.keys());
        if let Some(name) = given.find(|name| likelihood.simulated.contains_key(*name)) {
            bail!(at name.place, "the background `{name}` is both given here and simulated";
                "rename one of them if they add, or remove one");
        }
        let has_fallback = regions.values().any(|region| region.fallback);
        let is_passed_over = |source: &Option<String>| source.is_some() && !seeks_published;
        let passed_over = || Err(Error::new("a published file is needed").absence());
        let mut absent = Vec::new();
        if let Some(mut covariance) = likelihood.covariance.take() {
            let read = if is_passed_over(&covariance.source) {
                passed_over()
            } else {
                covariance.read(regions, folders, &mut self.doubts)
            };
            match read {
                // Without their correlations, these bins would give too strong a limit.
                Err(error) if error.is_absence() && has_fallback => {
                    covariance.regions.iter().for_each(|name| regions[name].drop_counts());
                    absent.push((covariance.file.unwrap_or_default(), covariance.source));
                }
                read => likelihood.covariance = read.map(|()| Some(covariance))?,
            }
        }
        for mut published in std::mem::take(&mut likelihood.workspaces) {
            let has_backgrounds = published.channels.keys().all(|name| !regions[name].background.is_empty());
            match if is_passed_over(&published.source) {
                passed_over()
            } else {
                published.read(regions, folders)
            } {
                Err(error) if error.is_absence() && (has_backgrounds || has_fallback) => {
                    absent.push((published.file, published.source));
                }
                read => likelihood.workspaces.push(read.map(|()| published)?),
            }
        }
        for (file, source) in absent {
            regions.values_mut().for_each(|region| region.fallback = false);
            self.doubts.push(format!(
                "{file} was not found, so the card's counts stand in for it, which is less exact; get it from {}, and name its folder with --data or TAGCAST_PATH",
                source.unwrap_or_default()
            ));
            likelihood.absent_files.push(file.value);
        }
        Ok(())
    }
}

impl Card {
    /// Takes out all that limits are made from, so that no file of the likelihood is needed.
    pub fn drop_likelihood(&mut self) {
        self.likelihood = Default::default();
        self.regions.values_mut().for_each(Region::drop_counts);
    }

    /// Each file of the likelihood that is not kept with the card, and where to get it.
    pub fn published_files(&self) -> Vec<(&Text, &str)> {
        let covariance = self
            .likelihood
            .covariance
            .iter()
            .filter_map(|covariance| covariance.file.as_ref().zip(covariance.source.as_deref()));
        let workspaces = self
            .likelihood
            .workspaces
            .iter()
            .filter_map(|published| Some((&published.file, published.source.as_deref()?)));
        covariance.chain(workspaces).collect()
    }
}

impl Region {
    fn drop_counts(&mut self) {
        (self.background, self.observed) = Default::default();
    }

    /// Empty unless it is binned in several variables.
    fn cell_names(&self) -> Vec<&str> {
        self.bins.iter().flat_map(|bins| bins.cells.keys()).map(|name| name.as_str()).collect()
    }
}

/// The matrix of a file, with its rows and columns in the order of the `regions`' bins, which may be named `cells`.
fn read_in_order(
    path: &Path,
    regions: &[(&str, usize)],
    cells: &[&str],
    doubts: &mut Vec<String>,
) -> Result<Vec<Vec<f64>>> {
    let matrix = read_matrix(path, regions.iter().map(|(_, bins)| bins).sum())?;
    if matrix.labels.len() < 2 {
        return Ok(matrix.rows);
    }
    if let Some(order) =
        bin_labels::by_name(&matrix.labels, cells).or_else(|| bin_labels::order(&matrix.labels, regions))
    {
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
                let cells = Vec::from_iter(self.regions.iter().flat_map(|name| regions[name].cell_names()));
                let path = match &self.source {
                    Some(source) => find_published_path(file, source, &file.place, folders)?,
                    None => find_data(file, &file.place, folders)?,
                };
                self.matrix = Some(read_in_order(&path, &bins, &cells, doubts)?);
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

/// Where some of a region's bins lie in a workspace.
pub(crate) struct Mapping<'a> {
    pub region: &'a Text,
    /// The first of them, among the region's.
    pub first: usize,
    pub channel: String,
    pub bins: Vec<usize>,
}

impl Published {
    /// The regions then have its observed counts, and no backgrounds of their own.
    fn read(&mut self, regions: &mut Named<Region>, folders: &[PathBuf]) -> Result<()> {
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
        let (workspace, mappings) = self.resolve(regions)?;
        for Mapping { region, first, channel, bins } in mappings {
            let (region, theirs) = (&mut regions[region], workspace.observed(&channel)?);
            region.background.clear();
            if let Some(observed) = region.observed.as_mut().filter(|_| self.counts_within.is_some()) {
                observed.value.0[first..].iter_mut().zip(bins).for_each(|(count, bin)| *count = theirs[bin]);
            }
        }
        Ok(())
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
            let (Either::Short(pattern) | Either::Long(ChannelBins { channel: pattern, .. })) = target;
            let cells = regions[region].cell_names();
            let channels = if pattern.contains(CELL) && !cells.is_empty() {
                cells.iter().map(|name| pattern.replace(CELL, name)).collect()
            } else {
                vec![pattern.clone()]
            };
            let mut counts = Vec::new();
            for channel in channels {
                known(&workspace, &channel, region)?;
                let theirs = workspace.observed(&channel).map_err(placed)?;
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
                let first = counts.len();
                counts.extend(bins.iter().map(|&bin| theirs[bin]));
                mappings.push(Mapping { region, first, channel, bins });
            }
            let ours = regions[region].observed.as_ref().map_or(&[][..], |observed| &observed[..]);
            let differ =
                |(a, b): (&f64, &f64)| (a - b).abs() > 1e-6 * b.max(1.0) + self.counts_within.unwrap_or(0.0);
            if ours.len() != counts.len() || ours.iter().zip(&counts).any(differ) {
                bail!(at region.place, "region `{region}` observes {ours:?}, and channel `{pattern}` {counts:?}";
                    "check the channel, and the order of its `bins`");
            }
        }
        Ok((workspace, mappings))
    }
}
