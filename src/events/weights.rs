//! Which of an event's weights is the nominal one, by the MCnet conventions (arXiv:2203.08230).

use super::header::{Format, Header, Stated, WeightName};
use super::options::ReadOptions;
use super::variations;
use super::weight_names::{has_other_scale_choice, pdf_id, scale_factors};
use crate::base::error::{Error, Result, bail};

const NOMINAL_NAMES: [&str; 5] = ["nominal", "default", "weight", "0", ""];
/// MadGraph's Pythia 8 driver writes one such weight for each merging scale.
const MERGING: &str = "Weight_MERGING=";

fn has_nominal_name(weight: &WeightName) -> bool {
    NOMINAL_NAMES.iter().any(|name| weight.name.trim().eq_ignore_ascii_case(name))
}

/// The weight with a nominal name. `0` comes last, since it may only be the first of some numbered weights.
fn usual_nominal(names: &[WeightName]) -> Option<usize> {
    let candidates = (0..names.len()).filter(|&index| has_nominal_name(&names[index]));
    candidates.min_by_key(|&index| names[index].name.trim() == "0")
}

fn position(names: &[WeightName], wanted: &str) -> Result<usize> {
    let trimmed = || names.iter().map(|weight| weight.name.trim());
    trimmed()
        .position(|name| name == wanted.trim())
        .ok_or_else(|| Error::unknown("weight", wanted, trimmed()))
}

/// The merging weight to use, or `None` if the sample is not merged and has a plain nominal weight.
fn central_merging_weight(names: &[WeightName]) -> Result<Option<usize>> {
    let trimmed = || names.iter().map(|weight| weight.name.trim());
    let scales: Vec<&str> = trimmed().filter_map(|name| name.strip_prefix(MERGING)).collect();
    let unmerged = scales.iter().all(|scale| scale.parse() == Ok(0.0));
    if scales.is_empty() || unmerged && names.iter().any(has_nominal_name) {
        return Ok(None);
    }
    // Only the central scale gets variations.
    let varied = |scale: &&str| {
        scales.len() == 1
            || trimmed()
                .any(|name| !name.starts_with(MERGING) && name.ends_with(&format!("_MERGING={scale}")))
    };
    match scales.iter().copied().filter(varied).collect::<Vec<_>>()[..] {
        [scale] => position(names, &format!("{MERGING}{scale}")).map(Some),
        _ => {
            bail!("the file does not show which of the merging scales {} is the central one",
                scales.join(", ");
            "name it, for example with --nominal-weight {MERGING}{}", scales[scales.len() / 2])
        }
    }
}

/// The entry among the variations that repeats the nominal setting, perhaps on another scale.
fn central(names: &[WeightName]) -> Option<usize> {
    let scales = |weight: &WeightName| scale_factors(weight).filter(|_| !has_other_scale_choice(weight));
    // An entry with unvaried scales may be another PDF. The scale variations show which is the nominal one.
    let nominal_pdf =
        names.iter().find(|weight| scales(weight).is_some_and(|factors| factors != (1.0, 1.0))).map(pdf_id);
    let unvaried =
        |weight: &WeightName| scales(weight) == Some((1.0, 1.0)) && Some(pdf_id(weight)) == nominal_pdf;
    let named = |weight: &WeightName| {
        let says = |text: &str| {
            ["nominal", "default", "central"].iter().any(|word| text.trim().eq_ignore_ascii_case(word))
        };
        says(&weight.name) || weight.description.rsplit('>').next().is_some_and(says)
    };
    let unmerged = |weight: &WeightName| {
        weight.name.trim().strip_prefix(MERGING).is_some_and(|scale| scale.parse() == Ok(0.0))
    };
    let first = |test: &dyn Fn(&WeightName) -> bool| names.iter().position(test);
    first(&unmerged).or_else(|| first(&named)).or_else(|| first(&unvaried))
}

/// Sets the nominal weight and the tracked variations of `header`.
pub(super) fn choose(header: &mut Header, options: &ReadOptions) -> Result<()> {
    let names = &header.weight_names;
    header.nominal = match &options.nominal_weight {
        Some(_) if header.run.format == Format::Lhe => {
            bail!("the nominal weight of an LHE file is always XWGTUP";
                "leave out --nominal-weight, and use --variation")
        }
        Some(name) => {
            let chosen = position(names, name)?;
            if usual_nominal(names).is_some() && !has_nominal_name(&names[chosen]) && !name.trim().starts_with(MERGING) {
                header.run.warnings.push(format!("the stated cross-section may be that of the usual nominal weight; if `{name}` changes the rate, pass --cross-section"));
            }
            Some(chosen)
        }
        None if header.run.format == Format::Lhe || header.weight_count == 0 => None,
        None => central_merging_weight(names)?.or_else(|| usual_nominal(names)).or_else(|| {
            header.run.warnings.extend(names.first().map(|first| {
                format!("no weight has a nominal name, so the first, `{}`, is used; --nominal-weight overrides that", first.name)
            }));
            Some(0)
        }),
    };
    header.run.nominal_weight =
        header.nominal.and_then(|index| names.get(index)).map(|weight| weight.name.clone());
    let is_by_name = header.nominal.and_then(|index| names.get(index)).is_some_and(has_nominal_name);
    if is_by_name && options.nominal_weight.is_none() {
        for (index, weight) in names.iter().enumerate() {
            if has_nominal_name(weight) && Some(index) != header.nominal {
                header.other_nominals.push(index);
                header.run.other_nominal_weights.push(weight.name.clone());
            }
        }
    }
    let merged = header.run.nominal_weight.as_ref().is_some_and(|name| name.trim().starts_with(MERGING));
    if merged {
        header.run.cross_section = Stated::MergingWeights { sum: Some(0.0) };
    }
    let central = match &options.central_weight {
        Some(name) => Some(position(names, name)?),
        None if merged => None,
        None => central(names),
    };
    (header.run.streams, header.tracked) =
        variations::select(&options.variations, names, header.nominal, central, &mut header.run.warnings)?;
    Ok(())
}
