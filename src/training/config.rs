//! The configuration of a training, as it is written.

use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::bounds::{check_bounds, count, positive};
use super::encoder::settings::EncoderSettings;
use super::posterior::written::Posterior;
use crate::base::error::{Result, bail};
use crate::base::shorthand::Either;
use crate::base::units::Fraction;
use crate::base::yaml::{self, Located, Named, Text};
use crate::calibration::held_out::HeldOut;
use crate::calibration::unseen::{BandFrom, Unseen};
use crate::physics::jet_definition::JetDefinition;
use crate::physics::stable::StableHadrons;
use crate::surrogate::bundle::citation::Author;
use crate::surrogate::bundle::particles::{EncoderFile, Encoding, ParticleList};
use crate::surrogate::bundle::store;
use crate::surrogate::bundle::subjects::Subjects;
use crate::surrogate::bundle::variables::{self, Nuisance, Transform};
use crate::surrogate::domain::ranges::FALSE_ALARM_RATE;
use crate::surrogate::pack::description::read_encoder;

pub(crate) const FORMAT: u32 = 1;

/// How to train a tagcast surrogate.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    /// The version of this format.
    pub format: u32,
    pub name: Text,
    pub version: String,
    #[serde(alias = "license")]
    pub licence: String,
    #[serde(default, skip_serializing)]
    pub description: String,
    #[serde(default, skip_serializing)]
    pub citation: String,
    #[serde(default, skip_serializing)]
    pub authors: Vec<Author>,
    #[serde(default, skip_serializing)]
    pub doi: Option<Text>,
    #[serde(default, skip_serializing)]
    pub provenance: String,
    /// The definition of the table's truth jets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub jets: Option<Located<JetDefinition>>,
    /// What the rows are, if they are no jets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objects: Option<Subjects>,
    /// Which hadrons are whole in those jets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stable: Option<Located<StableHadrons>>,
    #[serde(default, skip_serializing)]
    pub particles: Option<Located<ParticleList>>,
    /// A network that exists, and stays as it is. Its `file` is found from this file's folder.
    #[serde(default, skip_serializing)]
    pub encoder: Option<Located<EncoderFile>>,
    /// The content of that file.
    #[serde(skip)]
    pub encoder_onnx: Vec<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub train_encoder: Option<Located<EncoderSettings>>,
    /// Each is a column's name, or in full. The list's sums and the encoder's outputs count as columns.
    pub inputs: Located<Vec<Located<Either<String, Input>>>>,
    pub outputs: Located<Vec<Output>>,
    /// An expression for each row's weight.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weight: Option<Text>,
    #[serde(default)]
    pub network: Located<Network>,
    #[serde(default)]
    pub fit: Located<Fit>,
    /// For the discrete outputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub classifier: Option<Located<ClassifierSettings>>,
    #[serde(default)]
    pub posterior: Located<Posterior>,
    /// More posteriors to try. The one whose band fits the validation rows' tag counts best is kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<Located<Posterior>>,
    #[serde(default)]
    pub calibration: Located<Calibration>,
    #[serde(default)]
    pub seed: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Input {
    pub name: Text,
    /// On the table's columns; by default the column called `name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expression: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transform: Option<Transform>,
    /// The values that it takes; each becomes an input that is 0 or 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub categories: Vec<i64>,
    /// Makes the column a setting of the detector, and not a feature of the jet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nuisance: Option<Nuisance>,
    #[serde(default, skip_serializing)]
    pub unit: String,
    #[serde(default, skip_serializing)]
    pub description: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Output {
    /// A column of the table.
    pub name: Text,
    #[serde(default)]
    pub transform: Transform,
    /// Makes it discrete: the whole numbers that it can be, rising.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<i64>,
    /// The value which says that the object is not reconstructed. Its other outputs may then be empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unmatched: Option<i64>,
    #[serde(default, skip_serializing)]
    pub unit: String,
    #[serde(default, skip_serializing)]
    pub description: String,
}

/// A dense network for each member, fitted with Adam to a bootstrap sample of the rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct ClassifierSettings {
    /// Linear layers, with ELU between them.
    pub layers: usize,
    pub width: usize,
    pub steps: u64,
    pub batch: usize,
    pub rate: f64,
}

