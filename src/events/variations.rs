//! Weight variations: choosing them by pattern, and combining their yields into an uncertainty.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::header::WeightName;
use super::weights::{is_variation, pdf_id};
use crate::base::error::{Error, Result, bail};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Combination {
    /// The largest and the smallest.
    Envelope,
    /// The standard deviation.
    Replicas,
    /// Pairs of up and down eigenvectors, after the central member if their number is odd.
    Hessian,
    /// One member for each eigenvector, after the central member if the set has it.
    Symmhessian,
}

/// A set of weights that together give one uncertainty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Variation {
    pub name: String,
    pub combine: Combination,
    /// Names of weights or LHE weight groups, with `*` and `?` as wildcards.
    pub patterns: Vec<String>,
}

impl FromStr for Variation {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let usage = "write NAME=envelope|replicas|hessian|symmhessian:PATTERN[,PATTERN…], such as 'scale=envelope:MUR*'";
        let (name, rest) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or(usage)?;
        let (combine, patterns) = rest.split_once(':').ok_or(usage)?;
        let combine = serde_json::from_value(combine.to_lowercase().into()).map_err(|_| usage)?;
        Ok(Self {
            name: name.to_owned(),
            combine,
            patterns: patterns.split(',').map(|p| p.trim().to_owned()).collect(),
        })
    }
}

/// The weights of a run that are summed beside the nominal one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Streams {
    pub names: Vec<String>,
    /// For each variation, its members as positions in `names`.
    pub sets: Vec<Vec<usize>>,
    /// For each variation, whether it starts with member 0 of a PDF set, whose LHAPDF id ends in 00.
    pub centred: Vec<bool>,
    /// The stream that repeats the nominal setting.
    pub central: Option<usize>,
}

/// The streams for `variations`, and the position of each among the file's weights.
pub(super) fn select(
    variations: &[Variation],
    names: &[WeightName],
    nominal: Option<usize>,
    central: Option<usize>,
) -> Result<(Streams, Vec<usize>)> {
    let mut tracked = indexmap::IndexSet::new();
    let (mut sets, mut centred) = (Vec::new(), Vec::new());
    for variation in variations {
        let mut members = indexmap::IndexSet::new();
        for text in &variation.patterns {
            let pattern = WildMatch::new(text);
            let matches = |&index: &usize| {
                let weight = &names[index];
                let by_pattern = pattern.matches(weight.name.trim())
                    || !weight.group.is_empty() && pattern.matches(&weight.group);
                weight.name.trim() == text || by_pattern && is_variation(weight) && Some(index) != nominal
            };
            let found: Vec<usize> = (0..names.len()).filter(matches).collect();
            if found.is_empty() {
                let known = names.iter().flat_map(|weight| [weight.group.as_str(), weight.name.trim()]);
                let known: indexmap::IndexSet<&str> = known.filter(|name| !name.is_empty()).collect();
                return Err(
                    Error::unknown("weight", text, known).during(format!("variation `{}`", variation.name))
                );
            }
            members.extend(found);
        }
        if variation.combine == Combination::Replicas {
            members.retain(|&index| Some(index) != central);
        }
        if members.len() < 2 && matches!(variation.combine, Combination::Replicas | Combination::Hessian) {
            bail!("variation `{}` needs two weights or more", variation.name; "widen its pattern");
        }
        centred.push(
            members.first().and_then(|&first| pdf_id(&names[first])).is_some_and(|id| id % 100.0 == 0.0),
        );
        sets.push(members.into_iter().map(|index| tracked.insert_full(index).0).collect());
    }
    let central = central.filter(|_| !sets.is_empty()).map(|index| tracked.insert_full(index).0);
    let names = tracked.iter().map(|&index| names[index].name.trim().to_owned()).collect();
    Ok((Streams { names, sets, centred, central }, tracked.into_iter().collect()))
}

impl Combination {
    /// The shifts `[up, down]` from `nominal` that the members' yields give; both are zero or positive.
    pub fn shifts(self, nominal: f64, members: &[f64]) -> [f64; 2] {
        let quadrature =
            |shifts: &mut dyn Iterator<Item = f64>| shifts.map(|shift| shift * shift).sum::<f64>().sqrt();
        match self {
            Self::Envelope => {
                [1.0, -1.0].map(|sign| members.iter().map(|y| sign * (y - nominal)).fold(0.0, f64::max))
            }
            Self::Replicas => {
                let count = members.len() as f64;
                let mean = members.iter().sum::<f64>() / count;
                [quadrature(&mut members.iter().map(|y| y - mean)) / (count - 1.0).sqrt(); 2]
            }
            Self::Symmhessian => [quadrature(&mut members.iter().map(|y| y - nominal)); 2],
            Self::Hessian => {
                let (centre, pairs) = members.split_at(members.len() % 2);
                let centre = centre.first().copied().unwrap_or(nominal);
                let shifts = || pairs.chunks(2).map(|pair| Self::Envelope.shifts(centre, pair));
                [0, 1].map(|side| quadrature(&mut shifts().map(|shift| shift[side])))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn combinations_follow_the_pdf4lhc_formulae() {
        assert_eq!(Combination::Envelope.shifts(10.0, &[12.0, 9.5, 11.0]), [2.0, 0.5]);
        assert_eq!(Combination::Envelope.shifts(10.0, &[12.0]), [2.0, 0.0]);
        assert_eq!(Combination::Replicas.shifts(10.0, &[9.0, 11.0, 13.0]), [2.0, 2.0]);
        assert_eq!(Combination::Symmhessian.shifts(10.0, &[13.0, 6.0]), [5.0, 5.0]);
        assert_eq!(Combination::Hessian.shifts(10.0, &[13.0, 9.0, 11.0, 14.0]), [5.0, 1.0]);
        assert_eq!(Combination::Hessian.shifts(10.0, &[11.0, 14.0, 10.0, 12.0, 15.0]), [5.0, 1.0]);
    }
}
