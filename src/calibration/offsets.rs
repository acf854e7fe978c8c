//! What becomes of the members' spread and the accuracy as one attribute of real jets is pushed upwards.

use indexmap::IndexMap;
use serde::Serialize;
use statrs::statistics::Statistics;

use super::jets::Jet;
use super::per_jet::{Score, weighted_mean};
use super::predict::Predictor;
use crate::base::error::Result;

const JETS: usize = 256;
/// In standard deviations of the attribute.
const OFFSETS: [f64; 6] = [0.0, 1.0, 2.0, 4.0, 8.0, 16.0];
/// An attribute with fewer values is a label, to which an offset means nothing.
const MIN_VALUES: usize = 12;

#[derive(Serialize)]
pub(crate) struct Offset {
    pub standard_deviations: f64,
    /// In the attribute's own unit.
    pub offset: f64,
    /// The share of the jets that is out of domain.
    pub flagged: f64,
    /// By output, and empty where the flow diverges.
    pub spread: IndexMap<String, f64>,
    pub accuracy: IndexMap<String, f64>,
}

/// By attribute. A scan ends where the inputs are no longer defined.
pub(super) fn scan(
    jets: &[&Jet],
    predictor: &Predictor,
    scores: &[Score],
) -> Result<IndexMap<String, Vec<Offset>>> {
    let (bundle, mut scans) = (predictor.model.bundle(), IndexMap::new());
    let jets: Vec<&Jet> = jets.iter().copied().step_by(jets.len().div_ceil(JETS).max(1)).collect();
    for (column, name) in bundle.inputs.columns.iter().enumerate() {
        let values = || jets.iter().map(|jet| jet.attributes[column]);
        if std::collections::HashSet::<u64>::from_iter(values().map(f64::to_bits)).len() < MIN_VALUES {
            continue;
        }
        let steps: &mut Vec<Offset> = scans.entry(name.clone()).or_default();
        for standard_deviations in OFFSETS {
            let offset = standard_deviations * values().std_dev();
            let push = |&jet: &&Jet| {
                let mut attributes = jet.attributes.clone();
                attributes[column] += offset;
                let mut inputs = bundle.input_values(&attributes).ok()?;
                inputs.extend(&jet.inputs[inputs.len()..]);
                Some(Jet { inputs, attributes, ..jet.clone() })
            };
            let Some(pushed) = jets.iter().map(push).collect::<Option<Vec<Jet>>>() else { break };
            let flags = predictor.model.flags(pushed.iter().map(|jet| &jet.inputs))?;
            let predicted = predictor.predict(&Vec::from_iter(&pushed)).ok();
            let by_output = |of: &dyn Fn(&Score) -> Option<f64>| {
                let named = |score: &Score| {
                    Some((bundle.manifest.outputs[score.output].name.value.clone(), of(score)?))
                };
                scores.iter().filter_map(named).collect()
            };
            steps.push(Offset {
                standard_deviations,
                offset,
                flagged: flags.iter().flatten().count() as f64 / flags.len() as f64,
                spread: by_output(&|score| Some(score.spread(predicted.as_ref()?))),
                accuracy: by_output(&|score| Some(weighted_mean(predicted.as_ref()?, score.rightness()?))),
            });
        }
    }
    Ok(scans)
}
