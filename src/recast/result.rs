//! `result.json`: what a run found, where it came from, and the raw sums behind it.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::distribution::Distribution;
use super::model::SignalModel;
use super::prediction::{Binned, Prediction, Row};
use super::verdict::{Candidates, Verdict};
use super::warnings::warnings;
use crate::base::error::{Error, Place, Result, bail};
use crate::base::{files, limits};
use crate::card::layout::{Layout, SelectionKind};
use crate::run::tally::bundle_info::BundleInfo;
use crate::run::tally::sums::Tallied;
use crate::run::tally::yields::ProcessSummary;
use crate::surrogate::domain::flag::FlagCounts;

pub(crate) const FORMAT: u32 = 1;
pub(crate) const FILE_NAME: &str = "result.json";
pub(crate) const WORKSPACE_NAME: &str = "workspace.json";
pub(crate) const PATCH_NAME: &str = "patch.json";
pub(crate) const PLAIN_PATCH_NAME: &str = "plain_patch.json";
pub(crate) const REPORT_NAME: &str = "report.html";

/// Where a card's results go in a run of several cards.
pub(crate) fn card_folder(card: &str) -> String {
    card.chars().take(100).map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect()
}

/// The result of a tagcast run.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct RunResult {
    /// The version of the result format.
    pub format: u32,
    pub name: String,
    pub provenance: Provenance,
    pub warnings: Vec<String>,
    /// Null without yields or backgrounds, for a shard, and if a fit failed.
    pub limits: Option<Verdict>,
    pub luminosity_per_fb: Option<f64>,
    /// Of all processes together, with their K-factors.
    pub cross_section_pb: Option<f64>,
    pub processes: Vec<ProcessSummary>,
    pub cutflows: IndexMap<String, Vec<Row>>,
    pub regions: IndexMap<String, Binned>,
    pub histograms: IndexMap<String, Binned>,
    /// By bundle and input: the jets that were read below the input's range, in each of its equal bins, and above it.
    pub surrogate_inputs: IndexMap<String, IndexMap<String, Vec<f64>>>,
    /// By bundle, input and reason: the jets that were out of domain, each under the input most to blame.
    pub domain_flags: IndexMap<String, FlagCounts>,
    #[serde(flatten)]
    pub tallied: Tallied,
    #[serde(skip)]
    pub distributions: Vec<Distribution>,
    #[serde(skip)]
    pub model: Option<SignalModel>,
    /// Why there are no limits, if a fit failed. The yields still stand.
    #[serde(skip)]
    pub failure: Option<Error>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    /// `threads` are for pseudo-experiments.
    pub fn new(tallied: &Tallied, threads: usize) -> Result<Self> {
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
            .of_kind(SelectionKind::Cutflow)
            .map(|own| (own.name.value.clone(), prediction.cutflow(own)));
        let mut counts = tally.input_counts().into_iter();
        let inputs = |bundle: &BundleInfo| {
            (bundle.label(), bundle.inputs.iter().map(|axis| axis.name.clone()).zip(&mut counts).collect())
        };
        let mut warnings = warnings(&prediction);
        let (limits, model, failure) =
            match Candidates::new(&prediction)?.map(|candidates| (candidates.verdict(threads), candidates)) {
                None => (None, None, None),
                Some((Ok((limits, model)), _)) => (Some(limits), Some(model), None),
                Some((Err(error), candidates)) => (None, candidates.models.into_iter().next(), Some(error)),
            };
        warnings.extend(limits.iter().flat_map(|verdict| verdict.limits.warnings.iter().cloned()));
        warnings.extend(failure.as_ref().map(|error| format!("there are no limits: {}", error.brief())));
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
            warnings,
            limits,
            luminosity_per_fb: card.luminosity.map(|luminosity| luminosity.0),
            cross_section_pb: prediction.signal.cross_section_pb,
            processes: prediction.signal.processes.clone(),
            cutflows: cutflows.collect(),
            regions: binned(SelectionKind::Region),
            histograms: binned(SelectionKind::Histogram),
            surrogate_inputs: tally.bundles.iter().map(inputs).collect(),
            domain_flags: tally.bundles.iter().map(BundleInfo::label).zip(tally.flag_counts()).collect(),
            distributions: Distribution::all(&prediction),
            model,
            failure,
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
    if !path.exists() {
        bail!(at Place::file(&path), "there is no such result";
            "give the folder that `tagcast run` wrote: DIR/CARD for one of several cards, or DIR/points/NAME for a scan's point");
    }
    let (bytes, place) = (files::read_json_bytes(&path)?, Place::file(&path));
    let Versioned { format } = files::parse_json(&bytes, &path)
        .map_err(|error| error.help("give the folder that `tagcast run` wrote"))?;
    if !(1..=FORMAT).contains(&format) {
        bail!(at place, "this is format {format}, and this tagcast reads formats up to {FORMAT}";
            "upgrade tagcast");
    }
    let tallied: Tallied = files::parse_json(&bytes, &path)?;
    let Tallied { card, settings, tally } = &tallied;
    let slots = Layout::of(card).map_err(|error| error.at(&place))?.slots;
    let sound = tally.bundles.iter().all(|bundle| (1..=limits::MEMBERS).contains(&bundle.members))
        && slots * (1 + tally.variants() + settings.read.variations.len() + card.variation_count())
            <= limits::TALLY_SUMS
        && (1..=tally.shard.count).contains(&tally.shard.index)
        && !tally.processes.is_empty()
        && tally.processes.len() == settings.processes.len()
        && tally.backgrounds.len() == card.likelihood.simulated.len()
        && settings.toys.is_none_or(|count| (1..=limits::TOYS).contains(&count))
        && tally.blocks().all(|block| {
            block.slots.len() == slots
                && block.slots[0].all.members.len() == tally.variants()
                && block.slots[0].all.systematics.len() == card.variation_count()
        });
    if !sound {
        bail!(at place, "its tally does not fit its card and settings";
            "the file was edited or damaged; run it again");
    }
    Ok((path, tallied))
}
