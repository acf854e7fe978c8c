//! `result.json`: what a run found, where it came from, and the raw sums behind it.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::model::{self, ModelSummary};
use super::prediction::{Binned, Prediction, Row};
use super::warnings::{input_counts, warnings};
use crate::base::error::{Place, Result, bail};
use crate::base::{files, limits};
use crate::card::layout::{Kind, Layout};
use crate::run::tally::{BundleInfo, Tallied};
use crate::run::yields::ProcessSummary;
use crate::stats::workspace::Workspace;

pub(crate) const FORMAT: u32 = 1;
pub(crate) const FILE_NAME: &str = "result.json";

/// The result of a tagcast run.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct RunResult {
    /// The version of the result format.
    pub format: u32,
    pub name: String,
    pub provenance: Provenance,
    pub warnings: Vec<String>,
    pub luminosity_per_fb: Option<f64>,
    /// Of all processes together, with their K-factors.
    pub cross_section_pb: Option<f64>,
    pub processes: Vec<ProcessSummary>,
    pub cutflows: IndexMap<String, Vec<Row>>,
    pub regions: IndexMap<String, Binned>,
    pub histograms: IndexMap<String, Binned>,
    /// By bundle and input: the jets that were read below the input's range, in each of its equal bins, and above it.
    pub surrogate_inputs: IndexMap<String, IndexMap<String, Vec<f64>>>,
    pub model: Option<ModelSummary>,
    #[serde(flatten)]
    pub tallied: Tallied,
    #[serde(skip)]
    pub workspace: Option<Workspace>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Provenance {
    pub tagcast: String,
    /// The SHA-256 of the card's content, with its imports and without its references.
    pub card_digest: String,
    pub settings_digest: String,
    /// By bundle.
    pub bundle_digests: IndexMap<String, String>,
    pub seed: u64,
    /// Some file was cut off, and only its complete events were used.
    pub truncated: bool,
}

impl RunResult {
    pub fn new(tallied: &Tallied) -> Result<Self> {
        let prediction = Prediction::new(tallied)?;
        let Tallied { card, settings, tally } = tallied;
        let binned = |kind| {
            prediction
                .layout
                .of_kind(kind)
                .map(|own| (own.name.value.clone(), prediction.binned(own)))
                .collect()
        };
        let cutflows = prediction
            .layout
            .of_kind(Kind::Cutflow)
            .map(|own| (own.name.value.clone(), prediction.cutflow(own)));
        let mut counts = input_counts(tallied).into_iter();
        let inputs = |bundle: &BundleInfo| {
            (bundle.label(), bundle.inputs.iter().map(|axis| axis.name.clone()).zip(&mut counts).collect())
        };
        let (workspace, model) = model::model(&prediction)?.unzip();
        Ok(Self {
            format: FORMAT,
            name: card.name.clone(),
            provenance: Provenance {
                tagcast: env!("CARGO_PKG_VERSION").into(),
                card_digest: files::sha256_of_value(card),
                settings_digest: files::sha256_of_value(settings),
                bundle_digests: tally
                    .bundles
                    .iter()
                    .map(|bundle| (bundle.label(), bundle.digest.clone()))
                    .collect(),
                seed: settings.seed,
                truncated: tally.runs().any(|run| run.info.truncated),
            },
            warnings: warnings(&prediction),
            luminosity_per_fb: card.luminosity.map(|luminosity| luminosity.0),
            cross_section_pb: prediction.signal.cross_section_pb,
            processes: prediction.signal.processes.clone(),
            cutflows: cutflows.collect(),
            regions: binned(Kind::Region),
            histograms: binned(Kind::Histogram),
            surrogate_inputs: tally.bundles.iter().map(inputs).collect(),
            model,
            workspace,
            tallied: tallied.clone(),
        })
    }
}

/// Reads the raw sums of a result, given its folder or its file.
pub(crate) fn read(path: &Path) -> Result<(PathBuf, Tallied)> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let path = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
    let (bytes, place) = (files::read_json_bytes(&path)?, Place::file(&path));
    let Versioned { format } = files::parse_json(&bytes, &path)
        .map_err(|error| error.help("give the folder that `tagcast run` wrote"))?;
    if !(1..=FORMAT).contains(&format) {
        bail!(at place, "this is format {format}, and this tagcast reads formats up to {FORMAT}"; "upgrade tagcast");
    }
    let tallied: Tallied = files::parse_json(&bytes, &path)?;
    let Tallied { card, settings, tally } = &tallied;
    let slots = Layout::of(card).map_err(|error| error.at(&place))?.slots;
    let sound = tally.bundles.iter().all(|bundle| (1..=limits::MEMBERS).contains(&bundle.members))
        && slots * (1 + tally.members() + settings.read.variations.len()) <= limits::TALLY_SUMS
        && (1..=tally.shard.count).contains(&tally.shard.index)
        && !tally.processes.is_empty()
        && tally.processes.len() == settings.processes.len()
        && tally
            .blocks()
            .all(|block| block.slots.len() == slots && block.slots[0].all.members.len() == tally.members());
    if !sound {
        bail!(at place, "its tally does not fit its card and settings"; "the file was edited or damaged; run it again");
    }
    Ok((path, tallied))
}
