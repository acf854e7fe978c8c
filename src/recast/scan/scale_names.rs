//! A cross-section or K-factor under a wrong name would be scanned as a parameter, and never applied.

use super::row::Entries;
use crate::base::error::{Place, Result, bail};

const KEYS: &str = "cross_section, cross_section_pb, cross_section_fb, k_factor";

/// Whether a key may be meant as a cross-section or K-factor. A model can have a `sigma` or a `k` of its own.
fn may_be_a_scale(key: &str) -> bool {
    const WORDS: [&str; 8] = ["xs", "cs", "kf", "sig", "ab", "fb", "pb", "nb"];
    const PARTS: [&str; 7] = ["crosssec", "xsec", "xsct", "kfac", "sigma", "σ", "section"];
    const ORDERS: [&str; 11] = ["", "f", "lo", "nlo", "nnlo", "nll", "nnll", "qcd", "ew", "nloqcd", "nlonll"];
    let key = key.to_lowercase();
    let letters = key.replace(|c: char| !c.is_alphabetic(), "");
    let words = Vec::from_iter(key.split(|c: char| !c.is_alphabetic()));
    // On its own, `nb` or `ab` is more likely a count or a coupling than a unit.
    let is_named = |word: &&str| WORDS.contains(word) && (words.len() > 1 || !["nb", "ab"].contains(word));
    let qualifies_k =
        letters.strip_prefix('k').or(letters.strip_suffix('k')).is_some_and(|rest| ORDERS.contains(&rest));
    words.iter().any(is_named)
        || PARTS.iter().any(|part| letters.contains(part))
        || letters.starts_with("xs")
        || qualifies_k
}

/// Warnings about a point that lacks a scale which others have, as if its cell had been forgotten.
pub(super) fn missing_scales(point: &Entries, all: &[Entries]) -> Vec<String> {
    let mut warnings = Vec::new();
    for (start, fate) in [
        ("cross_section", "no cross-section, unlike others, so that of its events is taken"),
        ("k_factor", "no K-factor, unlike others, so it is 1"),
    ] {
        let has_it = |entries: &Entries| entries.keys().any(|key| key.starts_with(start));
        if !has_it(point) && all.iter().any(has_it) {
            warnings.push(format!("this point has {fate}"));
        }
    }
    warnings
}

/// Refuses the parameters that are surely misspelt scales, and warns of those that may be.
pub(super) fn check(parameters: &[String], place: &Place) -> Result<Vec<String>> {
    let is_misspelt = |key: &&String| {
        let letters = key.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
        letters == "xs" || ["crosssec", "xsec", "kfac"].iter().any(|start| letters.starts_with(start))
    };
    if let Some(key) = parameters.iter().find(is_misspelt) {
        bail!(at place, "`{key}` looks like a cross-section or K-factor, and would be taken as a parameter"; "use one of {KEYS}");
    }
    let warning = |key: &String| {
        format!(
            "`{key}` is taken as a parameter, and scales no yield; if it is a cross-section or K-factor, call it one of {KEYS}"
        )
    };
    Ok(parameters.iter().filter(|key| may_be_a_scale(key)).map(warning).collect())
}