impl Default for ClassifierSettings {
    fn default() -> Self {
        Self { layers: 3, width: 32, steps: 4000, batch: 512, rate: 5e-3 }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Preset {
    /// Three blocks of three 64-wide layers.
    #[default]
    Published,
    /// Two blocks of three 32-wide layers.
    Small,
}

/// A preset, and what differs from it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Network {
    pub preset: Preset,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocks: Option<usize>,
    /// Linear layers in each block, with ELU between them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layers: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub width: Option<usize>,
    /// Each block sees cos and sin of kπt for k up to this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frequencies: Option<usize>,
}

/// Flow matching with Adam.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Fit {
    pub steps: u64,
    pub batch: usize,
    /// The first learning rate; it falls to zero along a cosine.
    pub rate: f64,
    /// The share of the rows that judges fits and posteriors.
    pub validation: Fraction,
    /// The fit stops once this many of its 40 validations in a row bring no improvement.
    pub patience: u64,
    /// Then a fit of the likelihood itself, which gets the tails right.
    pub likelihood: Refinement,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Refinement {
    pub steps: u64,
    pub batch: usize,
    pub rate: f64,
    /// Of Runge-Kutta. Every other batch takes one more, so that the flow cannot adapt to one grid.
    pub ode_steps: usize,
}

impl Default for Refinement {
    fn default() -> Self {
        Self { steps: 0, batch: 256, rate: 5e-4, ode_steps: 3 }
    }
}

/// How the trained ensemble is judged.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Calibration {
    /// The share of the rows that nothing is fitted or tuned to. They measure the non-closure.
    pub held_out: Fraction,
    /// Whether a sampler's `noise`, `kl_weight` or `inverse_temperature` is tuned if it is left out.
    pub tune: bool,
    /// The share of jets like those of the table that the domain may flag.
    pub false_alarm_rate: Fraction,
    /// Conditions on the table's columns, by name. A jet belongs to the first that it meets.
    pub classes: IndexMap<String, Text>,
    /// Thresholds, by output.
    pub working_points: IndexMap<Text, Vec<f64>>,
    /// The trainings that each leave some processes out, to measure the non-closure on them. By default there are
    /// three if there are that many processes, and otherwise none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folds: Option<usize>,
    /// Conditions on the inputs, by name. Each kind of jet gets a non-closure of its own from the folds.
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub jet_kinds: Named<Text>,
    /// Which of the folds' counts fix the non-closure: `groups`, the default, or `processes`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub band_from: Option<BandFrom>,
}

impl Calibration {
    /// Ready for the folds' counts.
    pub fn unseen(&self) -> Unseen {
        Unseen::new(self.jet_kinds.clone(), self.band_from.unwrap_or_default())
    }
}

impl Default for Calibration {
    fn default() -> Self {
        Self {
            held_out: Fraction(0.1),
            tune: true,
            false_alarm_rate: Fraction(FALSE_ALARM_RATE),
            classes: IndexMap::new(),
            working_points: IndexMap::new(),
            folds: None,
            jet_kinds: Named::new(),
            band_from: None,
        }
    }
}

impl Default for Fit {
    fn default() -> Self {
        Self {
            steps: 20_000,
            batch: 1024,
            rate: 2e-3,
            validation: Fraction(0.1),
            patience: 15,
            likelihood: Refinement::default(),
        }
    }
}

impl Network {
    /// Blocks, layers, width and frequencies.
    pub fn sizes(&self) -> [usize; 4] {
        let preset = match self.preset {
            Preset::Published => [3, 3, 64, 3],
            Preset::Small => [2, 3, 32, 3],
        };
        let given = [self.blocks, self.layers, self.width, self.frequencies];
        std::array::from_fn(|index| given[index].unwrap_or(preset[index]))
    }
}

pub(super) fn member_names(members: usize) -> impl Iterator<Item = String> {
    (0..members).map(|member| format!("member_{member}.onnx"))
}

pub(super) fn classifier_names(members: usize) -> impl Iterator<Item = String> {
    (0..members).map(|member| format!("classifier_{member}.onnx"))
}

