//! Weight variations: choosing them by pattern, and combining their yields into an uncertainty.

use std::str::FromStr;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::header::{PdfErrors, Streams, WeightName};
use super::pdf_sets;
use super::weight_names::is_hidden_from;
use crate::base::error::{Error, Result, bail};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
        let combine = Combination::named(combine).ok_or(usage)?;
        Ok(Self {
            name: name.to_owned(),
            combine,
            patterns: patterns.split(',').map(|p| p.trim().to_owned()).collect(),
        })
    }
}

/// The positions of the weights that one pattern means.
fn matching(text: &str, names: &[WeightName], nominal: Option<usize>) -> Result<Vec<usize>> {
    let pattern = WildMatch::new(text);
    let (mut found, mut passed_over) = (Vec::new(), None);
    for (index, weight) in names.iter().enumerate() {
        let (name, has_group) = (weight.name.trim(), !weight.group.is_empty());
        if name == text || has_group && weight.group == text {
            found.push(index);
        } else if pattern.matches(name) || has_group && pattern.matches(&weight.group) {
            if is_hidden_from(text, weight) || Some(index) == nominal {
                passed_over = Some(name);
            } else {
                found.push(index);
            }
        }
    }
    if !found.is_empty() {
        return Ok(found);
    }
    if let Some(name) = passed_over {
        bail!("`{text}` matches only weights that wildcards pass over, such as `{name}`";
            "name them in full, or start the pattern with their AUX, EXTRA or IRREG");
    }
    let known = names.iter().flat_map(|weight| [weight.group.as_str(), weight.name.trim()]);
    Err(Error::unknown("weight", text, IndexSet::<&str>::from_iter(known.filter(|name| !name.is_empty()))))
}

impl Variation {
    /// The positions of its weights, in the order in which they are combined.
    fn members(
        &self,
        names: &[WeightName],
        nominal: Option<usize>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<usize>> {
        let context = format!("variation `{}`", self.name);
        let mut members = IndexSet::new();
        for text in &self.patterns {
            let mut found = matching(text, names, nominal).map_err(|error| error.during(&context))?;
            pdf_sets::sort_by_number(names, &mut found);
            members.extend(found);
        }
        let mut members = Vec::from_iter(members);
        pdf_sets::sort_by_id(names, &mut members);
        let declared = members.iter().find_map(|&member| {
            let error_type = &names[member].error_type;
            let kind = Combination::named(error_type.split('+').next()?)?;
            (kind != self.combine).then_some(error_type)
        });
        if let Some(declared) = declared {
            warnings.push(format!("{context} combines its weights in another way than the file, which declares them as `{declared}`"));
        }
        if self.combine == Combination::Envelope {
            return Ok(members);
        }
        let dropped = pdf_sets::drop_scale_variations(names, &mut members);
        if dropped > 0 {
            warnings.push(format!(
                "{context} is a PDF error, so {dropped} weights that vary the scales are left out of it"
            ));
        }
        if self.combine != Combination::Hessian
            && members.iter().all(|&member| pdf_sets::is_at_90_percent(&names[member]))
        {
            warnings.push(format!(
                "the PDF set of {context} has pairs of eigenvectors at the 90% confidence level, so its size is wrong; combine it with `hessian`"
            ));
        }
        if !pdf_sets::are_consecutive(names, &members, self.combine == Combination::Hessian) {
            warnings.push(format!(
                "by their LHAPDF ids, the weights of {context} are not the members of one whole PDF set, so its size is wrong; correct its pattern"
            ));
        }
        Ok(members)
    }
}

/// The streams for `variations`, and the position of each among the file's weights.
pub(super) fn select(
    variations: &[Variation],
    names: &[WeightName],
    nominal: Option<usize>,
    central: Option<usize>,
    warnings: &mut Vec<String>,
) -> Result<(Streams, Vec<usize>)> {
    let (mut streams, mut tracked) = (Streams::default(), IndexSet::new());
    for variation in variations {
        let mut members = variation.members(names, nominal, warnings)?;
        if variation.combine == Combination::Replicas {
            members.retain(|&index| Some(index) != central);
        }
        if members.len() < 2 && matches!(variation.combine, Combination::Replicas | Combination::Hessian) {
            bail!("variation `{}` needs two weights or more", variation.name; "widen its pattern");
        }
        streams.centred.push(pdf_sets::is_member_zero(&names[members[0]]));
        streams.pdf_errors.push(match variation.combine {
            Combination::Envelope => PdfErrors::default(),
            combine => PdfErrors::of(names, &members, combine == Combination::Hessian),
        });
        streams.sets.push(members.into_iter().map(|index| tracked.insert_full(index).0).collect());
    }
    if !variations.is_empty() {
        streams.central = central.map(|index| tracked.insert_full(index).0);
    }
    streams.names = tracked.iter().map(|&index| names[index].name.trim().to_owned()).collect();
    Ok((streams, tracked.into_iter().collect()))
}

impl Combination {
    fn named(name: &str) -> Option<Self> {
        serde_json::from_value(name.trim().to_lowercase().into()).ok()
    }

    /// The shifts `[up, down]` from `nominal` that the members' yields give; both are zero or positive.
    pub fn shifts(self, nominal: f64, members: &[f64]) -> [f64; 2] {
        let quadrature =
            |shifts: &mut dyn Iterator<Item = f64>| shifts.map(|shift| shift * shift).sum::<f64>().sqrt();
        match self {
            Self::Envelope => {
                [1.0, -1.0].map(|sign| members.iter().map(|y| sign * (y - nominal)).fold(0.0, f64::max))
            }
            Self::Replicas if members.len() < 2 => [0.0; 2],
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