impl Config {
    /// `text` is that of the file at `path`.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let mut config: Self = yaml::parse(text, path, FORMAT)?;
        if let Some(encoder) = &mut config.encoder {
            config.encoder_onnx = read_encoder(&mut encoder.value, path)?;
        }
        // The order of a manifest.
        config.outputs.value.sort_by_key(|output| {
            (!output.values.is_empty(), output.unmatched.is_none() && !output.values.is_empty())
        });
        if config.jets.is_none() && config.objects.is_none() {
            bail!(at config.name.place, "missing field `jets`"; "give their definition, or say what the rows are with `objects`");
        }
        Ok(config)
    }

    /// Not standardised yet.
    pub(super) fn described_outputs(&self) -> Vec<variables::Output> {
        let described = |output: &Output| {
            let Output { name, transform, values, unmatched, unit, description } = output.clone();
            variables::Output {
                values,
                unmatched,
                unit,
                description,
                ..variables::Output::plain(name, transform)
            }
        };
        self.outputs.iter().map(described).collect()
    }

    pub(super) fn classifier_settings(&self) -> ClassifierSettings {
        self.classifier.as_deref().cloned().unwrap_or_default()
    }

    /// With the weights of a fixed encoder, and none yet for one that is to be trained.
    pub(super) fn encoding(&self) -> Result<Option<Encoding>> {
        self.stable.iter().try_for_each(|stable| stable.check().map_err(|error| error.at(&stable.place)))?;
        let (list, encoder) = match (&self.particles, &self.encoder, &self.train_encoder) {
            (None, None, None) => return Ok(None),
            (Some(list), fixed, None) => (list, fixed.clone()),
            (Some(list), None, Some(settings)) => {
                settings.check(&settings.place, list)?;
                (list, Some(Located { value: settings.describe(list), place: settings.place.clone() }))
            }
            _ => {
                bail!(at self.name.place, "there is an encoder without `particles`, or both `encoder` and `train_encoder`";
                "describe the list, and at most one encoder for it")
            }
        };
        let mut encoding = Encoding::new(list, encoder.as_ref(), self.stable.as_deref())?;
        encoding.onnx.clone_from(&self.encoder_onnx);
        Ok(Some(encoding))
    }

    pub(super) fn held_out(&self) -> HeldOut {
        HeldOut { share: self.calibration.held_out.0, seed: self.seed }
    }

    pub(super) fn posteriors(&self) -> impl Iterator<Item = &Located<Posterior>> {
        [&self.posterior].into_iter().chain(&self.alternatives)
    }

    /// `target` is where the bundle is to go.
    pub(super) fn check(&self, target: &Path) -> Result<()> {
        let (Self { network, fit, calibration, .. }, [blocks, layers, width, frequencies]) =
            (self, self.network.sizes());
        let sizes = [
            count("blocks", blocks, 1, 8),
            count("layers", layers, 2, 8),
            count("width", width, 1, 256),
            count("frequencies", frequencies, 1, 32),
        ];
        check_bounds(&network.place, sizes)?;
        let fitting = [
            ("steps", fit.steps as f64, 1.0..=1e9),
            count("batch", fit.batch, 1, 1 << 20),
            positive("rate", Some(fit.rate)),
            ("validation", fit.validation.0, 0.001..=0.5),
            ("patience", fit.patience as f64, 1.0..=1e9),
            ("likelihood.steps", fit.likelihood.steps as f64, 0.0..=1e9),
            count("likelihood.batch", fit.likelihood.batch, 1, 1 << 20),
            positive("likelihood.rate", Some(fit.likelihood.rate)),
            count("likelihood.ode_steps", fit.likelihood.ode_steps, 1, 64),
        ];
        check_bounds(&fit.place, fitting)?;
        if let Some(classifier) = &self.classifier {
            let sizes = [
                count("layers", classifier.layers, 2, 8),
                count("width", classifier.width, 1, 256),
                ("steps", classifier.steps as f64, 1.0..=1e9),
                count("batch", classifier.batch, 1, 1 << 20),
                positive("rate", Some(classifier.rate)),
            ];
            check_bounds(&classifier.place, sizes)?;
        }
        let shares = [
            ("held_out", calibration.held_out.0, 0.0..=0.5),
            ("false_alarm_rate", calibration.false_alarm_rate.0, 0.0..=0.2),
        ];
        check_bounds(&calibration.place, shares)?;
        self.posteriors().try_for_each(|posterior| posterior.check(&posterior.place))?;
        if self.inputs.is_empty() || self.outputs.is_empty() {
            bail!(at self.inputs.place, "there are no inputs, or no outputs"; "list at least one of each");
        }
        let (members, mut names) =
            (self.posteriors().map(|posterior| posterior.members()).min().unwrap_or(0), Vec::new());
        if self.outputs.iter().any(|output| output.values.is_empty()) {
            names.extend(member_names(members));
        }
        if self.outputs.iter().any(|output| !output.values.is_empty()) {
            names.extend(classifier_names(members));
        }
        names.extend(
            self.encoding()?.and_then(|encoding| encoding.encoder).map(|encoder| encoder.file.value.clone()),
        );
        store::check_target(target, &self.name, &Vec::from_iter(names.iter().map(String::as_str))).map(drop)
    }
}
